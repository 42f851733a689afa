"""The places that a map's viewer visits in turn: winner-take-all with inhibition of return."""

import numpy as np

from attention_viewer.arrays import Array


def hot_spots(
    density: Array, most: int = 5, reach: float = 0.09, floor: float = 0.08
) -> list[tuple[float, float]]:
    """Fractions of the frame, in viewing order.

    Each winner inhibits what lies within `reach` of the longer side. Spots under `floor` of the first, or no
    likelier than chance, are left out.
    """
    height, width = density.shape
    rows, columns = np.ogrid[:height, :width]
    remaining = density.copy()
    weakest = max(floor * float(density.max()), 1.2 * float(density.mean()))
    spots: list[tuple[float, float]] = []
    while len(spots) < most and remaining.max() > weakest:
        row, column = divmod(int(remaining.argmax()), width)
        spots.append(((column + 0.5) / width, (row + 0.5) / height))
        remaining[np.hypot(columns - column, rows - row) <= reach * max(width, height)] = 0
    return spots
