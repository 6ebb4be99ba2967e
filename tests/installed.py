"""Tries the package that pip has installed. Run it with that environment's Python; it needs no other package."""

import importlib.metadata
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

import ridgeline
import ridgeline.rows

EXAMPLE = Path(__file__).resolve().parents[1] / "examples/jax-cpu"
command = Path(sys.executable).with_name("ridgeline")

assert Path(ridgeline.program()).is_relative_to(sys.prefix), ridgeline.program()
assert Path(ridgeline.__file__).with_name("py.typed").is_file()
version = subprocess.run([command, "--version"], capture_output=True, text=True, check=True).stdout
assert version == f"ridgeline {importlib.metadata.version('ridgeline')}\n", version
assert subprocess.run([command, "--no-such-option"], capture_output=True, check=False).returncode == 2

# As in `ridgeline export PATH | head`, which must end without a word.
with subprocess.Popen([command, "export", EXAMPLE], stdout=subprocess.PIPE) as export:
    export.stdout.close()
assert export.returncode == -signal.SIGPIPE, export.returncode

# libcurl loads and runs. A wheel that bundles libraries must use its own, whatever the system has.
with socket.socket() as refusing, tempfile.TemporaryDirectory() as logs:
    refusing.bind(("127.0.0.1", 0))
    words = [ridgeline.program(), "capture", f"127.0.0.1:{refusing.getsockname()[1]}", "--logdir", logs]
    said = subprocess.run(words, capture_output=True, text=True, check=False, env=os.environ | {"LD_DEBUG": "libs"})
assert "down: cannot connect: Connection refused" in said.stderr, said.stderr[-2000:]
bundled = Path(ridgeline.__file__).parents[1] / "ridgeline.libs"
[libcurl] = re.findall(r"calling init: (.*/libcurl.*)", said.stderr)
assert not bundled.is_dir() or Path(libcurl).parent.samefile(bundled), libcurl

events = ridgeline.query("events", EXAMPLE)
assert len(events["rows"]) == events["total"] > 100
assert list(events["rows"][0]) == list(ridgeline.rows.Events.__annotations__)
assert Path(ridgeline.__file__).with_name("_views.pyi").is_file()

with ridgeline.open(EXAMPLE) as session:
    assert session.query("sql", query="SELECT count(*) AS n FROM events")["rows"] == [{"n": events["total"]}]

with tempfile.TemporaryDirectory() as folder:
    source = "#include <ridgeline-trace.h>\nint main(void) { return !ridgeline_trace_start(0); }"
    words = ["cc", "-xc", "-", "-o", f"{folder}/traced", *ridgeline.trace_flags()]
    subprocess.run(words, input=source, text=True, check=True)
    subprocess.run([f"{folder}/traced"], check=True)

with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(ridgeline.show(EXAMPLE).url) as page:
    assert b"Ridgeline" in page.read()
