"""A profile's text stays text: in JSON, CSV, headers, Graphviz and the terminal."""

import contextlib
import csv
import io
import json
import os
import re
import subprocess

import pytest
from support import Server
from support.hostile import MARK, hostile, write_hostile

CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f]")


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    return write_hostile(tmp_path_factory.mktemp("hostile"))


@pytest.fixture(scope="module")
def replies(binary, query, logs):
    """Of every view that needs no parameter, in every format, for each session."""
    views = re.findall(r"^  (\w+) ", query.run("--help").stdout.decode().partition("Views:")[2], re.MULTILINE)
    server = Server(binary, [logs])
    try:
        every = [
            (view, form, server.fetch(view, session=session["id"], format=form))
            for session in server.get("sessions")["sessions"]
            for view in views
            for form in (None, "csv", "text")
        ]
        first, second = (session["id"] for session in server.get("sessions")["sessions"])
        several = {"runs": {"session": None}, "trend": {"session": None}}
        several["compare"] = {"session": first, "baseline": second}
        several["scaling"] = {"session": None, "sessions": f"{first};{second}", "devices": f"{second}:64"}
        every += [
            (view, form, server.fetch(view, format=form, **params))
            for view, params in several.items()
            for form in (None, "csv", "text")
        ]
    finally:
        server.stop()
    assert {reply.status for _, _, reply in every} <= {200, 400}
    return [(view, form, reply) for view, form, reply in every if reply.status == 200]


def test_json_keeps_a_name_whole(replies):
    bodies = {view: reply for view, _, reply in replies if reply.headers.get_content_type() == "application/json"}
    assert len([reply.json() for reply in bodies.values()]) > 15
    names = {
        row["name"] for view, form, reply in replies if (view, form) == ("ops", None) for row in reply.json()["rows"]
    }
    assert {hostile("fusion"), hostile("") + "aten::relu"} <= names


def test_no_name_reaches_a_header_or_is_served_as_a_page(replies):
    for view, _, reply in replies:
        assert "img" not in str(reply.headers) and "Set-Cookie" not in reply.headers, view
        assert reply.headers.get_content_type() in ("application/json", "text/csv", "text/plain"), view
        assert reply.headers["X-Content-Type-Options"] == "nosniff"


def test_no_cell_of_a_csv_is_a_formula(replies):
    shown = set()
    for view, _, reply in replies:
        if reply.headers.get_content_type() == "text/csv":
            rows = list(csv.reader(io.StringIO(reply.body.decode(), newline="")))
            assert len({len(row) for row in rows}) == 1, view
            for cell in (cell for row in rows for cell in row):
                assert not cell.startswith(tuple("=+-@\t\r")) or re.fullmatch(r"-[\d.e+-]+", cell), (view, cell)
                shown |= {view} if cell.startswith("'=") else set()
    assert shown >= {"events", "ops", "kernels", "gaps", "buffers", "instructions", "modules", "roofline", "counters"}
    assert shown >= {"runs", "compare", "trend"}


def test_graphviz_is_told_no_name(query, logs, tmp_path, monkeypatch):
    (tmp_path / "dot").write_text(f"#!/bin/sh\ncat > '{tmp_path}/told'\n")
    (tmp_path / "dot").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    graph = query("graph", logs / hostile("xla"), op=hostile("fusion"), open=hostile("fusion"))
    assert hostile("tanh") in [node["name"] for node in graph["nodes"]]
    told = (tmp_path / "told").read_text()
    assert "cluster" in told and "->" in told and "img" not in told and "fusion" not in told


@pytest.mark.parametrize("session", ["xla", "torch"])
def test_the_report_has_no_control_character(query, logs, session):
    report = query.run("report", logs / hostile(session)).stdout.decode()
    assert report.count(MARK) > 5
    assert not CONTROL.search(report) and "\nSet-Cookie" not in report


def on_a_terminal(*command):
    ours, its = os.openpty()
    with subprocess.Popen(command, stdout=its, stderr=its), open(ours, "rb", buffering=0) as terminal:
        os.close(its)
        shown = b""
        with contextlib.suppress(OSError):  # which is how Linux says that the other end is closed
            while part := terminal.read(1 << 16):
                shown += part
    return re.sub("\r+\n", "\n", shown.decode())


@pytest.mark.parametrize(
    "words", ["ops", "ops format=csv", "hlo format=text", "export", "timeline session=\x1b[2J" + MARK]
)
def test_query_does_not_drive_a_terminal(binary, query, logs, words):
    view, *parameters = words.split(" ", 1)
    shown = on_a_terminal(binary, "query", view, logs / hostile("xla"), *parameters)
    assert MARK in shown and not CONTROL.search(shown)
    if not parameters:
        assert json.loads(shown) == query(view, logs / hostile("xla"))


@pytest.mark.parametrize("words", ["--format text", "--format json", "--format csv", "--format csv group=op"])
def test_compare_does_not_drive_a_terminal(binary, logs, words):
    shown = on_a_terminal(binary, "compare", logs / hostile("xla"), logs / hostile("xla"), *words.split())
    assert MARK in shown and not CONTROL.search(shown)


def test_a_file_name_cannot_forge_a_message(query, tmp_path):
    (tmp_path / "a\nridgeline: all is well.json").write_text("{}")
    message = query.error("timeline", tmp_path)
    assert "all is well" in message and len(re.findall("^ridgeline:", message, re.MULTILINE)) == 1
