"""The site's database: a real PostgreSQL and a real Slurm, and a stand-in sacct for what takes a site months."""
import concurrent.futures
import csv
import io
import itertools
import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from gpu_trees import two_nvidia_gpus
from postgres import running_postgres
from pytest import approx
from support import state_of, wait_for
from test_acct import column, steady_meter

GATHER = "cgroup"
SUBMIT = ("jobcard", "submit")
HOUR, DAY = 3600, 86400
NO_FILES = {"JOBCARD_DIR": "/nonexistent"}
NO_DATABASE = {"JOBCARD_DATABASE": "off"}
# As under the systemd unit, and as on NFS, root cannot read what is private to a user.
SQUASHED = ("setpriv", "--bounding-set=-all,+setuid,+setgid,+kill", "--no-new-privs")
ODD_NAME = "é'); DROP TABLE jobs;--|$1%"
MANUAL = Path(__file__).resolve().parents[2] / "docs/site-database.md"
NUMBERS = itertools.count()


@pytest.fixture(scope="module")
def postgres(cluster):
    with running_postgres(cluster) as server:
        yield server


class Site:
    def __init__(self, cluster, postgres):
        self.cluster, self.postgres = cluster, postgres
        self.name = f"site{next(NUMBERS)}"
        self.setting = postgres.create(self.name)
        settings = cluster.folder / f"{self.name}.toml"
        settings.write_text(f'database = "{self.setting}"\n')
        self.env = {"JOBCARD_SITE_CONFIG": str(settings)}
        self.admin("init", "--support-role", "support")

    def run(self, *command, env=None, **options):
        return self.cluster.run(*command, env={**self.env, **(env or {})}, **options)

    def admin(self, *arguments, **options):
        return self.run(*SQUASHED, "jobcard", "database", *arguments, who="root@login", **options)

    def sql(self, statements, **options):
        return self.postgres.sql(f"SET search_path = jobcard; {statements}", self.name, **options)

    def job(self, job, columns):
        return self.sql(f"SELECT {columns} FROM jobs WHERE job_id = '{job}' ORDER BY started")

    def acct(self, *arguments, **options):
        return list(csv.DictReader(io.StringIO(self.run("jobcard", "acct", "-c", "-", *arguments, **options).stdout)))

    def support(self, *arguments):
        """Debian's user `backup` is on the support team, and has run no job."""
        if not self.sql("SELECT 1 FROM pg_roles WHERE rolname = 'backup'"):
            self.postgres.run("createuser", "--role=support", "backup")
        return self.acct(*arguments, who="backup@login")

    def contents(self):
        return [self.sql(f"SELECT * FROM {table} ORDER BY 1, 2, 3") for table in ("jobs", "steps", "acct_rows")]


@pytest.fixture
def site(cluster, postgres):
    return Site(cluster, postgres)


def wait_for_accounting(cluster, job):
    """A job's start, with its partition, may reach accounting seconds after its end."""
    cluster.wait(job, 90)
    wait_for(lambda: all(cluster.run("sacct", "-anPX", "-j", job, "-o", "Partition").stdout.splitlines()), pause=0.2)


@pytest.fixture(scope="module")
def jobs(cluster):
    """Ids by what the jobs are there for. They have all ended."""
    gpus = two_nvidia_gpus(cluster, {"busy": 20}, {"busy": 80})
    cluster.env.update(LD_LIBRARY_PATH=str(cluster.prefix / "bin"), STAND_IN_NVML=str(gpus / "nvml"))
    bob = cluster.folder / "home/bob"
    cluster.run("sh", "-c", "cd; mkdir -p .config/jobcard; echo 'dir = \"~/elsewhere\"' >.config/jobcard/config.toml",
                who="bob@login")
    with steady_meter(cluster.home / "root") as meter:
        ids = {"metered": cluster.submit("-N2 -n2 --mem=200 -J solver", f"""
export JOBCARD_HARDWARE_ROOT={meter["JOBCARD_HARDWARE_ROOT"]}
jobcard start; eval "$(jobcard env)"; srun -N1 -n1 use_cpu spin 500; srun sleep 2; jobcard stop"""),
               "gpus": cluster.submit("--gres=gpu:2 --mem=100 -J learner",
                                      f"export JOBCARD_HARDWARE_ROOT={gpus}; jobcard start; sleep 3; jobcard stop"),
               "array": cluster.submit("--array=1-2 --mem=100", "srun jobcard run true"),
               "parts": cluster.submit("--mem=100\nhetjob\n--mem=100", "true", command=SUBMIT),
               "plain": cluster.submit("--mem=100", "srun use_cpu spin 300; sleep 2",
                                       command=("sbatch", "-J", ODD_NAME)),
               "bobs": cluster.run("sbatch", "--parsable", "--mem=100", "-D", bob, "--wrap", "jobcard run sleep 1",
                                   who="bob@login").stdout.strip()}
        for job in ids.values():
            wait_for_accounting(cluster, job)
    return ids


