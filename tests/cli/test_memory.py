"""Memory needed and I/O, against what the programs are known to take."""
import os
import re
import signal
import subprocess
import time

import pytest
from pytest import approx
from support import MIB, wait_for


@pytest.fixture(params=["process tree", "cgroup"])
def peak_mib(request, user):
    before = request.getfixturevalue("cgroup").enter if request.param == "cgroup" else None

    def measure(*arguments):
        measure.report = user.record(*arguments, before=before)
        assert measure.report["memory"]["source"] == request.param
        return measure.report["memory"]["peak_bytes"] / MIB
    return measure


@pytest.fixture
def shm_file(user):
    path = f"/dev/shm/{user.home.name}"
    yield path
    os.unlink(path)


def test_a_plain_allocation(peak_mib):
    assert peak_mib("--mem", "1G", "use_memory", "hold", 200, 1200) == approx(200, rel=0.05)
    assert peak_mib.report["efficiency"]["memory_percent"] == approx(100 * 200 / 1024, rel=0.05)
    assert peak_mib.report["processes"][0]["memory_peak_bytes"] == approx(200 * MIB, rel=0.05)


@pytest.mark.parametrize("command", [
    "exec use_memory spike 200 700", "exec use_memory huge-spike 200 700", "exec use_memory last-spike 200 700",
    "sleep 0.7; use_memory hold 200 100; sleep 0.3"])
def test_a_spike_between_samples(peak_mib, command):
    assert peak_mib("--interval", 60, "sh", "-c", command) == approx(200, rel=0.05)


def test_a_spike_of_a_process_that_is_first_seen_as_a_zombie(user):
    script = "sleep 0.6; use_memory hold 200 0 & exec sleep 2"
    assert user.record("sh", "-c", script)["memory"]["peak_bytes"] == approx(200 * MIB, rel=0.05)


def test_a_spike_adds_to_what_others_hold(peak_mib):
    script = "use_memory hold 100 3300 & use_memory spike 200 1400; wait"
    assert peak_mib("sh", "-c", script) == approx(300, rel=0.05)


def test_programs_in_turn_do_not_add_up(peak_mib):
    assert peak_mib("--interval", 0.2, "sh", "-c", "for i in 1 2 3 4; do use_memory hold 200 300; done") \
        == approx(200, rel=0.05)


@pytest.mark.parametrize("mode, mib, needed_mib", [
    ("readers", 200, 200), ("writers", 50, 250), ("shared", 200, 200), ("vfork", 200, 200), ("thread", 200, 200)])
def test_shared_pages_count_once(peak_mib, mode, mib, needed_mib):
    assert peak_mib("use_memory", mode, mib, 2200) == approx(needed_mib, rel=0.05)


def test_shared_pages_count_once_when_sampled_while_readers_come_and_go(user):
    report = user.record("--interval", 0.01, "sh", "-c", "for i in 1 2 3; do use_memory readers 200 50; done")
    assert report["memory"]["peak_bytes"] == approx(200 * MIB, rel=0.05)


@pytest.mark.parametrize("mode", ["stream", pytest.param("map", marks=pytest.mark.alone)])
def test_a_large_file_is_not_memory_needed(user, peak_mib, mode):
    with open(user.home / "large", "wb") as file:
        file.truncate(2048 * MIB if mode == "stream" else 512 * MIB)
    assert peak_mib("use_memory", mode, 50, 1100, "large") == approx(50, abs=4)
    memory = peak_mib.report["memory"]
    if memory["source"] == "cgroup":
        assert memory["page_cache_bytes"] > 300 * MIB
        assert "Page cache" in peak_mib.report["card"]
    else:
        assert memory["page_cache_bytes"] is None
        assert "page cache" in [gap["source"] for gap in peak_mib.report["not_measured"]]


