"""Files captured from real GPUs, against the values that their origins give."""
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from gpu_trees import column, means, nvidia_gpu, record, stand_in_settings, write_files
from pytest import approx
from support import MIB, wait_for

CAPTURES = Path(os.environ.get("JOBCARD_CAPTURES", Path(__file__).resolve().parents[3] / "shared/field/captures"))


def unpack(user, name, folder="root"):
    if not (CAPTURES / f"{name}.tar.gz").exists():
        pytest.skip(f"the captures are not ours to ship: put them in {CAPTURES}, or set JOBCARD_CAPTURES")
    subprocess.run(["tar", "-xzf", CAPTURES / f"{name}.tar.gz", "-C", user.home], check=True)
    return (user.home / name).rename(user.home / folder)


def test_rx6900xt(user):
    unpack(user, "amdgpu-rx6900xt")
    [gpu] = record(user)["gpus"]
    assert means(gpu, "id", "utilization_percent", "power_w", "temperature_c", "memory_temperature_c", "clock_mhz",
                 "voltage_v", "numa_node") == ("0000:0c:00.0", 3, 36, 56, 54, 500, 0.775, None)
    assert means(gpu, "memory_used_bytes", "memory_total_bytes") == (668274688, 17163091968)
    assert gpu["energy_joules"] == approx(36 * gpu["span_s"], rel=0.01)


def test_rx7600s_is_not_throttled_while_idle(user):
    unpack(user, "amdgpu-rx7600s")
    [gpu] = record(user)["gpus"]
    assert means(gpu, "utilization_percent", "power_w", "clock_mhz", "throttled_percent", "memory_percent") \
        == (0, 1, 1200, 0, None)


@pytest.mark.parametrize("table, figures", [("gpu_metrics", (64, 33, 2165, 1000, 36)),
                                            ("gpu_metrics_apu", (3, 36, 500, 1000, 56))])
def test_other_tables_in_the_rx6900xts_tree(user, table, figures):
    device = unpack(user, "amdgpu-rx6900xt") / "sys/class/drm/card0/device"
    shutil.copy(unpack(user, "amdgpu-metrics-blobs", "tables") / table, device / "gpu_metrics")
    [gpu] = record(user)["gpus"]
    assert means(gpu, "utilization_percent", "power_w", "clock_mhz", "memory_clock_mhz", "temperature_c") == figures


def test_mi210_order(user):
    unpack(user, "kfd-8x-mi210")
    report = record(user, {"ROCR_VISIBLE_DEVICES": "0,2,4"})
    assert [means(gpu, "index", "address", "utilization_percent", "package_devices") for gpu in report["gpus"]] \
        == [(0, "0000:03:00.0", None, 1), (3, "0000:63:00.0", None, 1), (7, "0000:e3:00.0", None, 1)]


def test_mi308_partitions(user):
    unpack(user, "kfd-8x-mi308-partitioned")
    report = record(user)
    assert (len(report["gpus"]), len(set(column(report, "package")))) == (32, 8)
    assert column(record(user, {"ROCR_VISIBLE_DEVICES": "0,3"}), "id") == ["0000:0a:00.0/0", "0000:0a:00.0/3"]


@pytest.mark.parametrize("name, counter, start_uj, figures", [
    ("intel-a380-i915", "hwmon1/energy1_input", 25637161804, ("i915", 600, 55, 55)),
    ("intel-b580-xe", "hwmon4/energy2_input", 29523753173, ("xe", 400, None, 46))])
def test_intel(user, name, counter, start_uj, figures):
    def spend(pid):
        wait_for(lambda: any(os.path.realpath(link) == str(hwmon / counter)
                             for reader in user.processes() for link in Path(f"/proc/{reader}/fd").glob("*")))
        time.sleep(0.3)
        write_files(hwmon, {counter: start_uj + 12_000_000})

    hwmon = unpack(user, name) / "sys/class/drm/card1/device/hwmon"
    [gpu] = record(user, during=spend)["gpus"]
    assert means(gpu, "source", "clock_mhz", "power_cap_w", "temperature_c", "energy_joules") == (*figures, 12)


def test_nvidia_smis_values_through_the_stand_in(user):
    def number(pattern):
        return float(re.search(pattern + r" +: ([\d.]+)", text, re.S).group(1))

    lines = []
    for text in (unpack(user, "nvidia-smi-4x-2080ti") / "nvidia-smi-q.txt").read_text().split("\nGPU 00000000:")[1:]:
        lines.append(nvidia_gpu(
            str(len(lines)), int(text[:2], 16), busy=number("Gpu"), power_mw=round(1000 * number("Power Draw")),
            total_mib=number("FB Memory.*?Total"), reserved_mib=number("Reserved"), used_mib=number("FB Memory.*?Used"),
            reasons=0x20 if re.search("SW Thermal Slowdown +: Active", text) else 0x1))
    gpus = record(user, stand_in_settings(user, "NVML", *lines))["gpus"]
    assert means(gpus[0], "utilization_percent", "power_w", "memory_used_bytes", "memory_total_bytes",
                 "throttle_causes") == (70, 191.43, 10081 * MIB, 11264 * MIB, "heat")
    assert (len(gpus), *means(gpus[1], "utilization_percent", "memory_used_bytes", "throttled_percent")) \
        == (4, 0, 1299 * MIB, 0)
