"""What a project gives to the model: a scene's inputs, and stimuli for scoring and fitting."""

import os
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from attention_viewer.areas.shapes import Area
from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import PathLike
from attention_viewer.parallel import Progress, no_progress
from attention_viewer.pipeline.scenes import Inputs
from attention_viewer.presets import PRESETS
from attention_viewer.project.document import Document
from attention_viewer.project.file import read_document
from attention_viewer.project.media import is_path, trouble_with
from attention_viewer.project.training import FrameLoader
from attention_viewer.regions import RegionClassifier, Trainer
from attention_viewer.regions.labels import LabelSet
from attention_viewer.regions.sets import TaughtSet
from attention_viewer.render.style import REGION_LAYERS
from attention_viewer.saliency import DEFAULT
from attention_viewer.saliency.custom import is_trusted
from attention_viewer.settings import Settings, checked_settings
from attention_viewer.sources import locate

if TYPE_CHECKING:
    from attention_viewer.gaze import Stimulus


def taught_sets(
    document: Document, classifiers: Mapping[str, RegionClassifier] | None = None
) -> tuple[TaughtSet, ...]:
    """`classifiers` are by the sets' ids. The default is the stored ones."""
    ids, media = {each.location: each.id for each in document.media}, document.media_by_id()
    found = []
    for each in document.work.label_sets:
        classifier = stored_classifier_of(document, each) if classifiers is None else classifiers.get(each.id)
        clicked = frozenset((media[labels.media].location, labels.frame) for labels in each.frames)
        found.append(
            TaughtSet(
                each.name, classifier and classifier.with_threshold(each.threshold), each.masks, ids, clicked
            )
        )
    return tuple(found)


def scene_inputs(document: Document, classifiers: Mapping[str, RegionClassifier] | None = None) -> Inputs:
    locations = {media.id: media.location for media in document.media}
    areas: dict[str, tuple[Area, ...]] = {}
    for area in document.work.areas:
        areas[locations[area.media]] = (*areas.get(locations[area.media], ()), area)
    return Inputs(
        document.settings,
        taught_sets(document, classifiers),
        document.set_number,
        show_regions=bool(document.style.layers & REGION_LAYERS),
        areas=areas,
        gaze={locations[gaze.media]: gaze.table for gaze in document.work.gaze},
        kinds={media.location: media.kind for media in document.media if media.kind != "auto"},
    )


def chosen_settings(
    settings: Settings | PathLike | None,
    saliency: PathLike | None = None,
    project: Document | None = None,
    check_trust: bool = True,
) -> Settings:
    """The settings that `--settings` and `--saliency` ask for, over a project's or the defaults."""
    wanted = None if saliency is None else _located(Settings(saliency=os.fspath(saliency)))
    if isinstance(settings, str | os.PathLike) and str(settings) in PRESETS and not Path(settings).is_file():
        settings = Settings.preset(str(settings))
    if settings is not None:
        given = (
            Settings.load(settings) if isinstance(settings, str | os.PathLike) else checked_settings(settings)
        )
        if wanted and _located(given).saliency != wanted.saliency:
            whose = "The settings belong" if given is settings else f"{settings} belongs"
            raise AttentionViewerError(f"{whose} to {given.front_end.name} saliency, not {saliency}.")
        return given
    if project is None:
        return wanted or Settings()
    if wanted:
        return project.settings_for(wanted.saliency)
    if check_trust and (file := project.settings.front_end.file) and not is_trusted(file):
        raise AttentionViewerError(
            f"The project asks for the model file {file}, which you have not chosen on this computer. "
            f"If you trust it, name it with --saliency. Or use --saliency {DEFAULT}."
        )
    return project.settings


def _located(settings: Settings) -> Settings:
    """With a model file's one spelling."""
    return settings.moved(locate(file)) if (file := settings.front_end.file) else settings


def named_set(document: Document, name: str | None) -> LabelSet:
    """The label set of that name, or the active one."""
    if name is None:
        return document.label_set
    for label_set in document.work.label_sets:
        if label_set.name.casefold() == name.casefold():
            return label_set
    names = ", ".join(label_set.name for label_set in document.work.label_sets)
    raise AttentionViewerError(f"The project has no label set {name!r}. It has: {names}.")


def stored_classifier_of(document: Document, label_set: LabelSet) -> RegionClassifier | None:
    """The network that the window last trained for this set."""
    blob = document.classifiers.get(label_set.id)
    return RegionClassifier.from_bytes(blob.data).with_threshold(label_set.threshold) if blob else None


def train_set(
    document: Document, label_set: LabelSet, seed: int = 0, progress: Progress = no_progress
) -> RegionClassifier:
    """Train afresh on every labelled frame. Missing media are an error."""
    with closing(FrameLoader()) as loader:
        frames, troubled = loader.frames(document, label_set)
        if troubled:
            raise AttentionViewerError(
                f"Missing or changed: {', '.join(troubled[:5])}. Relink in the window; the labels are kept."
            )
        training = Trainer(label_set.options, seed).train(list(frames.values()), progress)
    return training.classifier.with_threshold(label_set.threshold)


def read_stimuli(path: PathLike) -> "list[Stimulus]":
    if not (stimuli := stimuli_of(read_document(path))):
        raise AttentionViewerError(f"{path} holds no recorded gaze. Import some in the window's Gaze tab.")
    return stimuli


def stimuli_of(document: Document) -> "list[Stimulus]":
    from attention_viewer.gaze import Stimulus, from_bytes

    stimuli, known = [], document.media_by_id()
    for gaze in document.work.gaze:
        media = known[gaze.media]
        if trouble := trouble_with(media) or (not is_path(media.location) and "not a file"):
            raise AttentionViewerError(f"{media.name} is {trouble}. Relink it in the window.")
        stimuli.append(
            Stimulus(
                media.name, Path(media.location), from_bytes(gaze.table.data), document.backdrop, media.kind
            )
        )
    return stimuli
