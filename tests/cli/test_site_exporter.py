"""`jobcard serve`: its bounds on loopback, and its figures on a real Slurm, in Prometheus and in VictoriaMetrics."""
import contextlib
import json
import re
import shutil
import socket
import subprocess
import time
import urllib.request

import pytest
from cluster import SCRIPT
from gpu_trees import GIB, nvidia_gpu, two_nvidia_gpus, write_stand_in
from meter_trees import MeterTree
from prometheus_client.parser import text_string_to_metric_families as parse_text
from support import MIB, wait_for

GATHER = "cgroup"
NODE_CPUS = "8"
NODE_WATTS = 700
# The cluster's network is its own, so its ports are free.
ENGINES = {"prometheus": 9090, "victoria-metrics": 8428}


@pytest.fixture
def port(user):
    server = user.start("jobcard", "serve", "--listen", "127.0.0.1:0")
    return int(next(re.search(r":(\d+)/metrics", line) for line in server.stderr if "serving" in line)[1])


def connect(port):
    return socket.create_connection(("127.0.0.1", port), timeout=60)


def answer_to(port, request):
    with connect(port) as connection, contextlib.suppress(ConnectionError):
        connection.sendall(request)
        return connection.makefile("rb").read()
    return b""


def is_serving(port):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"http://127.0.0.1:{port}/metrics") as page:
        return b"jobcard_serve_jobs{" in page.read()


def test_only_the_metrics_are_served_and_always_whole(port):
    for line in b"GET /", b"GET /metrics/../etc/passwd", b"POST /metrics":
        assert answer_to(port, line + b" HTTP/1.1\r\n\r\n").startswith(b"HTTP/1.1 404")
    assert answer_to(port, b"\0\xff nonsense\r\n\r\n").startswith(b"HTTP/1.1 400")
    answer = answer_to(port, b"GET /metrics HTTP/1.1\r\nAccept-Encoding: br, gzip\r\nRange: bytes=0-,0-\r\n\r\n")
    assert answer.startswith(b"HTTP/1.1 200") and answer.count(b"# TYPE jobcard_serve_jobs gauge") == 1


def test_a_request_is_bounded_in_size(port):
    def with_headers(count):
        return answer_to(port, b"GET /metrics HTTP/1.1\r\n" + b"Padding: 123456789\r\n" * count + b"\r\n")
    assert b"jobcard_serve_jobs" in with_headers(400) and b"jobcard_serve_jobs" not in with_headers(410)
    with connect(port) as endless, pytest.raises(ConnectionError):
        for _ in range(1000):
            endless.sendall(b"x" * MIB)
    assert is_serving(port)


def test_connections_are_bounded_in_number_and_time(port):
    with contextlib.ExitStack() as stack:
        idle = [stack.enter_context(connect(port)) for _ in range(40)]
        assert is_serving(port)
        for displaced in idle[:24]:
            displaced.setblocking(False)
            assert displaced.recv(1) == b""
    with connect(port) as dripping, pytest.raises(ConnectionError):
        for _ in range(300):
            dripping.sendall(b"x")
            time.sleep(0.2)


@pytest.mark.parametrize("address", ["9307", ":9307", "127.0.0.1", "127.0.0.1:65536", "127.0.0.1:-1", "::1:9307", ""])
def test_a_bad_address_is_refused(user, address):
    assert "ADDRESS:PORT" in user.run("jobcard", "serve", "--listen", address, status=2).stderr


def test_a_port_is_not_shared(user, port):
    assert "already in use" in user.run("jobcard", "serve", "--listen", f"127.0.0.1:{port}", status=1).stderr


def test_systemd_accepts_the_unit(prefix):
    if not shutil.which("systemd-analyze"):
        pytest.skip("systemd is not installed")
    checked = subprocess.run(["systemd-analyze", "verify", prefix / "share/jobcard/systemd/jobcard-serve.service"],
                             capture_output=True, text=True)
    assert checked.returncode == 0 and "jobcard-serve" not in checked.stderr, checked.stderr


