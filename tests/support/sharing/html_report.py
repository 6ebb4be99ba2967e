"""Writes a report with `--html`, and reads back what it holds."""

import base64
import gzip
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from support.client import Query, parse_json

MOST_BYTES = 5_000_000


@dataclass
class HtmlReport:
    path: Path
    markup: str  # the file without its answers
    text: str  # the answers, unpacked

    def answers(self, view: str) -> list[tuple[Any, Any]]:
        """Each answer of a view, as its header and its reply."""
        lines = [line.split("\t") for line in self.text.split("\n") if line]
        headers = [(parse_json(header.encode()), reply) for header, reply in lines]
        return [
            (header, parse_json((lines[header["same_as"]][1] if "same_as" in header else reply).encode()))
            for header, reply in headers
            if header["view"] == view
        ]

    def reply(self, view: str) -> Any:
        return self.answers(view)[0][1]


def read_report(path: Path) -> HtmlReport:
    html = path.read_text()
    packed = re.search(r'<script id="answers" type="application/gzip">([\w+/=]*)</script>', html)
    assert packed and path.stat().st_size < MOST_BYTES
    return HtmlReport(path, html.replace(packed[1], ""), gzip.decompress(base64.b64decode(packed[1])).decode())


def write_report(query: Query, path: Path, *arguments: object, command: str = "report") -> HtmlReport:
    done = query.run(command, *arguments, "--html", path)
    assert done.returncode == 0, done.stderr
    return read_report(path)
