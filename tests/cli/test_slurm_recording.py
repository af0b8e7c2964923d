"""Recording whole jobs on a real Slurm. All nodes share the machine's CPUs, so the truth is CPU time."""
import json
import re
import time

import pytest
from pytest import approx
from support import MIB, cards, messages, wait_for

GATHER = "cgroup"
SUBMIT = ("jobcard", "submit")


@pytest.fixture(scope="module", autouse=True)
def job_at_its_limit(cluster):
    """Slurm takes up to 90 s to end it, which passes while the other tests run."""
    return cluster.submit("-t 1 -N2 -w node[3-4] --mem=100", "srun use_cpu spin 300\nsrun sleep 600\n", command=SUBMIT)


def cpu_s(seconds):
    """What a job's programs compute, with a little for its script and srun."""
    return approx(seconds + 0.06, abs=0.08)


def test_a_shell_that_becomes_jobcard_is_not_listed_as_jobcard(cluster):
    job, _ = cluster.finish("-N1", "jobcard start; (jobcard mark one; exec jobcard mark two); jobcard stop")
    report = cluster.report(job)
    names = [row["name"] for row in report["processes"] + report["threads"]]
    assert len(report["marks"]) == 2 and names.count("slurm_script") >= 4 and "jobcard" not in names


def test_start_marks_report_and_stop(cluster):
    job, out = cluster.finish("-N3 -n3 --mem=400 --gres=gpu:1 --comment='run 7'", """set -e
jobcard start --interval 0.5; jobcard start
jobcard mark compute; srun --gres=gpu:1 use_cpu spin 600
jobcard mark hold; srun -N1 -n1 -r1 use_memory hold 150 1500; jobcard mark --end
jobcard report --format json >inside.json
sleep 0.1 & wait
jobcard stop --comment; jobcard stop --comment; jobcard stop
""")
    assert out == ""
    inside, report = json.loads((cluster.home / "inside.json").read_text()), cluster.report(job)
    assert (inside["job"]["state"], inside["job"]["nodes_recorded"]) == ("RUNNING", 3)
    assert [mark["id"] for mark in inside["marks"]] == ["compute", "hold"]
    assert inside["cpu"]["used_s"] - cluster.total_cpu_s(f"{job}.2") == approx(1.9, abs=0.15)
    assert (report["job"]["state"], report["job"]["partial"], report["job"]["nodes"]) == ("COMPLETED", False, 3)
    assert report["memory"]["peak_bytes"] == approx(152 * MIB, rel=0.05)
    assert report["efficiency"]["memory_percent"] == approx(100 * 152 / 400, rel=0.05)
    assert report["efficiency"]["cpu_percent"] == approx(100 * report["cpu"]["used_s"] / 3 / report["job"]["elapsed_s"])
    assert not [row for row in report["processes"] if "jobcard" in row["name"]]

    steps = [line.split("|") for line in cluster.sacct(job, "JobID,JobName,AllocTRES")]
    assert [name for step, name, _ in steps if step == f"{job}.0"] == ["jobcard"]
    assert [step["id"] for step in report["steps"]] == ["batch", "extern", "1", "2"]
    first, second = cluster.report(f"{job}.1"), cluster.report(f"{job}.2")
    assert (first["cpu"]["used_s"], first["job"]["ranks"]) == (approx(1.8, rel=0.03), 3)
    assert first["memory"]["peak_bytes"] < 5 * MIB and second["memory"]["peak_bytes"] == approx(150 * MIB, rel=0.05)
    assert {row["name"] for row in second["processes"]} == {"use_memory"}
    compute = cluster.report(job, "--mark", "compute")
    assert compute["cpu"]["used_s"] == cpu_s(1.8) and compute["memory"]["peak_bytes"] < 20 * MIB

    [comment] = filter(None, cluster.sacct(job, "Comment"))
    assert re.fullmatch(r"run 7 jobcard1:watched_ms=\d+,cpu_ms=\d+,peak_bytes=\d+", comment)
    for_others = cluster.report(job, who="bob@login")
    assert (for_others["memory"]["peak_bytes"], for_others["memory"]["source"]) \
        == (report["memory"]["peak_bytes"], "jobcard's comment")
    text = cluster.run("jobcard", "report", job, "--nodes", "--threads").stdout
    assert "3 of 3 nodes" in text and max(map(len, text.splitlines())) <= 80