class Site:
    """Exporters on node1 and node2, run by a system user, and both engines on the login node."""

    def __init__(self, cluster, stack):
        self.cluster, self.stack = cluster, stack
        self.folder = cluster.folder / "site"
        self.folder.mkdir()
        shutil.chown(self.folder, "daemon")
        for command in "squeue", "scontrol":
            (self.folder / command).write_text(f'#!/bin/sh\necho {command} "$@" >>"$CALLS"\n'
                                               f'exec /usr/bin/{command} "$@"\n')
            (self.folder / command).chmod(0o755)

    def start(self, host, name, *command, env=None):
        with (self.folder / f"{name}.log").open("w") as log:
            process = subprocess.Popen([SCRIPT, "run", self.cluster.folder, f"daemon@{host}", *command], stderr=log,
                                       stdout=log, cwd=self.folder, env={**self.cluster.env, **(env or {})})
        self.stack.callback(process.wait)
        self.stack.callback(process.kill)

    def serve(self, node, port=9307, env=None):
        name = f"{node}-{port}"
        self.start(node, name, "jobcard", "serve", "--listen", f"0.0.0.0:{port}", env={
            "PATH": f"{self.folder}:{self.cluster.env['PATH']}", "CALLS": str(self.folder / f"{name}.calls"),
            **(env or {})})
        wait_for(lambda: "serving" in self.log(name))

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def calls(self, name):
        return (self.folder / f"{name}.calls").read_text().split("\n")[:-1]

    def scrape(self, node="node1", port=9307):
        return self.cluster.run("curl", "-sSf", f"http://{node}:{port}/metrics").stdout

    def samples(self, *where, **labels):
        return [sample for family in parse_text(self.scrape(*where)) for sample in family.samples
                if labels.items() <= sample.labels.items()]

    def values(self, *where, **labels):
        return {sample.name.removeprefix("jobcard_"): sample.value for sample in self.samples(*where, **labels)}

    def ask(self, engine, path, **parameters):
        words = [word for key, value in parameters.items() for word in ("--data-urlencode", f"{key}={value}")]
        answer = self.cluster.run("curl", "-sSG", f"http://127.0.0.1:{ENGINES[engine]}/api/v1/{path}", *words)
        return json.loads(answer.stdout)["data"]

    def query(self, engine, text, **more):
        return [(row["metric"], float(row["value"][1]))
                for row in self.ask(engine, "query", query=text, **more)["result"]]

    def start_engines(self):
        config = self.folder / "scrape.yml"
        config.write_text(json.dumps({"global": {"scrape_interval": "1s"}, "scrape_configs": [
            {"job_name": "jobcard", "static_configs": [{"targets": ["node1:9307", "node2:9307"]}]}]}))
        self.start("login", "prometheus", "prometheus", f"--config.file={config}", "--storage.tsdb.path=prometheus",
                   "--web.listen-address=127.0.0.1:9090")
        self.start("login", "victoria", "victoria-metrics", f"-promscrape.config={config}", "-storageDataPath=victoria",
                   "-httpListenAddr=127.0.0.1:8428", "-search.latencyOffset=1s", "-search.disableCache",
                   "-memory.allowedBytes=64MB")
        for port in ENGINES.values():
            wait_for(lambda: self.cluster.run("curl", "-sf", f"http://127.0.0.1:{port}/api/v1/query?query=1",
                                              status=None).returncode == 0, 60, 0.2)

    def submit(self, who, options, script, *more):
        return self.cluster.run("sbatch", "--parsable", "-D", self.cluster.folder / "home" / who, *options.split(),
                                *more, "--wrap", script, who=f"{who}@login").stdout.strip()

    def output(self, who, job):
        path = self.cluster.folder / f"home/{who}/slurm-{job}.out"
        return path.read_text() if path.exists() else ""

    def wait_for_series(self, name, *where, **labels):
        return wait_for(lambda: name in (found := self.values(*where, **labels)) and found, 60, 0.2)


