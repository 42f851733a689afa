"""The classifier's file: JSON, with arrays as little-endian bytes in base 64."""

from typing import Annotated

import msgspec
import numpy as np

from attention_viewer.arrays import Array
from attention_viewer.errors import AttentionViewerError
from attention_viewer.regions.features import ClassifierOptions, Marks
from attention_viewer.regions.model import TrainedModel, feature_set
from attention_viewer.regions.network import Network

SIZE_LIMIT = 100_000_000
_FORMAT = "attention-viewer classifier"
_VERSION = 2
_LARGEST_PARAMETER = 1e6
_FIRST_BACKBONE = "mobilenetv3-dinov2-1"
"""It gave all of today's features but the identity."""


class _Header(msgspec.Struct):
    format: str
    version: Annotated[int, msgspec.Meta(ge=1)]


class _Frame(msgspec.Struct):
    fingerprint: int
    important: bytes
    saccade: bytes
    parameters: bytes = b""
    """Of the image's own network, if it has one."""


class _File(_Header):
    options: ClassifierOptions
    seed: Annotated[int, msgspec.Meta(ge=0)]
    backbone: str | None
    parameters: bytes
    frames: list[_Frame]
    threshold: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.5
    """Version 1 has none."""
    signatures: bytes = b""


def encode(options: ClassifierOptions, seed: int, model: TrainedModel, threshold: float) -> bytes:
    frames = [
        _Frame(
            fingerprint,
            _packed(marks.places[marks.important]),
            _packed(marks.places[~marks.important]),
            _packed(own.parameters) if (own := model.own_networks.get(fingerprint)) else b"",
        )
        for fingerprint, marks in model.marks.items()
    ]
    backbone, parameters = feature_set(options).backbone, _packed(model.network.parameters)
    taught = b"" if model.taught is None else _packed(model.taught)
    return msgspec.json.encode(
        _File(_FORMAT, _VERSION, options, seed, backbone, parameters, frames, threshold, taught)
    )


def decode(data: bytes, name: str) -> tuple[ClassifierOptions, int, TrainedModel, float]:
    """The options, the seed, the model and the threshold. `name` is what messages call the data."""
    try:
        header = msgspec.json.decode(data, type=_Header)
    except (ValueError, RecursionError) as error:
        raise AttentionViewerError(f"{name} is not a saved classifier, or it is damaged: {error}.") from error
    if header.format != _FORMAT:
        raise AttentionViewerError(f"{name} is not a saved classifier.")
    if header.version > _VERSION:
        raise AttentionViewerError(
            f"{name} has format version {header.version}. Update Attention Viewer to open it."
        )
    try:
        file = msgspec.json.decode(data, type=_File)
        known = feature_set(file.options).backbone
        model = _model(file) if file.backbone in (known, known and _FIRST_BACKBONE) else None
    except (ValueError, AttentionViewerError) as error:
        raise AttentionViewerError(f"{name} is damaged: {str(error).rstrip('.')}.") from error
    if model is None:
        raise AttentionViewerError(
            f"{name} belongs to the backbone {file.backbone!r}, which this version lacks. Train it again."
        )
    return file.options, file.seed, model, file.threshold


def _model(file: _File) -> TrainedModel:
    marks = {frame.fingerprint: _marks(frame) for frame in file.frames}
    own = {frame.fingerprint: _network(file, frame.parameters) for frame in file.frames if frame.parameters}
    taught = None
    if file.backbone and file.signatures:
        from attention_viewer.regions.presence import SIGNATURE_LENGTH

        taught = _unpacked(file.signatures, -1, 1).reshape(-1, SIGNATURE_LENGTH)
    return TrainedModel(_network(file, file.parameters), marks, own, taught)


def _network(file: _File, packed: bytes) -> Network:
    recipe = feature_set(file.options).recipe
    parameters = _unpacked(packed, -_LARGEST_PARAMETER, _LARGEST_PARAMETER)
    if (
        file.backbone == _FIRST_BACKBONE
    ):  # With no weight on the new features, it gives the masks that it gave.
        from attention_viewer.regions.deep import IDENTITY

        start, stop = IDENTITY.start * recipe.hidden, IDENTITY.stop * recipe.hidden
        parameters = np.concatenate(
            [parameters[:start], np.zeros(stop - start, np.float32), parameters[start:]]
        )
    if len(parameters) != Network.parameter_count(recipe.inputs, recipe.hidden):
        raise ValueError("the network has the wrong number of weights")
    return Network(recipe.inputs, recipe.hidden, file.options.slope, parameters)


def _marks(frame: _Frame) -> Marks:
    important, saccade = (_unpacked(data, 0, 1).reshape(-1, 2) for data in (frame.important, frame.saccade))
    return Marks(
        np.concatenate([important, saccade]), np.repeat([True, False], [len(important), len(saccade)])
    )


def _packed(values: Array) -> bytes:
    return values.astype("<f4").tobytes()


def _unpacked(data: bytes, least: float, most: float) -> Array:
    values = np.frombuffer(data, "<f4").astype(np.float32)
    if not np.all((values >= least) & (values <= most)):
        raise ValueError("a number is out of range")
    return values
