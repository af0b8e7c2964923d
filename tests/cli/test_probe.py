"""The preloaded library: thread roles, OpenMP's work, and that it does no harm."""
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from pytest import approx
from support import MPIRUN, messages


@pytest.fixture
def probe(user):
    return user.prefix / "lib/jobcard/libjobcard-probe.so"


@pytest.fixture(params=["gcc", "clang", "gcc on LLVM's runtime"])
def use_openmp(request, user):
    if request.param == "gcc":
        return ["use_openmp"]
    if request.param == "clang":
        return [user.compile("clang", "use_openmp.c", "-fopenmp", "-O1")]
    return ["sh", "-c", 'LD_PRELOAD=$LD_PRELOAD:libomp.so.5 exec use_openmp "$@"', "sh"]


@pytest.mark.alone
@pytest.mark.parametrize("mode", ["region", "loop", "tasks", "single", "turns"])
def test_openmp_work_shows_an_imbalance_that_spinning_hides(user, use_openmp, mode):
    report = user.record("--threads", *use_openmp, mode, env={"OMP_WAIT_POLICY": "active"})
    worked_s = [float(word) for word in report["out"].split()]
    assert [thread["role"] for thread in report["threads"]] == ["Main", "OpenMP"]
    assert [thread["openmp_work_s"] for thread in report["threads"]] == approx(worked_s, abs=0.015)
    assert report["openmp"]["work_s"] == approx(sum(worked_s), abs=0.03)
    expected_percent = 55 if mode == "turns" else 50 * sum(worked_s) / max(worked_s)
    assert report["openmp"]["work_percent"] == approx(expected_percent, abs=4)
    assert re.search(r"OpenMP .* \d\d%  work in parallel regions of 2 threads", report["card"])
    assert "WORK" in report["card"]


@pytest.mark.alone
def test_teams_that_change_size_and_nest(user, use_openmp):
    settings = {"OMP_MAX_ACTIVE_LEVELS": "2", "OMP_WAIT_POLICY": "passive"}
    figures = user.record(*use_openmp, "teams", env=settings)["openmp"]
    assert figures["work_s"] == approx(0.02 * (5 * 4 + 5 * 2 + 10 * 4), rel=0.1)
    assert figures["threads"] == 4 and figures["work_percent"] > 90


def test_openmp_computes_the_same(user):
    for program in "use_openmp", user.compile("clang", "use_openmp.c", "-fopenmp"):
        assert user.record(program, "results")["openmp"]["threads"] == 2


@pytest.mark.parametrize("flags", [[], ["-DAT_LOAD"]], ids=["called", "in a constructor"])
def test_each_module_keeps_its_own_copy_of_the_runtime(user, flags):
    runtime = subprocess.check_output(["gcc", "-print-file-name=libgomp.so.1"], text=True).strip()
    for name in "a", "b":
        with open(runtime, "rb") as library:
            user.write(f"libgomp-{name}.so", library.read().replace(b"libgomp.so.1\0", b"libgomp-%c.so\0" % ord(name)))
        user.compile("gcc", "use_openmp.c", "-c", "-O2", "-fPIC", "-fopenmp", *flags, name="module.o")
        subprocess.run(["gcc", "-shared", "module.o", "-L.", f"-lgomp-{name}", f"-Wl,-rpath,{user.home}",
                        "-o", f"{name}.so"], cwd=user.home, check=True)
    code = "from ctypes import *\nprint([CDLL(f'./{name}.so').count_threads() for name in 'abab'])"
    report = user.record("python3", "-c", "import signal\nsignal.alarm(30)\n" + code)
    assert report["out"] == "[3, 3, 3, 3]\n"
    assert [thread["role"] for thread in report["threads"] if thread["name"] == "python3"] \
        == ["Main", "OpenMP", "OpenMP"]


