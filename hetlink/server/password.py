"""The local server's generated password."""

import hashlib
import secrets
from pathlib import Path

from hetlink.errors import ServerError
from hetlink.server.address import USERNAME

# As in the version of Neo4j that jars.lock pins.
SALT_BYTES = 32
HASH_ROUNDS = 1024


def initialise(password_file: Path, folder: Path) -> None:
    """Give the database in `folder`, which has never been started, the file's password or a new one.

    This writes what `neo4j-admin dbms set-initial-password` does, which would take seconds to start.
    """
    if not password_file.exists():
        write_private(password_file, secrets.token_hex(16))
    salt = secrets.token_bytes(SALT_BYTES)
    digest = salt + read(password_file).encode()
    for _ in range(HASH_ROUNDS):
        digest = hashlib.sha256(digest).digest()
    accounts = folder / "data" / "dbms" / "auth.ini"
    accounts.parent.mkdir(parents=True, exist_ok=True)
    write_private(accounts, f"{USERNAME}:SHA-256,{digest.hex()},{salt.hex()},{HASH_ROUNDS}:\n")


def read(password_file: Path) -> str:
    try:
        return password_file.read_text().strip()
    except FileNotFoundError:
        raise ServerError(
            f"The password of the local Neo4j is missing from {password_file}. Restore that file, "
            f"or stop the server and delete {password_file.parent} to start with an empty database."
        ) from None


def write_private(file: Path, text: str) -> None:
    """Write a file that only its owner reads, whole or not at all."""
    draft = file.with_suffix(".draft")
    draft.touch(0o600)
    draft.write_text(text)
    draft.replace(file)
