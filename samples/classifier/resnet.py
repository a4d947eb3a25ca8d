"""Turns the weights of a bottleneck ResNet, as Hugging Face stores them, into the ONNX model that OpenCV reads."""

from pathlib import Path
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

SIDE = 224
EPSILON = 1e-5


class Graph:
    def __init__(self, weights: dict[str, np.ndarray]) -> None:
        self.weights = weights
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, values: np.ndarray) -> str:
        self.constants.append(numpy_helper.from_array(values, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def add(self, operation: str, *inputs: str, **attributes: Any) -> str:
        output = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operation, inputs, [output], **attributes))
        return output

    def convolve(self, value: str, layer: str, stride: int = 1) -> str:
        """A convolution with its batch normalisation folded in."""
        filters = self.weights[f"{layer}.convolution.weight"]
        gain, bias, mean, variance = (
            self.weights[f"{layer}.normalization.{name}"] for name in ("weight", "bias", "running_mean", "running_var")
        )
        scale = gain / np.sqrt(variance + EPSILON)
        side = filters.shape[-1]
        inputs = value, self.constant(filters * scale[:, None, None, None]), self.constant(bias - mean * scale)
        return self.add("Conv", *inputs, kernel_shape=[side] * 2, strides=[stride] * 2, pads=[side // 2] * 4)

    def bottleneck(self, value: str, block: str, stride: int) -> str:
        inner = self.add("Relu", self.convolve(value, f"{block}.layer.0"))
        inner = self.add("Relu", self.convolve(inner, f"{block}.layer.1", stride))
        inner = self.convolve(inner, f"{block}.layer.2")
        if f"{block}.shortcut.convolution.weight" in self.weights:
            value = self.convolve(value, f"{block}.shortcut", stride)
        return self.add("Relu", self.add("Add", inner, value))


def resnet_as_onnx(config: dict[str, Any], weights: Path) -> bytes:
    if config.get("layer_type") != "bottleneck":
        raise SystemExit("The model is not a ResNet with bottleneck layers")
    graph = Graph(load_file(weights))
    value = graph.add("Relu", graph.convolve("picture", "resnet.embedder.embedder", stride=2))
    value = graph.add("MaxPool", value, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, depth in enumerate(config["depths"]):
        for layer in range(depth):
            stride = 2 if stage > 0 and layer == 0 else 1
            value = graph.bottleneck(value, f"resnet.encoder.stages.{stage}.layers.{layer}", stride)
    value = graph.add("Flatten", graph.add("GlobalAveragePool", value))
    matrix, bias = (graph.constant(graph.weights[f"classifier.1.{name}"]) for name in ("weight", "bias"))
    value = graph.add("Softmax", graph.add("Gemm", value, matrix, bias, transB=1), axis=1)

    picture = helper.make_tensor_value_info("picture", TensorProto.FLOAT, [1, 3, SIDE, SIDE])
    chances = helper.make_tensor_value_info(value, TensorProto.FLOAT, [1, len(config["id2label"])])
    whole = helper.make_graph(graph.nodes, "resnet", [picture], [chances], graph.constants)
    return helper.make_model(whole, opset_imports=[helper.make_opsetid("", 11)]).SerializeToString()
