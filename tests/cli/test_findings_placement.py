"""Programs that are really placed badly get the finding, and lose it with its remedy."""
import os

import pytest
from diagnosed import TWO_CPUS, first_finding, ids, on_two_cpus, pasted
from pytest import approx

pytestmark = [pytest.mark.alone, pytest.mark.skipif(len(TWO_CPUS) < 2, reason="takes two CPUs")]
GATHER = "cgroup"
NODE_CPUS = ""
FIRST, SECOND = TWO_CPUS[0], TWO_CPUS[-1]
TWO_THREADS = {"OMP_NUM_THREADS": "2"}


def record(user, *command, **options):
    return user.record(*command, **{"before": on_two_cpus, **options})


@pytest.mark.parametrize("pinning", [{"GOMP_CPU_AFFINITY": str(FIRST)}, {"OMP_PROC_BIND": "master"}])
def test_threads_pinned_to_one_cpu(user, pinning):
    env = {**TWO_THREADS, **pinning}
    report = record(user, "misuse_cpus", "even", 2500, env=env)
    finding = first_finding(report, "threads-share-cpu")
    assert ids(report) == ["threads-share-cpu"]
    assert f"2 busy threads of misuse_cpus are bound to CPU {FIRST} while the job has room on CPU {SECOND}." \
        in finding["evidence"]
    assert finding["core_hours"] * 3600 == approx(2.5, rel=0.3)
    assert "1. 2 busy threads" in report["card"] and finding["paste"][-1] in report["card"]
    assert ids(record(user, *pasted(finding, "misuse_cpus even 2500"), env=env)) == []


@pytest.mark.parametrize("mpi, launcher", [("openmpi", f"mpirun.openmpi -n 2 --bind-to none taskset -c {FIRST}"),
                                           ("mpich", f"mpirun.mpich -n 2 -bind-to user:{FIRST},{FIRST}")])
def test_ranks_bound_to_one_cpu_get_their_launchers_remedy(user, mpi, launcher):
    report = record(user, *launcher.split(), f"misuse_{mpi}", "even", 2500)
    finding = first_finding(report, "threads-share-cpu")
    assert finding["ranks"] == [0, 1] and finding["evidence"].startswith("Ranks 0 and 1 are bound")
    name, options = finding["paste"][0].split(maxsplit=1)
    assert ids(record(user, f"{name}.{mpi}", *options.split(), "-n", 2, f"misuse_{mpi}", "even", 2500)) == []


def test_mpirun_binds_a_threaded_rank_to_one_core(user):
    finding = first_finding(record(user, "mpirun.openmpi", "-n", 1, "misuse_cpus", "even", 2500, env=TWO_THREADS),
                            "threads-share-cpu")
    assert "2 busy threads of rank 0" in finding["evidence"]
    assert ids(record(user, *pasted(finding, "-n 1 misuse_cpus even 2500"), env=TWO_THREADS)) == []


@pytest.mark.parametrize("request_line, launcher", [("-n2", f"srun --cpu-bind=map_cpu:{FIRST},{FIRST}"),
                                                    ("-n1 -c2", f"srun --cpu-bind=map_cpu:{FIRST}")])
def test_a_bad_binding_of_srun(cluster, request_line, launcher):
    def report_of(launch):
        threads = 2 if "-c2" in request_line else 1
        job, _ = cluster.finish(f"-N1 {request_line} --mem=300",
                                f"export OMP_NUM_THREADS={threads}\njobcard run -- {launch} misuse_cpus even 3000")
        return cluster.report(job)
    finding = first_finding(report_of(launcher), "threads-share-cpu")
    assert ids(report_of(finding["paste"][-1])) == []


def test_sleeping_helpers_on_the_same_cpu_raise_nothing(user):
    assert ids(record(user, "taskset", "-c", FIRST, "misuse_cpus", "helped", 2500)) == []


def test_a_thread_on_each_hardware_thread_of_a_core_raises_nothing(user):
    env = {**TWO_THREADS, "HWLOC_SYNTHETIC": "package:1 core:1 pu:2"}
    assert ids(record(user, "misuse_cpus", "even", 2500, env=env)) == []


def test_more_threads_than_cpus(user):
    env = {"OMP_NUM_THREADS": "8"}
    finding = first_finding(record(user, "misuse_cpus", "even", 2500, env=env), "oversubscribed")
    assert finding["evidence"].startswith("8 busy threads took turns on 2 CPUs")
    assert ids(record(user, *pasted(finding, "misuse_cpus even 2500"), env=env)) == []


def test_more_ranks_than_cpus(user):
    report = record(user, "mpirun.openmpi", "--oversubscribe", "-n", 5, "misuse_openmpi", "even", 2500)
    finding = first_finding(report, "oversubscribed")
    assert (ids(report), finding["paste"]) == (["oversubscribed"], ["mpirun -n 2"])
    assert ids(record(user, *pasted(finding, "misuse_openmpi even 2500"))) == []


def test_independent_workers_may_be_a_few_too_many(user):
    def workers(count):
        return record(user, "sh", "-c", "misuse_cpus even 2500 & " * count + "wait", env={"OMP_NUM_THREADS": "1"})
    assert ids(workers(3)) == []
    assert "make -j 2" in first_finding(workers(6), "oversubscribed")["remedy"]


@pytest.mark.skipif(TWO_CPUS != [0, 1], reason="the invented topology is of CPUs 0 and 1")
def test_ranks_that_straddle_numa_domains(user):
    env = {**TWO_THREADS, "OMP_PROC_BIND": "spread", "OMP_WAIT_POLICY": "passive", "HWLOC_THISSYSTEM": "1",
           "HWLOC_SYNTHETIC": "package:2 numa:1 core:1 pu:1"}
    report = record(user, "mpirun.openmpi", "--bind-to", "none", "-n", 2, "misuse_cpus", "light", 2500, env=env)
    finding = first_finding(report, "numa-spread")
    assert finding["ranks"] == [0, 1] and "NUMA domains 0 and 1" in finding["evidence"]
    assert ids(record(user, *pasted(finding, "-n 2 misuse_cpus light 2500"), env=env)) == []
    assert ids(record(user, "misuse_cpus", "even", 2500, env=env)) == []


def test_a_cpu_quota(user, cgroup):
    def enter():
        cgroup.enter()
        on_two_cpus()
    cgroup.limit("cpu.cfs_quota_us", 100_000)
    report = record(user, "misuse_cpus", "even", 2500, before=enter)
    finding = first_finding(report, "cpu-throttled")
    assert ids(report) == ["cpu-throttled"] and "A quota of 1 CPU" in finding["evidence"]
    assert ids(record(user, *pasted(finding, "misuse_cpus even 2500"), before=enter)) == []


def test_a_neighbour_on_the_same_cpu(user):
    del user.env["JOBCARD_NEIGHBOUR_PERCENT"]
    for _ in range(2):
        user.start("use_cpu", "spin", 60000, before=lambda: os.sched_setaffinity(0, [FIRST]))
    finding = first_finding(record(user, "taskset", "-c", FIRST, "misuse_cpus", "even", 2500), "noisy-neighbour")
    assert f"of CPU {FIRST}," in finding["evidence"]
    assert ids(record(user, *pasted(finding, "misuse_cpus even 2500"))) == []
