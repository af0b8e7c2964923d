"""Programs whose work is really divided badly get the finding, and lose it with its remedy."""
import pytest
from diagnosed import JUDGE_ALL, TWO_CPUS, first_finding, ids, on_two_cpus, pasted
from pytest import approx

pytestmark = [pytest.mark.alone, pytest.mark.skipif(len(TWO_CPUS) < 2, reason="takes two CPUs")]
GATHER = "cgroup"


def record(user, *command, **options):
    return user.record(*command, before=on_two_cpus, **options)


@pytest.mark.parametrize("mpi, late", [("openmpi", 1), ("mpich", 0)])
def test_one_rank_with_more_work(user, mpi, late):
    report = record(user, f"mpirun.{mpi}", "-n", 2, f"misuse_{mpi}", "uneven", 3000, late)
    finding = first_finding(report, "mpi-imbalance")
    assert finding["ranks"] == [late] and "MPI_Allreduce" in finding["evidence"]
    assert finding["core_hours"] * 3600 == approx(0.8 * 3, rel=0.25)
    assert report["cpu"]["available_percent"] > 60  # The waiting rank spins.
    name, options = finding["paste"][0].split(maxsplit=1)
    assert ids(record(user, f"{name}.{mpi}", *options.split(), f"misuse_{mpi}", "uneven", 2100, late)) == []


def test_ranks_that_only_talk(user):
    finding = first_finding(record(user, "mpirun.openmpi", "-n", 2, "misuse_openmpi", "chatty", 3000), "mpi-bound")
    assert "MPI_Allreduce" in finding["evidence"] and "16.0 KiB" in finding["evidence"]
    assert ids(record(user, *pasted(finding, "misuse_openmpi chatty 2100"))) == []


@pytest.mark.parametrize("waiting", ["active", "passive"])
def test_an_uneven_openmp_loop(user, waiting):
    env = {**JUDGE_ALL, "OMP_SCHEDULE": "static", "OMP_WAIT_POLICY": waiting}
    record(user, "--cpus", 2, "misuse_cpus", "loop", 2500, env=env)
    report = user.report("--judge-after", 0)
    finding = first_finding(report, "thread-imbalance")
    busiest = max(report["threads"], key=lambda thread: thread["openmp_work_s"] or 0)
    assert ids(report) == ["thread-imbalance"] and f"thread {busiest['tid']} worked" in finding["evidence"]
    assert ids(record(user, *pasted(finding, "misuse_cpus loop 4000"), env=env)) == []


def test_plain_threads_with_uneven_shares(user):
    finding = first_finding(record(user, "misuse_cpus", "workers", 3000), "thread-imbalance")
    assert "next when it is free" in finding["remedy"]
    assert ids(record(user, "misuse_cpus", "queue", 4000)) == []


def test_a_serial_phase(user):
    assert ids(record(user, "--cpus", 2, "misuse_cpus", "serial", 3000)) == []  # Under ten seconds.
    report = user.report("--judge-after", 0)
    finding = first_finding(report, "serial-phase")
    assert finding["evidence"].startswith("From the start to") and "by misuse_cpus" in finding["evidence"]
    assert finding["core_hours"] * 3600 == approx(3, rel=0.3) and "idle-cores" not in ids(report)
    for part in ["--cpus", 1, "use_cpu", "spin", 2100], ["--cpus", 2, "misuse_cpus", "even", 2100]:
        record(user, *part)
        assert ids(user.report("--judge-after", 0)) == []


def test_a_slow_node(cluster):
    def report_of(request, slow):
        job, _ = cluster.finish(f"-N2 --ntasks-per-node=2 --mem=400 --export=ALL,OMPI_MCA_osc=pt2pt\n{request}",
                                f"jobcard run -- srun --mpi=pmix misuse_openmpi stalls 4000 {slow}")
        return cluster.report(job)
    report = report_of("--nodelist=node[1-2]", "node2")
    finding = first_finding(report, "slow-node")
    assert (ids(report), finding["ranks"]) == (["slow-node"], [2, 3])
    assert ids(report_of(finding["paste"][0].removeprefix("#SBATCH "), "node2")) == []
    assert ids(report_of("--nodelist=node[1-2]", "node1")) == ["mpi-imbalance"]
