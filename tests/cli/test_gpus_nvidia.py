"""NVIDIA's GPUs, through a stand-in for NVML that the real dlopen loads."""
import shutil
import time
from pathlib import Path

import pytest
from gpu_trees import (GIB, column, gpu_gaps, means, nvidia_gpu, record, stand_in_settings, write_files,
                       write_stand_in)
from pytest import approx
from support import MIB

# NVML's order, the minor numbers and PCI order (b, d, a, c) all differ. The load tells them apart.
SHUFFLED = [nvidia_gpu("a", 0x86, minor=1, busy=30), nvidia_gpu("b", 0x18, minor=2, busy=10),
            nvidia_gpu("c", 0xaf, minor=0, busy=40), nvidia_gpu("d", 0x3b, minor=3, busy=20)]


def nvml(user, *lines, **about_library):
    return stand_in_settings(user, "NVML", *lines, **about_library)


def mig_card(gpm):
    return [nvidia_gpu("a", 1, busy=None, total_mib=None, reserved_mib=None, places=7, gpm=gpm),
            ("slice", {"place": 0, "uuid": "MIG-1111", "name": "NVIDIA H100 MIG 4g.40gb", "total_mib": 40000,
                       "used_mib": 10000, "gpm_1": 80, "gpm_2": 60}),
            ("slice", {"place": 2, "uuid": "MIG-2222", "name": "NVIDIA H100 MIG 3g.20gb", "total_mib": 20000,
                       "used_mib": 15000, "gpm_1": 10, "gpm_2": 5})]


def test_every_figure(user):
    write_files(user.home / "root/sys/bus/pci/devices/0000:3b:00.0", {"numa_node": 1, "local_cpulist": "4-6"})
    [gpu] = record(user, nvml(user, nvidia_gpu(
        "a", 0x3b, energy_mw=250_000, decoder=7, bar_mib=256, bar_used_mib=8, reasons=0x24, field_82=71, field_3=9,
        field_4=0, rate_138=1000, rate_139=3000, rate_197=1e6, rate_198=5e6, gpm=1, gpm_1=99, gpm_2=35.5, gpm_3=12,
        gpm_5=4)), seconds=1)["gpus"]
    assert means(gpu, "id", "address", "name", "source", "index", "numa_node", "cpus_near") \
        == ("GPU-aaaaaaaa-0000", "0000:3b:00.0", "NVIDIA A100", "NVML", 0, 1, [4, 5, 6])
    assert means(gpu, "utilization_percent", "memory_activity_percent", "video_activity_percent") == (50, 20, 7)
    assert means(gpu, "multiprocessor_activity_percent", "occupancy_percent", "tensor_activity_percent") \
        == (35.5, 12, 4)
    assert means(gpu, "memory_used_bytes", "memory_percent", "visible_memory_used_bytes",
                 "visible_memory_total_bytes") == (10 * GIB, 25, 8 * MIB, 256 * MIB)
    assert means(gpu, "clock_mhz", "memory_clock_mhz", "temperature_c", "memory_temperature_c") == (1410, 1215, 60, 71)
    assert means(gpu, "power_w", "power_cap_w", "throttled_percent", "throttle_causes") == (200, 400, 100, "power,heat")
    assert means(gpu, "corrected_errors", "uncorrected_errors", "voltage_v") == (0, 0, None)
    totals = means(gpu, "energy_joules", "link_sent_bytes", "link_received_bytes", "pcie_sent_bytes",
                   "pcie_received_bytes")
    assert [total / gpu["span_s"] for total in totals] == approx([250, 1024e3, 3072e3, 1e6, 5e6], rel=0.1)


@pytest.mark.parametrize("env, indexes", [
    ({}, [0, 1, 2, 3]),
    ({"CUDA_VISIBLE_DEVICES": "3,0"}, [0, 3]),
    ({"CUDA_VISIBLE_DEVICES": "GPU-aaaaaaaa-0000, GPU-d"}, [1, 2]),
    ({"CUDA_VISIBLE_DEVICES": ""}, []),
    ({"CUDA_VISIBLE_DEVICES": "1,-1,2"}, [1]),
    ({"CUDA_VISIBLE_DEVICES": "2,4,0"}, [2]),
    ({"CUDA_VISIBLE_DEVICES": "GPU-,0"}, []),
    ({"ROCR_VISIBLE_DEVICES": "0"}, [0, 1, 2, 3]),
    ({"SLURM_JOB_ID": "7"}, []),
    ({"SLURM_JOB_ID": "7", "SLURM_JOB_GPUS": "1,2"}, [1, 2]),
    ({"SLURM_JOB_ID": "7", "SLURM_JOB_GPUS": "1,2", "CUDA_VISIBLE_DEVICES": "2"}, [2])])
