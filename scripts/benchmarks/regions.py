"""How long the region classifier takes on one thread: median processor time, on generated pictures."""

import time
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from attention_viewer.arrays import Array, Image, Size, size_of
from attention_viewer.project import Project
from attention_viewer.regions import ClassifierOptions, LabelledFrame, Trainer, find_objects, warm_up
from attention_viewer.regions.labels import FrameLabels, Point

VGA, HD, FULL_HD = (640, 480), (1280, 720), (1920, 1080)
RANDOM = np.random.default_rng(0)


def milliseconds(work: Callable[[], object], repeats: int = 21) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return 1000 * float(np.median(times))


def picture(size: Size) -> Image:
    """Blotches with fine grain."""
    blotches = cv2.resize(RANDOM.integers(0, 200, (12, 16, 3), np.uint8), size, interpolation=cv2.INTER_CUBIC)
    return cv2.add(blotches, RANDOM.integers(0, 40, blotches.shape, np.uint8))


def labelled(key: int, image: Image, count: int) -> LabelledFrame:
    """Random points, important where the picture is red."""
    points = RANDOM.random((count, 2)) * size_of(image)
    columns, rows = points.astype(int).T
    important = image[rows, columns, 0] > 140
    return LabelledFrame(key, lambda: image, points, important, np.arange(count))


def click_time(options: ClassifierOptions, size: Size, frames: int, points: int) -> float:
    """From an edit of one frame's labels to its new map and outlines."""
    image, trainer = picture(size), Trainer(options)
    others = [labelled(key, image, points // frames) for key in range(1, frames)]

    def click() -> None:
        classifier = trainer.train([*others, labelled(0, image, points // frames)]).classifier
        find_objects(trainer.probability_map(classifier, 0, image), 0.5, size)

    click()
    return milliseconds(click, 11)


def timings(options: ClassifierOptions) -> dict[str, float]:
    warm_up(options)
    trainer, frames = Trainer(options), [labelled(0, picture(VGA), 100)]
    classifier = trainer.train(frames).classifier
    rows = {
        f"map of a new {size[0]}×{size[1]} frame": milliseconds(
            partial(classifier.probability_map, picture(size))
        )
        for size in (VGA, HD, FULL_HD)
    }
    probability: Array = classifier.probability_map(picture(HD))
    return rows | {
        "objects and outlines in a map": milliseconds(partial(find_objects, probability, 0.5, HD)),
        "click to map, 640×480, 100 points": click_time(options, VGA, 1, 100),
        "click to map, 640×480, 5,000 points": click_time(options, VGA, 1, 5000),
        "click to map, 30 frames of 1080p, 600 points": click_time(options, FULL_HD, 30, 600),
        "click to map, 250 frames, 50,000 points": click_time(options, VGA, 250, 50_000),
        "finding misplaced points among 100": milliseconds(partial(trainer.disputed, frames), 5),
    }


def undo_steps(count: int) -> None:
    """Add so many points to one frame, a step each, and undo them all."""
    project, labels = Project(), FrameLabels("picture", 0, VGA)
    for number in range(count):
        labels = labels.adding([Point(number % VGA[0], 1, True, "click", labels.next_stroke())])
        project.edit("Add", project.document.work.with_set(project.document.label_set.with_frames([labels])))
    for _ in range(count):
        project.undo()


def main() -> None:
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        deep, histogram = (timings(ClassifierOptions(features)) for features in ("deep", "histogram"))
    print("| task | deep, ms | histogram, ms |\n|---|---|---|")
    for task, time_taken in deep.items():
        print(f"| {task} | {time_taken:.1f} | {histogram[task]:.1f} |")
    for count in (10_000, 40_000):
        print(
            f"| {count:,} edits of one frame, and undoing them | "
            f"{milliseconds(partial(undo_steps, count), 3):.0f} | |"
        )


if __name__ == "__main__":
    main()
