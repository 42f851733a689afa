from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from attention_viewer import Frame, RegionClassifier, Settings, open_source
from attention_viewer.areas.shapes import Area, Keyframe
from attention_viewer.files import Blob
from attention_viewer.pipeline.scenes import Inputs, Pipeline
from attention_viewer.regions.hot_spots import hot_spots, suggest_points
from attention_viewer.regions.sets import alone
from attention_viewer.render import palettes
from attention_viewer.render.kernels import strokes, tint
from attention_viewer.render.layers import contour_levels
from attention_viewer.render.overlay import render
from attention_viewer.render.scene import RecordedGaze
from attention_viewer.render.stages import render_stages
from attention_viewer.render.style import LAYERS, Style
from attention_viewer.render.surface import View, Viewport

BOX = Area("a", "m", "Box", "rectangle", (Keyframe(0, ((0.1, 0.2), (0.5, 0.6))),))


def blobs(*peaks):
    rows, columns = np.mgrid[:45, :80]
    density = (
        sum(weight * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 18) for x, y, weight in peaks) + 1e-5
    )
    return (density / density.sum()).astype(np.float32)


def discs(*xs):
    rows, columns = np.mgrid[:180, :320]
    inside = np.any([np.hypot(columns - x, rows - 90) < 22 for x in xs], axis=0)
    return np.where(inside[..., None], np.uint8([220, 40, 40]), np.uint8([70, 110, 90]))


@pytest.fixture(scope="module")
def classifier():
    return RegionClassifier("histogram").fit([(discs(60), [(60, 90)], [(200, 30)])])


@pytest.fixture(scope="module")
def scene(classifier):
    pipeline = Pipeline(Inputs(Settings(saliency="itti"), alone(classifier), areas={"": (BOX,)}))
    made = [pipeline.step(Frame(index, index / 30, discs(60 + index))) for index in range(20)][-1]
    return replace(made, gaze=RecordedGaze(np.float32([[200, 60]]), blobs((50, 15, 1)), ["one"]))


@pytest.mark.parametrize("layer", LAYERS)
def test_each_layer_draws_and_leaves_the_frame_alone(scene, layer):
    before = scene.frame.image.copy()
    assert (render(scene, Style(frozenset({layer}))) != render(scene, Style(frozenset()))).any()
    assert np.array_equal(scene.frame.image, before)


@pytest.mark.parametrize("size", [(1, 1), (7, 3), (40, 900), (1500, 20)])
def test_any_output_size(scene, size):
    style = Style(frozenset(LAYERS))
    assert render(scene, style, View(size, (5, 5, 8, 9), unit=2)).shape == (*size[::-1], 3)
    assert render(scene, style, View(size, unit=2)).shape == (*size[::-1], 3)
    assert render_stages(scene, style, size, 2).shape == (*size[::-1], 4)


def test_tint_is_alpha_blending():
    random = np.random.default_rng(0)
    canvas, levels, table = (
        random.integers(0, 256, shape, np.uint8) for shape in ((9, 9, 4), (9, 9), (256, 4))
    )
    alpha = table[levels, 3:] / 255
    expected = canvas[..., :3] * (1 - alpha) + table[levels, :3] * alpha
    tint(canvas, levels, table)
    assert np.abs(canvas[..., :3] - expected).max() <= 2


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.tuples(*[st.integers(-200, 600).map(lambda tenths: tenths / 10)] * 4))
def test_a_stroke_covers_what_lies_within_its_radius(segment):
    canvas = np.zeros((30, 40, 4), np.uint8)
    strokes(canvas, np.array([segment]), np.full(3, 255, np.uint8), 2.0)
    along = np.linspace(segment[:2], segment[2:], 900)
    rows, columns = np.mgrid[:30, :40]
    distance = np.hypot(columns[..., None] - along[:, 0], rows[..., None] - along[:, 1]).min(axis=2)
    assert np.abs(canvas[..., 0] - 255 * np.clip(2.5 - distance, 0, 1)).max() < 4