def test_selection(user, env, indexes):
    user.run("jobcard", "run", "--output", "out", "--", "sleep", "0.5", env={**nvml(user, *SHUFFLED), **env})
    report = user.report("out")
    assert column(report, "index") == indexes
    assert column(report, "utilization_percent") == [10 * (index + 1) for index in indexes]


def test_a_denied_device_takes_no_number(user):
    user.write("root/dev/nvidia2", "", 0o444)
    user.write("root/dev/nvidia3", "", 0o666)
    report = record(user, {**nvml(user, *SHUFFLED), "CUDA_VISIBLE_DEVICES": "0"})
    assert (column(report, "index"), column(report, "utilization_percent")) == ([1], [20])


def test_processes_tell_the_job_from_its_neighbour(user):
    def use(pid):
        crowd = " ".join(f"{4_000_000 + other}:{MIB}" for other in range(100))
        write_stand_in(user.home / "NVML", ("library", {}), nvidia_gpu("a", 1, pids=f"{pid}:{GIB} {crowd}"),
                       nvidia_gpu("b", 2, busy=100, pids=f"1:{GIB}"), nvidia_gpu("c", 3, pids=f"{pid}:{2**64 - 1}"))
        pids.append(pid)

    pids = []
    env = nvml(user, nvidia_gpu("a", 1), nvidia_gpu("b", 2, busy=100), nvidia_gpu("c", 3))
    report = record(user, {**env, "CUDA_VISIBLE_DEVICES": "0"}, seconds=1, during=use)
    assert (column(report, "index"), column(report, "pids")) == ([0, 2], [pids, pids])
    assert column(report, "job_memory_bytes") == [GIB, None]
    assert report["efficiency"]["gpu_percent"] == approx(50, abs=0.01)


def test_what_is_not_supported_is_unknown_and_asked_once(user):
    log = user.write("log", "", 0o666)
    bare = nvidia_gpu("a", 1, log=log, power_mw=None, energy_mw=None, reasons=None, reserved_mib=None, rate_197=1e9,
                      narrow=1)
    [gpu] = record(user, nvml(user, bare), seconds=1)["gpus"]
    assert means(gpu, "power_w", "energy_joules", "throttled_percent", "corrected_errors", "occupancy_percent",
                 "pcie_sent_bytes", "link_sent_bytes", "memory_used_bytes") == (*[None] * 7, 10 * GIB)
    asked = log.read_text().split()
    assert [asked.count(key) for key in ("power_mw", "energy_mw", "reserved_mib", "field_82")] == [1] * 4
    assert asked.count("busy") > 2


def test_traffic_from_gpm(user):
    gpu = nvidia_gpu("a", 1, narrow=1, rate_197=1e9, gpm=1, gpm_20=100, gpm_21=200, gpm_60=300, gpm_61=400, gpm_2="nan")
    [gpu] = record(user, nvml(user, gpu), seconds=2)["gpus"]
    totals = means(gpu, "pcie_sent_bytes", "pcie_received_bytes", "link_received_bytes", "link_sent_bytes")
    assert [total / MIB / gpu["span_s"] for total in totals] == approx([100, 200, 300, 400], rel=0.15)
    assert gpu["multiprocessor_activity_percent"]["mean"] is None


@pytest.mark.parametrize("gpm, busy", [(0, [None, None]), (1, [80, 10])])
def test_mig_slices(user, gpm, busy):
    report = record(user, nvml(user, *mig_card(gpm)), seconds=1)
    assert (column(report, "id"), column(report, "utilization_percent")) == (["MIG-1111", "MIG-2222"], busy)
    assert (column(report, "memory_percent"), column(report, "package")) == ([25, 75], ["GPU-aaaaaaaa-0000"] * 2)
    assert (column(report, "power_w"), column(report, "power_is_shared")) == ([100, 100], [0, 0])


