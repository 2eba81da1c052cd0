"""Pictures to detections: ESM-YOLO, its training and its inference."""
