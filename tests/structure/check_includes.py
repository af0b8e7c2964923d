"""Holds the folders under src/ to the table of docs/architecture.md."""
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def read_table():
    table = {}
    for folders, below in re.findall(r"(?m)^\| (`[^|]*`) \| [^|]* \| ([a-z_, ]+) \|$",
                                     (ROOT / "docs/architecture.md").read_text()):
        table |= {folder: set(below.split(", ")) - {"nothing"} for folder in re.findall("`(.*?)`", folders)}
    return table


def faults(table):
    allowed = {}
    for folder, below in table.items():
        if later := below - allowed.keys():
            yield f"the table lets {folder} include {', '.join(sorted(later))}, which must be listed above it"
        allowed[folder] = {folder}.union(*(allowed.get(name, ()) for name in below))
        if not (ROOT / "src" / folder).is_dir():
            yield f"the table has {folder}, and src/ does not"

    def folder_of(path):
        return next((folder for folder in table if path.startswith(folder + "/")), None)

    for source in sorted((ROOT / "src").rglob("*.[ch]*")):
        name = source.relative_to(ROOT / "src").as_posix()
        if not (own := folder_of(name)):
            yield f"src/{name} is in no folder of the table"
            continue
        for included in re.findall(r'(?m)^# *include *["<](.*)[">]', source.read_text()):
            if ".." in included or folder_of(included) not in {None, *allowed[own]}:
                yield f"src/{name} includes {included}, which the table does not let {own} do"


if __name__ == "__main__":
    sys.exit("\n".join(faults(read_table())) or None)
