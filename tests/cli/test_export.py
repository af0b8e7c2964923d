"""`jobcard export`, read back by pandas, promtool, Prometheus's own parser and a strict reader of Paraver's files."""
import io
import json
import os
import pty
import re
import resource
import shutil
import subprocess
import time
from collections import defaultdict
from pathlib import Path

import invented_jobs
import pandas
import pytest
from gpu_trees import GIB, advancing, mi250x_node, record
from paraver import Trace
from prometheus_client.openmetrics.parser import text_string_to_metric_families
from pytest import approx
from support import MIB, MPIRUN, wait_for
from test_gpus_captures import unpack

GATHER = "cgroup"
FORMATS = ["csv", "openmetrics", "paraver"]
RECORD = ["jobcard", "run", "--quiet", "--interval", "0.1"]
KEY = ["node", "run", "scope", "serial", "cpu", "metric", "time_s"]


def table(user, *arguments):
    rows = pandas.read_csv(io.StringIO(user.run("jobcard", "export", *arguments).stdout))
    assert not rows.duplicated(KEY).any()
    return rows


def pick(rows, scope, metric):
    return rows[(rows.scope == scope) & (rows.metric == metric)]


def trace(user, *arguments):
    user.run("jobcard", "export", *arguments, "--format", "paraver", "-o", "trace")
    return Trace(user.home / "trace")


def backfilled(user, *arguments):
    """For each name, the (labels, Unix time, value) that Prometheus's blocks give back."""
    text = user.run("jobcard", "export", *arguments, "--format", "openmetrics").stdout
    # Version 0.16 of that parser takes 1.9 for later than 2.1, so it gets whole numbers.
    whole = re.sub(r"(?m) (\d+)\.(\d{4})$", r" \1\2", text)
    written = sum(len(family.samples) for family in text_string_to_metric_families(whole))
    path, blocks = user.write("job.om", text), user.home / "blocks"
    subprocess.run(["promtool", "tsdb", "create-blocks-from", "openmetrics", path, blocks], check=True,
                   capture_output=True)
    (blocks / "wal").mkdir()
    dump = subprocess.check_output(["promtool", "tsdb", "dump", blocks], encoding="utf-8")
    shutil.rmtree(blocks)
    samples = defaultdict(list)
    for line in dump.splitlines():
        pairs, value, time_ms = line.rsplit(" ", 2)
        labels = {name: re.sub(r'\\(["\\])', r"\1", text)
                  for name, text in re.findall(r'(\w+)="((?:[^"\\]|\\.)*)"', pairs)}
        samples[labels.pop("__name__")].append((labels, int(time_ms) / 1000, float(value)))
    assert sum(map(len, samples.values())) == written
    return samples


def highest_by(samples, label):
    highest = {}
    for labels, _, value in samples:
        highest[labels[label]] = max(value, highest.get(labels[label], 0))
    return highest


def await_rows(user):
    """Until the running job has three more."""
    since = time.time()

    def has_them():
        result = user.run("jobcard", "export", status=None)
        return result.returncode == 0 and \
            (pick(pandas.read_csv(io.StringIO(result.stdout)), "job", "cpu_s").unix_s > since).sum() >= 3
    wait_for(has_them, 60, pause=0.2)


def record_held(user, *command):
    """The command prints a line, which is returned, and then waits for the end of its input."""
    job = user.start(*RECORD, *command, stdin=subprocess.PIPE)
    line = job.stdout.readline()
    await_rows(user)
    job.communicate(timeout=60)
    return line


def invent(user, nodes, minutes):
    (user.home / "job").mkdir()
    program = Path(os.environ.get("JOBCARD_BUILD", "build/release"), "bin/invent_recordings")
    subprocess.run([program, user.home / "job", str(nodes), str(minutes)], check=True)


def test_the_checker_accepts_ears_trace_and_refuses_broken_ones(user):
    stem = unpack(user, "paraver-ear-dgemm") / "dgemm"
    ear = Trace(stem)
    assert (ear.end, ear.threads, sum(map(len, ear.states.values()))) == (323_000_000, [8], 1)
    assert (13_000_000, 330616) in ear.events[1, 1, ear.type_of("CPI")]
    good = stem.with_suffix(".prv").read_text().rstrip("\n")
    for line in ("2:0:1:1:1:5:4:1", "2:0:1:1:9:323000000:4:1", "2:0:1:2:1:323000000:4:1", "2:0:1:1:1:323000001:4:1",
                 "2:0:1:1:1:323000000:999:1", "2:0:1:1:1:323000000:4:1.5"):
        stem.with_suffix(".prv").write_text(f"{good}\n{line}\n")
        with pytest.raises(AssertionError):
            Trace(stem)


