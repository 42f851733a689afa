"""The large network, which photos and designs get."""

import cv2
import numpy as np
import onnx
import pytest
from hypothesis import given, settings, strategies

from attention_viewer import (
    Area,
    AttentionModel,
    AttentionViewerError,
    Settings,
    analyze,
    measure_areas,
    open_source,
)
from attention_viewer.arrays import size_of
from attention_viewer.networks import WEIGHTS
from tests.attention import scenes
from tests.attention.scenes import mass_near, total_variation

ADVERT = open_source("demo")[520].image
MODEL = AttentionModel(Settings(particles=50))


def test_all_weights_together_are_under_45_megabytes():
    assert sum(path.stat().st_size for path in WEIGHTS.iterdir()) < 45_000_000


def test_no_network_computes_in_small_integers_which_some_processors_would_saturate():
    for path in WEIGHTS.glob("saliency*.onnx"):
        kinds = {node.op_type for node in onnx.load(path).graph.node}
        assert not [kind for kind in kinds if "Integer" in kind or "Linear" in kind or "NBits" in kind]


@settings(derandomize=True, deadline=None, max_examples=8)
@given(
    strategies.sampled_from([1, 7, 260, 3001]), strategies.sampled_from([1, 45, 700]), strategies.booleans()
)
def test_any_picture_gives_maps_of_one_fine_grid(width, height, has_bars):
    image = np.random.default_rng(width).integers(0, 256, (height, width, 3), np.uint8)
    image[: has_bars * (height // 4)] = image[height - has_bars * (height // 4) :] = 0
    result = MODEL.still(image, seconds=0.3)
    assert max(result.density.shape) == 160 and result.density.min() > 0
    assert result.density.sum() == pytest.approx(1, abs=1e-4) == result.peak.sum()
    for values in (result.saliency, result.filtered, result.peak, result.density, *result.channels.values()):
        assert values.shape == result.density.shape and values.dtype == np.float32
        assert 0 <= values.min() <= values.max() <= 1


def test_the_fine_density_is_where_the_viewers_look():
    result = AttentionModel(Settings(particles=5000)).still(ADVERT)
    x, y = result.scanpaths[result.scanpath_looking].T
    counts = np.histogram2d(y, x, (9, 16), [(0, 720), (0, 1280)])[0]
    assert (
        total_variation(counts / counts.sum(), result.density.reshape(9, 10, 16, 10).sum(axis=(1, 3))) < 0.15
    )


def test_the_density_follows_a_shift_of_half_a_coarse_cell():
    def centre(x):
        density = MODEL.still(scenes.disc((x, 200), radius=6)).density
        weights = np.maximum(density - density.max() / 4, 0).sum(axis=0)
        return np.average(np.arange(160) * 4 + 2, weights=weights)

    places = np.arange(200, 225, 4)
    found = np.array(list(map(centre, places)))
    assert np.abs(found - places).max() < 8 and np.corrcoef(found, places)[0, 1] > 0.95


def test_a_small_price_draws_attention():
    plain = cv2.resize(ADVERT, (1920, 1080))
    priced = cv2.putText(plain.copy(), "$4.99", (900, 900), cv2.FONT_HERSHEY_SIMPLEX, 0.8, (200, 0, 0), 2)
    before, after = (
        mass_near(MODEL.still(each).density, (935, 892), 70, (1920, 1080)) for each in (plain, priced)
    )
    assert after > 4 * before


@pytest.mark.parametrize("quick", [False, True])
def test_it_tells_a_design_from_a_photo_and_can_be_overruled(quick):
    assert MODEL.still(scenes.foliage(), quick=quick).kind == "photo"
    judged, design, photo = (
        MODEL.still(ADVERT, kind=kind, quick=quick) for kind in ("auto", "design", "photo")
    )
    assert (judged.kind, design.kind, photo.kind) == ("design", "design", "photo")
    assert (
        total_variation(judged.density, design.density)
        < 0.02
        < total_variation(design.density, photo.density)
    )


def test_the_quick_answer_resembles_the_final_one():
    quick, final = (MODEL.still(ADVERT, quick=quick).density for quick in (True, False))
    assert size_of(quick) == (80, 45)
    assert (
        np.corrcoef(quick.ravel(), cv2.resize(final, (80, 45), interpolation=cv2.INTER_AREA).ravel())[0, 1]
        > 0.8
    )


def test_black_bars_around_a_still_get_no_attention():
    boxed = np.pad(scenes.landscape(1), ((80, 80), (0, 0), (0, 0)))
    assert MODEL.still(boxed).density[20:-20].sum() > 0.995


def test_every_interface_takes_the_kind_and_bulk_jobs_may_be_quick(tmp_path):
    cv2.imwrite(str(path := tmp_path / "advert.png"), ADVERT[..., ::-1])
    for name, options in {"auto": {}, "photo": {"kind": "photo"}, "quick": {"quick": True}}.items():
        analyze(path, tmp_path / name, density=True, **options)
        stored = np.load(tmp_path / name / "advert/density.npy")[0]
        np.testing.assert_allclose(stored, MODEL.still(ADVERT, **options).density, atol=1e-7)
    share = measure_areas(path, [Area.rectangle("Left", 0, 0, 640, 720)], kind="photo")["Left"].share.value
    assert share == pytest.approx(MODEL.still(ADVERT, kind="photo").density[:, :80].sum(), abs=2e-3)


def test_an_unknown_kind_is_named(tmp_path):
    for call in (
        lambda: MODEL.still(ADVERT, kind="poster"),
        lambda: analyze("demo", tmp_path, kind="poster"),
    ):
        with pytest.raises(AttentionViewerError, match="poster"):
            call()
