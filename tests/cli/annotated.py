"""Builds the programs in tests/annotated against the installed Caliper library, and reads their reports."""
import re
import subprocess
from pathlib import Path

SOURCES = Path(__file__).resolve().parent.parent / "annotated"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror"]
PER_PROCESS = ["Time (E)", "Time (I)", "Time % (E)", "Time % (I)"]
ACROSS_RANKS = ["Min time/rank", "Max time/rank", "Avg time/rank", "Time %"]
HEADING = re.compile(r"(?:M..|Avg) time/rank|Calls/rank \(\w+\)|(?:Time %|Time|Count|Calls|Iter/s)(?: \(\w+\))?|\w+")


def caliper_in(prefix):
    return prefix / "lib/jobcard/caliper"


def link_flags(prefix):
    root = caliper_in(prefix)
    return [f"-I{root}/include", f"-L{root}/lib", f"-Wl,-rpath,{root}/lib", "-lcaliper"]


def build(prefix, name, compiler, source, *flags):
    program = prefix / "bin" / name
    subprocess.run([compiler, "-D_GNU_SOURCE", SOURCES / source, *flags, "-o", program], check=True, cwd=prefix)
    program.chmod(0o755)
    return program


class Table(dict):
    """Rows by their path, such as "main/solve". Each holds its numbers by heading, without the blank ones."""

    def __init__(self, lines):
        headings = list(HEADING.finditer(lines[0]))
        self.headings = [heading[0] for heading in headings[1:]]
        ends = [heading.start() for heading in headings[2:]] + [None]
        above = []
        for line in lines[1:]:
            cells = {heading[0]: line[heading.start():end].strip() for heading, end in zip(headings[1:], ends)}
            if not re.fullmatch(r"[\d.]+", cells[self.headings[0]]):
                break
            name = line[:headings[1].start()].rstrip()
            depth = (len(name) - len(name.lstrip())) // 2 if headings[0][0] == "Path" else 0
            above[depth:] = [name.strip()]
            self["/".join(above)] = {heading: float(cell) for heading, cell in cells.items() if cell}

    def column(self, heading):
        return {path: row.get(heading) for path, row in self.items()}


def tables(text, first_heading="Path"):
    lines = text.splitlines()
    return [Table(lines[at:]) for at, line in enumerate(lines) if re.match(f"{first_heading} +[A-Z]", line)]


def table(text, first_heading="Path"):
    found = tables(text, first_heading)
    assert len(found) == 1, text
    return found[0]


def slept_s(text):
    return [float(seconds) for seconds in re.findall(r"slept ([\d.]+)", text)]
