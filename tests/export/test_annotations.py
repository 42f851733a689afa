"""pycocotools and Pillow, with which labelme draws its shapes, are the oracles."""

import base64
import io
import json

import numpy as np
import PIL.Image
import PIL.ImageDraw
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis.extra.numpy import arrays
from pycocotools import mask as coco_masks
from pycocotools.coco import COCO

from attention_viewer import AttentionViewerError, RegionClassifier
from attention_viewer.annotations.coco import CocoFile, read_coco
from attention_viewer.annotations.pictures import AnnotatedPicture, Instance
from attention_viewer.cli import program
from attention_viewer.project import Project
from attention_viewer.project.file import write_document
from attention_viewer.project.mask_edits import with_mask
from attention_viewer.project.mask_import import import_masks
from attention_viewer.regions.labels import LabelSet
from attention_viewer.regions.masks import Mask, united
from attention_viewer.sources import encode_png, locate
from tests.media import write_video
from tests.regions.pictures import disc, iou
from tests.tracking.shots import SIZE, ball, picture

RING = disc((170, 100), 40, SIZE) & ~disc((170, 100), 15, SIZE)
NAME = "=Größe: 1"


def segment(*arguments):
    result = CliRunner().invoke(program, ["segment", *map(str, arguments)])
    assert result.exit_code == 0, result.exception or result.output


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def drawn(points):
    canvas = PIL.Image.new("1", SIZE)
    PIL.ImageDraw.Draw(canvas).polygon([tuple(point) for point in points], 1, 1)
    return np.array(canvas)


def masks_in(project):
    media = project.document.media_by_id()
    return {
        (label_set.name, media[key].name, frame): united(
            (each.mask.at_size(SIZE) for each in here), SIZE
        ).pixels()
        for label_set in project.document.work.label_sets
        for (key, frame), here in label_set.masks.by_frame.items()
    }


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A photo with two sets' masks, and a clip with two objects on two frames, exported in every format."""
    folder, project = tmp_path_factory.mktemp("made"), Project()
    (folder / "still.png").write_bytes(encode_png(picture((40, 80))))
    write_video(folder / "clip.mp4", [picture((40 + 5 * n, 80)) for n in range(6)])
    project.edit("Set", project.document.work.with_set(LabelSet("b", NAME)))
    for number, name, frame, pixels in (
        (0, "still.png", 0, ball(40)),
        (1, "still.png", 0, RING),
        (0, "clip.mp4", 2, ball(50) | ball(150)),
        (0, "clip.mp4", 3, ball(55) | ball(150)),
    ):
        work, media = project.document.work, project.media_for(locate(folder / name), name)
        project.edit(
            "Accept", with_mask(work, work.label_sets[number], media.id, frame, Mask.of(pixels), True)
        )
    write_document(project.document, folder / "p.avproj")
    segment(
        folder / "p.avproj", "--out", folder / "out", "--format", "COCO,labelme", "--format", "yolo,indexed"
    )
    return folder, project


@settings(derandomize=True, deadline=None, max_examples=60)
@given(arrays(bool, (7, 5)))
def test_runs_are_packed_as_pycocotools_packs_them(small):
    pixels = np.kron(small, np.ones((9, 11), bool))
    (file := CocoFile(["a"])).add(AnnotatedPicture("a.png", (55, 63), [Instance("a", Mask.of(pixels))]))
    theirs = coco_masks.encode(np.asfortranarray(pixels, np.uint8))["counts"].decode()
    assert json.loads(file.to_bytes())["annotations"][0]["segmentation"]["counts"] == theirs
    assert next(read_coco(file.to_bytes().decode())).instances[0].mask == Mask.of(pixels)


def test_only_the_files_that_were_asked_for_are_written(made):
    stems = ("clip/000002", "clip/000003", "still")
    by_picture = [
        f"{kind}/{stem}.{suffix}"
        for kind, suffix in (("indexed", "png"), ("labelme", "json"), ("labels", "txt"))
        for stem in stems
    ]
    assert files_in(made[0] / "out") == sorted(["coco.json", "data.yaml", "indexed/labels.txt", *by_picture])


