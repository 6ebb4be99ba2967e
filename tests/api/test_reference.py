"""The catalog, the API reference and the man page describe what the program takes and gives, and no more."""

import csv
import io
import os
import re
import subprocess
import sys
import urllib.parse

import pytest
from support import ROOT, Server
from support.showcase import QUESTIONS, write_showcase
from support.wire import write_file

DOCS = ROOT / "docs"
# These fill the tables that the showcase questions leave empty. The fixture `ask` adds the last two sessions.
MORE_QUESTIONS = [
    ("tpu", "run"),
    ("gpu", "compare?baseline=tpu"),
    ("damaged", "hosts"),
    ("tpu", "runs?sessions=unreadable"),
    ("tpu", "scaling?sessions=run;series;unreadable&devices=run:4"),
]
# The conventions and the shared parameters describe these fields once for all views.
SHARED_FIELDS = {"unavailable", "window"}
FIELDS_OF_GROUP = {"table": {"total"}, "program": {"module", "program_id", "stage", "stages", "problem"}}


@pytest.fixture(scope="module")
def usage(query):
    return query.run("--help").stdout.decode()


@pytest.fixture(scope="module")
def api(query):
    return query("api")


@pytest.fixture(scope="module")
def views(api):
    return {view["name"]: view for view in api["views"]}


@pytest.fixture(scope="module")
def columns(api):
    return {table["name"]: [column["name"] for column in table["columns"]] for table in api["tables"]}


@pytest.fixture(scope="module")
def ask(binary, tmp_path_factory, views):
    """ask(session, view, parameters) gives the reply of a server that holds the showcase sessions."""
    folder = tmp_path_factory.mktemp("showcase")
    write_showcase(folder)
    whole = (folder / "run/host.xplane.pb").read_bytes()
    write_file(folder / "damaged/whole.xplane.pb", whole)
    write_file(folder / "damaged/cut.xplane.pb", whole[:-20])
    write_file(folder / "unreadable/host.xplane.pb", whole[:12])
    server = Server(binary, [folder])

    def fetch(session, view, parameters):
        if any(parameter["name"] == "session" for parameter in views[view]["parameters"]):
            parameters = parameters | {"session": session}
        return server.request(f"/api/v1/{view}?{urllib.parse.urlencode(parameters)}")

    yield fetch
    server.stop()


@pytest.fixture(scope="module")
def questions():
    """Each showcase question as its session, view and parameters."""
    split = [(session, *question.partition("?")[::2]) for session, question in QUESTIONS + MORE_QUESTIONS]
    return [(session, view, dict(urllib.parse.parse_qsl(parameters))) for session, view, parameters in split]


@pytest.fixture(scope="module")
def replies(ask, questions, views):
    """The view and the JSON of the reply to each showcase question."""
    found = []
    for session, view, parameters in questions:
        if views[view]["reply"] == "json":
            reply = ask(session, view, {key: value for key, value in parameters.items() if key != "format"})
            assert reply.status == 200, (view, reply.body)
            found.append((view, reply.json()))
    return found


def value_at(reply, path):
    for key in filter(None, path.removesuffix("[]").split(".")):
        reply = (reply or {}).get(key)
    return reply


def has_run_of(keys, wanted):
    return any(keys[start : start + len(wanted)] == wanted for start in range(len(keys)))


def test_rows_have_the_columns_of_the_catalog(replies, views, columns):
    seen = set()
    for view, reply in replies:
        places = views[view]["tables"]
        if "total" in reply and "rows" in reply and view != "sql":  # a query declares its own columns
            assert "rows[]" in [place["path"] for place in places], f"{view} does not declare its table"
        for path in {place["path"] for place in places}:
            candidates, value = [place for place in places if place["path"] == path], value_at(reply, path)
            if path.endswith("[]"):
                for row in value or []:
                    matches = {place["name"] for place in candidates if list(row) == columns[place["name"]]}
                    assert matches, (view, path, list(row))
                    seen |= matches
            elif value is not None:
                matches = {place["name"] for place in candidates if has_run_of(list(value), columns[place["name"]])}
                assert matches or all(place["condition"] for place in candidates), (view, path, list(value))
                seen |= matches
    assert set(columns) - seen == set(), "add a question that gives rows of these tables"


def test_csv_has_the_columns_of_the_catalog(ask, questions, views, columns):
    checked = set()
    for session, view, parameters in questions:
        if view != "sql" and any("csv" in parameter.get("choices", []) for parameter in views[view]["parameters"]):
            header = next(csv.reader(io.StringIO(ask(session, view, parameters | {"format": "csv"}).body.decode())))
            main_tables = [place["name"] for place in views[view]["tables"] if place["path"].endswith("rows[]")]
            assert header in [columns[name] for name in main_tables], view
            checked.add(view)
    assert {"ops", "op", "events", "compare", "trend"} < checked


