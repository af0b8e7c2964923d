"""Starts tests/programs/get_stuck.c under jobcard, and reads its stacks."""
import re

from annotated import link_flags
from support import MPIRUNS, PROGRAMS

FAST = ["--interval", "0.5"]


def start(user, *ways, mpi="openmpi", flags=(), program=None, under=False, **options):
    """Returns once every rank has begun, with their pids in `pids`."""
    launch, run = [*MPIRUNS[mpi], len(ways)], ["jobcard", "run", *FAST, *flags, "--"]
    job = user.start(*(launch + run if under else run + launch), program or f"stuck_{mpi}", *ways, **options)
    begun = dict(map(int, re.findall(r"\d+", job.stdout.readline())) for _ in ways)
    job.pids = [begun[rank] for rank in range(len(ways))]
    return job


def let_go(user, job):
    (user.home / "go").touch()
    errors = job.communicate(timeout=60)[1]
    assert job.returncode == 0, errors
    return errors


def with_regions(user):
    return user.compile("mpicc.openmpi", "get_stuck.c", "-D_GNU_SOURCE", "-g", "-Wl,--no-as-needed",
                        *link_flags(user.prefix))


def line_of(name):
    lines = (PROGRAMS / "get_stuck.c").read_text().splitlines()
    [number] = [number for number, line in enumerate(lines, 1) if f"/* line: {name} */" in line]
    return f"{name} at get_stuck.c:{number}"


def branches(text):
    """The lines of the main threads' tree, by the heading of the branch that they follow."""
    tree = text.partition("main thread: ")[2].partition("\n\n")[0]
    parts = [[line.strip(" |") for line in part.splitlines()] for part in tree.split("+- ")]
    return {part[0]: part[1:] for part in parts}
