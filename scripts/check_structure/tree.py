"""The files of a checkout, and their text without comments."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

STRING = r'"(?:\\.|[^"\\\n])*"'
CHARACTER = r"'(?:\\.|[^'\\\n])*'"
TOKEN = re.compile(rf"/\*.*?\*/|//[^\n]*|{STRING}|{CHARACTER}", re.DOTALL)


@dataclass(frozen=True, order=True)
class Violation:
    path: str
    line: int  # 0 for a whole file or folder
    rule: str
    message: str

    def __str__(self) -> str:
        return f"{self.path}{f':{self.line}' if self.line else ''}: {self.message} [{self.rule}]"


def blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


@dataclass
class Source:
    """A source file. Its text, `uncommented` and `code` have the same length, so offsets hold for all three."""

    path: str
    text: str

    @cached_property
    def uncommented(self) -> str:
        return TOKEN.sub(lambda token: blank(token[0]) if token[0][0] == "/" else token[0], self.text)

    @cached_property
    def code(self) -> str:
        """The text without comments, and with spaces between the quotes of each literal."""
        return TOKEN.sub(lambda token: token[0][0] + blank(token[0][1:-1]) + token[0][-1], self.uncommented)

    def line_at(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    def violation(self, offset: int, rule: str, message: str) -> Violation:
        return Violation(self.path, self.line_at(offset), rule, message)


class Tree:
    """The files that git tracks or would add. Paths are relative to the root."""

    def __init__(self, root: Path) -> None:
        command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        listed = subprocess.run(command, cwd=root, stdout=subprocess.PIPE, text=True, check=True).stdout.split("\0")
        self.paths = {path for path in listed if (root / path).is_file()}
        self._sources = [
            Source(path, (root / path).read_text(errors="replace"))
            for path in sorted(self.paths)
            if path.endswith((".c", ".h", ".def", ".js"))
        ]

    def c_sources(self, under: tuple[str, ...] = ("",)) -> Iterator[Source]:
        return (source for source in self._sources if source.path.startswith(under) and source.path[-3:] != ".js")

    def page_scripts(self) -> Iterator[Source]:
        return (source for source in self._sources if source.path.startswith("static/") and source.path[-3:] == ".js")
