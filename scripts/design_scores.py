"""Scores on the designs, each by a large network that was trained without it.

python -m scripts.design_scores DATA CHECKPOINTS

CHECKPOINTS is the folder that `scripts.train_saliency` filled.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from unittest import mock

import numpy as np

from attention_viewer import Area, Settings, evaluation, measure_areas, networks
from attention_viewer.evaluation.scores import VIEWERS, markdown_table
from attention_viewer.gaze import Stimulus, read_study
from attention_viewer.saliency.learned import answers
from scripts.train_saliency.data import DESIGNS, FOLDS

MEASURES = ("nss", "cc", "information_gain")
CORNER = (0.25, 0.2)
"""The top-left corner's shares of a page's width and height."""


def corner_shares(stimulus: Stimulus, settings: Settings) -> tuple[float, float]:
    """Predicted and recorded."""
    with stimulus.open() as source:
        right, bottom = np.multiply(source.size, CORNER)
        figures = measure_areas(source, [Area.rectangle("corner", 0, 0, right, bottom)], settings=settings)
    return figures["corner"].share.value, (
        (stimulus.gaze["x"] < right) & (stimulus.gaze["y"] < bottom)
    ).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("checkpoints", type=Path)
    parser.add_argument("--settings", type=Settings.load, default=Settings())
    arguments = parser.parse_args()
    studies = {
        name: sorted(read_study(arguments.data / "designs" / name), key=lambda each: each.path.stem)
        for name in DESIGNS
    }
    scores, corners = defaultdict(list), []
    for fold in range(len(FOLDS)):
        session = networks.start_session(
            (arguments.checkpoints / f"fold{fold}/saliency_large.onnx").read_bytes()
        )
        with mock.patch.object(answers, "load_network", return_value=session):
            for name, study in studies.items():
                unseen = study[fold :: len(FOLDS)]
                for models in (
                    evaluation.evaluate(unseen, arguments.settings).tables["photos"].stimuli.values()
                ):
                    for model in ("learned", "learned, saliency alone", VIEWERS):
                        scores[name, model].append([models[model][measure] for measure in MEASURES])
            corners += [
                corner_shares(each, arguments.settings) for each in studies["fiwi"][fold :: len(FOLDS)]
            ]
    means = {key: np.mean(rows, axis=0) for key, rows in scores.items()}
    rows = [
        [*key, *(f"{value:.2f}" for value in values), f"{values[0] / means[key[0], VIEWERS][0]:.0%}"]
        for key, values in means.items()
    ]
    print(markdown_table(["set", "model", "NSS", "CC", "IG", "share of other viewers' NSS"], rows))
    print("A page's top-left corner: {:.1%} predicted, {:.1%} recorded.".format(*np.mean(corners, axis=0)))


if __name__ == "__main__":
    main()
