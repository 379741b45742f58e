"""Ways to connect, and servers that hetlink cannot use. Those are stand-ins on loopback that only greet."""

import shutil
import socket
import ssl
import struct
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress

import neo4j
import pytest

import hetlink
from hetlink.cypher.failures import check_version
from hetlink.errors import InputError, ServerError
from hetlink.server import Connection

HANDSHAKE_BYTES = 20


@contextmanager
def listening(greet):
    """The address of a server that hands each client to `greet`."""

    def serve():
        with suppress(OSError):
            while True:
                with listener.accept()[0] as client, suppress(OSError):
                    greet(client)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"127.0.0.1:{listener.getsockname()[1]}"


def speak_no_offered_bolt(client):
    client.recv(HANDSHAKE_BYTES)
    client.sendall(bytes(4))


def greet_as_neo4j_4(client):
    """Agree on Bolt 4.4, and answer each message with SUCCESS {server: 'Neo4j/4.4.30'}."""
    client.recv(HANDSHAKE_BYTES)
    client.sendall(bytes([0, 0, 4, 4]))
    success = b"\xb1\x70\xa1\x86server\x8cNeo4j/4.4.30"
    while client.recv(4096):
        client.sendall(struct.pack(">H", len(success)) + success + bytes(2))


def test_a_driver_is_used_and_left_open(neo4j_server):
    with neo4j.GraphDatabase.driver(neo4j_server.uri, auth=(neo4j_server.username, neo4j_server.password)) as driver:
        with hetlink.connect(driver) as db:
            assert db.read("RETURN 1 AS one") == [{"one": 1}]
        assert driver.execute_query("RETURN 2").records[0][0] == 2
        with pytest.raises(InputError, match="own credentials"):
            hetlink.connect(driver, password="x")


def test_auth_is_taken_as_the_driver_takes_it(neo4j_server):
    account = neo4j_server.username, neo4j_server.password
    for auth in (account, neo4j.basic_auth(*account)):
        with hetlink.connect(neo4j_server.uri, auth=auth) as db:
            assert db.read("RETURN 1 AS one") == [{"one": 1}]
    # Beside NEO4J_URI too, what is given counts.
    with pytest.raises(ServerError, match="refused the password of user 'nobody'"):
        hetlink.connect(auth=("nobody", "wrong"))
    with pytest.raises(ServerError, match="missing"), hetlink.connect(database="missing") as db:
        db.read("RETURN 1")


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_an_old_bolt_version_is_named(scheme):
    with listening(speak_no_offered_bolt) as address, pytest.raises(ServerError, match="too old a version of Bolt"):
        hetlink.connect(f"{scheme}://{address}")


def test_an_old_server_is_refused_by_its_version():
    with listening(greet_as_neo4j_4) as address, pytest.raises(ServerError, match=r"4\.4\.30.*needs Neo4j 5\.26"):
        hetlink.connect(f"bolt://{address}")
    connection = Connection("bolt://lab", "neo4j", "")
    with pytest.raises(ServerError, match="too old"):
        check_version(connection, "Neo4j/5.9.0")
    for agent in ("Neo4j/5.26.0", "Neo4j/5.27-aura", "Neo4j/2026.08.1"):
        check_version(connection, agent)


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_a_self_signed_certificate_is_named(tmp_path, scheme):
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=localhost -keyout key.pem -out certificate.pem"
    subprocess.run(request.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "certificate.pem", tmp_path / "key.pem")
    with (
        listening(lambda client: context.wrap_socket(client, server_side=True)) as address,
        pytest.raises(ServerError, match=rf"not trusted: self.signed.*{scheme}\+ssc://{address}"),
    ):
        hetlink.connect(f"{scheme}+s://{address}")


def test_a_server_that_hangs_up_gives_one_line():
    script = "import sys, hetlink\ntry: hetlink.connect(sys.argv[1])\nexcept hetlink.HetlinkError as e: print(e)"
    with listening(lambda client: None) as address:
        done = subprocess.run([sys.executable, "-c", script, f"neo4j://{address}"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == (f"Cannot reach Neo4j at neo4j://{address}. Is the server running?\n", "")


def test_redirected_output_is_utf8_in_any_locale(neo4j_server, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")  # as on Windows
    command = [sys.executable, "-m", "hetlink", "query", r"RETURN 'TGF-\u03b2' AS gene", "--format", "csv"]
    assert subprocess.run(command, capture_output=True, check=True).stdout.decode().split() == ["gene", "TGF-β"]
