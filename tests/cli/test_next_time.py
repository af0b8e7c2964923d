"""The lines under "Next time": what they must never say, and that a real Slurm takes them."""
import random

import pytest
from diagnosed import JUDGE_ALL, first_finding, ids
from gpu_trees import two_nvidia_gpus
from invented_jobs import REQUEST, job, judged, slurm
from support import MIB

GATHER = "linux"
GIB = 1024


def any_job(chance):
    nodes = chance.choice([1, 1, 2, 5])
    cpus = nodes * chance.choice([1, 2, 8, 48])
    limit_s = 60 * chance.choice([1, 7, 60, 600, 1439, 1440])
    state = chance.choice(["COMPLETED"] * 4 + ["OUT_OF_MEMORY", "TIMEOUT", "FAILED", "CANCELLED", "RUNNING"])
    mib = chance.choice([100, 3000, 50_000, 1_000_000])
    return {"state": state, "nodes": nodes, "cpus": cpus, "limit_s": limit_s, "mib": mib,
            "elapsed_s": limit_s + 20 if state == "TIMEOUT" else max(round(limit_s * chance.random()), 1),
            "busy": chance.choice([1, cpus * chance.random() ** 3]), "peak_mib": 1 + mib * chance.random() ** 3,
            "tasks": chance.choice([None, nodes, cpus]), "gpus": chance.choice([0, 0, nodes]),
            "gpu_percent": chance.choice([None, 10, 95]),
            "line": chance.choice(["sbatch x", "sbatch --mem=1 x", "sbatch --mem-per-cpu=1 x"])}


def granted(lines, given):
    """The CPUs and the MiB per node that Slurm would allocate, at the least."""
    options = dict(word[2:].split("=") for line in lines if line.startswith("#SBATCH") for word in line.split()[1:])
    nodes = int(options.get("nodes", given["nodes"]))
    cpus = int(options["ntasks"]) * int(options["cpus-per-task"]) if "ntasks" in options else given["cpus"]
    mib = {name: int(text[:-1]) * (GIB if text[-1] == "G" else 1) for name, text in options.items() if "mem" in name}
    if "--mem=" in given["line"] or "mem" in mib:
        assert "mem-per-cpu" not in mib and "--mem-per-cpu" not in given["line"]
        return cpus, mib.get("mem", given["mib"])
    return cpus, mib.get("mem-per-cpu", given["mib"] * given["nodes"] / given["cpus"]) * cpus / nodes


@pytest.mark.parametrize("longest_hours", [0, 24])
def test_what_is_never_suggested(user, longest_hours):
    chance = random.Random(longest_hours)
    jobs = [any_job(chance) for _ in range(4000)]
    reports = judged(user, *(job(number + 1, **given) for number, given in enumerate(jobs)),
                     env={"JOBCARD_LONGEST_HOURS": str(longest_hours)})
    assert len(reports) == len(jobs)
    for given, report in zip(jobs, reports):
        suggested = report["suggested"]
        cpus, mib = granted(suggested["lines"], given)
        time_s = suggested["time_s"] or given["limit_s"]
        context = given, suggested
        assert cpus == (suggested["cpus"] or given["cpus"]) <= given["cpus"], context
        assert time_s <= max(longest_hours * 3600, given["limit_s"]), context
        assert mib >= min(given["peak_mib"], given["mib"]), context
        if given["state"] != "COMPLETED":
            assert cpus == given["cpus"] and mib >= given["mib"] and time_s >= given["limit_s"], context
        else:
            assert time_s >= given["elapsed_s"] * max(given["busy"] / cpus, 1) - 1, context
        if given["state"] == "OUT_OF_MEMORY":
            assert mib >= 2 * given["mib"], context
        if given["state"] == "TIMEOUT" and given["limit_s"] < longest_hours * 3600:
            assert time_s > given["limit_s"], context
        if given["gpus"] and given["gpu_percent"] != 95 and "idle-nodes" not in ids(report):
            assert cpus == given["cpus"], context
    for key in ("cpus", "memory_bytes", "time_s"):
        assert sum(report["suggested"][key] is not None for report in reports) > 100


