"""`jobcard plot`, judged by its pixels."""
import re
import resource
from pathlib import Path
from xml.etree import ElementTree

import invented_jobs
import pytest
from pictures import VIRIDIS, HeatMap, is_grey, landmarks, png_rows, shows
from pytest import approx


def plot(user, job, *options):
    assert user.run("jobcard", "plot", job, *options, "-o", "run.png").stderr == ""
    return (user.home / "run.png").read_bytes()


def test_an_idle_node_and_a_gap_are_where_they_belong_and_look_different(user):
    heat = HeatMap(plot(user, landmarks(user), "-m", "cpu"), VIRIDIS[0.75])
    assert heat.where(2, shows(0.75)) == (0, 1)
    assert heat.where(3, shows(0)) == (0, 1)
    assert heat.where(4, is_grey) == approx((0.5, 0.75), abs=0.005)
    assert len({pixel for pixel in heat.row(4) if is_grey(pixel)}) > 1, "a gap is hatched"


@pytest.mark.parametrize("seconds", [120, 20_000])
def test_a_peak_of_one_second_shows_however_long_the_job(user, seconds):
    heat = HeatMap(plot(user, landmarks(user, seconds), "-m", "memory"), VIRIDIS[0.125])
    assert heat.where(2, shows(1)) == approx((0.25, 0.25), abs=0.012)
    assert heat.where(3, shows(0.125)) == (0, 1)
    line = [(y, at) for y, row in enumerate(heat.pixels[:heat.top]) for at, x in enumerate(heat.columns)
            if row[x][2] - row[x][0] > 90]
    base = max(y for y, _ in line)
    risen = [at / len(heat.columns) for y, at in line if base - 150 < y < base - 100]
    assert (min(risen), max(risen)) == approx((0.25, 0.25), abs=0.012)


def test_metrics_come_in_the_order_given_and_once(user):
    job = landmarks(user)
    picture = plot(user, job, "-m", "memory", "cpu")
    assert HeatMap(picture, VIRIDIS[0.125]).top < HeatMap(picture, VIRIDIS[0.75]).top
    assert plot(user, job, "-m", "memory,cpu,memory") == picture
    assert plot(user, job) == plot(user, job, "-m", "cpu,memory")


def test_stdout_takes_an_svg_of_vectors_or_a_png(user):
    job = landmarks(user, name="<script>&")
    svg = ElementTree.fromstring(user.run("jobcard", "plot", job).stdout)
    tags = {element.tag.rpartition("}")[2] for element in svg.iter()}
    assert {"svg", "path"} <= tags and not {"image", "script"} & tags
    assert user.run("jobcard", "plot", job, "--format", "png", encoding=None).stdout == plot(user, job)


def test_a_real_run_of_half_a_second_has_a_plot(user):
    user.run("jobcard", "run", "--output", "short", "--", "sleep", "0.5")
    assert any(shows(0)(pixel) for row in png_rows(plot(user, "./short", "-m", "cpu")) for pixel in row[300:1300])


def test_an_unknown_metric_lists_those_of_the_manual(user):
    error = user.run("jobcard", "plot", landmarks(user), "-m", "cpus", "-o", "run.png", status=2).stderr
    assert "no metric 'cpus'" in error
    manual = (Path(__file__).parents[2] / "docs/pictures.md").read_text()
    described = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (`.*?) \|", manual, re.MULTILINE)))
    assert sorted(re.findall(r"\w+", error.partition("The metrics are")[2])) == sorted(described)
    assert not (user.home / "run.png").exists()


def test_a_metric_that_was_not_recorded_lists_those_that_were(user):
    error = user.run("jobcard", "plot", landmarks(user), "-m", "gpu", "-o", "run.png", status=1).stderr
    assert "no figures of 'gpu'" in error and "It has cpu, memory." in error


def test_accounting_alone_has_nothing_to_plot(user):
    env = invented_jobs.slurm(user, invented_jobs.job(7))
    assert "jobcard submit" in user.run("jobcard", "plot", "7", "-o", "run.png", env=env, status=1).stderr


@pytest.mark.parametrize("words, remedy", [(["plot", "-o", "run.pdf"], ".png or .svg"),
                                           (["plot", "-o", "run"], ".png or .svg"),
                                           (["plot", "--format", "gif"], "png or svg"),
                                           (["report", "-o", "card.png"], ".pdf")])
def test_a_bad_name_is_refused(user, words, remedy):
    job = landmarks(user)
    assert remedy in user.run("jobcard", words[0], job, *words[1:], status=2).stderr
    assert not [*user.home.glob("run*"), *user.home.glob("card*")]


@pytest.mark.parametrize("command, name", [("plot", "out.png"), ("plot", "out.svg"), ("report", "out.pdf")])
def test_an_output_is_whole_or_untouched(user, command, name):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    words = ["jobcard", command, landmarks(user), "-o"]
    user.run("sh", "-c", f"mkdir open; mkdir -m 555 shut; echo old >open/{name}")
    assert "Permission denied" in user.run(*words, f"shut/{name}", status=1).stderr
    assert "No such file" in user.run(*words, f"absent/{name}", status=1).stderr
    assert "too large" in user.run(*words, f"open/{name}", before=fill_disk, status=1).stderr
    assert [path.read_text() for path in (user.home / "open").iterdir()] == ["old\n"]
    user.run(*words, f"open/{name}")
    assert re.search(rb"IEND|</svg>|%%EOF", (user.home / "open" / name).read_bytes()[-10:])


def test_a_machine_without_fonts_is_told_so(user):
    env = {"FONTCONFIG_FILE": str(user.write("fonts.conf", "<fontconfig></fontconfig>"))}
    assert "no font" in user.run("jobcard", "plot", landmarks(user), "-o", "run.png", env=env, status=1).stderr