def test_our_step_takes_nothing_from_the_application(cluster):
    options = "-N2 --ntasks-per-node=4 --mem-per-cpu=100 --gpus-per-node=2 --export=ALL,SLURM_KILL_BAD_EXIT=1"
    _, out = cluster.finish(options, "jobcard start\ntimeout 20 srun --exclusive --gres=gpu:2 echo ran\njobcard stop\n")
    assert out == "ran\n" * 8


def test_a_forgotten_stop_and_a_live_report_from_the_login_node(cluster):
    job = cluster.submit("-N2", "jobcard start\nsrun use_cpu spin 300\necho ready\nuntil [ -e go ]; do sleep 1; done\n")
    cluster.wait_for_output(job, "ready")
    live = wait_for(lambda: (report := cluster.report(job))["cpu"]["used_s"] > 0.6 and report, 11, pause=0.5)
    assert (live["job"]["state"], live["job"]["partial"], live["cpu"]["source"]) == ("RUNNING", False, "cgroup")
    (cluster.home / "go").touch()
    assert cluster.wait(job) == "ready\n"
    report = cluster.report(job)
    assert (report["job"]["state"], report["job"]["partial"]) == ("COMPLETED", False)
    assert not cluster.own_processes(job)


@pytest.mark.parametrize("start", ["", "jobcard start"], ids=["alone", "joined"])
@pytest.mark.parametrize("line", ["jobcard run -- srun", "srun jobcard run", "jobcard run -- mpirun.openmpi"])
def test_run_covers_every_node_with_one_card(cluster, start, line):
    # At the usual interval, ranks this short may fall between two samples.
    job, out = cluster.finish("-N2 -n4 --export=ALL,JOBCARD_INTERVAL=0.15",
                              f"use_cpu spin 500\n{start}\n{line} use_cpu spin 400; echo status $?\n")
    assert (len(cards(out)), messages(out), out.splitlines()[-1]) == (1, [], "status 0")
    assert "use_cpu | COMPLETED" in out and "2 of 2 nodes, 4 ranks" in out and "of 4 CPUs" in out
    assert float(re.search(r"CPU time +([\d.]+)s", out)[1]) == approx(1.68, abs=0.1)
    assert len(list((cluster.home / ".local/share/jobcard" / job).iterdir())) == 2
    assert cluster.report(job)["cpu"]["used_s"] == approx(2.25, abs=0.2)


def test_run_of_a_plain_command_takes_no_step(cluster):
    job, out = cluster.finish("-c2 --mem=300", "jobcard run use_memory hold 100 1200\njobcard run use_cpu spin 300\n")
    assert len(cards(out)) == 2 and "of 300 MiB" in out and "of 2 CPUs" in out
    assert cluster.sacct(job, "JobID") == [job, f"{job}.batch", f"{job}.extern"]
    assert cluster.report(job)["memory"]["peak_bytes"] == approx(102 * MIB, rel=0.08)


def test_run_on_the_login_node_and_under_salloc(cluster):
    result = cluster.run("jobcard", "run", "srun", "-N2", "echo", "ran")
    assert result.stdout == "ran\nran\n" and "srun [OPTIONS] jobcard run" in messages(result.stderr)[0]
    for command in ["srun", "-N2", "jobcard", "run"], ["salloc", "-N2", "jobcard", "run", "srun"]:
        err = cluster.run(*command, "sh", "-c", "use_cpu spin 300; exit 3", status=3).stderr
        assert len(cards(err)) == 1 and "FAILED (exit 3)" in err and re.search(r"CPU time +6\d\dms", err)


