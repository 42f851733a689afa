import threading
from contextlib import closing
from dataclasses import replace
from itertools import groupby

import cv2
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from attention_viewer import AttentionModel, AttentionViewerError, Cancelled, compare, open_source
from attention_viewer.areas.totals import DwellCounter, GazeSample
from attention_viewer.files import Blob
from attention_viewer.gaze import to_bytes
from attention_viewer.live.overview import Overview
from attention_viewer.parallel import no_progress
from attention_viewer.pipeline.passes import Pass
from attention_viewer.pipeline.scenes import Inputs, Pipeline
from attention_viewer.pipeline.summary import Totals, summarise
from attention_viewer.settings import Settings
from attention_viewer.sources import locate
from tests.export.materials import INPUTS, SETTINGS, box, clip, photo, spot, with_areas
from tests.media import write_video

LEFT, RIGHT = box("Left", 0, 0, 0.5, 1), box("Right", 0.5, 0, 1, 1)


def summary_of(path, inputs, **options):
    with open_source(path) as source:
        return summarise(source, inputs, **options)


def recorded(path, *fixations):
    names = ["subject", "trial", "time", "duration", "x", "y"]
    table = pl.DataFrame(fixations, names, orient="row").with_columns(
        stimulus=pl.lit("s"), kind=pl.lit("fixation")
    )
    return {locate(path): Blob(to_bytes(table))}


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 10**6), st.integers(1, 30), st.integers(1, 6))
def test_looks_agree_with_counting_by_hand(seed, steps, viewers):
    random = np.random.default_rng(seed)
    durations = np.full(steps, 1 / 30)
    inside, resting = random.random((2, steps, viewers)) < 0.7
    looks = DwellCounter(viewers)
    for step in range(steps):
        points = np.column_stack([np.where(inside[step], 2.0, 7.0), np.ones(viewers)])
        looks.add(
            GazeSample(step / 30, points, np.ones(viewers, bool), resting[step]),
            np.uint8([[1, 0]]),
            (10, 4),
        )
    firsts, dwells = [], []
    for staying in (inside & resting).T:
        runs = [list(run) for stays, run in groupby(range(steps), staying.__getitem__) if stays]
        if runs := [run for run in runs if durations[run].sum() > 0.05]:
            firsts.append(durations[: runs[0][0]].sum())
            dwells.append(sum(durations[run].sum() for run in runs))
    figures = looks.figures(0.5)
    assert figures.share == pytest.approx(np.average(inside.mean(axis=1), weights=durations))
    assert (figures.seen or 0) == len(firsts) / viewers
    assert figures.first_look == (pytest.approx(np.median(firsts)) if firsts else None)
    assert figures.dwell == (pytest.approx(np.mean(dwells)) if dwells else None)


def test_frames_count_by_their_duration(tmp_path):
    times = [0, 0.03, 0.06, 0.09, 0.5, 1.467]
    path = write_video(tmp_path / "a.mkv", [spot(0.25)] * 3 + [spot(0.75)] * 3, codec="ffv1", times=times)
    summary = summary_of(path, with_areas(path, LEFT, RIGHT), seed=3)
    model = AttentionModel(SETTINGS, 3)
    # Viewers go on looking at a long frame, as if it were stored thirty times a second.
    shown = [(0, 0), (1, 0.03), (2, 0.06), *((3, 0.09 + n / 30) for n in range(12))]
    shown += [*((4, 0.5 + n / 30) for n in range(29)), (5, 1.467)]
    with open_source(path) as source:
        densities = [model.step(source[index].image, time).density for index, time in shown]
    expected = np.average(densities, axis=0, weights=np.diff([*(time for _, time in shown), 1.5]))
    np.testing.assert_allclose(summary.density, expected, atol=1e-6)
    left, right = summary.areas
    assert (summary.start_time, summary.end_time, summary.frames) == (0, pytest.approx(1.5), range(6))
    assert left.predicted.share == pytest.approx(expected[:, :40].sum(), abs=0.005)
    assert left.predicted.share + right.predicted.share == pytest.approx(1, abs=0.01)
    assert right.predicted.relative == pytest.approx(2 * right.predicted.share, rel=0.01)
    assert [area.share for area in summary.scene.areas] == [left.predicted.share, right.predicted.share]


