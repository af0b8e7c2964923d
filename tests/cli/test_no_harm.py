"""A wrapped command against the bare one."""
import fcntl
import os
import pty
import re
import resource
import select
import signal
import subprocess
import termios
import time

import pytest
from support import messages, signal_each, state_of, wait_for

WRAP = ["jobcard", "run", "--quiet", "--"]


def both(user, *command, **options):
    bare = user.run(*command, status=None, **options)
    wrapped = user.run(*WRAP, *command, status=None, **options)
    assert (wrapped.returncode, wrapped.stdout, wrapped.stderr) == (bare.returncode, bare.stdout, bare.stderr)
    return bare


def test_streams(user):
    text = "".join(f"line {number}\n" for number in range(50000))
    assert both(user, "sh", "-c", "cat; echo oops >&2", text_in=text).stdout == text


def test_the_card_goes_to_stderr(user):
    result = user.run("jobcard", "run", "echo", "hello")
    assert result.stdout == "hello\n"
    assert "COMPLETED" in result.stderr


@pytest.mark.parametrize("status", [0, 1, 42, 125, 127, 255])
def test_exit_status(user, status):
    assert both(user, "sh", "-c", f"exit {status}").returncode == status
    job = user.report()["job"]
    assert (job["state"], job["exit_code"], job["partial"]) == ("FAILED" if status else "COMPLETED", status, False)


@pytest.mark.parametrize("name, state", [("TERM", "CANCELLED"), ("KILL", "CANCELLED"), ("INT", "CANCELLED"),
                                         ("SEGV", "FAILED"), ("PIPE", "FAILED"), ("USR1", "FAILED")])
def test_death_by_signal(user, name, state):
    assert both(user, "sh", "-c", f"kill -{name} $$").returncode == -getattr(signal, f"SIG{name}")
    job = user.report()["job"]
    assert (job["state"], job["signal"], job["partial"]) == (state, f"SIG{name}", True)


def test_the_wrapper_dumps_no_core_of_its_own(user):
    hard = resource.getrlimit(resource.RLIMIT_CORE)[1]
    process = user.start(*WRAP, "sh", "-c", "kill -ABRT $$",
                         before=lambda: resource.setrlimit(resource.RLIMIT_CORE, (hard, hard)))
    status = os.waitpid(process.pid, 0)[1]
    assert os.WTERMSIG(status) == signal.SIGABRT and not os.WCOREDUMP(status)


@pytest.mark.parametrize("command, status, cause", [
    ("no-such-program", 127, "command not found"), ("./missing", 127, "No such file"),
    ("./plain", 126, "chmod +x"), ("/", 126, "Permission denied"), ("./windows", 127, "line ends")])
def test_a_command_that_cannot_run(user, command, status, cause):
    user.write("plain", "echo hi\n")
    user.write("windows", "#!/bin/sh\r\necho hi\r\n", 0o755)
    assert user.run("env", command, status=None).returncode == status
    [message] = user.run("jobcard", "run", command, status=status).stderr.splitlines()
    assert cause in message
    assert not user.recordings()


def test_a_script_without_an_interpreter_line(user):
    user.write("script", "echo hi\n", 0o755)
    assert user.run(*WRAP, "./script").stdout == "hi\n"


@pytest.mark.parametrize("separator", [[], ["--"]])
def test_arguments_arrive_untouched(user, separator):
    arguments = ["--help", "[a,b]", "", "--", "report", "--output", "x y", "-", "++", "--quiet"]
    result = user.run("jobcard", "run", "--interval=2", "--no-probe", *separator, "printf", "<%s>", *arguments)
    assert result.stdout == "".join(f"<{argument}>" for argument in arguments)


