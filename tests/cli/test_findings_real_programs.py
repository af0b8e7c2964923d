"""Programs that others wrote: healthy runs get no finding, and faulty ones the right one."""
import re

import pytest
from diagnosed import TWO_CPUS, first_finding, ids, on_two_cpus, pasted
from test_real_programs import MELT, prepare_hpcc, prepare_water

pytestmark = [pytest.mark.alone, pytest.mark.skipif(len(TWO_CPUS) < 2, reason="takes two CPUs")]
MDRUN = "gmx mdrun -ntmpi 1 -pin off -maxh 0.001"


def record(user, *command, **options):
    user.record("--cpus", 2, *command, before=on_two_cpus, **options)
    report = user.report("--judge-after", 0)
    assert report["job"]["elapsed_s"] > 1, "too short to be judged"
    return report


def melt(user, before_run=""):
    """For three seconds, however fast the machine is."""
    user.write("in.melt", "processors 2 1 1\n" + re.sub(
        r"run\s+250", f"{before_run}\ntimer timeout 3\nrun 1000000", MELT.read_text().replace("0 10", "0 14")))
    return record(user, "mpirun.openmpi", "-n", 2, "lmp", "-in", "in.melt")


def test_lammps(user):
    assert ids(melt(user)) == []
    finding = first_finding(melt(user, "balance 1.0 x 0.15"), "mpi-imbalance")
    assert finding["ranks"] == [1]
    assert ids(melt(user, "balance 1.0 x 0.15\n" + finding["paste"][0])) == []


def test_gromacs(user):
    prepare_water(user)
    assert ids(record(user, *MDRUN.split(), "-ntomp", 2)) == []
    env = {"OMP_NUM_THREADS": "2", "GOMP_CPU_AFFINITY": str(TWO_CPUS[0])}
    finding = first_finding(record(user, *MDRUN.split(), env=env), "threads-share-cpu")
    assert ids(record(user, *pasted(finding, MDRUN), env=env)) == []


def test_hpcc(user):
    prepare_hpcc(user, 2000)
    assert ids(record(user, "mpirun.openmpi", "-n", 2, "hpcc")) == []


def test_a_parallel_compile(user):
    for number in range(24):
        user.write(f"part{number}.cpp", "#include <map>\n#include <string>\nstd::map<std::string, int> f(int n) "
                                        "{ return {{std::to_string(n), n}}; }\n")
    assert ids(record(user, "make", "-j3", "CXXFLAGS=-O2", *(f"part{number}.o" for number in range(24)))) == []


def test_a_python_process_pool(user):
    user.write("pool.py", """import multiprocessing, time
def work(number):
    end = time.monotonic() + 0.004
    while time.monotonic() < end:
        number += 1
    return number
with multiprocessing.Pool(2) as pool:
    print(sum(pool.imap_unordered(work, range(1500))))
""")
    assert ids(record(user, "python3", "pool.py")) == []
