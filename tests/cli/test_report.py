"""Finding a run, the views of it, settings and doctor."""
import csv
import io
import os
import re
import shlex
import stat

import pytest
from pytest import approx
from support import MPIRUN, cards, messages, wait_for

FIXED_KEYS = {
    "job": "id name state elapsed_s nodes partial", "cpu": "used_s", "memory": "peak_bytes", "energy": "joules source",
    "efficiency": "cpu_percent memory_percent time_percent gpu_percent", "mpi": "percent load_balance ranks functions",
    "suggested": "cpus gpus memory_bytes time_s"}


def shape(report):
    return {key: sorted(value) if isinstance(value, dict) else type(value) for key, value in report.items()}


def test_every_key_is_always_there_and_unknown_is_null(user):
    user.run("jobcard", "run", "sleep", 0.1)
    report = user.report()
    empty = user.report(user.write("empty.jobcard", ""))
    assert shape(report) == shape(empty)
    assert report["schema"] == 1 and report["gpus"] == report["regions"] == report["findings"] == []
    for section, keys in FIXED_KEYS.items():
        assert set(keys.split()) <= set(report[section])
    assert {"node", "pid", "tid", "role", "cpu_s", "cpus_allowed"} <= set(report["threads"][0])
    assert set(report["efficiency"].values()) == {None}
    assert {value for section in ("cpu", "memory", "io") for value in empty[section].values()} == {None}
    assert user.run("jobcard", "report", "empty.jobcard").stdout.count("unknown: no sample was recorded") == 2


def test_one_figure_in_every_view(user):
    report = user.record("--cpus", 4, "--mem", 400, "--time", "0:10", "use_memory", "hold", 100, 1000)
    assert report["requested"] == {"cpus": 4, "gpus": None, "memory_bytes": 400 << 20, "time_s": 10}
    assert report["efficiency"]["time_percent"] == approx(10 * report["job"]["elapsed_s"], rel=1e-4)
    text = user.run("jobcard", "report").stdout
    assert text in report["card"]
    for label, key in ("CPU busy", "cpu_percent"), ("Memory", "memory_percent"), ("Time", "time_percent"):
        assert float(re.search(label + r" +[#.]{10} +(\d+)%", text)[1]) == approx(report["efficiency"][key], abs=0.5)
    [row] = csv.DictReader(io.StringIO(user.run("jobcard", "report", "--format", "csv").stdout))
    for name in "cpu.used_s", "memory.peak_bytes", "efficiency.memory_percent", "job.elapsed_s":
        section, key = name.split(".")
        assert float(row[name]) == report[section][key]
    assert (row["job.id"], row["energy.joules"]) == (report["job"]["id"], "")


def test_the_latest_run_an_id_a_folder_and_a_file(user):
    ids = [user.record(name)["job"]["id"] for name in ("true", "pwd", "id")]
    assert user.report()["job"]["name"] == "id"
    assert user.report(ids[1])["job"]["name"] == "pwd"
    assert user.report(user.recordings()[0])["job"]["name"] == "true"
    assert user.recordings()[0].parent == user.home / ".local/share/jobcard" / ids[0]
    for name in "true", "pwd":
        card = user.run("jobcard", "run", "--output", "it's new/run", name).stderr
    assert len(list((user.home / "it's new/run").iterdir())) == 2
    assert "| pwd |" in user.run(*shlex.split(card.partition("Details: ")[2])).stdout


def test_marks_under_run(user):
    script = "for i in 1 2; do jobcard mark a; use_cpu spin 200; jobcard mark 'b c'; use_memory hold 100 400; done"
    report = user.record("sh", "-c", script + "; jobcard mark --end; use_cpu spin 300")
    assert [mark["id"] for mark in report["marks"]] == ["a", "b c"]
    first, second = user.report("--mark", "a"), user.report("--mark", "b c")
    assert first["cpu"]["used_s"] == report["marks"][0]["cpu_s"] == approx(0.4, abs=0.05)
    assert first["memory"]["peak_bytes"] < 5e6 and second["memory"]["peak_bytes"] == approx(100 << 20, rel=0.05)
    assert "no mark 'd'" in user.run("jobcard", "report", "--mark", "d", status=1).stderr


def test_a_run_that_is_still_going(user):
    process = user.start("jobcard", "run", "sh", "-c", "sleep 1.2; use_cpu spin 300; exec cat", stdin=-1)
    user.pid_of("cat")
    report = user.report()
    assert (report["job"]["state"], report["job"]["partial"], report["job"]["exit_code"]) == ("RUNNING", False, None)
    assert report["cpu"]["used_s"] == approx(0.3, abs=0.03)
    assert "cat" in [thread["name"] for thread in report["threads"]]
    elsewhere = user.run(*user.in_namespaces("--net"), "jobcard", "report").stdout
    assert "RUNNING for" in elsewhere
    process.communicate("", timeout=20)
    assert user.report()["job"]["state"] == "COMPLETED"


