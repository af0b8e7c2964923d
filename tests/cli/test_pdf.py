"""`jobcard report -o card.pdf`, as poppler reads it."""
import re
from xml.etree import ElementTree

import invented_jobs
from annotated import build, link_flags
from gpu_trees import nvidia_gpu, stand_in_settings
from pictures import VIRIDIS, HeatMap, is_grey, landmarks, shows
from pytest import approx
from support import MPIRUN


class Pdf:
    """Making one checks what is true of all: no complaint, no raster, fonts embedded, and text within the margins."""

    def __init__(self, user, *target, env=None):
        self.user = user
        assert user.run("jobcard", "report", *target, "-o", "card.pdf", env=env).stderr == ""
        self.pages = self.read("pdftotext", "-layout", "card.pdf", "-").split("\f")[:-1]
        self.text = "".join(self.pages)
        self.words = " ".join(self.text.split())
        self.fonts = self.read("pdffonts", "card.pdf").splitlines()[2:]
        assert self.fonts and all(font.split()[-5:-2] == ["yes"] * 3 for font in self.fonts)
        assert self.read("pdfimages", "-list", "card.pdf").splitlines()[2:] == []
        edges = re.findall(r'xMin="(.*?)".*?xMax="(.*?)"', self.read("pdftotext", "-bbox", "card.pdf", "-"))
        assert all(float(left) > 30 and float(right) < 565 for left, right in edges)
        for number, page in enumerate(self.pages, 1):
            assert f"page {number} of {len(self.pages)}" in page

    def read(self, *command):
        result = self.user.run(*command)
        assert result.stderr == ""
        return result.stdout

    def links(self):
        """The words of each link, and the page that it leads to."""
        pages = ElementTree.fromstring(self.read("pdftohtml", "-xml", "-stdout", "card.pdf"))
        return [("".join(link.itertext()), int(link.get("href").rpartition("#")[2])) for link in pages.iter("a")]


def test_findings_come_first_and_link_to_their_charts(user):
    job = landmarks(user)
    pdf, findings = Pdf(user, job), user.report(job)["findings"]
    assert findings and all(finding["evidence"] in pdf.words for finding in findings)
    places = [pdf.words.index(words) for words in ("Job 1 · solver", findings[0]["id"], "Summary", "Timelines")]
    assert places == sorted(places)
    assert len(pdf.links()) == len(findings)
    words, page = pdf.links()[0]
    assert words == f"See: CPU busy, page {page}" and "CPU busy, %" in pdf.pages[page - 1]
    # One destination lies just above the chart's title.
    title_y = float(re.search(r'yMin="([\d.]+)".*>busy,<.*\n.*>%<', pdf.read("pdftotext", "-bbox", "card.pdf", "-"))[1])
    targets = re.findall(rf"^ *{page} \[ XYZ +\d+ +(\d+)", pdf.read("pdfinfo", "-dests", "card.pdf"), re.MULTILINE)
    assert any(0 < title_y - (842 - int(y)) < 15 for y in targets)


def test_a_page_shows_the_idle_node_and_the_gap(user):
    pdf = Pdf(user, landmarks(user))
    page = next(number for number, text in enumerate(pdf.pages, 1) if "CPU busy, %" in text)
    pdf.read("pdftoppm", "-png", "-r", "100", "-f", page, "-singlefile", "card.pdf", "page")
    heat = HeatMap((user.home / "page.png").read_bytes(), VIRIDIS[0.75])
    assert heat.where(3, shows(0)) == approx((0, 1), abs=0.01)
    assert heat.where(4, is_grey) == approx((0.5, 0.75), abs=0.01)
    assert "no data" in pdf.words


def test_names_stay_text_in_any_script(user):
    name = "<b>&lt;' uri='x' (\\ 计算 Расчёт"
    pdf = Pdf(user, landmarks(user, name=name))
    assert name.replace(" ", "") in pdf.words.replace(" ", "")
    assert any("WenQuanYi" in font or "CJK" in font for font in pdf.fonts)
    assert f"Job 1 · {name}\n" in pdf.read("pdfinfo", "card.pdf")
    assert len(pdf.read("pdfinfo", "-url", "card.pdf").splitlines()) == 1


def test_a_name_of_any_length_or_bytes_fits(user):
    assert "Job 1 · ??" in Pdf(user, landmarks(user, name=b"\xff\x1b" + b"long" * 60)).words


def test_accounting_alone_says_why_there_are_no_timelines(user):
    env = invented_jobs.slurm(user, invented_jobs.job(7, peak_mib=100, mib=65536))
    pdf = Pdf(user, "7", env=env)
    assert len(pdf.pages) == 1 and "jobcard submit" in pdf.words and "#SBATCH --mem=" in pdf.words
    assert pdf.links() == [("See: Summary, page 1", 1)]


def test_regions_are_a_tree_and_a_long_one_is_cut(user, prefix):
    build(prefix, "marked_for_pdf", "cc", "marks.c", "-pthread", *link_flags(prefix))
    many = [sign + f"r{number}" for number in range(100) for sign in "+-"]
    user.run("jobcard", "run", "marked_for_pdf", "+main", "+<i>解</i>", "sleep=300", "-<i>解</i>", *many, "-main")
    pdf = Pdf(user)
    assert "The 60 of 102 with the most time" in pdf.words
    left = {word: float(x) for x, word in re.findall(r'xMin="(.*?)".*>(.*)</word>',
                                                     pdf.read("pdftotext", "-bbox", "card.pdf", "-"))}
    assert left["main"] < next(x for word, x in left.items() if word.startswith("&lt;i&gt;"))
    assert all(re.search(r"Region +Calls", page) for page in pdf.pages if re.search(r"^ *r\d+ ", page, re.MULTILINE))


def test_ranks_have_their_traffic_and_tables(user):
    user.run("jobcard", "run", *MPIRUN, 3, "use_openmpi", "known")
    pdf = Pdf(user)
    assert "Traffic between ranks" in pdf.words and "512 B" in pdf.words
    assert re.search(r"MPI_Sendrecv +30 .* 960 B", pdf.text)


def test_gpus_marks_and_threads(user):
    env = stand_in_settings(user, "NVML", nvidia_gpu("a", 1, busy=100), nvidia_gpu("b", 2, busy=0))
    script = "jobcard mark '<u>warm'; sleep 1.5; jobcard mark --end"
    user.run("jobcard", "run", "--interval", 0.1, "sh", "-c", script, env=env)
    pdf = Pdf(user)
    assert re.search(r"^ *0 +100% +100%.*\n+ *1 +0% +0%", pdf.text, re.MULTILINE)
    assert all(words in pdf.words for words in ("GPU busy, %", "GPU 1", "marks <u>warm", "Threads on CPUs", "NUMA"))
