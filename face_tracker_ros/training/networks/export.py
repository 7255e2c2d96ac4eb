"""Turns a checkpoint into the model's learned parts, with 8-bit convolutions."""

import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from torch import Tensor, nn

from face_tracker_ros.model.archive import save_part
from face_tracker_ros.model.closeups import CROPS, SIZE_PX
from face_tracker_ros.model.shape import ShapeModel
from face_tracker_ros.training.examples.augment import Dice
from face_tracker_ros.training.examples.pack import Pack
from face_tracker_ros.training.examples.pool import Pool
from face_tracker_ros.training.networks.closeups import CloseUpLesson
from face_tracker_ros.training.networks.losses import PatchLesson, ProposalLesson
from face_tracker_ros.training.networks.tasks import CLOSE_UPS, PATCHES, Course

OPSET = 13
"""Old enough for the onnxruntime that goes with Humble's NumPy."""
CALIBRATION_CROPS = 256
HIDDEN_LAYERS = r"/(down|merge|up|gist|body)\d*/"


class OneImage(nn.Module):
    """From a uint8 image to outputs without a batch axis."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, grey: Tensor) -> tuple[Tensor, ...]:
        outputs = self.network(grey.float().view(1, 1, *grey.shape))
        return tuple(output.squeeze(0) for output in (outputs if isinstance(outputs, tuple) else [outputs]))


class Examples(quantization.CalibrationDataReader):
    def __init__(self, images: Tensor) -> None:
        self._feeds = ({"grey": image[0].byte().numpy()} for image in images)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._feeds, None)


def export_patches(checkpoint: Path, pack: Path, out: Path) -> None:
    networks, pool, shape, dice = _trained(PATCHES, checkpoint, pack, out)
    bank = {name: value.detach().half().numpy() for name, value in networks.bank.named_parameters()}
    crops, scenes = PatchLesson(pool, shape, dice).crops()[0].grey, ProposalLesson(pool, shape, dice).crops()[0].grey
    save_part(out, "patches", {"graph": quantised(networks.channels, crops, {}), **bank})
    save_part(out, "proposals", {"graph": quantised(networks.proposals, scenes, {0: "height", 1: "width"})})


def export_closeups(checkpoint: Path, pack: Path, out: Path) -> None:
    networks, pool, shape, dice = _trained(CLOSE_UPS, checkpoint, pack, out)
    stacks = CloseUpLesson(pool, shape, dice).crops().grey.reshape(-1, 1, CROPS * SIZE_PX, SIZE_PX)
    save_part(out, "closeups", {"graph": quantised(networks, stacks, {})})


def _trained(course: Course, checkpoint: Path, pack: Path, model: Path) -> tuple[Any, Pool, ShapeModel, Dice]:
    """The networks, and the means to cut examples that set their ranges."""
    shape, dice = ShapeModel.load(model), Dice(CALIBRATION_CROPS, torch.device("cpu"))
    networks = course.networks(shape).eval()
    networks.load_state_dict(torch.load(checkpoint, "cpu")["weights"])
    torch.manual_seed(0)
    pool = Pool(Pack(pack), shape, 0, 64, course.diet, dice.device)
    pool.close()
    return networks, pool, shape, dice


def quantised(network: nn.Module, examples: Tensor, free_axes: dict[int, str]) -> np.ndarray:
    """The graph's bytes. Weights keep to 7 bits, which processors without VNNI need to add without overflow."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "graph.onnx")
        torch.onnx.export(
            OneImage(network).eval(), (examples[0, 0].byte(),), path,
            input_names=["grey"], dynamic_axes={"grey": free_axes}, opset_version=OPSET, dynamo=False,
        )  # fmt: skip
        nodes = [node.name for node in onnx.load(path).graph.node]
        quantization.quantize_static(
            path, path, Examples(examples),
            nodes_to_quantize=[name for name in nodes if re.search(HIDDEN_LAYERS, name)],
            activation_type=quantization.QuantType.QUInt8, per_channel=True, reduce_range=True,
        )  # fmt: skip
        model = onnx.load(path)
    # The quantiser folds each cap into a range, and leaves its two constants behind.
    used = {name for node in model.graph.node for name in node.input}
    for node in [node for node in model.graph.node if node.op_type == "Constant" and node.output[0] not in used]:
        model.graph.node.remove(node)
    return np.frombuffer(model.SerializeToString(), np.uint8)
