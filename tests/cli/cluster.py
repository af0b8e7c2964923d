import contextlib
import json
import subprocess
from pathlib import Path

from support import NO_NEIGHBOURS, wait_for

SCRIPT = Path(__file__).resolve().parent.parent / "cluster/slurm-cluster"


class Cluster:
    """Commands run as alice on the login node, unless `who` says otherwise."""

    def __init__(self, prefix, folder, gather, node_cpus):
        self.prefix = prefix
        self.folder = folder
        self.home = folder / "home/alice"
        self.env = {"PATH": f"{prefix}/bin:/usr/bin:/bin:/usr/sbin", "LANG": "C.UTF-8", **NO_NEIGHBOURS}
        subprocess.run([SCRIPT, "up", folder, "4"], env={**self.env, "NODE_CPUS": node_cpus,
                                                         "JOBACCT_GATHER": gather}, check=True)

    def down(self):
        subprocess.run([SCRIPT, "down", self.folder], check=True)

    def run(self, *command, who="alice@login", status=0, env=None):
        result = subprocess.run([SCRIPT, "run", self.folder, who, *map(str, command)], cwd=self.home, timeout=150,
                                env={**self.env, **(env or {})}, stdin=subprocess.DEVNULL, capture_output=True,
                                encoding="utf-8")
        assert status is None or result.returncode == status, result.stderr
        return result

    def submit(self, options, script, *arguments, command=("sbatch",), first_line="#!/bin/bash"):
        path = self.home / "job.sh"
        path.write_text(f"{first_line}\n" + "".join(f"#SBATCH {line}\n" for line in options.splitlines()) + script)
        return self.run(*command, "--parsable", path.name, *arguments).stdout.strip()

    def wait(self, job, seconds=60):
        """Returns the job's output, once accounting has all of it."""
        def has_ended():
            states = self.sacct(job, "State")
            return states and not {"PENDING", "RUNNING"} & set(states) and not self.squeue(job)
        wait_for(has_ended, seconds, pause=0.2)
        return self.output(job)

    def finish(self, options, script, seconds=60, **more):
        job = self.submit(options, script, **more)
        return job, self.wait(job, seconds)

    def output(self, job):
        return "".join(path.read_text() for path in sorted(self.home.glob(f"slurm-{job}[._]*")))

    def wait_for_output(self, job, text):
        wait_for(lambda: text in self.output(job), 60)

    def squeue(self, job):
        return self.run("squeue", "-h", "-j", job, status=None).stdout

    def sacct(self, job, fields):
        return self.run("sacct", "-n", "-P", "-j", job, "-o", fields).stdout.splitlines()

    def total_cpu_s(self, job_or_step):
        """Slurm's figure. It is the truth where memory is taken, whose cost in a virtual machine varies severalfold."""
        parts = self.sacct(job_or_step, "TotalCPU")[0].split(":")
        return sum(float(part) * 60 ** power for power, part in enumerate(reversed(parts)))

    def report(self, *arguments, **options):
        return json.loads(self.run("jobcard", "report", "--format", "json", *arguments, **options).stdout)

    def own_processes(self, job):
        """What is left of ours on any node, by name."""
        names = []
        for node in range(1, 5):
            found = self.run("pgrep", "^(jobcard|signal-witness)", who=f"root@node{node}", status=None)
            for pid in found.stdout.split():
                environment = self.run("cat", f"/proc/{pid}/environ", who=f"root@node{node}", status=None).stdout
                if f"SLURM_JOB_ID={job}\0" in environment or "SLURM_JOB_ID" not in environment:
                    names.append((node, pid))
        return names

    @contextlib.contextmanager
    def jobcard_replaced(self, node, script):
        """On one node, `script` stands in jobcard's place. $REAL is the real one."""
        real, stand_in = self.folder / "real", self.folder / "stand-in"
        subprocess.run(["install", "-D", self.prefix / "bin/jobcard", real / "jobcard"], check=True)
        stand_in.write_text(f"#!/bin/sh\nREAL={real}/jobcard\n{script}\n")
        stand_in.chmod(0o755 if script else 0o644)
        self.run("mount", "--bind", stand_in, self.prefix / "bin/jobcard", who=f"root@{node}")
        try:
            yield
        finally:
            self.run("umount", "--lazy", self.prefix / "bin/jobcard", who=f"root@{node}")
