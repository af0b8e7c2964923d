"""Compares jobcard with nvidia-smi on the first GPU, idle and under a PyTorch load. It needs a GPU without MIG."""
import argparse
import contextlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Optional

MIB = 1 << 20
# nvidia-smi's name: ours, ours per theirs, and how far apart they may be, in their units and as a share.
FIGURES = {
    "utilization.gpu": ("utilization_percent", 1, 5, 0.05),
    "utilization.memory": ("memory_activity_percent", 1, 5, 0.1),
    "memory.used": ("memory_used_bytes", MIB, 32, 0.02),
    "memory.total": ("memory_total_bytes", MIB, 1, 0),
    "temperature.gpu": ("temperature_c", 1, 3, 0),
    "temperature.memory": ("memory_temperature_c", 1, 3, 0),
    "power.draw": ("power_w", 1, 5, 0.1),
    "enforced.power.limit": ("power_cap_w", 1, 1, 0),
    "clocks.sm": ("clock_mhz", 1, 50, 0.1),
    "clocks.mem": ("memory_clock_mhz", 1, 50, 0.1),
}
# It prints its pid once it is at work, and ends when its input does.
LOAD = """
import os, select, sys, torch
matrix = torch.randn(8192, 8192, device="cuda", dtype=torch.half)
ready = False
while not select.select([sys.stdin], [], [], 0)[0]:
    for _ in range(20):
        torch.matmul(matrix, matrix)
    torch.cuda.synchronize()
    if not ready:
        print(os.getpid(), flush=True)
        ready = True
"""


def nvidia_smi(*query: str) -> list[list[str]]:
    text = subprocess.run(["nvidia-smi", *query, "--format=csv,noheader,nounits"], check=True, timeout=60,
                          stdout=subprocess.PIPE, encoding="utf-8").stdout
    return [[cell.strip() for cell in line.split(",")] for line in text.splitlines()]


def mean_of(cells: tuple[str, ...]) -> Optional[float]:
    try:
        return statistics.mean(map(float, cells))
    except ValueError:
        return None


class Check:
    def __init__(self, jobcard: str, seconds: float, folder: str) -> None:
        self.jobcard, self.seconds, self.folder = jobcard, seconds, Path(folder)
        self.uuid, self.name, self.address = nvidia_smi("--query-gpu=uuid,name,pci.bus_id")[0]
        self.env = {**os.environ, "CUDA_VISIBLE_DEVICES": self.uuid}
        self.failures = 0

    def judge(self, what: str, agrees: bool, ours: object, theirs: object) -> None:
        print(f"{'ok  ' if agrees else 'FAIL'} {what:36} jobcard {ours}, expected {theirs}", flush=True)
        self.failures += not agrees

    def compare(self, what: str, ours: Optional[float], theirs: Optional[float], slack: float, share: float) -> None:
        if ours is None or theirs is None:
            self.judge(what, ours is None and theirs is None, ours, theirs)
        else:
            self.judge(what, abs(ours - theirs) <= slack + share * theirs, round(ours, 1), round(theirs, 1))

    def recorded(self, phase: str) -> list[str]:
        return [self.jobcard, "run", "--quiet", "--interval", "0.25", "--output", str(self.folder / phase), "--"]

    def gpu_of(self, phase: str) -> Any:
        report = json.loads(subprocess.run([self.jobcard, "report", "--format", "json", self.folder / phase],
                                           check=True, stdout=subprocess.PIPE).stdout)
        if len(report["gpus"]) != 1:
            sys.exit(f"FAIL jobcard counted {len(report['gpus'])} GPUs, not 1: {report['not_measured']}")
        return report["gpus"][0]

    @contextlib.contextmanager
    def load(self, wrapper: list[str]) -> Iterator[int]:
        with subprocess.Popen([*wrapper, sys.executable, "-c", LOAD], env=self.env, stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE) as process:
            pid = process.stdout.readline() if process.stdout else b""
            if not pid:
                sys.exit("FAIL the PyTorch load did not start. Set PYTHON to a Python whose torch has CUDA.")
            time.sleep(self.seconds / 4)
            yield int(pid)

    def watch(self, phase: str) -> Any:
        """Both tools watch the same stretch of time."""
        rows = []
        with subprocess.Popen([*self.recorded(phase), "sleep", str(self.seconds)], env=self.env) as run:
            while run.poll() is None:
                rows += nvidia_smi(f"--id={self.uuid}", f"--query-gpu={','.join(FIGURES)}")
                time.sleep(0.2)
        gpu = self.gpu_of(phase)
        theirs = dict(zip(FIGURES, map(mean_of, zip(*rows))))
        for name, (key, unit, slack, share) in FIGURES.items():
            ours = gpu[key]["mean"] if isinstance(gpu[key], dict) else gpu[key]
            self.compare(f"{phase}: {name}", ours and ours / unit, theirs[name], slack, share)
        joules = gpu["energy_joules"]
        self.compare(f"{phase}: energy over time", joules and joules / gpu["span_s"], theirs["power.draw"], 5, 0.15)
        return gpu

    def run(self) -> None:
        gpu = self.watch("idle")
        ours, theirs = (gpu["id"], gpu["name"], gpu["address"]), (self.uuid, self.name, self.address[-12:].lower())
        self.judge("identity", ours == theirs, ours, theirs)
        with self.load([]):
            gpu = self.watch("load")
        busy, multiprocessors = gpu["utilization_percent"]["mean"], gpu["multiprocessor_activity_percent"]["mean"]
        self.judge("load: it is busy", (busy or 0) > 80, busy, "over 80")
        self.judge("load: multiprocessors", multiprocessors is None or multiprocessors > 50, multiprocessors,
                   "over 50, or None before Hopper")
        self.judge("load: it is not the job's", gpu["pids"] == [], gpu["pids"], [])
        with self.load(self.recorded("own")) as pid:
            time.sleep(self.seconds / 2)
            users = {int(row[0]): row[1] for row in nvidia_smi("--query-compute-apps=pid,used_memory")}
        gpu = self.gpu_of("own")
        # In a container the driver may give other pids, and then neither tool can tell whose they are.
        expected = [pid] if pid in users else []
        self.judge("own: processes", gpu["pids"] == expected, gpu["pids"], expected)
        held = gpu["job_memory_bytes"]["max"]
        self.compare("own: their memory", held and held / MIB, mean_of((users.get(pid, ""),)), 32, 0.05)


def main() -> None:
    built = Path(__file__).resolve().parents[2] / "build/release/bin/jobcard"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobcard", default=str(built) if built.exists() else "jobcard")
    parser.add_argument("--seconds", type=float, default=12, help="the length of each phase")
    arguments = parser.parse_args()
    for program in (arguments.jobcard, "nvidia-smi"):
        if not shutil.which(program):
            sys.exit(f"FAIL {program} was not found")
    with tempfile.TemporaryDirectory() as folder:
        check = Check(arguments.jobcard, arguments.seconds, folder)
        check.run()
    sys.exit(f"{check.failures} disagreements" if check.failures else None)


if __name__ == "__main__":
    main()