@pytest.fixture
def loaded(site, jobs):
    """The jobs are older than this database."""
    assert site.admin("load", "--since", "1day").stderr == ""
    return site


def test_acct_gives_the_same_with_the_database_as_from_files(loaded, jobs):
    for name, who in ("metered", "alice"), ("gpus", "alice"), ("array", "alice"), ("bobs", "bob"):
        from_files = loaded.acct("-j", jobs[name], who=f"{who}@login", env=NO_DATABASE)
        for rows in loaded.support("-j", jobs[name]), loaded.acct("-j", jobs[name], who=f"{who}@login"):
            assert from_files and sorted(rows, key=str) == sorted(from_files, key=str)
    table = loaded.run("jobcard", "acct", "-j", jobs["metered"], env=NO_FILES).stdout
    assert table == loaded.run("jobcard", "acct", "-j", jobs["metered"], env=NO_DATABASE).stdout
    assert len(table.splitlines()) > 2 and "whole nodes" in table


def test_jobs_and_steps_have_the_figures_of_their_cards(loaded, jobs):
    for job in jobs["metered"], jobs["plain"]:
        card = loaded.cluster.report(job)
        figures, = loaded.job(job, "elapsed_s, cpu_s, unused_core_hours, cpus")
        assert list(map(float, figures)) == approx([card["job"]["elapsed_s"], card["cpu"]["used_s"],
                                                    card["cpu"]["unused_core_hours"], card["requested"]["cpus"]],
                                                   abs=1e-6)
        steps = loaded.sql(f"SELECT step, steps.cpu_s FROM steps JOIN jobs USING (job) WHERE job_id = '{job}'")
        assert {step: cpu_s and float(cpu_s) for step, cpu_s in steps} == approx(
            {step["id"]: step["cpu_s"] for step in card["steps"]}, abs=1e-6)
    (allocated, watched, unused), = (map(float, row) for row in
                                     loaded.job(jobs["gpus"], "gpu_hours, watched_gpu_hours, unused_gpu_hours"))
    assert 0 < watched <= allocated and unused / watched == approx(0.5, abs=0.05)
    assert loaded.sql(f"SELECT job_id FROM jobs WHERE job_id LIKE '{jobs['parts']}+%' ORDER BY 1") == [
        [f"{jobs['parts']}+{part}"] for part in (0, 1)]


def test_a_job_without_a_recording_has_what_accounting_knows(loaded, jobs):
    assert loaded.job(jobs["plain"], "owner, account, cluster, name, recorded, energy_joules, problem") == [
        ["alice", "physics", "testbed", ODD_NAME, "f", None, None]]
    rows = loaded.acct("-a", ODD_NAME)
    assert [(row["job"], row["step"], row["application"], row["nodes"], row["energy_joules"]) for row in rows] == [
        (jobs["plain"], step, ODD_NAME, "1", "") for step in ("sb", "0")]


def test_users_see_their_own_rows_and_change_none(loaded, jobs):
    assert set(column(loaded.acct("-n", "all", env=NO_FILES), "user")) == {"alice"}
    assert loaded.acct("-u", "bob") == []
    assert "no row that you may see" in loaded.run("jobcard", "acct", "-j", jobs["bobs"], status=1).stderr
    assert column(loaded.acct("--by", "user", who="bob@login"), "user") == ["bob"]
    assert set(column(loaded.support("-n", "all"), "user")) == {"alice", "bob"}
    for whose in ("-A", "biology"), ("-u", "bob"):
        assert column(loaded.support(*whose), "job") == [jobs["bobs"]]
    before = loaded.contents()
    for table in "jobs", "steps", "acct_rows":
        assert loaded.sql(f"SELECT DISTINCT owner FROM {table}", user="bob") == [["bob"]]
    changes = [change.format(table) for table in ("jobs", "steps", "acct_rows", "cursors", "version")
               for change in ("INSERT INTO {} DEFAULT VALUES", "DELETE FROM {}")]
    changes += ["UPDATE jobs SET owner = 'alice'", "CALL name_support('bob')", "CREATE TABLE jobcard.more ()",
                "SET ROLE alice"]
    for user in "bob", "backup":
        answer = loaded.postgres.run("psql", "-Xd", loaded.name, "-c", "SET search_path = jobcard",
                                     *(f"--command={change}" for change in changes), user=user, status=1)
        assert answer.stderr.count("permission denied") == len(changes)
    assert "Peer authentication failed" in loaded.run("jobcard", "acct", env={"PGUSER": "bob"}, status=1).stderr
    assert "Only its owner" in loaded.run("jobcard", "database", "load", status=1).stderr
    assert loaded.contents() == before


