"""Asks one build questions: over HTTP on loopback, or on the command line."""

import hashlib
import http.client
import os
import re
import subprocess
import tempfile
import urllib.parse
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TIMEOUT_S = 300
COMMAND = "command line"  # stands in for the view of a question that is not an HTTP request

# A session's version is a hash that covers the program itself, so two builds never agree on it.
SESSION_VERSION = re.compile(rb'"version":"[0-9a-f]{16}"')


@dataclass(frozen=True)
class Question:
    view: str
    arguments: tuple[str, ...]  # a view's key=value pairs, not escaped, or a command's arguments

    def __str__(self) -> str:
        return " ".join(("ridgeline" if self.view == COMMAND else self.view, *self.arguments))


@dataclass(frozen=True)
class Answer:
    status: str  # the HTTP status and content type, or a command's exit status
    body: bytes

    @property
    def is_ok(self) -> bool:
        return self.status.startswith("200")


class BuildError(Exception):
    """A build crashed, hung or did not start."""


class Client:
    """Asks one binary about some paths. The server starts with the first request and ends with `stack`."""

    def __init__(self, stack: ExitStack, binary: Path, serve_arguments: Sequence[str]) -> None:
        self._stack, self._binary, self._serve_arguments = stack, binary, serve_arguments
        self._cache = stack.enter_context(tempfile.TemporaryDirectory(prefix="compare-builds-"))
        self._environment = {**os.environ, "XDG_CACHE_HOME": self._cache}
        self._stderr = Path(self._cache, "stderr")
        self._connection: http.client.HTTPConnection | None = None

    def ask(self, question: Question) -> Answer:
        try:
            status, body = self._run(question) if question.view == COMMAND else self._request(question)
        except (OSError, http.client.HTTPException, subprocess.TimeoutExpired) as error:
            said = self._stderr.read_text(errors="replace")[-2000:] if self._stderr.exists() else ""
            raise BuildError(f"{self._binary} gave no answer to `{question}`: {error!r}\n{said}") from error
        return Answer(status, SESSION_VERSION.sub(b'"version":""', body).replace(self._cache.encode(), b"CACHE"))

    def _run(self, question: Question) -> tuple[str, bytes]:
        command = [str(self._binary), *question.arguments]
        done = subprocess.run(command, capture_output=True, env=self._environment, timeout=TIMEOUT_S, check=False)
        return f"exit status {done.returncode}", done.stdout + b"\n[standard error]\n" + done.stderr

    def _request(self, question: Question) -> tuple[str, bytes]:
        self._connection = self._connection or self._start_server()
        query = urllib.parse.urlencode([argument.partition("=")[::2] for argument in question.arguments])
        self._connection.request("GET", f"/api/v1/{question.view}?{query}")
        reply = self._connection.getresponse()
        return f"{reply.status} {reply.headers['Content-Type']}", reply.read()

    def _start_server(self) -> http.client.HTTPConnection:
        command = [str(self._binary), "serve", *self._serve_arguments, "--port", "0"]
        with self._stderr.open("wb") as stderr:
            server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=stderr, env=self._environment)
        self._stack.enter_context(server)
        self._stack.callback(server.kill)
        assert server.stdout
        port = urllib.parse.urlsplit(server.stdout.readline().decode().strip()).port
        if not port:
            raise ConnectionError("the server printed no address")
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=TIMEOUT_S)
        self._stack.callback(connection.close)
        return connection


def list_views(binary: Path) -> list[str]:
    """Reads the views' names from the binary's help."""
    text = subprocess.run([str(binary), "--help"], capture_output=True, text=True, check=True).stdout
    views = re.findall(r"^  (\w+) ", text.partition("\nViews:\n")[2].partition("\n\n")[0], re.MULTILINE)
    if not views:
        raise BuildError(f"{binary} --help lists no views")
    return views


def hash_files(paths: Sequence[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:16]


def build_revision(revision: str) -> Path:
    """Builds a git revision under build/revisions/ with that revision's own script, and returns the binary."""
    resolve = ["git", "rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}"]
    commit = subprocess.run(resolve, cwd=ROOT, capture_output=True, text=True, check=False).stdout.strip()
    if not commit:
        raise BuildError(f"{revision} is neither a file nor a git revision")
    tree = ROOT / "build/revisions" / commit
    if not (tree / "build/ridgeline").exists():
        if not tree.exists():
            subprocess.run(["git", "clone", "--quiet", "--shared", "--no-checkout", ROOT, tree], check=True)
        subprocess.run(["git", "checkout", "--quiet", "--detach", commit], cwd=tree, check=True)
        subprocess.run([str(tree / "scripts/build")], cwd=tree, check=True)
    return tree / "build/ridgeline"
