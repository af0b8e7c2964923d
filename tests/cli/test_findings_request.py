"""The findings about the request: from accounting alone, and from runs outside Slurm."""
import pytest
from diagnosed import JUDGE_ALL, first_finding, ids
from invented_jobs import REQUEST, calls, job, judged, slurm
from support import MIB

GIB = 1024
ONE_TASK = "#SBATCH --ntasks=1 --ntasks-per-node=1 --cpus-per-task="

FAULTS = {
    "serial": ({"cpus": 16, "busy": 0.99, "peak_mib": 300}, "idle-cores", "serial program", ONE_TASK + "1"),
    "some threads": ({"cpus": 64, "busy": 4, "limit_s": 7400}, "idle-cores", "4 of its 64", ONE_TASK + "10"),
    "serial ranks": ({"cpus": 32, "tasks": 4, "busy": 3.9}, "idle-cores", "4 serial tasks", "--cpus-per-task=1"),
    "fed GPU": ({"cpus": 32, "busy": 1, "gpus": 1, "gpu_percent": 95}, "idle-cores", "serial", ONE_TASK + "1"),
    "step on one node": ({"nodes": 4, "cpus": 32, "tasks": 8, "step_nodes": 1, "busy": 7.9}, "idle-nodes",
                         "1 of its 4 nodes", "--nodes=1 --ntasks=8"),
    "no srun": ({"nodes": 2, "cpus": 16, "busy": 1}, "idle-nodes", "1 of its 2 nodes", "--nodes=1 --ntasks=1"),
    "memory": ({"mib": 128 * GIB, "peak_mib": 10 * GIB}, "memory-unused", "10.0 GiB of its 128 GiB", "--mem=14G"),
    "memory by hand": ({"peak_mib": 500, "line": "sbatch --mem 8G x"}, "memory-unused", "500 MiB", "--mem=700M"),
    "fullest node": ({"nodes": 4, "cpus": 4, "tasks": 4, "mib": 100 * GIB, "peak_mib": 8 * GIB,
                      "largest_mib": 20 * GIB}, "memory-unused", "20.0 GiB", "--mem=29G"),
    "time": ({"elapsed_s": 300, "limit_s": 2700}, "time-unused", "5m00s of its 45m", "--time=00:10:00"),
    "killed between samples": ({"state": "OUT_OF_MEMORY", "elapsed_s": 5, "peak_mib": 10}, "out-of-memory",
                               "more than the limit of 8.00 GiB", "--mem=16G"),
    "killed step": ({"tasks": 8, "step_state": "OUT_OF_MEMORY", "elapsed_s": 100}, "out-of-memory", "8.00 GiB",
                    "--mem=16G"),
    "step's own limit": ({"tasks": 8, "step_state": "OUT_OF_MEMORY", "step_mib": 100, "peak_mib": 50}, "out-of-memory",
                         "a step's 100 MiB", "on that srun"),
    "time-out": ({"state": "TIMEOUT", "elapsed_s": 5410, "busy": 0, "peak_mib": 1}, "time-limit", "1h30m",
                 "--time=03:00:00 if the partition allows"),
}
WASTEFUL = {"cpus": 16, "busy": 1, "mib": 256 * GIB, "peak_mib": 100, "limit_s": 86400}
BLAMELESS = {
    "healthy": {},
    "nearly": {"cpus": 64, "busy": 20, "mib": 512 * GIB, "peak_mib": 270 * GIB, "limit_s": 8800},
    "SMT": {"cpus": 64, "busy": 31.5},
    "one core of two threads": {"cpus": 2, "asked_cpus": 1, "busy": 1},
    "given a whole node": {"cpus": 48, "asked_cpus": 1, "busy": 1, "mib": 500 * GIB, "peak_mib": 100},
    "exclusive": {"cpus": 48, "busy": 1, "mib": 500 * GIB, "peak_mib": 100, "line": "sbatch --exclusive x"},
    "default memory": {"mib": 32 * GIB, "peak_mib": 100},
    "ten seconds": {**WASTEFUL, "elapsed_s": 10},
    "failed": {**WASTEFUL, "state": "FAILED"},
    "cancelled": {**WASTEFUL, "state": "CANCELLED by 0"},
    "running": {**WASTEFUL, "state": "RUNNING"},
    "script outlived its step": {**WASTEFUL, "tasks": 1, "step_state": "FAILED"},
    "ranks through ssh": {"nodes": 4, "cpus": 32, "busy": 7.9},
    "GPU of unknown use": {"cpus": 32, "busy": 1, "gpus": 1},
    "starving GPU": {"cpus": 32, "busy": 1, "gpus": 1, "gpu_percent": 20},
}


def request_ids(report):
    return [found for found in ids(report) if found in REQUEST]


