import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from attention_viewer import read_gaze
from attention_viewer.gaze import GazeTrack, fixations, human_density


def read(folder, time, x, y, **choices):
    pl.DataFrame({"time_s": time, "x": x, "y": y}).write_csv(folder / "trace.csv")
    return read_gaze(folder / "trace.csv", **choices)


@pytest.mark.parametrize(("rate", "noise"), [(30, 3), (60, 3), (60, 14), (250, 3), (1000, 3), (2000, 3)])
def test_fixations_are_found_at_any_rate(tmp_path, rate, noise):
    time = np.arange(0, 2, 1 / rate)
    x = np.interp(time, [0, 0.6, 0.64, 1.3, 1.34], [300, 300, 900, 900, 500])
    jitter = np.random.default_rng(0).normal(0, noise, (2, len(time)))
    looks = fixations(read(tmp_path, time, x + jitter[0], 400 + jitter[1]))
    assert looks["x"].to_list() == approx([300, 900, 500], abs=8)
    assert looks["start"].to_list() == approx([0, 0.64, 1.34], abs=0.07)


def test_the_threshold_is_in_degrees(tmp_path):
    # 1,000 pixels a second on 1,000 pixels across 50 cm, seen from 57.3 cm, are 50° a second.
    time = np.arange(0, 2, 0.005)
    trace = time, 100 + 1000 * np.clip(time - 1, 0, 0.2), np.full(len(time), 300.0)

    def moves(**choices):
        return "saccade" in read(tmp_path, *trace, screen=(1000, 800), screen_width_cm=50, **choices)["kind"]

    assert moves(distance_cm=57.3, velocity_threshold=48)
    assert not moves(distance_cm=57.3, velocity_threshold=52)
    assert not moves(distance_cm=114.6, velocity_threshold=27)


def test_a_blink_is_not_a_saccade(tmp_path):
    time = np.arange(0, 1, 0.004)
    y = np.interp(time, [0.4, 0.43, 0.55, 0.6], [300, 600, 600, 300])
    y[(time > 0.43) & (time < 0.55)] = np.nan
    gaze = read(tmp_path, time, np.full(len(time), 500.0), y)
    assert set(gaze["kind"]) == {"fixation", "unknown"}
    assert len(fixations(gaze)) == 2


def six_columns(subjects, times):
    rows = pl.DataFrame({"subject": subjects, "time": times}, schema_overrides={"time": pl.Float64})
    return rows.with_columns(stimulus=pl.lit("a"), x="time", y=1.0, kind=pl.lit("fixation"))


def test_a_frame_takes_each_viewers_middle_sample():
    track = GazeTrack(six_columns(["a"] * 100 + ["b"] * 3, [*np.arange(100) / 1000, 0.3, 0.31, 0.32]))
    assert track.at(0.0405, 0.02).points[:, 0] == approx([0.05])
    assert [track.subjects[index] for index in track.at(0.28, 0.03).subjects] == ["b"]
    assert track.at(5, 0.03).points.shape == track.at(-5, 0.03).points.shape == (0, 2)
    assert GazeTrack(six_columns(["a"], [0]).clear()).at(0, 1).points.shape == (0, 2)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(
    st.sets(st.tuples(st.sampled_from("abc"), st.integers(0, 12)), min_size=1), st.sampled_from([24, 29.97])
)
def test_gaze_by_frame_comes_back_on_exactly_its_frames(rows, fps):
    subjects, frames = zip(*sorted(rows), strict=True)
    track = GazeTrack(six_columns(subjects, np.array(frames) / fps).with_columns(duration=1 / fps))
    found = {
        (track.subjects[index], k) for k in range(-1, 15) for index in track.at(k / fps, 1 / fps).subjects
    }
    assert found == rows


def test_the_human_heatmap_is_a_gaussian_at_each_point():
    density = human_density([[305, 105], [-50, 20]], (800, 450), (80, 45))
    rows, columns = np.mgrid[:45, :80]
    expected = np.exp(-((columns - 30) ** 2 + (rows - 10) ** 2) / (2 * 2.4**2))
    assert density == approx(expected / expected.sum(), abs=1e-5)
    assert human_density([], (800, 450), (80, 45)) == approx(1 / 3600)
