"""Saved sacct dumps, and what takes a stand-in for Slurm: other releases, sites' comments, many jobs."""
import base64
import csv
import gzip
import io
import json
import random
import time
from pathlib import Path

import pytest
from pytest import approx
from support import MIB, messages

DATA = Path(__file__).parent / "data"
with open(DATA / "sacct-cases/expected.tsv") as table:
    EXPECTED = list(csv.DictReader(table, delimiter="\t"))
CASES = sorted({row["case"] for row in EXPECTED})


def case(name):
    return (DATA / f"sacct-cases/{name}.txt").read_text()


def history(user, dump, *arguments):
    result = user.run("jobcard", "history", "--from", user.write("dump", dump), "--format", "json", *arguments)
    return json.loads(result.stdout), result.stderr.splitlines()


def shuffled(text):
    rows = [line.replace(" | ", "\0").split("|") for line in text.splitlines()]
    order = random.Random(1).sample(range(len(rows[0])), len(rows[0]))
    return "".join("|".join(row[column] for column in order) + "\n" for row in rows).replace("\0", " | ")


def through_a_spreadsheet(text):
    saved = io.StringIO()
    csv.writer(saved).writerows(line.replace(" | ", " / ").split("|") for line in text.splitlines())
    return saved.getvalue()


WAYS_TO_SAVE = {
    "as it is": lambda text: text,
    "-p": lambda text: text.replace("\n", "|\n"),
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "prompt and blank lines": lambda text: "me@login:~$ sacct -P -o JobID,State\n\n" + text.replace("\n", "\n\n"),
    "no last newline": str.rstrip,
    "lower-case header": lambda text: text.split("\n")[0].lower() + text[text.index("\n"):],
    "columns shuffled": shuffled,
    "spreadsheet": through_a_spreadsheet,
    **{f"delimiter {mark!r}": lambda text, mark=mark: text.replace("|", mark)
       for mark in (";", "\t", ",", "\x1f", "^|^")},
}


@pytest.mark.parametrize("way", WAYS_TO_SAVE)
def test_every_expected_answer(user, way):
    for name in CASES:
        jobs, warnings = history(user, WAYS_TO_SAVE[way](case(name)))
        rows = [row for row in EXPECTED if row["case"] == name]
        assert ([(job["job"]["id"], job["job"]["state"]) for job in jobs], warnings) \
            == ([(row["job"], row["state"]) for row in rows], []), name
        for job, row in zip(jobs, rows):
            for figure in "cpu", "memory", "time":
                answer = row[f"{figure}_efficiency_percent"]
                assert job["efficiency"][f"{figure}_percent"] \
                    == (None if answer == "unknown" else approx(float(answer), abs=0.1)), (name, figure)


def test_dumps_put_one_after_another(user):
    jobs, warnings = history(user, "".join(map(case, CASES)))
    assert (len(jobs), warnings) == (len(EXPECTED), [])


@pytest.mark.parametrize("name", ["sacct-22.05.txt", "sacct-22.05-noconvert.txt"])
def test_real_output(user, name):
    listed, warnings = history(user, (DATA / name).read_text())
    jobs = {job["job"]["id"]: job for job in listed}
    assert (len(jobs), warnings, jobs["7"]["job"]["name"]) == (22, [], "a|b résumé 計算")
    assert jobs["2"]["efficiency"]["memory_percent"] == approx(100 * 214880256 / (800 * MIB), abs=0.01)
    assert [jobs[job]["efficiency"]["memory_percent"] for job in ("4", "19")] == [100, 100]
    assert (jobs["6"]["job"]["signal"], jobs["8"]["requested"]["gpus"]) == ("SIGSEGV", 2)
    assert (jobs["9+1"]["requested"]["cpus"], jobs["20"]["cpu"]["used_s"]) == (2, None)


def test_free_text_never_changes_a_figure(user):
    chance = random.Random(1)
    whole, _ = history(user, case("pipe-in-job-name"))

    def noise():
        return "".join(chance.choice(["|", "\n", "a", " ", "0", ":", '"', "\x1b[m", "é"])
                       for _ in range(chance.randrange(9)))

    for _ in range(40):
        dump = case("pipe-in-job-name").replace("zcat reads.gz | sort | uniq", noise())
        jobs, warnings = history(user, dump)
        assert ([job["efficiency"] for job in jobs], warnings) == ([job["efficiency"] for job in whole], []), dump
        assert user.run("jobcard", "history", "--from", "dump").stdout.replace("\n", "").isprintable()


