"""Small ONNX files that stand for a user's own saliency model."""

import onnx
from onnx import TensorProto, helper


def red_model(path, shape=(1, 3, "height", "width"), kind=TensorProto.FLOAT, power=8.0, negate=False):
    """Its map is the red channel raised to `power`."""
    axis = 1 if shape[1] == 3 else 3
    nodes = [
        helper.make_node("Cast", ["image"], ["pixels"], to=TensorProto.FLOAT),
        helper.make_node("Gather", ["pixels", "first"], ["red"], axis=axis),
        helper.make_node("Pow", ["red", "power"], ["raised"]),
        helper.make_node("Neg" if negate else "Identity", ["raised"], ["map"]),
    ]
    constants = [
        helper.make_tensor("first", TensorProto.INT64, [1], [0]),
        helper.make_tensor("power", TensorProto.FLOAT, [], [power]),
    ]
    graph = helper.make_graph(
        nodes,
        "red",
        [helper.make_tensor_value_info("image", kind, shape)],
        [helper.make_tensor_value_info("map", TensorProto.FLOAT, None)],
        constants,
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]), path)
    return path


def red(image):
    return (image[..., 0] / 255) ** 8
