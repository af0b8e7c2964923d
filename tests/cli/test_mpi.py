"""MPI's figures, against what the programs are known to call and what they time themselves."""
import os
import re
import shutil
import signal
import struct
import time

import pytest
from pytest import approx
from support import MPIRUN, MPIRUNS, PROGRAMS, cards, messages, signal_each, wait_for

both_mpis = pytest.mark.parametrize("mpi", MPIRUNS)

# On three ranks: calls, and bytes.
KNOWN = {"Init": (3, None), "Finalize": (3, None), "Sendrecv": (30, 960), "Irecv": (21, None), "Isend": (21, 168),
         "Waitall": (33, None), "Recv_init": (3, None), "Send_init": (3, None), "Startall": (12, 144),
         "Request_free": (6, None), "Allreduce": (15, 60), "Comm_split": (3, None), "Send": (1, 20), "Recv": (1, None),
         "Comm_free": (3, None), "Win_create": (3, None), "Win_fence": (6, None), "Put": (3, 72), "Win_free": (3, None),
         "File_open": (3, None), "File_write_at_all": (3, 12), "File_close": (3, None), "Barrier": (3, None)}
KNOWN_TRAFFIC = {(0, 1): (22, 448), (1, 2): (22, 448), (2, 0): (22, 448), (0, 2): (1, 20)}


def functions(report):
    return {row["name"].removeprefix("MPI_"): (row["calls"], row["bytes"]) for row in report["mpi"]["functions"]}


def traffic(report):
    return {(row["from"], row["to"]): (row["messages"], row["bytes"]) for row in report["mpi"]["traffic"]}


def check_known_calls(user, report, **changes):
    assert report["out"] == "486\n"
    assert struct.unpack("3i", (user.home / "known.out").read_bytes()) == (3, 1, 2)
    assert functions(report) == {name: counts for name, counts in {**KNOWN, **changes}.items() if counts}
    assert traffic(report) == KNOWN_TRAFFIC
    assert [rank["rank"] for rank in report["mpi"]["ranks"]] == [0, 1, 2]


@both_mpis
def test_calls_from_c(user, mpi):
    check_known_calls(user, user.record(*MPIRUNS[mpi], 3, f"use_{mpi}", "known"))


@both_mpis
def test_calls_from_cxx_and_under_the_launcher(user, mpi):
    program = user.compile(f"mpicxx.{mpi}", "use_mpi.c", "-fpermissive", "-Wl,-z,now")
    result = user.run(*MPIRUNS[mpi], 3, "jobcard", "run", program, "known")
    check_known_calls(user, {**user.report(), "out": result.stdout})
    assert len(cards(result.stderr)) == 1 and "load balance" in result.stderr


@both_mpis
@pytest.mark.parametrize("interface", ["-DUSE_HEADER", "-DUSE_MPI", "-DUSE_F08"])
def test_calls_from_fortran(user, mpi, interface):
    program = user.compile(f"mpif90.{mpi}", "known_calls.F90", interface, "-fallow-argument-mismatch")
    check_known_calls(user, user.record(*MPIRUNS[mpi], 3, program))


def test_calls_from_python(user):
    shutil.copy(PROGRAMS / "known_calls.py", user.home)
    check_known_calls(user, user.record(*MPIRUN, 3, "python3", "known_calls.py"))


def test_an_mpich_of_another_name_that_is_loaded_late_and_privately(user):
    folder = next(path for path in os.listdir("/usr/lib") if os.path.exists(f"/usr/lib/{path}/libmpich.so"))
    with open(f"/usr/lib/{folder}/libmpich.so", "rb") as library:
        user.write("libvendor.so", library.read().replace(b"libmpich.so.12\0", b"libvendor.so\0\0\0"))
    user.compile("gcc", "use_mpi.c", "-shared", "-fPIC", f"-I/usr/include/{folder}/mpich", "-L.", "-lvendor",
                 f"-Wl,-rpath,{user.home}", name="module.so")
    code = "from ctypes import *\nCDLL('./module.so').main(2, (c_char_p * 2)(b'', b'known'))"
    check_known_calls(user, user.record(*MPIRUNS["mpich"], 3, "python3", "-c", code))


@both_mpis
def test_bytes_of_collectives(user, mpi):
    report = user.record(*MPIRUNS[mpi], 3, f"use_{mpi}", "collectives")
    doubles = {"Bcast": 9, "Reduce": 12, "Allgather": 6, "Allgatherv": 6, "Alltoall": 18, "Alltoallv": 18,
               "Alltoallw": 18, "Reduce_scatter": 18, "Gather": 6, "Gatherv": 6, "Scatter": 6, "Scatterv": 6,
               "Ibcast": 18}
    assert {name: counts for name, counts in functions(report).items() if counts[1]} \
        == {name: (3, 8 * count) for name, count in doubles.items()}
    assert traffic(report) == {}


