"""What a project contributes to each scene."""

from contextlib import closing

from attention_viewer.analysis.inputs import Inputs
from attention_viewer.errors import AttentionViewerError
from attention_viewer.labels import Area, LabelSet
from attention_viewer.parallel import Progress, no_progress
from attention_viewer.project.document import Document
from attention_viewer.project.teaching import Teacher
from attention_viewer.regions import RegionClassifier, Trainer
from attention_viewer.render.look import REGION_LAYERS


def scene_inputs(document: Document, classifier: RegionClassifier | None) -> Inputs:
    locations = {media.id: media.location for media in document.media}
    areas: dict[str, tuple[Area, ...]] = {}
    for area in document.work.areas:
        areas[locations[area.media]] = (*areas.get(locations[area.media], ()), area)
    return Inputs(
        document.settings,
        classifier,
        document.label_set.threshold,
        show_regions=bool(document.look.layers & REGION_LAYERS),
        areas=areas,
        gaze={locations[gaze.media]: gaze.table for gaze in document.work.gaze},
    )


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
    with closing(Teacher()) as teacher:
        frames, troubled = teacher.frames(document, label_set)
        if troubled:
            raise AttentionViewerError(
                f"Missing or changed: {', '.join(troubled[:5])}. Relink in the window; the labels are kept."
            )
        training = Trainer(label_set.options, seed).train(list(frames.values()), progress)
    return training.classifier.with_threshold(label_set.threshold)
