"""jobcard acct, against a meter of known power, the card's own figures, and a real Slurm."""
import contextlib
import csv
import datetime
import io
import os
import pwd
import re
import shutil
import tempfile
import threading
import time
from pathlib import Path

import pytest
from pytest import approx
from support import MPIRUN, wait_for

GATHER = "cgroup"
WATTS = 5000
JOB_HEADINGS = ("JOB-STEP USER APPLICATION POLICY NODES AVG/DEF/IMC(GHz) TIME(s) POWER(W) GBS CPI ENERGY(J) GFLOPS/W "
                "IO(MBs) MPI% G-POW (T/U) G-FREQ G-UTIL(G/MEM) ENERGY-OF")
LOOP_HEADINGS = ("JOB-STEP NODE ID DATE POWER(W) GBS/TPI CPI GFLOPS/W TIME(s) AVG_F/F IMC_F IO(MBS) MPI% G-POWER(T/U) "
                 "G-FREQ G-UTIL(G/MEM)")


def text_rows(who, *arguments, **options):
    header, *lines = who.run("jobcard", "acct", *arguments, **options).stdout.splitlines()
    headings = header.replace("NODE ID", "NODE").replace(" (T/U)", "").split()
    return [dict(zip(headings, line.split(maxsplit=len(headings) - 1), strict=True)) for line in lines]


def csv_rows(who, *arguments, **options):
    return list(csv.DictReader(io.StringIO(who.run("jobcard", "acct", "-c", "-", *arguments, **options).stdout)))


def column(rows, name):
    return [row[name] for row in rows]


@contextlib.contextmanager
def steady_meter(root):
    """Gives the variable for a Cray node that draws WATTS."""
    folder = root / "sys/cray/pm_counters"
    folder.mkdir(parents=True)
    stop = threading.Event()

    def tick():
        now_s = time.monotonic()
        os.pwrite(counter.fileno(), f"{10**12 + round(WATTS * now_s)} J {10**15 + round(1e6 * now_s)} us\n".encode(), 0)

    def keep_ticking():
        while not stop.wait(0.005):
            tick()

    with open(folder / "energy", "wb") as counter:
        tick()
        ticker = threading.Thread(target=keep_ticking)
        ticker.start()
        try:
            yield {"JOBCARD_HARDWARE_ROOT": str(root)}
        finally:
            stop.set()
            ticker.join()


def test_a_run_has_every_column_and_the_figures_of_its_card(user):
    with steady_meter(user.home / "root") as env:
        report = user.record(*MPIRUN, 2, "use_loops", "plain", 20, 100_000, env=env)
    assert user.run("jobcard", "acct").stdout.splitlines()[0].split() == JOB_HEADINGS.split()
    row, = text_rows(user)
    assert [row[name] for name in ("JOB-STEP", "USER", "APPLICATION", "POLICY", "NODES")] == [
        report["job"]["id"], pwd.getpwuid(user.home.stat().st_uid).pw_name, "use_loops", "MO", "1"]
    assert float(row["TIME(s)"]) == approx(report["job"]["elapsed_s"], abs=0.006)
    assert float(row["MPI%"]) == approx(report["mpi"]["percent"], abs=0.06)
    assert float(row["POWER(W)"]) == approx(WATTS, rel=0.05)
    assert float(row["ENERGY(J)"]) == approx(report["energy"]["joules"], abs=0.6)
    data, = csv_rows(user)
    assert float(data["node_joules"]) == approx(WATTS * report["job"]["elapsed_s"], rel=0.1)
    assert row["ENERGY-OF"] == "estimated part of " * (data["energy_is_estimate"] == "true") + "whole nodes"
    assert float(data["iteration_s"]) == approx(float(report["out"]), rel=0.1)


def test_the_part_of_a_shared_node_is_called_an_estimate(user):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("sharing a node takes two CPUs")
    with steady_meter(user.home / "root") as env:
        user.run("taskset", "-c", min(os.sched_getaffinity(0)), "jobcard", "run", "timeout", 1, "sha1sum", "/dev/zero",
                 env=env, status=124)
    row, = text_rows(user)
    assert row["ENERGY-OF"].startswith("estimated")
    assert 0 < float(row["ENERGY(J)"]) < 0.9 * WATTS * float(row["TIME(s)"])


def test_what_was_not_measured_is_not_zero(user):
    (user.home / "bare").mkdir()
    user.run("jobcard", "run", "--no-probe", "sleep", 0.1, env={"JOBCARD_HARDWARE_ROOT": "bare"})
    row, = text_rows(user)
    assert row["POLICY"] == "NP"
    assert {row[name] for name in ("POWER(W)", "GBS", "ENERGY(J)", "GFLOPS/W", "MPI%", "G-POW", "G-FREQ",
                                   "G-UTIL(G/MEM)")} == {"---"}
    assert column(csv_rows(user), "energy_joules") == [""]


