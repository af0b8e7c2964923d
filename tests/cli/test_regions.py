"""Programs written for Caliper, in one process."""
import os
import re
import resource
import subprocess
import time

import pytest
from annotated import (ACROSS_RANKS, PER_PROCESS, SOURCES, STRICT, build, caliper_in, link_flags, slept_s, table,
                       tables)
from support import messages

COUNTED = "runtime-report(region.count)"


@pytest.fixture(scope="module")
def marks_program(prefix):
    return build(prefix, "marks", "cc", "marks.c", "-std=c99", *STRICT, "-pthread", *link_flags(prefix))


@pytest.fixture
def marks(user, marks_program):
    def run(config, script, *more, **options):
        return user.run(marks_program, *script.split(), *more, env={"CALI_CONFIG": config}, **options)
    return run


def calls(result):
    return table(result.stderr).column("Calls")


def test_library_brings_nothing_of_its_own_into_the_program(prefix):
    library = caliper_in(prefix) / "lib/libcaliper.so"
    exported = subprocess.check_output(["nm", "-D", "--defined-only", "--format=just-symbols", library], text=True)
    assert "cali_begin_region" in exported
    assert [name for name in exported.split() if not name.startswith("cali_")] == []
    needed = re.findall(r"NEEDED +(\S+)", subprocess.check_output(["objdump", "-p", library], text=True))
    assert [name for name in needed if not re.match(r"(libc|libm|libdl|libpthread|ld-linux.*)\.so", name)] == []


