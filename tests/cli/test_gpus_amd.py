"""AMD's GPUs, on invented sysfs trees whose counters run."""
import os
import random
import time

import pytest
from gpu_trees import GIB, AmdGpu, advancing, column, means, mi250x_node, mi300_node, record, write_files
from pytest import approx


@pytest.mark.parametrize("revision", range(3, 10))
def test_every_version_of_the_table(user, revision):
    # Its gauges differ from what its counters add up to, so that it shows which were read.
    device = AmdGpu(user.home / "root", 0, 0xc1, revision, busy=64, watts=300, counted_watts=400)
    device.more["busy"] = 90
    device.advance(0)
    with advancing(device):
        [gpu] = record(user, seconds=2)["gpus"]
    assert means(gpu, "id", "name", "source", "numa_node", "cpus_near") \
        == ("0000:c1:00.0", "AMD Instinct", "amdgpu", 0, list(range(8)))
    assert gpu["utilization_percent"]["min"] == approx(64, abs=0.1)
    assert means(gpu, "utilization_percent", "memory_activity_percent") == approx((64, 20), abs=4)
    assert means(gpu, "video_activity_percent", "clock_mhz", "soc_clock_mhz", "memory_clock_mhz") \
        == (5, 1700, 1090, 1600)
    assert means(gpu, "temperature_c", "memory_temperature_c", "voltage_v") \
        == ((60, 65, 0.818) if revision == 3 else (70, 65, None))
    assert means(gpu, "memory_percent", "visible_memory_used_bytes", "host_memory_used_bytes") == (25, 8 * GIB, GIB)
    assert means(gpu, "power_w", "power_cap_w", "corrected_errors") == (300, 560, 0)
    assert gpu["energy_joules"] / gpu["span_s"] == approx(400, rel=0.1)
    assert means(gpu, "throttled_percent", "throttle_causes") \
        == {3: (0, None), 4: (None, None), 5: (None, None)}.get(revision, (approx(25, abs=1), "power"))
    if revision > 3:
        rates = [total / gpu["span_s"] for total in means(gpu, "link_received_bytes", "link_sent_bytes")]
        assert rates == approx([4096e3, 2048e3], rel=0.1)


@pytest.mark.parametrize("counted_watts", [0, 3, 20_000])
def test_energy_that_disagrees_with_power_is_not_used(user, counted_watts):
    device = AmdGpu(user.home / "root", 0, 3, watts=300, counted_watts=counted_watts)
    with advancing(device):
        [gpu] = record(user)["gpus"]
    assert gpu["energy_joules"] / gpu["span_s"] == approx(300, rel=0.01)


def test_an_energy_counter_that_starts_again(user):
    def reset(pid):
        time.sleep(1)
        device.origin_steps = 1 << 31

    device = AmdGpu(user.home / "root", 0, 3, 8, watts=300, counted_watts=500, origin_steps=1 << 40)
    with advancing(device):
        [gpu] = record(user, seconds=2, during=reset)["gpus"]
    assert gpu["energy_joules"] / gpu["span_s"] == approx(500, rel=0.1)


def test_text_files_stand_in_for_a_table_that_is_unknown_or_damaged(user):
    chance = random.Random(5)
    damages = [(8, lambda table: table[:3] + b"\x0a" + table[4:]), (3, lambda table: table[:2] + b"\x02" + table[3:]),
               (8, lambda table: table[:200]), (6, lambda table: b"\x40\x01" + table[2:]), (3, lambda table: b""),
               (9, lambda table: table[:4] + b"\xff\xff\xff\x7f" + table[8:]),
               (9, lambda table: table[:8] + chance.randbytes(len(table) - 8))]
    for number, (revision, damage) in enumerate(damages):
        table = AmdGpu(user.home / "root", number, number + 1, revision).device / "gpu_metrics"
        table.write_bytes(damage(table.read_bytes()))
    assert [means(gpu, "utilization_percent", "memory_activity_percent", "temperature_c", "clock_mhz", "power_w")
            for gpu in record(user)["gpus"]] == [(11, 12, 33, 900, 77)] * len(damages)


@pytest.mark.parametrize("visible, watts, shared", [
    (None, [125, 125, 175, 175, 100, 100, 150, 150], 0), ("0", [200], 1), ("3", [250], 1), ("6,7", [175, 175], 0)])
def test_an_mi250x_package_counts_once(user, visible, watts, shared):
    with advancing(*mi250x_node(user.home / "root")):
        report = record(user, {"ROCR_VISIBLE_DEVICES": visible} if visible else {}, seconds=4)
    assert (column(report, "power_w"), set(column(report, "power_is_shared"))) == (watts, {shared})
    assert set(column(report, "power_cap_w")) == {560 if shared else 280}
    assert report["energy"]["gpu_joules"] / report["gpus"][0]["span_s"] == approx(sum(watts), rel=0.15)


