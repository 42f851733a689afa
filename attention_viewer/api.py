"""Overlays and areas' figures, for scripts and notebooks."""

import math
from collections.abc import Iterable
from contextlib import nullcontext
from typing import TYPE_CHECKING

import numpy as np

from attention_viewer.areas.figures import MeasuredAreas
from attention_viewer.areas.placement import AreaPlacer
from attention_viewer.areas.shapes import Area, checked_areas
from attention_viewer.arrays import Image, checked_image, size_of
from attention_viewer.attention.paths import ViewerPath, states_of
from attention_viewer.attention.result import AttentionResult
from attention_viewer.errors import AttentionViewerError, public
from attention_viewer.export.planner import checked_span, frames_in
from attention_viewer.files import Blob, PathLike
from attention_viewer.parallel import Progress, no_progress
from attention_viewer.pipeline.scenes import Inputs
from attention_viewer.pipeline.summary import summarise
from attention_viewer.regions import RegionClassifier
from attention_viewer.regions.sets import alone
from attention_viewer.render.overlay import render
from attention_viewer.render.scene import TRAIL_VIEWERS, Scene
from attention_viewer.render.style import ATTENTION_LAYERS, Style, checked_style
from attention_viewer.render.surface import View
from attention_viewer.saliency.custom import MapFunction
from attention_viewer.saliency.front_end import StillKind, checked_kind
from attention_viewer.settings import Settings, checked_settings
from attention_viewer.sources import Frame, Source, open_source

if TYPE_CHECKING:
    import polars as pl

_DRAWABLE = frozenset({*ATTENTION_LAYERS, "areas"})


@public
def draw(
    image: Image,
    result: AttentionResult,
    *,
    layers: Iterable[str] | str = ("heatmap", "areas"),
    colour_map: str = Style().colour_map,
    opacity: float = Style().opacity,
    areas: Iterable[Area] = (),
    caption: bool = True,
) -> Image:
    """An image under its overlay, as the window draws it.

    Args:
        image: uint8 RGB, (height, width, 3): the picture that `result` is for. It is not changed.
        result: What `AttentionModel.step` or `still` returned.
        layers: Any of "heatmap", "spotlight", "contours", "hotspots", "particles", "marker", "areas" and,
            for a photo, "trails" and "scanpath".
        colour_map: "inferno", "viridis", "plasma", "cividis" or "turbo".
        opacity: How strongly the heatmap covers the picture, 0 to 1.
        areas: Each is outlined, with its share of this result's attention.
        caption: Whether to add the legend, and the words that say that this is a prediction.

    Returns:
        A new uint8 RGB array of the image's size.

    Raises:
        AttentionViewerError: For an unknown layer or colour map, or a result from an image of another size.

    Example:
        >>> image = open_source("demo")[0].image
        >>> draw(image, AttentionModel().still(image), layers=["spotlight", "hotspots"]).shape
        (720, 1280, 3)
    """
    image, style = checked_image(image), checked_style(layers, colour_map, opacity)
    if not isinstance(result, AttentionResult):
        raise AttentionViewerError(
            f"draw() needs a result of step() or still(), not {type(result).__name__}."
        )
    if result.size != size_of(image):
        raise AttentionViewerError(
            "The result is for a {}×{} image, and this one is {}×{}.".format(*result.size, *size_of(image))
        )
    if other := style.layers - _DRAWABLE | (
        {"trails", "scanpath"} & style.layers if result.scanpaths is None else set()
    ):
        raise AttentionViewerError(f"One result is not enough for the layer {min(other)!r}. Use analyze().")
    placed = tuple(AreaPlacer().place(area, image, 0.0, result.density) for area in checked_areas(areas))
    trails, states = None, states_of(result.active, result.following)
    path = ViewerPath(0, np.zeros(1), result.particles[:1], states[:1])
    if result.scanpaths is not None:
        trails, path = result.scanpaths[:, :TRAIL_VIEWERS], ViewerPath.on_photo(result, 0)
    return render(
        Scene(Frame(0, 0.0, image), result, trails, areas=placed, top_down=result.top_down, path=path),
        style,
        View(caption=caption),
    )


@public
def measure_areas(
    source: PathLike | Image | Source,
    areas: Iterable[Area],
    *,
    start: float | None = None,
    end: float | None = None,
    kind: StillKind = "auto",
    settings: Settings | None = None,
    front_end: MapFunction | None = None,
    classifier: RegionClassifier | None = None,
    gaze: "pl.DataFrame | None" = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> MeasuredAreas:
    """How much attention each area gets, on one photo or over one clip.

    Args:
        source: A path, an RGB array, or an open source, which is left open. A live source needs `end`.
        areas: Areas with different names, in the source's pixels.
        start: Seconds into a clip at which viewing starts.
        end: Seconds into a clip at which it ends.
        kind: "photo" or "design" says what a still is.
        settings: The model's settings.
        front_end: Your own saliency function, as for `AttentionModel`.
        classifier: Draws attention to its regions as strongly as `settings.top_down` says.
        gaze: A table from `read_gaze` for this source, which adds each area's `recorded` figures.
        seed: Decides the simulated viewers' random choices.
        progress: Called with the share done. It may raise `Cancelled`.

    Returns:
        A mapping from each area's name to its `AreaFigures`.

    Raises:
        AttentionViewerError: If the source cannot be read or is several photos, or an area is outside it.

    Example:
        >>> logo = Area.rectangle("Logo", 80, 60, 290, 125)
        >>> figures = measure_areas("demo", [logo], start=16, end=18)
        >>> share = figures["Logo"].share
        >>> share.low <= share.value <= share.high
        True
    """
    if not (areas := checked_areas(areas)):
        raise AttentionViewerError("There are no areas to measure.")
    span = checked_span(start, end) or (0.0, math.inf)
    settings = checked_settings(settings, front_end)
    if settings.top_down and classifier is None:
        raise AttentionViewerError("The setting top_down needs a classifier.")
    with nullcontext(source) if isinstance(source, Source) else open_source(source) as opened:
        if opened.is_still and len(opened) > 1:
            raise AttentionViewerError(
                f"{opened.name} holds {len(opened)} photos. Measure one, or use analyze()."
            )
        if opened.is_live and (span[0] or span[1] == math.inf):
            raise AttentionViewerError(f"{opened.name} is live: it needs an end, and no start.")
        tables = {} if gaze is None else {opened.ref(0).stimulus: _stored(gaze)}
        inputs = Inputs(
            settings,
            alone(classifier),
            show_regions=False,
            common_areas=areas,
            gaze=tables,
            common_kind=checked_kind(kind),
        )
        if opened.is_live:
            summary = summarise(opened, inputs, seed=seed, progress=progress, seconds=span[1])
        else:
            frames = frames_in(opened, span)
            summary = summarise(opened, inputs, frames.start, frames.stop, seed, progress)
    return MeasuredAreas(summary.areas)


def _stored(gaze: "pl.DataFrame") -> Blob:
    import polars as pl

    from attention_viewer.gaze import to_bytes

    if not (
        isinstance(gaze, pl.DataFrame)
        and {"subject", "stimulus", "time", "x", "y", "kind"} <= set(gaze.columns)
    ):
        raise AttentionViewerError("The gaze must be a table from read_gaze().")
    if (count := gaze["stimulus"].n_unique()) > 1:
        raise AttentionViewerError(
            f"The gaze is on {count} stimuli. Choose this one's: read_gaze(..., stimuli=NAME)."
        )
    return Blob(to_bytes(gaze))