@pytest.mark.parametrize("line", ["jobcard run -- srun", "srun jobcard run", "jobcard start; srun jobcard run"])
@pytest.mark.parametrize("flags, number", [("--signal=USR1", 10), ("", 15)], ids=["USR1", "cancel"])
def test_scancel_reaches_each_rank_as_often_as_without_us(cluster, line, flags, number):
    job = cluster.submit("-N2", f"{line} sh -c 'exec catch_signals 700 >signals.$SLURM_JOB_ID.$SLURM_PROCID'\n")
    logs = [cluster.home / f"signals.{job}.{rank}" for rank in range(2)]
    wait_for(lambda: all(log.exists() and log.read_text() for log in logs), 60)
    time.sleep(0.3)
    cluster.run("scancel", *flags.split(), job)
    cluster.wait(job)
    assert [log.read_text().splitlines()[1:] for log in logs] == [[f"got {number}"]] * 2
    assert cluster.report(job)["job"]["nodes_recorded"] == 2


def test_submit_leaves_the_script_as_it_is(cluster):
    script = 'echo "$SLURM_JOB_NAME $SLURM_NNODES $SLURM_NTASKS [$1] [$2] $LINENO"\nsrun use_cpu spin 300\nexit 4\n'
    job = cluster.submit("-N2\n--export=NONE", script.replace("srun ", f"srun {cluster.prefix}/bin/"), "a b", "--mem",
                         command=(*SUBMIT, "-n", 4, "-t5"))
    out = cluster.wait(job)
    assert out.startswith("job.sh 2 4 [a b] [--mem] 4\n\nJob ")
    assert "job.sh | FAILED (exit 4)" in cards(out)[0] and "of 5m00s" in out and "2 of 2 nodes" in out
    assert re.search(r"CPU time +1\.[23]", out)


def test_submit_of_python_and_of_wrap(cluster):
    _, out = cluster.finish("-c2", "import sys\nprint(open(sys.argv[0]).readline())\n", command=SUBMIT,
                            first_line="#!/usr/bin/env python3")
    assert out.startswith("#!/usr/bin/env python3\n") and "COMPLETED" in cards(out)[0]
    out = cluster.wait(cluster.run(*SUBMIT, "--parsable", "--wrap", "echo wrapped").stdout.strip())
    assert out.startswith("wrapped\n") and "wrap | COMPLETED" in out


def test_submit_passes_a_warning_signal_to_the_script_once(cluster):
    job = cluster.submit("-n1", "exec catch_signals 700\n", command=SUBMIT)
    cluster.wait_for_output(job, "ready")
    cluster.run("scancel", "--batch", "--signal=USR1", job)
    assert cluster.wait(job).count("got 10") == 1


def test_a_cancelled_job(cluster):
    job = cluster.submit("-N2", "srun use_cpu spin 400\necho ready\nsrun sleep 600\n", command=SUBMIT)
    cluster.wait_for_output(job, "ready")
    time.sleep(0.5)
    cluster.run("scancel", job)
    out = cluster.wait(job)
    assert "CANCELLED" in cards(out)[0] and "partial: the job was cancelled" in out and "2 of 2 nodes" in out
    report = cluster.report(job)
    assert (report["job"]["partial_because"], report["cpu"]["used_s"]) == (["the job was cancelled"], cpu_s(0.8))
    assert not cluster.own_processes(job)


@pytest.mark.parametrize("launcher", ["", "srun -N1 -n1 -r1"], ids=["script", "step"])
def test_a_job_out_of_memory(cluster, launcher):
    job, out = cluster.finish("-N2 --mem=150", f"sleep 1.5\n{launcher} use_memory hold 600 100\n", command=SUBMIT)
    assert "lack of memory" in " ".join(out.split())
    report = cluster.report(job)
    assert "lack of memory" in report["job"]["partial_because"][0] and report["memory"]["peak_is_lower_bound"]
    assert report["efficiency"]["memory_percent"] == approx(100, abs=1)


