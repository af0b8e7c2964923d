"""The findings on GPUs. use_gpu chooses a GPU as CUDA does, and the stand-in for NVML reports what it ran there."""
import base64
import gzip
import json
import os
import shutil
import subprocess
import tempfile

import pytest
from diagnosed import JUDGE_ALL, first_finding, ids
from gpu_trees import column, nvidia_gpu, write_files, write_stand_in
from side_by_side import record_side_by_side
from slow_disk import slow_disk, uncached_file
from support import MPIRUNS, wait_for
from test_dumps import one_job

GATHER = "cgroup"
FED = "use_gpu 50 4 </dev/zero"
HEAT, POWER_CAP, BRAKE = 0x20, 0x4, 0x80
LOADER = """
import os, sys, time
while True:
    end = time.process_time() + float(sys.argv[1]) / 1000
    while time.process_time() < end:
        pass
    try:
        os.write(1, b"b")
    except BrokenPipeError:
        break
"""


def write_gpus(root, gpus):
    """Those without a `busy` of their own are as busy as use_gpu keeps them."""
    lines = []
    for index, figures in enumerate(gpus):
        figures = dict(figures)
        if "near" in figures:
            write_files(root, {f"sys/bus/pci/devices/0000:0{index + 1}:00.0/local_cpulist": figures.pop("near")})
        if "busy" not in figures:
            write_files(root, {f"kernels{index}": b""})
            figures["kernels"] = root / f"kernels{index}"
            figures["kernels"].chmod(0o666)
        lines.append(nvidia_gpu("abcd"[index], index + 1, **figures))
    root.mkdir(exist_ok=True)
    write_stand_in(root / "nvml", ("library", {}), *lines)


def node(owner, name, *gpus):
    """The variables of a node with these GPUs."""
    root = owner.home / name
    write_gpus(root, gpus)
    return {"LD_LIBRARY_PATH": str(owner.prefix / "bin"), "STAND_IN_NVML": str(root / "nvml"),
            "JOBCARD_HARDWARE_ROOT": str(root)}


def on_nodes(user, **runs):
    """Each run is a script and its node's GPUs."""
    return record_side_by_side(user, {name: (script, {"env": node(user, name, *gpus)})
                                      for name, (script, *gpus) in runs.items()})


def of_gpus(report):
    return [name for name in ids(report) if "gpu" in name]


def test_one_busy_gpu_of_four_is_three_idle_ones(user):
    remedy = "export CUDA_VISIBLE_DEVICES=GPU-aaaaaaaa"
    again = user.start("sh", "-c", f"{remedy}; jobcard run --output fixed {FED}", env=node(user, "again", *[{}] * 4))
    reports = on_nodes(user, one=(FED, {}, {}, {}, {}), none=("sleep 4", {}), unknown=("sleep 4", {"busy": None}),
                       seldom=("sleep 4", {"busy": 5}), light=("sleep 4", {"busy": 20}))
    finding = first_finding(reports["one"], "idle-gpu")
    assert "GPUs 1-3 were idle: 3 of the job's 4 GPUs" in finding["evidence"]
    assert finding["gpu_hours"] * 3600 == pytest.approx(3 * reports["one"]["job"]["elapsed_s"], rel=0.01)
    assert "GPU 0 was idle" in first_finding(reports["none"], "idle-gpu")["evidence"]
    assert "busy 5% of the time" in first_finding(reports["seldom"], "idle-gpu")["evidence"]
    assert ids(reports["unknown"]) == ids(reports["light"]) == []
    assert ids(user.report("one.out")) == [], "so short a run is not judged unless that is asked for"

    again.communicate(timeout=60)
    fixed = user.report("fixed", env=JUDGE_ALL)
    assert finding["paste"] == [remedy]
    assert column(fixed, "index") == [0] and ids(fixed) == []


def test_a_kernel_of_one_thread_is_not_praised(user):
    endless = "use_gpu 4000 1 </dev/zero"
    reports = on_nodes(user, hopper=(endless, {"gpm": 1, "gpm_2": 0.8}), full=(endless, {"gpm": 1, "gpm_2": 70}),
                       older=(endless, {"memory_busy": 0, "power_mw": 70_000}),
                       computes=(endless, {"memory_busy": 0, "power_mw": 300_000}),
                       frugal=(endless, {"memory_busy": 30, "power_mw": 100_000}))
    assert "of the multiprocessors" in first_finding(reports.pop("hopper"), "idle-gpu")["evidence"]
    assert "18% of the power cap" in first_finding(reports.pop("older"), "idle-gpu")["evidence"]
    assert [of_gpus(report) for report in reports.values()] == [[]] * 3


