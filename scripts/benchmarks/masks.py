"""Whether the classifier invents objects or spoils finished masks, and how good its second opinions are."""

import argparse
from collections.abc import Sequence
from itertools import permutations
from pathlib import Path

import cv2
import numpy as np
from clicks import Photo, groups

from attention_viewer.arrays import Array, size_of
from attention_viewer.regions import ClassifierOptions, LabelledFrame, RegionClassifier, Trainer
from attention_viewer.regions.masks import Mask, around, iou
from attention_viewer.regions.prompts import boxed, deepest

EMPTY = 0.002


def frame_of(key: int, photo: Photo, clicks: Sequence[tuple[int, int]], wrong: bool = False) -> LabelledFrame:
    """With `wrong`, the last click is of the other kind."""
    points = np.array(clicks)
    important = photo[1][points[:, 1], points[:, 0]]
    important[-1] ^= wrong
    return LabelledFrame(key, lambda: photo[0], points, important, np.arange(len(points)))


def mask_of(trainer: Trainer, classifier: RegionClassifier, key: int, photo: Photo) -> Array:
    return cv2.resize(trainer.probability_map(classifier, key, photo[0]), size_of(photo[1])) > 0.5


def clicked(
    trainer: Trainer,
    before: list[LabelledFrame],
    photo: Photo,
    count: int,
    estimates: list[tuple[float, float]],
) -> tuple[LabelledFrame, RegionClassifier]:
    """Label a further photo. Each estimate of its mask's quality is noted with the true IoU."""
    truth, key = photo[1], len(before)
    clicks = [deepest(truth)[1], deepest(~truth)[1]]
    while True:
        classifier = trainer.train([*before, frame := frame_of(key, photo, clicks)]).classifier
        found = mask_of(trainer, classifier, key, photo)
        if estimate := trainer.quality(classifier, frame):
            estimates.append((estimate, iou(found, truth)))
        if len(clicks) == count:
            return frame, classifier
        clicks.append(max(deepest(truth & ~found), deepest(found & ~truth))[1])


def measured(photos: list[list[Photo]]) -> dict[str, str]:
    classifiers, losses, alarms, caught, boxes = [], [], [], [], []
    estimates: list[tuple[float, float]] = []
    for first, *others in photos:
        trainer = Trainer(ClassifierOptions())
        frame, classifier = clicked(trainer, [], first, 20, estimates)
        classifiers.append(classifier)
        frames, finished = [frame], [iou(mask_of(trainer, classifier, 0, first), first[1])]
        alarms.append(trainer.disputed(frames)[0].mean())
        for side in (first[1], ~first[1]):
            free = side & (
                cv2.distanceTransform(side.view(np.uint8), cv2.DIST_L2, 3) > 0.6 * deepest(side)[0]
            )
            place = np.argwhere(free)[np.random.default_rng(0).integers(free.sum())][::-1]
            caught.append(trainer.disputed([frame_of(0, first, [*frame.points, place], wrong=True)])[0][-1])
        for photo in others:
            frame, classifier = clicked(trainer, frames, photo, 5, estimates)
            finished.append(iou(mask_of(trainer, classifier, len(frames), photo), photo[1]))
            frames.append(frame)
        for key, photo in enumerate([first, *others]):
            losses.append(finished[key] - iou(mask_of(trainer, classifier, key, photo), photo[1]))
        truth = Mask.of(first[1])
        boxes.append(boxed(first[0], around(truth.box, 6, truth.size)).iou(truth))
    pairs = permutations(range(len(photos)), 2)
    empty = [classifiers[one].mask(photos[other][0][0]).mean() < EMPTY for one, other in pairs]
    guessed, true = np.transpose(estimates)
    return {
        "other groups' photos left empty": f"{np.mean(empty):.0%}",
        "worst loss of IoU after clicks on later photos": f"{max(losses):.3f}",
        "the estimate of the IoU: r": f"{np.corrcoef(guessed, true)[0, 1]:.2f}",
        "the estimate of the IoU: mean error": f"{np.abs(guessed - true).mean():.2f}",
        "misplaced points that are disputed": f"{np.mean(caught):.0%}",
        "right points that are disputed": f"{np.mean(alarms):.1%}",
        "IoU from a box alone": f"{np.mean(boxes):.2f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds masks/")
    parser.add_argument("--sets", nargs="+", default=["icoseg", "davis2016"], help="tune on grabcut only")
    arguments = parser.parse_args()
    columns = [measured(list(groups(arguments.data / "masks" / name))) for name in arguments.sets]
    print("| |", " | ".join(arguments.sets), "|\n|---|" + "--:|" * len(columns))
    for measure in columns[0]:
        print(f"| {measure} |", *(f"{column[measure]} |" for column in columns))


if __name__ == "__main__":
    main()