def test_rows_that_cannot_be_read_are_named(user):
    lines = case("duration-formats").splitlines()
    lines[3] = lines[3].replace("00:45:00", "45 min")
    lines[5:5] = ["medium|COMPLETED|01:2"]
    jobs, warnings = history(user, "\n".join(lines + ["a|b|c|d|e|f|g|h|i|j|k", "me@login:~$"]))
    assert [job["efficiency"]["cpu_percent"] for job in jobs] == [83, None, 90]
    assert [warning.split(": ")[2][:7] for warning in warnings] == ["line 4", "line 6 ", "line 9 ", "line 10"]
    assert "Elapsed '45 min'" in warnings[0]


@pytest.mark.parametrize("content, cause", [
    ("JobID    State\n-------- -----\n1        FAILED\n", "table for people"), ("1|COMPLETED\n", "--noheader"),
    ("JobID|State\n1|FAILED\n".encode("utf-16"), "UTF-16"), ("", "is empty")],
    ids=["table", "no header", "UTF-16", "empty"])
def test_a_file_that_is_no_dump(user, content, cause):
    [line] = user.run("jobcard", "history", "--from", user.write("dump", content), status=1).stderr.splitlines()
    assert cause in line


HEADER = ("JobID|JobName|State|Elapsed|NNodes|AllocCPUS|NTasks|AllocTRES|TotalCPU|MaxRSS|TRESUsageInTot|"
          "Comment|AdminComment\n")


def one_job(user, resources="", usage="", comment="", admin_comment="", nodes=1, more=""):
    [job], warnings = history(user, HEADER + (
        f"1|a|COMPLETED|01:00:00|{nodes}|4||cpu=4,{resources}mem=8G|01:00:00|||{comment}|{admin_comment}\n"
        f"1.batch|batch|COMPLETED|01:00:00|1|4|1||01:00:00|1G|{usage}||\n{more}"))
    assert not warnings
    return job


@pytest.mark.parametrize("gpus", ["gres/gpu=4,", "gres/gpu:a100=3,gres/gpu:v100=1,", "gres/gpu:a100=4,gres/gpu=4,"])
def test_gpus_count_once_and_their_use_is_divided(user, gpus):
    job = one_job(user, gpus, "gres/gpumem=15114M,gres/gpuutil=380")
    assert (job["efficiency"]["gpu_percent"], job["gpu"]["memory_peak_bytes"]) == (95, 15114 * MIB)
    assert one_job(user, gpus)["efficiency"]["gpu_percent"] is None


def test_aaltos_comment(user):
    job = one_job(user, comment='{"gpu_util": 99.0, "gpu_mem_max": 1279.0, "gpu_power": 204.26, "ncpu": 1, "ngpu": 1}')
    assert (job["efficiency"]["gpu_percent"], job["gpu"]["memory_peak_bytes"], job["gpu"]["power_w"]) \
        == (99, 1279 * MIB, 204.26)


def test_jobstats_comment(user):
    node = {"cpus": 4, "total_time": 7200, "total_memory": 8 << 30, "used_memory": 2 << 30,
            "gpu_utilization": {"0": 80, "3": 20}, "gpu_used_memory": {"0": 10, "3": 5},
            "gpu_total_memory": {"0": 40, "3": 40}}
    packed = base64.b64encode(gzip.compress(json.dumps({"gpus": 2, "nodes": {"g1": node}}).encode())).decode()
    job = one_job(user, admin_comment="JS1:" + packed)
    assert job["efficiency"] == {"cpu_percent": 50, "memory_percent": 25, "time_percent": None, "gpu_percent": 50}
    assert [(gpu["node"], gpu["index"], gpu["utilization_percent"]["mean"], gpu["memory_percent"]["max"])
            for gpu in job["gpus"]] == [("g1", 0, 80, 25), ("g1", 3, 20, 12.5)]
    for broken in "Short", "None", packed[:60], base64.b64encode(gzip.compress(b"[1]")).decode():
        assert one_job(user, admin_comment="JS1:" + broken)["efficiency"] == one_job(user)["efficiency"]


