import contextlib
import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

MIB = 1 << 20
# Tests that run side by side are different users, or each other's files in /dev/shm would look like their own.
NOBODY = {"gw1": 8, "gw2": 9, "gw3": 10}.get(os.environ.get("PYTEST_XDIST_WORKER"), 65534)  # mail, news, uucp.
MPIRUN = ["mpirun.openmpi", "--oversubscribe", "-n"]
MPIRUNS = {"openmpi": MPIRUN, "mpich": ["mpirun.mpich", "-n"]}
# Tests run side by side, and the cluster's nodes share CPUs, so noisy-neighbour would be true of most.
NO_NEIGHBOURS = {"JOBCARD_NEIGHBOUR_PERCENT": "100"}
PROGRAMS = Path(__file__).resolve().parent.parent / "programs"


def wait_for(condition, seconds=20, pause=0.02):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(pause)
    return result


def signal_each(pids, number):
    """Some end by themselves at any moment, as the GPU reader does on a node without GPUs."""
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


def state_of(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return "gone"


class User:
    def __init__(self, prefix, home):
        self.prefix = prefix
        self.home = home
        self.env = {"PATH": f"{prefix}/bin:/usr/bin:/bin", "HOME": str(home), "TMPDIR": str(home),
                    "LANG": "C.UTF-8", "TERM": "xterm", "JOBCARD_SITE_CONFIG": str(home / "site.toml"), **NO_NEIGHBOURS}
        self.identity = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
        if self.identity:
            os.chown(home, NOBODY, NOBODY)

    def start(self, *command, env=None, before=None, **options):
        """`before` runs in the child while it is still root, if we are."""
        def prepare():
            if before:
                before()
            if self.identity:
                os.setgroups([])
                os.setgid(NOBODY)
                os.setuid(NOBODY)

        defaults = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
                    "encoding": "utf-8", "cwd": self.home, "start_new_session": True}
        return subprocess.Popen([word if isinstance(word, bytes) else str(word) for word in command],
                                env={**self.env, **(env or {})}, preexec_fn=prepare, **{**defaults, **options})

    def run(self, *command, status=0, text_in=None, **options):
        if text_in is not None:
            options["stdin"] = subprocess.PIPE
        process = self.start(*command, **options)
        out, err = process.communicate(text_in, timeout=120)
        assert status is None or process.returncode == status, err
        return subprocess.CompletedProcess(command, process.returncode, out, err)

    def report(self, *arguments, **options):
        return json.loads(self.run("jobcard", "report", "--format", "json", *arguments, **options).stdout)

    def record(self, *arguments, **options):
        """The JSON report of one run, with the command's output under "out"."""
        result = self.run("jobcard", "run", *arguments, **options)
        return {**self.report(), "out": result.stdout, "card": result.stderr}

    def recordings(self):
        return sorted(self.home.rglob("*.jobcard"))

    def write(self, name, content, mode=0o644):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        path.chmod(mode)
        return path

    def compile(self, compiler, source, *options, name="program"):
        """Builds one of tests/programs in the user's home."""
        subprocess.run([compiler, PROGRAMS / source, "-o", name, *options], cwd=self.home, check=True,
                       capture_output=True)
        return self.home / name

    def processes(self):
        """Names by pid of all that is alive with this home, however far it has detached itself."""
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if f"HOME={self.home}".encode() in (folder / "environ").read_bytes().split(b"\0"):
                    found[int(folder.name)] = (folder / "comm").read_text(errors="replace").strip()
        return found

    def pid_of(self, name):
        return wait_for(lambda: [pid for pid, found in self.processes().items() if found == name])[0]

    def in_namespaces(self, *flags):
        """The start of a command line that makes this user root in namespaces of its own."""
        command = ["unshare", "--user", "--map-root-user", *flags]
        if self.run(*command, "true", status=None).returncode != 0:
            pytest.skip("this machine does not let users make namespaces")
        return command

    def clean_up(self):
        signal_each(self.processes(), signal.SIGKILL)
        subprocess.run(["chmod", "-R", "u+rwX", self.home], check=False)
        shutil.rmtree(self.home)


class Cgroup:
    """A real cgroup v1 below our own: `job`, with the leaf `job/task` that processes enter."""

    def __init__(self):
        self.job = {}
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            for controller in {"memory", "cpu", "cpuacct"} & set(controllers.split(",")):
                self.job[controller] = Path(f"/sys/fs/cgroup/{controllers}{path}/jobcard-test-{os.getpid()}")
                (self.job[controller] / "task").mkdir(parents=True, exist_ok=True)

    def limit(self, name, value):
        (self.job[name.split(".")[0]] / name).write_text(str(value))

    def limit_memory(self, mib):
        self.limit("memory.limit_in_bytes", mib * MIB)
        (self.job["memory"] / "task/memory.swappiness").write_text("0")

    def enter(self):
        for folder in self.job.values():
            (folder / "task/cgroup.procs").write_text("0")

    def remove(self):
        for folder in set(self.job.values()):
            members = folder / "task/cgroup.procs"
            signal_each(map(int, members.read_text().split()), signal.SIGKILL)
            wait_for(lambda: not members.read_text())
            (folder / "task").rmdir()
            folder.rmdir()


def messages(stderr):
    return [line for line in stderr.splitlines() if line.startswith("jobcard:")]


def cards(stderr):
    return [line for line in stderr.splitlines() if line.startswith("Job ")]
