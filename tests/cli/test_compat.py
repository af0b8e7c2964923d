"""The stand-ins, as far as they need no Slurm. bin/ is on no PATH."""
import csv
import os
import re
import subprocess

import pytest
from gpu_trees import nvidia_gpu, stand_in_settings
from meter_trees import MeterTree
from paraver import Trace
from pytest import approx
from support import MPIRUN, cards, messages, wait_for
from test_mpi import KNOWN_TRAFFIC

NAMES = """omni_util.py query.py omnistat-usermode omnistat-query omnistat-annotate zerosum zerosum-mpi seff slurm
           eacct erun ear-job-analytics ear-job-visualizer""".split()
SIGNATURE = ("AVG_CPUFREQ_KHZ;AVG_IMCFREQ_KHZ;DEF_FREQ_KHZ;{};CPI;TPI;MEM_GBS;IO_MBS;PERC_MPI;DC_NODE_POWER_W;"
             "DRAM_POWER_W;PCK_POWER_W;CYCLES;INSTRUCTIONS;STALLS_FETCH_DECODE;STALLS_RESOURCES;STALLS_MEMORY;{};"
             "CPU_UTIL;L1_MISSES;")
NODE = os.uname().nodename


def ear_rows(text):
    rows = list(csv.DictReader(text.splitlines(), delimiter=";"))
    assert all(None not in row and None not in row.values() for row in rows)
    return rows


@pytest.fixture
def user(user):
    user.env["PATH"] = f"{user.prefix}/libexec/jobcard/compat:/usr/bin:/bin"
    user.bin = user.prefix / "bin"
    run = user.run
    user.run = lambda first, *rest, **more: run(user.bin / first if first == "jobcard" else first, *rest, **more)
    return user


@pytest.fixture
def gpus(user):
    user.env.update(stand_in_settings(user, "NVML", nvidia_gpu("a", 1, busy=20), nvidia_gpu("b", 2, temperature=None)))


def record_until_gpus_answer(user, *command):
    """`command` runs cat. Returns the run's id and its output."""
    def has_gpus():
        result = user.run("jobcard", "report", "--format", "csv", status=None)
        return result.returncode == 0 and [gpu["power_w"]["mean"] for gpu in user.report()["gpus"]] == [200, 200]
    process = user.start(*command, stdin=subprocess.PIPE)
    wait_for(has_gpus)
    out, errors = process.communicate("", timeout=60)
    assert errors == ""
    return user.report()["job"]["id"], out


def test_each_has_help_and_refuses_an_unknown_flag_by_name(user):
    assert sorted(os.listdir(user.prefix / "libexec/jobcard/compat")) == sorted(NAMES)
    for name in NAMES:
        assert user.run(name, "--help").stdout.startswith(f"Usage: {name} ")
        refused = user.run(name, "--zs:nonsense", status=None)
        assert refused.returncode in (2, 125) and "'--zs:nonsense'" in refused.stderr and not refused.stdout


@pytest.mark.parametrize("line, said", [
    ("omnistat-usermode --start --localjob x", "'--localjob'"), ("omni_util.py --startserver", "'--startserver'"),
    ("omni_util.py --start --stop", "either"), ("omni_util.py --start --interval", "--interval needs a value"),
    ("omni_util.py --start --interval x", "'x' is not"), ("omni_util.py --start=3", "'--start=3'"),
    ("query.py --job 1 --export", "'--export'"), ("query.py", "--job"), ("omnistat-annotate --mode start", "--text"),
    ("zerosum touch ran --zs:heartbeat", "'--zs:heartbeat'"), ("zerosum --zs:period 0 touch ran", "--zs:period"),
    ("zerosum --zs:lock-duration x touch ran", "--zs:lock-duration"), ("zerosum", "no command"),
    ("erun --ear-policy=min_energy --program=true", "'--ear-policy=min_energy'"), ("erun true", "'true'"),
    ("erun --ear-cpufreq=2000000 --program=true", "'--ear-cpufreq'"), ("erun", "--program"),
    ("eacct -lx", "'-x'"), ("eacct -n 0 -c ran", "-n: '0' is not"),
    ("seff -d 1", "'-d'"), ("seff", "JOB"), ("slurm top", "'top'"), ("slurm w p", "'watch p'"),
    ("slurm h 1day -r gpu", "'-r'"), ("slurm p more", "'more'"), ("slurm q -t", "'-t'"),
    ("ear-job-analytics --format runtime -j 1 -m cpi pck_power", "'-m pck_power'"),
    ("ear-job-analytics --format runtime -j 1 -o a.jpg -m cpi", ".png"),
    ("ear-job-analytics --format ear2prv -j 1 -k", "'-k'"),
    ("ear-job-analytics --format ear2prv -j 1 -t x", "--title")])
def test_mistakes_are_named_and_nothing_is_done(user, line, said):
    result = user.run(*line.split(), status=None)
    assert result.returncode != 0 and said in result.stderr and len(result.stderr.splitlines()) == 1
    assert not result.stdout and not os.listdir(user.home)