def test_a_range_counts_from_its_own_start(tmp_path):
    path = clip(tmp_path / "a.mp4", 40)
    summary = summary_of(path, with_areas(path, box("All", 0, 0, 1, 1)), start=20, stop=35)
    assert (summary.frames, summary.seconds) == (range(20, 35), pytest.approx(0.5))
    assert summary.curve.times == pytest.approx(np.arange(20, 35) / 30)
    assert summary.areas[0].predicted.first_look == pytest.approx(0, abs=1e-9)
    with pytest.raises(AttentionViewerError, match="holds no frame"):
        summary_of(path, INPUTS, start=40)


def test_the_area_on_the_spot_wins_every_figure_on_a_photo(tmp_path):
    path = photo(tmp_path / "a.png")
    summary = summary_of(
        path, with_areas(path, box("On", 0.1, 0.3, 0.4, 0.7), box("Off", 0.6, 0.3, 0.9, 0.7))
    )
    on, off = (area.predicted for area in summary.areas)
    assert summary.seconds == pytest.approx(3)
    np.testing.assert_allclose(summary.density, AttentionModel(SETTINGS).still(spot()).density, atol=1e-6)
    assert on.share > off.share and on.seen > off.seen and on.dwell > off.dwell
    assert on.first_look < off.first_look
    assert all(error > 0 for error in summary.areas[0].error)


def test_a_photo_gives_the_same_figures_at_once_as_tick_by_tick(tmp_path):
    path = photo(tmp_path / "a.png")
    inputs = with_areas(path, LEFT)
    totals, stepwise = Totals(inputs), summary_of(path, inputs).areas
    scene = Pipeline(inputs).still(open_source(path)[0])
    for _ in range(2):
        totals.add(scene)
        assert totals.figures()[0].predicted == pytest.approx(stepwise[0].predicted, rel=1e-5)


def test_recorded_viewers_are_counted_alike(tmp_path):
    path = photo(tmp_path / "a.png")
    gaze = recorded(
        path,
        ("a", 0, 0.0, 1.0, 120.0, 40.0),
        ("a", 0, 1.0, 2.0, 30.0, 40.0),
        ("a", 1, 0.0, 1.0, 30.0, 40.0),
        ("a", 1, 1.0, 2.0, -50.0, 40.0),
        ("b", 2, 0.0, 2.0, 120.0, 40.0),
        ("late", 3, 5.0, 2.0, 30.0, 40.0),
    )
    (area,) = summary_of(path, with_areas(path, LEFT, gaze=gaze)).areas
    assert area.recorded_viewers == 3
    assert area.recorded == pytest.approx((0.5, 1.0, 2 / 3, 0.5, 1.5), abs=0.01)
    (alone,) = summary_of(path, with_areas(path, LEFT, gaze=gaze, subject="b")).areas
    assert (alone.recorded_viewers, alone.recorded) == (1, (0, 0, 0, None, None))
    assert summary_of(path, with_areas(path, LEFT, gaze=gaze, subject="absent")).areas[0].recorded is None


def test_gaze_on_video_follows_the_clips_clock(tmp_path):
    path = clip(tmp_path / "a.mp4", 30)
    gaze = recorded(path, ("a", 0, 0.0, 0.7, 120.0, 40.0), ("a", 0, 0.7, 0.3, 30.0, 40.0))
    (area,) = summary_of(path, with_areas(path, LEFT, gaze=gaze), start=15).areas
    assert area.recorded == pytest.approx((0.6, 1.2, 1, 0.2, 0.3), abs=0.01)


def test_without_eye_movements_there_are_no_looks_to_count(tmp_path):
    path = photo(tmp_path / "a.png")
    inputs = replace(with_areas(path, LEFT), settings=SETTINGS.replace(eye_movements=False))
    (area,) = summary_of(path, inputs).areas
    assert area.predicted.share > 0.5
    assert area.predicted[2:] == area.error[2:] == (None, None, None)


