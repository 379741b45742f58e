"""The local server's copy of Neo4j Browser, whose page loads hetlink's style sheet and script before Browser's own.

Browser keeps its style in the web browser's storage, which is lost when the port changes and which any other open
tab overwrites. No link can set it, and neither can a script of several commands.
"""

import json
import re
import shutil
import zipfile
from importlib.resources import files
from pathlib import Path

SHEET, SCRIPT = "hetlink-sheet.js", "hetlink.js"
USED_FILES = re.compile(r"browser/(?!preview/)")  # the preview is a second, larger application that nothing links to


def unpack(jar_folder: Path, site: Path) -> None:
    """Make `site` a class path entry that holds Browser. The jar is unpacked once, and again if it changes."""
    jar, pages = next(jar_folder.glob("neo4j-browser-*.jar")), site / "browser"
    unpacked = site / f"{jar.stem}.unpacked"
    with zipfile.ZipFile(jar) as archive:
        if not unpacked.exists():
            shutil.rmtree(site, ignore_errors=True)
            archive.extractall(site, [name for name in archive.namelist() if USED_FILES.match(name)])
            write_style(site, "{}")
            unpacked.touch()
        page = archive.read("browser/index.html").decode()
    scripts = f'<script src="{SHEET}"></script><script src="{SCRIPT}"></script>'
    (pages / "index.html").write_text(page.replace("<script", scripts + "<script", 1), encoding="utf-8")
    (pages / SCRIPT).write_bytes((files("hetlink.browser") / SCRIPT).read_bytes())


def write_style(site: Path, sheet: str) -> bool:
    """Returns whether the server has such a copy of Browser."""
    pages = site / "browser"
    if pages.is_dir():
        (pages / SHEET).write_text(f"const HETLINK_SHEET = {json.dumps(sheet)};\n", encoding="ascii")
    return pages.is_dir()
