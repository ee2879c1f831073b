"""A throwaway Neo4j on loopback, run from Neo4j's own jars.

NEO4J_PASSWORD=... python tests/neo4j_server/server.py start    # on port 7687, with its files in .neo4j/
python tests/neo4j_server/server.py stop                        # and delete its data

HGMEM_TEST_NEO4J names another version than 5.26, such as 2026.10.2, which needs Java 21 or later on the PATH.

To spare each run of the tests the start of a server, share one. They take turns on it, and each empties it.

python tests/neo4j_server/server.py share FOLDER
HGMEM_TEST_SERVER=FOLDER pytest
python tests/neo4j_server/server.py stop FOLDER
"""

import argparse
import contextlib
import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import neo4j

POM = Path(__file__).resolve().with_name("pom.xml")
STATE = POM.parents[2] / ".neo4j"
VERSION = os.environ.get("HGMEM_TEST_NEO4J") or "5.26.30"
IS_5 = VERSION.startswith("5.")
ENTRY_POINT = "org.neo4j.server." + ("CommunityEntryPoint" if IS_5 else "Neo4jCommunity")
START_SECONDS = 180
STOP_SECONDS = 30

# Every test empties the store, after which Neo4j would otherwise plan each query again.
SETTINGS = """\
server.default_listen_address=127.0.0.1
server.default_advertised_address=127.0.0.1
server.bolt.listen_address=127.0.0.1:{port}
server.bolt.advertised_address=127.0.0.1:{port}
server.http.enabled=false
server.https.enabled=false
server.bolt.telemetry.enabled=false
dbms.usage_report.enabled=false
dbms.security.auth_minimum_password_length=1
dbms.security.auth_max_failed_attempts=0
server.memory.pagecache.size=512m
db.tx_log.preallocate=false
db.tx_log.rotation.retention_policy=keep_none
db.transaction.monitor.check.interval=200ms
dbms.cypher.min_replan_interval=1h
"""
# Neo4j 2026 would announce itself on the network. Its own distribution defaults to Cypher 25, and the jars do not.
LATER_SETTINGS = """\
server.fleet_discovery.enabled=false
dbms.fleet_manager.enabled=false
db.query.default_language=CYPHER_25
"""
# On few cores, the optimising compiler and a concurrent collector cost a short-lived server more than they save.
JAVA_OPTIONS = [
    "-Xms512m",
    "-Xmx2g",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "--add-opens=java.base/java.nio=ALL-UNNAMED",
    "--add-opens=java.base/java.io=ALL-UNNAMED",
    "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
]
# Ends the server if the tests are killed before they can: its input closes when their process does.
WATCHDOG = "import os, sys; sys.stdin.read(); os.kill(int(sys.argv[1]), 9)"


class ServerError(Exception):
    pass


def unavailable():
    """Why no server can be started here, or None."""
    if not shutil.which("java"):
        return "Neo4j needs Java 17 or 21, and `java` is not on the PATH"
    if not _cached_classpath() and not shutil.which("mvn"):
        return "Neo4j's jars are fetched by Maven, and `mvn` is not on the PATH"
    return None


def _classpath_file():
    return STATE / f"classpath-{VERSION}"


def _cached_classpath():
    file = _classpath_file()
    classpath = file.read_text().strip() if file.exists() else ""
    return classpath if all(Path(jar).is_file() for jar in classpath.split(os.pathsep)) else None


def _classpath():
    if not _cached_classpath():
        STATE.mkdir(exist_ok=True)
        partial = STATE / f"resolving-{os.getpid()}"
        goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath"
        command = [
            shutil.which("mvn"),
            "-B",
            "-q",
            "-f",
            POM,
            goal,
            f"-Dneo4j.version={VERSION}",
            f"-Dmdep.outputFile={partial}",
        ]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            raise ServerError(f"Maven could not fetch Neo4j:\n{done.stdout}{done.stderr}")
        partial.replace(_classpath_file())
    return _cached_classpath()


def _claim(port):
    """The port, or a free one for 0. Fails if something listens there, which must then be left alone."""
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            raise ServerError(f"Port {port} is in use. Stop what listens there first.") from None
        return probe.getsockname()[1]


