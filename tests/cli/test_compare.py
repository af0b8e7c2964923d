"""`jobcard compare`, on invented accounting and on real runs."""
import csv
import io
import json

import pytest
from annotated import build, link_flags
from invented_jobs import calls, job, slurm
from pytest import approx
from support import MPIRUN


def compare(user, *targets, **options):
    return json.loads(user.run("jobcard", "compare", "--format", "json", *targets, **options).stdout)


def column(comparison, key):
    return [one[key] for one in comparison["jobs"]]


def test_a_series_from_one_call_of_sacct(user):
    env = slurm(user, job(1, cpus=8, elapsed_s=7200, joules=3600_000), job(2, cpus=16, elapsed_s=3750),
                job(3, cpus=32, elapsed_s=3000), job(30, cpus=128, elapsed_s=1000))
    found = compare(user, 1, 3, 2, 30, env=env)
    assert calls(user) == ["sacct"] and (found["baseline"], found["resource"]) == ("1", "CPUs")
    assert column(found, "speedup") == approx([1, 2.4, 1.92, 7.2])
    assert column(found, "parallel_efficiency_percent") == approx([100, 60, 96, 45])
    assert column(found, "core_hours") == approx([16, 80 / 3, 50 / 3, 320 / 9])
    assert column(found, "energy_joules") == [3600_000, None, None, None]
    assert column(found, "verdict") == [None, "not worth it", "worth it", "worth it"]
    assert found["jobs"][3]["against"] == approx({"id": "3", "resource_ratio": 4, "speedup": 3, "needed_speedup": 2.89})

    text = user.run("jobcard", "compare", 1, 3, 2, 30, 1, env=env).stdout
    assert "#2 is not worth it: 32 CPUs ran 1.25x as fast as 16 did in #3" in text and "1 kWh" in text
    assert max(map(len, text.splitlines())) <= 80
    rows = list(csv.DictReader(io.StringIO(user.run("jobcard", "compare", 1, 2, "--format", "csv", env=env).stdout)))
    assert [(row["id"], row["speedup"], row["verdict"]) for row in rows] == [("1", "1", ""), ("2", "1.92", "worth it")]
    assert compare(user, 1, 2, env={**env, "JOBCARD_DOUBLING_SPEEDUP": "1.95"})["jobs"][1]["verdict"] == "not worth it"


@pytest.mark.parametrize("ending", [
    {"state": "FAILED"}, {"state": "CANCELLED by 7"}, {"state": "TIMEOUT"}, {"state": "OUT_OF_MEMORY"},
    {"state": "RUNNING"}, {"tasks": 16, "step_state": "FAILED"}, {"tasks": 16, "step_state": "OUT_OF_MEMORY"}], ids=str)
def test_no_verdict_from_a_job_that_did_not_do_all_the_work(user, ending):
    env = slurm(user, job(1, cpus=8), job(2, cpus=16, elapsed_s=100, **ending), job(3, cpus=32, elapsed_s=1000))
    found = compare(user, 2, 1, 3, env=env)
    assert found["baseline"] == "1" and found["jobs"][0]["no_verdict_because"]
    assert (column(found, "speedup"), column(found, "verdict")) == ([None, 1, 3.6], [None, None, "worth it"])
    assert found["jobs"][2]["against"]["id"] == "1"


def test_what_counts_as_resources(user):
    env = slurm(user, job(1, gpus=1), job(2, gpus=2, elapsed_s=1900), job(3), job(4, elapsed_s=1800),
                job(5, cpus=1, elapsed_s=4), job(6, cpus=2, elapsed_s=2))
    gpus = compare(user, 1, 2, env=env)
    assert (gpus["resource"], column(gpus, "verdict")) == ("GPUs", [None, "worth it"])
    for pair, why in [((3, 2), "Only some"), ((3, 4), "same number of CPUs"), ((5, 6), "whole seconds")]:
        found = compare(user, *pair, env=env)
        assert column(found, "verdict") == [None, None] and found["jobs"][1]["speedup"] > 1.8
        assert why in json.dumps(found)


def test_steps_tasks_arrays_and_components(user):
    env = slurm(user, job("1_1", cpus=4, tasks=4), job("1_2", cpus=4), job("2+0", cpus=2, elapsed_s=1800),
                job("2+1", cpus=6, elapsed_s=1800), job(12, cpus=16, tasks=16, elapsed_s=1500))
    found = compare(user, "1_1.0", 2, "12.0", 1, env=env)
    assert (column(found, "id"), column(found, "cpus")[:3]) == (["1_1.0", "2", "12.0", "1"], [4, 8, 16])
    assert column(found, "verdict") == [None, "worth it", "not worth it", None] and calls(user) == ["sacct"]
    assert found["jobs"][3]["core_hours"] == 8 and "array" in found["jobs"][3]["no_verdict_because"]


def test_mistakes(user):
    env = slurm(user, job(1))
    assert "two or more" in user.run("jobcard", "compare", 1, status=2, env=env).stderr
    assert "job 2 is unknown" in user.run("jobcard", "compare", 1, 2, status=1, env=env).stderr
    assert "no recording 'nowhere'" in user.run("jobcard", "compare", "nowhere", 1, status=1, env=env).stderr


def test_real_runs_with_the_regions_and_calls_that_changed(user, prefix):
    build(prefix, "compared_ranks", "mpicc.openmpi", "ranks.c", *link_flags(prefix))
    for folder, ranks, script in [("one", 1, "+solve sleep=100 -solve"), ("two", 2, "+solve 0:sleep=4000 -solve")]:
        user.run("jobcard", "run", "--output", folder, *MPIRUN, ranks, "compared_ranks",
                 *f"init +setup sleep=100 -setup {script} barrier finalize".split())
    found = compare(user, "one", "two")
    elapsed_s = [user.report(folder)["job"]["elapsed_s"] for folder in ("one", "two")]
    assert (found["resource"], column(found, "resources")) == ("threads", [1, 2])
    assert (found["jobs"][1]["speedup"], found["jobs"][1]["verdict"]) == (
        approx(elapsed_s[0] / elapsed_s[1], abs=1e-4), "not worth it")
    assert [region["path"] for region in found["regions"]] == [["solve"], ["setup"]]
    barrier = found["mpi_functions"][0]
    assert (barrier["name"], barrier["change_s"]) == ("MPI_Barrier", approx(2, abs=1))
    assert "MPI_Barrier" in user.run("jobcard", "compare", "one", "two").stdout


def test_runs_that_say_nothing_of_their_resources_get_no_verdict(user):
    for folder in ("a", "b"):
        user.run("jobcard", "run", "--output", folder, "sleep", "0.1")
    found = compare(user, "a", "b")
    assert column(found, "verdict") == [None, None] and "--cpus" in found["notes"][-1]