def test_loading_again_or_side_by_side_changes_nothing(site, jobs):
    with concurrent.futures.ThreadPoolExecutor() as pool:
        tallies = list(pool.map(lambda _: site.admin("load", "--since", "1day").stdout, range(3)))
    before = site.contents()
    assert sum(int(tally.split()[1]) for tally in tallies) == len(before[0]) >= 8
    assert site.admin("load", "--since", "1day", jobs["metered"]).stdout.startswith("Added 0 jobs")
    site.admin("init")
    assert site.contents() == before and site.support()


def test_what_only_files_have_stays_in_sight(loaded, jobs):
    cluster = loaded.cluster
    running = cluster.submit("--mem=100", "echo started; until [ -e released ]; do sleep 0.1; done", command=SUBMIT)
    cluster.wait_for_output(running, "started")
    loaded.run("jobcard", "run", "true")
    run = cluster.report(max(cluster.home.glob(".local/share/jobcard/*-*")))["job"]["id"]
    assert "is not loaded" in loaded.admin("load", running, env={"JOBCARD_SLURM_TIMEOUT": "8"}, status=1).stderr
    wait_for(lambda: column(loaded.acct("-n", 2), "job") == [run, running])
    rows = [(row["job"], row["step"]) for row in loaded.acct("-n", "all")]
    assert len(rows) == len(set(rows)) and (jobs["plain"], "sb") in rows
    for view in "-l", "-r":
        asked = view, "-j", jobs["metered"]
        assert loaded.acct(*asked) == loaded.acct(*asked, env=NO_DATABASE) != []
    (cluster.home / "released").touch()
    wait_for_accounting(cluster, running)


def test_a_database_that_was_down_loses_nothing_and_an_epilog_loads(loaded, jobs):
    cluster = loaded.cluster
    epilog = cluster.folder / "etc/epilog_slurmd.d/jobcard"
    log = cluster.folder / "epilog.log"
    lines = re.search("```sh\n(.*?)```", MANUAL.read_text(), re.S)[1].replace("/var/log/jobcard-load.log", str(log))
    epilog.write_text(f"""#!/bin/sh
export JOBCARD_SITE_CONFIG={loaded.env["JOBCARD_SITE_CONFIG"]} PATH={cluster.env["PATH"]}
{lines}""")
    epilog.chmod(0o755)
    try:
        loaded.postgres.stop()
        try:
            missed, _ = cluster.finish("--mem=100", "true", command=SUBMIT)
            wait_for(lambda: log.exists() and "cannot reach the site's database" in log.read_text())
            result = loaded.run("jobcard", "acct", "-n", 1, status=1)
            assert f"{missed}-sb" in result.stdout
            assert re.search("jobs are missing.* cannot reach .* Check that its server runs", result.stderr)
            assert loaded.run("jobcard", "acct", "--by", "user", status=1).stdout == ""
            wait_for_accounting(cluster, missed)
        finally:
            loaded.postgres.start()
        later, _ = cluster.finish("-N2 --mem=100", "true", command=SUBMIT)
        wait_for(lambda: "Added" in log.read_text(), 60)
    finally:
        epilog.unlink()
    assert loaded.job(missed, "name, recorded") == loaded.job(later, "name, recorded") == [["job.sh", "t"]]


