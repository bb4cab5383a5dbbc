"""The hardware and the software that a run used."""

import platform
import tempfile
from pathlib import Path

import psutil

from harness import postgres
from harness.processes import output_of


def describe(binary: Path, *, has_peer: bool) -> dict[str, str]:
    description = {
        "processor": f"{_processor()}, {len(psutil.Process().cpu_affinity())} logical cores",
        "memory": f"{psutil.virtual_memory().total / (1 << 30):.1f} GiB",
        "system": f"{platform.system()} {platform.release()} {platform.machine()}",
        # On tmpfs, fsync costs nothing.
        "file system": output_of("df", "--output=fstype", tempfile.gettempdir()).split()[-1],
        "broker": output_of(binary, "--version"),
        "database": output_of(postgres.program("postgres"), "--version"),
    }
    if has_peer:
        etcd = output_of("etcd", "--version").splitlines()[0].split()[-1]
        description["peer"] = f"{output_of('kube-apiserver', '--version')}, etcd {etcd}"
    return description


def _processor() -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()
