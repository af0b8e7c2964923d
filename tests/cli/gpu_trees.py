"""Invented machines with GPUs: sysfs trees for JOBCARD_HARDWARE_ROOT, and settings for the stand-in libraries.

As a program, `gpu_trees.py FOLDER` builds a node with eight AMD GPUs there.
"""
import contextlib
import ctypes
import os
import struct
import subprocess
import sys
import threading
import time
from pathlib import Path

GIB = 1 << 30
U16, U32, U64 = ctypes.c_uint16, ctypes.c_uint32, ctypes.c_uint64
KFD = "sys/class/kfd/kfd"
# In the order of ROCm's numbers, as on Frontier's nodes but with the packages shuffled.
MI250X_BUSES = [0xd1, 0xd6, 0xc1, 0xc6, 0xd9, 0xde, 0xc9, 0xce]


def write_files(folder, files):
    """In place and in one write, because the reader keeps its files open. So a file must never get shorter."""
    for name, content in files.items():
        path = Path(folder) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT, 0o644)
        os.write(descriptor, content if isinstance(content, bytes) else f"{content}\n".encode())
        os.close(descriptor)


@contextlib.contextmanager
def advancing(*devices):
    """Keeps their counters running."""
    done, start = threading.Event(), time.monotonic()

    def run():
        while not done.wait(0.005):
            for device in devices:
                device.advance(time.monotonic() - start)

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def members(kind, names):
    return [(name, kind) for name in names.split()]


def c_struct(fields):
    """Its offsets come from C's rules of alignment, and so are independent of jobcard's table of them."""
    return type("Struct", (ctypes.Structure,), {"_fields_": [
        (f"unused{place}" if name == "_" else name, kind) for place, (name, kind) in enumerate(fields)]})


def metrics_struct(revision):
    head = [("size", U16), ("format", ctypes.c_uint8), ("revision", ctypes.c_uint8)]
    if revision == 3:
        return c_struct(head + members(U16, "edge hotspot memory_heat _ _ _ busy memory_busy video power")
                        + members(U64, "energy time") + [("_", U16 * 7)]
                        + members(U16, "clock soc_clock memory_clock _ _ _ _") + [("_", U32), ("_", U16 * 4)]
                        + members(U32, "busy_sum memory_busy_sum") + [("_", U16 * 4), ("_", U64)]
                        + members(U16, "_ voltage _ _") + [("throttle_mask", U64)])
    fields = head + members(U16, "hotspot memory_heat _ power busy memory_busy")
    fields += {4: [("video", U16 * 4)], 5: [("video", U16 * 4), ("_", U16 * 32)], 6: []}.get(revision, [("_", U64)])
    fields += members(U64, "energy time") + members(U32, "_ _" if revision < 6 else "ticks _ power_ticks _ _ _ _")
    fields += [("_", U16 * 4), *members(U32, "busy_sum memory_busy_sum"), ("_", U64 * (5 if revision == 4 else 6))]
    fields += members(U64 * 8, "link_read link_written") + ([("_", U16 * 9)] if revision >= 7 else []) + [("_", U64)]
    fields += [("clock", U16 * 8), *members(U16 * 4, "soc_clock _ _"), *members(U16, "memory_clock partitions")]
    if revision >= 6:
        partition = c_struct([("die_busy", U32 * 8), ("_", U16 * (40 if revision == 8 else 32)), ("video", U16 * 4),
                              ("_", U64 * {6: 8, 7: 16, 8: 40}[revision])])
        fields += [("by_partition", partition * 8), ("_", U32)]
    return c_struct(fields)


METRICS_STRUCTS = {revision: metrics_struct(revision) for revision in range(3, 9)}
TAGS = {"hotspot": (0, "H"), "memory_heat": (1, "H"), "power": (3, "H"), "busy": (4, "H"), "memory_busy": (5, "H"),
        "energy": (7, "Q"), "time": (8, "Q"), "ticks": (9, "I"), "power_ticks": (11, "I"), "busy_sum": (20, "I"),
        "memory_busy_sum": (21, "I"), "link_read": (29, "Q"), "link_written": (30, "Q"), "clock": (33, "H"),
        "soc_clock": (34, "H"), "memory_clock": (37, "H"), "partitions": (38, "H"), "die_busy": (40, "I"),
        "video": (42, "H"), "from_the_future": (900, "B")}


