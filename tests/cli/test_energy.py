"""Energy meters, on captures and invented trees whose counters the tests move by known amounts."""
import os
import random
import signal
import time

import pytest
from meter_trees import CRAY, DRAM_RANGE, JOULE, PACKAGE_RANGE, TASK_CLOCK, MeterTree, doctor_row, watching
from pytest import approx


@pytest.fixture
def tree(user):
    return MeterTree(user.home / "tree")


def energies(meters):
    return {scope: meters[f"{scope}_energy_joules"] for scope in ("node", "module", "processor")
            if meters[f"{scope}_energy_joules"] is not None}


def mean_watts(meters):
    return {scope: joules / meters["energy_span_s"] for scope, joules in energies(meters).items()}


def test_cray_capture_counts_the_node_and_not_its_parts_or_rapl(user, tree):
    tree.unpack("cray-pm-counters").unpack("rapl-2socket")
    assert tree.read(CRAY).startswith("4709337659 J")
    with watching(user, tree) as run:
        for name, joules in {"energy": 495, "cpu_energy": 35, "memory_energy": 76, "accel0_energy": 92}.items():
            tree.add(f"sys/cray/pm_counters/{name}", joules)
        tree.add("sys/class/powercap/intel-rapl:0/energy_uj", 30 * JOULE)
    assert (run.meters["energy_source"], energies(run.meters)) == ("Cray counters", {"node": 495})
    assert doctor_row(user, tree, "energy") == ("available", "Cray counters, for the whole node")


def test_rapl_capture_wraps_where_it_says(user, tree):
    tree.unpack("rapl-2socket")
    zone = "sys/class/powercap/intel-rapl:{}/energy_uj".format
    with watching(user, tree) as run:
        # Package 0 is 3925 J short of wrapping, and the second DRAM 783 J.
        for _ in range(5):
            tree.add(zone("0"), 900 * JOULE, PACKAGE_RANGE)
            tree.add(zone("1"), 100 * JOULE, PACKAGE_RANGE)
            tree.add(zone("0:0"), 10 * JOULE, DRAM_RANGE)
            tree.add(zone("1:0"), 200 * JOULE, DRAM_RANGE)
            run.sample()
    assert int(tree.read(zone("0"))) < 600 * JOULE and int(tree.read(zone("1:0"))) < 300 * JOULE
    assert (run.meters["energy_source"], energies(run.meters)) == ("RAPL packages and DRAM", {"processor": 6050})


