"""What all files that are written during a pass have in common."""

from attention_viewer.analysis.summary import Summary
from attention_viewer.analysis.sweep import Moment


class Output:
    takes_ticks = False
    """Whether it is given a photo's three seconds as they unfold, and not only their end."""

    def add(self, moment: Moment) -> None:
        """Take the next frame."""

    def add_summary(self, summary: Summary) -> None:
        """Take the totals of the clip, or of the photo that has just ended."""

    def finish(self) -> None:
        """Complete the file."""

    def close(self) -> None:
        """Release what is open, whether or not the pass got to its end."""
