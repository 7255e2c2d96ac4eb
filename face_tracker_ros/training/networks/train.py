"""The optimiser and the loop of training, with checkpoints."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import click
import torch
from torch import nn

from face_tracker_ros.files import replacing
from face_tracker_ros.training.examples.pool import Pool
from face_tracker_ros.training.networks.layers import has_bfloat16
from face_tracker_ros.training.networks.losses import Figures
from face_tracker_ros.training.networks.tasks import Task

WEIGHT_DECAY = 0.04
REPORT_S = 60


class Optimiser:
    """Muon (Jordan et al., 2024) for the hidden convolutions, and Adam for the rest, at one rate."""

    def __init__(self, networks: nn.Module, device: torch.device) -> None:
        self.rate = torch.zeros((), device=device)
        named = dict(networks.named_parameters())
        hidden = [name for name, value in named.items() if value.ndim == 4 and not ("stem" in name or "summ" in name)]
        self._kernels = [named.pop(name) for name in hidden]
        self._momenta = [torch.zeros_like(kernel) for kernel in self._kernels]
        self._precision = torch.bfloat16 if has_bfloat16(device) else torch.float32
        on_gpu = device.type == "cuda"
        self._adam = torch.optim.Adam(named.values(), self.rate, (0.9, 0.99), capturable=on_gpu, fused=on_gpu)

    @torch.no_grad()
    def step(self) -> None:
        self._adam.step()
        for kernel, momentum in zip(self._kernels, self._momenta, strict=True):
            assert kernel.grad is not None
            update = kernel.grad.lerp(momentum.lerp_(kernel.grad, 0.05), 0.95).flatten(1).to(self._precision)
            update = update / (update.norm() + 1e-7)
            for _ in range(5):
                gram = update @ update.T
                update = torch.addmm(
                    update, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), update, beta=3.4445
                )
            pull = torch.add(WEIGHT_DECAY * kernel, update.view(kernel.shape), alpha=0.2 * max(update.shape) ** 0.5)
            kernel.addcmul_(pull, self.rate, value=-1)


def replayed(step: Callable[[], None]) -> Callable[[], None]:
    """The step as a CUDA graph. Launching its many small kernels one by one takes longer than running them."""
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            step()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return graph.replay


class Schedule(NamedTuple):
    steps: int
    batch: int
    peak_rate: float
    minutes: float | None = None
    """With these, the rate follows the clock and no step waits for renders, so the run is not repeatable."""


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def train(task: Task, pool: Pool, checkpoint: Path, schedule: Schedule) -> None:
    """Go on from `checkpoint` if it exists, else from the task's weights as they are."""
    networks, (steps, batch, peak_rate, minutes) = task.networks, schedule
    device, done, progress = next(networks.parameters()).device, 0, 0.0
    if checkpoint.exists():
        saved = torch.load(checkpoint, device)
        networks.load_state_dict(saved["weights"])
        done, progress = saved["steps"], saved["progress"]
    if progress >= 1:
        return
    torch.manual_seed(torch.initial_seed() + done)
    torch.backends.cudnn.benchmark = True
    torch.set_float32_matmul_precision("high")
    networks.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser, objectives = Optimiser(networks, device), task.objectives(batch)
    figures: Figures = {}

    # On a GPU the objectives run side by side, since no two share a network.
    backend = torch.get_device_module(device)
    streams = [backend.Stream() for _ in objectives]

    def step() -> None:
        networks.zero_grad()
        for objective, stream in zip(objectives, streams, strict=True):
            stream.wait_stream(backend.current_stream())
            with backend.stream(stream):
                loss, measured = objective(networks)
                loss.backward()
                for name, value in measured.items():
                    figures.setdefault(name, value.detach().clone()).lerp_(value.detach(), 0.01)
        for stream in streams:
            backend.current_stream().wait_stream(stream)
        torch.nn.utils.clip_grad_norm_(networks.parameters(), 20)
        optimiser.step()

    began = reported = time.monotonic()
    run = replayed(step) if device.type == "cuda" else step
    resumed_steps, resumed_progress = done, progress
    while progress < 1:
        optimiser.rate.fill_(peak_rate * min((done - resumed_steps + 1) / 200, 1, 0.003 + (1 - progress) / 0.8))
        run()
        done, now = done + 1, time.monotonic()
        progress = max(done / steps, resumed_progress + (now - began) / (60 * minutes) if minutes else 0)
        if minutes or done % task.steps_per_lot == 0:
            pool.refresh(wait=not minutes)
        if now - reported > REPORT_S or progress >= 1:
            reported, report = now, ", ".join(f"{name} {value:.3f}" for name, value in figures.items())
            click.echo(f"step {done}, {now - began:.0f} s, {pool.received} lots: {report}")
            with replacing(checkpoint) as draft:
                torch.save({"weights": networks.state_dict(), "steps": done, "progress": progress}, draft)