def test_fewer_cpus_leave_time_for_bursts(user):
    """Four busy CPUs on average may be 64 for a sixteenth of the time."""
    [roomy, tight] = judged(user, job(1, cpus=64, busy=4, limit_s=86400), job(2, cpus=64, busy=4, limit_s=3700))
    cores = roomy["suggested"]["cpus"] / 2
    assert roomy["suggested"]["time_s"] > 3600 * (15 / 16 + 4 / cores)
    assert (ids(tight), tight["suggested"]["lines"]) == (["idle-cores"], [])
    suggested = user.report(2, env=slurm(user, job(2, cpus=64, busy=4, limit_s=3700)))["suggested"]
    assert suggested["cpus"] == 5 and suggested["time_s"] > 3600 * (15 / 16 + 4 / 5)


@pytest.mark.parametrize("longest, expected_s", [("UNLIMITED", 10800), ("02:00:00", 7200), ("01:30:00", None)])
def test_time_stays_within_the_partition(user, longest, expected_s):
    report = user.report(1, env=slurm(user, job(1, state="TIMEOUT", elapsed_s=5410), partition=f"MaxTime={longest}"))
    assert report["suggested"]["time_s"] == expected_s
    assert ("checkpoints" in report["findings"][0]["remedy"]) == (expected_s is None)


@pytest.mark.parametrize("node_mib, expected", [(12000, ["#SBATCH --mem=12000M"]), (8192, [])])
def test_memory_stays_within_the_nodes(user, node_mib, expected):
    env = slurm(user, job(1, state="OUT_OF_MEMORY", line="sbatch --mem=8G x"), node=f"64 {node_mib} 1")
    assert user.report(1, env=env)["suggested"]["lines"] == expected


@pytest.mark.parametrize("odd_task, expected", [
    ({"peak_mib": 10 * GIB, "elapsed_s": 2000}, "--mem=14G --time=00:55:00"),
    ({"state": "FAILED", "elapsed_s": 1, "peak_mib": 1}, "--mem=1500M --time=00:10:00"),
    ({"state": "OUT_OF_MEMORY"}, "--mem=128G"),
    ({"state": "TIMEOUT", "elapsed_s": 7200}, "--time=04:00:00"),
    ({"state": "CANCELLED"}, None),
    ({"state": "RUNNING"}, None)], ids=str)
def test_an_array_is_sized_from_all_its_tasks(user, odd_task, expected):
    usual = {"mib": 64 * GIB, "peak_mib": GIB, "elapsed_s": 300, "limit_s": 7200, "line": "sbatch --mem=64G x"}
    env = slurm(user, *(job(f"9_{task}", **{**usual, **(odd_task if task == 3 else {})}) for task in range(5)))
    assert user.report(9, env=env)["suggested"]["lines"] == ([f"#SBATCH {expected}"] if expected else [])
    alone = user.report("9_1", env=env)
    assert alone["suggested"]["lines"] == [] and "jobcard report 9" in alone["findings"][0]["remedy"]


def test_a_silenced_finding_changes_nothing(user):
    env = slurm(user, job(1, elapsed_s=300, peak_mib=100))
    assert user.report(1, "--silence", "memory-unused", env=env)["suggested"]["lines"] == ["#SBATCH --time=00:10:00"]