def test_every_field_of_a_reply_is_documented(replies, views, columns):
    parts = re.split(r"^### `(\w+)`\n", (DOCS / "reference/api.md.in").read_text(), flags=re.M)
    prose = dict(zip(parts[1::2], parts[2::2], strict=True))
    missing = set()
    for view, reply in replies:
        known = SHARED_FIELDS | set(re.findall(r"`(\w+)(?:\[\])?`", prose[view]))
        for parameter in views[view]["parameters"]:
            known |= FIELDS_OF_GROUP.get(parameter["group"], set())
        for place in views[view]["tables"]:
            known |= {place["path"].removesuffix("[]")} if place["path"] else set(columns[place["name"]])
        missing |= {f"{view}: {key}" for key in reply if key not in known}
    assert missing == set(), "describe these in docs/reference/api.md.in"


def test_a_view_takes_exactly_the_parameters_that_it_declares(ask, views):
    for name, view in views.items():
        groups = {parameter["name"]: parameter["group"] for parameter in view["parameters"]}
        own = [key for key, group in groups.items() if group != "session" or "session" not in groups]
        message = ask("tpu", name, {"no_such_parameter": 1}).json()["error"]["message"]
        assert message == f'{name} has no parameter "no_such_parameter". It takes {" ".join(own) or "none of its own"}'


def test_every_choice_is_accepted_and_no_other(ask, questions, views):
    first_questions = {view: (session, parameters) for session, view, parameters in reversed(questions)}
    for view, (session, parameters) in first_questions.items():
        for parameter in views[view]["parameters"]:
            if "choices" not in parameter or parameter["group"] == "session":
                continue
            key, choices = parameter["name"], parameter["choices"]
            for choice in choices:
                assert ask(session, view, parameters | {key: choice}).status != 400, (view, key, choice)
            message = ask(session, view, parameters | {key: "?"}).json()["error"]["message"]
            assert message == f'{key} must be one of {", ".join(choices)}, not "?"', view


def test_every_column_and_parameter_is_explained(api):
    for table in api["tables"]:
        names = [column["name"] for column in table["columns"]]
        assert len(set(names)) == len(names), table["name"]
        assert table["description"].endswith("."), table["name"]
        assert table["default_sort"] is None or table["default_sort"].lstrip("-") in names, table["name"]
        for column in table["columns"]:
            assert column["meaning"].endswith("."), (table["name"], column)
            for suffix, unit in {"_ns": "ns", "_bytes": "B", "share": "share", "bytes_per_s": "B/s"}.items():
                assert not column["name"].endswith(suffix) or column["unit"] == unit, (table["name"], column)
    for view in api["views"]:
        for parameter in view["parameters"]:
            assert parameter["meaning"].endswith("."), (view["name"], parameter)


def test_the_catalog_needs_no_session(api, serve, tmp_path, usage):
    assert serve(tmp_path).request("/api/v1/api").json() == api
    listed = re.findall(r"^  (\w+) +(.*)$", usage.partition("\nViews:\n")[2].partition("\n\n")[0], re.M)
    assert listed == [(view["name"], view["summary"]) for view in api["views"]]


def test_the_api_reference_is_up_to_date(binary):
    command = [sys.executable, ROOT / "scripts/generate-api-docs", "--check"]
    done = subprocess.run(command, env=os.environ | {"RIDGELINE": str(binary)}, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_man_page_has_the_commands_and_options_of_help(usage):
    page = (DOCS / "ridgeline.1").read_text().replace("\\-", "-")

    def entries(title):
        text = page.partition(f".SH {title}\n")[2].partition("\n.SH ")[0]
        return {tag.replace('"', "").strip().replace("  ", " ") for tag in re.findall(r"^\.TP\n\.BI? (.*)", text, re.M)}

    commands = set(re.findall(r"^  ridgeline \[?(\w+)", usage, re.M))
    options = dict(re.findall(r"^ +((?:-\w, )?--[\w-]+(?: [^\sa-z]+(?!\S))?) *(.*)", usage, re.M))
    assert "query" in commands and "-p, --port N" in options

    to_do = []
    for title, wanted in (("COMMANDS", commands), ("OPTIONS", set(options))):
        to_do += [f'Remove "{tag}" from {title}: --help does not have it.' for tag in sorted(entries(title) - wanted)]
        for tag in sorted(wanted - entries(title)):
            name, value = re.fullmatch(r"(.*?)(?: ([^\sa-z]+))?", tag.replace("-", "\\-")).groups()
            line = f'.BI "{name} " {value}' if value else f".B {name}"
            to_do.append(f"Add to {title}:\n.TP\n{line}\n{options.get(tag) or 'What it does.'}")
    if to_do:
        pytest.fail("In docs/ridgeline.1:\n" + "\n".join(to_do), pytrace=False)