def test_the_module_files_follow_the_tree_and_a_link_to_them(user):
    (user.home / "site/omniwatch").mkdir(parents=True)
    (user.home / "site/omniwatch/0.1.0").symlink_to(user.prefix / "share/modulefiles/jobcard-compat")
    out = user.run("bash", "-ec", f""". /usr/share/modules/init/bash
        module use {user.prefix}/share/modulefiles; module load jobcard; type -p jobcard; type -p seff || echo none
        module purge; ml use site; ml omniwatch/0.1.0; type -p jobcard seff; echo $OMNIWATCH_DIR $OMNISTAT_DIR
        module purge; echo $PATH""", env={"PATH": "/usr/bin:/bin"}).stdout
    jobcard, compat = f"{user.bin}/jobcard", f"{user.prefix}/libexec/jobcard/compat"
    assert out.split() == [jobcard, "none", jobcard, f"{compat}/seff", compat, compat, "/usr/bin:/bin"]


def test_zerosum_leaves_the_command_alone(user):
    result = user.run("zerosum", "sh", "-c", 'cat; echo "$@" >&2; exit 7', "sh", "a  b", "-h", "--zs:period", "1",
                      text_in="in\n", status=7)
    assert result.stdout.startswith("in\n\nDuration of execution: ") and result.stderr == "a  b -h\n"


def test_zerosums_summary_has_the_cards_figures(user):
    cpu = min(os.sched_getaffinity(0))
    out = user.run("taskset", "-c", cpu, "zerosum", "--zs:period", "0.1", user.bin / "use_cpu", "spin", "600").stdout
    report = user.report()
    (thread,) = report["threads"]
    lines = [" ".join(line.split()) for line in out.splitlines() if line]
    elapsed_s = float(re.fullmatch(r"Duration of execution: (.*) s", lines[0])[1])
    assert elapsed_s == approx(report["job"]["elapsed_s"], abs=0.001)
    assert lines[1:4] == ["Process Summary:", f"MPI 000 - PID {thread['pid']} - Node {NODE} - CPUs allowed: [{cpu}]",
                          "LWP (thread) Summary:"]
    shares = re.fullmatch(rf"LWP {thread['tid']}: Main - stime: (.*), utime: (.*), nv_ctx: \d+, ctx: \d+, "
                          rf"CPUs allowed: \[{cpu}\]", lines[4]).groups()
    on_card = re.search(r" Main +(\d+)% +(\d+)%", user.run("jobcard", "report", "--threads").stdout).groups()
    assert [float(share) for share in shares] == approx([int(share) for share in reversed(on_card)], abs=0.51)
    assert lines[5] == "Hardware Summary:" and len(lines) == 7
    assert re.fullmatch(rf"CPU {cpu:03} - idle: [\d.]+, system: [\d.]+, user: [\d.]+", lines[6])
    assert (user.home / "zs.0.log").read_text() == out


def test_zerosum_mpi_prints_rank_0_and_logs_each_rank(user):
    out = user.run(*MPIRUN, 3, "zerosum-mpi", user.bin / "use_openmpi", "known").stdout
    assert re.findall(r"^MPI (\d+) - ", out, re.MULTILINE) == ["000"]
    sent = {}
    for rank in range(3):
        log = (user.home / f"zs.{rank}.log").read_text()
        assert f"MPI {rank:03} - PID" in log
        for size, to, calls in re.findall(r"Sent (\d+) bytes to rank (\d+) in (\d+) calls", log):
            sent[rank, int(to)] = (int(calls), int(size))
    assert sent == KNOWN_TRAFFIC


def test_zerosum_lists_what_is_known_of_each_gpu(user, gpus):
    _, out = record_until_gpus_answer(user, "zerosum", "cat")
    _, first, second = re.split(r"GPU [01] - \(metric: min avg max\)\n", out)
    assert "Device Busy %: 20.000000 20.000000 20.000000\n" in first and "Temperature (C): 60.0" in first
    assert "Power Average (W): 200.000000" in second and "Temperature" not in second


def test_zerosum_ends_a_deadlock_when_asked(user):
    result = user.run("zerosum", "--zs:deadlock", "--zs:lock-duration", "2", "sleep", "100", status=-15)
    assert "ending the job" in result.stderr and "LWP (thread) Summary:" in result.stdout


def test_erun_is_silent_unless_verbose_and_records_unless_off(user):
    result = user.run("erun", "--ear=off", "--program", "echo  a;b $HOME")
    assert (result.stdout, result.stderr, user.recordings()) == ("a;b $HOME\n", "", [])
    needless = {"EARL_REPORT_LOOPS": "1", "EAR_LOAD_MPI_VERSION": "open mpi", "EAR_LOADER_APPLICATION": "false"}
    assert user.run("erun", "--ear-policy=monitoring", "--program=false", status=1, env=needless).stderr == ""
    assert len(cards(user.run("erun", "--ear-verbose=1", "--program=true").stderr)) == 1
    assert len(user.recordings()) == 2


