import hashlib
import socket

import pytest

from hetlink.download import download
from hetlink.errors import HetlinkError
from tests.server.web import serving

BODY = bytes(range(256)) * 1000
SHA256 = hashlib.sha256(BODY).hexdigest()


@pytest.fixture
def site():
    with serving({"/graph.gz": BODY}) as site:
        yield site


@pytest.fixture
def file(tmp_path):
    return tmp_path / "new folder" / "graph.gz"


def test_a_file_is_fetched_once_and_quietly(site, file, capfd):
    for _ in range(2):
        assert download(f"{site.url}/graph.gz", SHA256, file).read_bytes() == BODY
    assert site.requests == ["/graph.gz"]
    assert capfd.readouterr() == ("", "")


def test_a_damaged_cached_file_is_fetched_again(site, file):
    file.parent.mkdir()
    file.write_bytes(BODY[:-1])
    assert download(f"{site.url}/graph.gz", SHA256, file).read_bytes() == BODY


def test_one_broken_transfer_is_retried(site, file):
    site.broken_transfers = 1
    assert download(f"{site.url}/graph.gz", SHA256, file).read_bytes() == BODY


def test_a_truncated_download_leaves_nothing_and_a_repeat_succeeds(site, file):
    site.broken_transfers = 2
    with pytest.raises(HetlinkError, match="broke off"):
        download(f"{site.url}/graph.gz", SHA256, file)
    assert list(file.parent.iterdir()) == []
    assert download(f"{site.url}/graph.gz", SHA256, file).read_bytes() == BODY


def test_other_content_is_refused(site, file):
    site.files["/graph.gz"] = BODY[::-1]
    with pytest.raises(HetlinkError, match="SHA-256"):
        download(f"{site.url}/graph.gz", SHA256, file)
    assert list(file.parent.iterdir()) == []


def test_a_missing_file_is_named_without_the_mirrors_password(site, file):
    with pytest.raises(HetlinkError, match=f"{site.url}/absent .*404") as error:
        download(site.url.replace("//", "//me:se@cret@") + "/absent", SHA256, file)
    assert "cret" not in str(error.value)


def test_a_server_that_is_down_gives_a_short_message(file):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(HetlinkError, match="refused") as error:
            download(f"http://127.0.0.1:{deaf.getsockname()[1]}/graph.gz", SHA256, file)
    assert "HTTPConnectionPool" not in str(error.value)
