"""Labelled pictures from folders in the YOLO, COCO, VOC and VEDAI layouts."""