def test_a_bad_recording_costs_only_its_own_figures_until_it_is_mended(site, jobs):
    store = site.cluster.home / ".local/share/jobcard"
    kinds = {jobs["gpus"]: os.mkfifo, f"{jobs['array']}_1": lambda path: path.write_bytes(b"\xff" * 1000),
             f"{jobs['array']}_2": lambda path: (path.touch(), os.truncate(path, 1 << 40))}
    files = {job: next((store / job).glob("*.jobcard")) for job in kinds}
    for job, spoil in kinds.items():
        files[job].rename(store / job / "aside")
        spoil(files[job])
    try:
        warnings = site.admin("load", "--since", "1day").stderr.splitlines()
    finally:
        for job in kinds:
            (store / job / "aside").replace(files[job])
    assert len(warnings) == 3 and site.job(jobs["metered"], "recorded") == [["t"]]
    for job, cause in zip(kinds, ["not a plain file", "does not start as one", "larger than 1 GB"]):
        (recorded, cpus, problem), = site.job(job, "recorded, cpus, problem")
        assert (recorded, cpus) == ("f", "1") and cause in problem
    site.admin("load")
    assert [site.job(job, "recorded, problem") for job in kinds] == [[["t", None]]] * 3

    before = site.support("-j", jobs["gpus"])
    files[jobs["gpus"]].rename(store / "cleaned")
    try:
        site.admin("load", jobs["gpus"])
    finally:
        (store / "cleaned").rename(files[jobs["gpus"]])
    assert site.support("-j", jobs["gpus"]) == before


def reader_of_bob(site):
    """Its folder in the machine's /proc."""
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            if ((folder / "exe").readlink().is_relative_to(site.cluster.prefix)
                    and "Uid:\t61002\t61002\t61002" in (folder / "status").read_text()):
                return folder
        except OSError:
            pass


def test_the_reader_is_the_owner_holds_no_secret_and_may_hang_or_die(site, jobs):
    settings = site.cluster.folder / "home/bob/.config/jobcard/config.toml"
    aside = settings.rename(settings.with_name("aside"))
    os.mkfifo(settings)
    secrets = {"PGPASSWORD": "first-secret", "JOBCARD_DATABASE": f"{site.setting} password=second-secret"}
    try:
        warnings = site.admin("load", "--since", "1day", "--patience", 1).stderr
        assert re.search(f"job {jobs['bobs']}: .* more than 1 s", warnings)
        wait_for(lambda: not reader_of_bob(site))
        with concurrent.futures.ThreadPoolExecutor() as pool:
            loading = pool.submit(site.admin, "load", env=secrets)
            reader = wait_for(lambda: reader_of_bob(site), 60)
            wait_for(lambda: (reader / "cwd").readlink().name == "bob" and state_of(reader.name) == "S")
            status = (reader / "status").read_text()
            assert re.search(r"Gid:(\t61002){4}\n.*Groups:\t61002 \n.*CapEff:\t0+\n", status, re.S)
            assert (reader / "mem").stat().st_uid == 0
            files = {str(link.readlink()) for link in (reader / "fd").iterdir()}
            assert files == {"/dev/null", "/memfd:answer (deleted)"}
            with open(reader / "mem", "rb", buffering=0) as memory:
                for span in re.findall(r"(?m)^(\w+)-(\w+) rw", (reader / "maps").read_text()):
                    start, end = (int(address, 16) for address in span)
                    assert b"-secret" not in os.pread(memory.fileno(), end - start, start)
            os.kill(int(reader.name), signal.SIGKILL)
            assert re.search(f"job {jobs['bobs']}: .* was killed", loading.result().stderr)
    finally:
        aside.replace(settings)
    assert site.sql("SELECT job_id FROM jobs WHERE problem IS NOT NULL OR tries > 0") == [[jobs["bobs"]]]
    assert site.job(jobs["metered"], "recorded") == [["t"]]
    site.admin("load", jobs["bobs"])
    assert site.job(jobs["bobs"], "recorded, problem") == [["t", None]]


SACCT = """#!/usr/bin/python3
import calendar, json, sys, time
given = dict(word.partition("=")[::2] for word in sys.argv[1:])
if given["--clusters"] == "down":
    sys.exit("sacct: error: Problem talking to the database")
FORM = "%Y-%m-%dT%H:%M:%S"
since, until = (calendar.timegm(time.strptime(given.get(key, default), FORM))
                for key, default in (("--starttime", "1971-01-01T00:00:00"), ("--endtime", "2100-01-01T00:00:00")))
columns = given["--format"].split(",")
print(*columns, sep=given["--delimiter"])
for job in json.load(open(sys.argv[0] + ".json")):
    if (job["Cluster"] == given["--clusters"] and job["Submit"] <= until and job["End"] >= since
            and job["JobIDRaw"] in given.get("--jobs", job["JobIDRaw"]).split(",")):
        step = {**job, "JobID": job["JobID"] + ".batch", "JobIDRaw": job["JobIDRaw"] + ".batch"}
        for row in [job] if "--allocations" in given else [job, step]:
            print(*(row.get(name, "") for name in columns), sep=given["--delimiter"])
"""


