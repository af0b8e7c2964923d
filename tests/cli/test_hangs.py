"""The finding suspected-hang, and what `run` does about a hang when it is asked to."""
import os
import signal
import socket
import subprocess
import sys
import time

import pytest
from diagnosed import JUDGE_ALL, first_finding, ids
from gpu_trees import nvidia_gpu, stand_in_settings
from stuck import FAST, branches, let_go, line_of, start, with_regions
from support import cards, messages, state_of, wait_for

HANG = "suspected-hang"
KILL = ["--kill-on-hang", "3s"]


def await_hang(user):
    def report():
        found = user.report("--judge-after", "2")
        return HANG in ids(found) and found
    wait_for(user.recordings)
    return first_finding(wait_for(report, 40, pause=0.3), HANG)


def test_the_rank_that_sleeps_is_named_with_its_region(user):
    job = start(user, "wait", "sleep", "wait", program=with_regions(user))
    finding = await_hang(user)
    assert finding["ranks"] == [1]
    assert "until now. Rank 1: outside MPI, region solve/sleep. Ranks 0 and 2: in MPI_Barrier, region solve/wait." \
        in finding["evidence"]
    assert HANG not in ids(user.report())
    stacks = user.run("sh", "-c", finding["remedy"].splitlines()[-1]).stdout
    assert line_of("wait_for_go") in stacks
    let_go(user, job)


@pytest.mark.parametrize("mpi, ways, calls, ending", [
    ("openmpi", ["test", "iprobe", "nap"], ["Ranks 0 and 2: in MPI_Test", "Rank 1: in MPI_Iprobe"], signal.SIGTERM),
    ("mpich", ["recv", "iprobe"], ["Rank 0: in MPI_Recv", "Rank 1: in MPI_Iprobe"], signal.SIGINT)])
def test_a_deadlock_is_on_the_card_of_a_killed_job(user, mpi, ways, calls, ending):
    job = start(user, *ways, mpi=mpi, env=JUDGE_ALL)
    await_hang(user)
    os.kill(job.pids[0], ending)
    assert HANG in job.communicate(timeout=60)[1]
    evidence = first_finding(user.report("--judge-after", "2"), HANG)["evidence"]
    assert all(call in evidence for call in calls) and "until it ended" in evidence


def test_a_deadlock_too_young_to_be_called_a_hang_is_not_blamed_on_the_problems_size(user):
    job = start(user, "recv", "recv")
    time.sleep(8)
    job.terminate()
    job.communicate(timeout=60)
    report = user.report()
    assert first_finding(report, "mpi-bound")["paste"] == [f"jobcard stacks {report['job']['id']}"]


def test_spinning_in_openmp_is_no_progress(user):
    job = start(user, "openmp", flags=KILL,
                env={"OMP_WAIT_POLICY": "active", "OMPI_MCA_hwloc_base_binding_policy": "none"})
    job.communicate(timeout=60)
    assert "Rank 0: outside MPI" in first_finding(user.report(), HANG)["evidence"]


def hold_gpu(user, then, *flags, **figures):
    env = stand_in_settings(user, "NVML", nvidia_gpu("a", 1, busy=100, **figures))
    return user.start("jobcard", "run", *FAST, *KILL, *flags, "--", sys.executable, "-c",
                      f"import os, time\nwhile not os.path.exists('go'): {then}", env=env)


def test_any_one_thing_that_gets_on_is_progress(user):
    """They run side by side, and so on a busy machine."""
    def record(name, *command, **options):
        jobs[name] = user.start("jobcard", "run", *FAST, *KILL, "--output", name, "--", *command, **options)

    jobs = {ways[0]: start(user, *ways, flags=[*KILL, "--output", ways[0]]) for ways in (
        ["compute", "wait"], ["overlap", "sleep"], ["worker", "sleep"], ["trickle", "sleep"], ["talk", "talk"])}
    jobs["gpu"] = hold_gpu(user, "time.sleep(0.2)", "--output", "gpu", power_mw=330_000, energy_mw=330_000)
    ours, theirs = socket.socketpair()
    record("socket", sys.executable, "-c", "import socket\ns = socket.socket(fileno=0)\nwhile s.recv(1): pass",
           stdin=theirs)
    record("suspended", "sh", "-c", "echo $$; kill -STOP $$")
    suspended = int(jobs["suspended"].stdout.readline())
    for _ in range(40):  # Over twice as long as a stall may last.
        ours.send(b".")
        time.sleep(0.2)
    ours.close()
    user.write("go", "")
    assert state_of(suspended) == "T"
    os.kill(suspended, signal.SIGCONT)
    for name, job in jobs.items():
        assert messages(let_go(user, job)) == [], name
        assert HANG not in ids(user.report(name, "--judge-after", "3")), name