@pytest.mark.parametrize("flags, state", [("", "CANCELLED"), ("--full --signal=TERM", "COMPLETED")])
def test_a_script_that_exits_0_on_sigterm_ends_as_slurm_says(cluster, flags, state):
    job = cluster.submit("-n1", "trap 'sleep 0.3; exit 0' TERM\necho ready\nsleep 600 & wait\n", command=SUBMIT)
    cluster.wait_for_output(job, "ready")
    cluster.run("scancel", *flags.split(), job)
    assert state in cards(cluster.wait(job))[0] and cluster.report(job)["job"]["state"] == state


def test_commands_at_the_same_time_add_up(cluster):
    job, _ = cluster.finish("-c2 --mem=300", "for i in 1 2; do jobcard run use_memory hold 100 2000 & done; wait\n")
    assert cluster.report(job)["memory"]["peak_bytes"] == approx(200 * MIB, rel=0.05)


def test_recording_twice_counts_nothing_twice(cluster):
    job, _ = cluster.finish("-N2", "jobcard run use_cpu spin 500; jobcard run srun use_cpu spin 200\n")
    report = cluster.report(job)
    assert (report["cpu"]["used_s"], cluster.report(f"{job}.batch")["cpu"]["used_s"]) == (cpu_s(0.9), cpu_s(0.5))
    assert report["cpu"]["user_s"] + report["cpu"]["system_s"] == approx(report["cpu"]["used_s"], abs=0.01)


@pytest.mark.parametrize("ending", ["jobcard stop --comment", "scancel -s KILL $SLURM_JOB_ID.0"])
def test_a_recording_that_ends_early_hides_no_later_use(cluster, ending):
    job, _ = cluster.finish("--mem=400", f"jobcard start; sleep 1; {ending}; use_memory hold 300 4000\n")
    for who in "alice@login", "bob@login":
        assert cluster.report(job, who=who)["memory"]["peak_bytes"] == approx(300 * MIB, rel=0.05)


def test_a_submitted_script_finds_its_folder_and_cannot_cut_the_card_short(cluster):
    script = "dirname $(squeue -hj $SLURM_JOB_ID -o %o); jobcard start; jobcard stop; use_cpu spin 700\n"
    _, out = cluster.finish("-n1", script, command=SUBMIT)
    assert out.splitlines()[0] == str(cluster.home) and re.search(r"CPU time +7\d\dms", out)
    assert not list(cluster.home.glob(".job.sh*"))


def test_two_jobs_on_one_node(cluster):
    jobs = [cluster.submit("-w node1 --mem=400", f"jobcard start\n{work}\nsleep 1\njobcard stop\n")
            for work in ("use_cpu spin 1500", "use_memory hold 200 2000")]
    for job in jobs:
        cluster.wait(job)
    busy, large = map(cluster.report, jobs)
    assert (busy["cpu"]["used_s"], large["memory"]["peak_bytes"]) == (cpu_s(1.5), approx(200 * MIB, rel=0.05))
    assert busy["memory"]["peak_bytes"] < 12 * MIB
    assert large["cpu"]["used_s"] == approx(cluster.total_cpu_s(jobs[1]), abs=0.15)


def test_a_node_that_fails_to_start(cluster):
    with cluster.jobcard_replaced("node2", ""):
        job, out = cluster.finish("-N3 -w node[1-3]", "set -e\njobcard start\nsrun use_cpu spin 300\njobcard stop\n")
    [warning] = out.splitlines()
    assert "recording 2 of 3 nodes" in warning
    report = cluster.report(job)
    assert (report["job"]["state"], report["job"]["partial_because"]) == ("COMPLETED", ["it saw 2 of 3 nodes"])
    assert report["cpu"]["used_s"] == cpu_s(0.9)


