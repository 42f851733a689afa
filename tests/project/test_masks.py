import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from attention_viewer import Cancelled, open_source
from attention_viewer.parallel import no_progress
from attention_viewer.project import Project, Work, read_document
from attention_viewer.project.carrying import Carrier
from attention_viewer.project.file import write_document
from attention_viewer.project.history import difference, patched
from attention_viewer.project.mask_edits import with_mask
from attention_viewer.regions.labels import FrameLabels, LabelSet, Point
from attention_viewer.regions.masks import Mask
from attention_viewer.regions.shared_list import SharedList
from attention_viewer.sources import locate
from tests.media import write_video
from tests.tracking.shots import ball, picture

LENGTH = 20


def place(frame):
    return 40 + 8 * frame, 60


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_video(
        tmp_path_factory.mktemp("clip") / "ball.mp4", [picture(place(n)) for n in range(LENGTH)]
    )


def accepting(work, frame, pixels, media="m", number=0):
    return with_mask(work, work.label_sets[number], media, frame, Mask.of(pixels), accept=True)


def carried(work, clip, progress=no_progress, show=lambda _: None):
    label_set = work.label_sets[0]
    with open_source(clip) as source:
        masks = Carrier(source, "m", label_set.masks, [], range(LENGTH), show).run(progress)
    return work.with_set(replace(label_set, masks=masks))


def stored(work):
    return {each.frame: each for each in work.label_sets[0].masks.items}


@pytest.fixture(scope="module")
def whole(clip):
    return carried(accepting(Work(), 4, ball(*place(4))), clip)


def test_a_mask_is_carried_both_ways(whole):
    masks = stored(whole)
    assert [frame for frame, each in masks.items() if each.is_accepted] == [4]
    assert min(masks[frame].mask.iou(Mask.of(ball(*place(frame)))) for frame in range(LENGTH)) > 0.85


def test_a_correction_runs_only_its_stretch(whole, clip):
    before, after = (
        stored(whole),
        stored(carried(accepting(whole, 14, ball(*place(14)) | ball(152, 66)), clip)),
    )
    assert [frame for frame in range(LENGTH) if after[frame] is not before[frame]] == list(range(10, LENGTH))
    assert {each.track for each in after.values()} == {1}


def test_saying_that_the_object_is_gone_clears_what_follows(whole, clip):
    masks = stored(carried(accepting(whole, 14, ball(-100)), clip))
    assert [frame for frame, each in masks.items() if each.mask] == list(range(14))


def test_one_object_that_was_accepted_twice_becomes_one_track(clip):
    work = accepting(accepting(Work(), 2, ball(*place(2))), 16, ball(*place(16)))
    assert {each.track for each in stored(work).values()} == {1, 2}
    assert [each.key[1:] for each in carried(work, clip).label_sets[0].masks.items] == [
        (1, n) for n in range(LENGTH)
    ]


def test_a_cancel_keeps_what_was_carried_and_leaves_the_rest_to_do(clip):
    def cancel(share):
        if share > 0.2:
            raise Cancelled

    shown = []
    with pytest.raises(Cancelled):
        carried(accepting(Work(), 4, ball(*place(4))), clip, cancel, shown.append)
    assert 3 < len(shown[-1].items) < 12 and not shown[-1].on("m", 4)[0].is_spread


def test_objects_keep_their_tracks_through_edits():
    work = accepting(Work(), 0, ball(40) | ball(150))
    work = accepting(work, 0, ball(40) | ball(150) | ball(170) | ball(100, 20))
    assert [each.mask for each in work.label_sets[0].masks.items] == [
        Mask.of(each) for each in (ball(40), ball(150) | ball(170), ball(100, 20))
    ]
    assert [each.track for each in accepting(work, 3, ball(160)).label_sets[0].masks.on("m", 3)] == [2]


def test_painting_takes_pixels_from_another_set():
    work = accepting(Work().with_set(LabelSet("b", "B")), 0, ball(40))
    assert stored(accepting(work, 0, ball(50), number=1))[0].mask == Mask.of(ball(40) & ~ball(50))


def test_masks_are_saved_and_undone(whole, clip, tmp_path):
    project = Project()
    media = project.media_for(locate(clip), clip.name)
    masks = whole.label_sets[0].masks
    masks = masks.changed((replace(each, media=media.id) for each in masks.items), masks.items)
    project.edit("Carry", Work().with_set(replace(whole.label_sets[0], masks=masks)))
    write_document(project.document, path := tmp_path / "p.avproj")
    assert read_document(path).work == project.document.work and path.stat().st_size < 3000 + 300 * LENGTH
    project.undo()
    assert project.document.work == Work()


POINTS = st.lists(st.builds(Point, st.integers(0, 2), st.just(0), st.booleans()), max_size=6).map(tuple)
FRAMES = st.lists(
    st.builds(FrameLabels, st.just("m"), st.integers(0, 1), st.just((9, 9)), POINTS), max_size=3
)
WORKS = FRAMES.map(lambda frames: Work((LabelSet("a", "A", tuple(frames)),)))


@settings(derandomize=True, deadline=None)
@given(st.lists(WORKS, min_size=2, max_size=6))
def test_undo_and_redo_pass_through_every_state(works):
    assert patched(works[0], difference(works[0], works[1])) == works[1]
    project, states = Project(), [Work()]
    for work in works:
        project.edit("Edit", work)
        states += [work] * (work != states[-1])
    for travel, expected in ((project.undo, states[-2::-1]), (project.redo, states[1:])):
        assert [travel() or project.document.work for _ in expected] == expected


def test_the_history_grows_no_faster_than_its_steps():
    def peak(steps):
        project, labels = Project(), FrameLabels("m", 0, (99, 99))
        tracemalloc.start()
        for number in range(steps):
            labels = labels.adding([Point(number % 90, 1, True, "click", labels.next_stroke())])
            project.edit(
                "Add", project.document.work.with_set(project.document.label_set.with_frames([labels]))
            )
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(1600) < 5 * peak(400)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 6), st.lists(st.integers(0, 2), max_size=3))))
def test_lists_that_share_their_items_never_change_one_another(steps):
    versions = [(SharedList(), ())]
    for source, length, more in steps:
        shared, plain = versions[source % len(versions)]
        versions.append((shared[:length] + more, (*plain[:length], *more)))
    assert all(tuple(shared) == plain == shared and shared[1:] == plain[1:] for shared, plain in versions)


def test_the_sample_with_masks_keeps_opening():
    masks = read_document(Path(__file__).with_name("version-2-masks.avproj")).label_set.masks.items
    assert [(each.frame, each.track, each.confidence) for each in masks] == [(3, 1, None), (4, 1, 0.25)]
    assert [each.mask for each in masks] == [Mask.of(ball(40)), Mask.of(ball(48))]
