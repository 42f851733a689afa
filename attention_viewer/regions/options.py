"""What can be set about a classifier."""

from numbers import Integral, Real

import msgspec

from attention_viewer.errors import AttentionViewerError

FEATURES = ("deep", "histogram")
PATCH_SIZES = range(1, 32, 2)
BINS = range(2, 33)
SLOPES = (0.1, 10.0)


class ClassifierOptions(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The patch size and the bins shape the histogram features only. The slope is the sigmoid's α."""

    features: str = "deep"
    patch_size: int = 7
    bins: int = 8
    slope: float = 1.0

    def __post_init__(self) -> None:
        if self.features not in FEATURES:
            raise AttentionViewerError(f"The features must be 'deep' or 'histogram', not {self.features!r}.")
        if not isinstance(self.patch_size, Integral) or self.patch_size not in PATCH_SIZES:
            raise AttentionViewerError(
                f"The patch size must be an odd number from 1 to {PATCH_SIZES[-1]}, not {self.patch_size!r}."
            )
        if not isinstance(self.bins, Integral) or self.bins not in BINS:
            raise AttentionViewerError(
                f"The bins must be a whole number from {BINS[0]} to {BINS[-1]}, not {self.bins!r}."
            )
        if not isinstance(self.slope, Real) or not SLOPES[0] <= float(self.slope) <= SLOPES[1]:
            raise AttentionViewerError(
                f"The slope must be from {SLOPES[0]:g} to {SLOPES[1]:g}, not {self.slope!r}."
            )
        # NumPy's scalars cannot be stored as JSON.
        for name, kind in (("patch_size", int), ("bins", int), ("slope", float)):
            msgspec.structs.force_setattr(self, name, kind(getattr(self, name)))
