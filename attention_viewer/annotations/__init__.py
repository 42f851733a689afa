"""Masks in other tools' formats: COCO, labelme, YOLO and indexed PNG."""
