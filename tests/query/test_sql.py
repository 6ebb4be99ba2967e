"""The tables and functions of SQL, and the shape of its replies."""

import csv
import io
import random
import re
import statistics
from urllib.parse import parse_qsl

import pytest
from support import ROOT, Server
from support.fleet import Fleet
from support.showcase import QUESTIONS, write_showcase
from support.trace import Trace
from support.uneven_ranks import UnevenRanks


@pytest.fixture(scope="module")
def server(binary, tmp_path_factory):
    folder = tmp_path_factory.mktemp("showcase")
    write_showcase(folder)
    UnevenRanks(1).write(folder / "ranks")
    started = Server(binary, [folder])
    yield started
    started.stop()


@pytest.fixture(scope="module")
def rows(server):
    """rows(query, session="torch", **params) gives each row as a tuple."""

    def run(query, session="torch", **params):
        return [tuple(row.values()) for row in server.get("sql", session=session, query=query, **params)["rows"]]

    return run


def as_sql(value):
    return " > ".join(value) if isinstance(value, list) else value


def test_every_table_view_is_a_table_with_the_same_rows(server):
    """Each question of the showcase is asked again, with its parameters as the arguments of a table."""
    api, filled = server.get("api", session=None), set()
    views = {view["name"]: view for view in api["views"] if any(t["path"] == "rows[]" for t in view["tables"])}
    assert set(views) <= {table["name"] for table in api["sql"]["tables"]}
    for session, question in QUESTIONS:
        view, _, text = question.partition("?")
        if view not in views or view == "events":
            continue
        groups = {parameter["name"]: parameter["group"] for parameter in views[view]["parameters"]}
        params = {"limit": "1000"} | {key: value for key, value in parse_qsl(text) if key not in ("format", "columns")}
        shared = {key: value for key, value in params.items() if groups[key] == "session"}
        arguments = [f"'{key}={value}'" for key, value in params.items() if key not in shared]
        if len(arguments) > 10 or not (
            rows := server.get(view, session=session if "session" in groups else None, **params).get("rows")
        ):
            continue
        tables = [each for each in api["sql"]["tables"] if each["view"] == view]
        name = next(each["name"] for each in tables if [column["name"] for column in each["columns"]] == list(rows[0]))
        got = server.get("sql", session=session, query=f"SELECT * FROM {name}({', '.join(arguments)})", **shared)
        assert got["rows"] == [{key: as_sql(cell) for key, cell in row.items()} for row in rows], question
        filled.add(view)
    assert set(views) - filled == {"events"}


def test_the_table_of_a_view_takes_its_parameters(server, rows):
    by_category = [(row["name"], row["self_ns"]) for row in server.get("ops", session="tpu", group="category")["rows"]]
    assert rows("SELECT name, self_ns FROM ops('group=category')", "tpu") == by_category
    causes = server.get("gaps", session="torch", group="cause")["total"]
    assert causes > 0 and rows("SELECT count(*) FROM gap_causes") == [(causes,)]
    by_step = [
        (server.get("kernels", session="torch", step=id_)["total_ns"],) for (id_,) in rows("SELECT id FROM steps")
    ]
    assert rows("SELECT (SELECT sum(total_ns) FROM kernels('step=' || steps.id)) FROM steps") == by_step


@pytest.mark.parametrize("session", ["ranks", "fleet", "gpu"])
def test_a_selection_holds_the_events_of_the_events_view(server, rows, session):
    steps, timeline = server.rows("steps", session=session), server.get("timeline", session=session)
    track = max((track for track in timeline["tracks"] if not track["derived"]), key=lambda track: track["event_count"])
    start_ns, end_ns = steps[1]["start_ns"] + 1000, steps[2]["start_ns"] + 1000
    selections = [{}, {"step": steps[1]["id"]}, {"start_ns": start_ns, "end_ns": end_ns}, {"tracks": track["id"]}]
    for params in [*selections, {"host": track["host"], "device": track["process"]}, {"derived": 1}]:
        params = {key: value for key, value in params.items() if key != "device" or track["device"]}
        wanted = server.rows("events", session=session, **params)
        assert sorted(rows("SELECT id FROM events", session, **params)) == sorted((row["id"],) for row in wanted)
        totals = rows("SELECT count(*), sum(duration_ns) FROM events", session, **params)
        assert totals == [(len(wanted), pytest.approx(sum(row["duration_ns"] for row in wanted)))]


