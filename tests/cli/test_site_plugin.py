"""The Slurm plugin and the mail wrapper, on a real Slurm."""
import contextlib
import csv
import re
import shutil

import pytest
from gpu_trees import AmdGpu, means
from support import MIB, cards, messages, wait_for
from test_mpi import KNOWN, functions

GATHER = "cgroup"
MPI = "-N3 -n3 --mem=400 --export=ALL,OMPI_MCA_osc=pt2pt"
# A node that runs no step hears of its job through the file system.
AWAIT_NODES = """until [ "$(find {store}/$SLURM_JOB_ID -type f -size +0 2>&- | wc -l)" -ge $SLURM_NNODES ]
do sleep 0.1; done"""
SHOW_OURS = "sh -c 'env | grep -c -e LD_PRELOAD -e JOBCARD_PLUGIN -e JOBCARD_COLLECTORS -e JOBCARD_WHOLE; true'"


def plug_in(cluster, arguments, prefix=None):
    """As required, so that any failure of ours would be the job's."""
    library = (prefix or cluster.prefix) / "lib/jobcard/spank_jobcard.so"
    (cluster.folder / "etc/plugstack.conf.d/jobcard.conf").write_text(f"required {library} {arguments}\n")


@pytest.fixture(autouse=True)
def site(cluster):
    if not (cluster.prefix / "lib/jobcard/spank_jobcard.so").exists():
        pytest.skip("the plugin is built only where slurm/spank.h is found")
    plug_in(cluster, "default=on ear=on")
    yield
    assert not re.search("drain|down|fail", cluster.run("sinfo", "-h", "-o", "%T").stdout)


def store(cluster):
    return cluster.home / ".local/share/jobcard"


def files(cluster, job):
    return sorted(path.stem.partition("@")[2] for path in store(cluster).glob(f"{job}/*.jobcard"))


def steps(cluster, job):
    return [line.partition(".")[2] for line in cluster.sacct(job, "JobID")[1:] if not line.endswith("extern")]


def run_jobs(cluster, *jobs):
    """Side by side, each as its options and its script. Returns their ids and outputs."""
    ids = [cluster.submit(options, script) for options, script in jobs]
    return [(job, cluster.wait(job)) for job in ids]


def srun(cluster, *words, **options):
    """A job of srun's own making."""
    result = cluster.run("srun", *words[:-1], "sh", "-c", f"echo $SLURM_JOB_ID >last-job; {words[-1]}", **options)
    job = (cluster.home / "last-job").read_text().split()[0]
    cluster.wait(job)
    return job, result


@contextlib.contextmanager
def reconfigured(cluster, old, new):
    path = cluster.folder / "etc/slurm.conf"
    before = path.read_text()
    assert old in before
    try:
        path.write_text(before.replace(old, new))
        cluster.run("scontrol", "reconfigure", who="root@login")
        yield
    finally:
        path.write_text(before)
        cluster.run("scontrol", "reconfigure", who="root@login")


def test_a_site_records_an_unchanged_script_on_all_nodes_and_changes_nothing(cluster):
    job, out = cluster.finish("-N3 --mem=300", f"""srun -N2 use_cpu spin 500
srun -N1 use_memory hold 100 1500
{SHOW_OURS}; srun -N1 {SHOW_OURS}; srun -N1 sh -c 'ls /proc/$$/fd; ps -o comm= --ppid $$; true'
{AWAIT_NODES.format(store=store(cluster))}
exit 3""")
    assert out.split() == ["0", "0", "0", "1", "2", "ps"]
    assert steps(cluster, job) == ["batch", "0", "1", "2", "3"]
    report = cluster.report(job)
    assert (report["job"]["state"], report["job"]["exit_code"], report["job"]["partial"]) == ("FAILED", 3, False)
    assert files(cluster, job) == ["node1", "node2", "node3"]
    assert 1 <= report["cpu"]["used_s"] < 1.9 and 100 * MIB <= report["memory"]["peak_bytes"] < 130 * MIB
    assert {(path.stat().st_uid, path.stat().st_mode & 0o077) for path in (store(cluster) / job).iterdir()} == {
        (61001, 0)}
    assert {f"{job}-sb", f"{job}-0", f"{job}-1"} <= set(cluster.run("jobcard", "acct", "-j", job).stdout.split())
    assert not list(cluster.home.glob(".cache/jobcard/*"))
    wait_for(lambda: not cluster.own_processes(job))
    assert cluster.run("sh", "-c", f"find /sys/fs/cgroup -name job_{job}", who="root@node3").stdout == ""


