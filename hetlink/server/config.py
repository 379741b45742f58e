"""The local server's neo4j.conf, which is written anew at each start."""

import socket
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from hetlink.server.java import memory_share_mb

HOST = "127.0.0.1"


class Ports(NamedTuple):
    bolt: int
    http: int


USUAL_PORTS = Ports(7687, 7474)


def free_ports(wanted: Ports = USUAL_PORTS) -> Ports:
    """The wanted ports, with a free one in place of each that is busy."""
    with ExitStack() as held:
        probes = [held.enter_context(socket.socket()) for _ in wanted]
        for probe, port in zip(probes, wanted, strict=True):
            # On Linux this ignores a stopped server's lingering connections. Elsewhere it hides live servers.
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, sys.platform == "linux")
            try:
                probe.bind((HOST, port))
            except OSError:
                probe.bind((HOST, 0))
        return Ports(*(probe.getsockname()[1] for probe in probes))


def write(file: Path, ports: Ports) -> None:
    settings = {
        "server.default_listen_address": HOST,
        "server.memory.pagecache.size": f"{memory_share_mb(1 / 8, 512, 2048)}m",
        # Unset, LOAD CSV reads any file that the user can.
        "server.directories.import": "import",
        # With these an empty database takes 2 MB rather than 516.
        "db.tx_log.preallocate": "false",
        "db.tx_log.rotation.retention_policy": "keep_none",
        # Without this a stop idles for seconds.
        "internal.dbms.bolt.netty_server_shutdown_quiet_period": "0",
        "dbms.usage_report.enabled": "false",
        "client.allow_telemetry": "false",
        # Keeps Browser from loading analytics scripts and fonts from outside sites.
        "dbms.security.http_static_content_security_policy_header": (
            "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; base-uri 'none'; "
            "object-src 'none'; frame-ancestors 'none'; "
            f"connect-src 'self' ws://{HOST}:{ports.bolt} ws://localhost:{ports.bolt}"
        ),
    }
    for protocol, port in ports._asdict().items():
        settings[f"server.{protocol}.enabled"] = "true"
        settings[f"server.{protocol}.listen_address"] = f"{HOST}:{port}"
        settings[f"server.{protocol}.advertised_address"] = f"{HOST}:{port}"
    file.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))


def read_ports(file: Path) -> Ports:
    settings = dict(line.split("=", 1) for line in file.read_text().splitlines() if "=" in line)
    return Ports(*(int(settings[f"server.{name}.listen_address"].split(":")[1]) for name in Ports._fields))
