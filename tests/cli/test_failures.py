"""What is left when something is killed, full or broken."""
import os
import random
import re
import resource
import signal
import time

import pytest
from pytest import approx
from support import cards, messages, signal_each, state_of, wait_for


def start_and_let_it_record(user):
    process = user.start("jobcard", "run", "sh", "-c", "use_cpu spin 300; exec sleep 60")
    command = user.pid_of("sleep")
    assert wait_for(lambda: user.recordings() and user.report())["job"]["state"] == "RUNNING"
    return process, command


def assert_partial_card_and_nothing_else(user, state):
    wait_for(lambda: not user.processes(), 5)
    report = user.report()
    assert (report["job"]["state"], report["job"]["partial"]) == (state, True)
    assert report["cpu"]["used_s"] == approx(0.3, abs=0.03)
    assert "This card is partial" in user.run("jobcard", "report").stdout
    assert [path for path in user.home.rglob("*") if not path.is_dir()] == user.recordings()


def test_sigkill_to_the_command(user):
    process, command = start_and_let_it_record(user)
    os.kill(command, signal.SIGKILL)
    assert "killed by SIGKILL" in process.communicate(timeout=20)[1]
    assert process.returncode == -signal.SIGKILL
    assert_partial_card_and_nothing_else(user, "CANCELLED")


def test_sigkill_to_the_wrapper_spares_the_command(user):
    process, command = start_and_let_it_record(user)
    process.kill()
    wait_for(lambda: list(user.processes()) == [command], 5)
    assert state_of(command) == "S"
    os.kill(command, signal.SIGKILL)
    assert_partial_card_and_nothing_else(user, "UNKNOWN")


def test_sigkill_to_the_collector_costs_one_warning(user):
    process, command = start_and_let_it_record(user)
    os.kill(user.pid_of("jobcard-collect"), signal.SIGKILL)
    assert "recording has stopped" in process.stderr.readline()
    assert state_of(command) == "S"
    process.terminate()
    rest = process.stderr.read()
    assert (process.wait(), messages(rest), len(cards(rest))) == (-signal.SIGTERM, [], 1)
    assert_partial_card_and_nothing_else(user, "UNKNOWN")


def test_sigkill_to_the_group(user):
    process, _ = start_and_let_it_record(user)
    os.killpg(process.pid, signal.SIGKILL)
    assert_partial_card_and_nothing_else(user, "UNKNOWN")


def kill_everything(user):
    everyone = list(user.processes())
    for number in signal.SIGSTOP, signal.SIGKILL:
        signal_each(everyone, number)


def test_sigterm_then_sigkill_to_every_process_loses_nothing(user):
    user.start("jobcard", "run", "sh", "-c", "trap '' TERM; sleep 1.5; use_cpu spin 300; exec tail -f /dev/null")
    user.pid_of("tail")
    size = user.recordings()[0].stat().st_size
    signal_each(user.processes(), signal.SIGTERM)
    wait_for(lambda: user.recordings()[0].stat().st_size > size, 3)
    kill_everything(user)
    assert_partial_card_and_nothing_else(user, "UNKNOWN")


@pytest.mark.parametrize("interval", [1, 60])
def test_a_dead_node_loses_at_most_ten_seconds(user, interval):
    user.start("jobcard", "run", "--interval", interval, "sleep", 60)
    wait_for(user.recordings)
    time.sleep(12)
    kill_everything(user)
    wait_for(lambda: not user.processes())
    report = user.report()
    assert 10 <= report["job"]["elapsed_s"] <= 13
    assert (report["job"]["state"], report["job"]["partial"], len(report["threads"])) == ("UNKNOWN", True, 1)


def test_a_frozen_collector_does_not_hold_the_job(user):
    process, _ = start_and_let_it_record(user)
    os.kill(user.pid_of("jobcard-collect"), signal.SIGSTOP)
    process.terminate()
    assert len(messages(process.communicate(timeout=15)[1])) == 1
    assert_partial_card_and_nothing_else(user, "UNKNOWN")


