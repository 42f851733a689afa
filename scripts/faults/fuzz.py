"""Feed mutated files to each reader, under a cap on time and memory. Each must load or get a clear error."""

import io
import random
import re
import resource
import signal
import time
import zipfile
from collections.abc import Callable
from pathlib import Path

from attention_viewer import AttentionViewerError, RegionClassifier, Settings, read_gaze
from attention_viewer.gaze import from_bytes
from attention_viewer.project import Project, read_document
from attention_viewer.project.inputs import scene_inputs
from attention_viewer.project.label_table import export_labels, import_labels
from attention_viewer.project.media import troubled_media
from tests.gaze.samples import EVERY_FORMAT
from tests.media import numbered
from tests.project.projects import sample_project

_TESTS = Path(__file__).parents[2] / "tests"
_SECONDS, _BYTES = 10, 3 * 2**30
_TOKENS = [
    b"",
    b"0",
    b"-1",
    b"1e999",
    b"NaN",
    b"9" * 30,
    b"null",
    b"[]",
    b"{}",
    b'""',
    b"true",
    b"\x00",
    b"\xff",
    b"[" * 3000,
    b"=1",
    b"0.5",
]


def mutated(data: bytes, chance: random.Random) -> bytes:
    for _ in range(chance.choice([1, 1, 2, 6])):
        words = list(re.finditer(rb'"[^"]{0,40}"|[\w.+-]{1,40}', data[:20_000]))
        start = chance.randrange(len(data) + 1)
        if words and chance.random() < 0.7:
            word = chance.choice(words)
            data = (
                data[: word.start()] + chance.choice([*_TOKENS, chance.choice(words)[0]]) + data[word.end() :]
            )
        else:
            middle = chance.choice([b"", chance.randbytes(3), data[start : start + 200] * 20])
            data = data[:start] + middle + data[start + chance.choice([0, 1, 30, len(data)]) :]
    return data


def mutated_archive(data: bytes, chance: random.Random) -> bytes:
    """Mostly inside an entry, since the checksums would catch everything else."""
    if chance.random() < 0.2:
        return mutated(data, chance)
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(packed, "w") as new:
        victim = chance.choice(["project.json"] * 6 + old.namelist())
        for name in old.namelist():
            new.writestr(name, mutated(old.read(name), chance) if name == victim else old.read(name))
    return packed.getvalue()


def use_project(path: Path) -> None:
    document = read_document(path)
    troubled_media(document)
    scene_inputs(document)
    for area in document.work.areas:
        area.outline_at(0.5)
    for gaze in document.work.gaze:
        from_bytes(gaze.table.data)


def _readers(folder: Path) -> dict[str, tuple[list[bytes], Callable[[Path], object]]]:
    project = sample_project(folder)
    export_labels(project.document, folder / "labels.csv")
    classifiers = sorted((_TESTS / "regions" / "samples").iterdir())
    return {
        "project": ([(_TESTS / "project" / "version-1.avproj").read_bytes()], use_project),
        "classifier": (
            [path.read_bytes() for path in classifiers],
            lambda path: RegionClassifier.load(path).predict(numbered(1)),
        ),
        "settings": ([(_TESTS / "settings" / "version-1.json").read_bytes()], Settings.load),
        "labels": (
            [(folder / "labels.csv").read_bytes()],
            lambda path: import_labels(Project(project.document), path),
        ),
        "gaze": (
            [text.encode() for text in EVERY_FORMAT.values()],
            lambda path: read_gaze(path, size=(800, 600), fps=30),
        ),
    }


def trial(folder: Path, count: int, seed: int) -> str:
    resource.setrlimit(resource.RLIMIT_DATA, (_BYTES, resource.getrlimit(resource.RLIMIT_DATA)[1]))
    chance, lines, path = random.Random(seed), [], folder / "input"
    for name, (samples, read) in _readers(folder).items():
        loaded, slowest = 0, 0.0
        for number in range(-len(samples), count):  # The unchanged samples go first, to load and compile.
            mutate = mutated_archive if name == "project" else mutated
            path.write_bytes(samples[number] if number < 0 else mutate(chance.choice(samples), chance))
            began = time.perf_counter()
            signal.alarm(_SECONDS * (number >= 0))
            try:
                read(path)
                loaded += number >= 0
            except AttentionViewerError:
                assert number >= 0
            slowest = max(slowest, (time.perf_counter() - began) * (number >= 0))
        lines.append(f"{name} {loaded:,} loaded, slowest {slowest:.2f} s")
    signal.alarm(0)
    return f"{count:,} inputs a reader, the rest refused with a message: " + "; ".join(lines)
