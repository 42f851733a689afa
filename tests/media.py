"""Small media files whose frames say which frame they are."""

from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from tests.attention import scenes

SIZE = (160, 96)


def numbered(index, size=SIZE):
    """Eight black or white stripes that spell `index`, over a grey half with a red top-left corner."""
    width, height = size
    image = np.full((height, width, 3), 128, np.uint8)
    image[: height // 4, : width // 4] = (220, 30, 30)
    for bit in range(8):
        image[height // 2 :, bit * width // 8 : (bit + 1) * width // 8] = 255 * (index >> bit & 1)
    return image


def number_of(image):
    height, width = image.shape[:2]
    return sum(int(image[height * 3 // 4, (2 * bit + 1) * width // 16, 1] > 128) << bit for bit in range(8))


def write_video(path, images=40, *, codec="libx264", times=None, pix_fmt="yuv420p", prepare=None, muxer=None):
    images = [numbered(index) for index in range(images)] if isinstance(images, int) else list(images)
    with av.open(str(path), "w", options=muxer or {}) as container:
        options = (
            {"g": "12", "bf": "2", "sc_threshold": "0"} if codec in ("libx264", "mpeg4", "mpeg2video") else {}
        )
        stream = container.add_stream(codec, rate=30, options=options)
        stream.codec_context.height, stream.codec_context.width = images[0].shape[:2]
        stream.codec_context.pix_fmt = pix_fmt
        base = Fraction(1, 30 if times is None else 1000)
        stream.codec_context.time_base = base
        if prepare:
            prepare(stream)
        for index, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(image, "rgb24")
            frame.pts, frame.time_base = index if times is None else round(times[index] * 1000), base
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


writes_rotation = pytest.mark.skipif(
    not hasattr(av.VideoStream, "set_display_rotation"), reason="This PyAV cannot write a rotation."
)


def write_gaze(path, subjects="abc", scale=1):
    """Everyone looks at the red corner and the far corner in turn."""
    random, rows = np.random.default_rng(0), ["subject,frame,x,y"]
    for subject in subjects:
        for start in range(0, 90, 10):
            x, y = (np.array((20, 12) if start % 20 else (140, 80)) + random.normal(0, 2, 2)) * scale
            rows += [f"{subject},{frame},{x:.1f},{y:.1f}" for frame in range(start, start + 9)]
    path.write_text("\n".join(rows))
    return path


def write_study(folder, count=6):
    """Pictures of a word and a disc, and fixations, with no durations, of people who look at the disc."""
    random, rows = np.random.default_rng(0), ["image,subject,order,x,y,duration_ms"]
    for number in range(count):
        disc, word = (scenes.SLOTS[slot] for slot in ((6 * number + 1) % 35, (6 * number + 18) % 35))
        cv2.imwrite(str(folder / f"{number}.png"), scenes.word_and_disc(disc, word)[..., ::-1])
        points = random.normal(disc, 14, (24, 2))
        rows += [f"{number}.png,s{n // 6},{n % 6},{x:.1f},{y:.1f}," for n, (x, y) in enumerate(points)]
    (folder / "fixations.csv").write_text("\n".join(rows))
    return folder
