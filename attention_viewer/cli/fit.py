"""`attention-viewer fit`: fit the model's parameters to media and recorded gaze."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from attention_viewer.cli.common import (
    PATH,
    chosen_settings,
    overwrite_option,
    progress_bar,
    saliency_option,
    settings_option,
)
from attention_viewer.cli.evaluate import SPLITS, check_output, chosen_stimuli

if TYPE_CHECKING:
    from attention_viewer.evaluation.split import Split


@click.command()
@click.argument("data", type=PATH, nargs=-1, required=True)
@click.option("--out", type=PATH, required=True, help="The settings file to write.")
@click.option(
    "--split",
    type=SPLITS,
    default="train",
    show_default=True,
    help="Which part of the public data sets to fit to. Your own data always counts as training data.",
)
@click.option(
    "--from-scratch", is_flag=True, help="Start from neutral parameters, not from the present ones."
)
@settings_option
@saliency_option
@overwrite_option
def fit(
    data: tuple[Path, ...],
    out: Path,
    split: "Split",
    from_scratch: bool,
    settings_file: Path | None,
    saliency: str | None,
    overwrite: bool,
) -> None:
    """Fit the model's parameters.

    DATA is a project, a folder of media with gaze, or one video. Without gaze, only the noise levels
    are fitted.
    """
    from attention_viewer import evaluation

    check_output(out, overwrite)
    settings = chosen_settings(settings_file, saliency)
    stimuli = chosen_stimuli(data, split)
    with progress_bar("Fitting") as progress:
        fitted = evaluation.fit(
            stimuli, evaluation.unfitted(settings) if from_scratch else settings, progress=progress
        )
    fitted.settings.save(out)
    what = "the starting settings to " if fitted.rejected else ""
    click.echo(f"{fitted.to_markdown()}\n\nWrote {what}{out}, for {settings.saliency} saliency.")
