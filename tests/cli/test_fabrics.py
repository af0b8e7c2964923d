"""Traffic of fabrics, file systems and memory, and frequencies."""
import os
import time

import pytest
from meter_trees import CPUS, MeterTree, doctor_row, watching
from pytest import approx


@pytest.fixture
def tree(user):
    return MeterTree(user.home / "tree")


def traffic(meters, name):
    ways = ("read", "written") if name in ("lustre", "nfs") else ("received", "sent")
    return tuple(meters[f"{name}_{way}_bytes"] for way in ways)


def test_infiniband_and_nfs_reach_the_captured_values(user, tree):
    tree.unpack("infiniband-nfs")
    sent = "sys/class/infiniband/mlx5_0/ports/1/counters/port_xmit_data"
    tree.write(sent, 0)
    tree.write("proc/self/mountstats", tree.read("proc/self/mountstats").replace("1210214218", "0000000000").strip())
    with watching(user, tree) as run:
        tree.unpack("infiniband-nfs")
        for port in ("hfi1_0/ports/1", "mlx4_0/ports/1", "mlx4_0/ports/2"):
            tree.add(f"sys/class/infiniband/{port}/counters/port_rcv_data", 1000)
    assert traffic(run.meters, "infiniband") == (12000, 11523046035392)
    assert traffic(run.meters, "nfs") == (1210214218, 0)
    assert traffic(run.meters, "slingshot") == traffic(run.meters, "lustre") == (None, None)


def test_lustre_reaches_the_captured_values(user, tree):
    tree.lustre("lustrefs-ffff88105db50000")
    with watching(user, tree) as run:
        tree.unpack("lustre-2.10-client")
    assert traffic(run.meters, "lustre") == (4194304, 93813797294080)


def test_ports_and_mounts_add_up_across_a_reset(user, tree):
    first, second, down = tree.infiniband("mlx5_0"), tree.infiniband("mlx5_1"), tree.infiniband("x", state="1: DOWN")
    tree.forbid(*down)
    roce = [tree.write(f"sys/class/infiniband/efa_0/ports/1/hw_counters/{way}_bytes", 5) for way in ("rx", "tx")]
    adapters = [tree.slingshot(0), tree.slingshot(1)]
    tree.lustre("a", 500, 500, under="sys/kernel/debug")
    with watching(user, tree) as run:
        tree.add(first[0], 100)
        tree.add(roce[1], 3)
        tree.lustre("a", 600, 550, under="sys/kernel/debug")
        run.sample()
        tree.write(first[0], 7)
        tree.add(second[0], 10)
        tree.lustre("a", under="sys/kernel/debug")
        run.sample()
        tree.add(first[0], 1)
        tree.lustre("a", 1, 2, under="sys/kernel/debug")
        for received, sent in adapters:
            tree.add(received, 1000)
            tree.add(sent, 30)
    assert traffic(run.meters, "infiniband") == (444, 3)
    assert traffic(run.meters, "slingshot") == (2000, 60)
    assert traffic(run.meters, "lustre") == (101, 52)


def test_one_nfs_file_system_mounted_twice_counts_once(user, tree):
    def mounts(home, apps):
        return [("f:/home/a", "/home/a", 50, home, 2 * home), ("f:/home/b", "/home/b", 50, home, 2 * home),
                ("f:/apps", "/apps", 51, apps, 0)]
    tree.nfs(mounts(1000, 1000))
    with watching(user, tree) as run:
        tree.nfs(mounts(1500, 1020))
    assert traffic(run.meters, "nfs") == (520, 1000)


def test_what_cannot_be_counted_is_unknown_and_explained(user, tree):
    tree.infiniband("mlx4_0", words=2**32 - 1)
    tree.forbid(*tree.slingshot(0), tree.uncore_clock(0, 2_000_000))
    tree.write("sys/fs/lustre/llite/a/uuid", "a")
    (meters,) = user.record("true", env=tree.env)["meters"]
    assert {traffic(meters, name) for name in ("infiniband", "slingshot", "lustre")} == {(None, None)}
    assert meters["uncore_span_s"] is None
    for name, cause in {"InfiniBand": "32 bits", "Slingshot": "Permission denied", "Lustre": "/sys/kernel/debug",
                        "uncore frequency": "Permission denied"}.items():
        status, detail = doctor_row(user, tree, name)
        assert status == "unavailable" and cause in detail and "administrator" in detail


def test_the_frequency_is_that_of_the_jobs_cpus(user, tree):
    tree.unpack("opteron-8numa-cpufreq")
    cpu = min(os.sched_getaffinity(0))
    if cpu >= 32:
        pytest.skip("the captured machine has no such CPU")
    user.run("taskset", "-c", cpu, "jobcard", "run", "use_cpu", "spin", "400", env=tree.env)
    (meters,) = user.report()["meters"]
    assert meters["clock_megacycles"] / meters["clock_span_s"] == approx(2300 if cpu == 0 else 800, rel=0.01)
    assert 0.3 < meters["clock_span_s"] < meters["span_s"] + 0.05
    assert meters["base_clock_mhz"] == 2300


def test_uncore_frequency_is_the_mean_of_the_packages(user, tree):
    tree.every_meter(cpus=2)
    tree.uncore_clock(1, 1_000_000)
    tree.write(f"{CPUS}/cpu0/cpufreq/cpuinfo_max_freq", 3_900_000)
    (meters,) = user.record("sleep", "0.3", env=tree.env)["meters"]
    assert meters["uncore_megacycles"] / meters["uncore_span_s"] == approx(1500, rel=0.01)
    assert meters["base_clock_mhz"] == 2400


@pytest.mark.parametrize("units, events, model, counters", [
    (["uncore_imc_0", "uncore_imc_1"], ["cas_count_read", "cas_count_write"], (0, 6, 0x55), 4),
    (["uncore_imc_0"], [f"cas_count_{way}_sch{half}" for way in ("read", "write") for half in "01"], (0, 6, 0xAD), 4),
    (["amd_umc_0", "amd_df"], [], (2, 0x19, 0x11), 2),
    (["amd_df"], [], (2, 0x17, 0x31), 8),
])
def test_memory_traffic(user, tree, units, events, model, counters):
    """Every counter is a clock in nanoseconds, and a count stands for 64 bytes."""
    if os.geteuid() != 0:
        pytest.skip("counting on a whole CPU takes root")
    tree.x86(*model)
    for unit in units:
        tree.pmu(unit, dict.fromkeys(events, 0), cpus="0")
    status, detail = doctor_row(user, tree, "memory traffic")
    assert status == "available" or "perf_event_paranoid to 0" in detail
    user.identity = {}
    began = time.monotonic()
    (meters,) = user.record("sleep", "0.7", env=tree.env)["meters"]
    assert 0.85 * meters["span_s"] < meters["memory_traffic_bytes"] / (counters * 64e9) < time.monotonic() - began
