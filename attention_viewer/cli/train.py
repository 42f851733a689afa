"""`attention-viewer train`."""

from pathlib import Path

import click

from attention_viewer.cli.common import PATH, overwrite_option, progress_bar, refuse_existing, seed_option
from attention_viewer.errors import AttentionViewerError


@click.command()
@click.argument("project", type=PATH)
@click.option("--out", "model", type=PATH, required=True, help="The classifier file to write.")
@click.option("--set", "set_name", help="The label set. The default is the one last used in the window.")
@click.option(
    "--features",
    type=click.Choice(["deep", "histogram"], case_sensitive=False),
    help="In place of the set's own.",
)
@seed_option
@overwrite_option
def train(
    project: Path, model: Path, set_name: str | None, features: str | None, seed: int, overwrite: bool
) -> None:
    """Train the region classifier from a project's labels."""
    from msgspec.structs import replace

    from attention_viewer.project import read_document
    from attention_viewer.project.inputs import named_set, train_set

    refuse_existing(model, overwrite)
    document = read_document(project)
    if str(model.resolve()) in {str(project.resolve()), *(media.location for media in document.media)}:
        raise AttentionViewerError(f"{model} is one of the inputs. Choose another name for --out.")
    label_set = named_set(document, set_name)
    if features:
        label_set = replace(label_set, options=replace(label_set.options, features=features))
    with progress_bar("Training") as progress:
        classifier = train_set(document, label_set, seed, progress)
    classifier.save(model)
    important, saccades = label_set.counts()
    masks = f", and {count} accepted frames" if (count := len(label_set.masks.accepted_frames)) else ""
    click.echo(
        f"Trained {label_set.name} on {important} important and {saccades} saccade points{masks}: {model}"
    )
