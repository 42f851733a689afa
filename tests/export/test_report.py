import base64
from html.parser import HTMLParser

import numpy as np
import polars as pl
import pytest

from attention_viewer import open_source
from attention_viewer.export.output import ExportOptions
from attention_viewer.export.report import Series, chart
from attention_viewer.export.results import export_comparison, export_file
from attention_viewer.files import Blob
from attention_viewer.gaze import to_bytes
from attention_viewer.pipeline.scenes import Inputs
from attention_viewer.pipeline.summary import summarise
from attention_viewer.render.style import Style
from attention_viewer.sources import decode_image, locate
from tests.export.materials import box, clip, photo, spot, with_areas

HOSTILE = '<script>alert("x")</script> {{ 7*7 }}'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.texts = set(), [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data.strip())

    def pictures(self):
        encoded = [link.removeprefix("data:image/jpeg;base64,") for link in self.links]
        return [decode_image(base64.b64decode(each, validate=True), "picture") for each in encoded]


@pytest.mark.parametrize("make", [clip, photo])
def test_a_report_is_one_file_with_the_figures_and_names_as_text(tmp_path, make):
    path = make(tmp_path / ("a&b.mp4" if make is clip else "a&b.png"))
    gaze = pl.DataFrame({"time": np.arange(20) / 30}).with_columns(
        subject=pl.lit("Participant-7"), stimulus=pl.lit("s"), x=30.0, y=40.0, kind=pl.lit("fixation")
    )
    inputs = with_areas(path, box(HOSTILE, 0, 0, 0.5, 1), gaze={locate(path): Blob(to_bytes(gaze))})
    with open_source(path) as source:
        export_file(source, inputs, Style(), tmp_path / "r.html", ExportOptions(report=True))
        (area,) = summarise(source, inputs).areas
    page = Page(tmp_path / "r.html")
    assert not page.tags & {"script", "link", "iframe"} and "polyline" in page.tags
    assert len(page.pictures()) == 7
    assert {HOSTILE, path.name, area.text("share"), area.text("dwell"), "1 recorded viewer"} <= set(
        page.texts
    )
    assert "Participant-7" not in " ".join(page.texts)


def test_a_folders_report_shows_each_photo_and_what_was_left_out(tmp_path):
    first, _ = photo(tmp_path / "in/a.png"), photo(tmp_path / "in/b.png")
    (tmp_path / "in/c.png").write_bytes(b"")
    with open_source(tmp_path / "in") as source:
        export_file(
            source,
            with_areas(first, box("Logo", 0, 0, 0.5, 1)),
            Style(),
            tmp_path / "r.html",
            ExportOptions(report=True),
        )
    page = Page(tmp_path / "r.html")
    assert len(page.pictures()) == 2
    assert {"a.png", "b.png", "Logo", "Cannot read c.png: it is empty."} <= set(page.texts)


def test_a_comparison_gives_verdicts(tmp_path):
    areas = box("Left", 0.1, 0.3, 0.4, 0.7), box("All", 0, 0, 1, 1)
    paths = photo(tmp_path / "a.png", spot(0.25)), photo(tmp_path / "b.png", spot(0.75))
    a, b = (summarise(open_source(path), Inputs(areas={locate(path): areas})) for path in paths)
    export_comparison(a, b, tmp_path / "c.html")
    page = Page(tmp_path / "c.html")
    assert len(page.pictures()) == 2
    assert {"A is ahead", "Too close to call"} <= set(page.texts) and "B is ahead" not in page.texts


def test_an_hours_chart_is_small_and_true():
    times = np.arange(108_000) / 30
    drawn = chart([Series("s", "red", times, times / 3600)], 0, 3600)
    points = np.array([point.split(",") for point in drawn.lines[0][2].split()], float)
    assert len(points) == 300
    assert points.sum(axis=1) == pytest.approx(100, abs=0.1)
    assert (drawn.times[3], drawn.levels[-1]) == ((50, "30:00"), (0, "100%"))
