"""A throwaway PostgreSQL cluster on a loopback port, for the tests and the benchmarks."""

import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PASSWORD = "open-sesame"


def find_programs() -> Path | None:
    """The folder of initdb, pg_ctl and pg_dump. Debian keeps it off the PATH."""
    if found := shutil.which("initdb"):
        return Path(found).resolve().parent
    debian = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    return max((file.parent for file in debian), key=lambda f: float(f.parent.name), default=None)


class Cluster:
    def __init__(self, programs: Path, folder: Path, settings: dict[str, str]) -> None:
        self._programs, self._folder = programs, folder
        # PostgreSQL refuses to run as root.
        self._user = "postgres" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"postgresql://crawler:{PASSWORD}@127.0.0.1:{self.port}/postgres"
        (folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(folder, self._user)
            shutil.chown(folder / "password", self._user)
        options = "--no-sync --no-locale -E UTF8 -U crawler -A scram-sha-256 --pwfile=password"
        self._run("initdb", *options.split())
        settings = {
            "listen_addresses": "127.0.0.1",
            "port": str(self.port),
            "unix_socket_directories": "",
            **settings,
        }
        with (folder / "data" / "postgresql.conf").open("a") as file:
            file.writelines(f"{name} = '{value}'\n" for name, value in settings.items())

    @property
    def log(self) -> str:
        return (self._folder / "log").read_text(errors="replace")

    @property
    def pid(self) -> int:
        return int((self._folder / "data" / "postmaster.pid").read_text().split()[0])

    def start(self) -> None:
        self._run("pg_ctl", "start", "--wait", "--log=log")

    def stop(self, mode: str = "fast") -> None:
        self._run("pg_ctl", "stop", "--wait", f"--mode={mode}")

    @contextmanager
    def stopped(self, mode: str = "fast") -> Iterator[None]:
        self.stop(mode)
        try:
            yield
        finally:
            self.start()

    def copy_schema_to(self, other: "Cluster", schema: str) -> None:
        """Dump it with pg_dump, and restore it with psql."""
        command = [self._programs / "pg_dump", f"--schema={schema}", self.url]
        dump = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
        command = [self._programs / "psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", other.url]
        subprocess.run(command, input=dump, check=True, stdout=subprocess.DEVNULL)

    def _run(self, program: str, *arguments: str) -> None:
        command = [self._programs / program, "-D", "data", *arguments]
        subprocess.run(
            command, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL
        )


@contextmanager
def running_cluster(programs: Path, **settings: str) -> Iterator[Cluster]:
    with tempfile.TemporaryDirectory(prefix="spiderkit-postgres-") as folder:
        cluster = Cluster(programs, Path(folder), settings)
        cluster.start()
        try:
            yield cluster
        finally:
            cluster.stop("immediate")
