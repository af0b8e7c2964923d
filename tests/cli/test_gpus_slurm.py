"""Which GPUs are a job's, on a real Slurm whose device cgroup guards two fake GPUs on each node."""
import pytest
from gpu_trees import means, two_nvidia_gpus

GATHER = "cgroup"
SUBMIT = ("jobcard", "submit")
BOTH = [(0, "GPU-aaaaaaaa-0000", 20), (1, "GPU-bbbbbbbb-0000", 80)]


@pytest.fixture(scope="module", autouse=True)
def nvidia_nodes(cluster):
    """The stand-in for NVML hides a GPU whose device is denied, and numbers the rest from 0."""
    root = two_nvidia_gpus(cluster, {"busy": 20}, {"busy": 80})
    cluster.env.update(LD_LIBRARY_PATH=str(cluster.prefix / "bin"), STAND_IN_NVML=str(root / "nvml"),
                       JOBCARD_HARDWARE_ROOT=str(root))


def gpus_of(cluster, job):
    return [means(gpu, "index", "id", "utilization_percent") for gpu in cluster.report(job)["gpus"]]


# A GPU counts for as long as it was watched, so the run must be long beside the gap between the ranks' starts.
@pytest.mark.parametrize("script, command", [
    ("jobcard start; srun --gpus-per-task=1 sleep 6; jobcard stop", ("sbatch",)),
    ("srun --gpus-per-task=1 sleep 6", SUBMIT),
    ("jobcard run -- srun --gpus-per-task=1 sleep 6", ("sbatch",)),
    ("srun --gpus-per-task=1 jobcard run -- sleep 6", ("sbatch",)),
    ("srun jobcard run -- sleep 6", ("sbatch",))])
def test_all_of_the_jobs_gpus_count(cluster, script, command):
    job, _ = cluster.finish("-N2 -n4 --ntasks-per-node=2 --mem=200 --gres=gpu:2", script, command=command)
    assert gpus_of(cluster, job) == BOTH * 2
    assert cluster.report(job)["efficiency"]["gpu_percent"] == pytest.approx(50, abs=5)


@pytest.mark.parametrize("options", ["-n4 --gpus-per-task=1", "-n4 --gpus-per-task=fake:1", "--exclusive"])
def test_however_they_were_asked_for(cluster, options):
    job, out = cluster.finish(f"-N2 --mem=200 {options}", "sleep 1.5", command=SUBMIT)
    assert gpus_of(cluster, job) == BOTH * 2 and "partial" not in out


def test_nodes_with_different_numbers_are_recorded_and_the_card_says_what_it_misses(cluster):
    job, out = cluster.finish("-N2 -n2 --mem=200 --gpus=3", "sleep 1.5", command=SUBMIT)
    seen = len(gpus_of(cluster, job))
    assert cluster.report(job)["job"]["nodes_recorded"] == 2 and "jobcard:" not in out
    assert seen == 3 or f"it saw {seen} of the job's 3 GPUs" in " ".join(out.split())


@pytest.mark.parametrize("line, command", [("{}", SUBMIT), ("srun jobcard run -- {}", ("sbatch",))])
def test_neighbours_see_only_their_own(cluster, line, command):
    script = line.format("sh -c 'echo started; until [ -e released ]; do sleep 0.1; done; sleep 1'")
    jobs = [cluster.submit(f"-n1 -w node1 --mem=200 {gpus}", script, command=command)
            for gpus in ("--gres=gpu:1", "--gres=gpu:1", "")]
    for job in jobs:
        cluster.wait_for_output(job, "started")
    (cluster.home / "released").touch()
    for job in jobs:
        cluster.wait(job)
    (cluster.home / "released").unlink()
    assert sorted(gpus_of(cluster, job) for job in jobs[:2]) == [BOTH[:1], BOTH[1:]]
    assert gpus_of(cluster, jobs[2]) == []
