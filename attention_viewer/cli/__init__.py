"""The command line. A command imports the model inside its function, so that `--help` is instant."""

import logging
import os
import signal
from difflib import get_close_matches
from pathlib import Path
from threading import Timer
from types import FrameType
from typing import Any

import click

from attention_viewer import __version__
from attention_viewer.cli.analyze import analyze
from attention_viewer.cli.evaluate import evaluate
from attention_viewer.cli.fit import fit
from attention_viewer.cli.segment import segment
from attention_viewer.cli.train import train
from attention_viewer.cli.view import view
from attention_viewer.errors import STOP_SIGNALS, AttentionViewerError


class _Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        first = args[0] if args else ""
        is_mistyped = get_close_matches(first, self.commands, cutoff=0.8) and not Path(first).exists()
        if not is_mistyped and first not in [*self.commands, "--help", "-h", "--version"]:
            args = ["view", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except AttentionViewerError as error:
            raise click.ClickException(str(error)) from error


@click.group(
    cls=_Program,
    commands=[view, analyze, train, segment, evaluate, fit],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="Attention Viewer")
def program() -> None:
    """Predict where people will look.

    With no command, `attention-viewer [SOURCE or PROJECT]` opens the window.
    """


def _interrupt(number: int, frame: FrameType | None) -> None:
    """Clean up as after Ctrl-C. A closing terminal signals twice, which must not cut the cleaning short."""
    if frame and frame.f_code.co_filename.startswith("<frozen importlib"):
        # An exception there can leave Python's import lock held, and the other threads would never end.
        Timer(0.01, signal.raise_signal, [number]).start()
        return
    for each in STOP_SIGNALS:
        signal.signal(each, signal.SIG_IGN)
    raise KeyboardInterrupt


def main() -> None:
    # Our arrays are small, and our own threads fill the cores. The libraries' threads would only spin.
    for variable in ("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "ERROR")  # It would warn at each attempt to reopen a camera.
    # What cannot be read is listed at the end, where it does not break the progress bar.
    logging.getLogger("attention_viewer.sources").addHandler(logging.NullHandler())
    for number in (signal.SIGINT, *STOP_SIGNALS):
        if signal.getsignal(number) is not signal.SIG_IGN:  # As under nohup.
            signal.signal(number, _interrupt)
    program(prog_name="attention-viewer")