class Server:
    """Keeps its port and data when stopped and started again. The user is `neo4j`."""

    def __init__(self, folder, password, port=None):
        if not password or password == "neo4j":
            raise ServerError("Set NEO4J_PASSWORD to a password for the new server, other than `neo4j`.")
        self.folder = Path(folder).resolve()
        self.password = password
        self.port = port or _claim(0)
        self.uri = f"bolt://127.0.0.1:{self.port}"
        self.process = self._watchdog = None

    def start(self, detach=False):
        """Return once it answers queries."""
        if reason := unavailable():
            raise ServerError(reason)
        classpath = _classpath()
        _claim(self.port)
        self.folder.mkdir(parents=True, exist_ok=True)
        settings = SETTINGS if IS_5 else SETTINGS + LATER_SETTINGS
        (self.folder / "neo4j.conf").write_text(settings.format(port=self.port))
        command = ["java", *JAVA_OPTIONS, ENTRY_POINT, "--console-mode"]
        with (self.folder / "console.log").open("wb") as log:
            self.process = subprocess.Popen(
                [*command, f"--home-dir={self.folder}", f"--config-dir={self.folder}"],
                env={name: value for name, value in os.environ.items() if not name.startswith("NEO4J_")}
                | {"CLASSPATH": classpath},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=detach,
            )
        if not detach:
            self._watchdog = subprocess.Popen(
                [sys.executable, "-c", WATCHDOG, str(self.process.pid)], stdin=subprocess.PIPE, start_new_session=True
            )
        try:
            self._wait()
        except BaseException:
            self.stop()
            raise
        return self

    def stop(self):
        """Kill it, as a power cut would. Whatever was committed is recovered at the next start."""
        for process in filter(None, (self._watchdog, self.process)):
            process.kill()
            process.communicate()
        self.process = self._watchdog = None

    def turn(self):
        return contextlib.nullcontext()

    def _wait(self):
        log = self.folder / "console.log"
        deadline = time.monotonic() + START_SECONDS
        while "Started." not in log.read_text(errors="replace"):
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise ServerError(f"Neo4j did not start:\n{log.read_text(errors='replace')[-3000:]}")
            time.sleep(0.1)
        # Set over Bolt, which keeps the password out of the process list.
        marker = self.folder / "password-set"
        if not marker.exists():
            self._run("neo4j", "system", "ALTER CURRENT USER SET PASSWORD FROM 'neo4j' TO $new", new=self.password)
            marker.touch()
        self._run(self.password, "neo4j", "RETURN 1")

    def _run(self, password, database, query, **parameters):
        with neo4j.GraphDatabase.driver(self.uri, auth=("neo4j", password), telemetry_disabled=True) as driver:
            driver.execute_query(query, parameters, database_=database)


class Shared:
    """A server that `share` started. Named by its folder, since an address might be that of a server with real data."""

    def __init__(self, folder):
        self._file = Path(folder).resolve() / "shared.json"
        if not self._file.exists() or not _running(self._file.parent):
            raise ServerError(f"No server is shared in {folder}. Run `python {__file__} share {folder}`.")
        self.uri, self.password = json.loads(self._file.read_text())

    @contextlib.contextmanager
    def turn(self):
        """Community edition has one database, so tests in different processes wait for each other."""
        import fcntl

        with self._file.open() as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            try:
                yield
            finally:
                fcntl.flock(file, fcntl.LOCK_UN)  # a forked child may keep the file open


def _running(folder):
    """The id of the process that serves this folder. A stale id may by now belong to another program."""
    file = folder / "pid"
    if not file.exists():
        return None
    pid = int(file.read_text())
    command = subprocess.run(["ps", "-ww", "-o", "args=", "-p", str(pid)], capture_output=True, text=True).stdout
    return pid if f"--home-dir={folder} " in command else None


def _clear(folder):
    """Delete a server's folder, but no other."""
    if (folder / "neo4j.conf").exists() and (folder / "console.log").exists():
        shutil.rmtree(folder, ignore_errors=True)


def start(folder, port, password=None):
    if _running(folder):
        raise ServerError("Neo4j is already running. Stop it with `make neo4j-stop`.")
    server = Server(folder, password or os.environ.get("NEO4J_PASSWORD"), port)
    _clear(folder)
    if folder.exists() and any(folder.iterdir()):
        raise ServerError(f"{folder} holds other files. Name a new folder.")
    server.start(detach=True)
    (folder / "pid").write_text(str(server.process.pid))
    print(f"Neo4j answers at {server.uri}, as user neo4j.")
    return server


def share(folder):
    server = start(folder, None, secrets.token_hex(8))
    (folder / "shared.json").touch(mode=0o600)
    (folder / "shared.json").write_text(json.dumps([server.uri, server.password]))


def stop(folder):
    pid = _running(folder)
    if pid:
        os.kill(pid, signal.SIGKILL)
        deadline = time.monotonic() + STOP_SECONDS
        while _running(folder) and time.monotonic() < deadline:
            time.sleep(0.1)
    _clear(folder)
    print("Neo4j is stopped, and its data deleted." if pid else "Neo4j is not running.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=["start", "share", "stop"])
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--port", type=int, default=7687)
    arguments = parser.parse_args()
    folder = (arguments.folder or STATE / f"server-{arguments.port}").resolve()
    try:
        if arguments.action == "start":
            start(folder, arguments.port)
        else:
            share(folder) if arguments.action == "share" else stop(folder)
    except ServerError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