def test_cpu_time_is_what_the_threads_say_of_themselves(user):
    began = time.time()
    used_s = json.loads(record_held(user, "python3", "-c", """
import json, sys, threading, time
used_s, done = {}, threading.Barrier(3)
def work(seconds):
    while time.thread_time() < seconds:
        pass
    used_s[threading.get_native_id()] = time.thread_time()
    done.wait()
    time.sleep(600)
for seconds in 0.2, 0.5:
    threading.Thread(target=work, args=[seconds], daemon=True).start()
done.wait()
print(json.dumps(used_s), flush=True)
sys.stdin.read()"""))
    ended = time.time()
    rows = table(user)
    threads = pick(rows, "thread", "cpu_s").query("tid != pid").groupby("tid").value.max()
    assert {str(int(tid)): value for tid, value in threads.items()} == approx(used_s, abs=0.1)
    assert set(rows.scope) >= {"job", "node", "cpu", "process", "thread"} and rows.value.dtype == float
    assert rows.unix_s.between(began - 1, ended + 1).all() and (rows.value.isna() != rows.text.isna()).all()
    assert pick(rows, "job", "cpu_s").value.iloc[-1] == approx(user.report()["cpu"]["used_s"])

    samples = backfilled(user)
    workers = [sample for sample in samples["jobcard_thread_cpu_seconds_total"] if sample[0]["tid"] in used_s]
    assert highest_by(workers, "tid") == approx(used_s, abs=0.1)
    assert all(began - 1 < unix_s < ended + 1 for _, unix_s, _ in workers)

    busy = pick(rows, "job", "busy_cpus").query("time_s > 0")
    percents = {end: value for _, end, value in trace(user).stretches("CPU busy [%]")}
    assert list(percents) == approx(list(busy.time_s))
    assert list(percents.values()) == approx(list(100 * busy.value / len(os.sched_getaffinity(0))), abs=1e-5)
    assert not (user.home / "trace.gpu.cfg").exists()


def test_memory(user):
    record_held(user, "python3", "-c", "import sys; held = b'x' * (100 << 20); print(flush=True); sys.stdin.read()")
    assert 100 < pick(table(user), "job", "memory_bytes")["max"].max() / MIB < 130
    assert 100 < max(value for _, _, value in backfilled(user)["jobcard_job_memory_max_bytes"]) / MIB < 130
    assert 100 < max(value for _, _, value in trace(user).stretches("Memory, highest [MB]")) * 1e6 / MIB < 130


def test_mpi_time_is_what_the_ranks_say(user):
    out = user.run(*RECORD, *MPIRUN, 2, "use_openmpi", "late", 700).stdout
    waited_s = {int(rank): float(seconds) for rank, seconds, _ in map(str.split, out.splitlines())}
    rows = table(user)
    mpi_s, span_s = (pick(rows, "rank", metric).groupby("rank").value.last() for metric in ("mpi_s", "span_s"))
    # The ranks do not time their first barrier, which is long on a busy machine.
    assert mpi_s[1] > waited_s[1] / 2 and span_s[0] - mpi_s[0] > 0.65
    assert list(mpi_s) == approx([rank["mpi_s"] for rank in user.report()["mpi"]["ranks"]], abs=1e-3)


