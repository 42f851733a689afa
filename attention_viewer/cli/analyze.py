"""`attention-viewer analyze`."""

import math
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from attention_viewer.cli import common
from attention_viewer.cli.common import PATH
from attention_viewer.errors import AttentionViewerError

if TYPE_CHECKING:
    from attention_viewer.export.batch import Outcome
    from attention_viewer.export.planner import Task
    from attention_viewer.regions import RegionClassifier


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
@click.option("--sequence", type=float, metavar="FPS", help="Take a folder's photos as a clip at this rate.")
@click.option("--layers", metavar="NAME,...", help="The layers to draw, such as spotlight,hotspots,areas.")
@click.option("--classifier", type=PATH, metavar="MODEL", help="A region classifier, as written by `train`.")
@click.option("--top-down", type=float, metavar="W", help="How strongly its regions draw attention, 0 to 1.")
@common.backdrop_option
@common.settings_option
@common.saliency_option
@common.seed_option
@common.overwrite_option
def analyze(
    sources: tuple[str, ...],
    out: Path,
    start: float | None,
    end: float | None,
    duration: float | None,
    sequence: float | None,
    layers: str | None,
    classifier: Path | None,
    top_down: float | None,
    backdrop: str | None,
    settings_file: Path | None,
    saliency: str | None,
    **wanted: Any,
) -> None:
    """Predict attention, and write the results to files.

    A SOURCE is a video, a photo, a folder of photos or videos, a project, a stream URL, "camera:0" or
    "demo". Each gets heatmap.png and frames.csv in OUT/<its name>/, and a project's areas get tables.
    """
    from attention_viewer.export.batch import Batch
    from attention_viewer.export.options import ExportOptions
    from attention_viewer.export.planner import plan
    from attention_viewer.regions import RegionClassifier

    span = _range(start or 0.0, end, duration, sources) if (start, end, duration) != (None,) * 3 else None
    _range(0.0, span and span[1], None, sources)
    model = RegionClassifier.load(classifier) if classifier else None
    choices = _Choices(settings_file, saliency, model, top_down, layers)
    found = plan(sources, sequence, backdrop)
    found.tasks = [replace(choices.applied_to(task), span=span or task.span) for task in found.tasks]
    common.note(found.notes)
    outcomes = []
    if found.tasks:
        with common.progress_bar("Analysing") as progress:
            outcomes = Batch(found, out, ExportOptions(**wanted)).run(progress)
    _conclude(outcomes, found.failures, out)


@dataclass(frozen=True)
class _Choices:
    """What the options change in a project's, or the default, settings and look."""

    settings_file: Path | None
    saliency: str | None
    classifier: "RegionClassifier | None"
    top_down: float | None
    layers: str | None

    def applied_to(self, task: "Task") -> "Task":
        from attention_viewer.render.look import REGION_LAYERS, Look

        inputs, look = task.inputs, task.look
        settings = common.chosen_settings(self.settings_file, self.saliency, task.project)
        classifier = self.classifier or inputs.classifier
        if self.top_down is not None:
            settings = settings.replace(top_down=self.top_down)
        if self.top_down and not classifier:
            raise AttentionViewerError(
                "--top-down needs --classifier, or a project with a trained classifier."
            )
        if self.layers is not None:
            look = Look(
                frozenset(re.findall(r"[^,;\s]+", self.layers.lower())), look.colour_map, look.opacity
            )
        shown = bool(look.layers & REGION_LAYERS)
        inputs = replace(inputs, settings=settings, classifier=classifier, show_regions=shown)
        if self.classifier:
            inputs = replace(inputs, threshold=self.classifier.threshold)
        return replace(task, inputs=inputs, look=look)


def _range(
    start: float, end: float | None, duration: float | None, sources: tuple[str, ...]
) -> tuple[float, float]:
    from attention_viewer.sources import kind_of

    if duration is not None:
        if end is not None:
            raise AttentionViewerError("Give --end or --duration, not both.")
        end = start + duration
    if end is None and any(kind_of(name).is_device for name in sources):
        raise AttentionViewerError("A camera never ends. Say how long to watch it, with --duration.")
    if end is not None and end <= start:
        raise AttentionViewerError("The range must end after it starts.")
    return start, math.inf if end is None else end


def _conclude(outcomes: "list[Outcome]", failures: list[str], out: Path) -> None:
    written = []
    for outcome in outcomes:
        if outcome.exported is None:
            failures.append(str(outcome.failure))
            continue
        written.append(outcome.folder)
        if outcome.folder.name != outcome.task.stem:
            click.echo(f"The results for {outcome.task.location} are in {outcome.folder}.", err=True)
        if outcome.exported.skipped:
            failures += outcome.exported.problems
        else:
            for problem in outcome.exported.problems:
                click.echo(f"Warning: {problem}", err=True)
    if written:
        where = written[0] if len(written) == 1 else f"{len(written)} folders in {out}"
        click.echo(f"The results are in {where}.", err=True)
    if failures:
        heading = ["Not everything could be analysed:"] if written or len(failures) > 1 else []
        raise AttentionViewerError("\n  ".join(heading + failures))