@both_mpis
def test_traffic_is_in_world_ranks(user, mpi):
    report = user.record(*MPIRUNS[mpi], 3, f"use_{mpi}", "groups")
    assert traffic(report) == {(0, 1): (1, 1), (0, 2): (2, 110)}
    assert functions(report)["Send"] == (6, 111)


def test_the_calls_of_mpi_4_count_where_they_exist_and_seem_absent_elsewhere(user):
    counted = functions(user.record(*MPIRUNS["mpich"], 2, "use_mpich", "newer"))
    assert (counted["Bcast"], counted["Allreduce_init"], counted["Start"]) == ((2, 64), (2, None), (6, 96))
    assert user.record("use_openmpi", "newer")["out"] == "0 0\n"


@both_mpis
def test_threads_at_once_and_more_in_turn_than_have_room(user, mpi):
    report = user.record(*MPIRUNS[mpi], 1, f"use_{mpi}", "threads", 150)
    assert functions(report)["Sendrecv"] == (300_000, 1_200_000)
    assert traffic(report) == {(0, 0): (300_000, 1_200_000)}
    assert 0 < report["mpi"]["percent"] <= 100 and "several threads of a rank" in report["card"]


@both_mpis
def test_threads_that_take_turns_add_up(user, mpi):
    report = user.record(*MPIRUNS[mpi], 2, f"use_{mpi}", "turns", 300)
    waited_s = sum(float(line.split()[1]) for line in report["out"].splitlines() if line.startswith("1"))
    assert report["mpi"]["ranks"][1]["mpi_s"] == approx(waited_s, abs=0.2) and "several threads" not in report["card"]


@both_mpis
def test_failing_calls_jumps_and_children(user, mpi):
    report = user.record(*MPIRUNS[mpi], 1, f"use_{mpi}", "rude")
    assert report["out"] == "1 1 7 3\n"
    assert (functions(report)["Send"][0], functions(report)["Barrier"][0], traffic(report)) == (3, 6, {})


@pytest.mark.alone
@both_mpis
def test_a_late_rank(user, mpi):
    report = user.record("--mpi", *MPIRUNS[mpi], 2, f"use_{mpi}", "late", 1500)
    waited_s = {int(rank): float(seconds) for rank, seconds, _ in map(str.split, report["out"].splitlines())}
    figures = report["mpi"]
    assert [rank["mpi_s"] for rank in figures["ranks"]] == approx([waited_s[0], waited_s[1]], abs=0.03)
    assert figures["percent"] == approx(50, abs=2)
    assert (figures["load_balance"], figures["communication_efficiency"], figures["parallel_efficiency"]) \
        == approx((0.5, 1, 0.5), abs=0.03)
    assert re.search(r"MPI .* (49|50|51)%  of the run; load balance 0\.(49|50|51)", report["card"])
    assert re.search(r"MPI_Barrier +4 +1\.5\ds +(49|50|51)%", report["card"])
    assert max(map(len, report["card"].splitlines())) <= 80


@pytest.mark.alone
def test_polls_are_counted_exactly_and_timed_by_sampling(user):
    report = user.record(*MPIRUN, 2, "use_openmpi", "polls", 2000)
    polls = sum(int(line.split()[2]) for line in report["out"].splitlines())
    test = next(row for row in report["mpi"]["functions"] if row["name"] == "MPI_Test")
    assert test["calls"] == polls > 1_000_000 and test["sampled"]
    assert 1.2 < test["total_s"] < 2.1


def test_a_stuck_rank_is_in_mpi_now_and_after_a_kill(user):
    job = user.start("jobcard", "run", "--interval", 0.2, *MPIRUN, 2, "use_openmpi", "stuck")
    assert job.stdout.readline() == "stuck\n"
    began = time.monotonic()
    time.sleep(1.5)
    sleeper, waiter = user.report()["mpi"]["ranks"]
    assert (sleeper["call"], waiter["call"]) == (None, "MPI_Recv")
    assert 1.4 < waiter["call_s"] <= waiter["mpi_s"] < time.monotonic() - began + 0.5
    assert "MPI_Recv for" in user.run("jobcard", "report", "--mpi").stdout
    signal_each([pid for pid, name in user.processes().items() if "openmpi" in name], signal.SIGKILL)
    stuck_s = time.monotonic() - began
    job.wait(20)
    report = user.report()
    assert report["job"]["partial"] and report["mpi"]["ranks"][1]["mpi_s"] == approx(stuck_s, abs=0.5)
    assert report["timeline"][-2]["mpi_percent"] == approx(50, abs=3)


def test_launches_of_several_sizes_are_balanced_apart(user):
    script = "use_mpich late 600; for i in $(seq 40); do use_mpich late 0; done; mpirun.mpich -n 2 use_mpich late 600"
    report = user.record("sh", "-c", script)
    assert functions(report)["Barrier"][0] == 2 * 43
    assert report["mpi"]["load_balance"] == approx(2 / 3, abs=0.08)


