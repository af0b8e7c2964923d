"""The wait for storage, io-bound and small-io."""
import re
import shutil
import tempfile

import pytest
from diagnosed import JUDGE_ALL, first_finding, ids
from side_by_side import record_side_by_side
from slow_disk import slow_disk, uncached_file

OF_STORAGE = {"io-bound", "small-io", "paging"}
POOL = """
import multiprocessing, time
with multiprocessing.Pool(2) as pool:
    end = time.monotonic() + 2
    while time.monotonic() < end:
        pool.map(abs, range(200), chunksize=1)
"""


def judged(user, *command, **options):
    """The interval is out of step with the slow disk, which lets reads through every 0.1 s."""
    user.run("jobcard", "run", "--interval", "0.13", *command, **options)
    return user.report(env=JUDGE_ALL)


def small_calls(report):
    return sum(process["small_file_calls"] or 0 for process in report["processes"])


def test_the_wait_is_the_jobs_own_and_of_storage_alone(user):
    uncached_file(user, "data", 8)
    with slow_disk(user, 40) as disk:
        slow = {"before": disk.enter}
        reports = record_side_by_side(user, {
            "reads": ("use_files fetch 65536 5000 data", slow),
            "half": ("use_files fetch 65536 3500 data; sleep 3.5", slow),
            "neighbour": ("sleep 5", slow),
            "vfork": "use_files vfork 0 5000 data"})
    waits = {name: report["io"]["storage_wait_s"] for name, report in reports.items()}
    assert 3 < waits["reads"] <= reports["reads"]["job"]["elapsed_s"] and 1.5 < waits["half"] < 5.8
    assert waits["neighbour"] < 1 and waits["vfork"] < 1
    assert "'use_files'" in first_finding(reports["reads"], "io-bound")["evidence"]
    assert "threads waited about" in " ".join(user.run("jobcard", "report", "reads.out").stdout.split())
    assert ids(reports["neighbour"]) == ids(reports["vfork"]) == []


def test_io_bound_is_gone_with_the_file_in_memory_or_fetched_in_the_background(user):
    data = uncached_file(user, "data", 8)
    with slow_disk(user, 40) as disk, tempfile.NamedTemporaryFile(dir="/dev/shm") as copy:
        background = judged(user, "use_files", "background", 65536, 4000, data, before=disk.enter)
        shutil.copy(data, copy.name)
        staged = judged(user, "use_files", "fetch", 65536, 2000, copy.name, before=disk.enter)
    assert background["io"]["storage_wait_s"] > 2
    assert not OF_STORAGE & {*ids(background), *ids(staged)}


def test_small_reads_that_wait_are_small_io_and_not_io_bound(user):
    uncached_file(user, "data", 16)
    with slow_disk(user, 400) as disk:
        report = judged(user, "use_files", "fetch", 4096, 5000, "data", before=disk.enter)
    assert re.search(r"calls of (3\.9.|4\.00) KiB", first_finding(report, "small-io")["evidence"])
    assert "io-bound" not in ids(report)


@pytest.mark.alone
def test_small_writes_are_gone_with_a_buffer(user):
    report = judged(user, "use_files", "write", 4, 3000, "data")
    assert "calls of 4 B" in first_finding(report, "small-io")["evidence"]
    assert 0.5 < small_calls(report) / ((user.home / "data").stat().st_size / 4) <= 1
    assert not OF_STORAGE & set(ids(judged(user, "use_files", "buffered", 4, 1500, "data")))


@pytest.mark.alone
def test_small_reads_of_a_cached_file(user):
    user.write("data", b"1" * 30_000_000)
    report = judged(user, "timeout", 3, "dd", "if=data", "of=/dev/null", "bs=1", status=None)
    assert "'dd'" in first_finding(report, "small-io")["evidence"]


@pytest.mark.parametrize("command", [
    ["use_files", "chatter", 8, 2000, "data"],
    ["/usr/bin/python3", "-c", POOL],
    ["sh", "-c", "timeout 2 dd if=/dev/zero bs=1 | wc -c"]], ids=["beside a file", "pool", "pipe"])
def test_pipes_are_not_small_io(user, command):
    report = judged(user, *command)
    assert report["io"]["write_calls"] > 500
    assert small_calls(report) < report["io"]["write_calls"] / 10 and "small-io" not in ids(report)
