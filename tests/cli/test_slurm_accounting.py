"""Jobs that nobody recorded, the queue and the history, on a real Slurm."""
import json
import re
import time

import pytest
from pytest import approx
from support import MIB, wait_for

GATHER = "linux"
HOSTILE = "a|b\nc\x1b[2J\x1f=1"


@pytest.fixture(scope="module")
def jobs(cluster):
    scripts = {
        "steps": ("-N2 -n4 --mem=400 -t 5", "srun sh -c 'use_cpu spin 500; use_memory hold 50 2500'\n"
                                            "srun -N1 -n1 use_memory hold 120 2500"),
        "oom": ("--mem=100", "srun use_memory hold 400 0"),
        "crash": ("", "kill -SEGV $$"),
        "all-memory": ("--mem=0 --exclusive", "use_memory hold 200 2500"),
        "sweep": ("-a 1-5", "task=$SLURM_ARRAY_TASK_ID; use_memory hold $((task == 4 ? 200 : 20)) 2500; ((task != 2))"),
    }
    submitted = {name: cluster.submit(f"-J {name} {options}", script) for name, (options, script) in scripts.items()}
    submitted["hostile"] = cluster.submit("", "true", command=("sbatch", "-J", HOSTILE, "--comment=x|y\nz"))
    for job in submitted.values():
        cluster.wait(job)
    return submitted


def test_a_job_and_its_steps(cluster, jobs):
    report = cluster.report(jobs["steps"])
    total_s, elapsed_s = cluster.total_cpu_s(jobs["steps"]), cluster.sacct(jobs["steps"], "ElapsedRaw")[0]
    assert report["cpu"]["used_s"] == approx(total_s) and 2 < total_s < 3
    assert report["efficiency"]["cpu_percent"] == approx(100 * total_s / int(elapsed_s) / 4)
    assert report["efficiency"]["memory_percent"] == approx(100 * 208 / 800, rel=0.05)
    assert report["efficiency"]["time_percent"] == approx(100 * int(elapsed_s) / 300)
    assert (report["job"]["nodes"], report["job"]["nodes_recorded"], report["threads"]) == (2, 0, [])
    step = cluster.report(jobs["steps"] + ".1")
    assert (step["job"]["id"], step["memory"]["peak_bytes"]) == (jobs["steps"] + ".1", approx(121 * MIB, rel=0.03))
    assert "no step '7'" in cluster.run("jobcard", "report", jobs["steps"] + ".7", status=1).stderr


def test_where_seff_is_wrong(cluster, jobs):
    killed = cluster.report(jobs["oom"])
    assert (killed["efficiency"]["memory_percent"], killed["memory"]["peak_is_lower_bound"]) == (100, True)
    assert killed["job"]["partial_because"] == ["a step was killed for lack of memory"]
    crashed = cluster.report(jobs["crash"])["job"]
    assert (crashed["state"], crashed["signal"], crashed["exit_code"]) == ("FAILED", "SIGSEGV", None)
    assert cluster.report(jobs["all-memory"])["efficiency"]["memory_percent"] == approx(100 * 204 / 2048, rel=0.05)


def test_an_array_has_one_summary(cluster, jobs):
    job = jobs["sweep"]
    report = cluster.report(job)
    assert report["spread"]["states"] == [{"state": "COMPLETED", "tasks": 4}, {"state": "FAILED", "tasks": 1}]
    assert {"id": f"{job}_4", "why": "most memory"} in report["spread"]["outliers"]
    text = cluster.run("jobcard", "report", job).stdout
    assert re.search(rf"{job}_2 .*FAILED", text) and "MEDIAN" in text and max(map(len, text.splitlines())) <= 80
    [raw_id] = cluster.sacct(f"{job}_4", "JobIDRaw")[:1]
    assert cluster.report(raw_id) == cluster.report(f"{job}_4")