@pytest.mark.parametrize("seen, env", [((0, 1, 2), {"CUDA_VISIBLE_DEVICES": "MIG-2222"}), ((0, 2), {}),
                                       ((0, 1, 2), {"CUDA_VISIBLE_DEVICES": "MIG-GPU-aaaaaaaa-0000/5/0"})])
def test_one_slice_shares_the_cards_power(user, seen, env):
    [gpu] = record(user, {**nvml(user, *(mig_card(0)[line] for line in seen)), **env})["gpus"]
    assert means(gpu, "id", "power_w", "power_is_shared") == ("MIG-2222", 200, 1)


@pytest.mark.parametrize("about_library, open_status, found, gaps", [
    ({"init_status": 9}, 0, 0, []),
    ({"init_status": 18}, 0, 0, ["NVIDIA's library NVML did not start: the library's version is not the driver's"]),
    ({}, 4, 1, []),
    ({}, 15, 1, ["NVML cannot open GPU 0: a GPU has fallen off the bus"])])
def test_failures(user, about_library, open_status, found, gaps):
    report = record(user, nvml(user, nvidia_gpu("a", 1, open_status=open_status), nvidia_gpu("b", 2), **about_library))
    assert (len(report["gpus"]), gpu_gaps(report)) == (found, gaps)


@pytest.mark.parametrize("about_library, hang", [({}, "temperature"), ({"init_s": 30}, "")])
def test_a_stuck_driver_delays_nothing(user, about_library, hang):
    env = nvml(user, nvidia_gpu("a", 1, hang=hang), **about_library)
    before = time.time()
    report = user.record("--interval", "0.2", "--", "sh", "-c", "date +%s.%N; sleep 2.5; use_cpu spin 200; date +%s.%N",
                         env=env)
    started, ended = map(float, report["out"].split())
    assert started - before < 1 and time.time() - ended < 2
    assert report["cpu"]["used_s"] == approx(0.2, abs=0.05) and len(report["timeline"]) > 8
    assert report["gpus"] == [] and len(gpu_gaps(report)) == 1
    assert user.processes() == {}


def test_a_slow_start_loses_only_its_own_time(user):
    [gpu] = record(user, nvml(user, nvidia_gpu("a", 1), init_s=2), seconds=3)["gpus"]
    assert gpu["utilization_percent"]["mean"] == 50 and 0 < gpu["span_s"] < 1.5


NVIDIA_SMI = """#!/bin/sh
case $* in
*uuid,name*) echo 'GPU-aaaaaaaa-0000, NVIDIA A100, 00000000:3B:00.0' ;;
*apps*) echo "$(cat loaded), 1024" ;;
*) if [ -e loaded ]; then busy=$LOADED; else busy=0; fi
   echo "$busy, 20, 10240, 40960, 60, N/A, 200.00, 400.00, 1410, 1215" ;;
esac
"""
TORCH = """
import atexit, os, time, types
from gpu_trees import nvidia_gpu, write_stand_in
half, cuda = None, types.SimpleNamespace(synchronize=lambda: time.sleep(0.01))
def matmul(*matrices): pass
def randn(*shape, **options):
    write_stand_in("NVML", ("library", {}), nvidia_gpu("a", 0x3b, busy=100, pids=f"{os.getpid()}:{1 << 30}"))
    open("loaded", "w").write(str(os.getpid()))
    atexit.register(os.remove, "loaded")
"""


@pytest.mark.parametrize("their_load, failures", [(100, []), (70, ["load: utilization.gpu"])])
def test_the_check_against_nvidia_smi(user, their_load, failures):
    checkout = Path(__file__).resolve().parents[2]
    for name in ("scripts/check-nvidia", "tests/hardware/check_nvidia.py"):
        user.write(name, (checkout / name).read_text(), 0o755)
    shutil.copy(checkout / "tests/cli/gpu_trees.py", user.home)
    user.write("nvidia-smi", NVIDIA_SMI, 0o755)
    user.write("torch.py", TORCH)
    env = {**nvml(user, nvidia_gpu("a", 0x3b, busy=0)), "PATH": f"{user.home}:{user.env['PATH']}",
           "LOADED": str(their_load)}
    out = user.run("scripts/check-nvidia", "--seconds", "1.2", env=env, status=len(failures)).stdout
    assert [line[5:41].strip() for line in out.splitlines() if not line.startswith("ok")] == failures
    assert "own: their memory" in out