@both_mpis
def test_launches_at_the_same_time_are_balanced_apart(user, mpi):
    # Both ranks of a launch sleep equally long, so only a wrong pairing shows an imbalance.
    launch = " ".join(MPIRUNS[mpi])
    script = f"for ms in 500 1000 2000 4000; do mkdir $ms; TMPDIR=$PWD/$ms {launch} 2 use_{mpi} sleep $ms & done; wait"
    report = user.record("--mpi", "sh", "-c", script)
    assert report["mpi"]["load_balance"] > 0.95 and "in 4 launches" in report["card"]


@both_mpis
def test_fortran_windows_with_c_pointers(user, mpi):
    source = user.write("window.f90", """use mpi
        use iso_c_binding
        type(c_ptr) :: base
        integer :: window, error
        call MPI_Init(error)
        call MPI_Win_allocate_shared(8_MPI_ADDRESS_KIND, 1, MPI_INFO_NULL, MPI_COMM_WORLD, base, window, error)
        call MPI_Win_free(window, error)
        call MPI_Finalize(error)
        end""")
    program = user.compile(f"mpif90.{mpi}", source)
    assert functions(user.record(*MPIRUNS[mpi], 2, program))["Win_allocate_shared"][0] == 2


def test_a_mark_has_its_own_share(user):
    script = "jobcard mark even; use_mpich late 500; jobcard mark uneven; mpirun.mpich -n 2 use_mpich late 1000"
    user.record("sh", "-c", script)
    assert user.report("--mark", "even")["mpi"]["percent"] < 5
    uneven = user.report("--mark", "uneven")["mpi"]
    assert uneven["percent"] == approx(50, abs=8) and uneven["functions"] == []


def test_only_some_ranks_with_the_probe(user):
    result = user.run(*MPIRUN, 1, "jobcard", "run", "use_openmpi", "known", ":", "-n", 2, "use_openmpi", "known")
    assert result.stdout == "486\n" and "The MPI figures are of 1 of 3 ranks." in result.stderr
    assert functions(user.report())["Sendrecv"] == (10, 320)


def test_without_the_probe_mpi_is_unknown(user):
    report = user.record("--no-probe", *MPIRUN, 2, "use_openmpi", "late", 100)
    assert report["mpi"]["percent"] is None and report["mpi"]["ranks"] == []
    assert "not observed" in report["card"]


def test_another_tool_after_us(user):
    report = user.record(*MPIRUN, 3, "use_openmpi", "known", env={"LD_PRELOAD": f"{user.prefix}/bin/libmpi_tool.so"})
    assert report["out"].count("tool saw 1\n") == 3
    check_known_calls(user, {**report, "out": report["out"].replace("tool saw 1\n", "")})


def test_another_tool_before_us(user):
    script = f"LD_PRELOAD={user.prefix}/bin/libmpi_tool.so:$LD_PRELOAD exec use_openmpi known"
    report = user.record(*MPIRUN, 3, "sh", "-c", script)
    assert report["out"].count("tool saw 1\n") == 3
    check_known_calls(user, {**report, "out": report["out"].replace("tool saw 1\n", "")},
                      Init=None, Finalize=None, Barrier=None)
    assert "MPI time is a lower bound" in report["card"]


def test_a_serial_stub_keeps_its_own_calls_beside_a_real_mpi(user):
    load = f"import ctypes\nstub = ctypes.CDLL('{user.prefix}/bin/libmpi_stub.so')\n"
    alone = user.record("python3", "-c", load + "print(stub.solve())")
    assert (alone["out"], alone["mpi"]["percent"]) == ("5321\n", None)
    beside = user.record("python3", "-c",
                         load + "from mpi4py import MPI\nprint(stub.solve())\nMPI.COMM_WORLD.Barrier()")
    assert beside["out"] == "5321\n" and "Allreduce" not in functions(beside) and functions(beside)["Barrier"][0] == 1


def test_a_dead_collector(user):
    job = user.start("jobcard", "run", "sh", "-c", "until [ -e go ]; do sleep 0.05; done; exec \"$@\"", "sh",
                     *MPIRUN, 3, "use_openmpi", "known")
    wait_for(user.recordings)
    os.kill(user.pid_of("jobcard-collect"), signal.SIGKILL)
    user.write("go", "")
    out, err = job.communicate(timeout=60)
    assert (job.returncode, out, len(messages(err))) == (0, "486\n", 1)


def test_wrapping_twice_gives_one_card(user):
    result = user.run("jobcard", "run", *MPIRUN, 3, "jobcard", "run", "use_openmpi", "known")
    assert (len(cards(result.stderr)), len(messages(result.stderr)), len(user.recordings())) == (1, 1, 1)
    check_known_calls(user, {**user.report(), "out": result.stdout})


def test_an_inner_run_with_a_folder_has_its_own_card_and_both_are_whole(user):
    result = user.run("jobcard", "run", "jobcard", "run", "--output", "inner", *MPIRUN, 3, "use_openmpi", "known")
    for report in user.report(), user.report("inner"):
        check_known_calls(user, {**report, "out": result.stdout})
