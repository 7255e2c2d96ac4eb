"""Turns a network into an ONNX graph with 8-bit convolutions."""

import copy
import re
import tempfile
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from torch import Tensor, nn

OPSET = 13
"""Old enough for the onnxruntime that goes with Humble's NumPy."""
HIDDEN_LAYERS = r"/(down|merge|up|gist|body)\d*/"


class OneImage(nn.Module):
    """From a uint8 image to outputs without a batch axis."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, grey: Tensor, *others: Tensor) -> tuple[Tensor, ...]:
        outputs = self.network(grey.float().view(1, 1, *grey.shape), *others)
        return tuple(output.squeeze(0) for output in (outputs if isinstance(outputs, tuple) else [outputs]))


class Examples(quantization.CalibrationDataReader):
    def __init__(self, inputs: dict[str, Tensor]) -> None:
        rows = zip(*(values.numpy() for values in inputs.values()), strict=True)
        self._feeds = (dict(zip(inputs, row, strict=True)) for row in rows)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._feeds, None)


def quantised(network: nn.Module, examples: Tensor, any_size: bool = False, **others: Tensor) -> np.ndarray:
    """The graph's bytes. Weights keep to 7 bits, which processors without VNNI need to add without overflow."""
    network = copy.deepcopy(network).cpu()
    inputs = {name: values.cpu() for name, values in {"grey": examples[:, 0].byte(), **others}.items()}
    free_axes = {0: "height", 1: "width"} if any_size else {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "graph.onnx")
        torch.onnx.export(
            OneImage(network).eval(), tuple(values[0] for values in inputs.values()), path,
            input_names=list(inputs), dynamic_axes={"grey": free_axes}, opset_version=OPSET, dynamo=False,
        )  # fmt: skip
        nodes = [node.name for node in onnx.load(path).graph.node]
        quantization.quantize_static(
            path, path, Examples(inputs),
            nodes_to_quantize=[name for name in nodes if re.search(HIDDEN_LAYERS, name)],
            activation_type=quantization.QuantType.QUInt8, per_channel=True, reduce_range=True,
        )  # fmt: skip
        model = onnx.load(path)
    # The quantiser folds each cap into a range, and leaves its two constants behind.
    used = {name for node in model.graph.node for name in node.input}
    for node in [node for node in model.graph.node if node.op_type == "Constant" and node.output[0] not in used]:
        model.graph.node.remove(node)
    return np.frombuffer(model.SerializeToString(), np.uint8)
