"""Job scripts that were written for other tools, on a real Slurm, with only the stand-ins on PATH."""
import re
import subprocess

import pytest
from gpu_trees import two_nvidia_gpus
from paraver import Trace
from pytest import approx
from support import cards, messages, wait_for
from test_compat import ear_rows

GATHER = "linux"
OPENMPI = "export OMPI_MCA_osc=pt2pt"


@pytest.fixture(scope="module", autouse=True)
def site(cluster):
    root = two_nvidia_gpus(cluster, {"busy": 20}, {"busy": 80})
    cluster.env.update(PATH=f"{cluster.prefix}/libexec/jobcard/compat:/usr/bin:/bin:/usr/sbin",
                       BIN=str(cluster.prefix / "bin"), LD_LIBRARY_PATH=str(cluster.prefix / "bin"),
                       STAND_IN_NVML=str(root / "nvml"), JOBCARD_HARDWARE_ROOT=str(root))
    run = cluster.run
    cluster.run = lambda first, *rest, **more: run(
        cluster.prefix / "bin/jobcard" if first == "jobcard" else first, *rest, **more)
    (cluster.home / "modules/omniwatch").mkdir(parents=True)
    (cluster.home / "modules/omniwatch/0.1.0").symlink_to(cluster.prefix / "share/modulefiles/jobcard-compat")


def until_gpus_answer(query):
    return f"until {query} | grep -q ' 1 |   80.00'; do sleep 0.2; done"


def seff(cluster, job):
    return dict(line.split(": ", 1) for line in cluster.run("seff", job).stdout.splitlines() if ": " in line)


def test_an_omniwatch_script_where_pdsh_reaches_no_node(cluster):
    job, out = cluster.finish("-J omniwatch\n-N2 -n4 --mem=300 --gres=gpu:2 -t 0:45:00", f"""set -e
. /usr/share/modules/init/bash
ml use $HOME/modules
ml omniwatch/0.1.0
export OMNIWATCH_PROMSERVER_DATADIR=data
${{OMNIWATCH_DIR}}/omni_util.py --start --interval 60 --use_pdsh
srun $BIN/use_cpu spin 200
{until_gpus_answer("query.py --job $SLURM_JOB_ID")}
${{OMNIWATCH_DIR}}/query.py --job ${{SLURM_JOB_ID}} --interval 60 --pdf omniwatch.${{SLURM_JOB_ID}}.pdf
${{OMNIWATCH_DIR}}/omni_util.py --stop
""")
    (warning,) = messages(out)
    assert "pdsh reached no node" in warning and cluster.sacct(job, "State")[0] == "COMPLETED"
    date = r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d"
    assert re.search(rf"""
-{{40}}
HPC Report Card for Job # {job}
-{{40}}

Job Overview \(Num Nodes = 2, Machine = testbed\)
 --> Start time = {date}
 --> End   time = {date}

GPU Statistics:

.*\n.*\n.*
         0 \|   20.00   20.00  \|.*
         1 \|   80.00   80.00  \|.*
--
Query execution time = [\d.]+ secs
Version = """, out), out
    pdf = subprocess.check_output(["pdftotext", cluster.home / f"omniwatch.{job}.pdf", "-"], text=True)
    assert f"Job {job}" in pdf
    report = cluster.report(job, env={"JOBCARD_DIR": "data"})
    assert report["job"]["nodes_recorded"] == 2 and not report["job"]["partial"]
    lines = cluster.run("seff", job, env={"JOBCARD_DIR": "data"}).stdout
    assert f"Utilized: {report['memory']['peak_bytes'] / 2 ** 20:.2f} MB (on the fullest node)" in lines
    assert "% of 300.00 MB per node\n" in lines
    assert re.search(r"GPUs reserved: \w+ \(x4\)\nGPU Utilized: 50%\nGPU VRAM Utilized: 10240 MB\n$", lines)