JOB = ["sh", "-c", "echo out; use_cpu spin 200; sleep 1; exit 3"]


def assert_one_warning_and_a_card(user, result, cause):
    [warning] = messages(result.stderr)
    assert cause in warning and "--output" in warning
    assert result.stdout == "out\n"
    assert "FAILED (exit 3)" in cards(result.stderr)[0]
    assert re.search(r"CPU time +2\d\dms", result.stderr)
    assert not user.processes()


@pytest.mark.parametrize("folder, cause", [("/proc/x", "No such file"), ("locked/run", "Permission denied"),
                                           ("file/run", "Not a directory")])
def test_an_unwritable_folder(user, folder, cause):
    user.write("file", "")
    (user.home / "locked").mkdir(0o555)
    assert_one_warning_and_a_card(user, user.run("jobcard", "run", "--output", folder, *JOB, status=3), cause)


def test_a_full_disk(user):
    fill = 'mkdir disk; mount -t tmpfs -o size=16k none disk; cat /dev/zero >disk/all 2>/dev/null; exec "$@"'
    result = user.run(*user.in_namespaces("--mount"), "sh", "-c", fill, "sh", "jobcard", "run", "--output", "disk",
                      *JOB, status=3)
    assert_one_warning_and_a_card(user, result, "No space left")


def test_a_file_size_limit(user):
    result = user.run("jobcard", "run", *JOB, status=3,
                      before=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300)))
    assert_one_warning_and_a_card(user, result, "File too large")
    assert user.report()["job"]["partial"]


@pytest.mark.parametrize("fault, cause", [("quota", "quota exceeded"), ("stall", "does not answer")])
def test_a_failing_file_server(user, fault, cause):
    env = {"LD_PRELOAD": str(user.prefix / "bin/libfaults.so"), "FAULT": fault}
    assert_one_warning_and_a_card(user, user.run("jobcard", "run", *JOB, status=3, env=env), cause)


@pytest.fixture
def recording(user):
    user.run("jobcard", "run", "--interval", 0.1, "sh", "-c", "use_cpu spin 300; sleep 1")
    return user.recordings()[0].read_bytes()


def test_a_recording_that_is_cut_or_damaged(user, recording):
    """The unit tests try every byte; this takes some through the command line."""
    whole = user.report()
    chance = random.Random(1)
    for at in [0, 5, len(recording) - 1] + [chance.randrange(20, len(recording)) for _ in range(30)]:
        damaged = recording[:at] + bytes([recording[at] ^ 0x40]) + recording[at + 1:]
        for content in recording[:at], damaged:
            report = user.report(user.write("broken.jobcard", content))
            assert report["job"]["partial"]
            assert (report["cpu"]["used_s"] or 0) <= whole["cpu"]["used_s"]
            assert "This card is partial" in user.run("jobcard", "report", "broken.jobcard").stdout
        assert report["cpu"]["used_s"] > 0


def test_a_newer_format_is_refused(user, recording):
    user.write("newer/run.jobcard", recording.replace(b"recording 1\n", b"recording 2\n", 1))
    result = user.run("jobcard", "report", "newer", status=1)
    assert "newer format" in result.stderr and "version 2" in result.stderr and result.stdout == ""


@pytest.mark.parametrize("content", [b"JobID|State\n1|COMPLETED\n", random.Random(2).randbytes(200000)],
                         ids=["text", "noise"])
def test_a_foreign_file_is_refused(user, content):
    result = user.run("jobcard", "report", user.write("foreign.jobcard", content), status=1)
    assert "is not a jobcard recording" in result.stderr and result.stdout == ""


def test_a_pipe_or_a_huge_file_is_refused_at_once(user):
    os.mkfifo(user.home / "pipe", 0o644)
    os.truncate(user.write("huge", "jobcard recording 1\n"), 1 << 40)
    assert "not a plain file" in user.run("jobcard", "report", "pipe", status=1).stderr
    assert "larger than 1 GB" in user.run("jobcard", "report", "huge", status=1).stderr
