"""`attention-viewer analyze`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from attention_viewer.cli import common
from attention_viewer.cli.common import PATH

if TYPE_CHECKING:
    from attention_viewer.export.batch import Analysis


def _seconds(context: click.Context, option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    if not re.fullmatch(r"(\d{1,9}:){0,2}(\d{1,9}\.?\d*|\.\d+)", text):
        raise click.BadParameter(f"{text!r} is not a time such as 12.5 or 1:30.")
    return sum(float(part) * 60**power for power, part in enumerate(reversed(text.split(":"))))


def _time_option(name: str, meaning: str) -> Any:
    return click.option(name, metavar="TIME", callback=_seconds, help=meaning)


@click.command()
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@click.option("--out", type=PATH, required=True, help="Results go to a folder for each source in this one.")
@click.option("--density", is_flag=True, help="Add density.npy: every frame's map.")
@click.option("--video", is_flag=True, help="Add overlay.mp4.")
@click.option("--gif", is_flag=True, help="Add overlay.gif: the first 8 seconds, small.")
@click.option("--report", is_flag=True, help="Add report.html.")
@click.option("--scanpaths", is_flag=True, help="Add scanpaths.csv: 20 simulated viewers' gaze.")
@_time_option("--start", "Where to start in each clip, as 12.5 or 1:30.")
@_time_option("--end", "Where to end in each clip.")
@_time_option("--duration", "How long to go on, in place of --end. A camera needs it.")
@click.option(
    "--sequence",
    "sequence_fps",
    type=float,
    metavar="FPS",
    help="Take a folder's photos as a clip at this rate.",
)
@click.option(
    "--viewing-time", type=float, metavar="SECONDS", help="How long a photo is viewed: 3, or up to 10."
)
@click.option(
    "--kind",
    type=click.Choice(["auto", "photo", "design"], case_sensitive=False),
    default="auto",
    help="Say what the stills are. By default each is judged by itself.",
)
@common.quick_option
@click.option("--layers", metavar="NAME,...", help="The layers to draw, such as spotlight,hotspots,areas.")
@click.option("--classifier", type=PATH, metavar="MODEL", help="A region classifier, as written by `train`.")
@click.option("--top-down", type=float, metavar="W", help="How strongly its regions draw attention, 0 to 1.")
@common.backdrop_option
@common.settings_option
@common.saliency_option
@common.seed_option
@common.overwrite_option
def analyze(sources: tuple[str, ...], out: Path, settings_file: Path | None, **options: Any) -> None:
    """Predict attention, and write the results to files.

    A SOURCE is a video, a photo, a folder of photos or videos, a project, a stream URL, "camera:0" or
    "demo". Each gets heatmap.png and frames.csv in OUT/<its name>/, and a project's areas get tables.
    """
    from attention_viewer.export import batch

    try:
        with common.progress_bar("Analysing") as progress:
            analysis = batch.analyze(sources, out, settings=settings_file, progress=progress, **options)
    except batch.AnalysisFailed as error:
        common.note(_remarks(error.analysis, out))
        raise
    common.note(_remarks(analysis, out))


def _remarks(analysis: "Analysis", out: Path) -> Iterator[str]:
    yield from analysis.notes
    for result in analysis:
        if not result.skipped:  # Otherwise they are among the failures.
            yield from (f"Warning: {problem}" for problem in result.problems)
    if analysis:
        where = analysis[0].folder if len(analysis) == 1 else f"{len(analysis)} folders in {out}"
        yield f"The results are in {where}."
