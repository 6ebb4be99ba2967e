"""What all views share: sorting, paging, CSV, refusing bad parameters, and the same bytes each time. Also `report`."""

import csv
import io
import re

import pytest
from support.samples import MS
from support.spans import FORMATS, write_spans

TABLES = ["events", "selection", "steps", "ops", "kernels", "gaps", "input"]
ANALYSES = ["overview", "steps", "ops", "op_profile", "kernels", "gaps", "input"]


def read_csv(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("view", TABLES)
def test_sorting_and_paging(serve, sample, view):
    server = serve(sample("pytorch-gpu-2rank"))
    rows = server.rows(view)
    columns = [key for key, value in rows[0].items() if isinstance(value, int | float)]
    assert columns
    for column in columns:
        for sign in ("", "-"):
            ordered = server.rows(view, sort=sign + column)
            known = [row[column] for row in ordered if row[column] is not None]
            assert known == sorted(known, reverse=bool(sign)), column
            assert sorted(map(str, ordered)) == sorted(map(str, rows))
    for offset, limit in [(0, 0), (1, 2), (len(rows) - 1, 5), (len(rows) + 5, 1)]:
        page = server.get(view, offset=offset, limit=limit)
        assert (page["total"], page["rows"]) == (len(rows), rows[offset : offset + limit])
    assert server.get(view)["rows"] == rows[:100]
    assert server.get(view, q="no such name")["total"] == 0


@pytest.mark.parametrize("view", TABLES)
def test_csv_has_every_row(serve, sample, view):
    server = serve(sample("pytorch-gpu-2rank"))
    rows, reply = server.rows(view), server.fetch(view, format="csv")
    assert reply.headers["Content-Type"].startswith("text/csv")
    for row, line in zip(rows, read_csv(reply.body), strict=True):
        assert list(line) == list(row)
        for key, value in row.items():
            if isinstance(value, int | float):
                assert float(line[key]) == value
            elif not isinstance(value, list):
                assert line[key] == (value or "")
    assert len(read_csv(server.fetch(view, format="csv", limit=1).body)) == 1


@pytest.mark.parametrize("view", ["events", "selection", "kernels"])
def test_csv_keeps_names_as_text(query, tmp_path, view):
    formulas, others = ["=1+1", "+1", "-1+2", "@SUM(A1)", "\t=1", "\r=1"], ['a,"b"\nc', "é"]
    path = write_spans(tmp_path, "xplane", {}, [(name, n, 1) for n, name in enumerate(formulas + others)])
    names = {line["name"] for line in read_csv(query.raw(view, path, format="csv"))}
    assert names == {"'" + name for name in formulas} | set(others)


@pytest.mark.parametrize(
    ("view", "params", "named"),
    [
        ("ops", {"grup": "op"}, "grup"),
        ("ops", {"group": "colour"}, "group"),
        ("ops", {"sort": "colour"}, "sort"),
        ("ops", {"side": ""}, "side"),
        ("ops", {"limit": -1}, "limit"),
        ("ops", {"limit": "1.5"}, "limit"),
        ("ops", {"offset": 10**30}, "offset"),
        ("ops", {"format": "xml"}, "format"),
        ("ops", {"start_ns": "soon"}, "start_ns"),
        ("ops", {"end_ns": "NaN"}, "end_ns"),
        ("ops", {"start_ns": 9, "end_ns": 3}, "end_ns"),
        ("op", {}, "op"),
        ("op_profile", {"by": "size"}, "by"),
        ("events", {"min_ns": "1 ms"}, "min_ns"),
        ("events", {"derived": "maybe"}, "derived"),
        ("events", {"sort": "colour"}, "sort"),
        ("event", {}, "id"),
        ("tile", {"level": -1, "index": 0}, "level"),
        ("tile", {"level": 200, "index": 0}, "level"),
        ("tile", {"level": 2, "index": 4}, "index"),
        ("tile", {"level": 0, "index": 0, "band": -1}, "band"),
    ],
)
def test_a_malformed_parameter_is_named(serve, sample, view, params, named):
    reply = serve(sample("jax-gpu")).fetch(view, **params)
    assert (reply.status, reply.json()["error"]["code"]) == (400, "bad_request")
    assert named in reply.json()["error"]["message"]


def test_what_does_not_exist_is_an_error(serve, sample):
    server = serve(sample("jax-gpu"))
    track = server.get("timeline")["tracks"][0]["id"]
    ids = ["", "x", "0", "0-", "-1-0-0", "9-0-0", "0-999-0", f"{track}-99999", f"{track}-{2**32}", f"{track}-0-0"]
    cases = [("event", {"id": text}) for text in ids]
    cases += [("ops", {"host": "nobody"}), ("ops", {"device": "nothing"}), ("op", {"op": "absent"})]
    cases += [("events", {"track": "0-999"}), ("selection", {"tracks": "x"}), ("events", {"track": f"{2**64}-0"})]
    for view, params in cases:
        reply = server.fetch(view, **params)
        assert reply.status in (400, 404), (view, params)
        assert reply.json()["error"]["message"]


@pytest.mark.parametrize("name", ["tpu-training", "pytorch-gpu-2rank"])
def test_windows_beyond_the_session(serve, sample, name):
    server = serve(sample(name))
    for start, end in [(-(10**14), -1), (10**13, 10**14), (5, 5.001)]:
        for view in ANALYSES:
            assert server.get(view, start_ns=start, end_ns=end)
        assert server.get("overview", start_ns=start, end_ns=end)["busy_ns"] == 0
    assert server.get("overview", start_ns=-(10**14), end_ns=10**14)["busy_ns"] == server.get("overview")["busy_ns"]


@pytest.mark.parametrize("name", ["tpu-training", "jax-gpu-2host", "pytorch-gpu-2rank"])
def test_the_same_bytes_from_each_run_and_over_http(query, serve, sample, name):
    server = serve(sample(name))
    for view, params in [*((view, {}) for view in {*TABLES, *ANALYSES}), ("tile", {"level": 0, "index": 0})]:
        bodies = {query.raw(view, sample(name), **params).rstrip() for _ in range(2)}
        assert bodies == {server.fetch(view, **params).body.rstrip()}, view


def test_report_gives_the_overview(query, sample):
    done, overview = query.run("report", sample("pytorch-gpu")), query("overview", sample("pytorch-gpu"))
    text = " ".join(done.stdout.decode().split())
    assert (done.returncode, done.stderr) == (0, b"")
    assert overview["findings"][0]["text"] in text
    assert "aten::mm" in text
    assert re.search(r"\b15(\.0+)? ms", text)


@pytest.mark.parametrize("form", FORMATS)
def test_report_prints_no_control_character_from_a_profile(query, tmp_path, form):
    name = "odd\x1b[2J\x07\r\x7f\x9b\x08name"
    main = [("step", 0, 10 * MS), (name, 0, 8 * MS)]
    path = write_spans(tmp_path, form, {name: main}, [(name, 8 * MS, 2 * MS)])
    text = query.run("report", path.rename(path.with_name("a\x1b[1m" + path.name))).stdout.decode()
    assert "odd" in text
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", text)