def test_idle_gpus_from_accounting_and_comments(user):
    def jobstats(*percents):
        figures = {"gpus": 4, "nodes": {"g1": {"cpus": 4, "gpu_utilization": dict(enumerate(percents))}}}
        return "JS1:" + base64.b64encode(gzip.compress(json.dumps(figures).encode())).decode()

    def finding(*arguments, **more):
        found = [one for one in one_job(user, "gres/gpu=4,", *arguments, **more)["findings"] if one["id"] == "idle-gpu"]
        return found[0] if found else None

    three = finding(admin_comment=jobstats(90, 0, 0, 0))
    assert "GPUs 1-3 were idle, according to jobstats" in three["evidence"]
    assert (three["paste"], three["gpu_hours"]) == (["#SBATCH --gres=gpu:1"], 3)
    assert "busy 0% of the time" in finding("gres/gpuutil=0")["evidence"]
    assert "busy 3% of the time" in finding(comment='{"gpu_util": 3.0}')["evidence"]
    assert finding() is finding("gres/gpuutil=300") is finding(admin_comment=jobstats(90, 80, 70, 60)) is None


@pytest.mark.alone
def test_saturated_loaders_starve_a_gpu_until_the_data_is_prepared(user):
    user.write("loader.py", LOADER)
    reports = on_nodes(user, slow=("/usr/bin/python3 loader.py 100 | use_gpu 20 5", {}),
                       prepared=("/usr/bin/python3 loader.py 0 | use_gpu 20 5", {}),
                       itself=("use_gpu 8 5 120 </dev/zero", {}),
                       resting=("while sleep 0.1; do echo; done | use_gpu 20 5", {}))
    evidence = first_finding(reports["slow"], "starved-gpu")["evidence"]
    assert "1 worker on the CPU ('python3') was saturated" in evidence and "I/O" not in evidence
    assert "The thread that drives a GPU ('use_gpu')" in first_finding(reports["itself"], "starved-gpu")["evidence"]
    assert of_gpus(reports["prepared"]) == [] and "starved-gpu" not in ids(reports["resting"])


def test_storage_starves_a_gpu_until_the_data_is_in_memory(user):
    data = uncached_file(user, "data", 16)
    user.write("loader.py", "import mmap, os, signal, sys\nsignal.signal(signal.SIGPIPE, signal.SIG_DFL)\n"
               "file, batch = os.open(sys.argv[1], os.O_RDONLY | int(sys.argv[2])), mmap.mmap(-1, 65536)\n"
               "while os.preadv(file, [batch], 0): os.write(1, b'b')")
    with slow_disk(user, 10) as disk, tempfile.NamedTemporaryFile(dir="/dev/shm") as copy:
        shutil.copy(data, copy.name)
        reports = record_side_by_side(user, {
            name: (f"/usr/bin/python3 loader.py {source} | use_gpu 20 6",
                   {"env": node(user, name, {}), "before": disk.enter})
            for name, source in {"disk": f"{data} {os.O_DIRECT}", "memory": f"{copy.name} 0"}.items()})
    evidence = first_finding(reports["disk"], "starved-gpu")["evidence"]
    assert "waited for I/O" in evidence and "'python3'" in evidence and "io-bound" not in ids(reports["disk"])
    assert of_gpus(reports["memory"]) == []


@pytest.mark.parametrize("mpi", MPIRUNS)
def test_ranks_share_a_gpu_until_each_chooses_its_own(user, mpi):
    user.write("program", "#!/bin/sh\n" + f"exec {FED}\n", 0o755)
    launch = " ".join([*MPIRUNS[mpi], "2"])
    variable = {"openmpi": "OMPI_COMM_WORLD_LOCAL_RANK", "mpich": "MPI_LOCALRANKID"}[mpi]
    remedy = f"""mpirun ... sh -c 'CUDA_VISIBLE_DEVICES=$(({variable} % 2)) exec "$0" "$@"' PROGRAM"""
    fixed = remedy.replace("mpirun ...", launch).replace("PROGRAM", "./program")
    # Open MPI's launchers race for their session folder if they start together.
    apart = "export TMPDIR=$(mktemp -d); "
    reports = on_nodes(user, crowded=(f"{apart}{launch} ./program", {}, {}), fixed=(apart + fixed, {}, {}),
                       only_one=(f"{apart}{launch} ./program", {}))
    finding = first_finding(reports["crowded"], "ranks-share-gpu")
    assert finding["evidence"] == "Ranks 0 and 1 shared GPU 0 while GPU 1 was idle."
    assert (finding["ranks"], finding["paste"]) == ([0, 1], [remedy])
    assert [of_gpus(report) for report in reports.values()] == [["ranks-share-gpu"], [], []]