def test_what_accounting_cannot_tell_is_said(user):
    assert "only 1 of 20 nodes" in one_job(user, nodes=20)["notes"][0]
    assert "page cache" in one_job(user, usage="mem=8G")["notes"][0]
    assert "upper bound" in one_job(user, more="1.0|a|COMPLETED|01:00:00|1|4|4||00:00:00|1G|||\n")["notes"][0]
    [job], _ = history(user, "\n".join(line for line in case("multi-task-step").splitlines() if "410001." not in line))
    assert (job["efficiency"]["cpu_percent"], job["efficiency"]["memory_percent"]) == (None, None)
    [job], _ = history(user, case("timeout-with-cancelled-batch"))
    assert "one busy thread on each core" in job["notes"][0]
    assert job["cpu"]["unused_core_hours"] == approx(2.027, abs=0.001)


def test_our_step_is_hidden_and_a_users_of_the_same_name_is_not(user):
    job = one_job(user, more="1.0|jobcard|CANCELLED|01:00:00|1|4|1||00:02.000|4M|||\n"
                             "1.1|jobcard|COMPLETED|01:00:00|1|4|1||30:00.000|4M|||\n")
    assert ([step["id"] for step in job["steps"]], job["cpu"]["used_s"]) == (["batch", "1"], 3598)


def test_filters_on_a_dump(user):
    dump = case("array-with-pending-range") + case("timeout-with-cancelled-batch")
    whole, _ = history(user, dump)
    assert history(user, dump, "--state", "to,Failed")[0] == [whole[1], whole[3]]
    assert history(user, dump, "--since", "2025-03-11T09:00", "--name", "ann*", "--user", "user1")[0] == [whole[3]]
    assert history(user, dump, "--user", "user2")[0] == history(user, dump, "--until", "2025-03-10")[0] == []
    rows = csv.DictReader(io.StringIO(user.run("jobcard", "history", "--from", "dump", "--format", "csv").stdout))
    assert [row["job.id"] for row in rows] == [job["job"]["id"] for job in whole]


def stand_in(user, name, script):
    user.write(f"bin/{name}", f'#!/bin/sh\necho {name} >>"$HOME/calls"\n{script}\n', 0o755)
    return {"PATH": f"{user.home}/bin:{user.env['PATH']}"}


def calls(user):
    return (user.home / "calls").read_text().split()


def test_one_call_for_an_array_of_100000(user):
    user.write("dump", HEADER + "".join(
        f"7_{task}|a|COMPLETED|00:10:00|1|1||mem=1G|00:{9 if task != 5 else 1:02}:00||||\n"
        f"7_{task}.batch|batch|COMPLETED|00:10:00|1|1|1||00:09:00|512M|||\n" for task in range(100000)))
    report = user.report(7, env=stand_in(user, "sacct", "cat dump"))
    assert (len(report["members"]), calls(user)) == (100000, ["sacct"])
    assert report["spread"]["outliers"] == [{"id": "7_5", "why": "least busy"}]


def test_a_field_that_an_older_slurm_refuses(user):
    user.write("dump", case("reqmem-suffixes").split("410202")[0])
    env = stand_in(user, "sacct", """
        case "$*" in *SubmitLine*) echo 'sacct: error: Invalid field requested: "SubmitLine"' >&2; exit 1; esac
        cat dump""")
    assert user.report(410201, env=env)["efficiency"]["cpu_percent"] == 75


def test_watching_has_a_floor(user):
    watcher = user.start("jobcard", "queue", "--interval", 0.1, env=stand_in(user, "squeue", ""))
    assert "Every 10.0s" in watcher.stdout.readline()
    time.sleep(2)
    watcher.terminate()
    assert (calls(user), len(messages(watcher.stderr.read()))) == (["squeue"], 1)


@pytest.mark.parametrize("command", ["report 5", "history", "queue", "submit --wrap true"])
def test_no_slurm(user, command):
    [line] = user.run("jobcard", *command.split(), status=1, env={"PATH": f"{user.prefix}/bin"}).stderr.splitlines()
    assert "not on PATH" in line and "machine with Slurm" in line


@pytest.mark.parametrize("script, cause", [
    ("echo hi\n", "#!"), ("#!/bin/sh\r\necho hi\r\n", "dos2unix"), ("\ufeff#!/bin/sh\n", "byte-order mark")])
def test_a_script_that_sbatch_would_refuse(user, script, cause):
    assert cause in user.run("jobcard", "submit", user.write("job.sh", script), status=1).stderr