def test_a_submitted_job_runs_where_jobcard_is_missing(cluster):
    with cluster.jobcard_replaced("node2", ""):
        _, out = cluster.finish("-w node2", "echo ran $LINENO\n", command=SUBMIT)
    assert out.splitlines()[1:] == ["ran 3"] and len(messages(out)) == 1


@pytest.mark.parametrize("nodes", [1, 2])
def test_a_slurm_before_22_05_gets_no_step_of_ours(cluster, nodes):
    job, out = cluster.finish(f"-N{nodes} --mem=300", """mkdir -p old; PATH=$PWD/old:$PATH
printf '#!/bin/sh\\n[ $1 = --version ] && exec echo slurm 21.08.8\\nexec /usr/bin/srun "$@"\\n' >old/srun
chmod +x old/srun; jobcard start; use_memory hold 100 1200; srun true; jobcard stop
""")
    assert cluster.sacct(job, "JobName")[3:] == ["true"]
    report = cluster.report(job)
    assert (len(messages(out)), report["job"]["nodes_recorded"]) == ((0, 1) if nodes == 1 else (1, 0))
    assert report["memory"]["peak_bytes"] == approx(102 * MIB, rel=0.05)


def test_an_unwritable_folder_costs_one_warning(cluster):
    _, out = cluster.finish("-N3", "set -e\njobcard start --output /proc/x\nsrun true\njobcard stop\necho done\n")
    assert out.splitlines()[1:] == ["done"] and "cannot save" in messages(out)[0]


@pytest.mark.parametrize("script", ["jobcard start; srun", "srun jobcard run"])
def test_a_skewed_clock_changes_no_total(cluster, script):
    skewed = f'FAULT=clock-step LD_PRELOAD={cluster.prefix}/bin/libfaults.so exec $REAL "$@"'
    with cluster.jobcard_replaced("node2", skewed):
        job, _ = cluster.finish("-N2 -w node[1-2]", f"{script} use_cpu spin 500\n")
    report = cluster.report(job)
    assert [node["cpu_s"] for node in report["nodes"]] == [approx(0.53, abs=0.05)] * 2
    assert report["job"]["elapsed_s"] < 6 and not report["job"]["partial"]


def test_array_tasks_are_kept_apart(cluster):
    job, out = cluster.finish("-a 1-3 --mem=400", "use_memory hold ${SLURM_ARRAY_TASK_ID}00 1200\n", command=SUBMIT)
    assert [card.split()[1] for card in cards(out)] == [f"{job}_{task}" for task in (1, 2, 3)]
    peaks = [approx((100 * task + 3) * MIB, rel=0.05) for task in (1, 2, 3)]
    assert [cluster.report(f"{job}_{task}")["memory"]["peak_bytes"] for task in (1, 2, 3)] == peaks
    assert sorted(task["memory_peak_bytes"] for task in cluster.report(job)["members"]) == peaks


def test_heterogeneous_components_are_kept_apart(cluster):
    job, out = cluster.finish("-n1 --mem=100\nhetjob\n-N2 -n4 --mem=200",
                              "srun use_cpu spin 900 : use_cpu spin 100\n", command=SUBMIT)
    assert len(cards(out)) == 1 and f"{job}+1" in out
    small, large = cluster.report(f"{job}+0"), cluster.report(f"{job}+1")
    assert (small["requested"]["cpus"], small["job"]["nodes_recorded"], small["cpu"]["used_s"]) == (1, 1, cpu_s(0.9))
    assert (large["requested"]["cpus"], large["job"]["nodes_recorded"], large["cpu"]["used_s"]) == (4, 2, cpu_s(0.4))
    # From one report, since accounting may add a step's last milliseconds between two.
    whole = cluster.report(job)
    small, large = whole["members"]
    assert (small["cpu_s"], large["cpu_s"]) == (cpu_s(0.9), cpu_s(0.4))
    allocated_s = small["elapsed_s"] + 4 * large["elapsed_s"]
    assert whole["efficiency"]["cpu_percent"] == approx(100 * (small["cpu_s"] + large["cpu_s"]) / allocated_s, rel=1e-3)


