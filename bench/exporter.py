"""What `jobcard serve` costs on a node of the test cluster with 64 jobs, beside Debian's node exporter."""
import contextlib
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from exports import Figures

SCRIPT = Path(__file__).resolve().parent.parent / "tests/cluster/slurm-cluster"
JOBS = 64
SCRAPES = 20  # Five minutes, in which each job's limits are read once.
INTERVAL_S = 15
SETTLING_S = 60  # New jobs are checked more often.


def exporter_costs() -> Iterator[Figures]:
    if os.geteuid() != 0:
        print("Exporter: skipped, since the test cluster takes root")
        return
    folder = Path(tempfile.mkdtemp(dir="/var/tmp"))
    subprocess.run([SCRIPT, "up", folder, "1"], check=True, env={**os.environ, "NODE_CPUS": str(JOBS)})
    with contextlib.ExitStack() as stack:
        stack.callback(subprocess.check_call, [SCRIPT, "down", folder])
        build = Path(str(shutil.which("jobcard"))).parent.parent
        ours = shutil.copy(build / "libexec/jobcard/jobcard-serve", folder)

        def inside(who: str, *command: str) -> bytes:
            return subprocess.run([SCRIPT, "run", folder, who, *command], cwd=folder, capture_output=True).stdout

        def start(*command: str) -> int:
            """Its pid, as seen from here."""
            outer = stack.enter_context(subprocess.Popen([SCRIPT, "run", folder, "daemon@node1", *command], cwd=folder,
                                                         stderr=subprocess.DEVNULL))
            stack.callback(outer.kill)
            time.sleep(2)
            return int(Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text())

        def scrape(port: int) -> bytes:
            return inside("daemon@node1", "curl", "-sf", "--compressed", f"http://127.0.0.1:{port}/metrics")

        def cpu_ms(pid: int) -> float:
            return 1000 * time.clock_gettime(~pid << 3 | 2)  # As clock_getcpuclockid(3) makes it.

        def costs_ms(scrapes: int, pause_s: float) -> list[float]:
            before = [cpu_ms(pid) for pid in pids.values()]
            for _ in range(scrapes):
                pages = [scrape(port) for port in pids]
                assert pages[0].count(b"jobcard_job_cpu_seconds_total{") == JOBS and b"node_cpu_seconds" in pages[1]
                time.sleep(pause_s)
            return [(cpu_ms(pid) - start_ms) / scrapes for pid, start_ms in zip(pids.values(), before)]

        for user in "alice", "bob":
            inside(f"{user}@login", "sbatch", f"--array=1-{JOBS // 2}", "--mem=24", "--time=20", "--output=/dev/null",
                   "--wrap", "sleep 1200")
        pids = {9307: start(str(ours), "serve"),
                9100: start("prometheus-node-exporter", "--web.listen-address=127.0.0.1:9100")}
        time.sleep(SETTLING_S)
        costs_ms(5, 0)
        ours_ms, peer_ms = costs_ms(100, 0)
        yield f"serve, {JOBS} jobs: CPU of a scrape", ours_ms, "ms", "node exporter", peer_ms, 0.5
        ours_ms, peer_ms = costs_ms(SCRAPES, INTERVAL_S)
        yield f"The same every {INTERVAL_S} s, with all work between", ours_ms, "ms", "node exporter", peer_ms, 0.5
        ours_mb, peer_mb = (int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
                            for pid in pids.values())
        yield "Its memory", ours_mb, "MB", "node exporter", peer_mb, None