def test_running_totals_follow_edits_and_ignore_a_repeated_frame():
    source, inputs = open_source("demo"), Inputs(SETTINGS, areas={"demo": (LEFT,)})
    pipeline, totals = Pipeline(inputs), Totals(inputs)
    assert totals.figures() == ()
    for index in range(6):
        if index == 4:
            pipeline.inputs = replace(inputs, areas={"demo": (LEFT, RIGHT)})
        scene = pipeline.step(source[index])
        totals.add(scene)
        totals.add(scene)
    assert [area.seconds for area in totals.figures()] == pytest.approx([6 / 30, 2 / 30])
    pipeline.inputs = Inputs(SETTINGS.replace(particles=7), areas={"demo": (RIGHT,)})
    totals.add(pipeline.step(source[6]))
    assert [(area.name, area.seconds) for area in totals.figures()] == [("Right", pytest.approx(1 / 30))]


def test_cancelling_ends_every_thread(tmp_path):
    def cancel(share):
        raise Cancelled

    with pytest.raises(Cancelled):
        summary_of(clip(tmp_path / "a.mp4"), INPUTS, progress=cancel)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("parallel")]


def test_decoding_stays_a_few_frames_ahead(monkeypatch):
    source, read = open_source("demo"), []
    first = source[0]
    monkeypatch.setattr(source, "read", lambda index: read.append(index) or replace(first, index=index))
    with closing(Pass(source, INPUTS, stop=30).steps()) as steps:
        assert max(len(read) - step.scene.frame.index for step in steps) < 12


SLIDES = [spot(0.25), spot(0.75), spot(0.25)]


@pytest.mark.parametrize("saliency", ["itti", "learned"])
def test_a_slide_show_gives_the_same_figures_however_it_is_stored(tmp_path, saliency):
    fixations = [
        ("a", 0, 0.0, 0.7, 120.0, 40.0),
        ("a", 0, 0.7, 1.6, 30.0, 40.0),
        ("a", 0, 2.3, 3.0, 120.0, 40.0),
    ]
    files = [
        write_video(tmp_path / "steady.mkv", [slide for slide in SLIDES for _ in range(60)], codec="ffv1"),
        write_video(tmp_path / "slides.mkv", [*SLIDES, SLIDES[-1]], codec="ffv1", times=[0, 2, 4, 5.967]),
    ]
    areas = []
    for path in files:
        inputs = with_areas(path, box("Side", 0.55, 0, 1, 0.45), gaze=recorded(path, *fixations))
        areas += summary_of(path, replace(inputs, settings=Settings(saliency=saliency))).areas
    steady, slides = areas
    assert slides.seconds == pytest.approx(steady.seconds, abs=0.04)
    assert slides.predicted.share == pytest.approx(steady.predicted.share, abs=0.01)
    assert slides.predicted.seen == pytest.approx(steady.predicted.seen, abs=0.05)
    assert slides.predicted[3:] == pytest.approx(steady.predicted[3:], abs=0.1)
    assert slides.recorded == pytest.approx(steady.recorded, rel=0.01)
    assert compare({"steady": steady, "slides": slides}, "seen").winner is None


@pytest.mark.parametrize("fps", [10, 24, 25, 50, 60])
def test_every_tick_of_media_time_is_counted_once(tmp_path, fps):
    path = write_video(tmp_path / "a.mp4", [spot()] * (2 * fps), times=np.arange(2 * fps) / fps)
    with open_source(path) as source:
        ticks = [tick.time for step in Pass(source, INPUTS).steps() for tick in step.scene.ticks]
        assert ticks == pytest.approx(np.arange(round(source.duration * 30)) / 30)


def test_the_timeline_finds_a_cut_and_none_in_a_pan(tmp_path):
    random = np.random.default_rng(0)
    wide, other = (cv2.resize(random.integers(0, 256, (12, 160, 3), np.uint8), (1280, 96)) for _ in range(2))
    frames = [each[:, 16 * n : 16 * n + 160].copy() for each in (wide, other) for n in range(31)]
    path, overview = write_video(tmp_path / "pan.mp4", frames), Overview(62)
    overview.compute(lambda: open_source(path), SETTINGS, no_progress)
    assert overview.cuts == [31] and np.isfinite(overview.focus).all()
    assert summary_of(path, INPUTS).curve.cuts == pytest.approx([31 / 30])
