"""Times jobcard beside its peers and baselines. Usage: bench.py BUILD_FOLDER [NAME...]

Each row is a ratio taken within this run, or a figure against a fixed target. The exit status is 1 if
a target is missed. Nothing else should be running.
"""
import json
import os
import resource
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from database import database_costs
from exporter import exporter_costs
from exports import export_costs
from inside import annotation_costs, probe_costs
from peer_database import warm_report_ms
from plugin import plugin_costs

SAMPLING_S = 30
TESTS = Path(__file__).resolve().parent.parent / "tests"


@dataclass
class Row:
    work: str
    ours: float
    unit: str
    peer_name: str = ""
    peer: float | None = None
    target: float | None = None  # For the ratio if there is a peer, else for our figure.

    def judged(self) -> float:
        return self.ours if self.peer is None else self.ours / self.peer

    def missed(self) -> bool:
        return self.target is not None and self.judged() > self.target

    def __str__(self) -> str:
        beside = "" if self.peer is None else f"{self.judged():.3g} x {self.peer_name} ({self.peer:.3g} {self.unit})"
        verdict = "" if self.target is None else f"{'MISSED' if self.missed() else 'met'}: at most {self.target:g}"
        return f"{self.work:<52} {self.ours:>7.3g} {self.unit:<3} {beside:<36} {verdict}".rstrip()


def report() -> Any:
    return json.loads(subprocess.check_output(["jobcard", "report", "--format", "json"]))


def latest_recording() -> Path:
    return max(Path(os.environ["JOBCARD_DIR"]).rglob("*.jobcard"))


def cpu_s_at_exit(process: subprocess.Popen[bytes]) -> float:
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise RuntimeError(f"{process.args!r} failed")
    return float(usage.ru_utime + usage.ru_stime)


