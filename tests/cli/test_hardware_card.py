"""GPUs and energy together on the card, and for a mark."""
import re

import pytest
from gpu_trees import nvidia_gpu, stand_in_settings, write_stand_in
from meter_trees import JOULE, MeterTree, watching
from pytest import approx
from support import MPIRUN


def one_busy_of_four(**more):
    return [nvidia_gpu(letter, bus, busy=0 if bus else 100, **more) for bus, letter in enumerate("abcd")]


def test_one_busy_gpu_of_four_shows_as_three_idle_ones(user):
    env = stand_in_settings(user, "NVML", *one_busy_of_four(gpm=1, gpm_2=1))
    report = user.record("--interval", 0.2, "sleep", 1, env=env)
    assert report["efficiency"]["gpu_percent"] == approx(25, abs=0.5)
    assert re.search(r"GPU busy +\S+ +25%  of 4 GPUs", report["card"])
    assert re.search(r"SMs busy +\S+ +1%", report["card"])
    rows = [line.split() for line in report["card"].splitlines() if re.fullmatch(r"( +\d+){9}", line)]
    assert rows == [f"{index} {busy} {busy} 25 25 60 60 200 200".split() for index, busy in enumerate([100, 0, 0, 0])]
    energy = report["energy"]
    assert energy["scope"] == "GPUs only" and energy["joules"] == approx(800 * report["meters"][0]["span_s"], rel=0.1)
    assert "--gpus" in report["card"]


def test_details_fit_the_page_and_a_name_stays_text(user):
    env = stand_in_settings(user, "NVML", nvidia_gpu("a", 1, name="\x1b[2J" + "long" * 20))
    card = user.record("--gpus", "--interval", 0.2, "sleep", 0.8, env=env)["card"]
    assert re.search(r"clock +1410 MHz +1410 MHz +1410 MHz", card) and re.search(r"power cap +400 W", card)
    assert "\x1b" not in card and max(map(len, card.splitlines())) <= 80


def test_a_mark_has_its_own_gpu_figures(user):
    env = stand_in_settings(user, "NVML", nvidia_gpu("a", 1, busy=10))
    for busy in 10, 90:
        write_stand_in(user.home / f"at{busy}", ("library", {}), nvidia_gpu("a", 1, busy=busy))
    # The pauses keep a reading of one load from being taken for a mark of the other.
    phase = "cp at{0} next; mv next NVML; sleep 0.4; jobcard mark {1}; sleep 0.8; jobcard mark --end; sleep 0.2; "
    script = phase.format(10, "low") + phase.format(90, "high") + phase.format(10, "low")
    whole = user.record("--interval", 0.1, "sh", "-c", script, env=env)
    assert (whole["gpus"][0]["utilization_percent"]["min"], whole["gpus"][0]["utilization_percent"]["max"]) == (10, 90)
    for mark, busy in ("low", 10), ("high", 90):
        report = user.report("--mark", mark)
        assert report["gpus"][0]["utilization_percent"] == {"min": busy, "mean": busy, "max": busy}
        assert report["efficiency"]["gpu_percent"] == approx(busy, abs=0.1)
        assert report["energy"]["joules"] == approx(200 * report["job"]["elapsed_s"], rel=0.3)


def test_ranks_that_each_hide_the_others_gpu(user):
    env = stand_in_settings(user, "NVML", *one_busy_of_four())
    user.run(*MPIRUN, 2, "sh", "-c", "CUDA_VISIBLE_DEVICES=$((3 * OMPI_COMM_WORLD_RANK)) exec jobcard run sleep 1.5",
             env=env)
    report = user.report()
    assert [(gpu["index"], gpu["utilization_percent"]["mean"]) for gpu in report["gpus"]] == [(0, 100), (3, 0)]
    assert "jobcard-gpus" not in [process["name"] for process in report["processes"]] + [*user.processes().values()]


@pytest.mark.parametrize("meter", ["node", "processors"])
def test_gpus_are_added_to_processors_and_never_to_a_node_meter(user, meter):
    tree = MeterTree(user.home / "root")
    counter = tree.cray() if meter == "node" else tree.rapl_zone("intel-rapl:0", "package-0")
    tree.env = stand_in_settings(user, "NVML", nvidia_gpu("a", 1, power_mw=10_000, energy_mw=10_000))
    with watching(user, tree, "--interval", 0.1) as watched:
        user.run("sleep", 1)
        tree.add(counter, 100 if meter == "node" else 100 * JOULE)
    energy, meters = watched.report["energy"], watched.meters
    metered_joules = 100 * meters["span_s"] / meters["energy_span_s"]
    assert energy["gpu_joules"] > 5
    assert energy["node_joules"] == approx(metered_joules + (energy["gpu_joules"] if meter != "node" else 0), rel=0.001)
    assert energy["scope"] == ("whole nodes" if meter == "node" else "processors and GPUs")
    assert energy["scope"] in " ".join(watched.card.split())


def test_a_job_on_a_part_of_the_node_gets_an_estimate(user):
    tree = MeterTree(user.home / "root")
    counter = tree.cray()
    job = user.start("taskset", "-c", 0, "jobcard", "run", "--output", "out", "sh", "-c", "sleep 0.5; echo; sleep 1",
                     env=tree.env)
    job.stdout.readline()
    tree.add(counter, 600)
    card = job.communicate(timeout=60)[1]
    energy = user.report("out")["energy"]
    assert energy["is_estimate"] and 0 < energy["joules"] < 0.55 * energy["node_joules"]
    assert "estimated from whole nodes (Cray counters)" in card and "shared node" in card
