"""docs/site.md, followed word for word on a real Slurm whose hosts have an /etc, /opt and /usr/local/bin each."""
import csv
import io
import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest
from cluster import SCRIPT
from postgres import running_postgres
from support import MIB, cards, wait_for

GATHER = "cgroup"
MANUAL = (Path(__file__).resolve().parents[2] / "docs/site.md").read_text()
NODES = ["node1", "node2"]


def blocks(language):
    return re.findall(f"```{language}\n(.*?)```", MANUAL, re.S)


def as_root(cluster, host, script):
    return cluster.run("sh", "-ec", f"cd /; {script}", who=f"root@{host}").stdout


def start(cluster, who, *command):
    """It ends with its host."""
    return subprocess.Popen([SCRIPT, "run", cluster.folder, who, *command], cwd="/", env=cluster.env,
                            stdout=subprocess.DEVNULL)


def start_service(cluster, host, name):
    """As systemd would, if the page has enabled it or its timer."""
    assert re.search(rf"^enable --now {name}(\.timer)?$", as_root(cluster, host, "cat /run/systemctl"), re.M)
    unit = as_root(cluster, host, f"cd /etc/systemd/system; cat {name}.service; cat {name}.service.d/* || true")
    variables = dict(re.findall(r"^Environment=(\w+)=(.*)", unit, re.M))
    line = re.sub(r"\$\{(\w+)}", lambda found: variables[found[1]], re.search("^ExecStart=(.*)", unit, re.M)[1])
    user = (re.findall("^User=(.*)", unit, re.M) or ["root"])[0]
    return start(cluster, f"root@{host}", "setpriv", "--reuid", user, "--regid", user, "--init-groups", "env", "-i",
                 *(f"{key}={value}" for key, value in variables.items()), *shlex.split(line))


@pytest.fixture(scope="module")
def site(cluster):
    if not (cluster.prefix / "lib/jobcard/spank_jobcard.so").exists():
        pytest.skip("the plugin is built only where slurm/spank.h is found")
    cluster.env["PATH"] = "/usr/local/bin:/usr/bin:/bin:/usr/sbin"
    for host in "login", "node1", "node2", "node3", "node4":
        as_root(cluster, host, rf"""
            cp -a /etc /run/etc; rm -rf /run/etc/jobcard
            mount --bind {cluster.folder}/etc /run/etc/slurm; mount --rbind /run/etc /etc
            mount -t tmpfs -o mode=755 tmpfs /var/log
            mount -t tmpfs -o mode=755 tmpfs /opt; mount --mkdir --bind {cluster.prefix} /opt/jobcard
            mount -t tmpfs -o mode=755 tmpfs /usr/local/bin; cd /usr/local/bin
            printf '#!/bin/sh\necho "$@" >>/run/systemctl' >systemctl
            printf '#!/bin/sh\ncat >/dev/shm/letter.$$; mv /dev/shm/letter.$$ /dev/shm/mail' >mail
            chmod 755 systemctl mail""")
    everywhere, controller, each_node, database = blocks("sh")
    for host in "login", *NODES:
        as_root(cluster, host, everywhere)

    settings = cluster.folder / "etc/slurm.conf"
    for line in blocks("ini")[0].splitlines():
        settings.write_text(re.sub(f"^{line.partition('=')[0]}=.*", line, settings.read_text(), flags=re.M))
    as_root(cluster, "login", controller)

    for node in NODES:
        as_root(cluster, node, each_node)
        start_service(cluster, node, "jobcard-serve")
    (cluster.folder / "prometheus.yml").write_text(blocks("yaml")[0])
    start(cluster, "daemon@login", "prometheus", f"--config.file={cluster.folder}/prometheus.yml", "--log.level=warn",
          "--storage.tsdb.path=/dev/shm/series", "--web.listen-address=127.0.0.1:9090")

    with running_postgres(cluster) as postgres:
        as_root(cluster, "login", f"""ln -s {postgres.folder} /run/postgresql; useradd --no-create-home carol
                                      PATH=$PATH:/usr/lib/postgresql/15/bin\n{database}""")
        yield cluster


def test_an_unchanged_job_reaches_its_card_the_mail_prometheus_and_the_database(site):
    job = site.submit("-J plain -N2 -n2 -w node[1-2] --mem=400 --mail-type=END", """
srun /opt/jobcard/bin/use_cpu spin 500
srun /opt/jobcard/bin/use_memory hold 100 1500
echo hello; until [ -e seen ]; do sleep 1; done""")

    def scraped_nodes():
        query = f'query=jobcard_job_cpu_seconds_total{{jobid="{job}",user="alice",account="physics"}} >= 0.5'
        answer = site.run("curl", "-sfG", "http://127.0.0.1:9090/api/v1/query", "--data-urlencode", query, status=None)
        return answer.stdout and sorted(row["metric"]["node"] for row in json.loads(answer.stdout)["data"]["result"])
    wait_for(lambda: scraped_nodes() == NODES, 120, pause=1)
    (site.home / "seen").touch()
    assert site.wait(job) == "hello\n"

    report = site.report(job)
    assert (report["job"]["state"], report["job"]["nodes_recorded"]) == ("COMPLETED", 2)
    assert 100 * MIB < report["memory"]["peak_bytes"] < 130 * MIB
    mail = wait_for(lambda: site.run("cat", "/dev/shm/mail", who="root@login", status=None).stdout, 60, pause=0.5)
    assert cards(mail)[0].startswith(f"Job {job} | plain | COMPLETED") and "jobcard's comment" in mail

    def ranking(who):
        text = as_root(site, "login", f"runuser -u {who} -- jobcard acct --by user -c -")
        return [row["user"] for row in csv.DictReader(io.StringIO(text))]
    site.wait(site.run("sbatch", "--parsable", "-o", "/dev/null", "--wrap", "sleep 1", who="bob@login").stdout.strip())
    wait_for(lambda: start_service(site, "login", "jobcard-load").wait() == 0 and ranking("carol") == ["alice", "bob"],
             60, pause=1)
    assert (ranking("alice"), ranking("bob")) == (["alice"], ["bob"])
    assert as_root(site, "login", "runuser -u carol -- jobcard acct").count(f"{job}-") == 3
