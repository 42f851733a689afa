"""Time `read_gaze` on a million samples of each format, beside pandas and pymovements where installed.

With --data, also compare the velocity threshold with the labels in a folder of trackers' exports.
"""

import argparse
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import polars as pl

from attention_viewer import AttentionViewerError, read_gaze
from attention_viewer.gaze import preview_gaze

SIZE = (1920, 1080)
TRIAL, FIXATION, SACCADE = 10_000, 250, 30
# pymovements parses line by line, so it is timed on a share of the file and scaled up.
PEER_SHARE = 10


def viewing(count: int) -> pl.DataFrame:
    """Noisy fixations at 1,000 Hz, in trials of ten seconds."""
    random = np.random.default_rng(0)
    row = np.arange(count)
    number, phase = np.divmod(row, FIXATION)
    targets = random.uniform(0.1, 0.9, (number[-1] + 2, 2))
    flown = np.clip((phase - FIXATION + SACCADE) / SACCADE, 0, 1)[:, None]
    u, v = (
        targets[number] * (1 - flown) + targets[number + 1] * flown + random.normal(0, 3e-4, (count, 2))
    ).T
    rows = pl.DataFrame({"ms": row, "u": u, "v": v, "number": number + 1, "fixating": flown[:, 0] == 0})
    return rows.with_columns(
        x=(pl.col("u") * SIZE[0]).round(1),
        y=(pl.col("v") * SIZE[1]).round(1),
        trial=pl.col("ms") // TRIAL + 1,
        image=pl.format("photo{}.jpg", pl.col("ms") // TRIAL),
        seconds=pl.col("ms") % TRIAL / 1e3,
    )


def layouts() -> dict[str, dict[str, pl.Expr]]:
    """Each table format's columns. `other` stands for the columns that an export holds besides gaze."""
    col, lit = pl.col, pl.lit
    identifier = lit("b2345e8e-d5d9-49fe-a6bc-2a04432a24e5")

    def other(count: int, digits: int) -> dict[str, pl.Expr]:
        return {f"other {number}": col("u").round(digits) for number in range(count)}

    return {
        "Plain table": {"subject": lit("p1"), "stimulus": col("image"), "time": col("seconds")}
        | {"x": col("x"), "y": col("y")},
        "Tobii Pro Lab": {
            "Recording timestamp": col("ms") * 1000,
            "Participant name": lit("Participant1"),
            "Event": lit(None, pl.String),
            "Gaze point X": col("x").cast(int),
            "Gaze point Y": col("y").cast(int),
            "Presented Stimulus name": col("image"),
            "Presented Media width": lit(1400),
            "Presented Media height": lit(1400),
            "Presented Media position X (DACSpx)": lit(260),
            "Presented Media position Y (DACSpx)": lit(-160),
            "Eye movement type": pl.when("fixating").then(lit("Fixation")).otherwise(lit("Saccade")),
            "Eye movement type index": col("number"),
        }
        | other(20, 4),
        "Data Viewer sample report": {
            "RECORDING_SESSION_LABEL": lit("p1"),
            "TRIAL_INDEX": col("trial"),
            "TIMESTAMP": col("ms"),
            "RIGHT_GAZE_X": col("x"),
            "RIGHT_GAZE_Y": col("y"),
            "RIGHT_IN_BLINK": lit(0),
            "RIGHT_IN_SACCADE": (~col("fixating")).cast(int),
        }
        | other(8, 2),
        "Pupil Core": {"gaze_timestamp": col("ms") / 1e3 + 329367.897894, "world_index": col("ms") // 33}
        | {"confidence": lit(0.9800581474643524), "norm_pos_x": col("u"), "norm_pos_y": col("v")}
        | other(16, 15),
        "Pupil Cloud": {
            "section id": identifier,
            "recording id": identifier,
            "timestamp [ns]": col("ms") * 10**6 + 1685088813175076015,
            "gaze x [px]": col("x"),
            "gaze y [px]": col("y"),
            "worn": lit(1.0),
            "fixation id": pl.when("fixating").then("number"),
            "blink id": lit(None, pl.Int64),
        }
        | other(2, 15),
        "Gazepoint": {"MEDIA_NAME": col("image"), "TIME(2025/04/04 11:57:50.638)": col("seconds")}
        | {"FPOGID": col("number"), "FPOGV": col("fixating").cast(int), "BKID": lit(0)}
        | {"BPOGX": col("u").round(5), "BPOGY": col("v").round(5), "BPOGV": lit(1)}
        | other(40, 5),
    }


def asc_lines(rows: pl.DataFrame) -> Iterator[str]:
    samples = rows.select(pl.format("{}\t  {}\t  {}\t 1063.0\t...", "ms", "x", "y")).to_series().to_list()
    yield "** CONVERTED FROM benchmark.edf\nMSG\t0 DISPLAY_COORDS 0 0 1919 1079"
    for start in range(0, len(samples), FIXATION):
        jump, end = start + FIXATION - SACCADE, start + FIXATION - 1
        if start % TRIAL == 0:
            yield f"MSG\t{start} TRIALID {start // TRIAL}\nMSG\t{start} RECCFG CR 1000 2 1 L"
            yield f"START\t{start} \tLEFT\tSAMPLES\tEVENTS"
            yield "SAMPLES\tGAZE\tLEFT\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2"
        yield from (f"SFIX L   {start}", *samples[start:jump])
        yield f"EFIX L   {start}\t{jump - 1}\t{jump - start}\t  515.1\t  396.3\t   1050"
        yield from (f"SSACC L  {jump}", *samples[jump : end + 1])
        yield f"ESACC L  {jump}\t{end}\t{SACCADE}\t  513.8\t  395.9\t  509.2\t  380.4\t   0.46\t     57"
        if (end + 1) % TRIAL == 0:
            yield f"END\t{end} \tSAMPLES\tEVENTS\tRES\t  35.24\t  35.17"


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def time_formats(count: int, folder: Path) -> None:
    rows, path = viewing(count), folder / "export.txt"
    print("| format | file, MB | `read_gaze`, CPU s | peer | peer, CPU s |\n|---|---|---|---|---|")

    def report(name: str, peer: str, read: Callable[[], float]) -> None:
        megabytes, ours = path.stat().st_size / 1e6, cpu_seconds(partial(read_gaze, path, SIZE))
        theirs = f"{read():.2f}" if find_spec(peer) else "not installed"
        print(f"| {name} | {megabytes:.0f} | {ours:.2f} | {peer} | {theirs} |", flush=True)

    def with_pandas(separator: str) -> float:
        return cpu_seconds(partial(import_module("pandas").read_csv, path, sep=separator))

    def with_pymovements() -> float:
        path.write_text("\n".join(asc_lines(rows.head(count // PEER_SHARE))) + "\n")
        with warnings.catch_warnings(action="ignore"):
            return PEER_SHARE * cpu_seconds(partial(import_module("pymovements.gaze").from_asc, path))

    for name, columns in layouts().items():
        separator = "\t" if name.startswith(("Tobii", "Data")) else ","
        rows.select(**columns).write_csv(path, separator=separator)
        report(name, "pandas", partial(with_pandas, separator))
    path.write_text("\n".join(asc_lines(rows)) + "\n")
    report("EyeLink ASC", "pymovements", with_pymovements)


def compare_labels(folder: Path) -> None:
    print("\n| file | samples | agreement | Cohen's κ |\n|---|---|---|---|")
    for path in sorted(folder.rglob("*.*")):
        try:
            preview = preview_gaze(path)
            size = (1280, 720) if "size" in preview.needs else None
            theirs, ours = (read_gaze(path, size, tracker_labels=own)["kind"] for own in (True, False))
        except AttentionViewerError:
            continue
        # These two mark no saccades, so theirs come from the threshold already.
        is_independent = preview.format not in ("pupil_core", "gazepoint") and not theirs.equals(ours)
        if is_independent and (theirs == "saccade").sum() >= 20:
            is_known = (theirs != "unknown") & (ours != "unknown")
            a, b = ((kinds.filter(is_known) == "saccade").to_numpy() for kinds in (theirs, ours))
            same, chance = np.mean(a == b), a.mean() * b.mean() + (1 - a.mean()) * (1 - b.mean())
            name = path.relative_to(folder)
            print(f"| {name} | {len(a):,} | {same:.1%} | {(same - chance) / (1 - chance):.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=1_000_000)
    parser.add_argument("--data", type=Path, help="a folder that holds exports/")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        time_formats(arguments.samples, Path(folder))
    if arguments.data:
        compare_labels(arguments.data / "exports")


if __name__ == "__main__":
    main()