def test_a_running_job_from_sstat(cluster):
    job = cluster.submit("-N2 --mem=300", "srun sh -c 'use_cpu spin 1100; echo ready; use_memory hold 100 600000'\n")
    wait_for(lambda: cluster.sacct(job, "State")[:1] == ["RUNNING"], 60, pause=0.5)
    wait_for(lambda: (cluster.report(job)["memory"]["peak_bytes"] or 0) > 100 * MIB, 60, pause=0.5)
    time.sleep(1.5)  # For the other node's next sample.
    report = cluster.report(job)
    assert (report["job"]["state"], report["memory"]["source"]) == ("RUNNING", "sstat")
    assert report["efficiency"]["memory_percent"] == approx(100 * 104 / 300, rel=0.08)
    for_others = cluster.report(job, who="bob@login")
    assert (for_others["cpu"]["used_s"], for_others["memory"]["peak_bytes"]) == (None, None)
    cluster.run("scancel", job)


def test_a_recording_without_a_cpu_cgroup(cluster):
    job, out = cluster.finish("-N2 -n2", "srun use_cpu spin 1000\nsrun use_cpu children 50 20\n",
                              command=("jobcard", "submit"))
    assert 0.5 < float(re.search(r"CPU time +([\d.]+)s", out)[1]) < 4.7 and "CPU time is a lower bound" in out
    assert cluster.report(job)["cpu"]["used_s"] == approx(4.62, abs=0.12)


def test_the_queue(cluster):
    held = [cluster.submit("-J alike --hold", "true\n") for _ in range(4)]
    array = cluster.submit("-J waiting-array --hold -a 0-20:2%3", "true\n")
    later = cluster.submit("-J later --begin=2037-03-04T05:06", "true\n")
    hostile = cluster.submit(f"--dependency={later}", "true", command=("sbatch", "-J", "x\n\x1b[2Jy"))
    wait_for(lambda: "Dependency" in cluster.squeue(hostile))
    text = cluster.run("jobcard", "queue").stdout
    assert text.split("\n")[0].split() == "JOBID PARTITION NAME TIME START_TIME STATE NODELIST(REASON)".split()
    assert re.search(r"alike .* PENDING +\[4 jobs\] \(JobHeldUser\) you hold it", text)
    assert re.search(rf"{array}_\[0-20:2%3\] .*\[11 jobs\]", text)
    assert re.search(r"later .* 2037-03-04T05:06 PENDING +\(BeginTime\) its start time", text)
    assert re.search(rf"{hostile} +batch +x\?\?\[2Jy .*waits for another job", text)
    assert cluster.run("jobcard", "queue", "--no-fold").stdout.count("alike") == 4
    assert "No jobs" in cluster.run("jobcard", "queue", who="bob@login").stdout
    assert "alice" in cluster.run("jobcard", "queue", "--all-users", who="bob@login").stdout
    habits = {"SQUEUE_FORMAT": "%i", "SQUEUE_FORMAT2": "JobID", "SQUEUE_STATES": "R", "SLURM_TIME_FORMAT": "%s"}
    assert cluster.run("jobcard", "queue", "-p", "batch", env=habits).stdout.count("PENDING") == text.count("PENDING")
    assert "2037-03-04T05:06" in cluster.run("jobcard", "queue", env=habits).stdout

    wait_for(lambda: cluster.sacct(array, "State") and cluster.sacct(held[0], "State"))
    waiting = cluster.report(array)
    assert waiting["spread"]["states"] == [{"state": "PENDING", "tasks": 11}]
    assert set(waiting["efficiency"].values()) == set(cluster.report(held[0])["efficiency"].values()) == {None}
    assert "you hold it" in cluster.run("jobcard", "report", held[0]).stdout
    cluster.run("scontrol", "update", f"job={held[0]}", "StartTime=2037-01-01")
    cluster.run("scontrol", "release", held[0])
    wait_for(lambda: "BeginTime" in cluster.squeue(held[0]), pause=0.2)
    assert "It waits (BeginTime)" in cluster.run("jobcard", "report", held[0]).stdout
    cluster.run("scancel", *held, array, later, hostile)


