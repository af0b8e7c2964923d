"""Every test drives an installed copy of jobcard, as an unprivileged user, in a home of its own."""
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from cluster import Cluster
from support import Cgroup, User

# A shell starts background jobs with these ignored, and every program of a test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGQUIT, signal.SIG_DFL)


def open_folder(prefix):
    # Not under /tmp, which may be a tmpfs: its files would count as memory.
    folder = Path(tempfile.mkdtemp(prefix=prefix, dir="/var/tmp"))
    folder.chmod(0o755)
    return folder


@pytest.fixture(scope="session")
def prefix():
    build = Path(os.environ.get("JOBCARD_BUILD", "build/release"))
    folder = open_folder("jobcard-prefix-")
    subprocess.run(["cmake", "--install", build, "--prefix", folder / "first"], check=True, capture_output=True)
    moved = (folder / "first").rename(folder / "moved")
    for program in (build / "programs").iterdir():
        shutil.copy(program, moved / "bin")
    subprocess.run(["chmod", "-R", "a+rX", folder], check=True)
    yield moved
    shutil.rmtree(folder)


@pytest.fixture
def user(prefix):
    person = User(prefix, open_folder("jobcard-home-"))
    yield person
    person.clean_up()


@pytest.fixture
def cgroup():
    if os.geteuid() != 0 or not Path("/sys/fs/cgroup/memory/memory.stat").exists():
        pytest.skip("making a cgroup takes root and cgroup v1; the unit tests cover v2 on invented trees")
    group = Cgroup()
    yield group
    group.remove()


@pytest.fixture(scope="module")
def cluster(request, prefix):
    """A real Slurm of four nodes. The module names its kind of accounting in GATHER.
    With NODE_CPUS = "" the nodes have this machine's CPUs, and Slurm binds tasks to them."""
    if os.geteuid() != 0 or not Path("/sys/fs/cgroup/freezer/tasks").exists():
        pytest.skip("the test cluster takes root and cgroup v1")
    running = Cluster(prefix, open_folder("jobcard-cluster-"), request.module.GATHER,
                      getattr(request.module, "NODE_CPUS", "4"))
    yield running
    running.down()
