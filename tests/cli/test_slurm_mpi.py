"""MPI and regions over several nodes of a real Slurm."""
import pytest
from annotated import build, link_flags
from support import cards, messages
from test_mpi import KNOWN, KNOWN_TRAFFIC, functions, traffic

GATHER = "cgroup"
# Only Open MPI: across these nodes Debian's MPICH often hangs at exit, with or without us.
SRUN = "srun --mpi=pmix"
THREE_NODES = "-N3 -n3 --mem=400 --export=ALL,OMPI_MCA_osc=pt2pt"


def check_known_calls(report):
    assert (functions(report), traffic(report)) == (KNOWN, KNOWN_TRAFFIC)
    assert [rank["rank"] for rank in report["mpi"]["ranks"]] == [0, 1, 2]
    assert len({rank["node"] for rank in report["mpi"]["ranks"]}) == 3


def test_a_step_between_two_samples_keeps_its_calls(cluster):
    job, _ = cluster.finish(THREE_NODES, f"""jobcard start --interval 10; eval "$(jobcard env)"; sleep 2.2
{SRUN} use_openmpi known; sleep 3; jobcard stop""")
    check_known_calls(cluster.report(f"{job}.1"))


def test_mpiruns_ranks_are_one_launch_though_they_are_in_two_steps(cluster):
    job, _ = cluster.finish(THREE_NODES, "mpirun.openmpi use_openmpi late 3000", command=("jobcard", "submit"))
    mpi = cluster.report(job)["mpi"]
    outside_s = [rank["elapsed_s"] - rank["mpi_s"] for rank in mpi["ranks"]]
    assert mpi["load_balance"] == pytest.approx(sum(outside_s) / 3 / max(outside_s), abs=0.01)
    assert mpi["load_balance"] < 0.8


def test_env_after_start_adds_the_probe(cluster):
    job, out = cluster.finish(THREE_NODES, f"""jobcard start
{SRUN} use_openmpi known
eval "$(jobcard env)"; eval "$(jobcard env)"
{SRUN} use_openmpi known
{SRUN} use_openmpi late 0 >/dev/null
jobcard stop""")
    assert out == "486\n486\n"
    assert cluster.report(f"{job}.1")["mpi"]["percent"] is None
    check_known_calls(cluster.report(f"{job}.2"))
    assert functions(cluster.report(job))["Barrier"][0] == 3 + 6


@pytest.mark.parametrize("command", [f"jobcard run --mpi -- {SRUN} use_openmpi known",
                                     f"{SRUN} jobcard run --mpi use_openmpi known",
                                     f"jobcard start; {SRUN} jobcard run --mpi use_openmpi known",
                                     "jobcard run --mpi -- mpirun.openmpi use_openmpi known"])
def test_run_in_each_position(cluster, command):
    job, out = cluster.finish(THREE_NODES, command)
    assert (len(cards(out)), messages(out)) == (1, []) and "MPI_Sendrecv" in out
    check_known_calls(cluster.report(f"{job}.0" if command.startswith("srun") else job))


def test_submit_sees_mpi_and_regions(cluster, prefix):
    build(prefix, "marked_ranks", "mpicc.openmpi", "ranks.c", *link_flags(prefix))
    job, out = cluster.finish(THREE_NODES, f"{SRUN} marked_ranks init +a 2:+b barrier 2:-b -a finalize",
                              command=("jobcard", "submit"))
    report = cluster.report(job)
    assert "load balance" in out and functions(report)["Barrier"][0] == 3
    assert [(region["path"], region["calls"]) for region in report["regions"]] == [(["a"], 3), (["a", "b"], 1)]
