"""The names that scripts and links rely on: commands, options, views, parameters, fields, pages and C functions.

At a release, record them for tests/api/test_released.py:

    python3 -m tests.support.public_names CHECKOUT > tests/api/released.json
"""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .client import Server
from .showcase import QUESTIONS, write_showcase

# The keys of these objects come from the profile.
OPEN_OBJECTS = {"args", "properties", "environment", "traceEvents"}
VIEWS_WITHOUT_SESSION = {"api", "sessions", "runs", "trend"}


def field_paths(value: object, path: str = "") -> Iterator[str]:
    """Yields paths such as `steps.rows.name`. The nodes of a tree count as its root."""
    if isinstance(value, list):
        for item in value:
            yield from field_paths(item, path)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield path + key
            if key not in OPEN_OBJECTS:
                yield from field_paths(item, path if key == "children" else f"{path}{key}.")


def api_names(program: Path) -> dict[str, set[str]]:
    names: dict[str, set[str]] = {}
    with tempfile.TemporaryDirectory() as folder:
        write_showcase(Path(folder))
        server = Server(program, [folder], ["--no-index"])
        try:
            for session, question in QUESTIONS:
                view, _, parameters = question.partition("?")
                target = f"/api/v1/{view}?" + ("" if view in VIEWS_WITHOUT_SESSION else f"session={session}&")
                reply = server.request(target + parameters)
                if reply.status != 200:
                    continue
                if "json" in reply.headers["Content-Type"]:
                    names.setdefault(f"fields of {view}", set()).update(field_paths(reply.json()))
                refusal = server.request(target + "no_such_parameter=1").json()["error"]["message"]
                taken = refusal.partition("It takes ")[2].removesuffix("none of its own")
                names[f"parameters of {view}"] = set(taken.split())
        finally:
            server.stop()
    return names


def public_names(checkout: Path, program: Path) -> dict[str, set[str]]:
    usage = subprocess.run([program, "--help"], capture_output=True, text=True, check=True).stdout
    header = re.sub(r"/\*.*?\*/", "", (checkout / "trace/include/ridgeline-trace.h").read_text(), flags=re.S)
    scripts = "".join(path.read_text() for path in (checkout / "static").rglob("page*.js"))
    package = (checkout / "python/ridgeline/__init__.py").read_text()
    return api_names(program) | {
        "commands": set(re.findall(r"^  ridgeline \[?(\w+)", usage, re.M)),
        "options": set(re.findall(r"(?<= )--?[a-z][\w-]*", usage)),
        "variables": set(re.findall(r"((?:RIDGELINE|XDG)_[A-Z_]+)\0", program.read_bytes().decode("latin-1"))),
        "pages": set(
            re.findall(r"^  (\w+): \{", scripts.partition("export const PAGES")[2].partition("\n};")[0], re.M)
        ),
        "C": set(re.findall(r"\b(?:ridgeline|RIDGELINE)_\w*[^\W_]\b", header)),
        "Python": set(re.findall(r"\w+", package.partition("__all__ = [")[2].partition("]")[0])),
    }


if __name__ == "__main__":
    found = public_names(Path(sys.argv[1]), Path(sys.argv[1], "build/ridgeline"))
    print(json.dumps({kind: " ".join(sorted(found[kind])) for kind in sorted(found)}, indent=0))
