"""Hangs and stacks over several nodes of a real Slurm."""
from diagnosed import first_finding, ids
from stuck import branches, line_of
from support import cards, wait_for

GATHER = "cgroup"
HANG = "suspected-hang"
SRUN = "srun --mpi=pmix"
NODES = "-N3 -n3 --mem=300 --export=ALL,OMPI_MCA_osc=pt2pt"
# Those that nap between polls leave the CPUs to the other jobs.
STUCK = "stuck_openmpi nap sleep nap"
KILL = "jobcard run --kill-on-hang 3s --on-hang 'echo told $JOBCARD_JOB' --"


def check_stacks(text):
    [odd] = [frames for heading, frames in branches(text).items() if heading.startswith("rank 1 on node")]
    assert line_of("wait_for_go") in odd and "of 3 ranks on 3 nodes" in text, text


def test_kill_on_hang_in_each_position(cluster):
    commands = [f"{KILL} {SRUN} {STUCK}", f"{SRUN} {KILL} {STUCK}", f"jobcard start; {SRUN} {KILL} {STUCK}"]
    jobs = [cluster.submit(NODES, command) for command in commands]
    first_is_done = cluster.submit("-N2 --ntasks-per-node=2 --mem=100", "srun jobcard run --kill-on-hang 6s -- "
                                   "sh -c '[ $SLURM_PROCID = 0 ] || sleep 1000'")
    for job in jobs:
        out = cluster.wait(job, 120)
        assert out.count(f"told {job}\n") == 1 and out.count("as --kill-on-hang asks") == 1, out
        assert len(cards(out)) == 1 and "--kill-on-hang ended" in out, out
        assert first_finding(cluster.report(job), HANG)["ranks"] == [1]
        check_stacks(cluster.run("jobcard", "stacks", job).stdout)
    assert "--kill-on-hang ended" in cluster.wait(first_is_done, 120)


def test_stacks_from_the_login_node_and_the_card_after_scancel(cluster):
    job = cluster.submit(NODES, f"{SRUN} {STUCK}", command=("jobcard", "submit"))
    unrecorded = cluster.submit(NODES, f"{SRUN} {STUCK}")
    # One node computes while the others wait.
    healthy = cluster.submit("-N2 -n2 --mem=300 --export=ALL,OMPI_MCA_osc=pt2pt",
                             f"{SRUN} {KILL} stuck_openmpi nap compute")
    for running in (job, unrecorded):
        wait_for(lambda: cluster.output(running).count(" is ") == 3, 60)
        check_stacks(cluster.run("jobcard", "stacks", running).stdout)
    assert "cannot be read" in cluster.run("jobcard", "stacks", job, who="bob@login", status=1).stderr
    wait_for(lambda: HANG in ids(cluster.report(job, "--judge-after", "3")), 60, pause=1)
    wait_for(lambda: cluster.report(f"{healthy}.0")["job"]["elapsed_s"] > 16, 60, pause=1)
    cluster.run("scancel", job, unrecorded, healthy)
    cluster.wait(job)
    report = cluster.report(job, "--judge-after", "3")
    assert "outside MPI. Ranks 0 and 2: in MPI_Test." in first_finding(report, HANG)["evidence"]
    assert [step["id"] for step in report["steps"]] == ["batch", "extern", "1"]
    assert "no progress" not in cluster.wait(healthy)
    assert HANG not in ids(cluster.report(healthy, "--judge-after", "3"))


def test_a_script_that_goes_on_after_a_hang_or_a_crash_keeps_its_request(cluster):
    crash = "jobcard run --quiet -- sh -c 'use_cpu spin 1500; kill -SEGV $$'"
    hang, *others, whole = [cluster.submit("--mem=400 --time=60", script) for script in [
        "jobcard start; jobcard run --quiet --kill-on-hang 2s -- sleep 1000; use_cpu spin 5500; sleep 3; jobcard stop",
        f"jobcard start; {crash}; use_cpu spin 500; jobcard stop", f"{crash}; jobcard run use_cpu spin 500",
        "jobcard start; jobcard run use_cpu spin 1500; jobcard stop"]]
    for job in hang, *others, whole:
        cluster.wait(job, 120)
        report = cluster.report(job, "--judge-after", 0)
        assert report["job"]["state"] == "COMPLETED"
        assert bool(report["suggested"]["lines"]) == (job == whole), report["suggested"]
    assert HANG in ids(cluster.report(hang))