def test_a_bare_srun_and_an_salloc_are_recorded(cluster):
    job, result = srun(cluster, "-N2", f"use_cpu spin 300; {SHOW_OURS}; exit 4", status=4)
    assert result.stdout == "0\n0\n" and not cards(result.stderr) and not messages(result.stderr)
    report = cluster.report(job)
    assert (report["job"]["exit_code"], report["job"]["nodes_recorded"], report["job"]["partial"]) == (4, 2, False)
    assert report["cpu"]["used_s"] >= 0.6

    job = cluster.run("salloc", "-N2", "sh", "-c", "echo $SLURM_JOB_ID; srun true; srun true").stdout.strip()
    cluster.wait(job)
    assert files(cluster, job) == ["node1", "node2"] and not cluster.report(job)["job"]["partial"]


def test_a_step_from_outside_does_not_end_the_recording(cluster):
    job = cluster.submit("-N1", "echo on; until [ -e visited ]; do sleep 0.1; done; exit 5")
    cluster.wait_for_output(job, "on")
    cluster.run("srun", f"--jobid={job}", "--overlap", "true")
    assert cluster.report(job)["job"]["state"] == "RUNNING"
    (cluster.home / "visited").touch()
    cluster.wait(job)
    assert cluster.report(*store(cluster).glob(f"{job}/*"))["job"]["exit_code"] == 5


def test_arrays_and_heterogeneous_jobs_go_to_the_users_own_store(cluster):
    elsewhere = cluster.home / "elsewhere"
    options = f"--export=ALL,JOBCARD_DIR={elsewhere}"
    (array, _), (het, _) = run_jobs(cluster, (f"--array=1-2 -N2 {options}", AWAIT_NODES.format(store=elsewhere).replace(
        "$SLURM_JOB_ID", "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID")),
        (f"-N1 {options}\nhetjob\n-N1", "srun true : true"))
    assert {path.name: len(list(path.iterdir())) for path in elsewhere.iterdir()} == {
        f"{array}_1": 2, f"{array}_2": 2, f"{het}+0": 1, f"{het}+1": 1}
    assert cluster.report(f"{array}_2", env={"JOBCARD_DIR": str(elsewhere)})["job"]["nodes_recorded"] == 2


def test_off_wins_over_the_site_for_a_job_and_for_a_step(cluster):
    plug_in(cluster, "default=on probe=on card=on")
    (off, off_out), (on, on_out) = run_jobs(
        cluster, ("-N2 --jobcard=off --export=NONE", f"srun /bin/{SHOW_OURS}"),
        ("-N1", "export LD_PRELOAD=$LD_PRELOAD:libm.so.6; srun printenv LD_PRELOAD; srun --jobcard=off printenv "
                "LD_PRELOAD"))
    assert off_out == "0\n0\n" and not files(cluster, off)
    assert on_out.splitlines()[:2] == [f"{cluster.prefix}/lib/jobcard/libjobcard-probe.so:libm.so.6", "libm.so.6"]
    assert len(cards(on_out)) == 1 and cards(on_out)[0].startswith(f"Job {on} ")