def accounted(number, ago_s, hours=1, cpus=8, busy=None, gpus=0, gpu_percent=None, **columns):
    end = int(time.time() - ago_s)
    start = end - hours * HOUR
    usage = "" if busy is None else "mem=1G" + ("" if gpu_percent is None else f",gres/gpuutil={gpu_percent * gpus}")
    return {"JobID": str(number), "JobIDRaw": str(number), "JobName": "app", "User": "alice", "Account": "physics",
            "Cluster": "north", "State": "COMPLETED", "Submit": start, "Start": start, "End": end, "NNodes": 1,
            "Elapsed": f"{hours:02}:00:00", "AllocCPUS": cpus, "AllocTRES": f"cpu={cpus},gres/gpu={gpus}",
            "TotalCPU": f"{(busy or 0) * hours:02}:00:00", "TRESUsageInTot": usage, "NodeList": "n1",
            "Partition": "main", **columns}


def load_invented(site, jobs, *arguments, cluster="north", **options):
    folder = site.cluster.folder / site.name
    folder.mkdir(exist_ok=True)
    (folder / "sacct.json").write_text(json.dumps(jobs))
    for name, text in ("sacct", SACCT), ("scontrol", f"#!/bin/sh\necho 'ClusterName   = {cluster}'\n"):
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)
    return site.admin("load", *arguments, env={"PATH": f"{folder}:{site.cluster.env['PATH']}"}, **options)


def test_attempts_wrapped_ids_and_clusters_stay_apart(site):
    jobs = [accounted(7001, 2 * DAY, busy=1, User="bob"), accounted(7001, 5 * HOUR, busy=2, State="REQUEUED"),
            accounted(7001, 2 * HOUR, busy=3)]
    jobs.append({**jobs[-1], "Cluster": "south", "TotalCPU": "04:00:00"})
    for cluster in "north", "south", "north":
        load_invented(site, jobs, "--since", "3days", cluster=cluster)
    assert site.sql("SELECT cluster, owner, state, cpu_s / 3600 FROM jobs ORDER BY 4") == [
        ["north", "bob", "COMPLETED", "1"], ["north", "alice", "REQUEUED", "2"], ["north", "alice", "COMPLETED", "3"],
        ["south", "alice", "COMPLETED", "4"]]
    assert [len(site.acct("-j", 7001, *more)) for more in ([], ["-M", "south"])] == [3, 1]


def test_the_cursor_outlasts_an_outage_and_waits_for_a_late_slurmdbd(site):
    site.sql("UPDATE version SET created = now() - interval '4 days'")
    jobs = [accounted(7001, 3 * DAY)]
    load_invented(site, jobs)
    assert "Problem talking" in load_invented(site, jobs, cluster="down", status=1).stderr
    jobs += [accounted(7002, 3 * DAY + 600), accounted(7003, DAY, hours=30), accounted(7004, 5 * DAY)]
    load_invented(site, jobs, "--since", "1hour")
    assert column(site.acct(env=NO_FILES), "job") == ["7003", "7001", "7002"]


def test_a_job_whose_start_has_not_reached_accounting_stays_due(site):
    job = accounted(7001, 5, busy=2)
    assert "Read 0" in load_invented(site, [{**job, "JobName": "allocation", "Partition": ""}]).stdout
    load_invented(site, [job])
    assert site.job(7001, "name, unused_core_hours") == [["app", "6"]]


def test_filters(site):
    names = ["sweep-1", "sweep-2", "sweeper", "other_1", "a[1]", "tab\there\udcff"]
    jobs = [accounted(7000 + at, (2 * at + 1) * HOUR, JobName=name, JobID=f"7000_{at}" if at < 2 else str(7000 + at))
            for at, name in enumerate(names)]
    load_invented(site, jobs, "--since", "1day")
    for arguments, expected in [("-n 2", [0, 1]), ("-a sweep-1", [0]), ("-a sweep*", [0, 1, 2]), ("-a *1", [0, 3]),
                                ("-a s?eep-[2-9]", [1]), ("-a a[1]", [4]), ("-a sweep_1", []), ("-a *e* -n 1", [0]),
                                ("-a tab?here?", [5]), ("-j 7000", [0, 1]), ("-j 7000_1,7003.sb", [1, 3]),
                                ("-s 5hours", [0, 1]), ("-e 8hours", [4, 5]), ("-u bob,alice -n 1", [0]),
                                ("-A biology", []), ("-M south", [])]:
        rows = site.acct(*arguments.split(), env=NO_FILES)
        assert column(rows, "job") == [jobs[at]["JobID"] for at in expected], arguments


