"""What is installed beside the program, and the Debian package."""
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def commands(user):
    return re.findall(r"(?m)^  ([a-z]+) ", user.run("jobcard", "--help").stdout)


def test_every_command_has_help_with_an_example_of_itself(user):
    assert len(commands(user)) >= 20
    for command in commands(user):
        examples = user.run("jobcard", command, "--help").stdout.partition("\nExample")[2]
        assert f"jobcard {command}" in examples


def test_man_finds_a_page_with_every_line_of_the_help(user):
    shown = user.run("man", "--warnings", "jobcard", env={"MANWIDTH": "120"})
    assert shown.stderr == ""
    page = {line.strip() for line in shown.stdout.splitlines()}
    for command in [*commands(user), "database init", "database load"]:
        assert {line.strip() for line in user.run("jobcard", *command.split(), "--help").stdout.splitlines()} <= page


@pytest.mark.parametrize("typed, offered", [
    ("st", ["start", "stop", "stacks"]), ("--v", ["--version"]), ("run --no", ["--no-probe", "--nodes"]),
    ("report 12 --o", ["--output"]), ("report --format ''", ["text", "json", "csv"]),
    ("export --format p", ["paraver"]), ("explain idle-", ["idle-cores", "idle-nodes", "idle-gpu"]),
    ("report --silence pag", ["paging"]), ("database ''", ["init", "load"]), ("database load --s", ["--since"]),
    ("run -- ls --", []), ("submit --", []), ("report ''", []), ("nonsense --z", [])])
def test_completion(user, typed, offered):
    script = shlex.quote(str(user.prefix / "share/bash-completion/completions/jobcard"))
    result = user.run("bash", "-c", f"source {script}; COMP_WORDS=(jobcard {typed}); "
                      'COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _jobcard; echo "${COMPREPLY[@]}"')
    assert (sorted(result.stdout.split()), result.stderr) == (sorted(offered), "")


def test_the_debian_package_runs_with_the_libraries_of_debian_alone(user):
    build = os.environ.get("JOBCARD_BUILD", "build/release")
    package = subprocess.run([sys.executable, ROOT / "packaging/package.py", "deb", build, user.home], check=True,
                             stdout=subprocess.PIPE, text=True).stdout.strip()
    assert "libhwloc15" in user.run("dpkg-deb", "--field", package, "Depends").stdout
    user.run("dpkg-deb", "--extract", package, "root")
    prefix, env = user.home / "root/usr", {"LD_LIBRARY_PATH": f"/usr/lib/{os.uname().machine}-linux-gnu"}
    for program in (prefix / "libexec/jobcard").glob("jobcard-*"):
        loaded = user.run("ldd", program, env=env, status=None)
        assert "not found" not in loaded.stdout + loaded.stderr
    assert "COMPLETED" in user.run(prefix / "bin/jobcard", "run", "true", env=env).stderr
    user.run(prefix / "bin/jobcard", "report", "-o", "card.html", env=env)
    assert "COMPLETED" in (user.home / "card.html").read_text()