def test_a_forked_child_loads_a_library_whose_constructor_waits_for_threads(user):
    user.compile("gcc", "use_threads.c", "-D_GNU_SOURCE", "-DAT_LOAD", "-shared", "-fPIC", name="libcuda.so.1")
    code = "import ctypes, os, time\nos.wait() if os.fork() else (ctypes.CDLL('./libcuda.so.1'), time.sleep(1.2))"
    report = user.record("timeout", 30, "python3", "-c", code)
    assert [thread["role"] for thread in report["threads"]].count("GPU") == 2


def test_closing_libraries_between_regions_leaks_nothing(user):
    user.compile("gcc", "use_openmp.c", "-shared", "-fPIC", "-fopenmp", name="module.so")
    program = user.compile("gcc", "use_threads.c", "-D_GNU_SOURCE", "-fsanitize=address")
    assert user.record(program, "modules", 5)["openmp"]["threads"] == 2


def test_threads_of_mpi_and_of_a_gpu_runtime(user):
    roles = [thread["role"] for thread in user.record("use_openmpi", "threads", 1)["threads"]
             if thread["name"] == "use_openmpi"]
    assert roles.count("Main") == 1 and roles.count("MPI") >= 1 and roles.count("Other") == 4
    # No GPU is needed: a role goes by the name of the library that starts the thread.
    user.compile("gcc", "use_threads.c", "-D_GNU_SOURCE", "-shared", "-fPIC", name="libcuda.so.1")
    code = "from ctypes import *\nCDLL('./libcuda.so.1').main(3, (c_char_p * 3)(b'', b'short', b'2'))"
    assert [thread["role"] for thread in user.record("python3", "-c", code)["threads"]] == ["Main", "GPU", "GPU"]


def test_threads_too_short_to_be_sampled_are_listed(user):
    report = user.record("use_threads", "short", 300)
    short = [thread for thread in report["threads"] if thread["role"] == "Other"]
    assert (report["job"]["threads_sampled"], len(short), len({thread["tid"] for thread in short})) == (301, 300, 300)
    assert min(thread["cpu_s"] for thread in short) >= 0.0002
    assert sum(thread["cpu_s"] for thread in short) < report["cpu"]["used_s"]


def test_more_short_threads_than_can_be_listed_still_count(user):
    assert user.record("--interval", 10, "use_threads", "short", 9000)["job"]["threads_sampled"] == 9001


@pytest.mark.parametrize("mode, count", [("forks", 100), ("children", 10_000), ("closed", 3), ("chain", 20)])
def test_programs_that_fork_exec_and_close(user, mode, count):
    report = user.record("use_threads", mode, count)
    assert report["job"]["state"] == "COMPLETED" and not messages(report["card"])
    assert report["job"]["threads_sampled"] >= count


def test_a_static_program(user):
    program = user.compile("gcc", "use_threads.c", "-D_GNU_SOURCE", "-static")
    assert user.record(program, "short", 3)["job"]["state"] == "COMPLETED"


def test_a_program_built_with_address_sanitizer(user):
    program = user.compile("gcc", "use_threads.c", "-D_GNU_SOURCE", "-fsanitize=address")
    assert user.record(program, "short", 3)["job"]["threads_sampled"] >= 4


@pytest.mark.parametrize("limit", ["FSIZE", "NOFILE"])
def test_limits_that_leave_no_room_for_a_segment(user, limit):
    code = ("import resource, signal, threading\nsignal.signal(signal.SIGXFSZ, signal.SIG_DFL)\n"
            f"resource.setrlimit(resource.RLIMIT_{limit}, (3, 3))\nthreading.Thread().start()")
    assert user.record("python3", "-c", code)["job"]["state"] == "COMPLETED"


