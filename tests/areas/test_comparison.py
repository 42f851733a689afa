import pytest

from attention_viewer import open_source
from attention_viewer.areas.comparison import compare_areas
from attention_viewer.areas.figures import (
    FIGURES,
    AreaFigures,
    ErrorCurve,
    Figures,
    clock_text,
    figure_text,
    measured_accuracy,
)
from attention_viewer.pipeline.summary import shared_scale, summarise
from attention_viewer.saliency import FRONT_ENDS
from tests.export.materials import INPUTS, spot


def area(name, value, error=0.03, seconds=3.0):
    return AreaFigures(name, name, 0.1, seconds, Figures(*[value] * 5), Figures(*[error] * 5))


def verdicts(a, b):
    return list(compare_areas([a], [b])[0].verdicts.values())


def test_a_difference_within_the_combined_error_is_too_close_to_call():
    assert verdicts(area("x", 0.2, 0.03), area("x", 0.249, 0.04)) == ["close"] * 5
    assert verdicts(area("x", 0.2, 0.03), area("x", 0.251, 0.04)) == ["b", "b", "b", "a", "b"]
    assert verdicts(area("x", 0.9), area("x", 0.2)) == ["a", "a", "a", "b", "a"]


def test_only_shares_are_compared_between_ranges_of_different_length():
    assert verdicts(area("x", 0.9, seconds=30), area("x", 0.2)) == ["a", "a", *["lengths"] * 3]
    assert verdicts(area("x", None), area("x", 0.2)) == ["missing"] * 5


def test_areas_pair_by_name():
    a, b = (
        [area("Logo", 1), area("Face", 2), area("Face", 3)],
        [area("face", 4), area("New", 5), area(" logo ", 6)],
    )
    pairs = [[side and side.predicted.share for side in (pair.a, pair.b)] for pair in compare_areas(a, b)]
    assert pairs == [[1, 6], [2, 4], [3, None], [None, 5]]


def test_one_colour_scale_serves_pictures_of_different_shapes():
    wide, square = (summarise(open_source(spot(size=size)), INPUTS) for size in [(200, 60), (90, 90)])
    first, second = shared_scale(wide, square)
    assert first * wide.density.size == pytest.approx(second * square.density.size)


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        (("share", 0.234, 0.091), "23 ± 9%"),
        (("share", 0.0023, 0.004), "0.2 ± 0.4%"),
        (("share", 0.0, 0.0001), "0.0 ± 0.1%"),
        (("seen", 0.0), "0%"),
        (("relative", 3.14, 1.2), "3.1 ± 1.2×"),
        (("dwell", 41.2, 12.7), "41 ± 13 s"),
        (("dwell", 0.1, 0.01), "0.1 ± 0.1 s"),
        (("first_look", None), "–"),
    ],
)
def test_figures_as_text(arguments, text):
    assert figure_text(*arguments) == text


def test_clock_text():
    assert [clock_text(time) for time in (7.5, 59.99, 3723)] == ["0:07.5", "1:00.0", "1:02:03.0"]


def test_only_a_times_error_grows_beyond_the_measured_values():
    curve = ErrorCurve([1, 3], [0.5, 1.5])
    assert [curve.at(value, grows=True) for value in (0, 2, 30)] == [0.5, 1, 15]
    assert curve.at(30, grows=False) == 1.5


@pytest.mark.parametrize("saliency", FRONT_ENDS)
@pytest.mark.parametrize("is_still", [True, False])
def test_every_figure_has_a_measured_error(saliency, is_still):
    errors = measured_accuracy(FRONT_ENDS[saliency], is_still).error_of(Figures(0.2, 2, 0.5, 1, 1), 0.1)
    assert errors._fields == tuple(FIGURES)
    assert min(errors) > 0
    assert errors.relative == pytest.approx(10 * errors.share)