# It rests for half its time, so that no stall makes it look like more or less than one thread.
SERIAL = """import sys, time
held = b"x" * (int(sys.argv[1]) << 20)
while time.process_time() < 2:
    pass
time.sleep(2.5)
"""
CASES = {
    "tasks": ("-N1 --ntasks-per-node=3 --mem-per-cpu=500 --time=3:00:00", "python3 serial.py 60",
              {"idle-cores", "memory-unused", "time-unused"}),
    "threads": ("-c4 --mem-per-cpu=100", "srun python3 serial.py 110", {"idle-cores"}),
    "nodes": ("-N3 --ntasks-per-node=2 --mem=300", "srun -N1 -n1 python3 serial.py 1", {"idle-nodes"}),
    "per GPU": ("--gpus=1 --mem-per-gpu=1500", "use_memory hold 60 2500", {"memory-unused"}),
    "killed": ("--mem-per-cpu=100", "srun use_memory hold 130 1500", {"out-of-memory"}),
    "array": ("-a 1-2 --mem=900", "use_memory hold $((SLURM_ARRAY_TASK_ID ** 3 * 20)) 2500", {"memory-unused"}),
}


@pytest.mark.parametrize("command", [("jobcard", "submit"), ("sbatch",)], ids=["recorded", "accounted"])
def test_slurm_takes_the_lines_beside_the_old_ones(cluster, command):
    def run_all(options):
        jobs = {name: cluster.submit(options[name], script, command=command) for name, (_, script, _) in CASES.items()}
        outputs = {name: cluster.wait(number, 120) for name, number in jobs.items()}
        return {name: {**cluster.report(number), "out": outputs[name]} for name, number in jobs.items()}

    (cluster.home / "serial.py").write_text(SERIAL)
    # The cluster's nodes share the machine's CPUs, so every job has noisy neighbours.
    cluster.env.update(JUDGE_ALL, JOBCARD_NEIGHBOUR_PERCENT="1e9")
    before = run_all({name: case[0] for name, case in CASES.items()})
    for name, report in before.items():
        assert REQUEST & set(ids(report)) == CASES[name][2], (name, report["findings"])
        assert all(line.startswith("#SBATCH") for line in report["suggested"]["lines"]), name
        if command[0] == "jobcard" and name not in ("array", "killed"):
            assert "Next time:  " + report["suggested"]["lines"][0] in report["out"], name
    after = run_all({name: "\n".join([CASES[name][0], *report["suggested"]["lines"]]).replace("#SBATCH ", "")
                     for name, report in before.items()})
    for name, report in after.items():
        suggested = before[name]["suggested"]
        assert (report["job"]["state"], REQUEST & set(ids(report))) == ("COMPLETED", set()), name
        for key in ("cpus", "memory_bytes", "time_s"):
            if suggested[key] and name != "array":
                assert report["requested"][key] == pytest.approx(suggested[key], abs=4 * MIB * ("bytes" in key)), name


def test_fewer_gpus_in_the_jobs_own_terms(cluster):
    root = two_nvidia_gpus(cluster, {"busy": 95}, {"busy": 0, "memory_busy": 0, "used_mib": 0})
    command = ("env", "JOBCARD_JUDGE_AFTER_S=0", f"LD_LIBRARY_PATH={cluster.prefix}/bin", f"STAND_IN_NVML={root}/nvml",
               f"JOBCARD_HARDWARE_ROOT={root}", "jobcard", "submit")
    cases = {"-w node1 --gpus=2": "--gpus=1", "-w node2 --gres=gpu:2": "--gres=gpu:1",
             "-w node3 --gpus-per-node=2 --mem-per-gpu=100": "--gpus-per-node=1 --mem-per-gpu=150M"}

    def run_all(requests):
        jobs = [cluster.submit(options, "use_memory hold 60 3000", command=command) for options in requests]
        for number in jobs:
            cluster.wait(number)
        return [cluster.report(number, env=JUDGE_ALL) for number in jobs]

    for report, expected in zip(run_all(cases), cases.values()):
        assert report["suggested"]["lines"] == [f"#SBATCH {expected}"] and report["suggested"]["gpus"] == 1
        assert first_finding(report, "idle-gpu")["paste"] == report["suggested"]["lines"]
    for report in run_all(f"{old}\n{new}" for old, new in cases.items()):
        assert (report["job"]["state"], report["requested"]["gpus"], ids(report)) == ("COMPLETED", 1, [])
