"""CPU figures, against wait4 and against what the programs measure of themselves."""
import os
import resource
import signal
import time

import pytest
from pytest import approx
from support import signal_each, wait_for


def record_with_wait4(user, *arguments):
    process = user.start("jobcard", "run", "--quiet", *arguments)
    process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return user.report(), usage


def printed_cpu_s(report):
    return sum(float(line.split()[2]) for line in report["out"].splitlines())


def test_one_busy_thread(user):
    report, usage = record_with_wait4(user, "--cpus", 4, "use_cpu", "spin", 2000)
    assert report["cpu"]["used_s"] == approx(usage.ru_utime + usage.ru_stime, rel=0.02)
    assert report["cpu"]["user_s"] == approx(usage.ru_utime, rel=0.02)
    assert report["threads"][0]["cpu_s"] == approx(2, rel=0.02)
    assert report["threads"][0]["role"] == "Main"
    assert report["efficiency"]["cpu_percent"] == approx(100 * 2 / 4 / report["job"]["elapsed_s"], rel=0.02)


def test_hundreds_of_short_children_count_once_and_no_rate_is_impossible(user):
    report, usage = record_with_wait4(user, "use_cpu", "children", 200, 20)
    assert report["cpu"]["used_s"] == approx(usage.ru_utime + usage.ru_stime, rel=0.02)
    assert report["cpu"]["used_s"] > 5
    assert max(stretch["busy_cpus"] for stretch in report["timeline"]) <= len(os.sched_getaffinity(0))
    begins = [0] + [stretch["end_s"] for stretch in report["timeline"]]
    area = sum(part["busy_cpus"] * (part["end_s"] - begin) for part, begin in zip(report["timeline"], begins))
    assert area == approx(report["cpu"]["used_s"], rel=0.03)


def test_what_is_used_after_the_last_sample_is_not_lost(user):
    report = user.record("--interval", 0.5, "sh", "-c", "use_cpu spin 1700; true")
    for rows in report["processes"], report["threads"]:
        assert [row["cpu_s"] for row in rows if row["name"] == "use_cpu"] == [approx(1.7, rel=0.05)]


def test_orphans_count(user):
    report = user.record("use_cpu", "orphans", 10, 150)
    assert report["cpu"]["used_s"] == approx(printed_cpu_s(report), rel=0.02)


def test_children_that_nobody_waits_for_count_as_far_as_they_were_seen(user):
    report = user.record("--interval", 0.02, "use_cpu", "unwaited", 2, 600)
    assert 0.85 * printed_cpu_s(report) < report["cpu"]["used_s"] < 1.02 * printed_cpu_s(report)


def test_an_own_cgroup_counts_even_unseen_children_that_nobody_waits_for(user, cgroup):
    report = user.record("use_cpu", "unwaited", 100, 20, before=cgroup.enter)
    assert report["cpu"]["source"] == "cgroup"
    assert report["cpu"]["used_s"] == approx(printed_cpu_s(report), rel=0.03)


def test_a_quota_on_the_parent_group_and_its_throttling(user, cgroup):
    cgroup.limit("cpu.cfs_quota_us", 20000)
    report = user.record("use_cpu", "spin", 400, before=cgroup.enter)
    truth = dict(line.split() for line in (cgroup.job["cpu"] / "cpu.stat").read_text().splitlines())
    assert report["cpu"]["quota_cpus"] == 0.2
    assert report["cpu"]["throttled_s"] == approx(int(truth["throttled_time"]) / 1e9, abs=0.35)
    assert report["cpu"]["throttled_s"] > 0.3
    assert "throttled for" in report["card"]


@pytest.mark.parametrize("name", ["a) b (c", "x\n) R 1 2 3"])
def test_threads_that_share_a_cpu(user, name):
    report = user.record("--interval", 0.1, "use_cpu", "threads", 2, 500, name)
    threads = {thread["tid"]: thread for thread in report["threads"]}
    assert len(threads) == 3
    for line in report["out"].splitlines():
        tid, cpu_s, voluntary, involuntary, faults, cpu = map(float, line.split())
        thread = threads[tid]
        assert (thread["name"], thread["role"], thread["pid"]) == (name, "Other", report["processes"][0]["pid"])
        assert thread["cpu_s"] == approx(cpu_s, rel=0.02)
        assert thread["user_s"] + thread["system_s"] == approx(cpu_s, abs=0.03)
        assert thread["wait_s"] > 0.4
        assert thread["voluntary_switches"] == approx(voluntary, abs=3)
        assert thread["involuntary_switches"] == approx(involuntary, abs=3)
        assert thread["minor_faults"] == approx(faults, abs=8)
        assert (thread["cpus_allowed"], thread["last_cpu"]) == ([cpu], cpu)
    hardware = next(row for row in report["hardware_threads"] if row["cpu"] == cpu)
    assert hardware["user_s"] + hardware["system_s"] > 0.9
    whole = sum(hardware[part] for part in ("user_s", "system_s", "idle_s", "stolen_s"))
    assert whole == approx(report["job"]["elapsed_s"], rel=0.15)


