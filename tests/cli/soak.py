"""`make soak`: hundreds of mixed jobs on the test cluster, most of which meet a fault."""
import collections
import json
import os
import random
from dataclasses import dataclass

from support import wait_for

GATHER = "linux"
JOBS = int(os.environ.get("SOAK_JOBS", 500))

TASK = """#!/bin/bash
victim=$1 delay_s=$2 status=$3
use_cpu spin 20
sleep "$delay_s"
if [[ ${SLURM_PROCID:-0} == 0 ]]; then
  case $victim in
    task) kill -KILL $$ ;;
    job) scancel "$SLURM_JOB_ID"; sleep 60 ;;
    jobcard* | signal-witness)
      for pid in $(pgrep -x "$victim"); do
        grep -qxz "SLURM_JOB_ID=$SLURM_JOB_ID" "/proc/$pid/environ" 2>/dev/null &&
          kill -KILL "$pid" && echo "hit $victim"
      done ;;
  esac
fi
sleep 0.3
echo "task ${SLURM_PROCID:-0} ends"
exit "$status"
"""
POSITIONS = {
    "submit": 'srun {task}; echo "status $?"',
    "start": 'jobcard start; eval "$(jobcard env)"; srun {task}; echo "status $?"; jobcard stop',
    "start without stop": 'jobcard start; srun {task}; echo "status $?"',
    "around srun": 'jobcard run -- srun {task}; echo "status $?"',
    "under srun": 'srun jobcard run {task}; echo "status $?"',
    "alone": 'jobcard run {task}; echo "status $?"',
}
HELPERS = ["jobcard-collect", "jobcard-control", "signal-witness"]
# Whoever kills the wrapper has killed what Slurm or the script waits for.
FATAL = ["task", "job", "jobcard"]
DISKS = ["full disk", "stalled disk"]


@dataclass
class Job:
    position: str
    fault: str
    nodes: int
    status: int
    delay_s: float
    id: str = ""

    def submit(self, cluster):
        env = {"full disk": {"JOBCARD_DIR": str(cluster.home / "full")},
               "stalled disk": {"LD_PRELOAD": str(cluster.prefix / "bin/libfaults.so"), "FAULT": "stall"}}
        line = POSITIONS[self.position].format(task=f"./task '{self.fault}' {self.delay_s} {self.status}")
        (cluster.home / "job.sh").write_text(f"#!/bin/bash\n{line}\necho script ends\n")
        self.id = cluster.run(*(["jobcard", "submit"] if self.position == "submit" else ["sbatch"]), "--parsable",
                              f"--nodes={self.nodes}", "--ntasks-per-node=1", "--mem=100M", "--time=5", "job.sh",
                              env=env.get(self.fault)).stdout.strip()

    def is_harmed(self, lines):
        expected = ["script ends"]
        if self.fault == "job" or (self.fault, self.position) == ("jobcard", "submit"):
            expected = []
        elif self.fault not in FATAL:
            expected += [f"status {self.status}"] + [f"task {rank} ends" for rank in range(self.nodes)]
        return any(lines.count(line) != 1 for line in expected)

    def has_card(self, cluster):
        """From the recording, unless there could be none: then from accounting."""
        result = cluster.run("jobcard", "report", self.id, "--format", "json", status=None)
        if result.returncode != 0:
            return False
        report = json.loads(result.stdout)
        if self.fault in DISKS:
            return report["job"]["id"] == self.id
        # A collector that we or Slurm kill in its first second has stored the totals alone.
        cut_short = self.fault in ("job", "jobcard", "jobcard-collect") and report["job"]["partial"]
        return bool(report["job"]["nodes_recorded"] and (report["threads"] or cut_short))


def invent_job(chance):
    position = chance.choice(list(POSITIONS))
    return Job(position, chance.choice(["none", *HELPERS, *FATAL, *DISKS]),
               1 if position == "alone" else chance.choice([1, 1, 2, 4]), chance.choice([0, 0, 3]),
               round(chance.uniform(0, 2.5), 2))


def on_every_host(cluster, *command):
    return [f"{host}: {line}" for host in ("login", "node1", "node2", "node3", "node4")
            for line in cluster.run(*command, who=f"root@{host}", status=None).stdout.splitlines()]


def test_no_job_is_harmed_no_card_is_missing_and_nothing_is_left(cluster):
    (cluster.home / "task").write_text(TASK)
    (cluster.home / "task").chmod(0o755)
    cluster.run("mkdir", "full")
    on_every_host(cluster, "sh", "-c", "mount -t tmpfs -o size=4k none full && head -c 4096 /dev/zero >full/all")

    def files():
        return set(on_every_host(cluster, "find", "/tmp", "/dev/shm", "/run", cluster.home, "-user", "alice", "!",
                                 "-type", "d", "!", "-name", "slurm-*.out", "!", "-name", "*.jobcard"))
    files_before = files()

    chance = random.Random(int(os.environ.get("SOAK_SEED", 1)))
    jobs = [invent_job(chance) for _ in range(JOBS)]
    for job in jobs:
        job.submit(cluster)
    wait_for(lambda: not cluster.run("squeue", "-h").stdout, 120 + 4 * JOBS, 2)
    cluster.wait(jobs[-1].id)

    outputs = {job.id: cluster.output(job.id) for job in jobs}
    counts = {"jobs harmed": [job for job in jobs if job.is_harmed(outputs[job.id].splitlines())],
              "cards missing": [job for job in jobs if not job.has_card(cluster)],
              "processes left": on_every_host(cluster, "pgrep", "-a", "-u", "alice"),
              "files left": sorted(files() - files_before)}
    hits = collections.Counter(job.fault for job in jobs
                               if not job.fault.startswith(("jobcard", "signal")) or "hit " in outputs[job.id])
    print(f"\n{JOBS} jobs; faults that struck: {dict(hits)}")
    for name, cases in counts.items():
        print(f"{name}: {len(cases)}")
        for case in cases:
            print(f"  {case}", *(outputs[case.id].splitlines() if isinstance(case, Job) else []), sep="\n    ")
    assert not any(counts.values())


def test_the_collectors_memory_is_flat_over_100000_short_processes(user):
    def peak_bytes(processes):
        job = user.start("jobcard", "run", "--quiet", "--interval", 0.01, "sh", "-c",
                         f"seq {processes} | xargs -P 20 -I {{}} sleep 0.02")
        assert job.wait(1200) == 0
        report = user.report()
        print(f"\n{processes} processes, {report['job']['processes_sampled']} of them sampled, in "
              f"{report['job']['elapsed_s']:.0f} s: {report['overhead']['memory_bytes'] / 1e6:.1f} MB")
        return report["overhead"]["memory_bytes"]
    assert peak_bytes(100_000) < 1.2 * peak_bytes(20_000)
