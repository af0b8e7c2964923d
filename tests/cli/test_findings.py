"""Explaining, silencing and setting thresholds. The finding at hand is six busy processes on one CPU."""
import os
from pathlib import Path

import pytest
from diagnosed import TWO_CPUS, ids
from support import messages

MANUAL = Path(__file__).resolve().parents[2] / "docs/findings.md"
ALL = """idle-cores idle-nodes memory-unused time-unused out-of-memory time-limit threads-share-cpu oversubscribed
    numa-spread gpu-far-from-cpus cpu-throttled noisy-neighbour mpi-imbalance mpi-bound thread-imbalance serial-phase
    slow-node idle-gpu starved-gpu ranks-share-gpu gpu-memory-full gpu-throttled memory-growth paging io-bound
    small-io memory-bound suspected-hang""".split()


@pytest.fixture
def crowded(user):
    report = user.record("sh", "-c", "misuse_cpus even 3000 & " * 6 + "wait",
                         before=lambda: os.sched_setaffinity(0, TWO_CPUS[:1]))
    assert ids(report) == ["oversubscribed"] and "[oversubscribed]" in report["card"]
    return user


def test_the_manual_is_what_explain_prints(user):
    manual = MANUAL.read_text()
    assert manual.endswith(user.run("jobcard", "explain", "--markdown").stdout), "run 'jobcard explain --markdown'"
    listed = [line.split()[0] for line in user.run("jobcard", "explain").stdout.splitlines()[1:] if line[2:3].islower()
              and line.startswith("  ")]
    assert sorted(listed) == sorted(ALL)
    for finding in ALL:
        text = user.run("jobcard", "explain", finding).stdout
        assert text.split("\n\n")[1] in manual and max(map(len, text.splitlines())) <= 80


def test_an_unknown_finding_or_time_is_refused(user):
    assert "'jobcard explain' lists" in user.run("jobcard", "explain", "idle_cores", status=2).stderr
    assert "no finding 'nope'" in user.run("jobcard", "report", "--silence", "paging,nope", status=2).stderr
    for seconds in "-1", "nan", "5m", "":
        assert "--judge-after" in user.run("jobcard", "report", "--judge-after", seconds, status=2).stderr


def test_silencing(crowded):
    assert ids(crowded.report("--silence", "paging, oversubscribed")) == []
    assert ids(crowded.report(env={"JOBCARD_SILENCE": "oversubscribed"})) == []
    crowded.write("site.toml", 'silence = ["oversubscribed"]')
    crowded.write(".config/jobcard/config.toml", 'silence = "paging"')
    assert "Fix:" not in crowded.run("jobcard", "report").stdout


def test_the_user_overrides_the_sites_thresholds(crowded):
    crowded.write("site.toml", "[thresholds]\nthreads_per_cpu = 7.5")
    assert ids(crowded.report()) == []
    assert "threads_per_cpu = 7.5" in crowded.run("jobcard", "explain", "oversubscribed").stdout
    crowded.write(".config/jobcard/config.toml", "\ufeffthresholds.threads_per_cpu = 3\r\n")
    assert ids(crowded.report()) == ["oversubscribed"]
    assert ids(crowded.report(env={"JOBCARD_THREADS_PER_CPU": "8"})) == []


@pytest.mark.parametrize("text, cause", [
    ("threads_per_cpu = 9", "belongs under [thresholds]"), ("[thresholds]\nthreads = 9", "no such setting"),
    ('[thresholds]\nthreads_per_cpu = "many"', "not a number"), ("[thresholds]\nserial_s = [1]", "single value"),
    ('silence = ["nope"]', "no finding 'nope'"), ('[thresholds]\nsilence = ["paging"]', "outside any [table]")])
def test_a_bad_setting_is_named_and_ignored(user, text, cause):
    user.write("site.toml", text)
    result = user.run("jobcard", "explain", "oversubscribed")
    assert "  threads_per_cpu = 1.75" in result.stdout
    assert len(messages(result.stderr)) == 1 and cause in result.stderr
