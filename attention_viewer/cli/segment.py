"""`attention-viewer segment`."""

from pathlib import Path

import click

from attention_viewer.cli.common import PATH, overwrite_option, progress_bar
from attention_viewer.errors import AttentionViewerError


@click.command()
@click.argument("model", type=PATH)
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@click.option("--out", type=PATH, required=True, help="The folder for the results.")
@click.option(
    "--threshold", default=0.5, show_default=True, help="The probability above which a pixel is in the mask."
)
@overwrite_option
def segment(model: Path, sources: tuple[str, ...], out: Path, threshold: float, overwrite: bool) -> None:
    """Find what a classifier was taught, in photos and videos.

    MODEL is a file written by `train`. Each SOURCE is a photo, a folder of photos or a video. Every image
    gets a map, a mask and a cut-out, and ranking.csv lists the best matches first.
    """
    from attention_viewer.export.segments import TABLE, export_segments
    from attention_viewer.regions import RegionClassifier

    if not 0 <= threshold <= 1:
        raise AttentionViewerError(f"The threshold must be from 0 to 1, not {threshold}.")
    classifier = RegionClassifier.load(model)
    with progress_bar("Segmenting") as progress:
        result = export_segments(classifier, sources, out, threshold, overwrite, progress)
    click.echo(f"Images segmented: {len(result.matches)}. The ranking is in {out / TABLE}.", err=True)
    if result.problems:
        raise AttentionViewerError("\n  ".join(["Not everything could be read:", *result.problems]))
