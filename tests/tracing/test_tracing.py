"""The tracing library: tests/tracing/scenarios.c records, and the viewer reads what it wrote."""

import collections
import gzip
import os
import re
import subprocess

import pytest
from support.client import ROOT, SANITIZER_EXITS, TIMEOUT_S


@pytest.fixture(scope="module")
def scenario(binary, tmp_path_factory):
    """scenario(name) gives the folder that it wrote to, and what it printed."""

    def run(name):
        folder = tmp_path_factory.mktemp(name)
        done = subprocess.run(
            [binary.with_name("trace-scenarios"), name, folder],
            capture_output=True,
            text=True,
            timeout=TIMEOUT_S,
            env=SANITIZER_EXITS | dict(os.environ),
        )
        assert (done.returncode, done.stderr) == (0, "")
        return folder, done.stdout

    return run


@pytest.fixture(scope="module")
def everything(scenario):
    return scenario("everything")[0]


def spans(query, *paths):
    """Every span with its arguments, and the names of its process and track."""
    events = query("export", *paths)["traceEvents"]
    names = {(e["name"], e["pid"], e.get("tid")): e["args"].get("name") for e in events if e["ph"] == "M"}
    processes = {pid: name for (kind, pid, _), name in names.items() if kind == "process_name"}
    return [
        {"args": {}, **e, "process": processes[e["pid"]], "track": names["thread_name", e["pid"], e["tid"]]}
        for e in events
        if e["ph"] in "Xi"
    ]


def messages(timeline):
    return {item["code"]: item["message"] for item in timeline["diagnostics"]}


def test_regions_nest_on_named_threads_and_keep_their_arguments(query, everything):
    found = spans(query, everything / "logs")
    main = [span for span in found if span["track"] == "main"]
    assert [span["name"] for span in main] == [*["train", "sleep"] * 3, "batch", "café ?<b>", "train"]
    assert [span["name"] for span in found if span["track"] == "loader"] == ["decode"] * 3
    train, sleep, *_, batch, awkward, _ = main
    assert train["ts"] <= sleep["ts"] and 2000 <= sleep["dur"] <= train["dur"]
    assert batch["ts"] + batch["dur"] <= awkward["ts"] and batch["args"]["late"] == 1
    assert awkward["args"] == {
        "negative": -5,
        "ratio": 0.25,
        "empty": "",
        "null": "(null)",
        "long": "x" * 4093 + "...",
        "broken": "?? ??? 😀 ??",
    }
    assert main[-1]["args"] == {"unfinished_step": 3, "unfinished": 1}


def test_steps_and_counters(query, everything):
    steps = query("steps", everything / "logs")["rows"]
    assert [step["name"] for step in steps] == ["train 0", "train 1", "train 2"]
    timeline = query("timeline", everything / "logs")
    (counter,) = [track for track in timeline["tracks"] if track["role"] == "counter"]
    curve = query("counter_curve", everything / "logs", track=counter["id"])
    assert (curve["name"], curve["values"]["last"], timeline["diagnostics"]) == ("queued", [1, 2, 3, 0], [])


def test_a_consumer_is_joined_to_each_of_its_producers(query, everything):
    rows = query("events", everything / "logs")["rows"]
    producers = [row["id"] for row in rows if row["name"] == "decode"]
    (consumer,) = [row["id"] for row in rows if row["name"] == "batch"]

    def links(event):
        return [(link["id"], link["direction"]) for link in query("event", everything / "logs", id=event)["links"]]

    assert len(producers) == 3 and links(consumer) == [(producer, "in") for producer in producers]
    assert links(producers[0]) == [(consumer, "out")]


def test_a_log_directory_gets_one_file_with_the_serialized_bytes(everything):
    (path,) = [path for path in (everything / "logs").rglob("*") if path.is_file()]
    assert re.fullmatch(r"logs/plugins/profile/\d{4}(_\d\d){5}/.+-\d+\.xplane\.pb", str(path.relative_to(everything)))
    assert path.read_bytes() == (everything / "serialized").read_bytes()


def test_overflow_is_counted_and_marked_where_it_happened(query, scenario):
    folder, printed = scenario("overflow")
    kept = collections.Counter(span["name"] for span in spans(query, folder / "host.xplane.pb"))
    lost = 2000 - kept["inner"]
    assert (kept["outer"], kept["work"], int(printed)) == (1, 10, lost + 1) and 1000 < lost < 2000
    timeline = query("timeline", folder / "host.xplane.pb")
    assert messages(timeline)["dropped_events"].endswith(
        f"Events missing from /host:CPU: {lost}. Arguments missing from /host:CPU: 1."
    )
    (host,) = {track["process_id"] for track in timeline["tracks"] if not track["device"]}
    assert [blind["process_id"] for blind in timeline["blind_ranges"]] == [host]
    (folder / "again.trace.json.gz").write_bytes(gzip.compress(query.raw("export", folder / "host.xplane.pb")))
    assert messages(query("timeline", folder / "again.trace.json.gz")) == messages(timeline)

    kept = [span for span in spans(query, folder / "device.xplane.pb") if span["process"].endswith("Chip 3")]
    lost = 1000 - sum(span["name"] == "work" for span in kept)
    timeline = query("timeline", folder / "device.xplane.pb")
    assert f"Events missing from /device:CUSTOM:Chip 3: {lost}." in messages(timeline)["dropped_events"]
    assert lost * 10 - 5 in [blind["end_ns"] - blind["start_ns"] for blind in timeline["blind_ranges"]]