@pytest.fixture(scope="module")
def site(cluster):
    """alice has GPU 0 of node1 and node2, and records her job. bob has GPU 1 of node1, and claims to be her."""
    root = two_nvidia_gpus(cluster, {"busy": 20, "power_mw": 100_000}, {"busy": 80, "used_mib": 2048})
    MeterTree(root).acpi_meter(0, NODE_WATTS)
    cluster.env.update(LD_LIBRARY_PATH=str(cluster.prefix / "bin"), STAND_IN_NVML=str(root / "nvml"),
                       JOBCARD_HARDWARE_ROOT=str(root))
    with contextlib.ExitStack() as stack:
        site = Site(cluster, stack)
        site.alice = site.submit("alice", "-N2 -n2 -c2 -w node[1-2] --mem=300 --gres=gpu:1 -J secret",
                                 "jobcard start; sleep 2; jobcard stop; echo recorded; sleep 900")
        wait_for(lambda: "recorded" in site.output("alice", site.alice), 60)
        site.bob = site.submit("bob", "-w node1 --mem=400 --gres=gpu:1 -J secret", """
            export SLURM_JOB_USER=alice SLURM_JOB_ACCOUNT=physics USER=alice CUDA_VISIBLE_DEVICES=0
            dd if=/dev/zero of=secret bs=1M count=60 conv=fsync
            use_memory hold 100 900000 &
            until [ -p go ]; do sleep 0.2; done
            read -r _ <go; use_cpu spin 2000; echo spun; wait""")
        cluster.run("mkfifo", cluster.folder / "home/bob/go", who="bob@login")
        for node in "node1", "node2":
            site.serve(node)
        site.start_engines()
        site.wait_for_series("gpu_power_watts", jobid=site.bob)
        wait_for(lambda: site.values(jobid=site.bob)["job_memory_bytes"] >= 100 * MIB, 60, 0.2)
        for engine in ENGINES:
            wait_for(lambda: len(site.query(engine, "count_over_time(jobcard_gpu_power_watts[1m]) > 1")) == 3, 60, 0.2)
        site.idle_unix_s = time.time()
        cluster.run("sh", "-c", f"echo >{cluster.folder}/home/bob/go", who="bob@login")
        wait_for(lambda: "spun" in site.output("bob", site.bob), 60)
        yield site


def test_each_job_has_its_own_owner_figures_and_gpus(site):
    jobs = {tuple(sample.labels.get(name) for name in ("cluster", "node", "jobid", "user", "account", "gpu"))
            for sample in site.samples() if sample.name == "jobcard_gpu_power_watts"}
    assert jobs == {("testbed", "node1", site.alice, "alice", "physics", "0"),
                    ("testbed", "node1", site.bob, "bob", "biology", "1")}
    alice, bob = (site.values(jobid=job) for job in (site.alice, site.bob))
    known = {"job_allocated_cpus": (4, 1), "job_allocated_nodes": (2, 1), "job_allocated_gpus": (2, 1),
             "job_allocated_memory_bytes": (600 * MIB, 400 * MIB), "job_memory_limit_bytes": (300 * MIB, 400 * MIB),
             "job_oom_kills_total": (0, 0), "gpu_utilization_percent": (20, 80), "gpu_power_watts": (100, 200),
             "gpu_memory_used_bytes": (10 * GIB, 2 * GIB)}
    assert {name: (alice[name], bob[name]) for name in known} == known
    assert alice["job_memory_bytes"] < 30 * MIB and 100 * MIB <= bob["job_memory_bytes"] < 130 * MIB
    kernel_ns = site.cluster.run("cat", f"/sys/fs/cgroup/cpuacct/slurm_node1/uid_61002/job_{site.bob}/cpuacct.usage",
                                 who="root@node1").stdout
    assert bob["job_cpu_seconds_total"] >= 2
    assert bob["job_cpu_seconds_total"] == pytest.approx(int(kernel_ns) / 1e9, abs=0.2)
    start = site.cluster.run("squeue", "-hj", site.bob, "-o%S", env={"SLURM_TIME_FORMAT": "%s"}).stdout
    assert bob["job_start_time_seconds"] == int(start)