@pytest.mark.parametrize(
    ("view", "expected"),
    [(View(), (242, 42)), (View((400, 200), (200, 20, 300, 70)), (168, 88)), (View(mirror=True), (78, 42))],
)
def test_the_heat_lies_on_the_peak_under_crop_and_mirror(scene, view, expected):
    dark = replace(
        scene, frame=Frame(0, 0, np.zeros_like(scene.frame.image)), attention=None, summed=blobs((60, 10, 1))
    )
    brightness = render(dark, Style(frozenset({"heatmap"})), view).sum(axis=2)
    rows, columns = np.nonzero(brightness > 0.9 * brightness.max())
    assert np.allclose((columns.mean() + 0.5, rows.mean() + 0.5), expected, atol=1.5)


def test_wipe_shows_the_bare_picture(scene):
    wiped = render(scene, Style(frozenset({"spotlight"})), View(wipe=0.5))
    assert np.array_equal(wiped[:140, :160], scene.frame.image[:140, :160])
    assert wiped[:140, 160:].mean() < scene.frame.image[:140, 160:].mean()


def test_the_heatmap_of_a_still_scene_does_not_flicker():
    pipeline, image = Pipeline(Inputs()), open_source("demo")[60].image
    pipeline.settle(Frame(0, 0, image))
    levels = [palettes.heat_levels(pipeline.step(Frame(n, n / 30, image)).density) for n in range(1, 40)]
    assert np.abs(np.diff(levels[10:], axis=0)).max() < 0.02


def test_contours_hold_their_shares():
    density = blobs((20, 20, 1), (60, 30, 0.5))
    assert np.allclose(
        [density[density >= level].sum() for level in contour_levels(density)], (0.75, 0.5, 0.25), atol=0.04
    )


def test_hot_spots_come_strongest_first_and_never_twice():
    spots = np.array(hot_spots(blobs((20, 20, 0.6), (60, 30, 1), (40, 8, 0.3)))) * (80, 45) - 0.5
    assert np.allclose(spots, [(60, 30), (20, 20), (40, 8)])
    assert hot_spots(np.full((45, 80), 1 / 3600, np.float32)) == []


def test_suggested_points_keep_apart():
    points = suggest_points(blobs((20, 20, 1)), (800, 450))
    distances = {
        kind: [np.hypot(p.x - 205, p.y - 205) for p in points if p.important == kind]
        for kind in (True, False)
    }
    assert max(distances[True]) < 60 < 120 < min(distances[False])
    assert {point.origin for point in points} == {"model"}


@pytest.mark.parametrize(("shape", "size"), [("rectangle", 0.16), ("ellipse", 0.04 * np.pi)])
def test_an_areas_size_and_share(scene, shape, size):
    area = Area("a", "m", "Box", shape, BOX.keyframes)
    flat = replace(scene, summed=np.full((45, 80), 1 / 3600, np.float32))
    placed = Pipeline(Inputs(areas={"": (area,)})).annotated(flat).areas[0]
    assert (placed.size, placed.share) == pytest.approx((size, size), rel=0.015)


def test_keyframes_interpolate_and_hold():
    area = BOX.with_keyframe(2, np.array([(0.3, 0.2), (0.7, 1.4)]))
    assert np.allclose(area.corners_at(0.5), [(0.15, 0.2), (0.55, 0.7)])
    assert np.allclose(area.corners_at(9), [(0.3, 0.2), (0.7, 1)])
    assert area.without_keyframe(2) == BOX == BOX.without_keyframe(0)


def test_a_region_follows_its_own_object(classifier):
    chosen = (Keyframe(0, ((0.12, 0.38), (0.26, 0.62))),)
    area = Area("r", "m", "Ball", "region", chosen, Blob(classifier.to_bytes()))
    pipeline = Pipeline(Inputs(Settings(saliency="itti"), areas={"": (area,)}))
    for index, x in enumerate(range(60, 290, 20)):
        placed = pipeline.step(Frame(index, index / 30, discs(x, *[x - 150] * (x > 180)))).areas[0]
        assert placed.outlines[0][:, 0].mean() * 320 == pytest.approx(x, abs=4)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.tuples(*[st.integers(1, 9000)] * 2), st.floats(0.1, 100), st.tuples(*[st.floats(-3000, 3000)] * 2))
def test_the_view_stays_inside_the_frame(frame, zoom, shift):
    viewport = Viewport((800, 500)).zoomed(frame, zoom, np.array([300, 200])).panned(frame, np.array(shift))
    left, top, right, bottom = viewport.view(frame).crop
    assert 0 <= left < right <= frame[0] and 0 <= top < bottom <= frame[1]
    assert max(viewport.view(frame).size) <= 800 + 2 * 64