def test_with_pdsh_no_step_is_taken(cluster):
    cluster.run("sh", "-ec", """mkdir -m 700 .ssh; ssh-keygen -q -t ed25519 -N '' -f .ssh/id_ed25519
        cp .ssh/id_ed25519.pub .ssh/authorized_keys; dropbearkey -t ed25519 -f .ssh/host""")
    cluster.run("dropbear", "-r", ".ssh/host", "-p", "2222", "-P", "/dev/null", who="alice@node1")
    job, out = cluster.finish("-w node1 --mem=300", """
export PDSH_RCMD_TYPE=ssh PDSH_SSH_ARGS_APPEND='-p 2222 -o StrictHostKeyChecking=no -o LogLevel=QUIET'
omni_util.py --start --interval 1 --use_pdsh; srun sleep 0.1; omni_util.py --stop""")
    assert out == "" and cluster.sacct(job, "JobName")[3:] == ["sleep"]
    assert cluster.report(job)["job"]["nodes_recorded"] == 1


def test_omnistat_in_an_arrays_task_with_annotations(cluster):
    job, out = cluster.finish("--array=1-2 --mem=300", """set -e
omnistat-usermode --start --interval 0.5
omnistat-annotate --mode start --text 'the solve'; sleep 0.5; omnistat-annotate --mode stop
echo before >card.$SLURM_ARRAY_TASK_ID
omnistat-query --job $SLURM_JOB_ID --marker 'the solve' --output card.$SLURM_ARRAY_TASK_ID
omnistat-usermode --stop""")
    assert out == ""
    for task in 1, 2:
        card = (cluster.home / f"card.{task}").read_text()
        assert card.startswith("before\n") and "No GPU was recorded" in card
        assert f"Job Id: {job}_{task}\n** Report confined to annotation marker=the solve\n" in card
    # The last task has the array's own id, and accounting learns late that it is a task.
    wait_for(lambda: f"{job}_2" in cluster.sacct(job, "JobID"), pause=0.2)
    for target in job, f"{job}_2":
        lines = seff(cluster, target)
        assert (lines["Job ID"], lines["Array Job ID"], lines["Cores"]) == (job, f"{job}_2", "1")


def test_erun_under_srun_and_then_eacct_and_ear_job_analytics(cluster):
    job, out = cluster.finish("-J test -N2 -n2 -w node[1-2] --mem=400", f"""{OPENMPI}
mkdir ear_metrics
export EARL_REPORT_LOOPS=1 EAR_LOAD_MPI_VERSION="open mpi"
srun --mpi=pmix erun --ear-user-db=ear_metrics/app_metrics --program="$BIN/use_openmpi sleep 1500"
srun erun --program="$BIN/use_cpu spin 100"
srun erun --ear-user-db=ear_metrics/app_metrics --program="$BIN/use_cpu spin 300"
""")
    assert messages(out) == cards(out) == []
    assert len(list(cluster.home.glob("ear_metrics/app_metrics.*.csv"))) == 4
    listed = ear_rows(cluster.run("eacct", "-j", f"{job}.0,{job}.2", "-l", "-c", "no_file").stdout)
    for node in "node1", "node2":
        rows = ear_rows((cluster.home / f"ear_metrics/app_metrics.{node}.time.csv").read_text())
        assert [(row["JOBID"], row["STEPID"], row["USERID"], row["NODENAME"], bool(row["PERC_MPI"]))
                for row in rows] == [(job, "0", "alice", node, True), (job, "2", "alice", node, False)]
        assert rows == [row for row in listed if row["NODENAME"] == node]
        loops = ear_rows((cluster.home / f"ear_metrics/app_metrics.{node}.time.loops.csv").read_text())
        assert {row["STEPID"] for row in loops} == {"0", "2"}
    assert [line.split()[0] for line in cluster.run("eacct", "-u", "alice").stdout.splitlines()[:4]] == [
        "JOB-STEP", f"{job}-0", f"{job}-1", f"{job}-2"]
    assert re.search(rf"^{job}-0 +node2 ", cluster.run("eacct", "-j", job, "-r").stdout, re.MULTILINE)

    metrics = ("cpi gflops avg_cpufreq avg_imcfreq gbs dc_power gpu_power gpu_freq gpu_memfreq gpu_util "
               "gpu_memutil perc_mpi").split()
    drawn = cluster.run("ear-job-analytics", "--format", "runtime", "-j", job, "-s", "0", "-r", "-t", "two_nodes", "-o",
                        "two.png", "-m", *metrics)
    assert "perc_mpi" not in drawn.stderr
    assert all((cluster.home / f"runtime_{metric}-two.png").read_bytes()[1:4] == b"PNG" for metric in metrics)
    cluster.run("ear-job-analytics", "--format", "ear2prv", "-j", job, "-s", "0", "-o", "two")
    assert Trace(cluster.home / "two").events


