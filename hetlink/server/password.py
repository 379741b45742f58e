"""The local server's generated password."""

import os
import secrets
import subprocess
from pathlib import Path

from hetlink.errors import ServerError


def initialise(password_file: Path, folder: Path, java: list[str]) -> None:
    """Give the database in `folder`, which has never been started, the file's password or a new one."""
    if not password_file.exists():
        write_private(password_file, secrets.token_hex(16))
    # Java reads the arguments from a file, so that the password is in no process list.
    arguments = folder / "admin-arguments"
    write_private(arguments, f"org.neo4j.cli.AdminTool dbms set-initial-password {read(password_file)}")
    try:
        admin = subprocess.run(
            [*java, "-XX:TieredStopAtLevel=1", f"@{arguments.name}"],
            cwd=folder,
            env=os.environ | {"NEO4J_HOME": str(folder), "NEO4J_CONF": str(folder / "conf")},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
    finally:
        arguments.unlink()
    if admin.returncode:
        cause = admin.stdout.replace(read(password_file), "***").strip()
        raise ServerError(f"Could not set the password of the local Neo4j: {cause}")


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
