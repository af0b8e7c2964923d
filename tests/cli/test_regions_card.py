"""Annotated programs under `jobcard run`."""
import os
import re
import signal
import time

import pytest
from annotated import build, link_flags, slept_s, table
from pytest import approx
from support import MPIRUN, messages, wait_for


@pytest.fixture(scope="module", autouse=True)
def programs(prefix):
    build(prefix, "marked", "cc", "marks.c", "-pthread", *link_flags(prefix))
    build(prefix, "marked_ranks", "mpicc.openmpi", "ranks.c", *link_flags(prefix))


def regions(report):
    return {"/".join(region["path"]): region for region in report["regions"]}


def calls(report):
    return {path: region["calls"] for path, region in regions(report).items()}


def test_regions_need_no_configuration(user):
    report = user.record("--regions", "marked", *"+main +a sleep=200 -a +a -a +\x1b[2J -\x1b[2J -main".split())
    assert calls(report) == {"main": 1, "main/a": 2, "main/\x1b[2J": 1}
    assert slept_s(report["out"])[0] * 0.99 < regions(report)["main/a"]["inclusive_s"]["max"] \
        <= regions(report)["main"]["inclusive_s"]["max"] < report["job"]["elapsed_s"]
    assert re.search(r"^ +a +2 ", report["card"], re.M) and "\x1b" not in report["card"]


def test_without_the_probe_the_card_says_why_there_are_none(user):
    report = user.record("--regions", "--no-probe", "marked", "+a", "-a")
    assert report["regions"] == [] and "--no-probe" in report["card"]


def test_ranks_with_different_trees(user):
    report = user.record(*MPIRUN, 3, "marked_ranks", *"init +main 0:+a 0:-a 1:+a 1:sleep=300 1:-a 2:+b barrier 2:-b "
                         "-main finalize".split())
    assert calls(report) == {"main": 3, "main/a": 2, "main/b": 1}
    times_s = regions(report)["main/a"]["inclusive_s"]
    assert times_s["max"] == approx(slept_s(report["out"])[0], abs=0.05)
    assert times_s["mean"] == approx((times_s["min"] + times_s["max"]) / 2, abs=1e-5) and times_s["min"] < 0.05


def test_with_a_report_configured_too_nothing_counts_twice(user):
    report = user.record(*MPIRUN, 2, "marked_ranks", *"init +a barrier barrier allreduce -a finalize".split(),
                         env={"CALI_CONFIG": "runtime-report(region.count,profile.mpi)"})
    # As in Caliper, the report starts with the first mark.
    expected = {"MPI_Barrier": 4, "MPI_Allreduce": 2, "MPI_Finalize": 2}
    assert {row["name"]: row["calls"] for row in report["mpi"]["functions"]} == {"MPI_Init": 2, **expected}
    assert {path.removeprefix("a/"): count for path, count in table(report["card"]).column("Calls (total)").items()} \
        == {"a": 2, **expected}
    assert (calls(report), report["mpi"]["traffic"], messages(report["card"])) == ({"a": 2}, [], [])


def test_open_regions_count_live_and_after_sigkill(user):
    job = user.start("jobcard", "run", "--interval", 0.2, "marked", *"+main +done -done +open sleep=60000".split())
    pid = user.pid_of("marked")
    wait_for(lambda: user.recordings() and "main/open" in calls(user.report()))
    began_s = time.monotonic()
    time.sleep(1)
    live = user.report()
    assert live["job"]["state"] == "RUNNING" and regions(live)["main/open"]["inclusive_s"]["max"] > 0.99
    time.sleep(1)
    open_s = time.monotonic() - began_s
    os.kill(pid, signal.SIGKILL)
    job.wait(20)
    killed = user.report()
    assert calls(killed) == {"main": 1, "main/done": 1, "main/open": 1}
    assert open_s - 0.3 < regions(killed)["main/open"]["inclusive_s"]["max"] <= killed["job"]["elapsed_s"]


def test_a_forked_child_does_not_repeat_its_parents_calls(user):
    assert calls(user.record("marked", *"+main +a -a fork +b -b -main".split()))["main/a"] == 1


def test_threads_add_up(user):
    assert calls(user.record("marked", "threads=50")) == {"worker": 50, "worker/task": 5000}


def test_a_million_names_keep_the_recording_small_and_say_what_is_left_out(user):
    report = user.record("--regions", "marked", "+main", "names=1000000", "-main")
    assert calls(report)["main"] == 1 and len(report["regions"]) <= 16_384
    assert user.recordings()[0].stat().st_size < 1 << 20 and "regions are in --format json" in report["card"]
    assert any("region" in gap["source"] for gap in report["not_measured"])
