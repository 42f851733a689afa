"""`attention-viewer fit`: fit the model's parameters to media and recorded gaze."""

from pathlib import Path
from typing import Literal

import click

from attention_viewer.cli.common import (
    PATH,
    overwrite_option,
    progress_bar,
    saliency_option,
    settings_option,
)
from attention_viewer.cli.evaluate import check_output, chosen_stimuli


@click.command()
@click.argument("data", type=PATH, nargs=-1, required=True)
@click.option("--out", type=PATH, required=True, help="The settings file to write.")
@click.option(
    "--from-scratch", is_flag=True, help="Start from neutral parameters, not from the present ones."
)
@click.option(
    "--only",
    type=click.Choice(["network", "viewers"]),
    help="Take one step only: teach the network your gaze, which is quick, or fit the field and the viewers.",
)
@settings_option
@saliency_option
@overwrite_option
def fit(
    data: tuple[Path, ...],
    out: Path,
    from_scratch: bool,
    only: Literal["network", "viewers"] | None,
    settings_file: Path | None,
    saliency: str | None,
    overwrite: bool,
) -> None:
    """Fit the model to your gaze.

    DATA is a project, a folder of media with gaze, or one video. The learned network learns from the gaze,
    and then the viewers are fitted to it. Without gaze, only the noise levels are fitted.
    """
    from attention_viewer import evaluation
    from attention_viewer.project.inputs import chosen_settings

    check_output(out, overwrite)
    settings = chosen_settings(settings_file, saliency)
    stimuli = chosen_stimuli(data)
    with progress_bar("Fitting") as progress:
        fitted = evaluation.fit(
            stimuli, evaluation.unfitted(settings) if from_scratch else settings, only=only, progress=progress
        )
    fitted.settings.save(out)
    what = "the starting settings to " if fitted.settings == fitted.start else ""
    click.echo(f"{fitted.to_markdown()}\n\nWrote {what}{out}, for {settings.front_end.name} saliency.")
