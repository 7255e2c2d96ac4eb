"""Proposes faces at poses that the cascades cannot see."""

import math
from pathlib import Path

import numpy as np

from face_tracker_ros.model.network import PROPOSAL_STRIDE, PROPOSAL_WIDTHS_PX, load_proposals

MIN_LOGIT = -1.5
MAX_PROPOSALS = 32


class ProposalNetwork:
    def __init__(self, folder: Path) -> None:
        self._network = load_proposals(folder)

    def propose(self, grey: np.ndarray) -> np.ndarray:
        """Rows of score, x, y, width and roll, best first, for faces of `PROPOSAL_WIDTHS_PX`."""
        (cells,) = self._network(grey)
        logits = cells[..., 0].ravel()
        candidates = np.flatnonzero(logits > MIN_LOGIT)
        found: list[tuple[float, ...]] = []
        for index in candidates[np.argsort(-logits[candidates], kind="stable")].tolist():
            row, column = divmod(index, cells.shape[1])
            logit, right, down, log_width, cos, sin = cells[row, column].tolist()
            x, y = ((cell + 0.5) * PROPOSAL_STRIDE - 0.5 for cell in (column + right, row + down))
            if all(math.hypot(x - other[1], y - other[2]) > 0.6 * other[3] for other in found):
                width = PROPOSAL_WIDTHS_PX[0] * math.exp(log_width)
                found.append((1 / (1 + math.exp(-logit)), x, y, width, math.atan2(sin, cos)))
            if len(found) == MAX_PROPOSALS:
                break
        return np.array(found).reshape(-1, 5)