def test_a_user_opts_in_to_the_probe_and_one_card(cluster):
    plug_in(cluster, "")
    (job, out), (other, other_out), (step, step_out) = run_jobs(
        cluster, (f"{MPI} --jobcard=on", "srun --mpi=pmix use_openmpi known"), ("-N2", "srun true"),
        ("-N2", "srun true; srun --jobcard=on true"))
    assert len(cards(out)) == 1 and "COMPLETED" in cards(out)[0] and "partial" not in out and not messages(out)
    assert functions(cluster.report(job)) == KNOWN
    assert other_out == "" and not files(cluster, other)
    assert [card.split()[1] for card in cards(step_out)] == [f"{step}.1"]
    job, result = srun(cluster, "-N2", "--jobcard=on", "true")
    assert result.stdout == "" and len(cards(result.stderr)) == 1 and "COMPLETED" in result.stderr


def test_bad_options_are_refused_before_there_is_a_job(cluster):
    assert "give on or off" in cluster.run("srun", "--jobcard=maybe", "true", status=255).stderr
    assert "give 0 or 1" in cluster.run("sbatch", "--ear-verbose=loud", "--wrap=true", status=255).stderr
    assert "--ear-policy" in cluster.run("srun", "--ear-policy=min_time", "true", status=255).stderr
    plug_in(cluster, "")
    assert "unrecognized option '--ear=on'" in cluster.run("srun", "--ear=on", "true", status=255).stderr


def test_a_running_job_is_watched_by_the_users_processes_alone_and_keeps_its_card_when_cancelled(cluster):
    job = cluster.submit("-N2 --jobcard=on --export=ALL,SECRET=1", "srun sh -c 'echo on; exec sleep 90'")
    cluster.wait_for_output(job, "on\non")
    assert "sleep" in cluster.run("jobcard", "stacks", job).stdout
    listing = cluster.run("ps", "-C", "jobcard-collect,jobcard-control", "-o", "pid=,comm=,ruid=,euid=,suid=,sgid=",
                          who="root@node2").stdout
    rows = [line.split() for line in listing.splitlines()]
    assert {uid for row in rows for uid in row[2:]} == {"61001"}
    keeper, = (row[0] for row in rows if row[1] == "jobcard-collect")

    def of_keeper(command):
        return cluster.run("sh", "-c", f"cd /proc/{keeper}; {command}", who="root@node2").stdout
    assert of_keeper("cat environ") == "PATH=/usr/bin:/bin\0"
    assert of_keeper("grep -c step_extern cgroup; cat oom_score_adj").split() == ["4", "0"]
    assert re.search(r"CapPrm:\s+0+\n", of_keeper("cat status"))
    assert not re.search("/run/slurmd|\\.log|eventfd", of_keeper("ls -l fd"))

    cluster.run("scancel", job)
    assert "CANCELLED" in cards(cluster.wait(job))[0]
    assert cluster.report(job)["job"]["nodes_recorded"] == 2


def test_a_scripts_own_commands_join_the_recording_and_count_nothing_twice(cluster):
    work = "srun --mpi=pmix use_openmpi known >/dev/null"
    scripts = [f'jobcard start; eval "$(jobcard env)"; {work}; jobcard stop', f"jobcard run -- {work}",
               work.replace("use_", "jobcard run use_")]
    jobs = [cluster.submit(MPI, script) for script in scripts]
    jobs.append(cluster.submit(f"{MPI} --jobcard=on", work, command=("jobcard", "submit")))
    for job, card_count in zip(jobs, (0, 1, 1, 1)):
        out = cluster.wait(job)
        report = cluster.report(job)
        assert len(cards(out)) == card_count and not messages(out) and "partial" not in out
        assert functions(report) == KNOWN and not report["job"]["partial"]


@pytest.mark.parametrize("nodes", [1, 2])
def test_run_under_mpirun_has_its_card(cluster, nodes):
    job, out = cluster.finish(f"-N{nodes} -n2 --mem=400", "mpirun.openmpi jobcard run use_cpu spin 300")
    assert len(cards(out)) == 1 and "| use_cpu | COMPLETED" in cards(out)[0] and not messages(out)
    assert len(files(cluster, job)) == nodes