@pytest.mark.parametrize("fault, expected, evidence, remedy", FAULTS.values(), ids=FAULTS)
def test_from_accounting(user, fault, expected, evidence, remedy):
    [report] = judged(user, job(1, **fault))
    finding = first_finding(report, expected)
    assert evidence in finding["evidence"] and remedy in finding["remedy"] and request_ids(report) == [expected]


@pytest.mark.parametrize("figures", BLAMELESS.values(), ids=BLAMELESS)
def test_no_scolding(user, figures):
    [report] = judged(user, job(1, **figures))
    assert (request_ids(report), report["suggested"]["lines"]) == ([], [])


def test_the_dearest_comes_first(user):
    [report] = judged(user, job(1, **WASTEFUL))
    assert ids(report) == ["memory-unused", "idle-cores", "time-unused"]
    assert report["findings"][1]["core_hours"] == 15


@pytest.mark.parametrize("figures, site, expected", [
    ({"peak_mib": 100}, {}, ["memory-unused"]),
    ({"peak_mib": 100}, {"config": "DefMemPerCPU = 1024"}, []),
    ({"peak_mib": 100}, {"partition": "MaxTime=UNLIMITED DefMemPerNode=8192"}, []),
    ({"peak_mib": 100}, {"node": "8 256000 1"}, []),
    ({"peak_mib": 100}, {"node": "64 8192 1"}, []),
    ({"busy": 4}, {}, ["idle-cores"]),
    ({"busy": 4}, {"node": "64 256000 2"}, []),
    ({"busy": 1}, {"partition": "MaxTime=UNLIMITED OverSubscribe=EXCLUSIVE"}, []),
    ({"busy": 1}, {"partition": "MaxTime=UNLIMITED MaxMemPerCPU=1024"}, []),
], ids=str)
def test_the_partition_decides(user, figures, site, expected):
    assert ids(user.report(1, env=slurm(user, job(1, **figures), **site))) == expected


@pytest.mark.parametrize("figures", [{}, {"elapsed_s": 300}, {**WASTEFUL, "elapsed_s": 10}], ids=str)
def test_slurm_is_asked_no_more_unless_advice_depends_on_it(user, figures):
    user.report(1, env=slurm(user, job(1, **figures)))
    assert calls(user) == ["sacct"]


def test_components_are_judged_apart(user):
    env = slurm(user, job("7+0", tasks=8), job("7+1", tasks=1, busy=1, peak_mib=700))
    report = user.report(7, env=env)
    assert "Component 7+1" in first_finding(report, "idle-cores")["evidence"]
    assert report["suggested"]["lines"][0] == "# in component 1" and report["suggested"]["cpus"] == 9


def follow(user, finding, *command):
    """Runs `command` again, with the options that the finding prints."""
    [line] = finding["paste"]
    return user.record(*line.split()[2:], "--", *command, env=JUDGE_ALL)


@pytest.fixture
def judging(user):
    user.env.update(JUDGE_ALL)
    return user


def test_a_serial_program_is_called_so(judging):
    command = "use_cpu", "spin", 2000
    finding = first_finding(judging.record("--cpus", 16, *command), "idle-cores")
    assert "serial" in finding["evidence"] and finding["paste"] == ["jobcard run --cpus 1"]
    assert request_ids(follow(judging, finding, *command)) == []


def test_threads_that_wait_for_a_cpu_are_not_idle(judging):
    assert request_ids(judging.record("--cpus", 4, "use_cpu", "threads", 4, 500, "worker")) == []


def test_memory_and_time_outside_slurm(judging):
    command = "use_memory", "hold", 100, 1200
    report = judging.record("--mem", "8G", "--time", "2:00:00", *command)
    assert request_ids(report) == ["memory-unused", "time-unused"] and "#SBATCH" not in report["card"]
    assert report["suggested"]["lines"] == ["jobcard run --mem 200M --time 00:03:00"]
    assert "Next time:  jobcard run --mem 200M" in report["card"]
    assert request_ids(judging.record(*report["suggested"]["lines"][0].split()[2:], *command)) == []


def test_nothing_asked_failed_or_brief_is_not_judged(user):
    request = "--cpus", 16, "--mem", "8G", "--time", "2:00:00"
    assert request_ids(user.record(*request, "use_cpu", "spin", 300)) == []
    user.env.update(JUDGE_ALL)
    assert request_ids(user.record("use_cpu", "spin", 300)) == []
    assert request_ids(user.record(*request, "sh", "-c", "use_cpu spin 300; false", status=1)) == []


def test_a_kill_in_a_container(user, cgroup):
    command = "use_memory", "hold", 150, 100
    cgroup.limit_memory(100)
    report = user.record("--mem", "100M", *command, before=cgroup.enter, status=None)
    finding = first_finding(report, "out-of-memory")
    assert "more than the limit of 100 MiB" in finding["evidence"] and "MemoryMax" in finding["remedy"]
    cgroup.limit_memory(report["suggested"]["memory_bytes"] // MIB)
    assert request_ids(user.record(*command, before=cgroup.enter)) == []
