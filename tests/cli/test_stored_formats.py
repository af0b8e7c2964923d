"""Recordings of every format version still open whole. Beside each is what the release that wrote it read there."""
import json
import shutil
from pathlib import Path

import pytest

DATA = Path(__file__).parent / "data"
KEPT = sorted(DATA.glob("format-*/*.json"))


def cut_to(now, then):
    """Later releases may add keys."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: cut_to(now.get(key), value) for key, value in then.items()}
    if isinstance(then, list) and isinstance(now, list) and len(now) == len(then):
        return list(map(cut_to, now, then))
    return now


@pytest.mark.parametrize("kept", KEPT, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_it_opens_whole(user, kept):
    folder = shutil.copytree(kept.with_suffix(""), user.home / "kept")
    without_slurm = {"PATH": str(user.prefix / "bin")}
    report, then = user.report(folder, env=without_slurm), json.loads(kept.read_text())
    assert not report["job"]["partial"]
    assert len(user.run("jobcard", "export", folder, env=without_slurm).stdout.splitlines()) == then.pop("series_rows")
    assert cut_to(report, then) == then


def test_todays_version_is_among_them(user):
    user.run("jobcard", "run", "true")
    version = user.recordings()[0].read_bytes().partition(b"\n")[0].split()[-1].decode()
    assert f"format-{version}" in {path.parent.name for path in KEPT}