def test_a_comment_goes_to_its_own_task_or_component_alone(cluster):
    plug_in(cluster, "default=on comment=on")
    array = cluster.submit("--array=1-2 --comment=project", """[ $SLURM_ARRAY_TASK_ID = 2 ] && exit
until [ -e second-is-done ]; do sleep 0.1; done; use_cpu spin 500""")
    het = cluster.submit("-N1 --comment=mine\nhetjob\n-N1 --comment=yours", "srun true : true")
    wait_for(lambda: not cluster.squeue(f"{array}_2") and cluster.squeue(f"{array}_1"), 60, pause=0.2)
    assert cluster.run("squeue", "-h", "-j", f"{array}_1", "-o", "%k").stdout == "project\n"
    (cluster.home / "second-is-done").touch()
    for job, own in (array, ["project"] * 2), (het, ["mine", "yours"]):
        cluster.wait(job)
        wait_for(lambda: sorted(re.sub(" jobcard1:[^ ]*$", "", line) for line in cluster.sacct(job, "Comment") if line)
                 == own, pause=0.2)


def test_cards_inside_a_job_know_a_steps_cpus_and_a_components_end(cluster):
    (_, narrow), (_, het) = run_jobs(cluster, ("-N1 -n3", "srun -n1 -c2 --exact --ear-verbose=1 use_cpu spin 200"),
                                     ("-N1 --jobcard=on\nhetjob\n-N1", "srun true : true"))
    assert "of 2 CPUs" in narrow
    assert "COMPLETED" in cards(het)[0] and "RUNNING" not in het


def test_a_recording_grows_no_faster_than_its_steps(cluster):
    job, out = cluster.finish("-N2", """for half in 1 2; do
for _ in $(seq 90); do srun true; done; du -sb ~/.local/share/jobcard/$SLURM_JOB_ID | cut -f1; done""", seconds=300)
    first, both = map(int, out.split())
    assert both < 2 * first and cluster.report(job)["job"]["state"] == "COMPLETED"


def test_marks_need_no_start(cluster):
    script = "jobcard mark one; srun use_cpu spin 400; jobcard mark --end; srun use_cpu spin 400"
    (single, single_out), (double, double_out) = run_jobs(cluster, ("-N1", script), ("-N2", script))
    assert single_out == double_out == "" and steps(cluster, single) == ["batch", "0", "1"]
    assert 0.35 < cluster.report(single, "--mark", "one")["cpu"]["used_s"] < 0.75
    assert 0.75 < cluster.report(double, "--mark", "one")["cpu"]["used_s"] < 1.5


def test_a_scripts_own_folder_and_interval_hold(cluster):
    (own, own_out), (finer, finer_out), (alone, alone_out) = run_jobs(
        cluster, ("-N2", "jobcard start --output mine; srun use_cpu spin 400; jobcard stop"),
        ("-N1", "srun use_cpu spin 400; jobcard start --interval 0.2; srun use_cpu spin 400; jobcard stop"),
        ("-N1 --jobcard=on", "jobcard run use_cpu spin 400; srun jobcard run --quiet --output rank true"))
    assert own_out == finer_out == "" and not messages(alone_out)
    assert cluster.report("mine")["job"]["nodes_recorded"] == cluster.report(own)["job"]["nodes_recorded"] == 2
    assert len(files(cluster, finer)) == 2
    for job, spent_s in (own, 0.8), (finer, 0.8), (alone, 0.4):
        assert spent_s <= cluster.report(job)["cpu"]["used_s"] < 1.9 * spent_s
    assert steps(cluster, alone) == ["batch", "0"] and len(list(cluster.home.glob("rank/*.jobcard"))) == 1


def test_each_node_counts_the_gpus_that_slurm_gave_the_job_there(cluster):
    root = cluster.folder / "amd"
    for number in range(2):
        AmdGpu(root, number, 0x10 + number, busy=20 + 60 * number)
        (root / f"dev/dri/renderD{128 + 8 * number}").unlink(missing_ok=True)
        (root / "dev/dri").mkdir(parents=True, exist_ok=True)
        (root / f"dev/dri/renderD{128 + 8 * number}").symlink_to(f"/run/gpu{number}")
    hardware = {"JOBCARD_HARDWARE_ROOT": str(root)}
    for options, expected in (["--gres=gpu:1"], [20] * 2), (["-n4", "--gpus-per-task=1"], [20, 80] * 2), ([], []):
        job, _ = srun(cluster, "-N2", *options, "sleep 1", env=hardware)
        assert [means(gpu, "utilization_percent")[0] for gpu in cluster.report(job)["gpus"]] == expected


