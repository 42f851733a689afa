"""Teach the region classifier with two thirds of each stimulus's viewers, and score it on the rest."""

import argparse
from dataclasses import astuple
from pathlib import Path

import numpy as np

from attention_viewer import RegionClassifier, open_source
from attention_viewer.evaluation.taught_regions import score_regions
from attention_viewer.gaze import Stimulus, import_study, split_subjects, training_points

OSIE_TRAINING_IMAGES = 600
# Training clips, no two of the same footage.
CLIPS = ["BasketballDrill", "BlowingBubbles", "BQSquare", "Johnny", "KristenAndSara", "RaceHorsesD"]
FEATURES = ("histogram", "deep")


def held_out_scores(stimulus: Stimulus) -> list[tuple[float, ...]]:
    """NSS and AUC for each kind of features, and then for the centre baseline."""
    teachers, others = split_subjects(stimulus.subjects)
    with open_source(stimulus.path) as source:
        examples = [(source[frame].image, *points) for frame, *points in training_points(stimulus, teachers)]
    classifiers = [RegionClassifier(features).fit(examples) for features in FEATURES]
    scores = [astuple(score_regions(classifier, stimulus, others)) for classifier in classifiers]
    return [*(each[:2] for each in scores), scores[0][2:4]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder with images/osie and video/buaa")
    parser.add_argument("--images", type=int, default=30)
    arguments = parser.parse_args()
    osie, buaa = arguments.data / "images" / "osie", arguments.data / "video" / "buaa"
    photos = sorted(osie.glob("*.jpg"))[: OSIE_TRAINING_IMAGES : OSIE_TRAINING_IMAGES // arguments.images]
    studies = {
        "OSIE images": import_study(osie / "fixations.csv", photos),
        "BUAA clips": import_study([buaa / f"{clip}.gaze.csv" for clip in CLIPS], [buaa]),
    }
    print("| stimuli | map | NSS | AUC |\n|---|---|---|---|")
    for title, study in studies.items():
        scores = np.array([held_out_scores(stimulus) for stimulus in study.stimuli])
        means, errors = scores.mean(axis=0), scores.std(axis=0, ddof=1) / np.sqrt(len(scores))
        for name, mean, error in zip((*FEATURES, "centre baseline"), means, errors, strict=True):
            cells = " | ".join(
                f"{value:.2f} ± {spread:.2f}" for value, spread in zip(mean, error, strict=True)
            )
            print(f"| {len(scores)} {title} | {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