def test_overlapping_zones_count_once_through_several_wraps(user, tree):
    # Zones are known by their names: the first is not a package, nor is DRAM always in the same place.
    names = {"intel-rapl:0": "psys", "intel-rapl:1": "package-0", "intel-rapl:1:0": "core", "intel-rapl:1:1": "uncore",
             "intel-rapl:1:2": "dram", "intel-rapl:2": "package-1", "intel-rapl:2:0": "dram",
             "intel-rapl-mmio:0": "package-0", "intel-rapl-mmio:0:0": "dram"}
    counted = ["intel-rapl:1", "intel-rapl:1:2", "intel-rapl:2", "intel-rapl:2:0"]
    ranges = {entry: (200 if name == "dram" else 700) * JOULE + 1 for entry, name in names.items()}
    files = {entry: tree.rapl_zone(entry, name, 50 * JOULE, ranges[entry]) for entry, name in names.items()}
    chance, total = random.Random(5), 0
    with watching(user, tree) as run:
        for _ in range(8):
            for entry in names:
                step = chance.randrange(ranges[entry] // 2, ranges[entry] * 9 // 10)
                tree.add(files[entry], step, ranges[entry])
                total += step if entry in counted else 0
            run.sample()
    assert energies(run.meters) == {"processor": approx(total / JOULE, abs=0.001)}


@pytest.mark.parametrize("range_uj, before", [(PACKAGE_RANGE, 100_000), (None, PACKAGE_RANGE // JOULE - 110)],
                         ids=["reset", "wrap without a range"])
def test_a_fall_that_is_no_sure_wrap_adds_neither_energy_nor_time(user, tree, range_uj, before):
    package = tree.rapl_zone("intel-rapl:0", "package-0", before * JOULE, range_uj)
    with watching(user, tree) as run:
        tree.add(package, 100 * JOULE)
        run.sample()
        time.sleep(0.3)
        tree.write(package, 5 * JOULE)
        run.sample()
        tree.add(package, 20 * JOULE)
    assert (run.meters["energy_source"], energies(run.meters)) == ("RAPL packages", {"processor": 120})
    assert 0 < run.meters["energy_span_s"] <= run.meters["span_s"] - 0.3


def test_a_gap_with_room_for_a_whole_turn_is_left_out(user, tree):
    package = tree.rapl_zone("intel-rapl:0", "package-0", 10 * JOULE, 1000 * JOULE)
    with watching(user, tree) as run:
        tree.add(package, 100 * JOULE)
        run.sample()
        collector = user.pid_of("jobcard-collect")
        os.kill(collector, signal.SIGSTOP)
        time.sleep(2.1)
        tree.add(package, 1300 * JOULE, 1000 * JOULE)
        os.kill(collector, signal.SIGCONT)
        run.sample()
        tree.add(package, 20 * JOULE)
    assert energies(run.meters) == {"processor": 120}
    assert run.meters["energy_span_s"] <= run.meters["span_s"] - 2.1


def test_a_failed_read_is_made_up_for_by_the_next(user, tree):
    tree.cray(1000)
    with watching(user, tree) as run:
        tree.write(CRAY, "busy")
        run.sample()
        tree.cray(1400)
    assert energies(run.meters) == {"node": 400}


def test_meters_stuck_at_zero_give_way_to_the_next(user, tree):
    tree.cray(0)
    tree.acpi_meter(0, 0)
    package = tree.rapl_zone("intel-rapl:0", "package-0")
    tree.rapl_zone("intel-rapl:0:0", "dram", 0)
    with watching(user, tree) as run:
        tree.add(package, 70 * JOULE)
    assert (run.meters["energy_source"], energies(run.meters)) == ("RAPL packages", {"processor": 70})


def test_a_meter_stuck_at_zero_is_not_zero_joules(user, tree):
    tree.rapl_zone("intel-rapl:0", "package-0", 0)
    report = user.record("--interval", "0.05", "sleep", "0.2", env=tree.env)
    assert (report["energy"]["joules"], report["meters"][0]["energy_span_s"]) == (None, 0)
    assert "stands at 0" in doctor_row(user, tree, "energy")[1]


def test_forbidden_rapl_is_unknown_and_doctor_says_what_to_change(user, tree):
    tree.rapl_zone("intel-rapl:0", "package-0")
    tree.forbid(tree.rapl_zone("intel-rapl:1", "package-1"))
    report = user.record("true", env=tree.env)
    assert (report["energy"]["joules"], energies(report["meters"][0])) == (None, {})
    status, detail = doctor_row(user, tree, "energy")
    assert status == "unavailable" and "Permission denied" in detail and "udev" in detail


def test_doctor_on_a_node_without_meters(user, tree):
    status, detail = doctor_row(user, tree, "energy")
    assert status != "available" and "no energy meter" in detail and "administrator" in detail


def test_amd_energy_counts_sockets_where_powercap_is_forbidden(user, tree):
    tree.forbid(tree.rapl_zone("intel-rapl:0", "package-0"))
    files = [tree.amd_energy(number, label) for number, label in enumerate(["Ecore000", "Esocket0", "Esocket1"], 1)]
    with watching(user, tree) as run:
        for file, joules in zip(files, (7, 200, 30)):
            tree.add(file, joules * JOULE)
    assert energies(run.meters) == {"processor": 230}


def rapl_events(tree):
    """Clocks in nanoseconds, scaled to 100 W and 20 W."""
    folder = tree.pmu("power", {"energy-pkg": 0, "energy-ram": 0, "energy-cores": TASK_CLOCK}, cpus="0")
    for event, scale in {"pkg": "1e-7", "ram": "2e-8", "cores": "5e-8"}.items():
        tree.write(f"{folder}/events/energy-{event}.scale", scale)


def test_rapl_through_perf(user, tree):
    if os.geteuid() != 0:
        pytest.skip("counting on a whole CPU takes root")
    rapl_events(tree)
    status, detail = doctor_row(user, tree, "energy")
    assert status == "available" or "perf_event_paranoid to 0" in detail
    user.identity = {}
    began = time.monotonic()
    (meters,) = user.record("sleep", "1", env=tree.env)["meters"]
    assert meters["energy_source"] == "RAPL packages and DRAM"
    assert 0.9 * meters["energy_span_s"] < meters["processor_energy_joules"] / 120 < time.monotonic() - began


GRACE = {"Grace Power Socket 0": 90, "CPU Power Socket 0": 70, "SysIO Power Socket 0": 5, "Grace Power Socket 1": 80}
MODULES = {"Module Power Socket 0": 400, "Module Power Socket 1": 300}


@pytest.mark.parametrize("labels, source, watts", [
    ({**GRACE, **MODULES, "": 950}, "ACPI meter", {"node": 950}),
    ({**GRACE, **MODULES, "": 0}, "Grace module meters", {"module": 700}),
    (GRACE, "Grace meters", {"processor": 170}),
])
def test_acpi_takes_the_widest_level_alone(user, tree, labels, source, watts):
    tree.rapl_zone("intel-rapl:0", "package-0")
    for number, (label, power) in enumerate(labels.items()):
        tree.acpi_meter(number, power, label)
    (meters,) = user.record("sleep", "0.3", env=tree.env)["meters"]
    assert (meters["energy_source"], mean_watts(meters)) == (source, approx(watts, rel=0.001))
    assert meters["energy_span_s"] == meters["span_s"]


def test_a_gauge_is_integrated(user, tree):
    gauge = tree.acpi_meter(0, 100)
    with watching(user, tree, "--interval", "0.05") as run:
        time.sleep(0.5)
        before_s = run.sample()["meters"][0]["span_s"]
        tree.write(gauge, 500 * JOULE)
        after_s = run.sample()["meters"][0]["span_s"]
        time.sleep(1.2)
    low_s = (500 * run.meters["span_s"] - run.meters["node_energy_joules"]) / (500 - 100)
    assert before_s - 0.1 < low_s < after_s + 0.4


def test_firmware_that_never_answers_stalls_nothing(user, tree):
    gauge = tree.root / tree.acpi_meter(0, 100)
    gauge.unlink()
    os.mkfifo(gauge, 0o644)
    report = user.record("use_cpu", "spin", "300", env=tree.env)
    assert (report["job"]["partial"], report["energy"]["joules"]) == (False, None)
    assert report["cpu"]["used_s"] == approx(0.3, abs=0.03)
    assert "slow to answer" in doctor_row(user, tree, "energy")[1]
    tree.rapl_zone("intel-rapl:0", "package-0")
    assert doctor_row(user, tree, "energy")[1].startswith("RAPL packages")