def ear_rows(cluster, pattern):
    rows = []
    for path in sorted(cluster.home.glob(f"{pattern}.*.time.csv")):
        assert path.stat().st_uid == 61001
        rows += csv.DictReader(path.read_text().splitlines(), delimiter=";")
    return [(row["JOBID"], row["STEPID"], row["NODENAME"]) for row in rows]


def test_ears_scripts(cluster):
    plug_in(cluster, "ear=on")
    (per_step, per_step_out), (verbose, verbose_out), (per_job, per_job_out), (hydra, hydra_out), (off, _) = run_jobs(
        cluster, (f"{MPI}\n--ear=on", """mkdir ear_metrics
srun --mpi=pmix -n $SLURM_NTASKS use_openmpi known
srun --mpi=pmix --ear-user-db=ear_metrics/app_metrics use_openmpi known"""),
        ("-N 1 -n 1 --cpus-per-task=2\n--ear=on --ear-verbose=1", "srun -n $SLURM_NTASKS -c 2 use_cpu spin 200"),
        ("-w node4\n--ear=on\n--ear-user-db=metrics", "export EARL_REPORT_LOOPS=1; srun sleep 3.5; srun true"),
        ("-w node4 -n2", """export HYDRA_LAUNCHER_EXTRA_ARGS="--ear-user-db=hydra"
mpiexec.hydra -launcher slurm -n 2 use_cpu spin 200"""), ("--ear=off --ear-user-db=never", "srun true"))
    assert per_step_out == "486\n486\n" and per_job_out == hydra_out == ""
    assert functions(cluster.report(f"{per_step}.0")) == KNOWN
    assert ear_rows(cluster, "ear_metrics/app_metrics") == [(per_step, "1", node) for node in files(cluster, per_step)]
    assert [card.split()[1] for card in cards(verbose_out)] == [f"{verbose}.0"]
    assert ear_rows(cluster, "metrics") == [(per_job, "0", "node4"), (per_job, "1", "node4")]
    assert len((cluster.home / "metrics.node4.time.loops.csv").read_text().splitlines()) > 1
    assert ear_rows(cluster, "hydra") == [(hydra, "0", "node4")]
    assert not files(cluster, off) and not ear_rows(cluster, "never")


def test_ears_files_are_written_with_the_users_rights_alone(cluster):
    _, result = srun(cluster, f"--ear-user-db={cluster.folder}/etc/metrics", "true")
    assert "Permission denied" in messages(result.stderr)[0] and not list(cluster.folder.glob("etc/metrics*"))


@pytest.mark.parametrize("program, mode", [(None, 0), ("#!/bin/sh\n", 0o644), ("#!/bin/sh\nkill -KILL $$\n", 0o755),
                                           ("#!/bin/sh\necho noise; exec sleep 600\n", 0o755)],
                         ids=["missing", "not executable", "crashing", "hanging"])
def test_jobs_complete_whatever_becomes_of_the_program(cluster, program, mode):
    broken = cluster.folder / "broken"
    shutil.rmtree(broken, ignore_errors=True)
    shutil.copytree(cluster.prefix / "lib/jobcard", broken / "lib/jobcard")
    if program:
        (broken / "libexec/jobcard").mkdir(parents=True)
        (broken / "libexec/jobcard/jobcard-plugin").write_text(program)
        (broken / "libexec/jobcard/jobcard-plugin").chmod(mode)
    plug_in(cluster, "default=on probe=on", broken)
    script = cluster.submit("-N2", "echo script")
    job, result = srun(cluster, "-N2", "-n4", "echo task")
    assert result.stdout == "task\n" * 4 and cluster.wait(script) == "script\n"
    assert set(cluster.sacct(f"{job},{script}", "State")) == {"COMPLETED"} and not files(cluster, job)
    assert cluster.run("pgrep", "-f", "^sleep 600", who="root@node1", status=1).stdout == ""


