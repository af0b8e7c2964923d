"""Programs written for Caliper, on several ranks of both MPIs, with one build of the library."""
import pytest
from annotated import ACROSS_RANKS, PER_PROCESS, build, caliper_in, link_flags, slept_s, table
from support import MPIRUN, messages

LAUNCHERS = {"openmpi": MPIRUN, "mpich": ["mpirun.mpich", "-n"]}
COUNTED = "runtime-report(region.count)"
PROFILED = "runtime-report(region.count,profile.mpi)"
# Open MPI would otherwise spend most of a short run looking for networks.
QUICK = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader", "OMPI_MCA_mpi_yield_when_idle": "1"}


@pytest.fixture(scope="module", params=LAUNCHERS)
def mpi(request):
    return request.param


@pytest.fixture(scope="module")
def ranks_program(prefix, mpi):
    return build(prefix, f"ranks-{mpi}", f"mpicc.{mpi}", "ranks.c", *link_flags(prefix))


@pytest.fixture
def launch(user, mpi, ranks_program):
    def run(config, script, ranks=2, program=ranks_program, env=None, before=(), **options):
        return user.run(*LAUNCHERS[mpi], ranks, *before, program, *script.split(),
                        env={"CALI_CONFIG": config, **QUICK, **(env or {})}, **options)
    return run


def calls(result):
    return table(result.stderr).column("Calls (total)")


def test_ranks_with_different_trees(launch):
    result = launch(f"{COUNTED},runtime-report(calc.inclusive,output=stdout)",
                    "init 0:+main 1:+main 2:+main 0:+a 0:-a 1:+a 1:sleep=50 1:-a 1:+a 1:-a 2:+b 2:-b "
                    "0:-main 1:-main 2:-main finalize", ranks=4)
    exclusive, inclusive = table(result.stderr), table(result.stdout)
    counts = ["Calls/rank (min)", "Calls/rank (avg)", "Calls/rank (max)", "Calls (total)"]
    assert (exclusive.headings, inclusive.headings) == (ACROSS_RANKS + counts, ACROSS_RANKS)
    assert {path: [row[name] for name in counts] for path, row in exclusive.items()} == {
        "main": [1, 1, 1, 3], "main/a": [1, 1, 2, 3], "main/b": [1, 1, 1, 1]}
    least_s, most_s, mean_s, _ = (exclusive["main/a"][name] for name in ACROSS_RANKS)
    assert most_s > 0.99 * slept_s(result.stdout)[0] and mean_s == pytest.approx((least_s + most_s) / 2, abs=2e-6)
    assert sum(exclusive.column("Time %").values()) == pytest.approx(100)
    assert inclusive["main"]["Time %"] == pytest.approx(100) and inclusive["main"]["Max time/rank"] > 0.99 * most_s
    assert not messages(result.stderr)


@pytest.mark.parametrize("ending", ["flush stop finalize -main", "finalize -main flush flush"])
def test_same_configuration_in_the_environment_and_the_program_gives_one_report(launch, ending):
    config = "runtime-report(aggregate_across_ranks=true,calc.inclusive=true,profile.mpi,output=stderr)"
    result = launch(config, f"init add={config} start +main barrier {ending}")
    report = table(result.stderr)
    assert report.headings == ACROSS_RANKS and "main/MPI_Barrier" in report and not messages(result.stderr)


@pytest.mark.parametrize("ending", ["finalize flush flush", "flush finalize flush"])
def test_flush_after_finalize_still_covers_all_ranks(launch, ending):
    assert calls(launch("", f"add={COUNTED} start init +a -a {ending}", ranks=3)) == {"a": 3}


def test_report_per_process(user, launch):
    launch("runtime-report(aggregate_across_ranks=false,output=rank%mpi.rank%)", "init 0:+a 1:+b finalize")
    reports = [table((user.home / f"rank{rank}").read_text()) for rank in (0, 1)]
    assert [(report.headings, list(report)) for report in reports] == [(PER_PROCESS, ["a"]), (PER_PROCESS, ["b"])]


def test_mpi_calls_count_once_in_each_report_that_wants_them(user, launch):
    result = launch(f"{PROFILED},mpi-report(mpi.exclude=MPI_Init),runtime-report(output=plain)",
                    "init +a barrier barrier 1:sendrecv allreduce -a barrier finalize")
    assert calls(result) == {"a": 2, "a/MPI_Barrier": 4, "a/MPI_Sendrecv": 1, "a/MPI_Allreduce": 2,
                             "MPI_Barrier": 2, "MPI_Finalize": 2}
    functions = table(result.stdout, "Function")
    assert functions.column("Count (max)") == {"": 6, "MPI_Barrier": 3, "MPI_Sendrecv": 1, "MPI_Allreduce": 1,
                                               "MPI_Finalize": 1}
    shares = list(functions.column("Time %").values())
    assert shares == sorted(shares, reverse=True) and sum(shares) == pytest.approx(100)
    assert list(table((user.home / "plain").read_text())) == ["a"]
    assert "sum 1" in result.stdout


