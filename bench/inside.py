"""What the annotation library and the probe cost a program, for each mark or call."""
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

RUNS = 3
BENCH = Path(__file__).resolve().parent
WORKLOADS = BENCH.parent.parent / "shared/workloads"
RECORDED = ["jobcard", "run", "--quiet"]
REPORTED = "runtime-report(output=/dev/null)"
# These go through an attribute's stack of values or a long name's every letter, which an idle region need not.
UNTARGETED_WHEN_IDLE = ("nested", "plain", "string by", "name of")

# The work, its nanoseconds, those of two clock reads, and the target for their ratio.
Cost = tuple[str, float, float, float | None]
Command = Sequence[str | Path]


def measure(command: Command, config: str = "") -> dict[str, tuple[float, float]]:
    """For each kind of work that the command times, its least cost and that of two clock reads, in nanoseconds."""
    best: dict[str, tuple[float, float]] = {}
    for _ in range(RUNS):
        output = subprocess.check_output(command, env={**os.environ, "CALI_CONFIG": config}, text=True)
        for line in re.sub(r"\w+=(\S+) two_clock_reads_ns=(\S+).*", r"\1\t\2\tworkload", output).splitlines():
            cost_ns, clock_ns, kind = line.split("\t")
            known = best.get(kind, (float("inf"),) * 2)
            best[kind] = min(known[0], float(cost_ns)), min(known[1], float(clock_ns))
    return best


def build(folder: str, compiler: str, source: Path, *flags: str) -> str:
    program = f"{folder}/{source.name}.{compiler}"
    subprocess.run([compiler, "-O2", "-pthread", source, *flags, "-o", program], check=True, cwd=folder)
    return program


def has_workloads() -> bool:
    if not WORKLOADS.exists():
        print("The reference workloads: skipped, since they are not beside this checkout")
    return WORKLOADS.exists()


def annotation_costs(build_folder: Path) -> Iterator[Cost]:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["cmake", "--install", build_folder, "--prefix", folder], check=True, capture_output=True)
        root = f"{folder}/lib/jobcard/caliper"
        flags = ["-std=c++17", f"-I{root}/include", f"-L{root}/lib", f"-Wl,-rpath,{root}/lib", "-lcaliper"]
        if has_workloads():
            program = build(folder, "c++", WORKLOADS / "region_cost.cpp", *flags)
            yield "region_cost.cpp, recording", *measure([program], REPORTED)["workload"], 0.7
            yield "region_cost.cpp, nothing recording", *measure([program])["workload"], 0.1
        program = build(folder, "c++", BENCH / "annotation_cost.cpp", *flags)
        for kind, costs_ns in measure([program], REPORTED).items():
            yield f"Recording: {kind}", *costs_ns, 0.7
        yield "Recording under run: region", *measure([*RECORDED, program])["region"], 0.7
        yield "In a loop-report: iteration", *measure([program], "loop-report(output=/dev/null)")["iteration"], None
        for kind, costs_ns in measure([program]).items():
            yield f"Nothing recording: {kind}", *costs_ns, None if kind.startswith(UNTARGETED_WHEN_IDLE) else 0.1


def probe_costs() -> Iterator[Cost]:
    clock_ns = float("inf")

    def added_by_probe(label: str, command: Command, target: float | None) -> Iterator[Cost]:
        nonlocal clock_ns
        bare, recorded = measure(command), measure([*RECORDED, *command])
        clock_ns = min(clock_ns, *(costs_ns[1] for costs_ns in bare.values()))
        for kind, (cost_ns, _) in bare.items():
            yield f"{label}: {kind}", recorded[kind][0] - cost_ns, clock_ns, target

    with tempfile.TemporaryDirectory() as folder:
        for mpi in "openmpi", "mpich":
            if has_workloads():
                program = build(folder, f"mpicc.{mpi}", WORKLOADS / "mpi_call_cost.c")
                yield f"mpi_call_cost.c, {mpi}", *measure([*RECORDED, program])["workload"], 0.6
            program = build(folder, f"mpicc.{mpi}", BENCH / "mpi_cost.c")
            yield from added_by_probe(mpi, [program], 0.6)
            yield from added_by_probe(mpi, [program, "threads"], 0.6)
            yield from added_by_probe(mpi, [build(folder, f"mpif90.{mpi}", BENCH / "mpi_cost.f90")], 0.6)
        yield from added_by_probe("openmpi", [sys.executable, BENCH / "mpi_cost.py"], 0.6)
        for compiler in "gcc", "clang":
            yield from added_by_probe(compiler, [build(folder, compiler, BENCH / "thread_cost.c", "-fopenmp")], None)
