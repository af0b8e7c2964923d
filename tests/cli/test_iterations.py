"""The time of an iteration, against what the programs' own clocks say."""
import re

import pytest
from annotated import build, link_flags
from pytest import approx
from support import MPIRUN
from test_real_programs import MELT


def counted(report):
    meters, = report["meters"]
    return meters["iterations"], meters["iteration_span_s"], meters["iteration_source"]


@pytest.fixture(scope="module")
def loops(prefix):
    return build(prefix, "loops", "g++", "loops.cpp", "-O2", *link_flags(prefix))


@pytest.mark.parametrize("pattern", ["plain", "bursts", "nested", "varying", "stages", "polls", "tenth"])
def test_the_period_of_mpi_calls(user, pattern):
    report = user.record("--interval", "0.3", *MPIRUN, 2, "use_loops", pattern, 50, 30_000)
    iterations, span_s, source = counted(report)
    assert source == "MPI" and 46 <= iterations <= 50
    assert span_s / iterations == approx(float(report["out"]), rel=0.1)


def test_iterations_that_are_longer_than_the_interval(user):
    report = user.record("--interval", "0.1", *MPIRUN, 1, "use_loops", "bursts", 9, 270_000)
    iterations, span_s, _ = counted(report)
    assert iterations == 8 and span_s / iterations == approx(float(report["out"]), rel=0.1)


def test_iterations_whose_calls_were_overwritten_are_still_counted(user):
    report = user.record("--interval", "0.5", *MPIRUN, 1, "use_loops", "nested", 2000, 1500)
    iterations, span_s, _ = counted(report)
    assert 1400 < iterations <= 2000 and span_s / iterations == approx(float(report["out"]), rel=0.1)


@pytest.mark.parametrize("pattern", ["random", "none"])
def test_no_pattern_is_unknown(user, pattern):
    report = user.record("--interval", "0.3", *MPIRUN, 2, "use_loops", pattern, 300, 4000)
    assert report["mpi"]["percent"] is not None and counted(report) == (None, None, None)


def test_two_launches_add_up(user):
    launch = " ".join([*MPIRUN, "2 use_loops plain 30 30000"])
    report = user.record("--interval", "0.3", "sh", "-c", f"{launch}; sleep 1; {launch}")
    iterations, span_s, _ = counted(report)
    assert 56 <= iterations <= 60
    assert span_s / iterations == approx(sum(map(float, report["out"].split())) / 2, rel=0.1)


def test_lammps_agrees_with_its_own_time_per_step(user):
    user.write("in.melt", re.sub(r"run\s+250", "run 1500", MELT.read_text()))
    report = user.record("--interval", "0.2", *MPIRUN, 2, "lmp", "-in", "in.melt")
    iterations, span_s, _ = counted(report)
    assert iterations == approx(1500, rel=0.1)
    assert span_s / iterations == approx(float(re.search(r"Loop time of (\S+)", report["out"])[1]) / 1500, rel=0.1)


@pytest.mark.parametrize("steps, period_us", [(10, 40_000), (4, 700_000), (1_000_003, 0)])
def test_the_outer_marked_loop_counts(user, loops, steps, period_us):
    report = user.record("--interval", "0.3", loops, steps, period_us)
    iterations, span_s, source = counted(report)
    assert (iterations, source) == (steps, "loop")
    assert span_s / iterations == approx(float(report["out"]), rel=0.1)


def test_an_inner_loop_counts_if_it_alone_has_marks(user, loops):
    assert counted(user.record(loops, 10, 40_000, "unmarked"))[0] == 40


def test_one_process_stands_for_the_node(user, loops):
    report = user.record("--interval", "0.3", "sh", "-c", f"{loops} 25 100000 & {loops} 25 100000; wait")
    assert counted(report)[0] == approx(25, abs=1)
