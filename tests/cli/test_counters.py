"""The job's counters, with software events in their place: a cycle is a nanosecond on a CPU, an instruction is a page
fault, and every floating-point event is a nanosecond again."""
import ctypes
import errno
import os
import platform
import signal
import struct
from pathlib import Path

import pytest
from meter_trees import MeterTree, doctor_row
from pytest import approx
from support import MPIRUN, messages

GATHER = "cgroup"
PARANOID = Path("/proc/sys/kernel/perf_event_paranoid")
pytestmark = pytest.mark.skipif(not PARANOID.exists() or int(PARANOID.read_text()) > 2,
                                reason="this machine lets users count nothing")
ZEN5, SAPPHIRE_RAPIDS, HASWELL = (2, 0x1A, 2), (0, 6, 0x8F), (0, 6, 0x3F)


def counting_tree(folder, model=ZEN5):
    tree = MeterTree(folder / "tree")
    tree.core_counters()
    tree.x86(*model)
    return tree


@pytest.fixture
def tree(user):
    return counting_tree(user.home)


def clock_s(meters):
    return meters["kilocycles"] / 1e6


def stolen_s():
    return int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK")


@pytest.fixture
def about():
    """The kernel's task clock runs on while a virtual machine's CPU is taken away."""
    before_s = stolen_s()

    def expect(seconds):
        half_stolen_s = (stolen_s() - before_s) / 2
        return approx(seconds * 1.05 + half_stolen_s, abs=seconds * 0.126 + half_stolen_s)
    return expect


def test_threads_short_children_and_orphans_are_all_counted(user, tree, about):
    script = "use_cpu threads 3 100 worker; use_cpu children 20 10; use_cpu orphans 5 20"
    report = user.record("--interval", "10", "sh", "-c", script, env=tree.env)
    (meters,) = report["meters"]
    assert report["cpu"]["used_s"] > 0.6 and clock_s(meters) == about(report["cpu"]["used_s"])
    assert meters["megaflop"] == approx(1000 * clock_s(meters), rel=0.01)


def test_counting_starts_with_the_first_instruction(user, tree):
    program = ("import mmap, resource; pages = mmap.mmap(-1, 20000 * mmap.PAGESIZE)\n"
               "pages.madvise(mmap.MADV_NOHUGEPAGE)\n"
               "for page in range(20000): pages[page * mmap.PAGESIZE] = 1\n"
               "print(resource.getrusage(resource.RUSAGE_SELF).ru_minflt)")
    report = user.record("/usr/bin/python3", "-c", program, env=tree.env)
    assert report["meters"][0]["kiloinstructions"] == approx(int(report["out"]) / 1000, abs=1.2)


def test_counted_time_leaves_out_the_kernel(user, tree):
    script = "use_cpu spin 300; dd if=/dev/zero of=/dev/null bs=16M count=1000"
    report = user.record("sh", "-c", script, env=tree.env)
    assert report["cpu"]["system_s"] > 0.05
    assert report["meters"][0]["counted_cpu_s"] == approx(report["cpu"]["user_s"], rel=0.1)


@pytest.mark.parametrize("model, weight", [(SAPPHIRE_RAPIDS, 1 + 2 + 4 + 8 + 16), (HASWELL, None)])
def test_operations_are_weighted_or_unknown(user, model, weight, about):
    (meters,) = user.record("use_cpu", "spin", "200", env=counting_tree(user.home, model).env)["meters"]
    assert clock_s(meters) == about(0.2)
    assert meters["megaflop"] == (weight and approx(1000 * weight * clock_s(meters), rel=0.01))


def test_the_ranks_of_a_node_add_up(user, tree, about):
    script = "use_cpu spin $((100 + 100 * OMPI_COMM_WORLD_RANK))"
    user.run(*MPIRUN, 3, "jobcard", "run", "sh", "-c", script, env=tree.env)
    assert clock_s(user.report()["meters"][0]) == about(0.6)


