"""Mean IoU after simulated clicks, on the labelled photo and on similar ones.

One click goes deepest inside the object and one deepest in the background; each later click goes deepest
inside the remaining error. Masks are scored at the photos' own size. The forest needs scikit-learn and
scikit-image.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from attention_viewer.arrays import Array, Image, shrunk, size_of
from attention_viewer.regions import ClassifierOptions, LabelledFrame, Trainer
from attention_viewer.regions.masks import iou
from attention_viewer.regions.prompts import deepest
from attention_viewer.sources import read_image

Photo = tuple[Image, Array]
Masker = Callable[[Image], Array]
Learner = Callable[[Array, Array], tuple[Array, Masker]]
"""From points and their labels to the labelled photo's mask, and a way to mask other photos."""

REPORTED_CLICKS = (5, 10, 20)
SIMILAR = 4


def network_learner(image: Image, seed: int, features: str) -> Learner:
    trainer = Trainer(ClassifierOptions(features), seed)

    def learn(points: Array, important: Array) -> tuple[Array, Masker]:
        frame = LabelledFrame(0, lambda: image, points, important, np.arange(len(points)))
        classifier = trainer.train([frame]).classifier
        own = trainer.probability_map(classifier, 0, image)
        return cv2.resize(own, size_of(image)) > 0.5, classifier.mask

    return learn


def forest_learner(image: Image, seed: int) -> Learner:
    """ilastik's recipe. Filters run at 320 pixels, and the forest at every second one of those."""
    from skimage.feature import multiscale_basic_features
    from sklearn.ensemble import RandomForestClassifier

    def filtered(photo: Image) -> Array:
        small = shrunk(photo, (320, 320))
        return multiscale_basic_features(small, channel_axis=-1, sigma_min=1, sigma_max=16, workers=1)[
            ::2, ::2
        ]

    own = filtered(image)

    def learn(points: Array, important: Array) -> tuple[Array, Masker]:
        columns, rows = ((points + 0.5) / size_of(image) * size_of(own)).astype(int).T
        forest = RandomForestClassifier(50, class_weight="balanced", random_state=seed)
        forest.fit(own[rows, columns], important)

        def mask(photo: Image) -> Array:
            grid = own if photo is image else filtered(photo)
            votes = forest.predict_proba(grid.reshape(-1, grid.shape[2]))[:, 1]
            return cv2.resize(votes.reshape(grid.shape[:2]), size_of(photo)) > 0.5

        return mask(image), mask

    return learn


METHODS: dict[str, Callable[[Image, int], Learner]] = {
    "deep": partial(network_learner, features="deep"),
    "histogram": partial(network_learner, features="histogram"),
    "forest": forest_learner,
}


def scores(group: list[Photo], learn: Learner) -> list[float]:
    """IoU on the first photo at each reported number of clicks, then the mean on the others."""
    truth = group[0][1]
    clicks, result = [deepest(truth)[1], deepest(~truth)[1]], []
    while len(clicks) <= REPORTED_CLICKS[-1]:
        points = np.array(clicks)
        found, mask = learn(points, truth[points[:, 1], points[:, 0]])
        if len(clicks) in REPORTED_CLICKS:
            result.append(iou(found, truth))
        clicks.append(max(deepest(truth & ~found), deepest(found & ~truth))[1])
    return [*result, float(np.mean([iou(mask(image), wanted) for image, wanted in group[1:]]))]


def read_photo(path: Path) -> Photo:
    return read_image(path), read_image(path.with_suffix(".png"))[..., 0] > 127


def altered(photo: Photo, random: np.random.Generator) -> Photo:
    """Mirrored, turned, scaled, moved and relit."""
    size = size_of(photo[0])
    matrix = cv2.getRotationMatrix2D(np.divide(size, 2), random.uniform(-15, 15), random.uniform(0.7, 1.4))
    matrix[:, 2] += random.uniform(-0.12, 0.12, 2) * size
    both = cv2.warpAffine(np.dstack(photo)[:, ::-1], matrix, size, borderMode=cv2.BORDER_REFLECT)
    relit = (both[..., :3] / 255) ** np.exp(random.normal(0, 0.25)) * np.exp(random.normal(0, 0.1, 3))
    return (255 * relit.clip(0, 1)).astype(np.uint8), both[..., 3] > 0


def groups(folder: Path) -> Iterator[list[Photo]]:
    """Each subfolder is a group. Lone photos, as in GrabCut, are grouped with altered copies."""
    random = np.random.default_rng(0)
    for path in sorted(folder.iterdir()):
        if photos := sorted(path.glob("*.jpg"))[: 1 + SIMILAR]:
            yield [read_photo(photo) for photo in photos]
        elif path.suffix == ".jpg":
            photo = read_photo(path)
            yield [photo, *(altered(photo, random) for _ in range(SIMILAR))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds masks/")
    parser.add_argument("--sets", nargs="+", default=["icoseg", "davis2016"], help="tune on grabcut only")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=["deep", "histogram"])
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    print("| set | method |", *(f"same, {count} clicks |" for count in REPORTED_CLICKS), "similar |")
    print("|---" * (3 + len(REPORTED_CLICKS)) + "|")
    for name in arguments.sets:
        for method in arguments.methods:
            rows = [
                scores(group, METHODS[method](group[0][0], arguments.seed))
                for group in groups(arguments.data / "masks" / name)
            ]
            print(f"| {name} | {method} |", *(f"{mean:.3f} |" for mean in np.mean(rows, axis=0)), flush=True)


if __name__ == "__main__":
    main()
