import numpy as np
import pytest

from attention_viewer import AttentionViewerError, RegionClassifier
from attention_viewer.evaluation.taught_regions import score_regions
from attention_viewer.gaze import import_study, training_points
from tests.gaze.samples import table, write, write_photo


def test_the_map_is_scored_on_the_viewers_named(tmp_path):
    image = np.full((100, 200, 3), 90, np.uint8)
    image[10:40, 10:40] = image[60:90, 160:190] = (230, 20, 20)
    looks = {"teacher": [(25, 25), (175, 75), (20, 30)], "alike": [(30, 20), (170, 80)], "odd": [(100, 50)]}
    rows = [[subject, *point, 200] for subject, points in looks.items() for point in points]
    gaze = write(tmp_path, table("subject,x,y,duration_ms", rows))
    (stimulus,) = import_study(gaze, [write_photo(tmp_path / "a.png", image=image)]).stimuli
    ((_, important, saccade),) = training_points(stimulus, ["teacher"])
    classifier = RegionClassifier("histogram").fit([(image, important, saccade)])

    alike, odd = (score_regions(classifier, stimulus, [subject]) for subject in ("alike", "odd"))
    # A mask over 9% of the picture has a z-score of sqrt(0.91 / 0.09) inside.
    assert alike.nss == pytest.approx(3.18, abs=0.5)
    assert alike.auc > 0.9 > alike.centre_auc
    assert (alike.fixations, alike.frames) == (2, 1)
    assert odd.nss < 0 < odd.centre_nss
    with pytest.raises(AttentionViewerError, match="held-out"):
        score_regions(classifier, stimulus, [])