def test_an_idle_orphan_counts_once(cluster):
    job, _ = cluster.finish("--mem=100", """mkfifo spun
( (use_cpu spin 800; echo >spun; sleep 3; true) & read -r <spun; sleep 1.5 )
sleep 3""", command=SUBMIT)
    assert cluster.report(job)["cpu"]["used_s"] == cpu_s(0.8)


def test_requeued_attempts_are_kept_apart(cluster):
    job = cluster.submit("--open-mode=append", """
if [ -z "$SLURM_RESTART_COUNT" ]; then use_cpu spin 800; echo ready; sleep 600; else use_cpu spin 200; fi
""", command=SUBMIT)
    cluster.wait_for_output(job, "ready")
    cluster.run("scontrol", "requeue", job)
    wait_for(lambda: " PD " in cluster.squeue(job), 60, pause=0.2)
    cluster.run("scontrol", "update", f"JobId={job}", "StartTime=now", who="root@login")
    cluster.wait(job, 140)
    last, first = cluster.report(job), cluster.report(job, "--attempt", 1)
    assert [(attempt["state"], attempt["cpu_s"]) for attempt in last["attempts"]] \
        == [("REQUEUED", cpu_s(0.8)), ("COMPLETED", cpu_s(0.2))]
    assert (last["cpu"]["used_s"], first["cpu"]["used_s"]) == (cpu_s(0.2), cpu_s(0.8))
    assert first["job"]["nodes_recorded"] == last["job"]["nodes_recorded"] == 1
    assert "Together they took" in cluster.run("jobcard", "report", job).stdout


@pytest.mark.parametrize("ending", ["jobcard stop", ""], ids=["stopped", "forgotten"])
def test_pdsh_over_real_ssh(cluster, ending):
    cluster.run("sh", "-ec", """[ -e .ssh ] && exit
        mkdir -m 700 .ssh; ssh-keygen -q -t ed25519 -N '' -f .ssh/id_ed25519
        cp .ssh/id_ed25519.pub .ssh/authorized_keys; dropbearkey -t ed25519 -f .ssh/host""")
    for node in "node1", "node2":
        cluster.run("sh", "-c", "pgrep dropbear || dropbear -r .ssh/host -p 2222 -P /dev/null", who=f"alice@{node}")
    job, out = cluster.finish("-N2 -w node[1-2] --mem=300", f"""
export PDSH_RCMD_TYPE=ssh PDSH_SSH_ARGS_APPEND='-p 2222 -o StrictHostKeyChecking=no -o LogLevel=QUIET'
jobcard start --launcher pdsh --hosts 'node[1-2]' --interval 0.2
jobcard mark "it's 100%h"; srun use_cpu spin 500; jobcard mark --end; srun use_memory hold 100 1000
{ending}
""")
    assert out == ""
    wait_for(lambda: not cluster.own_processes(job), 10, pause=0.5)
    assert cluster.sacct(job, "JobName")[3:] == ["use_cpu", "use_memory"]
    phase = cluster.report(job, "--mark", "it's 100%h")
    assert [node["cpu_s"] for node in phase["nodes"]] == [approx(0.52, abs=0.04)] * 2
    report = cluster.report(job)
    assert report["memory"]["peak_bytes"] == approx(104 * MIB, rel=0.06) and not report["job"]["partial"]


def test_the_time_limit(cluster, job_at_its_limit):
    out = cluster.wait(job_at_its_limit, 120)
    assert "TIMEOUT" in cards(out)[0] and "partial: the job reached its time limit." in out
    report = cluster.report(job_at_its_limit)
    assert (report["job"]["state"], report["cpu"]["used_s"]) == ("TIMEOUT", cpu_s(0.6))
    assert report["efficiency"]["time_percent"] >= 100