def test_ears_commands_on_a_submitted_job(cluster):
    job, _ = cluster.finish("-J plain -N2 -n2 --mem=400", """
srun sh -c 'until [ -e seen ]; do sleep 0.1; done' &
until eacct -j $SLURM_JOB_ID.1 -l 2>&1 | grep -c plain | grep -qx 2; do sleep 0.2; done; touch seen; wait""",
                            command=("jobcard", "submit"))
    rows = ear_rows(cluster.run("eacct", "-a", "plain", "-c", "no_file").stdout)
    assert [(row["JOBID"], row["STEPID"]) for row in rows] == [(job, "4294967291"), (job, "1")]
    draw = ["ear-job-analytics", "--format", "runtime", "-j", job, "-o", "plain", "-m", "cpu_util", "-s"]
    assert cluster.run(*draw, "1").stderr == "" and (cluster.home / "runtime_cpu_util-plain.png").exists()
    assert "no step '7'" in cluster.run(*draw, "7", status=1).stderr


@pytest.mark.parametrize("before", ["", "omnistat-usermode --start"], ids=["alone", "in-a-recorded-job"])
def test_erun_under_mpirun(cluster, before):
    job, out = cluster.finish("-N2 -n2 -w node[1-2] --mem=400", f"""{OPENMPI}
{before}
mpirun.openmpi erun --ear-verbose=1 --ear-user-db=m$SLURM_JOB_ID --program="$BIN/use_openmpi sleep 1500"
""")
    assert len(cards(out)) == 1 and messages(out) == []
    for node in "node1", "node2":
        (row,) = ear_rows((cluster.home / f"m{job}.{node}.time.csv").read_text())
        assert (row["JOBID"], row["NODENAME"]) == (job, node) and row["PERC_MPI"] and float(row["TIME_SEC"]) >= 1.5
    assert f"{job}-sb" in cluster.run("eacct", "-j", job).stdout


@pytest.mark.parametrize("command", [("sbatch",), ("jobcard", "submit")], ids=["alone", "in-a-recorded-job"])
def test_zerosum_under_srun(cluster, command):
    job, out = cluster.finish("-N2 -n2 -w node[1-2] --mem=400", f"""{OPENMPI}
mkdir $SLURM_JOB_ID; cd $SLURM_JOB_ID
srun --mpi=pmix zerosum-mpi --zs:period 1 --zs:deadlock --zs:lock-duration 60 $BIN/use_openmpi sleep 2500
""", command=command)
    assert re.findall(r"^MPI (\d+) - PID \d+ - Node (\w+)", out, re.MULTILINE) == [("000", "node1")], out
    assert re.search(r"^MPI 001 - PID \d+ - Node node2", (cluster.home / job / "zs.1.log").read_text(), re.MULTILINE)