def record(command: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(["jobcard", "run", "--quiet", *shlex.split(command)], stdout=subprocess.DEVNULL)


def own_cpu_s(wrapper: subprocess.Popen[bytes]) -> float:
    """All that wait4 charges to the wrapper, less the job: start-up, helpers and exit included."""
    return cpu_s_at_exit(wrapper) - float(report()["cpu"]["used_s"])


def child_named(parent: int, name: str) -> int:
    while True:
        for child in Path(f"/proc/{parent}/task/{parent}/children").read_text().split():
            if Path(f"/proc/{child}/comm").read_text().strip() == name:
                return int(child)
        time.sleep(0.01)


def median_ms(*commands: str, runs: int) -> list[float]:
    with tempfile.NamedTemporaryFile() as results:
        subprocess.run(["hyperfine", "-N", "--warmup=10", f"--runs={runs}", "--export-json", results.name, *commands],
                       check=True, capture_output=True)
        return [1000 * statistics.median(result["times"]) for result in json.load(results)["results"]]


def wrapping() -> Iterator[Row]:
    bare, wrapped = median_ms("true", "jobcard run true", runs=500)
    yield Row("Wrapping true, card included", wrapped, "ms", "bare", bare, 11)


def beside_pidstat(seconds: int, targets: bool) -> Iterator[Row]:
    label, threads = f"256 threads, {seconds} s", 257
    wrapper = record(f"use_cpu ticking 256 {seconds}000")
    job = child_named(wrapper.pid, "use_cpu")
    time.sleep(0.5)
    samples = seconds - 1
    pidstat = subprocess.Popen(["pidstat", "-t", "-u", "-w", "-p", str(job), "1", str(samples - 1)],
                               stdout=subprocess.DEVNULL)
    peer_us = 1e6 * cpu_s_at_exit(pidstat) / samples / threads
    yield Row(f"{label}: CPU per thread and sample", 1e6 * own_cpu_s(wrapper) / seconds / threads, "us",
              "pidstat", peer_us, 0.25 if targets else None)
    yield Row(f"{label}: stored per thread and sample", latest_recording().stat().st_size / seconds / threads, "B",
              target=12 if targets else None)


def sampling() -> Iterator[Row]:
    yield from beside_pidstat(SAMPLING_S, targets=True)
    # The targets are rates. This shows how much start-up adds to a short run.
    yield from beside_pidstat(10, targets=False)


def many_threads() -> Iterator[Row]:
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    command = f"prlimit --nofile={min(1024, limits[1])} jobcard run --quiet use_cpu"
    for label, mode in ("2,000 ticking threads", "ticking 2000"), ("10,000 sleeping threads", "sleeping 10000"):
        wrapper = subprocess.Popen([*command.split(), *mode.split(), "15000"])
        threads = int(mode.split()[1])
        yield Row(f"{label}, 1,024 files: per thread and s", 1e6 * own_cpu_s(wrapper) / 15 / threads, "us")
        yield Row(f"{label}: collector memory", report()["overhead"]["memory_bytes"] / 1e6, "MB")
    views = ["", "--threads", "--format json", "--threads --format csv"]
    bare, *times = median_ms("true", *(f"jobcard report {view}" for view in views), runs=10)
    for view, taken in zip(views, times):
        yield Row(f"report {view}".strip() + ", 10,000 threads", taken, "ms", "true", bare)


def quiet() -> Iterator[Row]:
    wrapper = record(f"sleep {SAMPLING_S}")
    collector = child_named(wrapper.pid, "jobcard-collect")
    time.sleep(SAMPLING_S - 1)
    peak_kib = int(Path(f"/proc/{collector}/status").read_text().partition("VmHWM:")[2].split()[0])
    yield Row("Quiet job: CPU each second", 1000 * own_cpu_s(wrapper) / SAMPLING_S, "ms", target=0.8)
    yield Row("Quiet job: collector memory", peak_kib * 1024 / 1e6, "MB", target=8)
    bare, card = median_ms("true", f"jobcard report {latest_recording()}", runs=200)
    yield Row("report, small run", card, "ms", "true", bare)


def lammps() -> Iterator[Row]:
    with tempfile.NamedTemporaryFile("w") as script:
        example = Path("/usr/share/lammps/examples/melt/in.melt").read_text()
        script.write(example + "timer timeout 60\nrun 100000000\n")
        script.flush()
        own_s = own_cpu_s(record(f"mpirun.openmpi --allow-run-as-root -n 2 lmp -log none -in {script.name}"))
    yield Row("lammps, 2 ranks, 60 s: share of its CPU time", 100 * own_s / report()["cpu"]["used_s"], "%", target=0.1)


def timed_s_and_mb(command: list[str]) -> tuple[float, float]:
    began = time.monotonic()
    timed = subprocess.run(["/usr/bin/time", "-f", "%M", *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
                           check=True)
    return time.monotonic() - began, int(timed.stderr.split()[-1]) * 1024 / 1e6


def dumps() -> Iterator[Row]:
    header, *rows = (TESTS / "cli/data/sacct-cases/multi-task-step.txt").read_text().splitlines(keepends=True)
    job = "".join(rows)
    paths = [Path(os.environ["JOBCARD_DIR"]) / name for name in ("small", "large")]
    for path, count in zip(paths, (100_000, 1_000_000)):
        with path.open("w") as dump:
            dump.write(header)
            dump.writelines(job.replace("410001", str(number)) for number in range(1, count // len(rows) + 1))
    for view in "text", "csv", "json":
        command = ["jobcard", "history", "--format", view, "--from"]
        (small_s, _), (large_s, large_mb) = (timed_s_and_mb([*command, str(path)]) for path in paths)
        yield Row(f"history, a million rows, {view}", large_s, "s", "100,000 rows", small_s, 12)
        yield Row(f"history, a million rows, {view}: memory", large_mb, "MB", target=500)


def acct() -> Iterator[Row]:
    record("use_cpu ticking 4 2000").wait()
    sample = latest_recording()
    for kind in "runs", "Slurm jobs":
        store = Path(tempfile.mkdtemp(dir=sample.parent.parent))
        for number in range(10_000):
            start_s = 1_600_000_000 + 3600 * number
            run = time.strftime("%Y%m%d-%H%M%S-000000", time.gmtime(start_s))
            folder = store / (run if kind == "runs" else str(number + 1))
            folder.mkdir()
            shutil.copy(sample, folder / f"{run}@node.jobcard")
            os.utime(folder, (start_s, start_s))
        targets_ms = {"": 100, "-s 2021-11-01": 100, "-e 2020-01-01": 1000, "-a other": 1000}
        times = median_ms(*(f"env JOBCARD_DIR={store} jobcard acct {flags}" for flags in targets_ms), runs=10)
        for (flags, target_ms), taken in zip(targets_ms.items(), times):
            yield Row(f"acct {flags}".strip() + f", 10,000 {kind}", taken, "ms", target=target_ms)


def slurm() -> Iterator[Row]:
    if os.geteuid() != 0:
        print("Slurm: skipped, since the test cluster takes root")
        return
    script = str(TESTS / "cluster/slurm-cluster")
    folder = Path(tempfile.mkdtemp(dir="/var/tmp"))
    subprocess.run([script, "up", folder, "4"], check=True)
    try:
        home = folder / "home/alice"
        shutil.copy(str(shutil.which("jobcard")), home)

        def inside(*command: str) -> None:
            subprocess.run([script, "run", folder, *command], cwd=home, check=True, capture_output=True,
                           env={"PATH": f"{home}:/usr/bin:/bin"})

        def medians_ms() -> list[float]:
            results = json.loads((home / "times.json").read_text())["results"]
            return [1000 * statistics.median(result["times"]) for result in results]

        hyperfine = "hyperfine --style=none --warmup=3 --runs=30 --export-json=times.json"
        inside("sbatch", "-W", "-N4", "--wrap", f"{hyperfine} 'srun true' 'jobcard start; jobcard stop'")
        srun, ours = medians_ms()
        yield Row("start and stop on four nodes", ours, "ms", "srun true", srun, 5)
        inside("sbatch", "-W", "-N4", "--wrap", "srun true; srun sleep 1")
        time.sleep(8)  # For accounting to catch up.
        with_resources = "-o JobID,AllocTRES,TRESUsageInTot"
        inside(*hyperfine.split(), "-N", "jobcard report 2", f"sacct -j 2 {with_resources}", "sacct -j 2",
               "jobcard history", f"sacct {with_resources}", "jobcard queue", "squeue --me")
        card, sacct, bare_sacct, history, sacct_of_all, queue, squeue = medians_ms()
        yield Row("Card from accounting", card, "ms", "sacct with TRES", sacct, 1.15)
        yield Row("Card from accounting", card, "ms", "sacct without", bare_sacct)
        yield Row("history", history, "ms", "sacct with TRES", sacct_of_all)
        yield Row("queue", queue, "ms", "squeue", squeue)
    finally:
        subprocess.run([script, "down", folder], check=True)


def hardware() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as root:
        build = (f"import gpu_trees, meter_trees; gpu_trees.mi300_node({root!r}); "
                 f"meter_trees.MeterTree({root!r}).every_meter()")
        subprocess.run([sys.executable, "-B", "-c", build], cwd=TESTS / "cli", check=True)
        overheads = []
        for seconds in SAMPLING_S, 2 * SAMPLING_S:
            subprocess.run(["jobcard", "run", "--quiet", "sleep", str(seconds)], check=True,
                           env={**os.environ, "JOBCARD_HARDWARE_ROOT": root})
            overheads.append(report()["overhead"])
    short, long = overheads
    label = "Eight GPUs and every meter"
    yield Row(f"{label}: CPU a further sample", 1000 * (long["cpu_s"] - short["cpu_s"]) / SAMPLING_S, "ms", target=1)
    yield Row(f"{label}: each s of 30, with start", 1000 * short["cpu_s"] / SAMPLING_S, "ms")
    yield Row(f"{label}: memory", long["memory_bytes"] / 1e6, "MB", target=8)


def large_card() -> Iterator[Row]:
    peer_ms = warm_report_ms(128, 45)
    small_ms = {}
    for nodes in 128, 9408:
        with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
            subprocess.run(["invent_recordings", folder, str(nodes), "45"], check=True)
            for kind in "Card", "html", "pdf":
                options = [] if kind == "Card" else ["-o", f"{folder}/card.{kind}"]
                command = ["jobcard", "report", folder, *options]
                label = f"{kind} of {nodes} nodes, 8 GPUs, 128 threads, 45 min"
                if nodes == 128:
                    small_ms[kind], = median_ms(shlex.join(command), runs=10)
                    yield Row(label, small_ms[kind], "ms", "VictoriaMetrics", peer_ms, 20 if options else 0.5)
                    yield Row("Its memory", timed_s_and_mb(command)[1], "MB", target=None if options else 64)
                else:
                    taken_s, memory_mb = min(timed_s_and_mb(command) for _ in range(3))
                    yield Row(label, 1000 * taken_s, "ms", "128 nodes", small_ms[kind], nodes / 128)
                    yield Row("Its memory", memory_mb, "MB", target=1000)
                if options:
                    limit_mb = 5 if nodes == 128 else 10
                    yield Row("Its size", os.path.getsize(options[1]) / 1e6, "MB", target=limit_mb)


def diagnosis() -> Iterator[Row]:
    times_ms = []
    for nodes in 80, 800:
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(["invent_faulty_job", folder, str(nodes)], check=True)
            assert b"[threads-share-cpu]" in subprocess.check_output(["jobcard", "report", folder])
            times_ms += median_ms(f"jobcard report {folder}", runs=5)
    yield Row("Card with findings, 100,000 ranks", times_ms[1], "ms", target=1000)
    yield Row("The same", times_ms[1], "ms", "10,000 ranks", times_ms[0], 13)


def exports() -> Iterator[Row]:
    for figures in export_costs(timed_s_and_mb):
        yield Row(*figures)


def plugin() -> Iterator[Row]:
    for figures in plugin_costs(Path(sys.argv[1])):
        yield Row(*figures)


def serve() -> Iterator[Row]:
    for figures in exporter_costs():
        yield Row(*figures)


def database() -> Iterator[Row]:
    for figures in database_costs(Path(sys.argv[1])):
        yield Row(*figures)


def regions() -> Iterator[Row]:
    for work, cost_ns, clock_ns, target in annotation_costs(Path(sys.argv[1])):
        yield Row(work, cost_ns, "ns", "two clock reads", clock_ns, target)


def probe() -> Iterator[Row]:
    for work, cost_ns, clock_ns, target in probe_costs():
        yield Row(f"Added, {work}", cost_ns, "ns", "two clock reads", clock_ns, target)


def main() -> int:
    benchmarks: list[Callable[[], Iterator[Row]]] = [wrapping, sampling, quiet, many_threads, lammps, slurm, dumps,
                                                     acct, hardware, large_card, diagnosis, exports, regions, probe,
                                                     plugin, serve, database]
    os.environ["PATH"] = ":".join([*(str(Path(sys.argv[1], part).resolve()) for part in ("bin", "programs")),
                                   os.environ["PATH"]])
    missed = False
    for benchmark in benchmarks:
        if sys.argv[2:] and benchmark.__name__ not in sys.argv[2:]:
            continue
        with tempfile.TemporaryDirectory() as store:
            os.environ["JOBCARD_DIR"] = store
            for row in benchmark():
                print(row, flush=True)
                missed |= row.missed()
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