def test_promtool_accepts_it_and_it_keeps_names_and_energy_from_jobs(site):
    text = site.scrape()
    checked = subprocess.run(["promtool", "check", "metrics"], input=text, capture_output=True, text=True)
    assert (checked.returncode, checked.stdout + checked.stderr) == (0, "")
    assert "secret" not in text and "use_memory" not in text
    assert [sample.labels for sample in site.samples() if "node_energy" in sample.name] == [{"node": "node1"}]
    assert len(site.samples(jobid=site.bob)) <= 13 + 9


def test_an_export_has_the_same_names_and_labels(site):
    exported = site.cluster.run("jobcard", "export", site.alice, "--format", "openmetrics").stdout

    def series(text):
        families = parse_text(re.sub("(?m)^#.*", "", text))
        return {(sample.name, *(sample.labels.get(name) for name in ("cluster", "jobid", "node", "gpu")))
                for family in families for sample in family.samples if sample.labels.get("jobid") == site.alice}
    shared = series(site.scrape()) & series(exported)
    assert {name for name, *_ in shared} >= {f"jobcard_{name}" for name in (
        "job_cpu_seconds_total", "job_memory_bytes", "job_cache_bytes", "job_oom_kills_total", "gpu_power_watts",
        "gpu_utilization_percent", "gpu_memory_used_bytes", "gpu_energy_joules_total")}


@pytest.mark.parametrize("engine", ENGINES)
def test_every_query_of_the_dashboards(site, engine):
    spun = f'jobcard_job_cpu_seconds_total{{jobid="{site.bob}"}}'
    total_s = site.values(jobid=site.bob)["job_cpu_seconds_total"]
    wait_for(lambda: site.query(engine, f"{spun} offset 3s >= {total_s}"), 60, 0.2)

    def window_with_power():
        """From before bob's work to after it, and long enough for both nodes to have read their meters again."""
        end_s = time.time() - 1
        length_s = round(end_s - site.idle_unix_s) + 1
        read = site.query(engine, f"rate(jobcard_meter_energy_span_seconds_total[{length_s}s]) > 0", time=end_s)
        return len(read) == 2 and (end_s, length_s)
    now_s, window_s = wait_for(window_with_power, 60, 0.2)

    def results(name, job):
        def filled(text):
            for key, value in {"__rate_interval": f"{window_s}s", "__range": "1h", "cluster": "testbed",
                               "jobid": job}.items():
                text = text.replace(f"${key}", value)
            return text
        board = json.loads((site.cluster.prefix / f"share/jobcard/grafana/{name}.json").read_text())
        choices = {}
        for variable in board["templating"]["list"][1:]:
            series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", filled(variable["query"])).groups()
            choices[label] = {row[label] for row in site.ask(engine, "series", **{"match[]": series})}
        assert choices == {"cluster": {"testbed"}, **({"jobid": {site.alice, site.bob}} if job else {})}
        panels = {}
        for panel in board["panels"]:
            for target in panel["targets"]:
                rows = site.query(engine, filled(target["expr"]), time=now_s)
                assert rows and all(value >= 0 for _, value in rows), target["expr"]
                rows.sort(key=lambda row: [row[0].get(label, "") for label in ("user", "account", "node")])
                panels.setdefault(panel["title"], []).extend(value for _, value in rows)
        return panels

    def has(panels, known):
        assert {title: panels[title] for title in known} == {
            title: pytest.approx(values, rel=0.01, abs=0.02) for title, values in known.items()}

    has(results("job", site.alice), {"Nodes": [2], "CPUs": [4], "GPUs": [2], "GPU busy": [20, 20],
                                     "Busy CPUs by node": [0, 0], "Power of the job's nodes": [NODE_WATTS] * 2})
    bob = results("job", site.bob)
    has(bob, {"Out-of-memory kills": [0], "GPU memory": [2 * GIB, 40 * GIB],
              "GPU power": [200], "Power of the job's nodes": [NODE_WATTS]})
    assert 100 * MIB <= bob["Memory"][0] <= bob["Peak memory"][0] < 130 * MIB and bob["Memory"][1] == 400 * MIB
    assert bob["CPU time"] == pytest.approx([total_s], abs=0.2)
    busy, = bob["Busy CPUs by node"]
    assert busy * window_s == pytest.approx(2, rel=0.5)  # The engines extrapolate.
    has(bob, {"CPU busy": [100 * busy]})
    cluster = results("cluster", "")
    has(cluster, {"Jobs": [2], "Users": [2], "Nodes": [2], "CPUs": [5], "GPUs": [3], "Jobs left out": [0],
                  "CPUs busy and allocated": [busy, 5], "Idle CPUs by user": [4, 1 - busy],
                  "Busy CPUs by account": [busy, 0], "GPU busy by account": [80, 20],
                  "Power of nodes with jobs": [2 * NODE_WATTS], "Jobs with the most idle CPUs": [4, 1 - busy],
                  "Jobs with the most idle GPUs": [1.6, 0.2]})
    assert cluster["Memory needed and allocated"][1] == 1000 * MIB


