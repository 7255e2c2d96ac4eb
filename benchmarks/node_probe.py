"""What another process has used, as Linux counts it."""

import re
import time
from pathlib import Path


def cpu_s(pid: int) -> float:
    """Of all its threads. The clock's id is the one that `clock_getcpuclockid` gives."""
    return time.clock_gettime(~pid << 3 | 2)


def memory_mb(pid: int, field: str = "VmRSS") -> float:
    """Resident, shared-memory segments included. `VmHWM` is the peak."""
    return int(re.findall(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) * 1024 / 1e6