def test_gpus(user):
    with advancing(*mi250x_node(user.home / "root")):
        gpus = record(user, seconds=1)["gpus"]
    # In PCI order, which is not ROCm's.
    busy = [30, 40, 70, 80, 10, 20, 50, 60]
    busy = {gpu["index"]: percent for gpu, percent in zip(sorted(gpus, key=lambda gpu: gpu["address"]), busy)}
    rows = table(user)
    assert dict(pick(rows, "gpu", "utilization_percent").groupby("gpu").value.median()) == approx(busy, abs=4)
    assert set(pick(rows, "gpu", "memory_used_bytes").value) == {16 * GIB}
    assert set(pick(rows, "gpu", "clock_mhz").value) == {1700}
    assert set(pick(rows, "gpu", "source").text) == {"amdgpu"}
    assert pick(rows, "gpu", "tensor_activity_percent").empty

    samples = backfilled(user)
    for name, truth in ("clock_hertz", 1.7e9), ("temperature_celsius", 60), ("voltage_volts", 0.818):
        assert highest_by(samples[f"jobcard_gpu_{name}"], "gpu") == {str(index): truth for index in busy}
    assert {labels["address"] for labels, _, _ in samples["jobcard_gpu_info"]} == {gpu["address"] for gpu in gpus}

    paraver = trace(user)
    for thread, name in enumerate(paraver.rows["THREAD"], 1):
        values = pandas.Series([value for _, _, value in paraver.stretches("GPU busy [%]", 1, thread)])
        assert values.median() == approx(busy.pop(int(name.split(" GPU ")[1])), abs=4)
        assert {value for _, _, value in paraver.stretches("GPU memory [%]", 1, thread)} == {25}
    assert not busy
    assert paraver.windows(user.home / "trace.gpu.cfg")["GPU busy [%]"] == "thread"
    assert paraver.windows(user.home / "trace.cpu.cfg")["CPU busy [%]"] == "task"


@pytest.mark.parametrize("name, in_csv, as_label", [
    (b'=1+1,"a"\\', "'=1+1,\"a\"\\", '=1+1,"a"\\'),
    (b"a\nVALUES\r\xff\x1b} 1", "a?VALUES???} 1", "a?VALUES???} 1"),
    ("#计算:é".encode(), "#计算:é", "#计算:é")])
def test_names_stay_text(user, name, in_csv, as_label):
    program = os.fsencode(user.home) + b"/" + name
    shutil.copy(b"/bin/sh", program)
    record_held(user, program, "-c", "echo; read -r _")
    user.env["LANG"] = "C"
    assert in_csv in set(pick(table(user), "thread", "cpu_s").name)
    samples = backfilled(user)
    assert as_label in highest_by(samples["jobcard_thread_cpu_seconds_total"], "name")
    assert set(highest_by(samples["jobcard_job_info"], "name")) == {as_label}
    assert trace(user).rows["APPL"] == [f"{user.report()['job']['id']} {as_label}"]


def test_a_time_without_samples_is_a_gap(user):
    job = user.start(*RECORD, "sh", "-c", "read -r _", stdin=subprocess.PIPE)
    await_rows(user)
    collector = user.pid_of("jobcard-collect")
    user.run("sh", "-c", f"kill -STOP {collector}; sleep 8; kill -CONT {collector}")
    await_rows(user)
    job.communicate("\n", timeout=60)
    assert pick(table(user), "job", "cpu_s").time_s.diff().max() > 7.5
    paraver = trace(user)
    stretches = paraver.stretches("CPU busy [%]")
    assert max(after[0] - before[1] for before, after in zip(stretches, stretches[1:])) > 5
    assert len(paraver.states[1]) > 1


def test_many_nodes_with_few_open_files(user):
    invent(user, 60, 1)
    limited = ["sh", "-c", 'ulimit -n 16; exec jobcard export job "$@"', "sh"]
    user.run(*limited, "-o", "trace.prv")
    paraver = Trace(user.home / "trace")
    assert paraver.rows["TASK"] == [f"node{number}" for number in range(1, 61)] and paraver.threads == [8] * 60
    assert all(paraver.states[task] == [(0, 60_000_000)] for task in range(1, 61))
    assert sorted(path.name for path in user.home.iterdir()) \
        == ["job", "trace.cpu.cfg", "trace.gpu.cfg", "trace.pcf", "trace.prv", "trace.row"]


def test_openmetrics_that_is_sorted_in_several_runs(user):
    invent(user, 2, 3)
    user.run("jobcard", "export", "job", "-o", "job.om")
    series = defaultdict(list)
    *lines, end = (user.home / "job.om").read_text().splitlines()
    assert end == "# EOF" and len(lines) > 300_000
    last = family = None
    for line in lines:
        if line.startswith("# TYPE"):
            family = line.split()[2]
        elif not line.startswith("#"):
            name, value, unix_s = line.rsplit(" ", 2)
            assert name.startswith(family) and (name == last or name not in series)
            assert not series[name] or series[name][-1][0] < float(unix_s)
            series[last := name].append((float(unix_s), float(value)))
    totals = [points for name, points in series.items() if name.startswith("jobcard_job_cpu_seconds_total")]
    # 128 threads are always busy.
    assert [points[-1][1] for points in totals] == [128 * 180] * 2
    assert all(cpu_s == 128 * int(unix_s) for points in totals for unix_s, cpu_s in points)


