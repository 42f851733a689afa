"""`attention-viewer evaluate`: score the models against recorded gaze."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from attention_viewer.cli.common import (
    PATH,
    overwrite_option,
    progress_bar,
    quick_option,
    refuse_existing,
    saliency_option,
    seed_option,
    settings_option,
)
from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import replacing

if TYPE_CHECKING:
    from attention_viewer.gaze import Stimulus


@click.command()
@click.argument("data", type=PATH, nargs=-1, required=True)
@click.option(
    "--json", "json_file", type=PATH, help="Also write every score, stimulus by stimulus, to this file."
)
@click.option(
    "--last-frame",
    type=click.IntRange(min=0),
    help="Score video only up to this frame, counted at about 30 a second. The published figures use 120.",
)
@quick_option
@settings_option
@saliency_option
@seed_option
@overwrite_option
def evaluate(
    data: tuple[Path, ...],
    json_file: Path | None,
    last_frame: int | None,
    quick: bool,
    settings_file: Path | None,
    saliency: str | None,
    seed: int,
    overwrite: bool,
) -> None:
    """Score the models against recorded gaze.

    DATA is a project, a folder of media with gaze, or one video beside its .gaze.csv. Both front ends are
    scored, unless --saliency or --settings picks one.
    """
    from attention_viewer import evaluation
    from attention_viewer.project.inputs import chosen_settings

    if json_file:
        check_output(json_file, overwrite)
    models = chosen_settings(settings_file, saliency) if settings_file or saliency else None
    stimuli = chosen_stimuli(data)
    with progress_bar("Scoring") as progress:
        scores = evaluation.evaluate(
            stimuli, models, last_frame=last_frame, quick=quick, seed=seed, progress=progress
        )
    click.echo(scores.to_markdown())
    if json_file:
        with replacing(json_file) as temporary:
            temporary.write_bytes(scores.to_json())


def check_output(path: Path, overwrite: bool) -> None:
    """Fail before the long work, not after it."""
    if path.is_dir():
        raise AttentionViewerError(f"{path} is a folder. Name a file to write.")
    refuse_existing(path, overwrite)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise AttentionViewerError(f"Cannot write {path}: {error.strerror}.") from error


def chosen_stimuli(data: tuple[Path, ...]) -> "list[Stimulus]":
    from attention_viewer.evaluation.stimuli import stimuli_in

    found: list[Stimulus] = []
    for path in data:
        if path.is_file() and path.suffix.lower() == ".avproj":
            from attention_viewer.project import read_stimuli

            found += read_stimuli(path)
        else:
            found += stimuli_in(path)
    return found