def test_ear_files_that_cannot_be_written_cost_one_warning(user):
    result = user.run("erun", "--ear-user-db=missing/x", "--program=echo done")
    (warning,) = messages(result.stderr)
    assert result.stdout == "done\n" and f"cannot write missing/x.{NODE}.time.csv" in warning


def test_ear_files_gain_a_line_for_each_run_and_match_eacct(user):
    tree = MeterTree(user.home / "root")
    tree.acpi_meter(0, 300)
    program = user.home / '=a;"b'
    program.symlink_to(user.bin / "use_cpu")
    for _ in range(2):
        user.run("erun", "--ear-user-db=m", f"--program={program} spin 1200", env=tree.env)
    report = user.report()
    text = (user.home / f"m.{NODE}.time.csv").read_text()
    assert text.startswith("JOBID;STEPID;APPID;USERID;GROUPID;ACCOUNTID;JOBNAME;ENERGY_TAG;JOB_START_TIME;")
    assert ";NODENAME;" + SIGNATURE.format("TIME_SEC", "CPU_GFLOPS") in text
    first, last = ear_rows(text)
    assert (last["JOBID"], last["JOBNAME"], last["NODENAME"]) == (report["job"]["id"], "'" + program.name, NODE)
    assert float(last["TIME_SEC"]) == approx(report["job"]["elapsed_s"], abs=0.001)
    assert int(last["CPU_UTIL"]) == approx(100 * report["cpu"]["used_s"] / report["job"]["elapsed_s"], abs=0.6)
    assert float(last["DC_NODE_POWER_W"]) == approx(300, rel=0.02)
    assert last["PERC_MPI"] == last["MEM_GBS"] == last["GPU0_POWER_W"] == last["L1_MISSES"] == ""
    assert ear_rows(user.run("eacct", "-l", "-c", "no_file").stdout) == [last, first]
    user.run("eacct", "-n", "1", "-l", "-c", "one.csv")
    assert ear_rows((user.home / "one.csv").read_text()) == [last]

    text = (user.home / f"m.{NODE}.time.loops.csv").read_text()
    assert text.startswith("JOBID;STEPID;APPID;NODENAME;" + SIGNATURE.format("ITER_TIME_SEC", "GFLOPS"))
    loops = [row for row in ear_rows(text) if row["JOBID"] == last["JOBID"]]
    assert loops and ear_rows(user.run("eacct", "-j", last["JOBID"], "-r", "-c", "no_file").stdout) == loops
    assert int(last["JOB_START_TIME"]) < int(loops[0]["TIMESTAMP"]) <= int(last["JOB_END_TIME"]) + 1
    for flags in [], ["-l"], ["-r"], ["-n1", "-s", "2020-01-01"], ["-a", "other"]:
        assert user.run("eacct", *flags).stdout == user.run("jobcard", "acct", *flags).stdout


def test_gpus_in_ears_files_and_on_omniwatchs_card(user, gpus):
    run, _ = record_until_gpus_answer(user, "erun", "--ear-user-db=m", "--program=cat")
    for name in "time", "time.loops":
        row = ear_rows((user.home / f"m.{NODE}.{name}.csv").read_text())[-1]
        assert [row[f"GPU{index}_UTIL_PERC"] for index in range(3)] == ["20", "50", ""]
        assert (row["GPU0_TEMP"], row["GPU1_TEMP"], row["GPU1_MEM_FREQ_KHZ"]) == ("60", "", "1215000")
    assert """
           | Utilization (%)  |  Memory Use (%)  | Temperature (C)  |    Power (W)     |
     GPU # |    Max     Mean  |    Max     Mean  |    Max     Mean  |    Max     Mean  |
    ------------------------------------------------------------------------------------
         0 |   20.00   20.00  |   25.00   25.00  |   60.00   60.00  |  200.00  200.00  |
         1 |   50.00   50.00  |   25.00   25.00  |       -       -  |  200.00  200.00  |
--
""" in user.run("query.py", "--job", run).stdout


def test_ear_job_analytics_draws_each_metric_and_writes_a_trace(user, gpus):
    run, _ = record_until_gpus_answer(user, "erun", "--program=cat")
    result = user.run("ear-job-analytics", "--format", "runtime", "-j", run, "-r", "-t", "my<run", "-o", "p.svg", "-m",
                      "gbs", "gpu_memfreq", "io_mbs")
    (warning,) = messages(result.stderr)
    assert "gbs was not measured" in warning
    assert sorted(path.name for path in user.home.glob("*.svg")) == [
        "runtime_gbs-p.svg", "runtime_gpu_memfreq-p.svg", "runtime_io_mbs-p.svg"]
    everything = user.run("ear-job-analytics", "--avail-metrics").stdout.split()
    user.run("ear-job-analytics", "--format", "runtime", "-j", run, "-m", *everything)
    assert (user.home / "runtime_gpu_util.png").read_bytes() == user.run(
        "jobcard", "plot", "-m", "gpu", "--format", "png", encoding=None).stdout
    assert len(list(user.home.glob("runtime_*.png"))) == len(everything)
    user.run("ear-job-analytics", "--format", "ear2prv", "-j", run, "-o", "trace")
    assert Trace(user.home / "trace").events
