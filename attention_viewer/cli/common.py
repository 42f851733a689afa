"""Options and output shared by the commands."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from attention_viewer.errors import AttentionViewerError
from attention_viewer.parallel import Progress

if TYPE_CHECKING:
    from attention_viewer.project import Document
    from attention_viewer.settings import Settings

PATH = click.Path(path_type=Path)

settings_option = click.option(
    "--settings", "settings_file", type=PATH, help="A settings file, as written by `fit` or the window."
)
saliency_option = click.option(
    "--saliency", type=click.Choice(["learned", "itti"], case_sensitive=False), help="The saliency front end."
)
seed_option = click.option(
    "--seed", type=click.IntRange(min=0), default=0, show_default=True, help="The random seed."
)
backdrop_option = click.option(
    "--backdrop", metavar="COLOUR", help="The colour behind transparency. The default is one that shows it."
)
overwrite_option = click.option("--overwrite", is_flag=True, help="Replace existing results.")


def chosen_settings(
    settings_file: Path | None, saliency: str | None, project: "Document | None" = None
) -> "Settings":
    """The settings that `--settings` and `--saliency` ask for."""
    from attention_viewer.settings import Settings

    if project and not settings_file:
        return project.settings_for(saliency or project.settings.saliency)
    settings = Settings.load(settings_file) if settings_file else Settings()
    if saliency in (None, settings.saliency):
        return settings
    if settings_file:
        raise AttentionViewerError(
            f"{settings_file} belongs to {settings.saliency} saliency, not {saliency}."
        )
    return settings.replace(saliency=saliency)


def note(lines: Iterable[str]) -> None:
    for line in lines:
        click.echo(line, err=True)


def refuse_existing(path: Path, overwrite: bool) -> None:
    if path.exists() and not overwrite:
        raise AttentionViewerError(f"{path} exists already. Add --overwrite to replace it.")


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    """A bar on standard error."""
    from tqdm import tqdm

    layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(total=1000, desc=title, bar_format=layout, mininterval=0.5) as bar:
        yield lambda share: bar.update(min(round(share * 1000), 1000) - bar.n)