def test_it_needs_only_an_old_libc_and_exports_only_what_it_intercepts(probe):
    def read(*command):
        return subprocess.check_output([*command, probe], text=True)

    assert re.findall(r"NEEDED.*\[(.*)\]", read("readelf", "-d")) == ["libc.so.6"]
    assert max(int(minor) for minor in re.findall(r"GLIBC_2\.(\d+)", read("nm", "-D"))) <= 17
    exported = {line.split()[-1] for line in read("nm", "-D", "--defined-only").splitlines()}
    assert {name for name in exported if not re.match("MPI_|mpi_.*_$|GOMP_", name)} == {
        "pthread_create", "ompt_start_tool", "dlclose", "execv", "execve", "execvp", "execvpe",
        "__asan_default_options"}


def test_it_does_nothing_until_needed(user, probe):
    def calls_after_loading(*wrapper):
        trace = user.run(*wrapper, "strace", "-qq", "true").stderr.splitlines()
        last_of_loader = max(at for at, line in enumerate(trace) if line.startswith("mprotect"))
        return [line.split("(")[0] for line in trace[last_of_loader:]], any(str(probe) in line for line in trace)

    bare, _ = calls_after_loading()
    assert calls_after_loading("jobcard", "run", "--quiet") == (bare, True)


def test_no_probe_also_takes_out_an_inherited_one(user, probe):
    show = ["sh", "-c", "echo $LD_PRELOAD"]
    inherited = {"LD_PRELOAD": f"libm.so.6 {probe}"}
    assert user.record(*show, env=inherited)["out"] == f"{probe}:libm.so.6\n"
    assert user.record("--no-probe", *show, env=inherited)["out"] == "libm.so.6\n"
    assert user.record(*show, env={"JOBCARD_PROBE": "false"})["out"] == "\n"


def test_a_path_that_cannot_be_preloaded_is_named_once(user):
    for part in "bin/jobcard", "lib/jobcard/libjobcard-probe.so":
        user.write(f"my tools/{part}", (user.prefix / part).read_bytes(), 0o755)
    result = user.run(*MPIRUN, 2, "my tools/bin/jobcard", "run", "true")
    assert "ld.so" not in result.stderr
    assert len(messages(result.stderr)) == 1 and "without blanks" in result.stderr


@pytest.fixture
def container(user):
    user.in_namespaces()
    shutil.copy(user.prefix / "bin/use_mpich", user.home)
    return ["bwrap", "--ro-bind", "/usr", "/usr", "--ro-bind", "/etc", "/etc", "--ro-bind", "/sys", "/sys",
            "--symlink", "usr/lib", "/lib", "--symlink", "usr/lib64", "/lib64", "--symlink", "usr/bin", "/bin",
            "--dev", "/dev", "--unshare-pid", "--proc", "/proc", "--bind", user.home, user.home]


def test_a_container_that_cannot_see_the_probe(user, container):
    report = user.record(*container, "sh", "-c", "./use_mpich late 10")
    assert report["out"].startswith("0 ") and "ld.so" not in report["card"]
    assert report["mpi"]["percent"] is None and "MPI        not observed" in report["card"]


def test_a_container_that_can(user, container):
    report = user.record(*container, "--ro-bind", user.prefix, user.prefix, "./use_mpich", "late", 10)
    assert report["mpi"]["ranks"] != []


def test_a_container_with_another_libc(user, container):
    libc = subprocess.check_output(["gcc", "-print-file-name=libc.so.6"], text=True).strip()
    with open(libc, "rb") as library:
        # A change to the header's flags, which mean nothing here, stands in for another build.
        other = user.write("libc.so.6", library.read(48) + b"\1" + library.read()[1:], 0o755)
    report = user.record(*container, "--ro-bind", user.prefix, user.prefix, "--ro-bind", other,
                         subprocess.check_output(["realpath", libc], text=True).strip(), "sh", "-c", "echo $LD_PRELOAD")
    assert "jobcard" not in report["out"]


def test_a_runtime_that_starts_programs_without_libc_never_has_it(user):
    user.write("apptainer", Path("/usr/bin/env").read_bytes(), 0o755)
    assert "libjobcard" not in user.record("./apptainer")["out"]