@pytest.mark.parametrize("target", ["caliper", "caliper-mpi"])
def test_cmake_project_uses_the_cxx_interface(user, prefix, tmp_path, target):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.10)
        project(user CXX)
        set(CMAKE_CXX_STANDARD 11)
        find_package(caliper 2.9 REQUIRED)
        add_executable(classes {SOURCES}/classes.cpp)
        target_compile_options(classes PRIVATE {" ".join(STRICT)})
        set_target_properties(classes PROPERTIES NO_SYSTEM_FROM_IMPORTED ON RUNTIME_OUTPUT_DIRECTORY {user.home})
        target_link_libraries(classes {target})
        if(NOT EXISTS ${{caliper_INCLUDE_DIR}}/caliper/cali.h)
          message(FATAL_ERROR "no headers")
        endif()""")
    subprocess.run(["cmake", "-GNinja", f"-DCMAKE_PREFIX_PATH={caliper_in(prefix)}", "-DCMAKE_CXX_COMPILER=clang++",
                    "."], cwd=tmp_path, check=True)
    subprocess.run(["ninja"], cwd=tmp_path, check=True)
    result = user.run("./classes", "runtime-report")
    scope = "main/direct/a name that dies before its region"
    assert list(calls(result).items()) == [
        ("main", None), ("main/direct", 1), (scope, 1), (f"{scope}/cycle", 5), (f"{scope}/cycle/body", 4),
        (f"{scope}/fail", 1), (f"{scope}/caught", 1), ("main/Solve", 2), ("main/Solve/42", 1), ("main/Solve/43", 1)]
    extra, valid, invalid, channels, *manual = result.stdout.splitlines()
    assert (extra, valid, channels) == ("1 red", "1", "1121")
    assert invalid.startswith("Unknown config or parameter: runtime-repor.")
    assert {"loop-report", "   calc.inclusive"} <= set(manual)
    assert ['"mine" is left out' in line for line in messages(result.stderr)] == [True]


def test_pkg_config_finds_the_library_wherever_it_was_moved(user, prefix):
    def ask(*questions):
        return subprocess.check_output(["pkg-config", *questions, "caliper >= 2.9"], text=True,
                                       env={**os.environ, "PKG_CONFIG_PATH": f"{caliper_in(prefix)}/lib/pkgconfig"})
    program = build(prefix, "marks-pkg-config", "cc", "marks.c", "-pthread", *ask("--cflags", "--libs").split(),
                    "-Wl,-rpath," + ask("--variable=libdir").strip())
    assert calls(user.run(program, "+a", "-a", env={"CALI_CONFIG": COUNTED})) == {"a": 1}


def test_c_interface(marks):
    result = marks(f"{COUNTED}, print.metadata, metadata(case=big)", "macros")
    top = "use_every_macro"
    assert calls(result) == {top: 1, f"{top}/phase": 1, f"{top}/phase/halo": 1, f"{top}/phase/halo/statement": 1,
                             f"{top}/cg": 1, f"{top}/gmres": 2}
    assert {"mesh": "cube", "cells": "-8", "case": "big"}.items() <= dict(
        re.findall(r"(\S+) +: (.*)", result.stderr)).items()
    unrecorded = marks("", "macros")
    assert (result.stdout, unrecorded.stdout, unrecorded.stderr) == ("statement gmres 3\n",) * 2 + ("",)


def test_times_agree_with_the_programs_clock(marks):
    began_s = time.monotonic()
    result = marks("runtime-report", "+a sleep=30 +b sleep=60 -b -a sleep=40")
    elapsed_s = time.monotonic() - began_s
    in_a_s, in_b_s, outside_s = slept_s(result.stdout)
    report = table(result.stderr)
    assert report.headings == PER_PROCESS
    a, b = report["a"], report["a/b"]
    assert a["Time (E)"] > 0.99 * in_a_s and b["Time (E)"] > 0.99 * in_b_s
    assert a["Time (I)"] < elapsed_s - outside_s
    assert a["Time (I)"] == pytest.approx(a["Time (E)"] + b["Time (I)"], abs=2e-6)
    assert a["Time % (I)"] == 100 and a["Time % (E)"] + b["Time % (E)"] == pytest.approx(100)


def test_columns_across_ranks_can_be_asked_for_without_mpi(marks):
    assert table(marks("runtime-report(aggregate_across_ranks)", "+a -a").stderr).headings == ACROSS_RANKS


@pytest.mark.parametrize("options, shown", [
    ("exclude_regions=io", "main main/solve main/solve/dot main/solve/dot2"),
    ('exclude_regions="solve,io"', "main main/solve* main/solve/dot main/solve/dot2"),
    ("include_regions(match(io), startswith(sol))", "main* main/solve main/io"),
    (r'include_regions(regex("d.t\\d"))', "main* main/solve* main/solve/dot2"),
    (r'include_regions(regex("d[\\w-]t[\\d_]"))', "main* main/solve* main/solve/dot2"),
    ('include_regions="regex(do|io)"', "main* main/io"),
    ("include_branches=solve", "main* main/solve main/solve/dot main/solve/dot2"),
    ("order_by_time=T", "main main/io main/solve main/solve/dot2 main/solve/dot")])
def test_filters_and_order(marks, options, shown):
    result = marks(f"runtime-report(region.count, {options})",
                   "+main +solve +dot -dot +dot2 -dot2 -solve +io sleep=5 -io -main")
    paths = [path + ("" if count else "*") for path, count in calls(result).items()]
    times = table(result.stderr).column("Time (E)")
    assert sum(times.values()) > 0.99 * slept_s(result.stdout)[0]
    if "order" in options:
        assert sorted(paths) == sorted(shown.split())
        solve_s = max(seconds for path, seconds in times.items() if "solve" in path)
        assert (paths[1] == "main/io") == (times["main/io"] > solve_s)
    else:
        assert paths == shown.split()


def test_level(marks):
    assert list(calls(marks("runtime-report(level=phase)", "macros"))) == ["use_every_macro", "use_every_macro/phase"]


def test_names_stay_text_and_fit_their_column(marks):
    names = ["\x1b[2Jbad\nname", "größe", "x" * 600 + "1", "x" * 600 + "2", "start_of_a_long_name_and_its_end"]
    result = marks(f"{COUNTED},max_column_width=16", "", *(sign + name for name in names for sign in "+-"))
    assert calls(result) == {"?[2Jbad?name": 1, "größe": 1, "xxxxxxx~~xxxxxxx": 2, "start_o~~its_end": 1}
    assert not messages(result.stderr)


def test_output(user, marks):
    assert table(marks("runtime-report(output=stdout)", "+a -a").stdout)
    for append, expected in ("true", 1), ("true", 2), ("false", 1):
        assert marks(f'runtime-report(output="new folder/%mpi.rank%", output.append={append})', "+a -a").stderr == ""
        assert len(tables((user.home / "new folder/0").read_text())) == expected


@pytest.mark.parametrize("report, heading, kept", [("runtime-report", "Path", 2), ("loop-report", "Loop", 1)])
def test_only_the_runtime_report_adds_to_its_file_by_default(user, marks, report, heading, kept):
    for _ in range(2):
        marks(f"{report}(output=out)", "loops=1")
    assert len(tables((user.home / "out").read_text(), heading)) == kept


def test_mpi_report_without_calls_is_not_written(marks):
    result = marks("mpi-report(level=0)", "+a -a")
    assert (result.stdout, result.stderr) == ("", "")


@pytest.mark.parametrize("file, cause", [("/etc/report", "Permission denied"), ("/dev/full", "No space"),
                                         ("pipe", "No such device"), ("limited", "too large")])
def test_report_that_cannot_be_written_goes_to_stderr(user, marks, file, cause):
    user.run("mkfifo", "pipe")
    result = marks(f"runtime-report(output={file})", "+a -a",
                   before=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10)))
    assert list(table(result.stderr)) == ["a"]
    assert [file in line and cause in line for line in messages(result.stderr)] == [True]


@pytest.mark.parametrize("config, complaint", [
    ("runtime-reprot", "Unknown config or parameter: runtime-reprot."),
    ("runtime-report(calc.inclusiv)", "Unknown option: calc.inclusiv."),
    ("mpi-report(calc.inclusive)", "Unknown option: calc.inclusive."),
    ("runtime-report(output=stdout", "Expected ')' to close \"runtime-report(output=stdout\""),
    ("runtime-report region.count", "Expected ',' between \"runtime-report\" and \"region.count\""),
    ('runtime-report,output="x', "Expected a closing quote"),
    ("runtime-report)", "\")\""),
    ("runtime-report(region.count=maybe)", 'Invalid value "maybe" for region.count'),
    ("runtime-report,max_column_width=-1", 'Invalid value "-1" for max_column_width'),
    ("runtime-report(include_regions(regex([a)))", 'Invalid regex "[a"'),
    ("runtime-report(include_regions(endswith(a)))", "Unknown filter: endswith"),
    ("load(nowhere.json),runtime-report", 'Cannot load "nowhere.json": No such file')])
def test_bad_configuration_names_the_word_and_the_program_runs_on(marks, config, complaint):
    result = marks(config, "", f"add={config}", "start", "+a", "sleep=0", "-a", "flush")
    assert complaint in result.stdout and slept_s(result.stdout)
    assert [complaint in line and "CALI_CONFIG" in line for line in result.stderr.splitlines()] == [True]


@pytest.mark.parametrize("config, words", [
    (f"spot(output=run.cali,timeseries),{COUNTED},mem.highwatermark", ["spot", "mem.highwatermark"]),
    ("runtime-report(region.stats,region.count,metadata(file=run.json))", ["region.stats", "metadata(file=run.json)"])])
def test_what_only_caliper_has_is_left_out_and_the_rest_holds(marks, config, words):
    for result in marks(config, "+a -a"), marks("", f"add={config} start +a -a flush"):
        assert (calls(result), result.stdout) == ({"a": 1}, "")
        assert [re.search('"(.*)" is left out', line)[1] for line in messages(result.stderr)] == words


@pytest.mark.parametrize("own", [COUNTED, "region.count=1 , runtime-report( output=stderr )"])
@pytest.mark.parametrize("ending", ["", "flush stop", "stop flush flush delete", "stop delete"])
def test_same_configuration_twice_gives_one_report(marks, own, ending):
    assert calls(marks(COUNTED, "", f"add={own}", "start", "+a", "-a", *ending.split())) == {"a": 1}


def test_different_configurations_each_report(marks):
    result = marks(COUNTED, "+a -a add=runtime-report(output=stdout) start +b -b flush")
    assert (list(table(result.stdout)), calls(result)) == (["b"], {"a": 1, "b": 1})


def test_manager_reports_only_what_it_saw_and_only_on_flush(marks):
    assert marks("", f"add={COUNTED} start +a -a").stderr == ""
    result = marks("", f"+main +early -early add={COUNTED} start +a -a stop +skipped -skipped +a -a +across sleep=200 "
                       "start -across +a -a flush +b -b -main flush flush")
    first, second = (report.column("Calls") for report in tables(result.stderr))
    assert first == {"main": None, "main/a": 2, "main/across": 1}
    assert second == {**first, "main": 1, "main/b": 1}
    assert tables(result.stderr)[0]["main/across"]["Time (I)"] < slept_s(result.stdout)[0]


def test_configuration_set_by_the_program(marks):
    assert calls(marks("", f"setenv={COUNTED} +a -a")) == {"a": 1}


@pytest.mark.parametrize("script, names, expected", [
    ("+main +a +b -a +c -c -main", ("a", "b"), {"main": 1, "main/a": 1, "main/a/b": 1, "main/c": 1}),
    ("+main +a -stray -a +c -c -main", ("stray", "a"), {"main": 1, "main/a": 1, "main/c": 1}),
    ("+main +a -typo +a -a -main", ("typo", "a"), {"main": 1, "main/a": 2}),
    ("-a +b -b", ("a",), {"b": 1})])
def test_mismatched_end_names_both_regions_and_tracking_recovers(marks, script, names, expected):
    result = marks(COUNTED, script)
    assert [tuple(re.findall('"(.*?)"', line)) for line in messages(result.stderr)] == [names]
    assert calls(result) == expected


@pytest.mark.parametrize("choice, names, paths", [
    ("leave_open", [("leave_open", "check")], ["leave_open", "leave_open/check"]),
    ("end_early", [("outer", "inner"), ("main",)], ["outer", "outer/inner"]),
    ("fork_inside", [], ["fork_inside"])])
def test_cxx_scope_ends_its_own_region(user, prefix, choice, names, paths):
    program = build(prefix, f"scopes-{choice}", "c++", "scopes.cpp", "-std=c++11", *STRICT, *link_flags(prefix))
    result = user.run(program, choice, env={"CALI_CONFIG": COUNTED})
    assert [tuple(re.findall('"(.*?)"', line)) for line in messages(result.stderr)] == 2 * names
    assert calls(result) == {"main": 1, "main/later": 1, **{f"main/{path}": 2 for path in paths}}


def test_mismatches_do_not_flood(marks):
    assert len(messages(marks(COUNTED, "-a " * 100).stderr)) == 5


def peak_mib(result):
    return int(re.search(r"VmHWM:\s+(\d+)", result.stdout)[1]) / 1024


def test_threads_merge_and_reuse_their_memory(marks):
    result = marks(COUNTED, "+main threads=5000 -main peak")
    assert calls(result) == {"main": 1, "worker": 5000, "worker/task": 500_000}
    assert peak_mib(result) < 10


def test_a_million_names_stay_within_the_bound(marks):
    result = marks(COUNTED, "+main +busy names=1000000 -busy +later -later -main peak")
    counts = calls(result)
    assert peak_mib(result) < 16
    assert sum(count for path, count in counts.items() if path.startswith("main/busy/")) == 1_000_000
    assert (counts["main/busy/name 32767"], counts["main/busy/(other regions)"]) == (1, 1_000_000 - 32768)
    assert counts["main/later"] == counts["main"] == 1
    assert len(messages(result.stderr)) == 2


@pytest.mark.parametrize("config", ["", f"{COUNTED},max_column_width=0"])
def test_deep_recursion_is_cut_off_and_unwinds(marks, config):
    result = marks(config, "+main depth=1000000 +later -later -main peak")
    assert peak_mib(result) < 10
    if config:
        assert calls(result) == {"main/later": 1, **{"main" + "/down" * depth: 1 for depth in range(256)}}
        assert ["256 deep" in line for line in messages(result.stderr)] == [True]


@pytest.mark.parametrize("config, start", [(COUNTED, ""), ("", f"add={COUNTED} start")])
def test_forked_child_neither_adds_to_the_report_nor_repeats_it(marks, config, start):
    result = marks(config, f"{start} +main +a fork -a +b -b -main flush")
    assert calls(result) == {"main": 1, "main/a": 1, "main/b": 1}
    assert not messages(result.stderr)


def test_forked_child_can_have_a_report_of_its_own(marks):
    result = marks("runtime-report", f"+main +a -a fork add={COUNTED},output=stdout start +b -b flush")
    assert [list(report) for report in tables(result.stdout)] == [["main", "main/b"]] * 2


def test_loop_report(marks):
    result = marks("loop-report(iteration_interval=2, timeseries.maxrows=5)", "loops=20")
    summary, series = table(result.stdout, "Loop"), table(result.stdout, "Block")
    assert summary.headings == ["Iterations", "Time (s)", "Iter/s (min)", "Iter/s (max)", "Iter/s (avg)"]
    assert summary.column("Iterations") == {"steps": 20}
    assert series.column("Iterations") == {str(first): 4 for first in range(0, 20, 4)}
    assert sum(series.column("Time (s)").values()) <= summary["steps"]["Time (s)"] + 5e-6
    inner = marks("loop-report(target_loops=sweeps, timeseries=false)", "loops=20").stdout
    assert table(inner, "Loop").column("Iterations") == {"sweeps": 60} and not tables(inner, "Block")


def test_long_loop_report_stays_small(marks):
    result = marks("loop-report(iteration_interval=1, timeseries.maxrows=0)", "loops=200000 peak")
    blocks = table(result.stdout, "Block").column("Iterations")
    assert sum(blocks.values()) == 200_000 and len(blocks) <= 1024 and peak_mib(result) < 10
