"""What the server's logs say about its latest start."""

import re
from pathlib import Path


class StartLog:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.output = folder / "output.log"  # Java's own complaints, from before Neo4j logs anything.
        self._files = (self.output, folder / "neo4j.log")

    def clear(self) -> None:
        """Forget earlier starts. Their history stays in debug.log."""
        for file in self._files:
            file.unlink(missing_ok=True)

    def text(self) -> str:
        return "".join(file.read_text("utf-8", "replace") for file in self._files if file.exists())

    def started(self) -> bool:
        return bool(re.search(r"INFO +Started\.$", self.text(), re.MULTILINE))

    def lost_port(self) -> bool:
        return bool(re.search(r"already in use|BindException|bind\(\.\.\) failed", self.text()))

    def cause(self) -> str:
        """The innermost exception, or else the last lines."""
        text = self.text()
        causes = re.findall(r"^Caused by: (.+)", text, re.MULTILINE)
        lines = [line for line in text.splitlines() if line and not line.startswith("\t")]
        return causes[-1] if causes else " ".join(lines[-3:]) or "it logged nothing"
