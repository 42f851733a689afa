"""Options and output shared by the commands."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

import click

from attention_viewer.errors import AttentionViewerError
from attention_viewer.parallel import Progress

PATH = click.Path(path_type=Path)

settings_option = click.option(
    "--settings",
    "settings_file",
    type=PATH,
    help="A settings file from `fit` or the window, or the preset `kimura`.",
)
saliency_option = click.option(
    "--saliency", metavar="NAME", help="The front end: learned, itti, or your own model's .onnx file."
)
seed_option = click.option(
    "--seed", type=click.IntRange(min=0), default=0, show_default=True, help="The random seed."
)
quick_option = click.option(
    "--quick", is_flag=True, help="Use the small network for stills: several times faster, and less accurate."
)
backdrop_option = click.option(
    "--backdrop", metavar="COLOUR", help="The colour behind transparency. The default is one that shows it."
)
overwrite_option = click.option("--overwrite", is_flag=True, help="Replace existing results.")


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
    with ExitStack() as stack:

        @cache  # It appears with the first progress, so that a mistake in the options gets no empty bar.
        def bar() -> tqdm:
            return stack.enter_context(tqdm(total=1000, desc=title, bar_format=layout, mininterval=0.5))

        yield lambda share: bar().update(min(round(share * 1000), 1000) - bar().n)
