"""Drawing on a surface."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from attention_viewer.render.surface import Surface, View


def lettered(size):
    surface = Surface(np.zeros((80, 1600, 3), np.uint8), View(unit=1))
    surface.text("Sphinx of black quartz, judge my vow: 0123456789", 5, 40, (255, 255, 255), size)
    return surface.pixels


def test_text_drawn_on_several_threads_is_not_garbled():
    sizes = range(8, 60)
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lettered, sizes))
    assert all(each[..., 0].any() for each in together)
    assert all(map(np.array_equal, together, map(lettered, sizes)))