@pytest.mark.parametrize("mode", ["stream-drop", pytest.param("map-drop", marks=pytest.mark.alone)])
def test_page_cache_that_came_and_went_between_samples_is_no_spike(user, peak_mib, mode):
    """A file of holes fills the cache with no traffic to storage. Samples fall at one and two seconds."""
    os.truncate(user.write("holes", ""), 256 * MIB)
    assert peak_mib("--interval", 60, "use_memory", mode, 50, 1100, "holes") == approx(50, abs=4)


def test_the_same_bytes_in_tmpfs_are_needed(peak_mib, shm_file):
    script = f"dd if=/dev/zero of={shm_file} bs=64k count=3200; sleep 1.2"
    assert peak_mib("sh", "-c", script) == approx(200, rel=0.05)


@pytest.mark.parametrize("code", [
    "f = os.memfd_create('x')\nfor _ in range(200): os.write(f, bytes(1 << 20))",
    pytest.param("m = mmap.mmap(-1, 200 << 20)\nfor i in range(4):\n if not os.fork():\n"
                 "  for at in range(i * 50 << 20, (i + 1) * 50 << 20, 4096): m[at] = 1\n  os._exit(0)\n os.wait()",
                 marks=pytest.mark.alone)],
    ids=["memfd", "filled by children in turn"])
def test_shared_memory_that_no_process_has_resident(peak_mib, code):
    assert peak_mib("python3", "-c", f"import mmap, os, time\n{code}\ntime.sleep(1.2)") == approx(205, rel=0.05)