def rocm_numbers(report):
    return sorted(round(busy / 10) - 1 for busy in column(report, "utilization_percent"))


@pytest.mark.parametrize("env, numbers", [
    ({"ROCR_VISIBLE_DEVICES": "5,2"}, [2, 5]),
    ({"ROCR_VISIBLE_DEVICES": ""}, []),
    ({"ROCR_VISIBLE_DEVICES": "1,1,2"}, [1]),
    ({"ROCR_VISIBLE_DEVICES": "GPU-feed00c600000000,0"}, [0, 3]),
    ({"HIP_VISIBLE_DEVICES": "7"}, [7]),
    ({"CUDA_VISIBLE_DEVICES": "6"}, [6]),
    ({"GPU_DEVICE_ORDINAL": "4,9,5"}, [4]),
    ({"ROCR_VISIBLE_DEVICES": "6,4,2", "HIP_VISIBLE_DEVICES": "1", "CUDA_VISIBLE_DEVICES": "0"}, [4]),
    (dict.fromkeys(["ROCR_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"], "2,3"), [2, 3])])
def test_selection_is_in_rocms_order(user, env, numbers):
    mi250x_node(user.home / "root")
    report = record(user, env)
    assert rocm_numbers(report) == numbers
    assert column(report, "index") == sorted([4, 5, 0, 1, 6, 7, 2, 3][number] for number in numbers)


@pytest.mark.parametrize("env, numbers", [({}, [3, 4]), ({"ROCR_VISIBLE_DEVICES": "0"}, [3])])
def test_a_device_cgroup_renumbers(user, env, numbers):
    for number, device in enumerate(mi250x_node(user.home / "root")):
        if number < 3:
            (device.nodes[0] / "properties").chmod(0)
        user.write(f"root/dev/dri/renderD{128 + 8 * number}", "", 0o666 if number < 5 else 0)
    report = record(user, env)
    assert (rocm_numbers(report), report["gpus"][0]["power_w"]["mean"]) == (numbers, 250)


def test_processes(user):
    def use(pid):
        devices[0].add_process(pid, 3 * GIB)
        devices[0].add_process(1, GIB)
        devices[1].add_process(pid, 0)
        devices[1].add_process(1, GIB)
        pids.append(pid)

    devices, pids = mi300_node(user.home / "root"), []
    [gpu] = record(user, {"ROCR_VISIBLE_DEVICES": "0"}, seconds=1, during=use)["gpus"]
    assert means(gpu, "pids", "job_memory_bytes") == (pids, 3 * GIB)


@pytest.mark.parametrize("revision", [6, 7, 8, 9])
def test_partitions_have_their_own_load_and_memory(user, revision):
    device = AmdGpu(user.home / "root", 0, 0x0a, revision, die_busy=[10, 20, 30, 40], partitions=4)
    device.add_process(1, 4 * GIB, partition=2)
    report = record(user, {"ROCR_VISIBLE_DEVICES": "1,2"})
    assert [means(gpu, "id", "utilization_percent", "memory_percent", "power_w", "power_is_shared", "package_devices")
            for gpu in report["gpus"]] == [("0000:0a:00.0/1", 20, 0, 150, 1, 4), ("0000:0a:00.0/2", 30, 25, 150, 1, 4)]


def test_a_sleeping_gpu_is_not_woken(user):
    device = AmdGpu(user.home / "root", 0, 3).device
    write_files(device, {"power/runtime_status": "suspended"})
    # Whoever opens a FIFO to read it waits for a writer, so one look at these would leave no figures at all.
    for name in ("gpu_metrics", "gpu_busy_percent", "hwmon/hwmon3/power1_input", "hwmon/hwmon3/temp2_input"):
        (device / name).unlink()
        os.mkfifo(device / name, 0o644)
    [gpu] = record(user)["gpus"]
    assert means(gpu, "utilization_percent", "memory_percent", "power_w", "temperature_c") == (0, 25, None, None)


def test_an_integrated_gpu_counts_only_when_used(user):
    device = AmdGpu(user.home / "root", 0, 3)
    write_files(device.device / "hwmon/hwmon3", {"in1_label": "vddnb", "in1_input": 900})
    report = record(user)
    assert (report["gpus"], report["efficiency"]["gpu_percent"]) == ([], None)
    [gpu] = record(user, seconds=1, during=lambda pid: device.add_process(pid, GIB))["gpus"]
    assert means(gpu, "utilization_percent", "power_w") == (50, None)
