import cv2
import numpy as np
import pytest

from attention_viewer.attention.changes import CutDetector
from tests.attention import scenes

SIZE = (320, 240)
WORLD = scenes.landscape(0, (1600, 300))
SCENE, OTHER = WORLD[:240, :320], scenes.landscape(7, SIZE)


def cuts_in(images):
    detector = CutDetector()
    return [number for number, image in enumerate(images) if detector(np.ascontiguousarray(image), 1 / 30)]


def test_each_cut_is_found_on_its_frame():
    shots = [scenes.landscape(seed, SIZE) for seed in range(10)]
    assert cuts_in([shot for shot in shots for _ in range(6)]) == list(range(6, 60, 6))


@pytest.mark.parametrize("speed", [2, 15, 40])
def test_a_pan_is_no_cut(speed):
    assert cuts_in([SCENE] * 3 + [WORLD[:240, speed * step :][:, :320] for step in range(25)]) == []


@pytest.mark.parametrize(("gain", "offset"), [(1.8, 0), (1, 90), (0.3, 0), (3, 120), (0, 255), (0, 0)])
def test_a_flash_or_a_dropout_is_no_cut(gain, offset):
    flash = cv2.convertScaleAbs(SCENE, alpha=gain, beta=offset)
    assert cuts_in([SCENE] * 5 + [flash] * 2 + [SCENE] * 5) == []


def test_a_cut_through_black_is_found():
    assert cuts_in([SCENE] * 5 + [scenes.blank(0, SIZE)] * 2 + [OTHER] * 5) == [7]


def test_a_fast_object_on_a_plain_ground_is_no_cut():
    assert cuts_in([scenes.disc((10 + 12 * step, 30), SIZE, radius=8) for step in range(25)]) == []


def test_sensor_noise_in_the_dark_is_no_cut():
    random = np.random.default_rng(0)
    assert cuts_in([random.integers(0, 40, (240, 320, 3), np.uint8) for _ in range(20)]) == []
