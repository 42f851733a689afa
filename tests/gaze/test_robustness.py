"""Stored gaze, and damaged input of every kind."""

import random
import re
from pathlib import Path

import msgspec
import numpy as np
import pytest

from attention_viewer import AttentionViewerError, read_gaze
from attention_viewer.gaze import GazeTrack, fixations, from_bytes, to_bytes
from tests.gaze import samples

TOKENS = [
    b"",
    b"-1",
    b"0",
    b"1e308",
    b"-1e308",
    b"nan",
    b'"',
    b"\n",
    b".",
    b"\xff",
    b"9" * 25,
    b"x",
    b",",
    b"\t",
]
TEXTS = [*samples.EVERY_FORMAT.values(), samples.SAMPLE_REPORT, "frame,x,y\n0,5,5\n1,5,5\n"]


def damaged(data, chance):
    for _ in range(chance.randint(1, 3)):
        lines = data.split(b"\n")
        parts = re.split(rb"([,\t \n])", data)
        column, token = chance.randrange(12), chance.choice(TOKENS)
        match chance.randrange(5):
            case 0:
                data = data[: chance.randint(0, len(data))]
            case 1:
                data = b"\n".join([lines[0], *chance.choices(lines, k=chance.randint(1, len(lines)))])
            case 2:
                cell = re.compile(rb"^((?:[^,\t]*[,\t]){%d})[^,\t]*" % column)
                data = b"\n".join([lines[0], *(cell.sub(rb"\g<1>" + token, line) for line in lines[1:])])
            case _:
                parts[chance.randrange(len(parts))] = token
                data = b"".join(parts)
    return data


def check(path):
    try:
        gaze = read_gaze(path, (1024, 768), fps=30)
    except AttentionViewerError:
        return
    assert np.isfinite(gaze.select("time", "x", "y", "duration").to_numpy()).all()
    assert from_bytes(to_bytes(gaze)).equals(gaze)
    assert len(fixations(gaze)) <= len(gaze)
    assert len(GazeTrack(gaze).at(0, 0.04).points) <= gaze["trial"].n_unique()


@pytest.mark.parametrize("number", range(len(TEXTS)))
def test_damaged_files_load_or_are_refused(tmp_path, number):
    chance = random.Random(number)
    for _ in range(25):
        (tmp_path / "export.csv").write_bytes(damaged(TEXTS[number].encode(), chance))
        check(tmp_path / "export.csv")


def test_version_1_still_opens(tmp_path):
    stored = from_bytes(Path(__file__).with_name("version1.gaze").read_bytes())
    assert stored.row(2) == (
        "P1",
        "beach",
        pytest.approx(0.024),
        200,
        50,
        "saccade",
        pytest.approx(0.01),
        0,
        None,
    )


def test_a_newer_version_is_refused_by_name():
    with pytest.raises(AttentionViewerError, match="version 2"):
        from_bytes(msgspec.msgpack.encode({"version": 2}))


def test_damaged_stored_gaze_is_refused_or_whole(tmp_path):
    gaze = read_gaze(samples.write(tmp_path, samples.tobii()))
    data = to_bytes(gaze)
    assert from_bytes(to_bytes(gaze.clear())).equals(gaze.clear())
    for place in range(len(data)):
        try:
            opened = from_bytes(data[:place] + bytes([data[place] ^ 0x15]) + data[place + 1 :])
        except AttentionViewerError:
            continue
        assert opened.drop("subject", "stimulus").equals(gaze.drop("subject", "stimulus"))