@pytest.mark.parametrize("beginning, early", [
    ("init barrier", {}),
    (f"init barrier add={PROFILED} start barrier", {"MPI_Barrier": 2}),
    ("cali_init init barrier", {"MPI_Init": 2, "MPI_Barrier": 2})])
def test_runtime_report_starts_with_the_first_use_and_mpi_report_with_the_process(launch, beginning, early):
    result = launch(f"{PROFILED},mpi-report", f"{beginning} +a -a finalize")
    assert calls(result) == {**early, "a": 2, "MPI_Finalize": 2}
    counts = table(result.stdout, "Function").column("Count (max)")
    assert (counts["MPI_Init"], counts["MPI_Barrier"]) == (1, beginning.count("barrier"))


@pytest.mark.parametrize("binding", [1, 2, 3])
def test_fortran(prefix, mpi, launch, binding):
    program = build(prefix, f"fortran-{mpi}-{binding}", f"mpif90.{mpi}", "ranks.F90", f"-DBINDING={binding}",
                    *link_flags(prefix))
    assert calls(launch(PROFILED, "", program=program)) == {
        "solve": None, "solve/MPI_Allreduce": 6, "solve/MPI_Finalize": 2}


def test_any_link_order_and_a_second_tool(prefix, mpi, launch):
    tool = build(prefix, f"tool-{mpi}.so", f"mpicc.{mpi}", "other_tool.c", "-shared", "-fPIC")
    mpi_first = "-lmpi" if mpi == "openmpi" else "-lmpich"
    bound_now = build(prefix, f"bound-{mpi}", f"mpicc.{mpi}", "ranks.c", "-Wl,-z,now,-z,relro", mpi_first,
                      *link_flags(prefix))
    fixed = build(prefix, f"fixed-{mpi}", f"mpicc.{mpi}", "ranks.c", "-fno-pie", "-no-pie", mpi_first,
                  *link_flags(prefix))
    for program in bound_now, fixed:
        result = launch(PROFILED, "init barrier barrier finalize", program=program,
                        before=["env", f"LD_PRELOAD={tool}"])
        assert calls(result) == {"MPI_Init": 2, "MPI_Barrier": 4, "MPI_Finalize": 2}
        assert result.stdout.count("tool saw 2 and 0") == 2


@pytest.mark.parametrize("rank", [0, 1])
def test_only_one_rank_has_the_configuration(launch, rank):
    result = launch("", f"init {rank}:add={COUNTED} start +a allreduce -a flush finalize flush",
                    env={"JOBCARD_GATHER_SECONDS": "0.2"})
    assert calls(result) == {"a": 1} and "sum 1" in result.stdout
    assert [f"rank {rank} covers 1 of 2 ranks" in line for line in messages(result.stderr)] == [True]


def test_ranks_wait_for_one_that_is_still_writing_its_results(launch):
    result = launch(COUNTED, "init +a 0:sleep=12000 -a finalize")
    assert calls(result) == {"a": 2} and not messages(result.stderr)


def test_rank_that_comes_too_late_keeps_its_figures(user, launch):
    launch(f"{COUNTED},output=rank%mpi.rank%", "init +a 0:sleep=800 -a finalize", ranks=3,
           env={"JOBCARD_GATHER_SECONDS": "0.1"})
    assert sum(table(path.read_text())["a"]["Calls (total)"] for path in user.home.glob("rank?")) == 3


def test_rank_that_leaves_without_finalize_reports_alone(user, launch):
    launch("runtime-report(output=rank%mpi.rank%)", "init +a -a 0:finalize", env={"JOBCARD_GATHER_SECONDS": "0.2"},
           before=["timeout", "20"], status=None)
    report = table((user.home / "rank1").read_text())
    assert (report.headings, list(report)) == (PER_PROCESS, ["a"])


def test_python_with_mpi_loaded_late(user, prefix):
    script = user.write("late.py", f"""if True:
        import ctypes
        caliper = ctypes.CDLL("{caliper_in(prefix)}/lib/libcaliper.so")
        from mpi4py import MPI
        caliper.cali_begin_region(b"a")
        MPI.COMM_WORLD.Barrier()
        caliper.cali_end_region(b"a")""")
    result = user.run(*MPIRUN, 2, "/usr/bin/python3", script, env={"CALI_CONFIG": PROFILED, **QUICK})
    assert calls(result).items() >= {"a": 2, "a/MPI_Barrier": 2, "MPI_Finalize": 2}.items()
