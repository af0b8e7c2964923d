"""What `jobcard acct` reads of a million jobs in PostgreSQL, by the server's own counts, and how long it takes."""
import os
import runpy
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from exports import Figures

FIXTURE = Path(__file__).resolve().parent.parent / "tests/cli/postgres.py"
JOBS = 1_000_000
# Debian's own users stand in: one who has run every tenth job, and a member of the support team.
READERS = {"user": "nobody", "support": "backup"}
FILTERS = ["", "-j 500000", "-j 500000_10.sb", "-a app50", "-a app499*", "-a other", "-s 1day", "-e 300days",
           "-s 200days -e 199days -n all", "-u nobody", "-u user7,user8", "-u other", "-A account10", "-A other",
           "-M south", "-M other", "--by user -s 7days", "--by account -s 207days -e 200days",
           "--by user -s 1year -A account10", "--by account -s 1year -u user7"]
# Under row security, no index can find the middle of a name. This goes through all that its reader may see.
UNANCHORED = "-a *other*"

# A job every 30 s, of a thousand users, 200 accounts and 5,000 names. Half of the jobs are in arrays.
FILL = f"""
SET search_path = jobcard; SET session_replication_role = replica;
INSERT INTO jobs (cluster, raw_id, job_id, owner, account, name, submitted, started, ended, nodes, cpus, gpus,
                  recorded, elapsed_s, unused_core_hours, energy_joules, energy_is_estimate, due)
SELECT CASE WHEN n % 50 = 0 THEN 'south' ELSE 'north' END, n,
       CASE WHEN n % 200 < 100 THEN n / 100 * 100 || '_' || n % 100 ELSE n::text END,
       CASE WHEN n % 10 = 0 THEN 'nobody' ELSE 'user' || n % 1000 END, 'account' || n % 200, 'app' || n % 5000,
       start, start, start + n % 3600 * interval '1 s', 1, 8, 0, true, n % 3600, n % 3600 / 1000.0, n, false, NULL
FROM generate_series(1, {JOBS}) n, LATERAL (SELECT now() - ({JOBS} + 120 - n) * interval '30 s') AS times (start);
INSERT INTO acct_rows (job, place, cluster, job_id, owner, account, started, ended, step, application, has_probe,
                       nodes, start_unix_us, elapsed_s, energy_joules, energy_scope, energy_is_estimate, node_power_w)
SELECT job, 0, cluster, job_id, owner, account, started, ended, 'sb', name, true,
       nodes, extract(epoch FROM started) * 1e6, elapsed_s, energy_joules, 'whole nodes', false, 400 FROM jobs;
CREATE ROLE nobody LOGIN; CREATE ROLE backup LOGIN IN ROLE support"""


def counts(server: Any) -> list[int]:
    """Scans of a whole table, and rows read in any way. A session hands in its counts as it ends."""
    while server.sql("SELECT 1 FROM pg_stat_activity WHERE application_name = 'jobcard'"):
        time.sleep(0.01)
    return list(map(int, server.sql("SELECT sum(seq_scan), sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_user_tables"
                                    " WHERE relname IN ('jobs', 'acct_rows')")[0]))


def measure(server: Any, command: list[str], user: str, env: dict[str, str]) -> tuple[float, float, float]:
    """Whole scans, rows read and milliseconds, for one run."""
    runs, times_ms, before = 5, [], counts(server)
    for _ in range(runs):
        start_s = time.perf_counter()
        subprocess.run(command, user=user, env=env, cwd="/", check=True, stdout=subprocess.DEVNULL)
        times_ms.append(1000 * (time.perf_counter() - start_s))
    scans, rows = ((late - early) / runs for early, late in zip(before, counts(server)))
    return scans, rows, statistics.median(times_ms)


def database_costs(build: Path) -> Iterator[Figures]:
    if os.geteuid() != 0:
        print("Database: skipped, since its server and users take root")
        return
    with runpy.run_path(str(FIXTURE))["running_postgres"]() as server, \
            tempfile.TemporaryDirectory(dir="/var/tmp") as prefix:
        os.chmod(prefix, 0o755)
        for part in "bin", "libexec":
            shutil.copytree(build / part, Path(prefix, part))
        jobcard = f"{prefix}/bin/jobcard"
        env = {"JOBCARD_DATABASE": server.create(), "HOME": prefix}
        subprocess.run([jobcard, "database", "init", "--support-role=support"], env=env, check=True,
                       stdout=subprocess.DEVNULL)
        server.sql(FILL)
        server.sql("VACUUM ANALYZE")
        for role, user in READERS.items():
            costs = {flags: measure(server, [jobcard, "acct", *flags.split()], user, env) for flags in FILTERS}
            yield (f"acct, a million jobs, {role}: scans of a whole table", sum(cost[0] for cost in costs.values()),
                   "", "", None, 0)
            # Walking all of the wrong index is no better than a scan.
            yield "The same: most rows read for one filter", max(cost[1] for cost in costs.values()) / JOBS * 100, \
                "%", "", None, 5
            costs[UNANCHORED] = measure(server, [jobcard, "acct", *UNANCHORED.split()], user, env)
            for flags, (_, rows, taken_ms) in costs.items():
                yield f"acct {flags}".strip() + f" ({rows:.0f} rows)", taken_ms, "ms", "", None, None
