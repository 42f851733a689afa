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
from attention_viewer.saliency.learned.views import SMOOTH_TERMS

from .backbone import Backbone
from .outputs import Outputs
from .small import Small
from .weighing import Weighing

_SMALLEST_HALVED = 1024
_BLOCK = 64
"""The backbone's weights are stored as bytes, with one scale for this many."""


class _Large(nn.Module):
    def __init__(self, head: nn.Module) -> None:
        super().__init__()
        self.backbone, self.head = Backbone(), head

    def forward(self, view: Tensor) -> Outputs:
        return self.head(view, self.backbone(view))


class _Answering(nn.Module):
    """Takes bytes with channels last, as OpenCV has them, and gives the fields of `Answer`."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, view: Tensor) -> tuple[Tensor, ...]:
        looks, priors, design, features = self.network(view.permute(0, 3, 1, 2).float())
        return looks - looks.mean(dim=(2, 3), keepdim=True), priors, design.sigmoid(), features


def export_large(head: nn.Module, folder: Path) -> None:
    view = torch.zeros(1, 224, 280, 3, dtype=torch.uint8)
    _write(_Answering(_Large(head)), {"view": view}, (1, 2), folder / "saliency_large.onnx")


def export_small(net: Small, folder: Path) -> None:
    plain = Small()
    plain.load_state_dict(net.state_dict())
    for module in list(plain.modules()):
        if parametrize.is_parametrized(module):
            parametrize.remove_parametrizations(module, "weight")
    view = torch.zeros(1, 256, 320, 3, dtype=torch.uint8)
    _write(_Answering(plain), {"view": view}, (1, 2), folder / "saliency_small.onnx")


def export_weighing(weighing: Weighing, folder: Path) -> None:
    evidence = {
        "looks": torch.zeros(1, 2, 64, 80),
        "prior": torch.zeros(1, 1, 32, 40),
        "motion": torch.zeros(1, MAPS, 32, 40),
        "states": torch.zeros(1, STATES + 1, 1, 1),
        "places": torch.zeros(1, SMOOTH_TERMS, 32, 40),
    }
    _write(weighing, evidence, (2, 3), folder / "saliency_motion.onnx")


@torch.no_grad()
def _write(network: nn.Module, inputs: dict[str, Tensor], free_axes: tuple[int, int], path: Path) -> None:
    buffer = io.BytesIO()
    axes = {name: {axis: f"{name}_{axis}" for axis in free_axes} for name in inputs if name != "states"}
    torch.onnx.export(
        network.eval(),
        tuple(inputs.values()),
        buffer,
        input_names=list(inputs),
        dynamic_axes=axes,
        opset_version=20,
        dynamo=False,
    )
    model = onnx.load_from_string(buffer.getvalue())
    _shrink(model.graph)
    with replacing(path) as temporary:
        temporary.write_bytes(model.SerializeToString())


def _shrink(graph: onnx.GraphProto) -> None:
    """Store weights in fewer bits. ONNX Runtime widens them once, on loading, and computes in float32.

    So no processor needs instructions for small integers, and all give the same answers.
    """
    users = {name: node.name for node in graph.node for name in node.input}
    for weight in list(graph.initializer):
        values, name = numpy_helper.to_array(weight), weight.name
        if values.dtype != np.float32 or values.size < _SMALLEST_HALVED:
            continue
        if values.ndim != 2 or "/backbone/" not in users[name]:
            stored = {"half": values.astype(np.float16)}
            nodes = [helper.make_node("Cast", [f"{name}.half"], [name], to=onnx.TensorProto.FLOAT)]
        else:
            blocks = values.reshape(-1, _BLOCK, values.shape[1])
            scales = np.abs(blocks).max(axis=1, keepdims=True) / 127 + np.float32(1e-12)
            stored = {
                "bytes": np.rint(blocks / scales).astype(np.int8),
                "scales": scales,
                "shape": np.array(values.shape),
            }
            nodes = [
                helper.make_node("Cast", [f"{name}.bytes"], [f"{name}.wide"], to=onnx.TensorProto.FLOAT),
                helper.make_node("Mul", [f"{name}.wide", f"{name}.scales"], [f"{name}.blocks"]),
                helper.make_node("Reshape", [f"{name}.blocks", f"{name}.shape"], [name]),
            ]
        graph.initializer.remove(weight)
        graph.initializer.extend(
            numpy_helper.from_array(each, f"{name}.{part}") for part, each in stored.items()
        )
        for node in reversed(nodes):
            graph.node.insert(0, node)
