"""Runs a command, and reports what it used."""

import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Usage:
    status: int
    errors: str
    seconds: float
    peak_mib: float
    read_mib: float


def measure(command: list[str | Path], folder: Path) -> Usage:
    """The command gets an index of its own, in `folder`."""
    # A child of this process would start with this one's peak; one of GNU time's does not.
    with tempfile.NamedTemporaryFile("r") as peak, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        child = subprocess.Popen(
            ["time", "--quiet", "--format=%M", f"--output={peak.name}", *command],
            cwd=folder,
            env={**os.environ, "XDG_CACHE_HOME": str(folder / "cache")},
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        seconds = time.perf_counter() - start
        read = int(Path(f"/proc/{child.pid}/io").read_text().split()[1])
        errors.seek(0)
        return Usage(child.wait(), errors.read(), seconds, int(peak.read()) / 1024, read / 2**20)