@pytest.mark.parametrize("open_files", [1024, 40])
def test_a_reused_pid_is_another_process(user, open_files):
    """With few files allowed none is kept open, and only the start time tells the two apart."""
    inside = user.in_namespaces("--pid", "--fork", "--mount-proc")
    out = user.run(*inside, "prlimit", f"--nofile={open_files}", "jobcard", "run", "--interval", 0.1,
                   "use_cpu", "reuse-pid", 300).stdout
    (_, first_pid, first_s), (_, second_pid, second_s) = map(str.split, out.splitlines())
    assert first_pid == second_pid
    report = user.report()
    for rows in report["processes"], report["threads"]:
        found = [(row["name"], row["cpu_s"]) for row in rows if row["pid"] == int(first_pid)]
        assert found == [("first", approx(float(first_s), rel=0.03)), ("second", approx(float(second_s), rel=0.03))]
    assert report["cpu"]["used_s"] == approx(float(first_s) + float(second_s), rel=0.02)


def test_a_child_of_one_among_many_threads_is_found_at_once(user):
    report = user.record("--interval", 0.25, "use_cpu", "thread-forks", 300, 2400)
    assert [process["name"] for process in report["processes"]] == ["use_cpu", "late"]


def test_ten_thousand_threads_under_an_open_file_limit_of_1024(user):
    report = user.record("use_cpu", "sleeping", 10000, 10000,
                         before=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024)))
    assert len({thread["tid"] for thread in report["threads"]}) == len(report["threads"]) == 10001
    assert all(thread["cpus_allowed"] and thread["cpu_s"] is not None for thread in report["threads"])
    assert not report["job"]["partial"]
    text = user.run("jobcard", "report", "--threads").stdout
    assert len(text.splitlines()) < 50
    assert sum(int(word[:-1]) for word in text.split() if word[:-1].isdigit() and word[-1] == "x") >= 9990


def test_a_neighbour_is_not_charged_to_the_job(user):
    user.start("use_cpu", "spin", 20000)
    user.start("use_memory", "hold", 300, 20000)
    report = user.record("--cpus", 1, "sleep", 1.5)
    assert report["cpu"]["used_s"] < 0.02
    assert report["memory"]["peak_bytes"] < 2e6
    assert 0 <= report["efficiency"]["cpu_percent"] < 2
    assert sum(cpu["user_s"] for cpu in report["hardware_threads"]) > 0.4
    assert report["nodes"][0]["memory_used_bytes"]["max"] > 300e6


def test_an_inherited_child_is_not_the_job(user):
    user.run("sh", "-c", "use_cpu spin 500 & exec jobcard run sleep 1.5")
    report = user.report()
    assert report["cpu"]["used_s"] < 0.05
    assert [process["name"] for process in report["processes"]] == ["sleep"]


def test_use_per_core_is_shown_beside_use_per_hardware_thread(user):
    if not {0, 1} <= os.sched_getaffinity(0):
        pytest.skip("the invented core has CPUs 0 and 1, which we may not use")
    report = user.record("--cpus", 2, "use_cpu", "spin", 500, env={"HWLOC_SYNTHETIC": "package:1 core:1 pu:2"},
                         before=lambda: os.sched_setaffinity(0, {0, 1}))
    assert [(cpu["cpu"], cpu["core"]) for cpu in report["hardware_threads"]] == [(0, 0), (1, 0)]
    assert report["cpu"]["core_percent"] == approx(100 * 0.5 / report["job"]["elapsed_s"], rel=0.03)
    assert report["efficiency"]["cpu_percent"] == approx(report["cpu"]["core_percent"] / 2, rel=1e-4)
    assert "of 1 core (SMT)" in report["card"]


def test_a_stepping_clock_and_a_pause_change_no_total(user):
    began = time.monotonic()
    process = user.start("jobcard", "run", "use_cpu", "spin", 1000,
                         env={"LD_PRELOAD": str(user.prefix / "bin/libfaults.so"), "FAULT": "clock-step"})
    wait_for(user.recordings)
    everyone = list(user.processes())
    for what in signal.SIGSTOP, signal.SIGCONT:
        signal_each(everyone, what)
        time.sleep(1 if what == signal.SIGSTOP else 0)
    assert process.wait(30) == 0
    report = user.report()
    assert report["job"]["state"] == "COMPLETED"
    assert 2 <= report["job"]["elapsed_s"] <= time.monotonic() - began
    assert report["cpu"]["used_s"] == approx(1, rel=0.02)