@pytest.mark.parametrize("target", ["os.memfd_create('x')", "os.open(sys.argv[1], os.O_WRONLY | os.O_CREAT)"])
def test_a_neighbour_that_frees_shared_memory_hides_none_of_ours(user, shm_file, target):
    user.run("touch", shm_file)
    neighbours = os.memfd_create("neighbour")
    os.posix_fallocate(neighbours, 0, 300 * MIB)
    code = (f"import os, sys, time\nf = {target}\nfor i in range(200):\n os.write(f, bytes(1 << 20))\n"
            " print(flush=True)\n input()\ntime.sleep(1.2)")
    job = user.start("jobcard", "run", "python3", "-c", code, shm_file, stdin=subprocess.PIPE)
    for step in range(200):
        job.stdout.readline()
        os.ftruncate(neighbours, (199 - step) * MIB * 3 // 2)
        print(file=job.stdin, flush=True)
    job.wait(20)
    os.close(neighbours)
    assert user.report()["memory"]["peak_bytes"] == approx(205 * MIB, rel=0.05)


def test_late_writers_among_many_rounds_of_forks(user):
    script = "for i in 1 2 3 4 5 6 7 8; do use_memory readers 200 300; done; use_memory writers 200 2200"
    assert user.record("sh", "-c", script)["memory"]["peak_bytes"] == approx(1000 * MIB, rel=0.05)


def test_a_neighbours_tmpfs_files_are_not(user, shm_file):
    user.start("sh", "-c", f"sleep 0.3; dd if=/dev/zero of={shm_file} bs=64k count=3200")
    assert user.record("sleep", 2)["memory"]["peak_bytes"] < 2 * MIB
    assert os.path.getsize(shm_file) > 0


def test_private_pages_taken_meanwhile_do_not_make_a_neighbours_files_ours(user, shm_file):
    code = "import time\nprint(flush=True)\ninput()\nheld = b'x' * (100 << 20)\ntime.sleep(2.5)"
    job = user.start("jobcard", "run", "--interval", 2, "python3", "-c", code, stdin=subprocess.PIPE)
    job.stdout.readline()
    neighbour = user.start("dd", "if=/dev/zero", f"of={shm_file}", "bs=64k", "count=3200")
    job.communicate("\n")
    assert neighbour.wait() == 0 and user.report()["memory"]["peak_bytes"] == approx(104 * MIB, rel=0.1)


def test_the_peak_is_right_while_the_kernels_sum_stands_still(user, cgroup):
    # The kernel does this by itself now and then, for two seconds.
    real = cgroup.job["memory"] / "task/memory.stat"
    subprocess.run(["mount", "--bind", user.write("frozen", real.read_text()), real], check=True)
    try:
        report = user.record("use_memory", "hold", 100, 1200, before=cgroup.enter)
    finally:
        subprocess.run(["umount", "--lazy", real], check=True)
    assert (report["memory"]["source"], report["memory"]["peak_bytes"]) == ("cgroup", approx(100 * MIB, rel=0.05))


def test_a_cgroup_shared_with_a_neighbour_is_not_used(user, cgroup):
    cgroup.limit_memory(1024)
    user.start("use_memory", "hold", 300, 20000, before=cgroup.enter)
    user.start("use_cpu", "spin", 20000, before=cgroup.enter)
    report = user.record("use_memory", "hold", 100, 1200, before=cgroup.enter)
    assert report["memory"]["source"] == report["cpu"]["source"] == "process tree"
    assert report["memory"]["peak_bytes"] == approx(100 * MIB, rel=0.05)
    assert report["memory"]["limit_bytes"] == 1024 * MIB
    assert report["efficiency"]["memory_percent"] is None


@pytest.mark.parametrize("script, status", [
    ("exec jobcard run use_memory hold 400 100", -signal.SIGKILL),
    ("jobcard run use_memory hold 400 100; exit $?", 137),
    ("exec jobcard run sh -c 'use_memory hold 400 100; exit $?'", 137)])
def test_an_out_of_memory_kill_under_a_limit_on_the_parent_group(user, cgroup, script, status):
    cgroup.limit_memory(128)
    card = user.run("sh", "-c", script, before=cgroup.enter, status=status).stderr
    report = user.report()
    assert (report["job"]["state"], report["job"]["partial"]) == ("OUT_OF_MEMORY", True)
    assert report["memory"]["oom_kills"] == 1
    assert report["memory"]["peak_bytes"] == approx(128 * MIB, rel=0.08)
    assert "needed more than the limit of 128 MiB" in " ".join(card.split())


def test_a_neighbours_kill_is_not_the_jobs(user, cgroup):
    cgroup.limit_memory(128)
    job = user.start("jobcard", "run", "sh", "-c", "until [ -e done ]; do sleep 0.1; done; exit 1",
                     before=cgroup.enter)
    user.start("sleep", 20, before=cgroup.enter)
    wait_for(user.recordings)
    time.sleep(1.2)
    user.run("use_memory", "hold", 400, 100, before=cgroup.enter, status=-signal.SIGKILL)
    user.write("done", "")
    job.wait(20)
    report = user.report()
    assert (report["job"]["state"], report["memory"]["oom_kills"]) == ("FAILED", None)


def test_bytes_and_calls_of_living_and_short_lived_processes(user):
    copy = "dd if=/dev/zero of=/dev/null bs=1M count=100"
    report = user.record("sh", "-c", f"{copy}; ({copy} &); sleep 0.5; exec {copy}", env={"LANG": "C"})
    assert report["io"]["read_bytes"] == approx(300 * MIB, rel=0.001)
    assert report["io"]["written_bytes"] == approx(300 * MIB, rel=0.001)
    assert report["io"]["write_calls"] == approx(300, abs=15)
    # Loading a program takes reads too, so the truth is the kernel's count for a parent that waited for all.
    waited = f"sh -c '{copy}; {copy}; sleep 0; exec {copy}'; exec cat /proc/self/io"
    truth, nothing = (int(re.search(r"syscr: (\d+)", user.record("sh", "-c", script, env={"LANG": "C"})["out"])[1])
                      for script in (waited, "exec cat /proc/self/io"))
    assert report["io"]["read_calls"] == approx(truth - nothing, abs=2)


def test_a_process_keeps_its_last_io(user):
    process = user.record("dd", "if=/dev/zero", "of=/dev/null", "bs=4k", "count=1000", "status=none")["processes"][0]
    assert (process["written_bytes"], process["write_calls"]) == (4096000, 1000)
