import hashlib
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from hetlink import folders
from hetlink.errors import ServerError
from hetlink.server import jars
from tests.server.web import serving

JARS = {f"/org/x/{name}/1/{name}-1.jar": name.encode() * 100 for name in ("a", "b", "c")}


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "cache", lambda: tmp_path / "cache")
    with serving(dict(JARS)) as site:
        monkeypatch.setenv("HETLINK_MAVEN_URL", f"{site.url}/")
        yield site


@pytest.fixture
def lock(tmp_path):
    file = tmp_path / "jars.lock"
    file.write_text("".join(f"{hashlib.sha256(jar).hexdigest()}  {path[1:]}\n" for path, jar in JARS.items()))
    return file


def test_two_fetches_at_once_download_each_jar_once(mirror, lock):
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(jars.fetch, [lock, lock])
    assert first == second
    assert sorted(jar.read_bytes() for jar in first.iterdir()) == list(JARS.values())
    assert sorted(mirror.requests) == list(JARS)


def test_an_altered_jar_is_refused_and_a_repeat_completes_the_set(mirror, lock):
    mirror.files["/org/x/b/1/b-1.jar"] = b"altered"
    with pytest.raises(ServerError, match="b-1.jar.*SHA-256.*HETLINK_MAVEN_URL"):
        jars.fetch(lock)
    mirror.files.update(JARS)
    assert (jars.fetch(lock) / "b-1.jar").read_bytes() == b"b" * 100


def test_another_lock_does_not_share_the_class_path(mirror, lock):
    jars.fetch(lock)
    lock.write_text(lock.read_text().splitlines()[0])
    assert [jar.name for jar in jars.fetch(lock).iterdir()] == ["a-1.jar"]


def test_the_shipped_lock_has_a_sum_and_a_distinct_name_for_each_jar():
    lines = jars.LOCK.read_text().splitlines()
    names = {re.fullmatch(r"[0-9a-f]{64}  \S+/(\S+\.jar)", line)[1] for line in lines}
    assert len(names) == len(lines)
