"""`report -o card.html`, opened in headless Chromium."""
import base64
import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from annotated import build, link_flags
from diagnosed import JUDGE_ALL
from gpu_trees import mi250x_node, record
from invented_jobs import job, slurm
from pytest import approx
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from support import MPIRUN, wait_for

BUILD = Path(os.environ.get("JOBCARD_BUILD", "build/release"))
VIRIDIS = {20: [0x41, 0x44, 0x87], 80: [0x7a, 0xd1, 0x51]}


class Page:
    def __init__(self, driver):
        self.driver = driver
        self.run = driver.execute_script

    def emulate(self, width=1100, scheme="light", scripts=True):
        send = self.driver.execute_cdp_cmd
        send("Emulation.setDeviceMetricsOverride",
             {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False})
        send("Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
        send("Emulation.setScriptExecutionDisabled", {"value": not scripts})

    def open(self, user, *arguments, env=None):
        assert user.run("jobcard", "report", *arguments, "-o", "card.html", env=env).stderr == ""
        self.path = user.home / "card.html"
        self.driver.get(self.path.as_uri())

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        """Of those that are shown."""
        return self.run("return [...document.querySelectorAll(arguments[0])].filter(one => one.checkVisibility())"
                        ".map(one => one.innerText.trim())", selector)

    def text(self, selector):
        [text] = self.texts(selector)
        return text

    def pointer(self, selector, *shares, down=0.5):
        """Moves to one share of the element's width, or drags between two."""
        area = self.find(selector)
        self.run("arguments[0].scrollIntoView({block: 'center'})", area)
        size, chain = area.size, ActionChains(self.driver, duration=0)
        for at, share in enumerate(shares):
            if at:
                chain.click_and_hold()
            chain.move_to_element_with_offset(area, round((share - 0.5) * size["width"]),
                                              round((down - 0.5) * size["height"]))
        (chain.release() if len(shares) > 1 else chain).perform()

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def tab_to(self, selector):
        for _ in range(60):
            self.press(Keys.TAB)
            if self.run("return document.activeElement.matches(arguments[0])", selector):
                return
        raise AssertionError(f"Tab does not reach {selector}")

    def pixels(self, selector, across):
        """One column of a canvas, from the top, as [red, green, blue, alpha]."""
        flat = self.run("""const [canvas, across] = arguments, copy = new OffscreenCanvas(1, canvas.height);
            copy.getContext('2d').drawImage(canvas, -Math.floor(across * canvas.width), 0);
            return [...copy.getContext('2d').getImageData(0, 0, 1, canvas.height).data]""", self.find(selector), across)
        return [flat[at:at + 4] for at in range(0, len(flat), 4)]

    def window(self):
        return [seconds(end) for end in self.text("#window").split(" to ")]

    def requests(self):
        events = [json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance")]
        urls = {event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"}
        return {url for url in urls if not url.startswith("data:")}


def seconds(text):
    return sum(float(count) * {"h": 3600, "m": 60, "s": 1}[unit] for count, unit in re.findall(r"([\d.]+)(\w)", text))


def invented(user, program, *arguments):
    folder = user.home / "invented"
    folder.mkdir()
    subprocess.run([BUILD / "bin" / program, folder, *map(str, arguments)], check=True)
    return folder


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    # Its sandbox refuses root. No name resolves, so the browser's own services stay off the network too.
    for flag in ("--headless=new", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
                 "--host-resolver-rules=MAP * ~NOTFOUND"):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    yield driver
    driver.quit()


@pytest.fixture
def page(browser):
    """Every test also checks that the console stayed empty and that only the file was asked for."""
    opened = Page(browser)
    browser.get("about:blank")
    opened.emulate()
    opened.requests()
    yield opened
    assert browser.get_log("browser") == []
    assert opened.requests() == {opened.path.as_uri()}


def test_gpus_show_their_own_figures(user, page):
    mi250x_node(user.home / "root")
    record(user, seconds=2.5)
    page.open(user)
    busy = [30, 40, 70, 80, 10, 20, 50, 60]  # In the order of their buses.
    page.pointer("#gpu .area", 0.6)
    wait_for(lambda: page.text("#gpu .readout") == "45% (10 to 80)")
    assert re.fullmatch(r"[\d.]+ [KM]iB.*", page.text("#memory .readout"))
    assert page.texts("#heat .rows span") == [f"GPU {index}" for index in range(8)]
    column = page.pixels("#heat canvas", 0.6)
    for percent, colour in VIRIDIS.items():
        down = (busy.index(percent) + 0.5) / 8
        assert column[int(down * len(column))] == approx([*colour, 255], abs=2)
        page.pointer("#heat .area", 0.6, down=down)
        wait_for(lambda: page.text("#heat .readout") == f"GPU {busy.index(percent)}: {percent}%")
    page.tab_to("#heat .area")
    page.press(Keys.UP, Keys.UP)
    assert page.text("#heat .readout") == "GPU 1: 40%"
    page.run("arguments[0].dispatchEvent(new PointerEvent('pointerleave', {pointerType: 'mouse'}))",
             page.find("#gpu .area"))
    assert page.text("#heat .readout") == "GPU 1: 40%"


def test_zoom_is_shared_and_works_by_pointer_and_keys(user, page):
    page.open(user, invented(user, "invent_recordings", 2, 10))
    assert page.window() == [0, 600]
    page.pointer("#cpu .area", 0.25, 0.5)
    assert page.window() == approx([150, 300], abs=2)
    axes = [page.texts(selector) for selector in
            ("#cpu .dygraph-axis-label-x", "#memory .dygraph-axis-label-x", "#heat .columns span")]
    assert axes[0] == axes[1] == axes[2] and len(axes[0]) > 2
    assert all(148 <= seconds(label) <= 302 for label in axes[0])
    ActionChains(page.driver, duration=0).double_click().perform()
    assert page.window() == [0, 600]

    page.pointer("h1", 0.5)
    page.tab_to("#memory .area")
    page.press(Keys.HOME, Keys.RIGHT, Keys.RIGHT)
    assert page.text("#moment") == "2s to 3s"
    assert page.text("#memory .readout") in page.find("#spoken").get_attribute("textContent")
    page.press("+", "+")
    assert page.window() == approx([2, 152], abs=1)
    page.press(Keys.END)
    assert (page.window(), page.text("#moment")) == ([450, 600], "9m59s to 10m")
    page.press("-")
    assert page.window() == approx([300, 600], abs=1)
    page.tab_to("#more summary")
    page.press(Keys.ENTER)
    wait_for(lambda: page.texts("#cpu_wait .dygraph-axis-label-x") == page.texts("#cpu .dygraph-axis-label-x"))
    page.tab_to("#cpu_wait .area")
    page.press("0")
    assert page.window() == [0, 600]


def test_a_node_that_fell_silent_leaves_a_gap(user, page):
    folder = invented(user, "invent_recordings", 2, 10)
    cut = next(folder.glob("*node2*"))
    cut.write_bytes(cut.read_bytes()[:cut.stat().st_size // 2])
    page.open(user, folder)
    page.pointer("#heat .area", 0.98, down=0.97)
    wait_for(lambda: page.text("#heat .readout") == "node2 GPU 7: no data")
    column = page.pixels("#heat canvas", 0.98)
    assert (column[0][3], column[-1][3]) == (255, 0)


def test_a_line_breaks_where_nothing_was_measured(user, page):
    user.record("--interval", "0.1", "sh", "-c", f"sleep 2; {' '.join(MPIRUN)} 2 use_openmpi late 1500")
    page.open(user)
    [window_s] = page.window()[1:]
    page.pointer("#mpi .area", 0.5 / window_s)
    wait_for(lambda: page.text("#mpi .readout") == "no data")

    def has_line(share):
        gutter = 1 - page.find("#mpi .area").size["width"] / page.find("#mpi .plot").size["width"]
        return any(red > 180 and blue < 60 and alpha > 100
                   for red, _, blue, alpha in page.pixels("#mpi canvas", gutter + share * (1 - gutter)))

    assert not has_line(0.5 / window_s) and any(has_line(step / 40) for step in range(40))


def test_a_finding_leads_to_the_map_that_shows_it(user, page):
    folder = invented(user, "invent_faulty_job", 2)
    page.open(user, folder)
    [finding] = user.report(folder)["findings"]
    assert finding["evidence"] in page.text("#findings li") and page.texts("#findings li pre") == finding["paste"]
    page.tab_to("#findings a")
    page.press(Keys.ENTER)
    wait_for(lambda: page.texts(":target > h2") == ["Threads on CPUs"])
    assert page.texts("#placement figure:first-child .domains span") == ["NUMA 0", "NUMA 1"]
    page.tab_to("#placement .area")
    page.press(*[Keys.DOWN, Keys.RIGHT] * 4)
    assert re.fullmatch(r"rank 4: .* on CPU 4 \(.*NUMA 0\): ran for 50% of its life",
                        page.texts("#placement .readout")[0])
    page.press(Keys.END)
    assert page.texts("#placement .readout")[0].endswith("NUMA 1): not allowed")


def test_traffic_runs_from_rows_to_columns(user, page):
    user.record(*MPIRUN, 3, "use_openmpi", "groups")
    page.open(user)
    for sender, receiver, sent in [(0, 2, "110 B"), (2, 0, "0 B"), (0, 1, "1 B")]:
        page.pointer("#traffic .area", (receiver + 0.5) / 3, down=(sender + 0.5) / 3)
        wait_for(lambda: page.text("#traffic .readout") == f"From rank {sender} to rank {receiver}: {sent}")


def test_tables_sort_by_value_and_keep_the_unknown_last(user, page):
    env = slurm(user, job("7_1", elapsed_s=540), job("7_2", elapsed_s=7200), job("7_10", elapsed_s=50),
                job("7_11", elapsed_s=0, state="PENDING"))
    page.open(user, 7, env=env)
    first = page.texts("#members td:first-child")

    def sort(heading):
        page.find(f"#members th:nth-child({page.texts('#members th').index(heading) + 1}) button").send_keys(Keys.ENTER)
        return page.texts("#members td:first-child")

    assert sort("Time")[:3] == ["7_2", "7_1", "7_10"]
    assert [name for name in sort("Time") if name != "7_11"] == ["7_10", "7_1", "7_2"]
    assert page.text("#members th[aria-sort=ascending]") == "Time"
    assert sort("Time") == first
    assert sort("Job") == ["7_1", "7_2", "7_10", "7_11"]
    assert sort("CPU busy")[-1] == sort("CPU busy")[-1] == "7_11"


def test_the_region_tree_folds_and_sorts_among_siblings(user, page, prefix):
    build(prefix, "marked", "cc", "marks.c", "-pthread", *link_flags(prefix))
    user.record("marked", *"+main +a +z -z -a +b -b +b -b -main +end -end +end -end +end -end".split())
    page.open(user)
    assert page.texts("#regions td:first-child") == ["main", "a", "z", "b", "end"]
    page.find("#regions th:nth-child(2) button").click()
    assert page.texts("#regions td:first-child") == ["end", "main", "b", "a", "z"]
    page.tab_to("#regions td button")
    page.press(Keys.SPACE)
    assert page.texts("#regions td:first-child") == ["end", "main"]


def test_names_stay_text_in_any_script(user, page, prefix):
    names = ["</script><img src=x>", "<!--<script>", "\"'&amp;{}\\", "求解器", "αβγ", "שלום"]
    program = build(prefix, "<i>a&lt;", "cc", "marks.c", "-pthread", *link_flags(prefix))
    script = 'for name; do jobcard mark "$name"; "$0" "+$name" sleep=300 "-$name"; done'
    user.record("--interval", "0.1", "sh", "-c", script, program, *names)
    page.open(user)
    assert page.texts("#spans div") == page.texts("#marks td:first-child") == names
    assert sorted(page.texts("#regions td:first-child")) == sorted(names)
    assert "<i>a&lt;" in page.texts("#processes td:first-child")
    assert page.run("return [document.scripts.length, document.querySelectorAll('img, td i').length]") == [2, 0]
    page.find("#spans div:nth-child(4)").click()
    page.pointer("#cpu .area", 0.5)
    wait_for(lambda: page.texts("#moment bdi") == ["求解器"])

    # Without a font that has these letters, they would be boxes.
    send = page.driver.execute_cdp_cmd
    root = send("DOM.getDocument", {})["root"]["nodeId"]
    send("CSS.enable", {})
    node = send("DOM.querySelector", {"nodeId": root, "selector": "#moment bdi"})["nodeId"]
    [font] = send("CSS.getPlatformFontsForNode", {"nodeId": node})["fonts"]
    chinese = subprocess.run(["fc-list", ":lang=zh-cn", "family"], capture_output=True, text=True, check=True).stdout
    assert font["glyphCount"] == 3 and font["familyName"] in chinese


def test_without_scripts_the_words_and_tables_are_there(user, page):
    report = user.record("--mem", "8G", "use_memory", "hold", 20, 1200, env=JUDGE_ALL)
    page.emulate(scripts=False)
    page.open(user, env=JUDGE_ALL)
    findings = user.report(env=JUDGE_ALL)["findings"]
    assert page.texts("#findings li code") == [finding["id"] for finding in findings] != []
    assert all(finding["evidence"] in page.text("#findings") for finding in findings)
    assert "of 8.00 GiB" in page.text("#summary") and report["job"]["id"] in page.text("h1")
    assert page.texts("#processes td:first-child") == ["use_memory"]
    assert page.texts("button, canvas") == [] and "scripts" in page.text("#timelines")


def test_a_job_known_only_from_accounting(user, page):
    page.open(user, 7, env=slurm(user, job(7, busy=1)))
    assert "was not recorded" in page.text("#timelines") and page.texts("canvas") == []
    assert page.texts(".meters b")[1:] == ["70%", "67%"]
    page.find("#findings a").click()
    assert page.texts(":target > h2") == ["Summary"]


def test_a_killed_job_and_a_brief_one(user, page):
    process = user.start("jobcard", "run", "--interval", "0.1", "use_memory", "hold", 20, 60000)
    os.kill(user.pid_of("use_memory"), signal.SIGKILL)
    process.communicate(timeout=60)
    page.open(user)
    assert user.report()["job"]["state"] in page.text("header") and "killed by SIGKILL" in page.text("#summary")
    user.record("true")
    page.open(user)
    assert "COMPLETED" in page.text("header") and "No fault" in page.text("#verdict")


def test_dark_and_narrow(user, page):
    def paper():
        return int(re.search(r"\d+", page.find("body").value_of_css_property("background-color"))[0])

    page.emulate(width=360, scheme="dark")
    page.open(user, invented(user, "invent_recordings", 2, 1))
    assert paper() < 40 and page.run("return document.documentElement.scrollWidth") <= 360
    page.tab_to("#theme")
    page.press(Keys.ENTER)
    assert paper() == 255
    page.emulate(width=1100)
    wait_for(lambda: page.find("#cpu canvas").size["width"] == page.find("#cpu").size["width"] > 900)


def test_a_large_page_is_small_and_keeps_its_policy_and_licence(user, page):
    page.open(user, invented(user, "invent_recordings", 128, 5))
    assert page.path.stat().st_size < 5e6 and len(page.texts("#nodes tbody tr")) == 128
    script = page.run("return document.scripts[1].textContent")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    assert page.find("meta[http-equiv=Content-Security-Policy]").get_attribute("content").startswith(
        f"default-src 'none'; script-src 'sha256-{digest}';")
    notice = page.find("footer pre").get_attribute("textContent")
    assert "Dan Vanderkam" in notice and "Permission is hereby granted" in notice