@pytest.mark.parametrize("arguments, status, words", [
    ("report", 1, "no recording in"), ("report x12", 1, "no recording 'x12'"),
    ("report --format xml", 2, "text,json,csv"), ("frobnicate", 2, "frobnicate"), ("run", 125, "no command"),
    ("run --", 125, "no command"), ("run --bogus touch ran", 125, "--bogus"),
    ("run --mem 1.5G touch ran", 125, "such as 1500M"), ("run --time 2h touch ran", 125, "HH:MM:SS"),
    ("run --cpus 0 touch ran", 125, "from 1 up"), ("run --interval 0 touch ran", 125, "0.01 to 3600"),
    ("run --interval nan touch ran", 125, "0.01 to 3600"), ("start", 1, "not a Slurm job"),
    ("stop", 1, "not a Slurm job"), ("mark", 2, "a name or --end"), ("mark solve", 0, "nothing is being recorded"),
    ("start --launcher pdsh --hosts a;b", 2, "not a list of hosts"), ("history 3fortnights", 2, "3hours or 30days"),
    ("history --state done", 2, "not a job's state"), ("submit missing.sh", 1, "cannot read missing.sh")])
def test_a_mistake_gets_one_clear_line(user, arguments, status, words):
    [line] = user.run("jobcard", *arguments.split(), status=status).stderr.splitlines()
    assert words in line
    assert not (user.home / "ran").exists()


@pytest.mark.parametrize("command", ["", *"run start stop mark submit report queue history doctor".split()])
def test_help(user, command):
    text = user.run("jobcard", *command.split(), "--help").stdout
    assert "Usage" in text and max(map(len, text.splitlines())) <= 80


def test_a_report_that_cannot_be_written_fails(user):
    user.run("jobcard", "run", "true")
    assert "No space left" in user.run("sh", "-c", "jobcard report >/dev/full", status=1).stderr


@pytest.mark.parametrize("name", [b"\x1b[2J\x07\r\xc2\x9b", b'=1+1,"x"', b"\xff\xfe", "計算計算計".encode(), b"w" * 90])
def test_names_stay_text_and_the_page_stays_80_columns(user, name):
    os.symlink(user.prefix / "bin/use_cpu", os.fsencode(user.home) + b"/" + name)
    report = user.record(b"./" + name, "threads", 2, 50, name)
    assert report["job"]["name"] == name.decode(errors="replace")
    table = user.run("jobcard", "report", "--threads", "--format", "csv").stdout
    text = user.run("jobcard", "report", "--threads").stdout + report["card"]
    assert (text + table).replace("\n", "").isprintable()
    assert max(len(line) + line.count("計") + line.count("算") for line in text.splitlines()) <= 80
    rows = list(csv.DictReader(io.StringIO(table)))
    assert [int(row["tid"]) for row in rows] == [thread["tid"] for thread in report["threads"]]
    if name.startswith(b"="):
        assert rows[0]["name"] == "'" + name.decode()
    assert user.run("jobcard", "report", "--threads", env={"LANG": "C"}).stdout.isascii()


def test_a_thousand_threads_fold_and_the_busy_one_stands_out(user):
    user.record("sh", "-c", "use_cpu sleeping 1000 2200 & use_cpu threads 1 1200 hot; wait")
    text = user.run("jobcard", "report", "--threads").stdout
    assert len(text.splitlines()) < 60
    # Those that had to wait for a CPU when they began get a row of their own.
    idle = re.findall(r"^ +(?:(\d+)x|\d+) +use_cpu +Other +0%", text, re.M)
    assert sum(int(count or 1) for count in idle) == 1000 and len(idle) <= 6
    assert re.search(r"^ +\d+ +hot +Other +[1-9]\d+%", text, re.M)


def test_recordings_are_private_and_hold_no_arguments(user):
    user.run("jobcard", "run", "sh", "-c", "sleep 0.2", "argument-secret", env={"TOKEN": "variable-secret"},
             before=lambda: os.umask(0))
    [path] = user.recordings()
    assert [stat.S_IMODE(item.stat().st_mode) for item in (path, *path.parents[:2])] == [0o600, 0o700, 0o700]
    assert b"secret" not in path.read_bytes()
    assert "secret" not in user.run("jobcard", "report", "--format", "json").stdout


def traced_calls(user, ranks, seconds):
    """With every lock failing: the system calls that a run under mpirun makes on its recording."""
    name = f"ranks{ranks}"
    trace = ["strace", "-ff", "-y", "-o", f"{name}.trace", "-e", "inject=flock:error=ENOLCK"]
    err = user.run(*MPIRUN, ranks, *trace, "jobcard", "run", "--output", name, "sleep", seconds).stderr
    assert (len(cards(err)), messages(err), user.report(name)["job"]["ranks"]) == (1, [], ranks)
    assert len(list((user.home / name).iterdir())) == 1
    calls = [line for path in user.home.glob(f"{name}.trace.*") for line in path.read_text().splitlines()]
    assert not [call for call in calls if call.startswith("socket(") and "AF_UNIX" not in call]
    return [call.partition("(")[0] for call in calls if re.match(r"\w+\([^\"]*\.jobcard>", call)]


