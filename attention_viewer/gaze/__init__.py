"""Recorded gaze: reading trackers' exports, and what is done with the result. Names load on first use."""

from typing import TYPE_CHECKING

from attention_viewer.lazy import lazy_names

if TYPE_CHECKING:
    from attention_viewer.gaze.importer import Study
    from attention_viewer.gaze.options import FORMAT_NAMES, GAZE_SUFFIXES, ChoiceNeeded, GazeOptions
    from attention_viewer.gaze.reading import Preview, preview_gaze, read_gaze
    from attention_viewer.gaze.storage import from_bytes, to_bytes
    from attention_viewer.gaze.study import import_study, read_study
    from attention_viewer.gaze.table import Stimulus, fixations
    from attention_viewer.gaze.track import GazePoints, GazeTrack, human_density
    from attention_viewer.gaze.training import FramePoints, split_subjects, training_points

__all__ = [
    "FORMAT_NAMES", "GAZE_SUFFIXES", "ChoiceNeeded", "FramePoints", "GazeOptions", "GazePoints",
    "GazeTrack", "Preview", "Stimulus", "Study", "fixations", "from_bytes", "human_density", "import_study",
    "preview_gaze", "read_gaze", "read_study", "split_subjects", "to_bytes", "training_points",
]  # fmt: skip

__getattr__ = lazy_names(
    __name__,
    {
        "importer": "Study",
        "options": "FORMAT_NAMES GAZE_SUFFIXES ChoiceNeeded GazeOptions",
        "reading": "Preview preview_gaze read_gaze",
        "storage": "from_bytes to_bytes",
        "study": "import_study read_study",
        "table": "Stimulus fixations",
        "track": "GazePoints GazeTrack human_density",
        "training": "FramePoints split_subjects training_points",
    },
)