@pytest.mark.parametrize("kind", ["csv", "openmetrics"])
def test_a_long_job_in_little_memory(user, kind):
    invent(user, 1, 90)
    result = user.run("sh", "-c", f"ulimit -d 40000; jobcard export job --format {kind} | wc -c")
    assert result.stderr == "" and int(result.stdout) > 80e6


def test_progress_on_a_terminal(user):
    invent(user, 2, 1)
    ours, theirs = pty.openpty()
    job = user.start("jobcard", "export", "job", stderr=theirs)
    os.close(theirs)
    job.stdout.readline()
    time.sleep(0.6)  # The full pipe holds it up.
    job.communicate(timeout=60)
    assert re.match(rb"\rReading the series, percent: \d+ of 100", os.read(ours, 4096)) and job.returncode == 0
    os.close(ours)


@pytest.mark.parametrize("kind", FORMATS)
def test_whole_or_not_at_all(user, kind):
    invent(user, 1, 1)
    user.run("sh", "-c", "echo old >out.prv")
    result = user.run("jobcard", "export", "job", "--format", kind, "-o", "out.prv", status=1,
                      before=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)))
    assert "cannot write out.prv: File too large" in result.stderr
    assert sorted(path.name for path in user.home.iterdir()) == ["job", "out.prv"]
    assert (user.home / "out.prv").read_text() == "old\n"


def test_mistakes(user):
    invent(user, 2, 3)
    for words, status, message in [
            (["--format", "xml"], 2, "csv,paraver,openmetrics"), (["--format", "paraver"], 2, "Give one with -o"),
            (["--format", "paraver", "-o", "job"], 2, "Give one with -o"), (["-o", "no/x.csv"], 1, "cannot write no/x"),
            (["--mark", "nothing"], 1, "nothing"), (["--format", "openmetrics"], 1, "Set TMPDIR")]:
        result = user.run("jobcard", "export", "job", *words, status=status, env={"TMPDIR": str(user.home / "no")})
        assert message in result.stderr and result.stdout == ""


@pytest.mark.parametrize("kind", FORMATS)
def test_a_job_known_only_from_accounting(user, kind):
    slurm = invented_jobs.slurm(user, invented_jobs.job(7))
    result = user.run("jobcard", "export", 7, "--format", kind, "-o", "out", env=slurm, status=1)
    assert "job 7 has no series to export: it was not recorded" in result.stderr and not list(user.home.glob("out*"))


def test_steps_and_marks_of_a_slurm_job(cluster):
    mark = '=a "b":c'
    job, _ = cluster.finish("-N2 -n2 --mem=200", f"""jobcard start --interval 0.1
srun use_cpu threads 1 10 first
jobcard mark '{mark}'
srun use_cpu threads 1 10 second
jobcard mark --end
sleep 0.5
jobcard stop""")

    def exported(*words):
        return pandas.read_csv(io.StringIO(cluster.run("jobcard", "export", *words).stdout))

    whole = exported(job)
    assert set(whole.node) == {"node1", "node2"} and {"first", "second"} <= set(whole.name)
    step = pick(whole, "thread", "step").query("name == 'second'").text.iloc[0]
    for part in exported(job, "--mark", mark), exported(f"{job}.{int(step)}"):
        assert "second" in set(part.name) and "first" not in set(part.name)
        assert 0 <= part.time_s.min() and part.unix_s.max() < whole.unix_s.max()
        assert set(part.unix_s) < set(whole.unix_s)
    assert "bash" not in set(part.name)

    cluster.run("jobcard", "export", job, "-o", "trace.prv")
    paraver = Trace(cluster.home / "trace")
    marks = paraver.type_of("Mark")
    assert paraver.rows["TASK"] == ["node1", "node2"] and paraver.value_names[marks] == {0: "End", 1: mark}
    [(began_us, one), (ended_us, zero)] = paraver.events[1, 1, marks]
    assert (one, zero) == (1, 0)
    assert began_us / 1e6 < whole.query("name == 'second' and node == 'node1'").time_s.min() < ended_us / 1e6
    assert {"Mark", "Step"} < set(paraver.windows(cluster.home / "trace.cpu.cfg"))