def test_the_file_is_only_appended_to_and_calls_do_not_grow_with_ranks_or_samples(user):
    for calls in traced_calls(user, 2, 2), traced_calls(user, 6, 5):
        assert set(calls) == {"write", "fdatasync", "close"}
        # The GPU reader closes the copy that it inherits.
        assert calls.count("close") <= 2 and len(calls) - calls.count("close") <= 5


def test_many_writers_beside_a_reader(user):
    runs = [user.start("jobcard", "run", "--output", "all", "use_cpu", "spin", 100) for _ in range(8)]
    wait_for(user.recordings)
    while any(run.poll() is None for run in runs):
        assert user.report("all")["job"]["state"] in ("RUNNING", "COMPLETED", "UNKNOWN")
    assert [user.report(path)["cpu"]["used_s"] for path in user.recordings()] == [approx(0.1, abs=0.01)] * 8


def test_flags_then_variables_then_the_users_file_then_the_sites(user):
    def interval(*flags, **env):
        return user.record(*flags, "true", env=env)["overhead"]["interval_s"]

    assert interval() == 1
    user.write("site.toml", 'interval = 2\nquiet = true\ndir = "~/site"\n')
    assert interval() == 2
    user.write(".config/jobcard/config.toml", b"\xef\xbb\xbf# Mine\r\ninterval = 0.5\r\n")
    assert interval() == 0.5
    assert interval(JOBCARD_INTERVAL="4") == 4
    assert interval("--interval", 5, JOBCARD_INTERVAL="4") == 5
    assert len(list((user.home / "site").iterdir())) == 4
    assert user.run("jobcard", "run", "true", env={"JOBCARD_DIR": "mine"}).stderr == ""
    assert len(list((user.home / "mine").iterdir())) == 1


@pytest.mark.parametrize("content, words", [
    ("quiet = true\ninterval = fast", "line 2"), ("intervall = 2", "no such setting"),
    ("interval = -1", "0.01 to 3600"), ("[jobcard]\ninterval = 2", "outside any [table]"),
    ("interval = [1]", "single value"), ("interval = 2".encode("utf-16"), "UTF-8")])
def test_a_bad_setting_is_named_and_the_job_runs(user, content, words):
    user.write("site.toml", content)
    result = user.run("jobcard", "run", "echo", "ran")
    [warning] = messages(result.stderr)
    assert "site.toml" in warning and words in warning and result.stdout == "ran\n"


def doctor_rows(text):
    return {name: (status, " ".join(detail.split())) for name, status, detail
            in re.findall(r"^  (\S.*?) +((?:un)?available) +(.*(?:\n   .*)*)", text, re.M)}


def test_doctor(user):
    text = user.run("jobcard", "doctor", env={"JOBCARD_DIR": "/proc/x"}).stdout
    rows = doctor_rows(text)
    assert max(map(len, text.splitlines())) <= 80
    assert {rows[name][0] for name in ("threads", "topology", "network", "process memory")} == {"available"}
    assert f"hardware threads: {os.cpu_count()}," in rows["topology"][1]
    assert rows["recordings"][0] == "unavailable" and "JOBCARD_DIR" in rows["recordings"][1]


@pytest.mark.parametrize("source, path, key", [
    ("load", "/proc/loadavg", "load"), ("node memory", "/proc/meminfo", "memory_total_bytes"),
    ("pressure", "/proc/pressure/cpu", "cpu_pressure_s"), ("network", None, "sent_bytes")])
def test_a_source_that_is_taken_away_is_unknown_with_its_cause(user, source, path, key):
    hide = f"[ ! -e {path} ] || mount --bind /dev/null {path}" if path else "export JOBCARD_HARDWARE_ROOT=/nowhere"
    script = f"{hide}; jobcard doctor; jobcard run sleep 0.1"
    status, cause = doctor_rows(user.run(*user.in_namespaces("--mount"), "sh", "-c", script).stdout)[source]
    assert status == "unavailable" and (path or "/nowhere") in cause
    report = user.report()
    assert report["nodes"][0][key] in (None, {"mean": None, "max": None})
    assert {"source": source, "cause": cause, "node": os.uname().nodename} in report["not_measured"]
    assert report["cpu"]["used_s"] > 0


def test_network_bytes_count_once(user):
    table = "Inter-| Receive | Transmit\n face |bytes\n" + "".join(
        f"{name:>6}: {{0}} 0 0 0 0 0 0 0 {{1}} 0 0 0 0 0 0 0\n" for name in ("lo", "eth0", "eth1", "bond0"))
    user.write("root/proc/net/dev", table.format(1000, 5000), 0o666)
    user.write("later", table.format(1300, 5070))
    for name in "eth0", "eth1":
        user.write(f"root/sys/class/net/{name}/device/vendor", "")
        user.write(f"root/sys/class/net/{name}/master/mtu", "")
    node = user.record("sh", "-c", "sleep 0.7; cat later >root/proc/net/dev",
                       env={"JOBCARD_HARDWARE_ROOT": "root"})["nodes"][0]
    assert (node["received_bytes"], node["sent_bytes"]) == (600, 140)