def test_io_counts_reads_and_writes(user):
    user.run("jobcard", "run", "sh", "-c", "dd if=/dev/zero of=/dev/null bs=1M count=500; sleep 0.3")
    for view in [], ["-r"]:
        rows = csv_rows(user, *view)
        assert sum(float(row["io_mib_per_s"]) * float(row["elapsed_s"]) for row in rows) == approx(1000, rel=0.01)


def test_loops_have_a_row_every_ten_seconds(user):
    with steady_meter(user.home / "root") as env:
        period_s = float(user.run("jobcard", "run", *MPIRUN, 2, "use_loops", "nested", 120, 100_000, env=env).stdout)
    assert user.run("jobcard", "acct", "-r").stdout.splitlines()[0].split() == LOOP_HEADINGS.split()
    rows = text_rows(user, "-r")
    assert len(rows) == 2
    first, second = map(datetime.datetime.fromisoformat, column(rows, "DATE"))
    assert (second - first).total_seconds() == approx(10, abs=1)
    for row in rows:
        assert float(row["TIME(s)"]) == approx(period_s, rel=0.1)
        assert float(row["POWER(W)"]) == approx(WATTS, rel=0.05) and 0 <= float(row["MPI%"]) < 100


def test_choosing_runs(user):
    ids = [user.record(*command)["job"]["id"] for command in (["true"], ["sleep", 0], ["true"])]
    today = datetime.date.today()
    start = datetime.date.fromtimestamp(user.recordings()[0].stat().st_mtime - 60)
    day = datetime.timedelta(days=1)
    for arguments, expected in [([], [2, 1, 0]), (["-n", 2], [2, 1]), (["-a", "true"], [2, 0]),
                                (["-a", "sl*"], [1]), (["-a", "true", "-n", 1], [2]), (["-a", "tru"], []),
                                (["-j", f"{ids[0]},{ids[1]}"], [1, 0]), (["-s", start, "-e", today], [2, 1, 0]),
                                (["-s", today + day], []), (["-e", start - day], []), (["-s", "1hour"], [2, 1, 0])]:
        assert column(csv_rows(user, *arguments), "job") == [ids[index] for index in expected], arguments
    assert user.run("jobcard", "acct", "-a", "other").stdout == "No jobs.\n"


def test_times_bound_the_start_and_the_end(user):
    user.run("jobcard", "run", "sleep", 2.2)
    start = datetime.datetime.strptime(csv_rows(user)[0]["start"], "%Y-%m-%dT%H:%M:%SZ")
    for flag, after_s, listed in ("-s", 0, 1), ("-s", 1, 0), ("-e", 2, 0), ("-e", 60, 1):
        moment = (start + datetime.timedelta(seconds=after_s)).isoformat()
        assert len(csv_rows(user, flag, moment, env={"TZ": "UTC"})) == listed


def test_a_running_job_is_listed_as_far_as_it_has_come(user):
    running = user.start("jobcard", "run", "cat", stdin=-1)
    wait_for(lambda: [row for row in csv_rows(user) if float(row["elapsed_s"] or 0) > 0.2], 5)
    running.communicate("")


