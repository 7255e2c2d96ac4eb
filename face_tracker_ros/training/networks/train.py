"""One course of training, from a pack to a checkpoint."""

import time
from collections.abc import Callable
from pathlib import Path

import click
import torch
from torch import Tensor, nn

from face_tracker_ros.files import replacing
from face_tracker_ros.model.archive import SHIPPED
from face_tracker_ros.model.shape import ShapeModel
from face_tracker_ros.training.examples.pack import Pack
from face_tracker_ros.training.examples.pool import Pool
from face_tracker_ros.training.networks.tasks import Course

WEIGHT_DECAY = 0.04
STEPS_PER_REPORT = 2000


class Optimiser:
    """Muon (Jordan et al., 2024) for the hidden convolutions, and Adam for the rest, at one rate."""

    def __init__(self, networks: nn.Module, device: torch.device) -> None:
        self.rate = torch.zeros((), device=device)
        named = dict(networks.named_parameters())
        hidden = [name for name, value in named.items() if value.ndim == 4 and not ("stem" in name or "summ" in name)]
        self._kernels = [named.pop(name) for name in hidden]
        self._momenta = [torch.zeros_like(kernel) for kernel in self._kernels]
        on_gpu = device.type == "cuda"
        self._adam = torch.optim.Adam(named.values(), self.rate, (0.9, 0.99), capturable=on_gpu, fused=on_gpu)

    @torch.no_grad()
    def step(self) -> None:
        self._adam.step()
        for kernel, momentum in zip(self._kernels, self._momenta, strict=True):
            assert kernel.grad is not None
            update = kernel.grad.lerp(momentum.lerp_(kernel.grad, 0.05), 0.95).flatten(1).bfloat16()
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


def train(
    course: Course,
    pack: Path,
    checkpoint: Path,
    steps: int,
    *,
    start: Path | None = None,
    model: Path = SHIPPED,
    seed: int = 0,
    batch: int = 768,
    minutes: float | None = None,
) -> None:
    """Go on from `checkpoint` if it exists, else from the weights in `start`.

    With `minutes`, the schedule follows the clock and never waits for renders, so the run is not repeatable.
    """
    began = time.monotonic()
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    torch.manual_seed(seed)
    shape = ShapeModel.load(model)
    networks, done = course.networks(shape), 0
    if source := checkpoint if checkpoint.exists() else start:
        saved = torch.load(source, "cpu")
        networks.load_state_dict(saved["weights"])
        done = saved["steps"] if source == checkpoint else 0
    if done >= steps:
        return
    torch.manual_seed(seed + done)
    torch.backends.cudnn.benchmark = True
    torch.set_float32_matmul_precision("high")
    pool = Pool(Pack(pack), shape, seed + done, max(batch, 16), course.diet, device)
    networks.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = Optimiser(networks, device)
    lessons = course.lessons(pool, shape, batch, device)
    figures: dict[str, Tensor] = {}

    def step() -> None:
        networks.zero_grad()
        for lesson in lessons:
            loss, measured = lesson(networks)
            loss.backward()
            for name, value in measured.items():
                figures.setdefault(name, value.detach().clone()).lerp_(value.detach(), 0.01)
        torch.nn.utils.clip_grad_norm_(networks.parameters(), 20)
        optimiser.step()

    run = replayed(step) if device.type == "cuda" else step
    ready, resumed, progress = time.monotonic(), done, 0.0
    try:
        while progress < 1:
            share = min((done - resumed + 1) / 200, 1, 0.003 + (1 - done / steps) / 0.8)
            if minutes:
                progress = (time.monotonic() - ready) / (60 * minutes - (ready - began))
                share = min(share, max(0.003, (1 - progress) / 0.8))
            optimiser.rate.fill_(course.peak_rate * share)
            run()
            done += 1
            progress = max(progress, done / steps)
            if minutes or done % course.steps_per_lot == 0:
                pool.refresh(wait=not minutes)
            if done % STEPS_PER_REPORT == 0 or progress >= 1:
                report = ", ".join(f"{name} {value:.3f}" for name, value in figures.items())
                click.echo(f"step {done}, {time.monotonic() - began:.0f} s, {pool.received} lots: {report}")
                with replacing(checkpoint) as draft:
                    torch.save({"weights": networks.state_dict(), "steps": steps if progress >= 1 else done}, draft)
    finally:
        pool.close()