def test_what_a_process_inherits(user):
    def unusual_start():
        for ignored in signal.SIGCHLD, signal.SIGHUP:
            signal.signal(ignored, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
        os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
        resource.setrlimit(resource.RLIMIT_NOFILE, (200, 400))
        os.umask(0o027)

    bare = user.run("env", before=unusual_start).stdout
    assert user.run("jobcard", "run", "--no-probe", "env", before=unusual_start).stdout == bare
    changed = set(user.run(*WRAP, "env", before=unusual_start).stdout.splitlines()) ^ set(bare.splitlines())
    assert sorted(line.split("=")[0] for line in changed) == ["JOBCARD_COLLECTORS", "LD_PRELOAD"]
    both(user, "cat", "/proc/self/limits", before=unusual_start)
    both(user, "ls", "/proc/self/fd", before=unusual_start)
    status = both(user, "grep", "-E", "^(Sig[BIC]|Cpus_allowed|Umask)", "/proc/self/status", before=unusual_start)
    assert "SigBlk:\t0000000000000800" in status.stdout
    assert both(user, "false", before=unusual_start).returncode == 1


def test_closed_streams_stay_closed(user):
    script = "{} sh -c 'ls /proc/$$/fd >list; exit 3' <&- >&- 2>&-; echo $?; cat list"
    assert user.run("bash", "-c", script.format("jobcard run")).stdout \
        == user.run("bash", "-c", script.format("")).stdout
    assert user.report()["job"]["exit_code"] == 3


def test_a_reader_sees_the_command_close_its_output(user):
    process = user.start(*WRAP, "sh", "-c", "echo last; exec sleep 60 >&-")
    assert process.stdout.read() == "last\n"
    assert process.poll() is None


def test_a_daemon_is_neither_awaited_nor_ended(user):
    result = user.run("jobcard", "run", "sh", "-c", "sleep 60 >/dev/null 2>&1 & sleep 0.1")
    assert list(user.processes().values()) == ["sleep"]
    assert "1 process outlived the command" in result.stderr


def test_a_closed_stderr_pipe_does_not_change_the_status(user):
    process = user.start("jobcard", "run", "sh", "-c", "sleep 0.2; exit 7")
    process.stderr.close()
    assert process.wait(20) == 7


def catcher(user, *arguments, quiet_ms=600):
    process = user.start(*WRAP, "catch_signals", quiet_ms, *arguments)
    command = int(process.stdout.readline().split()[1])
    user.pid_of("signal-witness")
    return process, command


@pytest.mark.parametrize("number", [signal.SIGUSR1, signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGRTMIN])
@pytest.mark.parametrize("target", ["wrapper", "group", "every process"])
def test_a_signal_arrives_once(user, number, target):
    process, _ = catcher(user)
    user.pid_of("jobcard-collect")
    targets = {"wrapper": [process.pid], "group": [-process.pid], "every process": sorted(user.processes())}
    signal_each(targets[target], number)
    assert process.communicate(timeout=20) == (f"got {int(number)}\n", "")
    assert process.returncode == 0
    assert user.report()["job"]["state"] == "COMPLETED"


def test_signals_to_wrapper_and_group_in_turn(user):
    process, _ = catcher(user, quiet_ms=3000)
    for pid in [process.pid, -process.pid, -process.pid, process.pid, process.pid, -process.pid]:
        os.kill(pid, signal.SIGUSR1)
        assert process.stdout.readline() == f"got {int(signal.SIGUSR1)}\n"
        time.sleep(0.2)
    assert process.stdout.read() == ""


def test_a_command_that_makes_its_own_group_still_gets_the_groups_signals(user):
    process, _ = catcher(user, "own-group")
    os.killpg(process.pid, signal.SIGTERM)
    assert process.communicate(timeout=20)[0] == "got 15\n"


def test_a_command_that_is_stopped_and_continued_behind_the_wrappers_back(user):
    process = user.start(*WRAP, "sleep", 1)
    command = user.pid_of("sleep")
    os.kill(command, signal.SIGSTOP)
    wait_for(lambda: state_of(process.pid) == "T")
    os.kill(command, signal.SIGCONT)
    assert process.wait(20) == 0


class Shell:
    """An interactive bash on a real terminal."""

    def __init__(self, user, **env):
        self.terminal, other_end = pty.openpty()
        self.seen = ""
        user.start("bash", "--norc", "--noediting", "-i", env={"PS1": "prompt> ", **env}, stdin=other_end,
                   stdout=other_end, stderr=other_end, before=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        os.close(other_end)
        self.expect("prompt> ")

    def type(self, keys):
        os.write(self.terminal, keys.encode())

    def expect(self, pattern):
        while not (match := re.search(pattern, self.seen)):
            assert select.select([self.terminal], [], [], 20)[0], self.seen
            self.seen += os.read(self.terminal, 65536).decode(errors="replace")
        text, self.seen = self.seen[:match.end()], self.seen[match.end():]
        return text


@pytest.mark.parametrize("inner", ["", "timeout 60"])
def test_a_terminal_with_job_control(user, inner):
    shell = Shell(user)
    user.write("ask", "test -t 0 -a -t 1 || exit 9; while read -r line; do echo \"said-$line\"; done\n")
    shell.type(f"jobcard run {inner} sh ask\none\n")
    shell.expect("said-one")
    shell.type("\x1a")
    shell.expect("Stopped")
    wait_for(lambda: state_of(user.pid_of("sh")) == "T")
    shell.type("fg\ntwo\n")
    shell.expect("said-two")
    shell.type("\x04")
    shell.expect("COMPLETED")


def test_a_command_with_its_own_group_reads_the_terminal_in_a_pipeline(user):
    shell = Shell(user)
    shell.type("jobcard run timeout 60 head -1 | tr a-z A-Z\nhello\n")
    shell.expect("HELLO")


def test_a_signal_to_the_parent_reaches_the_real_one(user):
    script = "trap 'echo parent' USR1; jobcard run --quiet sh -c 'kill -USR1 $PPID; sleep 0.5; echo survived'; true"
    assert user.run("sh", "-c", script).stdout == "survived\nparent\n"


def test_a_stack_limit_too_large_to_map(user):
    result = user.run("sh", "-c", "ulimit -s 8000000 && ulimit -v 4000000 && jobcard run true")
    assert not messages(result.stderr) and user.recordings()


def test_ctrl_c_arrives_once(user):
    shell = Shell(user)
    shell.type("jobcard run catch_signals 600\n")
    shell.expect("ready")
    user.pid_of("signal-witness")
    shell.type("\x03")
    assert shell.expect("COMPLETED").count("got 2") == 1


def test_ctrl_c_ends_a_shell_loop_and_leaves_a_card(user):
    shell = Shell(user)
    shell.type("for i in 1 2; do jobcard run sleep 60; done\n")
    wait_for(user.recordings)
    shell.type("\x03")
    assert "CANCELLED" in shell.expect("prompt> ")
    shell.type("echo status-$?\n")
    shell.expect("status-130")
    assert len(user.recordings()) == 1


@pytest.mark.parametrize("env, rich", [({}, True), ({"NO_COLOR": "1"}, False), ({"LANG": "C"}, False),
                                       ({"TERM": "dumb"}, False)])
def test_bars_are_drawn_only_where_they_can_be(user, env, rich):
    shell = Shell(user, **env)
    shell.type("jobcard run --cpus 1 use_cpu spin 300\n")
    card = shell.expect("Details")
    assert ("█" in card, "\x1b[" in card, card.isascii()) == (rich, rich, not rich)
    assert ("#" in card) != rich


def test_no_room_for_another_process(user):
    if not user.identity:
        pytest.skip("it takes a user without other processes, and so root")
    result = subprocess.run([user.prefix / "bin/jobcard", "run", "/bin/echo", "ran"], user=60000 + os.getpid() % 999,
                            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NPROC, (1, 1)), cwd="/",
                            capture_output=True, text=True, env=user.env)
    assert (result.returncode, result.stdout, len(messages(result.stderr))) == (0, "ran\n", 1)
