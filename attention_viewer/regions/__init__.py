"""The click-trained region classifier. numba and ONNX Runtime load only when it is first used."""

from attention_viewer.regions.classifier import RegionClassifier
from attention_viewer.regions.features import ClassifierOptions
from attention_viewer.regions.objects import FoundObject, cut_out, find_objects, match_score
from attention_viewer.regions.trainer import LabelledFrame, Trainer, Training, warm_up

__all__ = [
    "ClassifierOptions",
    "FoundObject",
    "LabelledFrame",
    "RegionClassifier",
    "Trainer",
    "Training",
    "cut_out",
    "find_objects",
    "match_score",
    "warm_up",
]
