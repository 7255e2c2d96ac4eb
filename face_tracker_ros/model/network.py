"""The learned model: a network that draws channels from a crop, and each point's patch in them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from face_tracker_ros.errors import InputError
from face_tracker_ros.model.archive import Layout, load_part, own_or_shipped
from face_tracker_ros.model.shape import EXPRESSION_MODES, SEARCHED

CROP_PX = 96
CROP_SPAN_M = 0.2
"""What training cuts. A model records its own; in format 1 it was always 0.2."""
STRIDE = 4
CELLS = CROP_PX // STRIDE
CHANNELS = 32
WINDOW = 5
"""A patch is matched against this many cells a side."""
VIEWS = 4
"""A patch is a blend of this many: by 1 and by the three coordinates of the camera's direction in the face frame."""
READINGS = 6
"""Read where a patch matches: a shift (2), the weights of `Solver.fit` (3, the outer two as logs), visibility."""
MAX_LOG_WEIGHT = 2.5
"""No point is believed to be placed more finely than the inverse of this weight, in pixels."""

# The network's summary of the whole crop, which places the patches.
FACENESS = 0
AXES = slice(1, 7)
"""The face's forward and up axes, seen along the ray through its centre. Neither unit nor orthogonal."""
SHIFT = slice(7, 9)
"""Of the head's centre, in crop widths."""
LOG_ZOOM = 9
LOG_ROTATION_SIGMA = 10
EXPRESSION = slice(11, 11 + EXPRESSION_MODES)
SUMMARY = EXPRESSION.stop

LOOKS = 64
"""The size of the vector that tells one person's looks from another's."""
LOOKS_LENGTH = 100.0
"""Its mean norm on training crops, many of which are spoiled."""

PROPOSAL_STRIDE = 8
PROPOSAL_WIDTHS_PX = (16, 32)
PROPOSAL_OUTPUTS = 6
"""For each cell: a score's logit, the shift to the head's centre in cells (2), log width, cos and sin of roll."""

LAYOUT: Layout = {
    "format_version": (),
    "graph": ("bytes",),
    "patches": (SEARCHED, VIEWS, CHANNELS),
    "readers": (SEARCHED, READINGS, CHANNELS + 1),
}

Inputs = dict[str, np.ndarray]
Network = Callable[..., Any]
"""A graph that is bound to one size of input, which is quicker. Each call overwrites the outputs of the last."""


class Graph:
    """An ONNX graph from a uint8 grey image, run on the calling thread alone."""

    def __init__(self, graph: np.ndarray, path: Path, trial: Inputs, outputs: list[tuple[int, ...]]) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(graph.tobytes(), options, ["CPUExecutionProvider"])
            self._outputs = [output.name for output in self._session.get_outputs()]
            self._trial = trial, self(**trial)
        except Exception as error:  # onnxruntime's errors share no narrower base.
            raise InputError(f"Cannot use the model file {path}: its network does not run: {error}") from error
        if (shapes := [output.shape for output in self._trial[1]]) != outputs:
            raise InputError(f"Cannot use the model file {path}: its network gives {shapes}, not {outputs}")

    def __call__(self, grey: np.ndarray, **others: np.ndarray) -> Any:
        return self._session.run(self._outputs, {"grey": grey, **others})

    def bound(self) -> Network:
        """The trial's arrays become its buffers."""
        from onnxruntime import OrtValue

        session, binding, (inputs, outputs) = self._session, self._session.io_binding(), self._trial
        for name, array in inputs.items():
            binding.bind_ortvalue_input(name, OrtValue.ortvalue_from_numpy(array))
        for name, array in zip(self._outputs, outputs, strict=True):
            binding.bind_ortvalue_output(name, OrtValue.ortvalue_from_numpy(array))

        def run(grey: np.ndarray, **others: np.ndarray) -> Any:
            inputs["grey"][...] = grey
            for name, array in others.items():
                inputs[name][...] = array
            session.run_with_iobinding(binding)
            inputs["grey"].fill(0)  # The network outlives the track.
            return outputs

        return run


@dataclass(frozen=True)
class PatchModel:
    network: Network
    """From a crop to its channels (row, column, channel) and its summary."""
    patches: np.ndarray
    readers: np.ndarray
    span_m: float
    """How much of a head a crop must show."""

    @classmethod
    def load(cls, folder: Path) -> "PatchModel":
        arrays = load_part(folder, "patches", LAYOUT)
        outputs: list[tuple[int, ...]] = [(CELLS, CELLS, CHANNELS), (SUMMARY,)]
        network = Graph(arrays["graph"], folder / "patches.npz", blank(CROP_PX, CROP_PX), outputs).bound()
        span_m = float(load_part(folder, "patches", {"span_m": ()})["span_m"]) if arrays["format_version"] > 1 else 0.2
        if not 0.05 < span_m < 1:
            raise InputError(f"Cannot use the model file {folder / 'patches.npz'}: no head fits 'span_m', {span_m:g}")
        return cls(network, arrays["patches"].astype(np.float32), arrays["readers"].astype(np.float32), span_m)


def blank(height: int, width: int) -> Inputs:
    return {"grey": np.zeros((height, width), np.uint8)}


def load_graph(folder: Path, part: str, trial: Inputs, outputs: list[tuple[int, ...]]) -> Graph:
    """A part that holds one network and nothing else."""
    return Graph(load_part(folder, part, {"graph": ("bytes",)})["graph"], folder / f"{part}.npz", trial, outputs)


def load_proposals(folder: Path) -> Graph:
    """From an image of any size to (row, column, `PROPOSAL_OUTPUTS`)."""
    return load_graph(folder, "proposals", blank(PROPOSAL_STRIDE, PROPOSAL_STRIDE), [(1, 1, PROPOSAL_OUTPUTS)])


def load_looks(folder: Path) -> Graph:
    """From a head's crop to a vector whose direction is the person's, and whose length says how sure that is."""
    return load_graph(own_or_shipped(folder, "looks"), "looks", blank(CROP_PX, CROP_PX), [(LOOKS,)])