def test_an_unwritable_store_and_wrong_arguments_cost_the_job_nothing(cluster):
    plug_in(cluster, "default=on default ear=perhaps =on %s%n card=")
    nowhere = "-N2 --export=ALL,JOBCARD_DIR=/etc/nowhere"
    (quiet, quiet_out), (asked, asked_out) = run_jobs(cluster, (nowhere, "srun echo task"),
                                                      (f"{nowhere} --jobcard=on", "srun true"))
    assert quiet_out == "task\ntask\n" and not files(cluster, quiet)
    assert len(messages(asked_out)) == 1 and "cannot save the recording /etc/nowhere" in asked_out
    assert set(cluster.sacct(f"{quiet},{asked}", "State")) == {"COMPLETED"}


def test_the_mail_has_the_card_and_is_sent_whatever_happens(cluster):
    plug_in(cluster, "default=on comment=on")
    post = cluster.folder / "post"
    post.mkdir(mode=0o777)
    post.chmod(0o777)
    for name, text in {"mail": f'{{ printf "%s\\n" "$@"; cat; }} >{post}/.$$; mv {post}/.$$ {post}/$$.txt',
                       "mailprog": f'JOBCARD_MAIL_PROGRAM={post}/mail exec {cluster.prefix}/libexec/jobcard/'
                                   'jobcard-mail "$@"', "sacct": "exec sleep 600"}.items():
        (post / name).write_text(f"#!/bin/sh\n{text}\n")
        (post / name).chmod(0o755)

    def mail(subject):
        return wait_for(lambda: [text for path in post.glob("*.txt") if subject in (text := path.read_text())], 60)[0]
    with reconfigured(cluster, "MailProg=/bin/true", f"MailProg={post}/mailprog"):
        options = "--mail-type=BEGIN,END --mail-user=alice@example.org"
        array = cluster.submit(f"{options} --array=1-2", "true")
        job = cluster.submit(f"{options} --mem=300 -J '$(x);y'", "use_memory hold 100 1500")
        ended = mail(f"Job_id={job} Name=$(x);y Ended")
        assert ended.splitlines()[::2][:2] == ["-s", "alice@example.org"]
        assert cards(ended)[0].startswith(f"Job {job} | $(x);y | COMPLETED") and "jobcard's comment" in ended
        assert not cards(mail(f"Job_id={job} Name=$(x);y Began"))
        assert "2 COMPLETED" in mail(f"Job_id={array}_* ({array}) Name=job.sh Ended")
    cluster.run(post / "mailprog", "-s", "no accounting", "alice@example.org",
                env={"PATH": f"{post}:/usr/bin:/bin", "SLURM_JOB_ID": "999", "SLURM_JOB_MAIL_TYPE": "Ended",
                     "JOBCARD_MAIL_TIMEOUT": "1"})
    assert mail("no accounting").split("\n") == ["-s", "no accounting", "alice@example.org", "", ""]


def test_without_an_extern_step_the_scripts_node_and_a_bare_srun_are_recorded(cluster):
    with reconfigured(cluster, "PrologFlags=Contain", ""):
        (job, out), (ranks, ranks_out) = run_jobs(cluster, ("-N2", "srun true"), ("-N2", "srun jobcard run sleep 1"))
        bare, _ = srun(cluster, "-N2", "--mem=300", "use_memory hold 100 1500")
    assert not any(line.endswith("extern") for line in cluster.sacct(job, "JobID"))
    assert out == "" and len(files(cluster, job)) == 1
    assert "it saw 1 of 2 nodes" in " ".join(cluster.run("jobcard", "report", job).stdout.split())
    assert len(cards(ranks_out)) == 1 and "2 of 2 nodes" in ranks_out
    report = cluster.report(bare)
    assert report["job"]["nodes_recorded"] == 2 and 100 * MIB <= report["memory"]["peak_bytes"] < 130 * MIB
