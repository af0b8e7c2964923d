"""A VictoriaMetrics of our own, holding the four GPU figures of a job, and the time of its report's queries."""
import json
import random
import socket
import statistics
import subprocess
import tempfile
import time
import urllib.error
import urllib.parse
import urllib.request

FIGURES = ["utilization", "memory", "temperature", "power"]
GPUS = 8


class Database:
    def __init__(self, port: int) -> None:
        self.address = f"http://127.0.0.1:{port}"
        self.opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def ask(self, path: str, body: bytes | None = None) -> bytes:
        with self.opener.open(self.address + path, body, timeout=120) as answer:
            return bytes(answer.read())

    def wait_until_up(self) -> None:
        for _ in range(200):
            try:
                self.ask("/health")
                return
            except urllib.error.URLError:
                time.sleep(0.1)
        raise RuntimeError("victoria-metrics did not start")

    def load(self, nodes: int, start_s: int, seconds: int) -> None:
        numbers = random.Random(1)
        times_ms = json.dumps([1000 * (start_s + second) for second in range(seconds)])
        values = [json.dumps([numbers.randrange(100) for _ in range(seconds)]) for _ in range(16)]
        for node in range(nodes):
            labels = [json.dumps({"__name__": figure, "node": f"node{node}", "gpu": str(gpu)})
                      for figure in FIGURES for gpu in range(GPUS)]
            self.ask("/api/v1/import", "\n".join(
                f'{{"metric":{label},"values":{numbers.choice(values)},"timestamps":{times_ms}}}'
                for label in labels).encode())
        self.ask("/internal/force_flush")
        self.ask("/internal/force_merge")
        time.sleep(5)

    def report_ms(self, end_s: int, seconds: int) -> float:
        began = time.perf_counter()
        for figure in FIGURES:
            for statistic in "max", "avg":
                query = f"{statistic} by (gpu) ({statistic}_over_time({figure}[{seconds}s]))"
                answer = self.ask("/api/v1/query?" + urllib.parse.urlencode({"query": query, "time": end_s}))
                if len(json.loads(answer)["data"]["result"]) != GPUS:
                    raise RuntimeError(f"no figures for {query}")
        return 1000 * (time.perf_counter() - began)


def warm_report_ms(nodes: int, minutes: int) -> float:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(
            ["victoria-metrics", f"-storageDataPath={folder}", f"-httpListenAddr=127.0.0.1:{port}"],
            stderr=subprocess.DEVNULL) as server:
        try:
            database = Database(port)
            database.wait_until_up()
            end_s = int(time.time()) - 3600
            database.load(nodes, end_s - 60 * minutes, 60 * minutes)
            return statistics.median([database.report_ms(end_s, 60 * minutes) for _ in range(15)][5:])
        finally:
            server.terminate()