def test_seff_and_slurm_follow_a_job_that_was_not_recorded(cluster):
    job = cluster.submit("-J watched -N2 -n4 --mem=400 -t 5", """srun $BIN/use_cpu spin 500
srun -N1 -n1 sh -c 'echo started; until [ -e go ]; do sleep 0.1; done'; exit 3""")
    held = cluster.submit("-J held --hold", "true")
    cluster.wait_for_output(job, "started")
    queue = [line.split() for line in cluster.run("slurm", "q").stdout.splitlines()]
    assert queue[0] == "JOBID PARTITION NAME TIME START_TIME STATE NODELIST(REASON)".split()
    assert {(row[0], row[2], row[5]) for row in queue[1:]} == {(job, "watched", "RUNNING"), (held, "held", "PENDING")}
    assert "watched" not in cluster.run("slurm", "queue", who="bob@login").stdout
    for words in "q alice", "s", "ss batch", "f alice":
        assert "watched" in cluster.run("slurm", *words.split(), who="bob@login").stdout
    for words in "w q", "watch queue":
        watched = cluster.run("bash", "-c", f"exec 3< <(exec slurm {words}); sed /watched/q <&3; kill $!")
        assert watched.stdout.startswith("Every 15") and "watched" in watched.stdout
    assert f"JobId={job} JobName=watched" in cluster.run("slurm", "j", job).stdout
    assert re.search(rf"^{job}\.1 .* 1  node\d$", cluster.run("slurm", "steps", job).stdout, re.MULTILINE)
    assert re.search(r"^batch\* .* node\[1-4\]", cluster.run("slurm", "p").stdout, re.MULTILINE)
    assert cluster.run("slurm", "nodes", "node4").stdout.split()[-1] == "node4"
    wait_for(lambda: cluster.sacct(held, "State") and "watched|RUNNING" in cluster.sacct(job, "JobName,State"),
             pause=0.2)
    assert cluster.run("seff", held).stdout.endswith("\nEfficiency not available for jobs in the PENDING state.\n")
    assert "misleading for RUNNING jobs" in cluster.run("seff", job).stdout
    cluster.run("scancel", held)
    (cluster.home / "go").touch()
    cluster.wait(job)
    cluster.wait(held)

    lines, report = seff(cluster, job), cluster.report(job)
    assert list(lines.items())[:6] == [("Job ID", job), ("Cluster", "testbed"), ("User/Group", "alice/alice"),
                                       ("State", "FAILED (exit code 3)"), ("Nodes", "2"), ("Cores per node", "2")]
    assert list(lines)[6:] == ["CPU Utilized", "CPU Efficiency", "Job Wall-clock time", "Memory Utilized",
                               "Memory Efficiency"]
    assert lines["CPU Utilized"] == f"00:00:{round(report['cpu']['used_s']):02}" and report["cpu"]["used_s"] >= 2
    assert lines["Job Wall-clock time"] == cluster.sacct(job, "Elapsed")[0]
    assert float(lines["CPU Efficiency"].split("%")[0]) == approx(report["efficiency"]["cpu_percent"], abs=0.01)
    percent, _, rest = lines["Memory Efficiency"].partition("% of ")
    assert float(percent) == approx(report["efficiency"]["memory_percent"], abs=0.01)
    assert rest == "800.00 MB (400.00 MB/node)"
    step = seff(cluster, f"{job}.0")
    assert (step["Job ID"], step["State"], step["CPU Utilized"]) == (f"{job}.0", "COMPLETED (exit code 0)", "00:00:02")
    never_ran = seff(cluster, held)
    assert all(never_ran[name].startswith("unknown") for name in ("CPU Efficiency", "Memory Utilized"))
    assert "unknown to Slurm" in cluster.run("seff", "999999", status=1).stderr

    history = cluster.run("slurm", "h", "3hours", "--name", "watched").stdout
    assert history.split()[:7] == "JobID JobName Start ReqMem MaxRSS TotalCPUTime WallTime".split()
    assert re.search(rf"^{job} +watched .* 3:0 FAIL ", history, re.MULTILINE)
    assert "watched" in cluster.run("slurm", "history", "1day", "-u", "alice", who="bob@login").stdout
