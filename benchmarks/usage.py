"""What another process uses, as Linux counts it."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

_GO_BETWEEN = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
    "used = resource.getrusage(resource.RUSAGE_CHILDREN); print(used.ru_utime + used.ru_stime, used.ru_maxrss)"
)
"""A child's peak memory starts at its parent's, so a command is started by a Python that holds nothing."""


class Usage(NamedTuple):
    wall_s: float
    cpu_s: float
    """Of the process and all its descendants."""
    peak_mb: float
    """Of the largest among them."""
    printed: float = 0.0
    """The sum of the numbers that it printed."""


def usage_of(command: Sequence[str | Path]) -> Usage:
    """Run the command to its end."""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # As `face-tracker` sets it for itself.
    start_s = time.perf_counter()
    run = subprocess.run([sys.executable, "-c", _GO_BETWEEN, *command], capture_output=True, text=True, env=environment)
    if run.returncode:
        raise SystemExit(run.stderr)
    *printed, cpu_s, peak_kib = map(float, run.stdout.split())
    return Usage(time.perf_counter() - start_s, cpu_s, peak_kib * 1.024 / 1000, sum(printed))


def cpu_s(pid: int) -> float:
    """Of all its threads. The clock's id is the one that `clock_getcpuclockid` gives."""
    return time.clock_gettime(~pid << 3 | 2)


def memory_mb(pid: int, field: str = "VmRSS") -> float:
    """Resident, shared-memory segments included. `VmHWM` is the peak."""
    return int(re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) * 1024 / 1e6
