"""`attention-viewer segment`."""

from pathlib import Path

import click

from attention_viewer.cli.common import PATH, backdrop_option, note, overwrite_option, progress_bar
from attention_viewer.errors import AttentionViewerError


@click.command()
@click.argument("model", type=PATH)
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@click.option("--out", type=PATH, required=True, help="The folder for the results.")
@click.option(
    "--threshold",
    type=float,
    help="The probability above which a pixel is in the mask. The default is the one saved in MODEL.",
)
@backdrop_option
@overwrite_option
def segment(
    model: Path,
    sources: tuple[str, ...],
    out: Path,
    threshold: float | None,
    backdrop: str | None,
    overwrite: bool,
) -> None:
    """Find what a classifier was taught, in photos and videos.

    MODEL is a file written by `train`. Each SOURCE is a photo, a video, a folder of them, or a project. Every
    image gets a map, a mask and a cut-out, and ranking.csv lists the best matches first.
    """
    from attention_viewer.export.planner import plan
    from attention_viewer.export.segments import TABLE, export_segments
    from attention_viewer.regions import RegionClassifier

    classifier = RegionClassifier.load(model)
    if threshold is not None:
        classifier = classifier.with_threshold(threshold)
    found = plan(sources, backdrop=backdrop)
    note(found.notes)
    with progress_bar("Segmenting") as progress:
        result = export_segments(classifier, found, out, overwrite, progress)
    click.echo(f"Images segmented: {len(result.matches)}. The ranking is in {out / TABLE}.", err=True)
    if result.problems:
        raise AttentionViewerError("\n  ".join(["Not everything could be read:", *result.problems]))