def test_devices(query, scenario):
    folder, _ = scenario("devices")
    first, second = query("overview", folder)["devices"]
    assert (first["name"], first["model"], first["busy_ns"]) == ("/device:CUSTOM:Chip 2", "Test chip", 10_000)
    assert (second["name"], second["unrecorded_ns"]) == ("/device:CUSTOM:Chip 10", 3000)
    (straddles,) = [span for span in spans(query, folder) if span["name"] == "straddles"]
    assert straddles["ts"] == 0 and straddles["args"]["ns_before_capture"] >= 5000
    said = messages(query("timeline", folder))
    assert said["dropped_events"].endswith("Chip 10: 7.")
    assert re.search("3 device events are left out.*the driver is gone", said["collector_message"])


def test_a_region_of_one_capture_does_nothing_to_the_next(query, scenario):
    folder, _ = scenario("restarts")
    assert [(s["name"], s["args"]) for s in spans(query, folder / "second.xplane.pb")] == [
        ("second", {"unfinished": 1})
    ]
    once, again = (folder / "logs").glob("plugins/profile/*/*")
    assert once.read_bytes() == again.read_bytes() and [span["name"] for span in spans(query, once)] == ["first"]


def test_a_forked_child_records_by_itself(query, scenario):
    folder, child = scenario("forks")
    assert sorted(path.name for path in folder.iterdir()) == ["child.xplane.pb", "parent.xplane.pb"]
    found = spans(query, folder)
    assert sorted((span["name"], span["args"], span["track"].endswith("/" + child.strip())) for span in found) == [
        ("child", {}, True),
        ("parent", {}, False),
    ]
    parent, child = sorted(found, key=lambda span: span["ts"])
    assert parent["name"] == "parent" and child["ts"] < parent["ts"] + parent["dur"], "the files share a clock"
    scenario("busy_forks")


def test_threads_start_and_end_while_captures_stop(query, scenario):
    folder, recorded = scenario("races")
    found = [span for span in spans(query, *folder.iterdir()) if not span["name"].endswith("events dropped")]
    assert len(found) == int(recorded) >= 800
    named = [span for span in found if "own name" in span["args"]]
    assert named and all(span["args"]["own name"] == span["name"] for span in named)


def test_too_many_names(query, scenario):
    folder, _ = scenario("many_names")
    found = [(span["name"], span["args"].get("step_num")) for span in spans(query, folder)]
    assert found == [("65535", None), ("(too many names)", 1)]
    assert "table of names is full" in messages(query("timeline", folder))["collector_message"]


def test_a_failed_save_leaves_nothing_behind_and_loses_nothing(query, scenario):
    folder, _ = scenario("refusals")
    assert sorted(path.name for path in folder.rglob("*")) == ["file", "inner.xplane.pb", "taken.xplane.pb"]
    assert [span["name"] for span in spans(query, folder / "taken.xplane.pb/inner.xplane.pb")] == ["kept"]


def test_the_pjrt_extension_heeds_the_tracer_levels(query, scenario):
    folder, _ = scenario("pjrt")
    names = {
        kind: {s["name"] for s in spans(query, folder / f"{kind}.xplane.pb")} for kind in ("host", "device", "both")
    }
    assert names == {"host": {"region"}, "device": {"work"}, "both": {"region", "work"}}
    assert (folder / "second").read_bytes() == b"", "a second plug-in with the same library would repeat the events"
    assert (
        "1 device events are left out" in messages(query("timeline", folder / "device.xplane.pb"))["collector_message"]
    )


def test_only_the_header_is_exported(binary):
    def defined(*arguments):
        listing = subprocess.run(
            ["nm", "--defined-only", *arguments], capture_output=True, text=True, check=True
        ).stdout
        names = (line.split()[-1] for line in listing.splitlines() if len(line.split()) == 3)
        return {name for name in names if not name.startswith("_")}  # those are the linker's and the sanitizers'

    header = (ROOT / "trace/include/ridgeline-trace.h").read_text()
    declared = header[header.index("visibility push") : header.index("visibility pop")]
    public = set(re.findall(r"^\w.*?\b(ridgeline_trace_\w+)\(", declared, re.MULTILINE)) | {"ridgeline_trace_on_"}
    assert defined("--dynamic", binary.with_name("libridgeline-trace.so.0")) == public
    archive = defined("--extern-only", binary.with_name("libridgeline-trace.a"))
    assert public < archive and all(name.startswith("ridgeline_") for name in archive)
