"""Downloads that are checked against a SHA-256 sum."""

import logging
import re
from pathlib import Path

from hetlink.errors import HetlinkError


def download(url: str, sha256: str, destination: Path) -> Path:
    """Fetch `url` to `destination`, unless a file with this sum is there already.

    The file gets its name only once its sum is right, so a broken download leaves nothing to mistake for it.
    """
    import pooch
    import requests

    pooch.get_logger().setLevel(logging.WARNING)
    name = destination.name
    store = pooch.Pooch(destination.parent, "", {name: f"sha256:{sha256}"}, {name: url}, retry_if_failed=1)
    try:
        store.fetch(name, downloader=pooch.HTTPDownloader(chunk_size=1 << 16))
    except requests.exceptions.ChunkedEncodingError:
        cause = "the transfer broke off"
    except OSError as error:  # Includes every other error of `requests`, such as a 404.
        cause = str(_root_cause(error)).partition(" for url: ")[0]
    except ValueError:
        cause = "what arrived is cut short or altered (its SHA-256 sum is wrong)"
    else:
        return destination
    # A mirror's address may hold a password.
    raise HetlinkError(re.sub(r"(?<=//)[^/\s]*@", "", f"Could not download {url} to {destination}: {cause}"))


def _root_cause(error: BaseException) -> BaseException:
    """The innermost error, such as 'Connection refused', without the wrappers of the HTTP libraries."""
    inner = error.__cause__ or error.__context__
    return _root_cause(inner) if inner else error