def test_a_gpu_in_a_stuck_collective(user):
    job = hold_gpu(user, "pass", memory_busy=0, power_mw=90_000, energy_mw=90_000)
    job.communicate(timeout=60)
    assert "1 GPU stood at 100% and a flat 90 W" in first_finding(user.report(), HANG)["evidence"]


def test_on_hang_runs_once_and_kills_nothing(user):
    job = start(user, "sleep", "nap", env={"JOBCARD_HANG_S": "2"},
                flags=["--on-hang", 'jobcard stacks "$JOBCARD_JOB" >> seen; echo said; echo >> done'])
    wait_for((user.home / "done").exists, 40)
    time.sleep(3)  # Long enough for a second time.
    assert (user.home / "seen").read_text().count(line_of("wait_for_go")) == 1
    assert {state_of(pid) for pid in job.pids} <= {"R", "S"}
    os.kill(job.pid, signal.SIGTERM)
    out, errors = job.communicate(timeout=60)
    assert "said" in errors and "said" not in out and "--kill-on-hang ended" not in errors
    wait_for(lambda: not user.processes())


@pytest.mark.parametrize("mpi, under", [("mpich", False), ("openmpi", True)])
def test_kill_on_hang_stores_the_stacks(user, mpi, under):
    job = start(user, "wait", "sleep", "wait", mpi=mpi, under=under, flags=KILL)
    errors = job.communicate(timeout=60)[1]
    wait_for(lambda: not user.processes())
    [said] = messages(errors)
    assert under or (len(cards(errors)) == 1 and "--kill-on-hang ended" in errors)
    report = user.report()
    assert report["job"]["partial"] and first_finding(report, HANG)["ranks"] == [1]
    stacks = user.run("sh", "-c", said.partition("was: ")[2]).stdout
    assert "Stored at" in stacks and line_of("wait_for_go") in branches(stacks)["rank 1   <== odd one out"]
    [stored] = user.home.rglob("*.stacks")
    assert stored.stat().st_mode & 0o777 == 0o600
    user.run("jobcard", "clean", "--older-than", "0s")
    assert not stored.parent.exists()


def test_kill_on_hang_spares_bystanders_and_outlasts_a_deaf_command(user):
    job = user.start("sh", "-c", "sleep 100 >/dev/null 2>&1 & echo $!; "
                     "exec jobcard run --kill-on-hang 2s --output here sh -c 'trap \"\" TERM; sleep 100'")
    bystander = int(job.stdout.readline())
    job.communicate(timeout=60)
    assert job.returncode == -signal.SIGKILL and state_of(bystander) == "S"
    assert "sleep, main thread" in user.run("jobcard", "stacks", "here").stdout


def test_a_pause_that_ends_well_is_no_hang(user):
    job = user.start("jobcard", "run", *FAST, "cat", stdin=subprocess.PIPE)
    await_hang(user)
    job.communicate(timeout=60)
    assert HANG not in ids(user.report("--judge-after", "2"))


@pytest.mark.parametrize("flag, value, cause", [
    ("--kill-on-hang", "10", "has no unit"), ("--kill-on-hang", "soon", "is not a duration"),
    ("--kill-on-hang", "1s", "is under 2 s"),
    ("--on-hang", " ", "is empty")])
def test_bad_values_run_nothing(user, flag, value, cause):
    result = user.run("jobcard", "run", flag, value, "echo", "ran", status=125)
    assert cause in result.stderr and result.stdout == ""