def test_sruns_remedies(cluster):
    def run(name, request, line):
        env = node(cluster, name, *({"minor": minor, "device_file": f"/run/gpu{minor}"} for minor in (0, 1)))
        write_files(cluster.home / name, {"dev/nvidiactl": ""})
        write_files(cluster.home / name / "proc/driver/nvidia/gpus", {f"0000:0{n}:00.0/information": "" for n in "12"})
        for minor in (0, 1):
            (cluster.home / name / f"dev/nvidia{minor}").symlink_to(f"/run/gpu{minor}")
        exports = " ".join(f"{key}={value}" for key, value in env.items())
        # GPUs are judged only if they were watched for most of the job, and Slurm may launch it seconds late.
        script = f"""export {exports}
jobcard start --interval 0.1
late=$(($(date +%s) - $(date +%s -d "$(squeue -h -j $SLURM_JOB_ID -o %S)")))
{line} sh -c "exec use_gpu 50 $((4 + 3 * late)) </dev/zero"
jobcard stop"""
        return cluster.submit(f"-N1 --mem=200\n{request}", script)

    def reports(*jobs):
        for job in jobs:
            cluster.wait(job)
        found = [cluster.report(job, env=JUDGE_ALL) for job in jobs]
        for report in found:
            assert min(column(report, "span_s")) > 0.6 * report["job"]["elapsed_s"], (report["job"], report["gpus"])
        return found

    two, four, one = reports(*(run(f"n{ranks}", f"-n{ranks} --gres=gpu:2", "srun") for ranks in (2, 4, 1)))
    remedies = [first_finding(report, "ranks-share-gpu")["paste"][0].removesuffix(" ...") for report in (two, four)]
    assert remedies == ["srun --gpus-per-task=1", "srun --gpu-bind=map_gpu:0,1"]
    (request,) = first_finding(one, "idle-gpu")["paste"]
    fixed = reports(run("f2", "-n2 --gres=gpu:2", remedies[0]), run("f4", "-n4 --gres=gpu:2", remedies[1]),
                    run("f1", "-n1 " + request.removeprefix("#SBATCH "), "srun"))
    assert [(len(report["gpus"]), of_gpus(report)) for report in fixed] == [(2, []), (2, []), (1, [])]


def test_memory_that_was_reserved_at_once_is_not_full(user):
    def holding(mib):
        return {"busy": 90, "used_mib": mib}

    reports = on_nodes(user, reserved=("sleep 4", holding(39400)), brim=("sleep 4", holding(40400)),
                       failed=("sleep 4; false", holding(39400)), smaller=("sleep 4; false", holding(30000)))
    assert "99% full" in first_finding(reports["brim"], "gpu-memory-full")["evidence"]
    assert "the job failed" in first_finding(reports["failed"], "gpu-memory-full")["evidence"]
    assert ids(reports["reserved"]) == ids(reports["smaller"]) == []

    env = node(user, "grows", holding(1000))
    job = user.start("jobcard", "run", "--quiet", "--interval", "0.1", "sh", "-c", "sleep 2; cat", env=env,
                     stdin=subprocess.PIPE)
    wait_for(lambda: user.run("jobcard", "report", status=None).returncode == 0)
    for mib in (10000, 20000, 30000, 35000, 39400):
        write_gpus(user.home / "grows", [holding(mib)])
        wait_for(lambda: [gpu["memory_used_bytes"]["max"] for gpu in user.report()["gpus"]] == [mib << 20], pause=0.1)
    job.communicate("", timeout=60)
    report = user.report(env=JUDGE_ALL)
    assert "grew until it was 96% full" in first_finding(report, "gpu-memory-full")["evidence"]


def test_heat_and_an_odd_cap_throttle_but_the_usual_cap_does_not(user):
    capped = {"reasons": POWER_CAP, "power_mw": 400_000, "busy": 99, "clock_mhz": 1200}
    reports = on_nodes(
        user, hot=(FED, {"reasons": HEAT, "temperature": 91, "clock_mhz": 700}, capped),
        brake=(FED, {"reasons": BRAKE}), odd=("sleep 4", capped, {**capped, "cap_mw": 250_000, "clock_mhz": 900}),
        usual=("sleep 4", capped, {"busy": 60}), idle=("sleep 4", {"reasons": HEAT}, capped),
        moved=(FED, {}, capped))
    evidence = {name: first_finding(reports[name], "gpu-throttled")["evidence"] for name in ("hot", "brake", "odd")}
    assert "GPU 0 was slowed by heat (up to 91 C)" in evidence["hot"] and "at 700 MHz" in evidence["hot"]
    assert "hardware signal" in evidence["brake"] and "GPU 1 was slowed by a power cap of 250 W" in evidence["odd"]
    assert [of_gpus(reports[name]) for name in ("usual", "idle", "moved")] == [[], ["idle-gpu"], []]


@pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0), reason="it takes CPUs 0 and 1")
def test_a_far_gpu_is_near_with_its_remedy(user):
    reports = on_nodes(user, far=(f"taskset -c 0 {FED}", {"near": "1"}), unbound=(FED, {"near": "1"}),
                       fixed=(f"taskset -c 1 {FED}", {"near": "1"}), elsewhere=(FED, {"near": "8000-8007"}))
    finding = first_finding(reports.pop("far"), "gpu-far-from-cpus")
    assert finding["evidence"] == "The program ran on CPUs 0, but its GPU 0 is attached to CPUs 1."
    assert finding["paste"] == ["taskset -c 1 PROGRAM"]
    assert [ids(report) for report in reports.values()] == [[]] * 3
