"""LAMMPS, GROMACS and HPCC, against wait4, their own timers and their results without us."""
import os
import re
from pathlib import Path

import pytest
from pytest import approx
from support import MPIRUN, cards, messages


def record_and_wait4(user, *command):
    with open(user.home / "out", "w") as out:
        process = user.start("jobcard", "run", "--", *command, stdout=out)
    err = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert (status, len(cards(err)), messages(err)) == (0, 1, []), err
    report = user.report()
    assert (report["job"]["state"], report["job"]["partial"]) == ("COMPLETED", False)
    assert report["cpu"]["used_s"] == approx(usage.ru_utime + usage.ru_stime, rel=0.02)
    return report, (user.home / "out").read_text() + err


MELT = Path("/usr/share/lammps/examples/melt/in.melt")


def test_lammps(user):
    user.write("in.melt", re.sub(r"run\s+250", "run 3000", MELT.read_text()))
    report, output = record_and_wait4(user, *MPIRUN, 2, "lmp", "-in", "in.melt")
    ranks = [process for process in report["processes"] if process["name"] == "lmp"]
    assert (report["job"]["name"], sorted(rank["rank"] for rank in ranks)) == ("lmp", [0, 1])
    loop_s = float(re.search(r"Loop time of (\S+) on 2 procs", output)[1])
    busy_percent = float(re.search(r"(\S+)% CPU use", output)[1])
    assert loop_s < report["job"]["elapsed_s"]
    assert 2 * loop_s * busy_percent / 100 <= report["cpu"]["used_s"]
    assert max(rank["memory_peak_bytes"] for rank in ranks) < report["memory"]["peak_bytes"] \
        <= sum(process["memory_peak_bytes"] or 0 for process in report["processes"])


@pytest.mark.alone
def test_mpi_time_agrees_with_the_table_of_lammps(user):
    # LAMMPS counts packing as Comm, and waiting at a reduction as Modify or Output. An uneven split makes those small.
    user.write("in.melt", re.sub(r"run\s+250", "balance 1.0 x 0.2\nrun 1500", "processors 2 1 1\n" + MELT.read_text()))
    report = user.record(*MPIRUN, 2, "lmp", "-in", "in.melt")
    least_s, _, most_s, _, percent = map(float, re.search(r"^Comm +\|(.*)", report["out"], re.M)[1].split("|"))
    assert percent > 25 and report["mpi"]["percent"] == approx(percent, abs=4)
    assert sorted(rank["mpi_s"] for rank in report["mpi"]["ranks"]) == approx([least_s, most_s], abs=0.08 * most_s)


def prepare_hpcc(user, size):
    settings = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text()
    user.write("hpccinf.txt", re.sub(r"2( +Ps)", r"1\1", re.sub(r"1000( +Ns)", rf"{size}\1", settings)))


def test_hpcc_gives_the_same_results(user):
    prepare_hpcc(user, 300)

    def results(*wrapper):
        user.run(*wrapper, *MPIRUN, 2, "hpcc")
        output = user.home / "hpccoutf.txt"
        found = re.findall(r"^(Success|\w*(?:norm\w*|residual|maxErr|Errors))=(.*)", output.read_text(), re.M)
        output.unlink()
        return dict(found)

    bare = results()
    assert bare["Success"] == "1" and len(bare) > 8
    assert results("jobcard", "run") == bare
    assert {"MPI_Alltoall", "MPI_Sendrecv", "MPI_Irecv"} <= {row["name"] for row in user.report()["mpi"]["functions"]}


def prepare_water(user):
    user.write("settle.mdp", "integrator = steep\nnsteps = 100\ncoulombtype = PME\n")
    user.write("run.mdp", "nsteps = 100000\ncoulombtype = PME\n")
    user.run("sh", "-ec", r"""
        printf '#include "oplsaa.ff/%s.itp"\n' forcefield spce >topol.top
        printf '[ system ]\nwater\n[ molecules ]\n' >>topol.top
        gmx solvate -cs spc216.gro -box 3 3 3 -p topol.top -o conf.gro
        gmx grompp -f settle.mdp -maxwarn 2
        gmx mdrun -nt 1 -c settled.gro
        gmx grompp -f run.mdp -c settled.gro -maxwarn 2""")


def test_gromacs(user):
    prepare_water(user)
    report, _ = record_and_wait4(user, "gmx", "mdrun", "-ntmpi", 1, "-ntomp", 2, "-pin", "off", "-maxh", 0.001)
    wall_s = float(re.search(r"Time:\s+\S+\s+(\S+)", (user.home / "md.log").read_text())[1])
    assert wall_s < report["job"]["elapsed_s"]
    busy = [thread for thread in report["threads"] if thread["cpu_s"] > report["cpu"]["used_s"] / 5]
    assert sorted(thread["role"] for thread in busy) == ["Main", "OpenMP"]
    assert sum(thread["cpu_s"] for thread in busy) == approx(report["cpu"]["used_s"], rel=0.03)

    same_steps = ["-pin", "off", "-reprod", "-nsteps", 50, "-c"]
    for command in ["gmx", "mdrun", "-ntmpi", 1, "-ntomp", 2], [*MPIRUN, 2, "gmx_mpi", "mdrun", "-ntomp", 1]:
        user.run(*command, *same_steps, "bare.g96")
        report = user.record(*command, *same_steps, "recorded.g96")
        assert (user.home / "recorded.g96").read_text() == (user.home / "bare.g96").read_text()
    assert len(report["mpi"]["ranks"]) == 2
