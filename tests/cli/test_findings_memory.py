"""memory-growth, paging and memory-bound."""
import re

import pytest
from diagnosed import JUDGE_ALL, first_finding, ids
from meter_trees import CPUS, PAGE_FAULTS, TASK_CLOCK, MeterTree
from side_by_side import record_side_by_side
from slow_disk import slow_disk, uncached_file
from support import MPIRUN
from test_counters import pytestmark as needs_counters


def test_a_leak_is_told_from_other_shapes_and_its_end_is_foreseen(user):
    runs = {shape: (f"grow_memory {shape} 64 16000", {"options": ["--mem", "128M"]})
            for shape in ("leak", "start-up", "step", "saw", "fill")}
    runs["far"] = (runs["leak"][0], {"options": ["--mem", "2G", "--time", "1"]})
    reports = record_side_by_side(user, runs)
    evidence = first_finding(reports.pop("leak"), "memory-growth")["evidence"]
    seconds = re.search(r"reach the limit of 128 MiB after ([\d.]+)s", evidence)
    assert seconds and float(seconds[1]) == pytest.approx(2 * 16, rel=0.2), evidence
    assert [name for name, report in reports.items() if "memory-growth" in ids(report)] == []


def test_paging_is_gone_with_the_memory_that_it_asks_for(user, cgroup):
    if "workingset_refault" not in (cgroup.job["memory"] / "memory.stat").read_text():
        pytest.skip("this kernel's cgroup v1 does not count pages that are fetched again")

    def run(mode, mib, reads_a_second, milliseconds):
        uncached_file(user, f"{mode}-{mib}", 24)
        cgroup.limit_memory(mib)
        with slow_disk(user, reads_a_second) as disk:
            user.run("jobcard", "run", "--interval", "0.13", "use_files", mode, 0, milliseconds, f"{mode}-{mib}",
                     before=lambda: (cgroup.enter(), disk.enter()))
        return user.report(env=JUDGE_ALL)

    once = run("map-once", 16, 1500, 4000)
    assert "io-bound" in ids(once) and "paging" not in ids(once)
    finding = first_finding(run("map", 16, 4000, 8000), "paging")
    wanted = re.search(r"limit of 16.0 MiB. Try ([\d.]+) MiB", finding["remedy"])
    assert wanted, finding
    assert "paging" not in ids(run("map", round(float(wanted[1])), 3000, 3000))


def counted(user, *command, instructions=PAGE_FAULTS, khz=2_400_000):
    """A cycle is a nanosecond. With page faults for instructions, a loop takes very many cycles for each."""
    tree = MeterTree(user.home / "tree")
    tree.pmu("cpu", {"cpu-cycles": TASK_CLOCK, "instructions": instructions})
    tree.write(f"{CPUS}/cpu0/cpufreq/base_frequency", 2_400_000)
    for cpu in range(256):
        tree.cpu_clock(cpu, khz)
    user.run("jobcard", "run", "--interval", "0.1", *command, env=tree.env)
    return user.report(env=JUDGE_ALL)


@needs_counters
@pytest.mark.alone
def test_memory_bound_is_gone_at_its_frequency(user):
    work = ("chase_pointers", 1500)
    assert first_finding(counted(user, *work), "memory-bound")["paste"] == ["srun --cpu-freq=1900000 ..."]
    assert "memory-bound" not in ids(counted(user, *work, khz=1_900_000))
    assert "memory-bound" not in ids(counted(user, *work, instructions=TASK_CLOCK))


@needs_counters
@pytest.mark.parametrize("options", [[], ["--no-probe"]])
def test_spinning_in_mpi_is_not_memory_bound(user, options):
    program = "from mpi4py import MPI; import time; time.sleep(3 * MPI.COMM_WORLD.rank); MPI.COMM_WORLD.Barrier()"
    report = counted(user, *options, *MPIRUN, 2, "--mca", "mpi_yield_when_idle", 0, "/usr/bin/python3", "-c", program)
    assert report["counters"]["cycles_per_instruction"] > 100 and "memory-bound" not in ids(report)
