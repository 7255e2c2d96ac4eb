"""Loads a model folder's 8-bit networks back, so that training can go on from them."""

from pathlib import Path

import numpy as np
import onnx
import torch
from onnx.numpy_helper import to_array
from torch import Tensor, nn

from face_tracker_ros.errors import InputError
from face_tracker_ros.model.archive import load_part

KERNEL_RMS = 0.08
"""About where the optimiser's steps and its weight decay balance."""


def restore(network: nn.Module, folder: Path, part: str, *examples: Tensor) -> None:
    """Afterwards the network computes what the part's graph does, but for the rounding of activations.

    A graph has each batch normalisation folded into its convolution. They are parted again, with the statistics of
    `examples`.
    """
    graph = onnx.load_from_string(load_part(folder, part, {"graph": ("bytes",)})["graph"].tobytes()).graph
    modules, biases = dict(network.named_modules()), {}
    layers = {name: layer for name, layer in modules.items() if isinstance(layer, nn.Conv2d | nn.Linear)}
    stored = _layers(graph)
    if {name: weight.shape for name, weight, _ in stored} != {name: it.weight.shape for name, it in layers.items()}:
        raise InputError(f"Cannot train on from {folder / part}.npz: its network has other layers than a build makes")
    with torch.no_grad():
        for name, weight, bias in stored:
            layer = layers[name]
            layer.weight.copy_(weight)
            if layer.bias is None:
                biases[layer] = modules[name.removesuffix("0") + "1"], bias
            else:
                layer.bias.copy_(bias)

        def unfold(layer: nn.Module, _: tuple, output: Tensor) -> Tensor:
            assert isinstance(layer, nn.Conv2d)
            norm, bias = biases[layer]
            assert isinstance(norm, nn.BatchNorm2d) and norm.running_mean is not None and norm.running_var is not None
            gain = KERNEL_RMS / layer.weight.square().mean((1, 2, 3)).sqrt().clamp(min=1e-6)
            layer.weight.mul_(gain[:, None, None, None])
            output = output * gain[:, None, None]
            variance, mean = torch.var_mean(output, (0, 2, 3))
            norm.running_mean.copy_(mean)
            norm.running_var.copy_(variance)
            norm.weight.copy_((variance + norm.eps).sqrt() / gain)
            norm.bias.copy_(bias.to(mean.device) + mean / gain)
            return output

        hooks = [layer.register_forward_hook(unfold) for layer in biases]
        network.eval()(*examples)
    for hook in hooks:
        hook.remove()
    network.train()


def _layers(graph: onnx.GraphProto) -> list[tuple[str, Tensor, Tensor]]:
    """Each convolution's and linear layer's module name, weights and bias."""
    values = {array.name: to_array(array) for array in graph.initializer}
    for node in graph.node:
        if node.op_type == "DequantizeLinear" and node.input[0] in values:
            levels, scale, zero = (values[name].astype(np.float32).T for name in node.input)
            values[node.output[0]] = ((levels - zero) * scale).T
    return [
        (_module_name(node.name), *(torch.tensor(values[name]) for name in node.input[1:]))  # type: ignore[misc]
        for node in graph.node
        if node.op_type in ("Conv", "Gemm")
    ]


def _module_name(node: str) -> str:
    """The exporter writes `down4.1.branch.0` as `/network/down4/down4.1/branch/branch.0/Conv`."""
    scopes = node.split("/")[2:-1]
    return ".".join(
        scope for scope, inner in zip(scopes, [*scopes[1:], ""], strict=True) if not inner.startswith(f"{scope}.")
    )
