"""What `jobcard export` costs, on invented recordings of nodes with eight ranks and eight GPUs."""
import subprocess
import tempfile
from collections.abc import Callable, Iterator

FORMATS = "csv", "openmetrics", "paraver"
Cost = tuple[float, float]
# As bench.py's rows: the work, our figure, its unit, what it is compared with, that figure, and the target.
Figures = tuple[str, float, str, str, float | None, float | None]


def costs(nodes: int, minutes: int, timed_s_and_mb: Callable[[list[str]], Cost]) -> dict[str, Cost]:
    with tempfile.TemporaryDirectory(dir="/var/tmp") as job, tempfile.TemporaryDirectory(dir="/var/tmp") as out:
        subprocess.run(["invent_recordings", job, str(nodes), str(minutes)], check=True)
        return {kind: timed_s_and_mb(["jobcard", "export", job, "--format", kind,
                                      "-o", f"{out}/trace" if kind == "paraver" else "-"]) for kind in FORMATS}


def export_costs(timed_s_and_mb: Callable[[list[str]], Cost]) -> Iterator[Figures]:
    usual, hours, day, few, many = (costs(nodes, minutes, timed_s_and_mb)
                                    for nodes, minutes in ((128, 45), (1, 180), (1, 1440), (1176, 1), (9408, 1)))
    for kind in FORMATS:
        yield f"Export, {kind}, 128 nodes, 45 min", usual[kind][0], "s", "", None, None
        yield "The same: memory", usual[kind][1], "MB", "", None, 64
        yield f"Export, {kind}, a day on one node: memory", day[kind][1], "MB", "three hours", hours[kind][1], 1.25
        yield f"Export, {kind}, 9,408 nodes, 1 min", many[kind][0], "s", "1,176 nodes", few[kind][0], 10
        yield "The same: memory", many[kind][1], "MB", "", None, 1000
