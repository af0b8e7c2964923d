"""What the Slurm plugin adds to `srun true`, on the test cluster."""
import json
import os
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

SCRIPT = Path(__file__).resolve().parent.parent / "tests/cluster/slurm-cluster"
ROUNDS = 8
HYPERFINE = "hyperfine -N --style=none --warmup=1 --runs=8 --export-json=times.json"
POSITIONS = {"srun true": ["sh", "-c", f"{HYPERFINE} 'srun true'"],
             "srun true in a job of 4 nodes": ["sbatch", "-W", "-N4", "--wrap", f"{HYPERFINE} 'srun true'"]}
# As bench.py's rows: the work, our figure, its unit, what it is compared with, that figure, and the target.
Figures = tuple[str, float, str, str, float | None, float | None]


def times_ms(cluster: Path, command: list[str], plugstack: str) -> list[float]:
    (cluster / "etc/plugstack.conf.d/jobcard.conf").write_text(plugstack)
    home = cluster / "home/alice"
    subprocess.run([SCRIPT, "run", cluster, *command], cwd=home, check=True, capture_output=True,
                   env={"PATH": "/usr/bin:/bin"})
    return [1000 * time_s for time_s in json.loads((home / "times.json").read_text())["results"][0]["times"]]


def plugin_costs(build: Path) -> Iterator[Figures]:
    if os.geteuid() != 0 or not (build / "lib/jobcard/spank_jobcard.so").exists():
        print("Slurm plugin: skipped, since it was not built or the test cluster takes root")
        return
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        Path(folder).chmod(0o755)
        cluster, prefix = Path(folder, "cluster"), Path(folder, "prefix")
        subprocess.run(["cmake", "--install", build, "--prefix", prefix], check=True, capture_output=True)
        subprocess.run([SCRIPT, "up", cluster, "4"], check=True)
        try:
            line = f"required {prefix}/lib/jobcard/spank_jobcard.so default="
            for position, command in POSITIONS.items():
                times: dict[str, list[float]] = {"": [], f"{line}off\n": [], f"{line}on\n": []}
                for _ in range(ROUNDS):  # In turns, so that a drift falls on all alike.
                    for plugstack, own in times.items():
                        own += times_ms(cluster, command, plugstack)
                without, off, on = (statistics.median(own) for own in times.values())
                yield f"Plugin off: {position}", off, "ms", "no plugin", without, 1.05
                yield f"Plugin recording: {position}", on, "ms", "no plugin", without, 1.25
            if not any(cluster.glob("home/alice/.local/share/jobcard/*/*@node4.jobcard")):
                raise RuntimeError("the plugin recorded nothing")
        finally:
            subprocess.run([SCRIPT, "down", cluster], check=True)