@pytest.mark.parametrize("session", ["ranks", "fleet", "gpu", "tpu"])
def test_work_has_the_step_whose_selection_holds_it(server, rows, session):
    for step in server.rows("steps", session=session):
        held = server.rows("events", session=session, step=step["id"])
        wanted = sorted((row["id"], step["name"]) for row in held if row["kind"] in ("kernel", "op"))
        query = f"SELECT id, step FROM events WHERE step_id = '{step['id']}' AND kind IN ('kernel', 'op')"
        assert wanted and sorted(rows(query, session)) == wanted


def test_samples_and_arguments_keep_their_values(query, tmp_path):
    trace = Trace()
    args = {"int": -3, "real": 0.5, "text": 'a\n"é"\x01', "yes": True, "none": None, "list": [1, "x"], "big": 2**60}
    trace.span("work", 0, 10, args=args)
    for at, depth in enumerate([3, 1.5, 4]):
        trace.counter("queue", at, depth=depth)
    path = trace.write(tmp_path / "trace.json")
    wanted = args | {"yes": 1, "list": '[1,"x"]', "big": str(2**60)}
    assert {row["key"]: row["value"] for row in query("sql", path, query="SELECT * FROM args")["rows"]} == wanted
    calls = ", ".join(f"arg(id, '{key}') AS \"{key}\"" for key in [*args, "absent"])
    assert query("sql", path, query=f"SELECT {calls} FROM events")["rows"] == [wanted | {"absent": None}]
    samples = query("sql", path, query="SELECT time_ns, value FROM counter_samples WHERE time_ns >= 1")["rows"]
    assert samples == [{"time_ns": 1, "value": 1.5}, {"time_ns": 2, "value": 4}]


@pytest.mark.parametrize("seed", range(5))
def test_percentiles_and_intervals_agree_with_slow_code(rows, seed):
    dice = random.Random(seed)
    spans = [(dice.randint(-20, 60), dice.randint(0, 9), dice.random() < 0.5, dice.random() < 0.5) for _ in range(24)]
    table = f"WITH t(start, length, a, b) AS (VALUES {', '.join(map(str, spans))}, (NULL, 5, 1, 1))"
    starts = sorted(start for start, *_ in spans)
    assert rows(f"{table} SELECT median(start), percentile(start, 90), percentile_cont(start, 1) FROM t") == [
        (
            statistics.median(starts),
            pytest.approx(statistics.quantiles(starts, n=10, method="inclusive")[8]),
            starts[-1],
        )
    ]
    nearest = "percentile_disc(start, 0), percentile_disc(start, 0.5), percentile_disc(start, 0.51)"
    assert rows(f"{table} SELECT {nearest} FROM t") == [(starts[0], starts[11], starts[12])]

    def covered(at):
        return {time for span in spans if at is None or span[at] for time in range(span[0], span[0] + span[1])}

    assert rows(f"{table} SELECT covered_ns(start, length), overlap_ns(start, length, a, b) FROM t") == [
        (len(covered(None)), len(covered(2) & covered(3)))
    ]


def test_functions_of_nothing_are_null(rows):
    assert rows("SELECT median(1), covered_ns(1, 2) WHERE 0") == [(None, None)]
    assert rows("SELECT median(NULL), shared_ns(0, NULL, 0, 1), arg(NULL, 'x'), arg('no-such-id', 'x')") == [
        (None,) * 4
    ]
    assert rows("SELECT shared_ns(0, 10, 7.5, 10), shared_ns(0, 1, 5, 1)") == [(2.5, 0)]


def test_a_reply_is_paged_sorted_and_filtered_like_any_table(server, rows):
    query = "VALUES ('op 10', 1), ('OP 9', NULL), ('other', 3); -- the end"
    assert rows(query, sort="column1") == [("OP 9", None), ("op 10", 1), ("other", 3)]
    assert rows(query, sort="-column2", q="op", columns="column2") == [(1,), (None,)]
    for listing in "SELECT id FROM events ORDER BY id", "SELECT DISTINCT id FROM events ORDER BY id":
        page, everything = server.get("sql", session="torch", query=listing, limit=2, offset=3), rows(listing)
        assert (page["total"], [(row["id"],) for row in page["rows"]]) == (len(everything), everything[3:5])
        kept = server.get("sql", session="torch", query=listing, limit=1, sort="-id", q="-1-")
        assert kept["total"] == sum("-1-" in id_ for (id_,) in everything) > 1


