"""Invented machines for JOBCARD_HARDWARE_ROOT, with meters whose counters can be moved while jobcard runs."""
import contextlib
import os
import re
import subprocess
import tarfile
from pathlib import Path

import pytest
from support import wait_for

CAPTURES = Path(__file__).resolve().parents[3] / "shared/field/captures"
JOULE = 1_000_000
PACKAGE_RANGE = 262143328850
DRAM_RANGE = 65712999613
CRAY = "sys/cray/pm_counters/energy"
CPUS = "sys/devices/system/cpu"
# The kernel's software events, which every machine has, stand in for those of hardware.
SOFTWARE = 1
TASK_CLOCK, PAGE_FAULTS = 1, 2


class MeterTree:
    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)
        self.env = {"JOBCARD_HARDWARE_ROOT": str(self.root)}

    def unpack(self, capture):
        archive = CAPTURES / f"{capture}.tar.gz"
        if not archive.exists():
            pytest.skip("captures of real machines are not beside this checkout")
        with tarfile.open(archive) as files:
            for member in files:
                if member.isfile():
                    self.write(member.name.partition("/")[2], files.extractfile(member).read())
        return self

    def write(self, name, content):
        """In place and at one stroke, since the collector keeps the file open and may read it at any time."""
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        data = content if isinstance(content, bytes) else f"{content}\n".encode()
        file = os.open(path, os.O_WRONLY | os.O_CREAT, 0o644)
        os.write(file, data.ljust(os.fstat(file).st_size))
        os.close(file)
        return name

    def read(self, name):
        return (self.root / name).read_text()

    def add(self, name, amount, wrap_at=None):
        """Moves the number at the start of a file."""
        text = self.read(name).strip()
        rest = text.lstrip("0123456789")
        value = int(text[:len(text) - len(rest)]) + amount
        self.write(name, f"{value % wrap_at if wrap_at else value}{rest}")

    def forbid(self, *names):
        for name in names:
            (self.root / name).chmod(0)

    def cray(self, joules=4_000_000_000):
        self.write("sys/cray/pm_counters/cpu_energy", "300000000 J 1784929200386951 us")
        return self.write(CRAY, f"{joules} J 1784929200280410 us")

    def rapl_zone(self, entry, name, energy_uj=1000 * JOULE, range_uj=PACKAGE_RANGE):
        folder = f"sys/class/powercap/{entry}"
        self.write(f"{folder}/name", name)
        if range_uj:
            self.write(f"{folder}/max_energy_range_uj", range_uj)
        return self.write(f"{folder}/energy_uj", energy_uj)

    def acpi_meter(self, number, watts, label=""):
        folder = f"sys/class/hwmon/hwmon{number}"
        self.write(f"{folder}/name", "power_meter")
        self.write(f"{folder}/device/power1_oem_info", label)
        return self.write(f"{folder}/device/power1_average", watts * JOULE)

    def amd_energy(self, number, label):
        self.write("sys/class/hwmon/hwmon90/name", "amd_energy")
        self.write(f"sys/class/hwmon/hwmon90/energy{number}_label", label)
        return self.write(f"sys/class/hwmon/hwmon90/energy{number}_input", 1000 * JOULE)

    def pmu(self, name, events, cpus=None):
        """`events` are software events by name. Raw encodings land in words that the kernel ignores, and so
        all count event 0, the CPU clock."""
        folder = f"sys/bus/event_source/devices/{name}"
        self.write(f"{folder}/type", SOFTWARE)
        formats = {"soft": "config:0-7", "event": "config1:0-7,32-39", "umask": "config2:0-7",
                   "rdwrmask": "config2:8-9"}
        for term, bits in formats.items():
            self.write(f"{folder}/format/{term}", bits)
        for event, number in events.items():
            self.write(f"{folder}/events/{event}", f"soft={number:#x}")
        if cpus:
            self.write(f"{folder}/cpumask", cpus)
        return folder

    def x86(self, vendor, family, model):
        self.write(f"{CPUS}/modalias", f"cpu:type:x86,ven{vendor:04X}fam{family:04X}mod{model:04X}:feature:,0000")

    def core_counters(self):
        """Cycles are nanoseconds on a CPU, and instructions are page faults."""
        self.pmu("cpu", {"cpu-cycles": TASK_CLOCK, "instructions": PAGE_FAULTS})

    def cpu_clock(self, cpu, khz):
        return self.write(f"{CPUS}/cpu{cpu}/cpufreq/scaling_cur_freq", khz)

    def uncore_clock(self, package, khz):
        return self.write(f"{CPUS}/intel_uncore_frequency/package_{package:02}_die_00/current_freq_khz", khz)

    def infiniband(self, adapter, port=1, words=1 << 40, state="4: ACTIVE"):
        folder = f"sys/class/infiniband/{adapter}/ports/{port}"
        self.write(f"{folder}/state", state)
        return [self.write(f"{folder}/counters/port_{way}_data", words) for way in ("rcv", "xmit")]

    def slingshot(self, number):
        folder = f"sys/class/cxi/cxi{number}/device/telemetry"
        return [self.write(f"{folder}/hni_sts_{way}_ok_octets", "900000@1784929200.280410") for way in ("rx", "tx")]

    def lustre(self, mount, read=0, written=0, under="proc/fs"):
        rows = [f"{name:25} 7 samples [bytes] 1 4096 {total} 99999"
                for name, total in (("read_bytes", read), ("write_bytes", written)) if total]
        return self.write(f"{under}/lustre/llite/{mount}/stats",
                          "\n".join(["snapshot_time             1510950459.772792457 secs.nsecs", *rows]))

    def nfs(self, mounts):
        """`mounts` holds the share, mount point, device number, and bytes read and written of each."""
        stats = ["device proc mounted on /proc with fstype proc"]
        info = []
        for share, point, device, read, written in mounts:
            stats += [f"device {share} mounted on {point} with fstype nfs4 statvers=1.1",
                      f"\tbytes:\t{3 * read} {3 * written} 0 0 {read} {written} 1 1",
                      "\tper-op statistics", *[f"\t  OPERATION{op}: 0 0 0 0 0 0 0 0 0" for op in range(70)], ""]
            info.append(f"40 30 0:{device} / {point} rw - nfs4 {share} rw")
        self.write("proc/self/mountinfo", "\n".join(info))
        self.write("proc/self/mountstats", "\n".join(stats))

    def every_meter(self, cpus=256):
        """A large node, with the source of energy that takes the most reads. Memory traffic needs root."""
        for package in range(2):
            self.rapl_zone(f"intel-rapl:{package}", f"package-{package}")
            self.rapl_zone(f"intel-rapl:{package}:0", "dram", range_uj=DRAM_RANGE)
            self.uncore_clock(package, 2_000_000)
        for cpu in range(cpus):
            self.cpu_clock(cpu, 3_000_000)
        self.write(f"{CPUS}/cpu0/cpufreq/base_frequency", 2_400_000)
        for number in range(4):
            self.infiniband(f"mlx5_{number}")
            self.slingshot(number)
        for mount in ("scratch-ffff01", "project-ffff02"):
            self.lustre(mount, 1 << 30, 1 << 30)
        self.nfs([("files:/home", "/home", 50, 1 << 30, 1 << 20), ("files:/apps", "/apps", 51, 1 << 30, 0)])
        for channel in range(8):
            self.pmu(f"uncore_imc_{channel}", {"cas_count_read": PAGE_FAULTS, "cas_count_write": PAGE_FAULTS}, "0")
        self.write("proc/net/dev", "\n".join(f"{name}: {' '.join(['1000'] * 16)}" for name in ("lo", "eth0")))
        self.x86(0, 6, 0x8F)
        self.core_counters()
        return self


class Watched:
    """A command that does nothing, under jobcard, while a test moves the counters."""

    def __init__(self, user):
        self.user = user
        self.report = None

    def sample(self):
        """A report makes a running collector take a sample."""
        return self.user.report()

    @property
    def meters(self):
        return self.report["meters"][0]


@contextlib.contextmanager
def watching(user, tree, *options):
    process = user.start("jobcard", "run", *options, "cat", env=tree.env, stdin=subprocess.PIPE)
    watched = Watched(user)
    try:
        wait_for(lambda: user.run("jobcard", "report", status=None).returncode == 0)
        watched.sample()
        yield watched
    finally:
        watched.card = process.communicate("", timeout=60)[1]
    assert process.returncode == 0, watched.card
    watched.report = user.report()


def doctor_row(user, tree, name, **options):
    """The status and the detail."""
    table = user.run("jobcard", "doctor", env=tree.env, **options).stdout
    ((status, detail),) = re.findall(rf"^  {name}  +(\w+) +(.*(?:\n   .*)*)", table, re.MULTILINE)
    return status, " ".join(detail.split())