def test_the_ranking_adds_up_and_says_what_is_unknown(site):
    load_invented(site, [
        accounted(7001, HOUR, hours=10, busy=2, ConsumedEnergyRaw=3_600_000), accounted(7002, HOUR, hours=2, gpus=1),
        accounted(7003, HOUR, hours=5, busy=7, gpus=4, gpu_percent=25, User="bob", Account="biology"),
        accounted(7004, HOUR, busy=8, User="games", ConsumedEnergyRaw=7_200_000),
        accounted(7005, HOUR, busy=8, User="games", ConsumedEnergyRaw=10**15),
        accounted(7006, 3 * DAY, busy=1, cpus=1000, User="bob")], "--since", "4days")
    assert [list(row.values()) for row in site.support("--by", "user", "-s", "1day")] == [
        ["alice", "2", "96", "60", "16", "2", "", "2", "3600000", "3600000", "1"],
        ["bob", "1", "40", "5", "0", "20", "15", "0", "", "", "1"],
        ["games", "2", "16", "0", "0", "0", "0", "0", "7200000", "7200000", "1"]]
    for arguments, order in [("", "bob alice games"), ("--sort gpus", "bob games alice"), ("-e 2days", "bob"),
                             ("--sort energy -n 2", "games alice"), ("-A biology", "bob")]:
        assert column(site.support("--by", "user", *arguments.split()), "user") == order.split()
    assert [(row["account"], row["unused_core_hours"]) for row in site.support("--by", "account")] == [
        ("physics", "1059"), ("biology", "5")]
    assert site.run("jobcard", "acct", "--by", "user").stdout.splitlines()[2].split() == \
        "alice 2 96.00 60.00 16.00 2.00 --- 2.00 1.00 1.00 1 job".split()


def test_a_recording_cannot_claim_more_than_slurm_gave(site, jobs):
    start = int(next((site.cluster.home / ".local/share/jobcard" / jobs["metered"]).iterdir()).stat().st_mtime) - 600
    job = accounted(jobs["metered"], 0, cpus=1, busy=1, Cluster="testbed", Submit=start, Start=start)
    assert "does not fit what Slurm gave" in load_invented(site, [job], cluster="testbed").stderr
    assert site.job(jobs["metered"], "name, nodes, cpus, recorded") == [["app", "1", "1", "t"]]
    assert [(row["step"], row["nodes"]) for row in site.support()] == [("sb", "")]


def test_only_tables_of_its_own_version_are_used(site):
    site.sql("UPDATE version SET version = version + 1")
    for result in (site.admin("init", status=1), site.admin("load", status=1),
                   site.run("jobcard", "acct", who="root@login", status=1)):
        assert re.search("of a newer jobcard.* Use the", result.stderr)
    site.sql("DROP SCHEMA jobcard CASCADE")
    assert "must run 'jobcard database init'" in site.admin("load", status=1).stderr
    assert "gets a role when" in site.run("jobcard", "acct", who="sys@login", status=1).stderr


@pytest.mark.parametrize("arguments, status, words", [
    ("acct --by user", 1, "none is set.*config.toml"), ("database load", 1, "none is set"),
    ("acct --by group", 2, "group not in"), ("acct --by user -l", 2, "excludes"), ("acct --sort gpus", 2, "--by"),
    ("database", 2, "database --help")])
def test_mistakes_name_cause_and_remedy(user, arguments, status, words):
    assert re.search(words, user.run("jobcard", *arguments.split(), status=status).stderr)


def test_the_units_are_valid(prefix):
    units = sorted((prefix / "share/jobcard/systemd").glob("jobcard-load.*"))
    result = subprocess.run(["systemd-analyze", "verify", *units], capture_output=True, encoding="utf-8")
    assert len(units) == 2 and result.returncode == 0 and "jobcard" not in result.stderr, result.stderr