def test_the_history(cluster, jobs):
    def listed(*arguments, **options):
        return {job["job"]["id"]: job for job in json.loads(
            cluster.run("jobcard", "history", "--format", "json", *arguments, **options).stdout)}

    everything = listed()
    assert everything[jobs["steps"]] == cluster.report(jobs["steps"])
    assert everything[jobs["hostile"]]["job"]["name"] == HOSTILE
    assert set(listed("--state", "failed")) == {jobs["oom"], jobs["crash"], jobs["sweep"] + "_2"}
    assert listed("1hour", "--name", "st*") == {jobs["steps"]: everything[jobs["steps"]]}
    assert listed("--until", "1hour") == listed(who="bob@login") == {}
    assert jobs["steps"] in listed("--user", "alice", who="bob@login")
    habits = {"SACCT_FORMAT": "JobName", "SLURM_TIME_FORMAT": "relative"}
    assert listed(env=habits)[jobs["steps"]] == everything[jobs["steps"]]
    result = cluster.run("jobcard", "history")
    assert result.stderr == "" and result.stdout.replace("\n", "").isprintable()
    assert " ".join(result.stdout.split()).startswith(
        "JobID JobName Start ReqMem MaxRSS TotalCPUTime WallTime Tasks CPU Ns Exit State")
    assert re.search(rf"^{jobs['steps']} +steps .* 800M .*COMP .*\n  `- batch", result.stdout, re.M)


def test_a_job_that_runs_across_an_end_of_the_span_keeps_all_its_steps(cluster):
    job, out = cluster.finish("-J across", """srun use_cpu spin 400; sleep 2; date +%FT%T
sleep 2; srun use_cpu spin 200""")
    wait_for(lambda: cluster.sacct(job, "JobName")[0] == "across", pause=0.2)
    for end in "--since", "--until":
        [listed] = json.loads(cluster.run("jobcard", "history", end, out.strip(), "--name", "across", "--format",
                                          "json").stdout)
        assert [step["id"] for step in listed["steps"]] == ["batch", "extern", "0", "1"]
        assert listed["cpu"] == cluster.report(job)["cpu"] and listed["cpu"]["used_s"] > 0.6


def test_a_job_that_shrinks_is_one_job(cluster):
    job, _ = cluster.finish("-J shrinks -N2 -n2", """srun use_cpu spin 500
until sacct -nXj $SLURM_JOB_ID | grep -q shrinks; do sleep 0.5; done
scontrol update JobId=$SLURM_JOB_ID NumNodes=1; . ./slurm_job_${SLURM_JOB_ID}_resize.sh
srun -N1 -n1 use_cpu spin 500""")
    wait_for(lambda: {f"{job}|COMPLETED", f"{job}.1|COMPLETED"} <= set(cluster.sacct(job, "JobID,State")), pause=0.2)
    [listed] = json.loads(cluster.run("jobcard", "history", "--name", "shrinks", "--format", "json").stdout)
    for report in listed, cluster.report(job):
        assert (report["job"]["state"], report["job"]["nodes"], report["attempts"]) == ("COMPLETED", 2, [])
        assert report["cpu"]["used_s"] == approx(1.6, abs=0.2)


def test_a_dump_saved_with_every_field(cluster, jobs):
    for flags in "-P", "-p", "-P --delimiter=,", "-P --noconvert --delimiter=';'":
        dump = f"sacct {flags} -o ALL -j {jobs['steps']},{jobs['oom']} | jobcard history --from - --format json"
        result = cluster.run("sh", "-c", dump)
        assert [job["efficiency"] for job in json.loads(result.stdout)] \
            == [approx(cluster.report(jobs[name])["efficiency"], abs=0.01) for name in ("steps", "oom")]
        assert result.stderr == ""


def test_an_unknown_job_and_daemons_that_hang(cluster, jobs):
    [line] = cluster.run("jobcard", "report", 99999, status=1).stderr.splitlines()
    assert "unknown to Slurm" in line
    daemons = cluster.run("pgrep", "^slurm(ctld|dbd)", who="root@login").stdout.split()
    cluster.run("kill", "-STOP", *daemons, who="root@login")
    try:
        for command in ["queue"], ["history"], ["report", jobs["steps"]]:
            [line] = cluster.run("jobcard", *command, status=1, env={"JOBCARD_SLURM_TIMEOUT": "1"}).stderr.splitlines()
            assert "no answer for 1 s" in line
    finally:
        cluster.run("kill", "-CONT", *daemons, who="root@login")


def test_accounting_switched_off(cluster):
    settings = (cluster.folder / "etc/slurm.conf").read_text()
    (cluster.home / "plain.conf").write_text(re.sub(r"AccountingStor.*\n", "", settings))
    for command in ["history"], ["report", 1]:
        [line] = cluster.run("env", "SLURM_CONF=plain.conf", "jobcard", *command, status=1).stderr.splitlines()
        assert "accounting storage is disabled" in line
