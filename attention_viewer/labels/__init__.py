"""Points and areas of interest, as plain frozen values."""

from attention_viewer.labels.areas import Area, Keyframe, Shape
from attention_viewer.labels.blob import Blob
from attention_viewer.labels.points import FrameLabels, LabelSet, Origin, Point

__all__ = ["Area", "Blob", "FrameLabels", "Keyframe", "LabelSet", "Origin", "Point", "Shape"]