def test_too_few_descriptors_cost_counts_and_no_rank(user):
    tree = counting_tree(user.home, SAPPHIRE_RAPIDS)
    err = user.run(*MPIRUN, 4, "sh", "-c", "ulimit -n 72; exec jobcard run use_cpu spin 50", env=tree.env).stderr
    report = user.report()
    assert (messages(err), report["job"]["ranks"], report["job"]["partial"]) == ([], 4, False)
    assert report["meters"][0]["kilocycles"] is None


def test_the_command_inherits_no_descriptor_and_fails_as_ever(user, tree):
    listing = ["ls", "/proc/self/fd"]
    assert user.record("--no-probe", *listing, env=tree.env)["out"] == user.run(*listing).stdout
    assert "command not found" in user.run("jobcard", "run", "no-such-program", env=tree.env, status=127).stderr
    user.run("jobcard", "run", "sh", "-c", "kill -TERM $$", env=tree.env, status=-signal.SIGTERM)


def test_the_setting_turns_them_off(user, tree):
    assert doctor_row(user, tree, "counters") == ("available", "cycles, instructions and FLOPS of user code")
    user.write(".config/jobcard/config.toml", "counters = false")
    report = user.record("sh", "-c", "use_cpu spin 50; ls -l /proc/$PPID/fd", env=tree.env)
    assert report["meters"][0]["kilocycles"] is None and "perf_event" not in report["out"]
    assert "turned off" in doctor_row(user, tree, "counters")[1]


def deny_perf_event_open():
    """As a container's seccomp profile does."""
    call = {"x86_64": 298, "aarch64": 241}[platform.machine()]
    load_number, jump_if_equal, give = 0x20, 0x15, 0x06
    steps = [(load_number, 0, 0, 0), (jump_if_equal, 0, 1, call), (give, 0, 0, 0x50000 | errno.EACCES),
             (give, 0, 0, 0x7FFF0000)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    libc, no_new_privileges, set_seccomp = ctypes.CDLL(None), 38, 22
    assert libc.prctl(no_new_privileges, *map(ctypes.c_ulong, (1, 0, 0, 0))) == 0
    assert libc.prctl(set_seccomp, ctypes.c_ulong(2), struct.pack("HP", len(steps), ctypes.addressof(code))) == 0


def test_a_denied_open_is_unknown_and_silent(user, tree):
    report = user.record("use_cpu", "spin", "50", env=tree.env, before=deny_perf_event_open)
    (meters,) = report["meters"]
    assert [meters[key] for key in ("counted_cpu_s", "kilocycles", "kiloinstructions", "megaflop")] == [None] * 4
    assert (report["job"]["state"], messages(report["card"])) == ("COMPLETED", [])
    status, detail = doctor_row(user, tree, "counters", before=deny_perf_event_open)
    assert status == "unavailable" and "Permission denied" in detail and "perf_event_paranoid to 2" in detail


def test_a_machine_without_counters(user):
    tree = MeterTree(user.home / "tree")
    assert user.record("true", env=tree.env)["meters"][0]["kilocycles"] is None
    assert "administrator" in doctor_row(user, tree, "counters")[1]


def test_a_whole_job_counts_nothing_twice(cluster):
    tree = counting_tree(cluster.home)
    script = f"""export JOBCARD_HARDWARE_ROOT={tree.root}
jobcard start --interval 0.05
(use_cpu spin 500 &)
srun -n2 use_cpu threads 2 400 worker
jobcard run --quiet use_cpu spin 500
jobcard stop
"""
    report = cluster.report(cluster.finish("-N1 -n2 --mem=200", script)[0])
    (meters,) = report["meters"]
    used_s = report["cpu"]["used_s"]
    assert used_s > 2.5 and 0.6 * used_s < clock_s(meters) < 1.1 * used_s
    assert meters["counted_cpu_s"] == approx(clock_s(meters), rel=0.15)

    job = cluster.finish("-N1 -n2 --mem=200", f"export JOBCARD_HARDWARE_ROOT={tree.root} JOBCARD_COUNTERS=off\n"
                         "jobcard start --interval 0.05; use_cpu spin 300; jobcard stop")[0]
    assert cluster.report(job)["meters"][0]["kilocycles"] is None