@pytest.fixture
def store(user):
    """In memory, since a disk may take a minute over ten thousand folders."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        os.chown(folder, user.home.stat().st_uid, -1)
        user.env["JOBCARD_DIR"] = folder
        yield Path(folder)


@pytest.mark.parametrize("kind", ["runs", "jobs"])
def test_few_of_ten_thousand_recordings_are_opened(user, store, kind):
    user.run("jobcard", "run", "sleep", 0)
    sample, = store.rglob("*.jobcard")
    for number in range(10_000):
        start = datetime.datetime(2020, 1, 1, tzinfo=datetime.timezone.utc) + datetime.timedelta(hours=number)
        run = start.strftime("%Y%m%d-%H%M%S-000000")
        # Slurm's numbers say nothing of when jobs ran.
        folder = store / (run if kind == "runs" else str(1 + number * 7919 % 10_000))
        folder.mkdir()
        os.link(sample, folder / f"{run}@node.jobcard")
        os.utime(folder, (start.timestamp(),) * 2)

    def opened(*arguments):
        result = user.run("strace", "-f", "--seccomp-bpf", "-e", "openat,execve", "jobcard", "acct", "-c", "-",
                          *arguments)
        assert result.stderr.count("execve(") == 1
        return (len(result.stdout.splitlines()) - 1, result.stderr.count('.jobcard"'),
                result.stderr.count("O_DIRECTORY"))

    rows, files, folders = opened()
    assert (rows, files) == (20, 20) and folders < 45
    assert column(csv_rows(user, "-n", 2), "job") == [sample.parent.name, folder.name]
    assert opened("-s", "2022-01-01")[:2] == (1, 1)
    assert opened("-e", "2019-12-30")[:2] == (0, 0)
    assert opened("-j", folder.name)[:2] == (1, 1)
    assert opened("-a", "sleep")[:2] == (20, 40)
    assert opened("-a", "other")[:2] == (0, 10_001)


def test_a_name_stays_text(user):
    name = '=1,"x"\033[2J'
    shutil.copy("/bin/true", user.home / name)
    user.run("jobcard", "run", f"./{name}")
    assert column(text_rows(user), "APPLICATION") == ['=1,"x"?[2J']
    assert user.run("jobcard", "acct", "-c", "out.csv").stdout == ""
    with open(user.home / "out.csv") as saved:
        assert column(csv.DictReader(saved), "application") == ['\'=1,"x"?[2J']


def test_a_bad_recording_hides_no_other(user):
    for _ in range(3):
        user.run("jobcard", "run", "true")
    foreign, cut, _ = user.recordings()
    foreign.write_text("something else")
    cut.write_bytes(cut.read_bytes()[:-30])
    result = user.run("jobcard", "acct", status=1)
    assert "is not a jobcard recording" in result.stderr and len(result.stdout.splitlines()) == 3
    assert user.recordings()[2].parent.name in column(csv_rows(user, "-r", status=1), "job")


@pytest.mark.parametrize("arguments, status, words", [
    ("-s 2024-13-01", 2, "-s: .* neither a date .* Write 2024"), ("-e yesterday", 2, "-e: .* Write 2024"),
    ("-s 2024-04-05 -e 2024-04-01", 2, "earlier .* Swap"), ("-n 0", 2, "-n: .* or 'all'"), ("-n x", 2, "-n: "),
    ("-j ../x", 2, "-j: .* Write 461334"), ("-j 1,", 2, "-j: "), ("-j 1.x", 2, "-j: "), ("-x", 2, "acct --help"),
    ("-j 77", 1, "77 has no recording .* lists"), ("-c no/where", 1, "cannot write no/where: No such .* Name"),
    ("-c /dev/full", 1, "No space left")])
def test_mistakes_name_cause_and_remedy(user, arguments, status, words):
    assert re.search(words, user.run("jobcard", "acct", *arguments.split(), status=status).stderr)


def test_a_slurm_job_has_its_script_and_its_steps(cluster):
    with steady_meter(cluster.home / "root") as env:
        job, out = cluster.finish("-N2 -n2 --mem=400 -J solver", f"""
export JOBCARD_HARDWARE_ROOT={env["JOBCARD_HARDWARE_ROOT"]}
jobcard start
srun -N1 -n1 sleep 3
sleep 2
eval "$(jobcard env)"
srun --mpi=pmix use_loops plain 40 100000
jobcard stop""")
    rows = text_rows(cluster, "-j", job)
    assert [(row["JOB-STEP"], row["USER"], row["APPLICATION"], row["POLICY"], row["NODES"]) for row in rows] == [
        (f"{job}-sb", "alice", "solver", "MO", "2"), (f"{job}-1", "alice", "solver", "NP", "1"),
        (f"{job}-2", "alice", "solver", "MO", "2")]
    for row, target in zip(rows, [job, f"{job}.1", f"{job}.2"]):
        report = cluster.report(target)
        assert float(row["POWER(W)"]) == approx(WATTS, rel=0.05)
        assert float(row["ENERGY(J)"]) == approx(report["energy"]["joules"], abs=0.6)
        assert float(row["TIME(s)"]) == approx(report["job"]["elapsed_s"], abs=2)

    nodes = text_rows(cluster, "-j", f"{job}.2,{job}.sb", "-l")
    assert [(row["JOB-STEP"], row["NODE"]) for row in nodes] == [
        (f"{job}-{step}", node) for step in ("sb", 2) for node in ("node1", "node2")]
    assert sum(map(float, column(nodes[2:], "ENERGY(J)"))) == approx(float(rows[2]["ENERGY(J)"]), abs=2)

    loops = csv_rows(cluster, "-j", f"{job}.2", "-r")
    assert [(row["step"], row["node"]) for row in loops] == [("2", "node1"), ("2", "node2")]
    assert list(map(float, column(loops, "iteration_s"))) == approx([float(out)] * 2, rel=0.1)
    assert len(csv_rows(cluster, "-a", "solver")) == 3
    assert "no recording of step 7" in cluster.run("jobcard", "acct", "-j", f"{job}.7", status=1).stderr


def test_steps_that_were_recorded_alone_and_arrays(cluster):
    job, _ = cluster.finish("-N2 -n2 --mem=100 --array=1-2", "srun jobcard run true; srun -N1 -n1 jobcard run sleep 0")
    rows = text_rows(cluster, "-j", job)
    assert sorted((row["JOB-STEP"], row["APPLICATION"], row["POLICY"], row["NODES"]) for row in rows) == [
        (f"{job}_{task}-{step}", name, "MO", nodes) for task in (1, 2)
        for step, name, nodes in ((0, "true", "2"), (1, "sleep", "1"))]
