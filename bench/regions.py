"""What annotations cost a program that is built against the installed Caliper library."""
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

RUNS = 3
# These go through an attribute's stack of values or a long name's every letter, which an idle region need not.
UNTARGETED_WHEN_IDLE = ("nested", "plain", "string by", "name of")


def measure(command: list[str], config: str) -> dict[str, tuple[float, float]]:
    """For each kind of annotation, its least cost and that of two clock reads, in nanoseconds."""
    best: dict[str, tuple[float, float]] = {}
    for _ in range(RUNS):
        for line in subprocess.check_output(command, env={**os.environ, "CALI_CONFIG": config}, text=True).splitlines():
            cost_ns, clock_ns, kind = line.split("\t")
            known = best.get(kind, (float("inf"),) * 2)
            best[kind] = min(known[0], float(cost_ns)), min(known[1], float(clock_ns))
    return best


def annotation_costs(build: Path) -> Iterator[tuple[str, float, float, float | None]]:
    """The work, its nanoseconds, those of two clock reads, and the target for their ratio."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["cmake", "--install", build, "--prefix", folder], check=True, capture_output=True)
        root, program = f"{folder}/lib/jobcard/caliper", f"{folder}/annotation_cost"
        subprocess.run(["c++", "-std=c++17", "-O2", "-pthread", Path(__file__).with_name("annotation_cost.cpp"),
                        f"-I{root}/include", f"-L{root}/lib", f"-Wl,-rpath,{root}/lib", "-lcaliper", "-o", program],
                       check=True)
        for kind, costs_ns in measure([program], "runtime-report(output=/dev/null)").items():
            yield f"Recording: {kind}", *costs_ns, 0.7
        yield "Recording under run: region", *measure(["jobcard", "run", "--quiet", program], "")["region"], 0.7
        yield "In a loop-report: iteration", *measure([program], "loop-report(output=/dev/null)")["iteration"], None
        for kind, costs_ns in measure([program], "").items():
            yield f"Nothing recording: {kind}", *costs_ns, None if kind.startswith(UNTARGETED_WHEN_IDLE) else 0.1
