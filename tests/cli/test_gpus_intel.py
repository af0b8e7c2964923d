"""Intel's GPUs, on invented sysfs trees and through a stand-in for Level Zero that the real dlopen loads."""
import pytest
from gpu_trees import (GIB, IntelGpu, advancing, column, drm_card, gpu_gaps, means, record, stand_in_settings,
                       write_stand_in)
from pytest import approx


def sysman(user, *lines, **about_library):
    return stand_in_settings(user, "SYSMAN", *lines, **about_library)


def two_tiles(bus, busy):
    """With parts that cover both tiles, and a power domain for one, which must all be passed over."""
    lines = [("gpu", {"bus": bus, "tiles": 2, "name": "Intel Max 1550"}), ("engine", {"kind": 1, "busy": 99}),
             ("power", {"tile": 0, "watts": 77}), ("power", {"watts": 0}), ("power", {"watts": 500})]
    for tile in (0, 1):
        lines += [(kind, {"tile": tile, **values}) for kind, values in [
            ("engine", {"kind": 0, "busy": 98}), ("engine", {"kind": 1, "busy": busy + 10 * tile}),
            ("engine", {"kind": 2, "busy": 3}), ("memory", {"kind": 0, "total_mib": 9999, "used_mib": 1}),
            ("memory", {"kind": 1, "total_mib": 65536, "used_mib": 16384 * (tile + 1)}),
            ("clock", {"kind": 1, "mhz": 3200}), ("clock", {"kind": 0, "mhz": 1600, "volts": 0.9, "reasons": 8 * tile}),
            ("sensor", {"kind": 2, "degrees": 44}), ("sensor", {"kind": 1, "degrees": 55.5})]]
    return lines


@pytest.mark.parametrize("about_library", [{}, {"old": 1}])
def test_sysman(user, about_library):
    env = {**sysman(user, *two_tiles(0x18, 10), **about_library), "ZE_AFFINITY_MASK": "0,1"}
    report = record(user, env, seconds=1.5)
    assert column(report, "id") == ["0000:18:00.0/0", "0000:18:00.0/1"]
    assert column(report, "utilization_percent") == approx([10, 20], abs=0.1)
    assert (column(report, "memory_percent"), column(report, "throttle_causes")) == ([25, 50], [None, "heat"])
    for gpu in report["gpus"]:
        assert means(gpu, "name", "source", "utilization_is_awake") == ("Intel Max 1550", "Level Zero", 0)
        assert means(gpu, "video_activity_percent", "clock_mhz", "memory_clock_mhz", "voltage_v", "temperature_c",
                     "memory_temperature_c") == approx((3, 1600, 3200, 0.9, 55.5, 44), rel=0.01)
        assert (gpu["power_w"]["mean"], gpu["energy_joules"] / gpu["span_s"]) == approx((250, 250), rel=0.1)


@pytest.mark.parametrize("env, busy", [
    ({}, [10, 20, 30, 40]), ({"ZE_AFFINITY_MASK": ""}, [10, 20, 30, 40]), ({"ZE_AFFINITY_MASK": "1,9,2"}, [20, 30]),
    ({"ZE_AFFINITY_MASK": "1", "ZE_FLAT_DEVICE_HIERARCHY": "COMPOSITE"}, [30, 40]),
    ({"ZE_AFFINITY_MASK": "0.1,1.1"}, [20, 40])])
def test_selection(user, env, busy):
    report = record(user, {**sysman(user, *two_tiles(0x42, 30), *two_tiles(0x18, 10)), **env}, seconds=0.8)
    assert column(report, "utilization_percent") == approx(busy, abs=0.1)


def test_sysman_tells_of_processes(user):
    def use(pid):
        write_stand_in(user.home / "SYSMAN", ("library", {}), ("gpu", {"bus": 3, "pids": f"1:5 {pid}:{GIB}"}),
                       ("gpu", {"bus": 4, "pids": f"{pid}:0"}))

    env = {**sysman(user, ("gpu", {"bus": 3}), ("gpu", {"bus": 4})), "ZE_AFFINITY_MASK": "0"}
    assert column(record(user, env, seconds=1, during=use), "job_memory_bytes") == [GIB]


def test_a_library_that_fails_is_noted(user):
    assert gpu_gaps(record(user, sysman(user, init_status=5))) == ["Intel's library Level Zero did not start: error 5"]


@pytest.mark.parametrize("driver", ["i915", "xe"])
def test_sysfs_alone_gives_the_time_awake(user, driver):
    with advancing(IntelGpu(user.home / "root", 0, 0x18, driver, awake=(40, 90), watts=400)):
        report = record(user, seconds=2)
    assert column(report, "utilization_percent") == approx([40, 90], abs=10)
    for gpu in report["gpus"]:
        assert means(gpu, "source", "utilization_is_awake", "clock_mhz", "power_cap_w", "throttle_causes",
                     "memory_used_bytes") == (driver, 1, 1600, 300, "power", None)
        assert gpu["energy_joules"] / gpu["span_s"] == approx(200, rel=0.1)


def test_sysfs_fills_in_what_sysman_refuses(user):
    env = sysman(user, ("gpu", {"bus": 3}), ("engine", {"kind": 1}),
                 ("memory", {"kind": 1, "total_mib": 8, "used_mib": 2}))
    IntelGpu(user.home / "root", 0, 3, "xe")
    [gpu] = record(user, env, seconds=0.8)["gpus"]
    assert means(gpu, "utilization_percent", "utilization_is_awake", "memory_percent") == (100, 1, 25)


@pytest.mark.parametrize("driver", ["i915", "xe"])
def test_fdinfo_gives_the_jobs_own_work(user, driver):
    device = IntelGpu(user.home / "root", 0, 3, driver, awake=(30,))
    device.add_process(1, 50)
    with advancing(device):
        [gpu] = record(user, seconds=2.5, during=lambda pid: device.add_process(pid, 30))["gpus"]
    assert means(gpu, "utilization_percent", "utilization_is_awake", "job_memory_bytes") \
        == (approx(30, abs=5), 0, 2 * GIB)


def test_display_chips_are_not_idle_gpus(user):
    drm_card(user.home / "root", 0, 2, 0x1a03, 0x2000, "ast", 140)
    integrated = IntelGpu(user.home / "root", 1, 0, "i915")
    report = record(user)
    assert (report["gpus"], report["efficiency"]["gpu_percent"], report["energy"]["gpu_joules"]) == ([], None, None)
    IntelGpu(user.home / "root", 2, 3, "xe")
    assert [means(gpu, "index", "address") for gpu in record(user)["gpus"]] == [(0, "0000:03:00.0")]
    with advancing(integrated):
        report = record(user, seconds=1.5, during=lambda pid: integrated.add_process(pid, 30))
    assert means(report["gpus"][1], "index", "address", "energy_joules") == (1, "0000:00:02.0", None)