def tagged_table(values):
    entries = []
    for name, value in reversed({"from_the_future": [1, 2, 3], **values}.items()):
        if name in TAGS:
            number, code = TAGS[name]
            items = value if isinstance(value, list) else [value]
            tag = "BbHhIiQq".index(code) << 20 | number << 10 | len(items)
            entries.insert(len(entries) // 2, struct.pack(f"<Q{len(items)}{code}", tag, *items))
    body = b"".join(entries)
    return struct.pack("<HBBi", 8 + len(body), 1, 9, len(entries)) + body


def metrics_table(revision, values):
    """gpu_metrics 1.`revision`. What `values` lacks is all ones. Each partition has one die."""
    if revision == 9:
        return tagged_table(values)
    kind = METRICS_STRUCTS[revision]
    table = kind.from_buffer_copy(b"\xff" * ctypes.sizeof(kind))
    table.size, table.format, table.revision = ctypes.sizeof(kind), 1, revision
    for name, value in values.items():
        items = value if isinstance(value, list) else [value]
        if isinstance(getattr(table, name, None), ctypes.Array):
            getattr(table, name)[:len(items)] = items
        elif hasattr(kind, name):
            setattr(table, name, items[0])
    if revision >= 6:
        table.by_partition[0].video[0] = values["video"]
        for partition, percent in zip(table.by_partition, values.get("die_busy", [])):
            partition.die_busy[0] = percent
    return bytes(table)


def drm_card(root, number, bus, vendor, model, driver, render_minor):
    device = Path(root) / f"sys/class/drm/card{number}/device"
    slot = "0000:00:02.0" if bus == 0 else f"0000:{bus:02x}:00.0"
    write_files(device, {"vendor": f"0x{vendor:04x}", "numa_node": number // 2, f"drm/renderD{render_minor}/dev": "",
                         "local_cpulist": f"{8 * number}-{8 * number + 7}", "power/runtime_status": "active",
                         "uevent": f"DRIVER={driver}\nPCI_ID={vendor:04X}:{model:04X}\nPCI_SLOT_NAME={slot}"})
    return device


class AmdGpu:
    """The `number`th in ROCm's order. Its 32-bit counters wrap after half a second."""

    def __init__(self, root, number, bus, revision=3, model=0x740f, busy=50, watts=300, **more):
        self.root, self.revision, self.busy, self.watts = Path(root), revision, busy, watts
        self.counted_watts = more.pop("counted_watts", watts)
        self.origin_steps = more.pop("origin_steps", None)  # Of an energy counter that has 64 bits.
        self.more = more
        partitions = len(more.get("die_busy", [0]))
        self.gpu_ids = [1000 * (number + 1) + part for part in range(partitions)]
        self.device = drm_card(root, number, bus, 0x1002, model, "amdgpu", 128 + 8 * number)
        write_files(self.device, {
            "product_name": "Instinct", "gpu_busy_percent": 11, "mem_busy_percent": 12,
            "mem_info_vram_total": 64 * GIB, "mem_info_vram_used": 16 * GIB, "mem_info_vis_vram_total": 32 * GIB,
            "mem_info_vis_vram_used": 8 * GIB, "mem_info_gtt_total": 4 * GIB, "mem_info_gtt_used": GIB,
            "ras/umc_err_count": "ue: 1\nce: 2", "current_compute_partition": "CPX" if partitions > 1 else "SPX"})
        write_files(self.device / "hwmon/hwmon3", {
            "name": "amdgpu", "power1_cap": 560_000_000 if watts else 0, "temp2_label": "junction",
            "temp2_input": 33_000, "freq1_input": 900_000_000, **({"power1_input": 77_000_000} if watts else {})})
        write_files(self.root / KFD, {"topology/nodes/0/properties": "cpu_cores_count 64\nsimd_count 0"})
        (self.root / KFD / "proc").mkdir(exist_ok=True)
        self.nodes = [self.root / KFD / f"topology/nodes/{1 + 8 * number + part}" for part in range(partitions)]
        for part, node in enumerate(self.nodes):
            write_files(node, {
                "gpu_id": self.gpu_ids[part], "mem_banks/0/properties": f"size_in_bytes {64 * GIB // partitions}",
                "properties": f"simd_count 440\ndevice_id {model}\nlocation_id {bus << 8 | part}\ndomain 0\nnum_xcc 1\n"
                              f"drm_render_minor {128 + 8 * number + part}\nunique_id {0xfeed << 48 | bus << 32}"})
        self.advance(0)

    def advance(self, seconds):
        def wrapping(per_ms):
            return round(per_ms * (1000 * seconds - 500)) % (1 << 32)

        links = round(seconds * 1000)
        energy = wrapping(self.counted_watts * 65.536)
        if self.origin_steps:
            energy = self.origin_steps + round(self.counted_watts * 65536 * seconds)
        write_files(self.device, {"gpu_metrics": metrics_table(self.revision, {
            "time": 10**12 + round(seconds * 1e9), "edge": 60, "hotspot": 70, "memory_heat": 65, "power": self.watts,
            "energy": energy, "busy": self.busy, "busy_sum": wrapping(self.busy),
            "memory_busy": 20, "memory_busy_sum": wrapping(20), "video": 5, "clock": [1700, 1700], "soc_clock": 1090,
            "memory_clock": 1600, "voltage": 818, "throttle_mask": 0, "ticks": wrapping(1),
            "power_ticks": wrapping(0.25), "link_read": [links, 3 * links], "link_written": [links, links],
            **self.more})})

    def add_process(self, pid, memory_bytes, partition=0):
        write_files(self.root / KFD, {f"proc/{pid}/vram_{self.gpu_ids[partition]}": memory_bytes})


def mi250x_node(root):
    """Four packages. ROCm's GPU N is busy 10 (N + 1) % of the time, and its package draws 200 + 50 (N // 2) W."""
    return [AmdGpu(root, number, bus, model=0x7408, busy=10 * (number + 1),
                   watts=0 if number % 2 else 200 + 25 * number)
            for number, bus in enumerate(MI250X_BUSES)]


def mi300_node(root):
    return [AmdGpu(root, number, bus, revision=8, model=0x74a1) for number, bus in enumerate(MI250X_BUSES)]


class IntelGpu:
    """A tile for each percentage in `awake`. At bus 0 it is the processor's own."""

    def __init__(self, root, number, bus, driver, awake=(40,), watts=100):
        self.root, self.is_xe, self.awake, self.watts = Path(root), driver == "xe", awake, watts
        self.device = drm_card(root, number, bus, 0x8086, 0x0bd5, driver, 128 + number)
        self.address = (self.device / "uevent").read_text().split("=")[-1].strip()
        self.clients = []
        write_files(self.device / "hwmon/hwmon2", {"name": driver, "power1_max": 600_000_000})
        write_files(self.device / "hwmon/hwmon3", {"name": f"{driver}_gt0", "energy1_input": 5})
        self.advance(0)

    def advance(self, seconds):
        energy_uj = 10**9 + round(self.watts * seconds * 1e6)
        write_files(self.device / "hwmon/hwmon2",
                    {"energy1_input": 0, "energy2_input": energy_uj} if self.is_xe else {"energy1_input": energy_uj})
        for tile, awake in enumerate(self.awake):
            values = [round(seconds * 10 * (100 - awake)), 1600, 1, 1]
            if self.is_xe:
                names = ["gtidle/idle_residency_ms", "freq0/act_freq", "freq0/throttle/status",
                         "freq0/throttle/reason_pl1"]
                write_files(self.device / f"tile{tile}/gt{tile}", dict(zip(names, values)))
            else:
                names = ["rc6_residency_ms", "rps_act_freq_mhz", "throttle_reason_status", "throttle_reason_pl1"]
                write_files(self.device.parent / f"gt/gt{tile}", dict(zip(names, values)))
        for pid, busy in self.clients:
            work = round(seconds * 1e9 * 4 * busy / 100)
            counts = (f"drm-cycles-ccs:\t{work}\ndrm-total-cycles-ccs:\t{round(seconds * 1e9)}\n"
                      "drm-engine-capacity-ccs:\t4\ndrm-resident-vram0:\t2048 MiB" if self.is_xe else
                      f"drm-engine-compute:\t{work} ns\ndrm-engine-capacity-compute:\t4\n"
                      "drm-resident-local0:\t2097152 KiB")
            write_files(self.root / f"proc/{pid}/fdinfo", {
                name: f"pos:\t0\ndrm-client-id:\t{pid}\ndrm-pdev:\t{self.address}\n{counts}" for name in ("5", "6")})

    def add_process(self, pid, busy):
        """It holds 2 GiB, through two descriptors of one client."""
        self.clients.append((pid, busy))
        (self.root / f"proc/{pid}/fd").mkdir(parents=True)
        for name in ("5", "6"):
            (self.root / f"proc/{pid}/fd" / name).symlink_to("/dev/dri/renderD128")


def write_stand_in(path, *lines):
    """Each line is a kind and a dict; the stand-ins' sources say which. It is replaced at one stroke."""
    fresh = Path(f"{path}.new")
    fresh.write_text("".join(
        " ".join([kind, *(f"{key}={str(value).replace(' ', '+')}" for key, value in values.items())]) + "\n"
        for kind, values in lines))
    fresh.chmod(0o644)
    fresh.rename(path)


def nvidia_gpu(letter, bus, **more):
    """A value of None leaves a figure unsupported."""
    values = {"uuid": f"GPU-{letter * 8}-0000", "name": "NVIDIA A100", "bus": bus, "busy": 50, "memory_busy": 20,
              "total_mib": 40960, "reserved_mib": 512, "used_mib": 10240, "temperature": 60, "power_mw": 200_000,
              "energy_mw": 200_000, "cap_mw": 400_000, "clock_mhz": 1410, "memory_mhz": 1215, "reasons": 0, **more}
    return "gpu", {key: value for key, value in values.items() if value is not None}


def stand_in_settings(user, library, *lines, **about_library):
    """The variables under which `user` has these GPUs of "NVML" or "SYSMAN", and a hardware root in its home."""
    write_stand_in(user.home / library, ("library", about_library), *lines)
    return {"LD_LIBRARY_PATH": str(user.prefix / "bin"), f"STAND_IN_{library}": str(user.home / library),
            "JOBCARD_HARDWARE_ROOT": str(user.home / "root")}


def record(user, env=None, seconds=0.6, during=None):
    """The report of a job that sleeps, on the tree `root` in the user's home. `during` is given the job's pid."""
    job = user.start("jobcard", "run", "--quiet", "--interval", "0.1", "--", "sh", "-c", "echo $$; read -r _ || :",
                     stdin=subprocess.PIPE, env={"JOBCARD_HARDWARE_ROOT": str(user.home / "root"), **(env or {})})
    pid = int(job.stdout.readline())
    if during:
        during(pid)
    time.sleep(seconds)
    assert job.communicate(timeout=60) == ("", "") and job.returncode == 0
    return user.report()


def means(gpu, *keys):
    return tuple(gpu[key]["mean"] if isinstance(gpu[key], dict) else gpu[key] for key in keys)


def column(report, key):
    return [means(gpu, key)[0] for gpu in report["gpus"]]


def gpu_gaps(report):
    return [gap["cause"] for gap in report["not_measured"] if gap["source"] == "GPUs"]


if __name__ == "__main__":
    mi300_node(sys.argv[1])


def two_nvidia_gpus(cluster, first, second):
    """A hardware root for the cluster's nodes, whose GPUs have those figures."""
    root = cluster.folder / "hardware"
    write_files(root, {"dev/nvidiactl": ""})
    write_files(root / "proc/driver/nvidia/gpus", {f"0000:0{bus}:00.0/information": "" for bus in "12"})
    for minor in (0, 1):
        (root / f"dev/nvidia{minor}").symlink_to(f"/run/gpu{minor}")
    write_stand_in(root / "nvml", ("library", {}), nvidia_gpu("a", 1, minor=0, device_file="/run/gpu0", **first),
                   nvidia_gpu("b", 2, minor=1, device_file="/run/gpu1", **second))
    return root
