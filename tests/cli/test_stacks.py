"""`jobcard stacks` outside Slurm, against the lines that the program is known to stand at."""
import contextlib
import os
import platform
import random
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from stuck import branches, let_go, line_of, start, with_regions
from support import MPIRUNS, state_of, wait_for

ODD = "   <== odd one out"


def await_stacks(user, *wanted, **options):
    def shown():
        text = user.run("jobcard", "stacks", status=None, **options).stdout
        return all(part in text for part in wanted) and text
    return wait_for(shown, 40, pause=0.2)


def is_traced(pid):
    return any("TracerPid:\t0\n" not in status.read_text() for status in Path(f"/proc/{pid}/task").glob("*/status"))


@pytest.mark.parametrize("mpi", MPIRUNS)
def test_the_odd_rank_stands_out(user, mpi):
    job = start(user, "wait", "wait", "sleep", "wait", mpi=mpi)
    text = await_stacks(user, line_of("nap"), "+- 3 ranks (0-1,3)")
    threads = sum(len(os.listdir(f"/proc/{pid}/task")) for pid in job.pids)
    assert f": {threads} threads of 4 ranks on " in text
    found = branches(text)
    assert found["rank 2" + ODD][1:4] == [line_of("prepare"), line_of("wait_for_go"), line_of("nap")]
    assert found["3 ranks (0-1,3)"][1:] == [line_of("meet"), "MPI_Barrier"]
    assert "libmpi" in user.run("jobcard", "stacks", "--full").stdout.partition("MPI_Barrier")[2]
    let_go(user, job)
    assert "is not running, and no stacks" in user.run("jobcard", "stacks", status=1).stderr


def test_a_refusal_is_explained(user):
    job = start(user, "wait", "sleep", "wait", program=with_regions(user), env={"UNDUMPABLE": "1"})
    text = await_stacks(user, "[sleeping", "+- 2 ranks (0,2)\n", "MPI_Barrier")
    assert "not dumpable" in " ".join(text.split())
    assert branches(text)["rank 1" + ODD][0] == "region solve/sleep"
    assert branches(text)["2 ranks (0,2)"][:2] == ["region solve/wait", "MPI_Barrier"]
    let_go(user, job)


def test_a_traced_process_shows_its_kernel_wait(user):
    user.start("jobcard", "run", "strace", "-o", "/dev/null", "sleep", "100")
    text = await_stacks(user, "sleep, main thread", "[sleeping in")
    wait = Path(f"/proc/{user.pid_of('sleep')}/wchan").read_text()
    assert "another tracer is attached" in " ".join(text.split()) and f"[sleeping in {wait}]" in text


def test_the_job_survives_a_reader_that_is_killed(user):
    job = start(user, "sleep", "compute", "wait")
    await_stacks(user, "MPI_Barrier")
    began = time.monotonic()
    user.run("jobcard", "stacks")
    whole_s, chance = time.monotonic() - began, random.Random(6)
    for _ in range(20):
        reader = user.start("jobcard", "stacks")
        time.sleep(chance.uniform(0, min(whole_s, 0.3)))
        with contextlib.suppress(ProcessLookupError):
            os.killpg(reader.pid, 9)
        reader.communicate()
    wait_for(lambda: all(state_of(pid) in "RS" and not is_traced(pid) for pid in job.pids))
    let_go(user, job)


def test_no_call_is_interrupted(user):
    job = start(user, "epoll", "epoll")
    await_stacks(user, "wait_in_epoll at get_stuck.c", "epoll_wait")
    for _ in range(15):
        user.run("jobcard", "stacks")
    let_go(user, job)


def test_a_blocked_write_is_not_cut_short(user):
    job = user.start("jobcard", "run", sys.executable, "-c", "import os; os.write(1, bytes(1 << 20))")
    await_stacks(user, "write")
    assert len(job.communicate(timeout=60)[0]) == 1 << 20


def test_a_large_read_that_runs_in_the_kernel_is_not_cut_short(user):
    code = ("import os\nsource = os.open('/dev/urandom', os.O_RDONLY)\nprint(flush=True)\n"
            "while not os.path.exists('go'):\n assert len(os.read(source, 32 << 20)) == 32 << 20")
    job = user.start("jobcard", "run", sys.executable, "-c", code)
    job.stdout.readline()
    await_stacks(user, "is not stopped")
    for _ in range(8):
        user.run("jobcard", "stacks")
    user.write("go", "")
    assert job.wait(60) == 0


def test_debug_information_is_never_fetched(user):
    with socket.create_server(("127.0.0.1", 0)) as server:
        user.start("jobcard", "run", "sleep", "100")
        await_stacks(user, "nanosleep", env={"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}"})
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the program knows the linker's stubs of x86-64 alone")
def test_a_thread_in_a_linkers_stub_has_its_callers(user):
    source = user.write("stub.c", """#include <unistd.h>
int main(void) {
  char* stub = (char*)getppid;
  *(char**)(stub + 6 + *(int*)(stub + 2)) = stub; /* Its jump now leads to itself. */
  return getppid();
}""")
    subprocess.run(["cc", "-g", "-fno-pie", "-no-pie", "-fcf-protection=none", "-Wl,-z,lazy", source, "-o", "stub"],
                   cwd=user.home, check=True)
    user.start("jobcard", "run", "./stub")
    await_stacks(user, "main at stub.c:5")


def test_what_names_nothing(user):
    assert "there is no recording" in user.run("jobcard", "stacks", status=1).stderr
    assert "there is no job 'what'" in user.run("jobcard", "stacks", "what", status=1).stderr
