"""A real disk that is slow for the processes in a cgroup, and for no others."""
import contextlib
import os
import shutil
import signal
from pathlib import Path

import pytest
from support import MIB, wait_for


class SlowDisk:
    def __init__(self, folder):
        self.folder = folder

    def enter(self):
        (self.folder / "cgroup.procs").write_text("0")


@contextlib.contextmanager
def slow_disk(user, reads_a_second):
    number = user.home.stat().st_dev
    device = Path(f"/sys/dev/block/{os.major(number)}:{os.minor(number)}")
    parents = [line.split(":")[2] for line in Path("/proc/self/cgroup").read_text().splitlines() if ":blkio:" in line]
    if os.geteuid() != 0 or not parents or not device.exists():
        pytest.skip("slowing a disk takes root, cgroup v1 and a home on a block device")
    disk = (device.resolve().parent if (device / "partition").exists() else device) / "dev"
    folder = Path(f"/sys/fs/cgroup/blkio{parents[0]}/{user.home.name}-{reads_a_second}")
    # Loading the programs themselves from that disk would take seconds.
    user.run("jobcard", "run", "--output", "warm", "/usr/bin/python3", "-c", "import mmap, signal, time")
    shutil.rmtree(user.home / "warm")
    folder.mkdir()
    members = folder / "cgroup.procs"
    try:
        (folder / "blkio.throttle.read_iops_device").write_text(f"{disk.read_text().strip()} {reads_a_second}")
        yield SlowDisk(folder)
    finally:
        for pid in members.read_text().split():
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGKILL)
        wait_for(lambda: not members.read_text())
        folder.rmdir()


def uncached_file(user, name, mib):
    path = user.write(name, b"\1" * (mib * MIB))
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return path