def test_slurm_is_asked_once_about_each_job(site):
    calls = site.calls("node1-9307")
    asked = ",".join(re.findall(r"^squeue .*--jobs=(\S+)", "\n".join(calls), re.MULTILINE)).split(",")
    assert sorted(asked) == [site.alice, site.bob]
    assert sorted(call.split()[-1] for call in calls if call.startswith("scontrol")) == [site.alice, site.bob]


def test_jobs_of_every_kind_come_and_go(site):
    site.serve("node3")
    forged = "x\n   UserId=alice(61001)\n     Nodes=node3 CPU_IDs=0 Mem=50 GRES=gpu:fake:1(IDX:0-1)\n"
    forger = site.submit("bob", "-w node3 --mem=50 --gres=gpu:1", "sleep 900", "-J", forged, "--comment", forged)
    array = site.submit("alice", "-w node3 --mem=50 --gres=gpu:1 -a 7", "use_memory hold 200 1; sleep 900")
    mixed = site.submit("alice", "-w node2 --mem=50 --gres=gpu:1 : -w node3 --mem=50", "sleep 900")
    site.wait_for_series("gpu_power_watts", "node3", jobid=f"{array}_7")
    site.wait_for_series("gpu_power_watts", "node2", jobid=f"{mixed}+0", gpu="1")
    site.wait_for_series("job_memory_bytes", "node3", jobid=f"{mixed}+1")
    wait_for(lambda: site.values("node3", jobid=f"{array}_7")["job_oom_kills_total"] == 1, 60, 0.2)
    wait_for(lambda: f"no GPU of job {forger}" in site.log("node3-9307"), 60)
    values = site.values("node3", jobid=forger, user="bob", account="biology")
    assert values["job_oom_kills_total"] == 0 and "gpu_power_watts" not in values
    site.cluster.run("scancel", forger, array, mixed, who="root@login")
    wait_for(lambda: site.values("node3")["serve_jobs"] == 0, 60, 0.2)
    assert all(sample.labels == {"node": "node3"} for sample in site.samples("node3"))
    wait_for(lambda: site.cluster.run("pgrep", "jobcard-gpus", who="root@node3", status=None).returncode == 1, 60, 0.2)


