"""A real PostgreSQL that listens only on a socket in its own folder, and knows users by peer authentication."""
import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

BIN = Path("/usr/lib/postgresql/15/bin")


class Postgres:
    """Takes root. `on_host` starts a command line that runs as root where the users have their names."""

    def __init__(self, on_host=()):
        self.folder = Path(tempfile.mkdtemp(prefix="jobcard-postgres-", dir="/var/tmp"))
        self.folder.chmod(0o755)
        shutil.chown(self.folder, "postgres")
        self.on_host = list(on_host)
        self.data = self.folder / "data"
        self.env = {"PATH": f"{BIN}:/usr/bin:/bin", "PGHOST": str(self.folder), "LANG": "C.UTF-8"}
        self.run("initdb", "--auth=peer", "--no-sync", "--encoding=UTF8", self.data)
        with open(self.data / "postgresql.conf", "a") as settings:
            settings.write(f"listen_addresses = ''\nunix_socket_directories = '{self.folder}'\nfsync = off\n")

    def run(self, *command, user="postgres", status=0):
        """One of PostgreSQL's programs, which finds this server by itself."""
        result = subprocess.run([*self.on_host, "setpriv", "--reuid", user, "--clear-groups", *command], env=self.env,
                                cwd=self.folder, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8",
                                timeout=600)
        assert status is None or result.returncode == status, result.stderr
        return result

    def start(self):
        self.run("pg_ctl", "-D", self.data, "-l", self.folder / "log", "start")

    def stop(self, status=0):
        self.run("pg_ctl", "-D", self.data, "-m", "fast", "stop", status=status)

    def sql(self, statements, database="jobcard", **options):
        """The rows of what it prints, as lists of text. NULL is None."""
        out = self.run("psql", "-XAtq", "-F", "\t", "-P", "null=\\N", "-d", database, "-c", statements, **options)
        return [[None if field == "\\N" else field for field in line.split("\t")] for line in out.stdout.splitlines()]

    def create(self, database="jobcard"):
        """An empty database of root's. Gives the setting that names it."""
        if not self.sql("SELECT 1 FROM pg_roles WHERE rolname = 'root'", "postgres"):
            self.run("createuser", "--createrole", "root")
        self.run("createdb", "--owner=root", database)
        return f"host={self.folder} dbname={database}"


@contextlib.contextmanager
def running_postgres(cluster=None):
    """On the cluster's login node, from which its socket reaches all nodes; or else beside this process."""
    assert os.geteuid() == 0
    script = Path(__file__).resolve().parent.parent / "cluster/slurm-cluster"
    server = Postgres([script, "run", cluster.folder, "root@login"] if cluster else [])
    try:
        server.start()
        yield server
    finally:
        server.stop(status=None)
        shutil.rmtree(server.folder)