def test_columns_are_named_once_and_described(server):
    query = "SELECT e.id AS event, e.name, t.name, duration_ns, x'00ff', 1e999 FROM events e, tracks t LIMIT 1"
    reply = server.get("sql", session="torch", query=query)
    assert [(each["name"], each["type"], each["unit"], each["is_event"]) for each in reply["columns"]] == [
        ("event", "text", None, True),
        ("name", "text", None, False),
        ("name:2", "text", None, False),
        ("duration_ns", "number", "ns", False),
        ("x'00ff'", None, None, False),
        ("1e999", None, None, False),
    ]
    assert list(reply["rows"][0].values())[4:] == ["00ff", None]
    assert list(server.get("sql", session="torch", query="SELECT count(*) FROM events")["rows"][0]) == ["count(*)"]


def test_csv_and_text(server):
    query = (
        "SELECT 'a,' || char(9) || 'b' AS \"x,y\", 1.0 / 3 AS third, NULL AS none UNION ALL SELECT '=1', 1234567.8, 2"
    )
    table = list(csv.reader(io.StringIO(server.fetch("sql", session="torch", query=query, format="csv").body.decode())))
    assert table == [["x,y", "third", "none"], ["a,\tb", "0.33333333333333331", ""], ["'=1", "1234567.8", "2"]]
    text = server.fetch("sql", session="torch", query=query, format="text", limit=1).body.decode()
    assert text == "x,y\tthird\tnone\na, b\t0.333333\t\n# 1 of 2 rows\n"


@pytest.mark.parametrize(
    ("typed", "wanted"),
    [("\ufeffSELECT 1", 1), ("select\r\n\t2 ;\r\n;", 2), ("/* ; */ SELECT ';' -- ;", ";"), ("SELECT 'it’s'", "it’s")],
)
def test_a_query_as_people_type_it(rows, typed, wanted):
    assert rows(typed) == [(wanted,)]


def test_the_manual_lists_the_columns_and_functions(server):
    page, schema = (ROOT / "docs/reference/sql.md").read_text(), server.get("api", session=None)["sql"]
    for table in schema["tables"]:
        if not table["view"]:
            [row] = re.findall(rf"^\| `{table['name']}` \|.*\| (.*) \|$", page, re.M)
            assert row == ", ".join(f"`{column['name']}`" for column in table["columns"])
    assert [each["call"] for each in schema["functions"] if f"`{each['call'].partition('(')[0]}(" not in page] == []


def test_a_fleet_gives_the_same_rows_with_few_hosts_in_memory(serve, tmp_path, is_sanitized):
    folder = Fleet(hosts=32, devices=2, steps=3, layers=2, ops_per_layer=3).write(tmp_path)
    large, small = serve(folder, flags=["--no-index"]), serve(folder, flags=["--memory-limit", "5M"])
    for query in [
        "SELECT name, count(*), sum(self_ns), max(name) FROM events GROUP BY name",
        "SELECT host, step, min(op), median(duration_ns) FROM events JOIN tracks t ON t.id = track "
        "WHERE activity = 'communication' GROUP BY 1, 2",
        "SELECT id, arg(id, 'group_id'), (SELECT max(name) FROM ops('group=category')) "
        "FROM (SELECT id FROM events WHERE position = 0 ORDER BY name, id LIMIT 40)",
        "SELECT hosts.name, count(*) FROM hosts JOIN tracks ON tracks.host = hosts.name GROUP BY 1",
    ]:
        wanted = large.get("sql", query=query)
        assert wanted["total"] > 3 and small.get("sql", query=query) == wanted
    with_arguments = large.get("events", args=1, derived=1, limit=2000)
    assert any(row["args"] for row in with_arguments["rows"])
    assert small.get("events", args=1, derived=1, limit=2000) == with_arguments
    if not is_sanitized:
        assert serve(folder, flags=["--no-index", "--memory-limit", "5M"]).fetch("sql", query="SELECT 1").status == 507
