"""`attention-viewer segment`."""

from pathlib import Path

import click

from attention_viewer.cli.common import PATH, backdrop_option, note, overwrite_option, progress_bar
from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import readable


@click.command()
@click.argument("model", type=PATH)
@click.argument("sources", nargs=-1, metavar="SOURCE...")
@click.option("--out", type=PATH, required=True, help="The folder for the results.")
@click.option(
    "--threshold",
    type=float,
    help="The probability above which a pixel is in the mask. The default is the one saved in MODEL.",
)
@click.option(
    "--format",
    "formats",
    multiple=True,
    metavar="NAMES",
    help="What to write, with commas between: coco, labelme, yolo, indexed, images, map, mask, cutout, "
    "ranking. The default is the last four.",
)
@backdrop_option
@overwrite_option
def segment(
    model: Path,
    sources: tuple[str, ...],
    out: Path,
    threshold: float | None,
    formats: tuple[str, ...],
    backdrop: str | None,
    overwrite: bool,
) -> None:
    """Find what a classifier was taught, in photos and videos.

    MODEL is a file written by `train`, or a project, which brings all its label sets and stored masks.
    Each SOURCE is a photo, a video, a folder of them, or a project. With a project and no SOURCE, its
    accepted and carried masks are written. By default every image gets a map, a mask and a cut-out, and
    ranking.csv lists the best matches first.
    """
    from attention_viewer.export.planner import plan
    from attention_viewer.export.ranking import TABLE
    from attention_viewer.export.segment_files import checked_formats
    from attention_viewer.export.segments import Segmenting, export_segments, of_project
    from attention_viewer.project import SUFFIX, read_document
    from attention_viewer.regions import RegionClassifier
    from attention_viewer.regions.sets import alone

    if model.suffix.lower() == SUFFIX:
        wanted, own = of_project(read_document(model), checked_formats(formats), bool(sources), backdrop)
        found = plan(sources, backdrop=backdrop) if sources else own
    elif sources:
        wanted = Segmenting(
            alone(RegionClassifier.load(model), readable(model.stem)), 0, checked_formats(formats)
        )
        found = plan(sources, backdrop=backdrop)
    else:
        raise click.UsageError("Name a SOURCE to segment.")
    note(found.notes)
    with progress_bar("Segmenting") as progress:
        result = export_segments(wanted.at(threshold), found, out, overwrite, progress)
    where = f"The ranking is in {out / TABLE}" if "ranking" in wanted.formats else f"They are in {out}"
    click.echo(f"Images segmented: {len(result.matches)}. {where}.", err=True)
    if result.problems:
        raise AttentionViewerError("\n  ".join(["Not everything could be read:", *result.problems]))