def test_a_job_with_all_of_a_nodes_gpus_costs_no_second_question(site):
    job = site.submit("bob", "-w node4 --mem=50 --gres=gpu:2", "echo started; sleep 900")
    wait_for(lambda: site.output("bob", job), 60)
    site.serve("node4", 9308)
    for gpu, percent in ("0", 20), ("1", 80):
        assert site.wait_for_series("gpu_power_watts", "node4", 9308, gpu=gpu)["gpu_utilization_percent"] == percent
    assert [call.split()[0] for call in site.calls("node4-9308")] == ["squeue"]
    site.cluster.run("scancel", job, who="bob@login")


def test_a_stopped_controller_and_a_hanging_driver_hold_up_no_scrape(site):
    driver = site.folder / "nvml"
    write_stand_in(driver, ("library", {}), nvidia_gpu("a", 1, hang="temperature"), nvidia_gpu("b", 2))
    controller = (site.cluster.folder / "state/slurmctld.pid").read_text().strip()
    site.cluster.run("kill", "-STOP", controller, who="root@login")
    try:
        site.serve("node1", 9308, {"STAND_IN_NVML": str(driver)})
        waiting = site.values("node1", 9308)
        assert (waiting["serve_jobs"], waiting["serve_jobs_left_out"]) == (0, 2)
        assert site.values(user="bob", account="biology")["gpu_utilization_percent"] == 80
    finally:
        site.cluster.run("kill", "-CONT", controller, who="root@login")
    values = site.wait_for_series("job_cpu_seconds_total", "node1", 9308, user="bob", account="biology")
    assert values["job_cpu_seconds_total"] >= 2 and "gpu_power_watts" not in values


def test_a_failing_squeue_is_asked_less_and_less_often(site):
    broken = site.folder / "broken"
    broken.mkdir()
    (broken / "squeue").write_text("#!/bin/sh\necho 'squeue: error: no luck' >&2; exit 1\n")
    (broken / "squeue").chmod(0o755)
    site.serve("node1", 9309, {"PATH": f"{broken}:{site.cluster.env['PATH']}"})
    wait_for(lambda: "squeue failed: no luck. It is asked again in 20 s" in site.log("node1-9309"), 60)
    assert site.values("node1", 9309)["serve_jobs_left_out"] == 2


def test_it_listens_on_loopback_unless_told_otherwise(site):
    site.start("node4", "default", "jobcard", "serve")
    wait_for(lambda: "serving" in site.log("default"))
    site.cluster.run("curl", "-sSf", "http://127.0.0.1:9307/metrics", who="alice@node4")
    refused = 7
    site.cluster.run("curl", "-sSf", "http://node4:9307/metrics", status=refused)


def test_with_private_data_it_takes_an_operator_to_see_accounts(site):
    def administer(*command):
        return site.cluster.run(*command, who="root@login").stdout

    def sees_jobs():
        shown = site.cluster.run("squeue", "-h", who="daemon@node1", status=None)
        return bool(shown.stdout) if shown.returncode == 0 else None
    with (site.cluster.folder / "etc/slurm.conf").open("a") as config:
        config.write("PrivateData=jobs\n")
    administer("scontrol", "reconfigure")
    wait_for(lambda: sees_jobs() is False, 60, 0.2)
    site.serve("node1", 9310)
    site.wait_for_series("job_memory_bytes", "node1", 9310, jobid=site.bob)
    assert all(sample.labels == {"jobid": site.bob, "node": "node1", "user": "bob"}
               for sample in site.samples("node1", 9310, jobid=site.bob))
    assert "run as a Slurm operator" in site.log("node1-9310")
    administer("sacctmgr", "-i", "add", "user", "daemon", "account=root", "adminlevel=operator")
    wait_for(sees_jobs, 60, 0.2)
    site.serve("node1", 9311)
    site.wait_for_series("gpu_power_watts", "node1", 9311, jobid=site.bob, account="biology")
