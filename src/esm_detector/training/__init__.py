"""Training ESM-YOLO. Needs the `torch` extra."""
