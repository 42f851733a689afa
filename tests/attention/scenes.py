"""Pictures with known answers."""

import cv2
import numpy as np

SIZE = (640, 480)
SLOTS = [(x, y) for y in range(80, 401, 80) for x in range(80, 561, 80)]


def blank(level=110, size=SIZE):
    return np.full((size[1], size[0], 3), level, np.uint8)


def disc(point, size=SIZE, radius=22, colour=(255, 30, 30)):
    return cv2.circle(blank(size=size), tuple(map(round, point)), radius, colour, -1, cv2.LINE_AA)


def odd_colour(odd):
    image = blank()
    for slot in SLOTS:
        cv2.circle(image, slot, 16, (220, 40, 40) if slot == odd else (40, 140, 40), -1, cv2.LINE_AA)
    return image


def odd_orientation(odd, angle=0.0):
    image = blank()
    for slot in SLOTS:
        turn = angle + (np.pi / 2 if slot == odd else 0)
        half = 20 * np.array([np.cos(turn), np.sin(turn)])
        ends = (tuple(np.round(slot + sign * half).astype(int).tolist()) for sign in (-1, 1))
        cv2.line(image, *ends, (240, 240, 240), 6, cv2.LINE_AA)
    return image


def word_and_disc(disc_at, word_at):
    """The networks expect people to read the word."""
    image = disc(disc_at, radius=26, colour=(90, 130, 100))
    return cv2.putText(
        image, "SALE", (word_at[0] - 50, word_at[1]), cv2.FONT_HERSHEY_SIMPLEX, 1.4, (255,) * 3, 3
    )


def odd_motion(odd, time, crowd_speed=0):
    """The odd item sways up and down, while all drift sideways at `crowd_speed` pixels a second."""
    image = blank()
    for slot in SLOTS:
        x, y = slot[0] + crowd_speed * time, slot[1] + (18 * np.sin(8 * time) if slot == odd else 0)
        cv2.circle(image, (round(16 * x), round(16 * y)), 16 * 14, (240, 240, 240), -1, cv2.LINE_AA, 4)
    return image


def landscape(seed, size=SIZE):
    """Coloured texture with detail at every scale, as in a photograph."""
    random = np.random.default_rng(seed)
    total = np.zeros((size[1], size[0], 3), np.float32)
    for cell in (128, 64, 32, 16, 8):
        noise = random.normal(size=(size[1] // cell + 2, size[0] // cell + 2, 3)).astype(np.float32)
        noise = 0.6 * noise + noise[..., :1]
        total += cv2.resize(noise, size, interpolation=cv2.INTER_CUBIC) * cell**0.5
    return np.clip(120 + 2.5 * total, 0, 255).astype(np.uint8)


def foliage():
    """Green texture, which passes for a photo."""
    return (cv2.cvtColor(landscape(1), cv2.COLOR_RGB2GRAY)[..., None] * (0.6, 0.8, 0.4)).astype(np.uint8)


def peak_of(values, size=SIZE):
    row, column = np.unravel_index(values.argmax(), values.shape)
    return np.array([(column + 0.5) * size[0] / values.shape[1], (row + 0.5) * size[1] / values.shape[0]])


def mass_near(density, point, radius=70, size=SIZE):
    rows, columns = np.indices(density.shape) + 0.5
    x, y = columns * size[0] / density.shape[1], rows * size[1] / density.shape[0]
    return float(density[np.hypot(x - point[0], y - point[1]) < radius].sum())


def total_variation(first, second):
    return float(np.abs(first - second).sum() / 2)
