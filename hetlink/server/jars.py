"""Neo4j Community and its Browser, fetched from a Maven repository as jars.lock pins them."""

import hashlib
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath

from hetlink import folders
from hetlink.download import download
from hetlink.errors import HetlinkError, ServerError

# Each line is a SHA-256 sum and a jar's Maven coordinates, written as its path in a repository.
LOCK = Path(__file__).with_name("jars.lock")


def fetch(lock: Path = LOCK) -> Path:
    """The cache folder with the locked jars and no others. Missing or damaged ones are downloaded."""
    import jgo
    from filelock import FileLock

    from hetlink.progress import notice, track

    repository = (os.environ.get("HETLINK_MAVEN_URL") or jgo.MAVEN_CENTRAL_URL).rstrip("/")
    lines = lock.read_text().splitlines()
    folder = folders.cache() / f"neo4j-{hashlib.sha256(''.join(lines).encode()).hexdigest()[:12]}"

    def fetch_jar(line: str) -> Path:
        sha256, path = line.split()
        return download(f"{repository}/{path}", sha256, folder / PurePosixPath(path).name)

    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")), ThreadPoolExecutor(8) as pool:
        if len(list(folder.glob("*.jar"))) < len(lines):
            notice(f"Downloading Neo4j Community to {folder}")
        try:
            list(track(pool.map(fetch_jar, lines), "Fetching Neo4j", len(lines)))
        except HetlinkError as error:
            raise ServerError(
                f"{error}. Try again, or set HETLINK_MAVEN_URL to a mirror or NEO4J_URI to your own server."
            ) from None
        finally:
            pool.shutdown(cancel_futures=True)
    return folder
