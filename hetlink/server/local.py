"""The local Neo4j: one server for each hetlink home, shared by every command that uses that home."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from hetlink import folders
from hetlink.browser import site
from hetlink.errors import ServerError
from hetlink.server import config, jars, java, password, process
from hetlink.server.address import USERNAME, Connection
from hetlink.server.log import StartLog

START_SECONDS = 600  # Recovery after a crash in a large load takes minutes on a slow machine.
PORT_ATTEMPTS = 3


class LocalServer:
    """Neo4j Community on loopback, with its data in `home`/neo4j."""

    def __init__(self, home: Path | None = None) -> None:
        self.folder = (Path(home or folders.home()).expanduser() / "neo4j").resolve()
        self.password_file = self.folder / "password"
        self.site_folder = self.folder / "site"
        self._config_file = self.folder / "conf" / "neo4j.conf"
        self._ready_file = self.folder / "ready.pid"  # Written once the server has answered a query.
        self._log = StartLog(self.folder / "logs")

    def start(self) -> Connection:
        """Start the server unless it runs, and return once it answers queries."""
        if not self._is_ready():
            with self._locked():
                if not (self._is_ready() or self._adopt()):
                    self._launch()
        return self._connection()

    def stop(self) -> bool:
        """Stop the server and keep its data. Returns whether it was running."""
        if not self.folder.exists():
            return False
        with self._locked():
            self._ready_file.unlink(missing_ok=True)
            server = process.find(self.folder)
            if server:
                process.end(server)
            return server is not None

    def status(self) -> Connection | None:
        """The connection if the server runs. A start that is under way is waited for."""
        running = self._is_ready()
        if not running and process.find(self.folder):
            with self._locked():
                running = self._adopt()
        return self._connection() if running else None

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Hold the lock on starting and stopping. The system releases it if this process is killed."""
        from filelock import FileLock

        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            with FileLock(self.folder / "lock"):
                yield
        except OSError as error:
            raise ServerError(f"Could not run the local Neo4j in {self.folder}: {error}") from error

    def _is_ready(self) -> bool:
        try:
            return process.serves(int(self._ready_file.read_text()), self.folder)
        except (OSError, ValueError):
            return False

    def _connection(self) -> Connection:
        ports = config.read_ports(self._config_file)
        return Connection(
            f"bolt://{config.HOST}:{ports.bolt}",
            USERNAME,
            password.read(self.password_file),
            browser_url=f"http://{config.HOST}:{ports.http}/browser/",
        )

    def _adopt(self) -> bool:
        """Wait for a server that an interrupted command left starting or stopping. True if it runs."""
        server = process.find(self.folder)
        return server is not None and self._await_ready(server)

    def _launch(self) -> None:
        from hetlink.progress import notice, working

        options = java.server_options()
        jar_folder = jars.fetch()
        site.unpack(jar_folder, self.site_folder)
        # Neo4j serves Browser from the first entry of the class path that holds it.
        command = [java.executable(), "-cp", f"{self.site_folder}{os.pathsep}{jar_folder / '*'}"]
        notice(f"Starting Neo4j in {self.folder}")
        self._ready_file.unlink(missing_ok=True)
        for name in ("conf", "import", "logs"):
            (self.folder / name).mkdir(exist_ok=True)
        if not (self.folder / "data" / "databases" / "system").exists():
            password.initialise(self.password_file, self.folder)
        password.read(self.password_file)  # Start no server that nobody could sign in to.
        # Another program can take a free port in the seconds before Neo4j binds it.
        for _ in range(PORT_ATTEMPTS):
            config.write(self._config_file, config.free_ports())
            self._log.clear()
            with working("Waiting for the server"):
                if self._await_ready(process.spawn(command + options, self.folder, self._log.output)):
                    return
            if not self._log.lost_port():
                break
        raise self._failure(self._log.cause())

    def _await_ready(self, server: psutil.Process) -> bool:
        """Wait until the server answers a query (True) or exits (False)."""
        from neo4j.exceptions import AuthError, Neo4jError, ServiceUnavailable, SessionExpired

        deadline = time.monotonic() + START_SECONDS
        while process.is_alive(server):
            try:
                # Until the log says so, the port may be another program's, which must not get the password.
                if self._log.started():
                    self._query()
                    self._ready_file.write_text(str(server.pid))
                    return True
            except (ServiceUnavailable, SessionExpired):
                pass  # It is shutting down.
            except Neo4jError as error:
                process.end(server)
                refused = f"it refused the password in {self.password_file}"
                raise self._failure(refused if isinstance(error, AuthError) else error.message) from None
            if time.monotonic() > deadline:
                process.end(server)
                raise self._failure(f"no answer in {START_SECONDS} seconds")
            time.sleep(process.POLL_SECONDS)
        return False

    def _query(self) -> None:
        from neo4j import GraphDatabase, Query

        to = self._connection()
        with (
            GraphDatabase.driver(to.uri, auth=(to.username, to.password)) as driver,
            driver.session() as session,
        ):
            session.run(Query("RETURN 1", timeout=0)).consume()  # no limit, since the first query is slow

    def _failure(self, cause: str | None) -> ServerError:
        return ServerError(f"Neo4j did not start: {cause}\nIts logs are in {self._log.folder}")
