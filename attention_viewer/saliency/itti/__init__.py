"""Itti, Koch and Niebur's front end, which Kimura's paper uses."""

from pathlib import Path

from attention_viewer.saliency.front_end import FrontEnd, Saliency


def _start() -> Saliency:
    from attention_viewer.saliency.itti.saliency import IttiSaliency  # It loads numba.

    return IttiSaliency()


ITTI = FrontEnd(
    name="itti",
    title="Itti (the paper's)",
    start=_start,
    units="contrast",
    defaults=Path(__file__).with_name("defaults.json"),
    error=Path(__file__).with_name("error.json"),
    weighted_channels=("intensity", "colour", "orientation", "flicker", "motion"),
    neutral_noise=1.4,
)
