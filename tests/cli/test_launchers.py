"""Around and under real MPI launchers, and with real applications."""
import os
import signal

import pytest
from pytest import approx
from support import MPIRUN, cards, messages, wait_for

LAUNCHERS = {"openmpi": MPIRUN, "mpich": ["mpirun.mpich", "-n"]}
RANK = "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}"


@pytest.fixture(params=LAUNCHERS)
def mpirun(request):
    return LAUNCHERS[request.param]


@pytest.mark.parametrize("around", [True, False], ids=["around", "under"])
def test_one_collector_one_file_and_one_card(user, mpirun, around):
    script = ["sh", "-c", f"use_cpu spin $((200 + 200 * {RANK})); until [ -e done ]; do sleep 0.2; done"]
    process = user.start(*(["jobcard", "run", *mpirun, 3] if around else [*mpirun, 3, "jobcard", "run"]), *script)
    wait_for(lambda: list(user.processes().values()).count("sleep") == 3)
    assert list(user.processes().values()).count("jobcard-collect") == 1
    user.write("done", "")
    err = process.communicate(timeout=60)[1]
    assert (process.returncode, len(cards(err)), messages(err), len(user.recordings())) == (0, 1, [], 1)
    report = user.report()
    assert (report["job"]["state"], report["job"]["partial"], report["job"]["ranks"]) == ("COMPLETED", False, 3)
    assert {row["rank"] for row in report["processes"] if row["name"] == "sh"} == {0, 1, 2}
    assert report["cpu"]["used_s"] == approx(1.3 if around else 1.23, abs=0.1 if around else 0.03)
    wait_for(lambda: not user.processes(), 5)


def test_ranks_that_end_before_the_others_start(user, mpirun):
    err = user.run(*mpirun, 4, "sh", "-c", f"sleep 0.{RANK}; jobcard run true; jobcard run true").stderr
    assert (len(cards(err)), messages(err), len(user.recordings())) == (2, [], 2)
    assert [user.report(path)["job"]["ranks"] for path in user.recordings()] == [4, 4]


def test_the_last_rank_prints_if_rank_0_ends_long_before(user):
    err = user.run(*MPIRUN, 2, "jobcard", "run", "sh", "-c", f"sleep $((6 * {RANK}))").stderr
    [card] = cards(err)
    assert "COMPLETED in 6." in card


def test_only_some_ranks_wrapped(user):
    err = user.run(*MPIRUN, 1, "true", ":", "-n", 1, "jobcard", "run", "true").stderr
    assert len(cards(err)) == 1 and "it covers 1 of 2 ranks" in err


def test_two_launches_at_once_stay_apart(user):
    launches = [user.start(*MPIRUN, 2, "jobcard", "run", "--output", name, "sleep", 1,
                           env={"TMPDIR": "/tmp" if name == "a" else str(user.home)}) for name in "ab"]
    assert [len(cards(launch.communicate(timeout=60)[1])) for launch in launches] == [1, 1]
    assert [len(user.report(name)["processes"]) for name in "ab"] == [2, 2]


def test_a_failing_rank(user):
    script = f"[ {RANK} = 0 ] && exec sleep 60; sleep 0.5; exit 5"
    bare = user.run(*MPIRUN, 2, "sh", "-c", script, status=None)
    user.run(*MPIRUN, 2, "jobcard", "run", "sh", "-c", script, status=bare.returncode)
    wait_for(lambda: not user.processes(), 5)
    job = user.report()["job"]
    assert (bare.returncode, job["state"], job["exit_code"]) == (5, "FAILED", 5)


@pytest.mark.parametrize("number", [signal.SIGUSR1, signal.SIGTERM])
@pytest.mark.parametrize("around", [True, False], ids=["around", "under"])
def test_each_rank_gets_a_signal_once(user, number, around):
    wrap = ["jobcard", "run", "--quiet"]
    # mpirun stops passing output on once it is ending a job.
    rank = ["sh", "-c", f"exec catch_signals 500 >rank{RANK}"]
    process = user.start(*([*wrap, *MPIRUN, 2] if around else [*MPIRUN, 2, *wrap]), *rank)
    logs = [user.home / "rank0", user.home / "rank1"]
    wait_for(lambda: all(log.exists() and log.read_text() for log in logs))
    wait_for(lambda: list(user.processes().values()).count("signal-witness") == (1 if around else 2))
    os.kill(process.pid, number)
    process.communicate(timeout=60)
    assert [log.read_text().splitlines()[1:] for log in logs] == [[f"got {int(number)}"]] * 2


@pytest.mark.parametrize("variables, rank", [
    ("SLURM_JOB_ID=1 SLURM_STEP_ID=0 SLURM_PROCID=5", 5), ("RANK=3 LOCAL_RANK=1 WORLD_SIZE=8", 3),
    ("SLURM_JOB_ID=1 SLURM_STEP_ID=0 SLURM_PROCID=1 RANK=9 WORLD_SIZE=16", 9),
    ("SLURM_JOB_ID=1 SLURM_PROCID=0", None), ("RANK=7", None)])
def test_the_rank_comes_from_the_innermost_launcher(user, variables, rank):
    assert user.record("env", *variables.split(), "sleep", 0.7)["processes"][0]["rank"] == rank


def test_commands_that_start_at_the_same_moment_each_keep_their_recording(user):
    script = "for i in $(seq 300); do jobcard run --quiet true & jobcard run --quiet true & wait; done"
    assert (user.run("sh", "-c", script).stderr, len(user.recordings())) == ("", 600)
