"""Which networks train together, on what, and which parts of a model they become."""

from pathlib import Path
from typing import Any, Protocol

import torch
from torch import Tensor, nn

from face_tracker_ros.model import closeups, eyes, network
from face_tracker_ros.model.archive import load_part, save_part
from face_tracker_ros.model.shape import ShapeModel
from face_tracker_ros.training.examples.pool import Pool
from face_tracker_ros.training.examples.randomness import BatchRandom
from face_tracker_ros.training.networks.closeups import CloseUpNetwork, CloseUpObjective
from face_tracker_ros.training.networks.export import quantised
from face_tracker_ros.training.networks.eyes import EyeNetwork, EyeObjective
from face_tracker_ros.training.networks.looks import LooksNetwork, LooksObjective
from face_tracker_ros.training.networks.losses import Objective
from face_tracker_ros.training.networks.own_gazes import OwnGazes
from face_tracker_ros.training.networks.patches import ChannelNetwork, PatchBank, PatchObjective
from face_tracker_ros.training.networks.proposals import ProposalNetwork, ProposalObjective
from face_tracker_ros.training.networks.restore import restore

CALIBRATION_CROPS = 256


class Task(Protocol):
    networks: nn.Module
    steps_per_lot: int
    """How often a lot of renders is replaced."""

    def objectives(self, batch: int) -> list[Objective]: ...

    def restore(self, model: Path) -> None:
        """Take the weights of a model folder."""

    def export(self, model: Path) -> None: ...


class HeadNetworks(nn.Module):
    def __init__(self, shape: ShapeModel, people: int) -> None:
        super().__init__()
        self.channels, self.bank, self.proposals = ChannelNetwork(), PatchBank(), ProposalNetwork()
        self.closeups, self.looks = CloseUpNetwork(shape), LooksNetwork()
        self.people = nn.Parameter(0.05 * torch.randn(people, network.LOOKS))


class HeadTask:
    """Every network that sees crops of whole heads, or of their lips."""

    steps_per_lot = 3

    def __init__(self, pool: Pool, shape: ShapeModel) -> None:
        self._pool, self._shape, self._device = pool, shape, pool.tiles[0].device
        self.networks: Any = HeadNetworks(shape, int(pool.tiles[-1].max()) + 1).to(self._device)

    def objectives(self, batch: int) -> list[Any]:
        kinds = (
            (PatchObjective, batch),
            (ProposalObjective, batch // 4),
            (CloseUpObjective, batch // 2),
            (LooksObjective, batch * 3 // 4),
        )
        return [kind(self._pool, self._shape, BatchRandom(count, self._device)) for kind, count in kinds]

    def restore(self, model: Path) -> None:
        for name, (module, examples) in self._parts().items():
            if (model / f"{name}.npz").exists():
                restore(module, model, name, examples)
        bank = load_part(model, "patches", network.LAYOUT)
        self.networks.bank.load_state_dict({name: torch.tensor(bank[name]) for name in ("patches", "readers")})

    def export(self, model: Path) -> None:
        bank = {name: value.detach().half().cpu().numpy() for name, value in self.networks.bank.named_parameters()}
        for name, (module, examples) in self._parts().items():
            rest = {}
            if name == "closeups":
                examples = examples.reshape(-1, 1, 2 * closeups.SIZE_PX, closeups.SIZE_PX)
            elif isinstance(module, LooksNetwork):
                module.standardise(examples)
            elif name == "patches":
                rest = {**bank, "span_m": network.CROP_SPAN_M}
            save_part(model, name, {"graph": quantised(module, examples, any_size=name == "proposals"), **rest})

    def _parts(self) -> dict[str, tuple[nn.Module, Tensor]]:
        """By the name of each part of a model: its network, and crops such as it will see."""
        modules = {"patches": "channels", "proposals": "proposals", "closeups": "closeups", "looks": "looks"}
        return {
            part: (getattr(self.networks, module), objective.examples())
            for (part, module), objective in zip(modules.items(), self.objectives(CALIBRATION_CROPS), strict=False)
        }


class AdaptationTask(HeadTask):
    """A few people's images cannot teach how people differ, so the looks network stays as it is."""

    def __init__(self, pool: Pool, shape: ShapeModel) -> None:
        super().__init__(pool, shape)
        del self.networks.looks, self.networks.people

    def objectives(self, batch: int) -> list[Any]:
        return super().objectives(batch)[:-1]


class EyeTask:
    steps_per_lot = 2

    def __init__(self, pool: Pool, self_taught: bool = False) -> None:
        """If `self_taught`, the restored network labels the gaze in the photographs."""
        self._pool, self._device, self._self_taught = pool, pool.tiles[0].device, self_taught
        self.networks: Any = EyeNetwork().to(self._device)
        self._own_gazes = OwnGazes(pool)

    def objectives(self, batch: int) -> list[Any]:
        return [EyeObjective(self._pool, BatchRandom(batch, self._device))]

    def restore(self, model: Path) -> None:
        restore(self.networks, model, "eyes", *self._examples())
        if self._self_taught:
            self._own_gazes.label(self.networks)

    def export(self, model: Path) -> None:
        self.networks.shift_gaze(-self._own_gazes.offset(self.networks))
        grey, facing = self._examples()
        stacked = grey.reshape(-1, 1, 2 * eyes.HEIGHT_PX, eyes.WIDTH_PX)
        save_part(model, "eyes", {"graph": quantised(self.networks, stacked, facing=facing.view(-1, 2, 2))})

    def _examples(self) -> tuple[Tensor, Tensor]:
        return self.objectives(2 * CALIBRATION_CROPS)[0].crops()[:2]
