"""The default front end: networks trained on people's gaze."""

from pathlib import Path

from attention_viewer.saliency.front_end import FrontEnd
from attention_viewer.saliency.learned.saliency import LearnedSaliency, still_saliency

LEARNED = FrontEnd(
    name="learned",
    title="Learned network",
    start=LearnedSaliency,
    units="log density",
    defaults=Path(__file__).with_name("defaults.json"),
    error=Path(__file__).with_name("error.json"),
    still=still_saliency,
    learns_from_gaze=True,
)
