"""jobcard clean removes old recordings, and nothing else."""
import os
import time

import pytest
from support import wait_for

DAY_S = 86400
NAME = "20240405-134200-123456@node1.jobcard"


class Store:
    def __init__(self, user):
        self.user = user
        self.folder = user.home / "store"
        user.env["JOBCARD_DIR"] = str(self.folder)
        user.run("jobcard", "run", "--output", "sample", "true")
        self.sample = user.recordings()[0].read_bytes()

    def add(self, name, days, content=None):
        path = self.user.write(f"store/{name}", self.sample if content is None else content)
        os.utime(path, (time.time() - days * DAY_S,) * 2)
        for owned in path, path.parent, self.folder:
            os.chown(owned, self.user.home.stat().st_uid, -1)
        return path

    def clean(self, *arguments, **options):
        return self.user.run("jobcard", "clean", "--older-than", *arguments, **options)

    def contents(self):
        return {str(path.relative_to(self.folder)) for path in self.folder.rglob("*")}


@pytest.fixture
def store(user):
    return Store(user)


def test_whole_old_jobs_go(store):
    for name, days in [(f"11/{NAME}", 40), (f"11/{NAME.replace('e1', 'e2')}", 31), (f"{NAME[:22]}/{NAME}", 40),
                       (f"12/{NAME}", 40), (f"12/{NAME.replace('e1', 'e2')}", 29), (f"13_4/{NAME}", 1)]:
        store.add(name, days)
    before = store.contents()
    planned = store.clean("30days", "--dry-run").stdout
    assert store.contents() == before
    done = store.clean("30days").stdout
    assert store.contents() == {name for name in before if name.startswith(("12", "13_4"))}
    assert done.splitlines()[:2] == planned.replace("Would remove", "Removed").splitlines()[:2]
    assert "Removed 11: 2 files" in done and f"Removed {NAME[:22]}: 1 file" in done and "Removed 2 jobs" in done


def test_what_is_not_ours_stays(store):
    ours = store.add(f"11/{NAME}", 40)
    store.add("11/notes.txt", 40)
    store.add("11/kept.jobcard", 40)
    store.add(f"12/{NAME}", 40, "jobcard recording of my own\n")
    store.add(f"13/{NAME}", 40, "")
    store.add(f"results/{NAME}", 40)
    store.add(f"14/deeper/{NAME}", 40)
    (store.folder / "15").mkdir()
    (store.folder / "16").symlink_to("results")
    (store.folder / "11" / NAME.replace("e1", "e2")).symlink_to(f"../results/{NAME}")
    os.mkfifo(store.folder / "11" / NAME.replace("e1", "e3"))
    before = store.contents()
    store.clean("1day")
    assert store.contents() == before - {f"11/{ours.name}"}


def test_a_running_job_stays_however_old_its_file_looks(store, user):
    running = user.start("jobcard", "run", "--interval", "10", "cat", stdin=-1)
    path = wait_for(lambda: [path for path in store.folder.rglob("*.jobcard") if path.stat().st_size])[0]
    os.utime(path, (time.time() - DAY_S,) * 2)
    store.clean("1hour")
    assert "may still be recording" in store.clean("0s").stdout and path.exists()
    running.communicate("")
    assert "Removed 1 job" in store.clean("0s").stdout and store.contents() == set()


def test_a_job_that_was_cut_off_goes_once_it_is_silent(store):
    store.add(f"11/{NAME}", 0, store.sample[:-20])
    store.add(f"12/{NAME}", 1, store.sample[:-20])
    store.clean("0s")
    assert store.contents() == {"11", f"11/{NAME}"}


def test_a_failure_is_told_and_the_rest_is_done(store):
    store.add(f"11/{NAME}", 40)
    store.add(f"12/{NAME}", 40).parent.chmod(0o500)
    store.add(f"13/{NAME}", 40, "jobcard recording 99\n")
    result = store.clean("1day", status=1)
    assert "cannot remove" in result.stderr and "newer format" in result.stderr and "Removed 1 job " in result.stdout
    assert store.contents() == {"12", f"12/{NAME}", "13", f"13/{NAME}"}


@pytest.mark.parametrize("age, cause", [("30", "no unit"), ("soon", "neither"), ("", "neither"),
                                        ("2999-01-01", "future")])
def test_a_bad_age_removes_nothing(store, age, cause):
    path = store.add(f"11/{NAME}", 400)
    error = store.clean(age, status=2).stderr
    assert cause in error and "90days" in error and path.exists()


def test_an_age_is_required_and_a_store_is_not(store, user):
    assert "--older-than is required" in user.run("jobcard", "clean", status=2).stderr
    assert "Removed 0 jobs" in store.clean("1day").stdout
