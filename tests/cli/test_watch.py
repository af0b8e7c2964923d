"""`jobcard watch` in a real terminal."""
import os
import re
import shlex
import signal

import pytest
from annotated import build, link_flags
from cluster import SCRIPT
from gpu_trees import nvidia_gpu, stand_in_settings, write_stand_in
from support import wait_for

GATHER = "cgroup"


class Terminal:
    def __init__(self, user, command):
        self.user = user
        self.tmux("new-session", "-d", "-x", 100, "-y", 40, command)

    def tmux(self, *words):
        return self.user.run("tmux", "-u", "-S", self.user.home / "tmux", "-f", "/dev/null", *words,
                             env={"SHELL": "/bin/sh"}).stdout

    def type(self, line):
        self.tmux("send-keys", line, "Enter")

    def wait_for(self, pattern):
        screens = []
        try:
            return wait_for(lambda: screens.append(self.tmux("capture-pane", "-p"))
                            or re.search(pattern, screens[-1], re.M), 45, pause=0.1)
        except AssertionError:
            pytest.fail(f"no {pattern} in:\n{screens[-1]}")

    def is_as_usual(self):
        return self.tmux("display", "-p", "#{alternate_on}#{cursor_flag}#{wrap_flag}") == "011\n"


@pytest.fixture
def terminal(user):
    return Terminal(user, "PS1='$ ' bash --norc")


def start(user, *command, **options):
    job = user.start("jobcard", "run", "--quiet", *command, **options)
    wait_for(lambda: user.recordings() and user.recordings()[0].stat().st_size)
    return job


def test_ranks_a_finding_resizing_and_the_jobs_end(user, terminal):
    job = start(user, "mpirun.openmpi", "--oversubscribe", "-n", 2, "use_openmpi", "stuck")
    terminal.type("stty -g >before; jobcard watch --judge-after 2; echo status $?; stty -g >after")
    terminal.wait_for(r"^ +1 +\S+ +(100|9\d)% +MPI_Recv")
    terminal.wait_for(r"! suspected-hang: ")
    assert not terminal.is_as_usual()

    terminal.tmux("resize-window", "-x", 50, "-y", 8)
    assert terminal.wait_for(r"Arrows scroll").string.startswith("Job ")
    terminal.tmux("send-keys", "NPage", "NPage", "NPage", "NPage")
    terminal.wait_for(r"^ +1 .*MPI_Recv")
    terminal.tmux("resize-window", "-x", 100, "-y", 50)
    terminal.wait_for(r"RUNNING(.|\n)*MPI_Recv")

    job.terminate()
    assert "jobcard used" in terminal.wait_for(r"^status 0").string and terminal.is_as_usual()
    wait_for(lambda: (user.home / "after").exists() and (user.home / "after").read_text())
    assert (user.home / "after").read_text() == (user.home / "before").read_text()


def test_the_open_region_and_the_latest_gpu_load(user, prefix, terminal):
    build(prefix, "marked", "cc", "marks.c", "-pthread", *link_flags(prefix))
    env = stand_in_settings(user, "NVML", nvidia_gpu("a", 1, busy=10))
    start(user, "--interval", 0.2, "marked", "+main", "+done", "-done", "+求\x1b[2J", "sleep=100000", env=env)
    terminal.type("jobcard watch")
    terminal.wait_for(r"marked .* main/求\?\[2J$")
    terminal.wait_for(r"^ +0 .* 10% ")
    write_stand_in(user.home / "next", ("library", {}), nvidia_gpu("a", 1, busy=90))
    os.rename(user.home / "next", user.home / "NVML")
    terminal.wait_for(r"^ +0 .* 90% ")


@pytest.mark.parametrize("ending", ["q", "C-c", "C-z", signal.SIGTERM])
def test_leaving_restores_the_terminal_and_spares_the_job(user, terminal, ending):
    job = start(user, "sleep", 100)
    terminal.type("sh -c 'echo $$ >pid; exec jobcard watch'")
    terminal.wait_for("q ends this")
    if ending == signal.SIGTERM:
        os.kill(int((user.home / "pid").read_text()), ending)
    else:
        terminal.tmux("send-keys", ending)
    wait_for(terminal.is_as_usual)
    terminal.type("stty -a")
    terminal.wait_for(r" icanon .* echo ")
    if ending == "C-z":
        terminal.type("fg")
        terminal.wait_for("q ends this")
    assert job.poll() is None


def test_without_a_terminal_it_names_report(user):
    assert "jobcard report" in user.run("jobcard", "watch", status=2).stderr


def test_from_the_login_node(cluster, user):
    job = cluster.submit("-N2 -n2 --mem=400 --export=ALL,OMPI_MCA_osc=pt2pt",
                         "jobcard run -- srun --mpi=pmix use_openmpi stuck")
    wait_for(lambda: len(list(cluster.home.rglob("*.jobcard"))) == 2)
    user.identity = {}  # Entering the cluster takes root.
    user.env["PATH"] = cluster.env["PATH"]
    terminal = Terminal(user, shlex.join([str(SCRIPT), "run", str(cluster.folder), "alice@login", "jobcard", "watch",
                                          job]) + "; sleep 100")
    terminal.wait_for(r"^ +1 +node2 .*MPI_Recv")
    steps = cluster.sacct(job, "JobName")
    cluster.run("scancel", job)
    terminal.wait_for(f"Job {job} .*CANCELLED(.|\n)*jobcard used")
    assert terminal.is_as_usual() and len(cluster.sacct(job, "JobName")) == len(steps)