def test_pycocotools_reads_the_masks_and_their_tracks(made):
    coco = COCO(made[0] / "out/coco.json")
    found = {
        (
            coco.imgs[each["image_id"]]["file_name"],
            coco.cats[each["category_id"]]["name"],
            each.get("track_id"),
        ): each
        for each in coco.anns.values()
    }
    expected = {
        ("still.png", "Main", None): ball(40),
        ("still.png", NAME, None): RING,
        ("clip/000002.jpg", "Main", 1): ball(50),
        ("clip/000003.jpg", "Main", 1): ball(55),
        ("clip/000002.jpg", "Main", 2): ball(150),
        ("clip/000003.jpg", "Main", 2): ball(150),
    }
    assert found.keys() == expected.keys()
    for key, each in found.items():
        assert np.array_equal(coco.annToMask(each), expected[key]) and each["area"] == expected[key].sum()
        assert each["bbox"] == coco_masks.toBbox(coco.annToRLE(each)).tolist()


def test_labelme_and_yolo_polygons_keep_a_hole(made):
    file = json.loads((made[0] / "out/labelme/still.json").read_text())
    assert PIL.Image.open(io.BytesIO(base64.b64decode(file["imageData"]))).size == (
        file["imageWidth"],
        file["imageHeight"],
    )
    assert [shape["label"] for shape in file["shapes"]] == ["Main", NAME]
    number, *shares = (made[0] / "out/labels/still.txt").read_text().splitlines()[1].split()
    for points in (file["shapes"][1]["points"], np.floor(np.reshape(shares, (-1, 2)).astype(float) * SIZE)):
        assert iou(drawn(points), RING) > 0.97
    assert f'{number}: "{NAME}"' in (made[0] / "out/data.yaml").read_text(encoding="utf-8")


def test_an_index_is_a_sets_number(made):
    image = PIL.Image.open(made[0] / "out/indexed/still.png")
    assert image.mode == "P" and np.array_equal(image, ball(40) + 2 * RING)


@pytest.mark.parametrize(
    ("pattern", "least"), [("coco.json", 1), ("labelme/**/*.json", 0.96), ("indexed/**/*.png", 1)]
)
def test_an_export_comes_back_as_accepted_masks(made, pattern, least):
    (folder, original), project = made, Project()
    nearby = [locate(folder / name) for name in ("still.png", "clip.mp4")]
    assert import_masks(project, sorted((folder / "out").glob(pattern)), nearby) == (6, 3, [])
    ours, theirs = masks_in(project), masks_in(original)
    assert ours.keys() == theirs.keys() and min(iou(ours[key], theirs[key]) for key in ours) >= least
    masks = project.document.label_set.masks.items
    assert all(each.is_accepted for each in masks) and len({each.key[:2] for each in masks}) == 3
    project.undo()
    assert not masks_in(project)


def test_a_classifier_alone_gives_tracks_and_pictures(tmp_path):
    images = [picture((40 + 9 * n, 50), (200 - 9 * n, 115)) for n in range(4)]
    RegionClassifier().fit([(images[0], [(40, 50), (200, 115)], [(120, 20), (60, 130)])]).save(
        tmp_path / "ball.json"
    )
    segment(
        tmp_path / "ball.json",
        write_video(tmp_path / "c.mp4", images),
        "--out",
        tmp_path / "out",
        "--format",
        "coco,images",
    )
    coco = COCO(tmp_path / "out/coco.json")
    assert files_in(tmp_path / "out/images") == [each["file_name"] for each in coco.imgs.values()]
    assert len({(each["track_id"], each["bbox"][1] < 60) for each in coco.anns.values()}) == 2
    assert len(coco.anns) == 8 and coco.cats[1]["name"] == "ball"


@pytest.fixture
def imported(tmp_path):
    (tmp_path / "a.jpg").write_bytes(encode_png(picture()))

    def imported(content, name="a.json"):
        if isinstance(content, np.ndarray):
            PIL.Image.fromarray(content).save(tmp_path / name)
        else:
            (tmp_path / name).write_bytes(
                content if isinstance(content, bytes) else json.dumps(content).encode()
            )
        import_masks(project := Project(), [tmp_path / name])
        return {key[0]: pixels for key, pixels in masks_in(project).items()}

    return imported


