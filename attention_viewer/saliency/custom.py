"""The user's own model as a front end: a function or an ONNX file. docs/own-model.md has the contract."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path, PureWindowsPath
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike

from attention_viewer.arrays import Array, Image, Size, fitted, resized, size_of
from attention_viewer.errors import AttentionViewerError
from attention_viewer.files import Stamp, read_bytes, readable, replacing, stamp_of, user_folder
from attention_viewer.networks import start_session
from attention_viewer.saliency.front_end import LOG_DEPTH, Change, FrontEnd, Options, SaliencyMap
from attention_viewer.saliency.learned import LEARNED

MapFunction = Callable[[Image], ArrayLike]

SIZE_LIMIT = 1_000_000_000
_FUNCTION = "function:"
_FREE_SIDE, _SIDE_STEP = 384, 32
_INPUT_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(uint8)": np.uint8}


class FunctionName(str):
    """The value of `Settings.saliency` for a function. A settings file keeps only the name."""

    function: MapFunction

    def __new__(cls, function: MapFunction) -> Self:
        name = super().__new__(cls, _FUNCTION + getattr(function, "__name__", type(function).__name__))
        name.function = function
        return name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FunctionName) and other.function == self.function

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return str.__hash__(self)

    def __getnewargs__(self) -> tuple[Any, ...]:
        return (self.function,)


def custom_front_end(saliency: str) -> FrontEnd | None:
    """It starts from the learned front end's parameters, whose map has the same units."""
    if saliency.startswith(_FUNCTION):
        name, file, error = saliency.removeprefix(_FUNCTION), None, None
        start = partial(_start_function, saliency, name)
    elif saliency.lower().endswith(".onnx") and "\0" not in saliency:
        if readable(saliency) != saliency:  # No settings file or project could hold it.
            raise AttentionViewerError(
                f"The path {readable(saliency)} is not UTF-8. Rename the file or folder."
            )
        name, file = PureWindowsPath(saliency).name, saliency
        start, error = partial(_start_file, file, name), Path(file).with_suffix(".error.json")
    else:
        return None
    return replace(
        LEARNED,
        name=name,
        title=name,
        start=start,
        error=error,
        wants_whole_image=True,
        file=file,
        still=None,
    )


def is_trusted(file: str) -> bool:
    """Whether the user has chosen this very file on this computer. No other file is touched."""
    known = _trusted().get(file)
    with suppress(AttentionViewerError):
        return known is not None and known == _digest(file)
    return False


def trust(file: str) -> None:
    entries = _trusted() | {file: _digest(file)}
    with replacing(_trust_list()) as temporary:
        temporary.write_text(json.dumps(entries, indent=2))


class CustomSaliency:
    """Turns a map that is proportional to attention into a log density."""

    options = Options()

    def __init__(self, function: MapFunction, name: str) -> None:
        self._function, self._name = function, name

    def __call__(self, image: Image, change: Change | None, grid: Size) -> SaliencyMap:
        values = self._checked(self._function(image.copy()))  # The function may draw on what it is given.
        if values.max() > 0:
            values = (values / values.max()).astype(np.float32)
            shrinks = values.shape[1] >= grid[0] and values.shape[0] >= grid[1]
            values = cv2.resize(values, grid, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)
        else:
            values = np.ones(grid[::-1], np.float32)
        values = np.maximum(values / values.max(), np.float32(np.exp(-LOG_DEPTH)))
        return SaliencyMap(np.log(values / values.sum()), {})

    def _checked(self, output: ArrayLike) -> Array:
        values = np.asarray(output)
        values = values.squeeze() if values.ndim > 2 else values
        if values.ndim != 2 or not values.size or values.dtype.kind not in "biuf":
            fault = f"a 2-D map of numbers, not {values.dtype} {values.shape}"
        elif not np.isfinite(values).all():
            fault = "finite numbers, not NaN or infinity"
        elif values.min() < -0.1 * max(float(values.max()), 0):  # Smooth enlarging undershoots a little.
            fault = "a map proportional to attention, with no negative values. Apply exp() to a log density"
        else:
            return values if values.dtype.kind == "f" else values.astype(np.float32)
        raise AttentionViewerError(f"The model {self._name} must return {fault}.")


class _OnnxModel:
    """A file's network as a function. Threads may share it."""

    def __init__(self, file: str, name: str) -> None:
        self._name, data = name, read_bytes(file, SIZE_LIMIT)
        try:
            self._session = start_session(data)
        except Exception as error:  # ONNX Runtime's errors share no other base.
            raise AttentionViewerError(
                f"{name} is not an ONNX model that can run here: {_reason(error)}"
            ) from error
        inputs = self._session.get_inputs()
        shape = inputs[0].shape if len(inputs) == 1 else []
        if len(shape) != 4 or 3 not in (shape[1], shape[3]) or inputs[0].type not in _INPUT_TYPES:
            found = "; ".join(f"{each.type} {each.shape}" for each in inputs)
            raise AttentionViewerError(
                f"{name} must have one input, a float or uint8 image of shape (1, 3, height, width) or "
                f"(1, height, width, 3). It has: {found}."
            )
        self._input, self._planar = inputs[0], shape[1] == 3
        self._sides = (shape[2:] if self._planar else shape[1:3])[::-1]

    def __call__(self, image: Image) -> Array:
        free = (
            max(1, round(side / _SIDE_STEP)) * _SIDE_STEP
            for side in fitted(size_of(image), (_FREE_SIDE,) * 2)
        )
        width, height = (
            own if isinstance(own, int) else side for own, side in zip(self._sides, free, strict=True)
        )
        pixels, kind = resized(image, (width, height)), _INPUT_TYPES[self._input.type]
        pixels = pixels if kind is np.uint8 else pixels / np.float32(255)
        batch = np.ascontiguousarray(pixels.transpose(2, 0, 1) if self._planar else pixels, kind)[None]
        try:
            return self._session.run(None, {self._input.name: batch})[0]
        except Exception as error:
            raise AttentionViewerError(
                f"{self._name} failed on a {width}×{height} image: {_reason(error)}"
            ) from error


def _start_function(saliency: str, name: str) -> CustomSaliency:
    if not isinstance(saliency, FunctionName):
        raise AttentionViewerError(f"These settings are for the function {name}. Pass it as front_end.")
    return CustomSaliency(saliency.function, name)


def _start_file(file: str, name: str) -> CustomSaliency:
    return CustomSaliency(_loaded(str(Path(file).absolute()), name, stamp_of(file)), name)


@lru_cache(2)
def _loaded(file: str, name: str, stamp: Stamp | None) -> _OnnxModel:
    """With the stamp in the key, a file that is exported again is loaded again."""
    return _OnnxModel(file, name)


def _reason(error: Exception) -> str:
    return str(error).strip().rpartition(" : ")[2][:300]


def _trust_list() -> Path:
    return user_folder() / "trusted models.json"


def _trusted() -> dict[str, str]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads(_trust_list().read_text()))
    return {}


def _digest(file: str) -> str:
    return hashlib.sha256(read_bytes(file, SIZE_LIMIT)).hexdigest()
