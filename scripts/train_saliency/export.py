"""Writing the trained networks as ONNX files."""

import io
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn
from torch.nn.utils import parametrize

from attention_viewer.files import replacing
from attention_viewer.saliency.learned.motion import MAPS, STATES

from .appearance import Appearance, CentreBias
from .weighing import Weighing

_SMALLEST_HALVED = 1024


class Look(nn.Module):
    """The appearance network with channels last, as OpenCV has them, and each map's mean taken out."""

    def __init__(self, appearance: Appearance) -> None:
        super().__init__()
        self.appearance = appearance

    def forward(self, view: Tensor) -> Tensor:
        maps = self.appearance(view.permute(0, 3, 1, 2).float())
        return (maps - maps.mean(dim=(2, 3), keepdim=True)).permute(0, 2, 3, 1)


def export(appearance: Appearance, centre: CentreBias, weighing: Weighing, folder: Path) -> None:
    look = Look(appearance)
    for module in list(look.modules()):
        if parametrize.is_parametrized(module):
            parametrize.remove_parametrizations(module, "weight")
    places = torch.zeros(1, 2, 64, 80)
    evidence = {
        "looks": torch.zeros(1, 2, 64, 80),
        "motion": torch.zeros(1, MAPS, 32, 40),
        "states": torch.zeros(1, STATES, 1, 1),
        "places": places,
    }
    _write(look, {"view": torch.zeros(1, 256, 320, 3, dtype=torch.uint8)}, (1, 2), folder / "saliency.onnx")
    _write(centre, {"places": places}, (2, 3), folder / "saliency_photo.onnx")
    _write(weighing, evidence, (2, 3), folder / "saliency_video.onnx")


def _write(network: nn.Module, inputs: dict[str, Tensor], free_axes: tuple[int, int], path: Path) -> None:
    buffer = io.BytesIO()
    axes = {name: {axis: f"{name}_{axis}" for axis in free_axes} for name in inputs if name != "states"}
    torch.onnx.export(
        network.eval(),
        tuple(inputs.values()),
        buffer,
        input_names=list(inputs),
        dynamic_axes=axes,
        opset_version=17,
        dynamo=False,
    )
    model = onnx.load_from_string(buffer.getvalue())
    _halve(model.graph)
    with replacing(path) as temporary:
        temporary.write_bytes(model.SerializeToString())


def _halve(graph: onnx.GraphProto) -> None:
    """Store large weights as float16. ONNX Runtime casts them back once, on loading."""
    for weight in graph.initializer:
        values, name = numpy_helper.to_array(weight), weight.name
        if values.dtype == np.float32 and values.size >= _SMALLEST_HALVED:
            weight.CopyFrom(numpy_helper.from_array(values.astype(np.float16), f"{name}.half"))
            graph.node.insert(0, helper.make_node("Cast", [weight.name], [name], to=onnx.TensorProto.FLOAT))