def coco_with(segmentation, **image):
    return {
        "images": [{"id": 7, "file_name": "C:\\data\\a.jpg", "width": SIZE[0], "height": SIZE[1]} | image],
        "annotations": [{"image_id": 7, "category_id": 3, "segmentation": segmentation}],
        "categories": [{"id": 3, "name": "cat"}, {"id": 4, "name": "unused"}],
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_coco_polygons_are_filled_as_pycocotools_fills_them(imported, encoding):
    polygon = [[20.5, 30, 90, 22.2, 101.7, 80, 40, 95.4]]
    found = imported(json.dumps(coco_with(polygon)).encode(encoding))
    assert (
        iou(found.pop("cat"), coco_masks.decode(coco_masks.frPyObjects(polygon, *SIZE[::-1]))[..., 0] > 0)
        > 0.985
    )
    assert not found


def test_labelmes_other_shapes_are_read(imported):
    patch = base64.b64encode(encode_png(np.full((5, 8, 3), 255, np.uint8))).decode()
    shapes = [
        {"label": "box", "shape_type": "rectangle", "points": [[30, 20], [10, 10]]},
        {"label": "disc", "shape_type": "circle", "points": [[100, 80], [118, 80]]},
        {"label": "patch", "shape_type": "mask", "points": [[236, 5], [243, 9]], "mask": patch},
        {"label": "dot", "shape_type": "point", "points": [[5, 5]]},
    ]
    found = imported({"shapes": shapes, "imagePath": "a.jpg", "imageWidth": SIZE[0], "imageHeight": SIZE[1]})
    assert iou(found.pop("disc"), ball(100)) > 0.92
    assert {name: pixels.sum() for name, pixels in found.items()} == {"box": 21 * 11, "patch": 4 * 5}


@pytest.mark.parametrize(
    "pixels",
    [
        RING,
        RING * np.uint8(1),
        RING * np.uint16(65535),
        np.dstack([RING * np.uint8(255)] * 3),
        np.dstack([picture(), RING * np.uint8(255)]),
        np.array(PIL.Image.fromarray(RING * np.uint8(255)).resize((480, 320), PIL.Image.Resampling.BICUBIC)),
    ],
)
def test_a_plain_mask_goes_to_the_active_set_however_it_was_saved(imported, pixels):
    found = imported(pixels, "a-mask.png")
    assert list(found) == ["Main"] and iou(found["Main"], RING) > 0.99


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (b"{", "a.json", "cannot be read as a COCO or labelme file"),
        ({"shapes": 3}, "a.json", "cannot be read as a labelme file"),
        (
            {
                "shapes": [{"label": "a", "shape_type": "star", "points": []}],
                "imagePath": "a.jpg",
                "imageWidth": 9,
                "imageHeight": 9,
            },
            "a.json",
            "not known: star",
        ),
        (coco_with(None), "a.json", "boxes, but no masks"),
        (coco_with({"size": [160, 240], "counts": [5, 10**9]}), "a.json", "does not fit"),
        (coco_with([[1, 1, 9, 1, 9, 9]], width=10**6, height=10**6), "a.json", "does not fit"),
        (coco_with([[1, 1, 9, 1, 9, 9]], width=160), "a.json", "160×160, but a.jpg is 240×160"),
        (coco_with([[1, 1, 9, 1, 9, 9]], file_name="b.jpg"), "a.json", r"not found \(b.jpg\)"),
        (picture((50, 50)), "a.png", "not a mask"),
        (b"text", "a.png", "a.png"),
    ],
)
def test_a_bad_file_is_named(imported, content, name, message):
    with pytest.raises(AttentionViewerError, match=message):
        imported(content, name)


def test_a_numbered_mask_goes_to_the_open_clip_but_a_lost_photos_does_not(tmp_path):
    project = Project()
    clip = project.media_for(locate(write_video(tmp_path / "c.mp4", [picture()] * 5)), "c.mp4", size=SIZE)
    for name in ("00003.png", "IMG_0004.png"):
        PIL.Image.fromarray(RING).save(tmp_path / name)
    assert import_masks(project, sorted(tmp_path.glob("*.png")), clip=clip).unmatched == ["IMG_0004.png"]
    assert list(masks_in(project)) == [("Main", "c.mp4", 3)]
