"""The front ends, which turn a frame into a saliency map. To add one, declare it and list it here."""

from attention_viewer.errors import AttentionViewerError
from attention_viewer.saliency.custom import custom_front_end
from attention_viewer.saliency.front_end import FrontEnd
from attention_viewer.saliency.itti import ITTI
from attention_viewer.saliency.learned import LEARNED

FRONT_ENDS = {each.name: each for each in (LEARNED, ITTI)}
DEFAULT = LEARNED.name


def front_end_for(saliency: str) -> FrontEnd:
    """The front end that a value of `Settings.saliency` stands for. No file is read."""
    if isinstance(saliency, str) and (
        found := FRONT_ENDS.get(saliency.lower()) or custom_front_end(saliency)
    ):
        return found
    raise AttentionViewerError(
        f"The setting saliency must be one of {', '.join(FRONT_ENDS)}, or an .onnx file, "
        f"not {saliency!r:.60}."
    )
