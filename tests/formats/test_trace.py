"""What the events of a trace mean."""

import gzip
import json

import pytest
from fuzz.helpers import details, flaws, save, spans, tracks, zstd
from fuzz.seeds import chrome, jax_json
from support import Trace
from support.trace import Verbatim


@pytest.fixture
def path(tmp_path):
    return tmp_path / "host.trace.json"


def test_every_phase(query, path):
    chrome().write(path)
    assert spans(query, path) == [
        ("outer", 0, 500),
        ("request", 50, 850),
        ("headers", 60, 0),
        ("legacy", 70, 10),
        ("inner é", 100, 200),
        ("open", 600, 400),
        ("mark", 700, 0),
        ("callback", 800, 200),
    ]
    assert sorted(tracks(query, path)) == [
        ("browser", "Async: net", "notes"),
        ("browser", "Async: old", "notes"),
        ("browser", "Thread 4000", "thread"),
        ("browser", "queue", "counter"),
        ("browser", "queue depth", "counter"),
        ("browser", "worker", "thread"),
    ]
    ranges = {t["name"]: (t["min"], t["max"]) for t in query("timeline", path)["tracks"] if t["role"] == "counter"}
    assert ranges == {"queue": (-2, 0.5), "queue depth": (1, 3)}
    assert flaws(query, path) == {"unfinished_spans": 1}
    assert [details(query, path, name)["unfinished"] for name in ("open", "outer")] == [True, False]


def test_the_arguments_of_an_end_join_those_of_its_begin(query, path):
    arguments = details(query, chrome().write(path), "outer")["args"]
    assert arguments == {"phase": "end", "nested": [{"ph": "X"}, {"text": '{"ph": "X", "ts": 1}'}]}


def test_begins_and_ends_pair_by_time_among_complete_events(query, path):
    trace = Trace()
    trace.add("E", "", 90)
    trace.span("complete", 20, 5)
    trace.add("E", "", 40)
    trace.add("B", "inner", 10)
    trace.add("B", "outer", 0)
    trace.add("E", "", 95)
    trace.add("E", "", 50, tid=2)
    trace.add("X", "no duration", 60, tid=2)
    trace.write(path)
    assert spans(query, path) == [("outer", 0, 90), ("inner", 10, 30), ("complete", 20, 5), ("no duration", 60, 35)]
    assert flaws(query, path) == {"unmatched_ends": 2, "unfinished_spans": 1}


def test_async_spans_pair_by_id_category_and_name(query, path):
    trace = Trace()
    for phase, name, at_ns, category, key in [
        ("b", "a", 0, "x", 1),
        ("b", "a", 1, "x", 2),
        ("b", "a", 2, "y", 1),
        ("b", "crosses", 3, "x", 1),
        ("e", "a", 10, "x", "1"),
        ("e", "a", 20, "x", 2),
        ("e", "a", 30, "y", 1),
        ("e", "crosses", 40, "x", 1),
    ]:
        trace.add(phase, name, at_ns, cat=category, id=key, tid=at_ns)
    assert spans(query, trace.write(path)) == [("a", 0, 10), ("a", 1, 19), ("a", 2, 28), ("crosses", 3, 37)]


def test_flows_bind_to_the_enclosing_or_the_next_event(query, path):
    links = details(query, chrome().write(path), "callback")["links"]
    assert sorted((link["name"], link["direction"]) for link in links) == [("inner é", "in"), ("open", "in")]


def test_flow_ids_above_2_to_the_53_stay_apart(query, path):
    trace = Trace()
    for n in range(2):
        trace.span(f"from {n}", n * 100, 10)
        trace.span(f"to {n}", n * 100 + 20, 10, tid=2)
        trace.add("s", "flow", n * 100, id=2**60 + n)
        trace.add("f", "flow", n * 100 + 25, id=2**60 + n, tid=2, bp="e")
    assert [link["name"] for link in details(query, trace.write(path), "from 1")["links"]] == ["to 1"]


@pytest.mark.parametrize(
    ("time", "after_ns"),
    [
        ('"1715000000000000.123"', 123),
        ("1715000000000000.123456", 123.456),
        ("1.715000000000000123e15", 123),
        ("17150000000000001230E-4", 123),
        ("1715000000000001", 1000),
        ("1715000000000000.0000005", 0.001),
    ],
)
def test_decimals_go_straight_to_integers(query, path, time, after_ns):
    trace = Trace()
    trace.span("first", 1715000000000000000, 1)
    trace.add("X", "second", 0, ts=Verbatim(time), dur=Verbatim("1e-06"))
    assert spans(query, trace.write(path)) == [("first", 0, 1), ("second", after_ns, 0.001)]


def test_times_of_every_length(query, path):
    trace, digits = Trace(), "987654321987"
    texts = [f"{digits[:whole]}.{'135792'[:places]}".rstrip(".") for whole in range(1, 10) for places in range(7)]
    for text in texts:
        trace.add("X", text, 0, dur=Verbatim(text))
    found = {name: duration for name, _, duration in spans(query, trace.write(path))}
    assert found == {text: float(text + "e3") for text in texts}


def test_base_times_align_ranks_wherever_the_key_stands(query, tmp_path):
    event = {"ph": "X", "pid": 1, "tid": 1, "ts": 5.001, "dur": 1}
    base = 1751410836000000000
    first = {"baseTimeNanoseconds": base, "traceEvents": [event | {"name": "a"}]}
    second = {"traceEvents": [event | {"name": "b"}], "baseTimeNanoseconds": base + 7}
    paths = [save(tmp_path, json.dumps(trace).encode(), f"{n}.json") for n, trace in enumerate((first, second))]
    assert [(row["name"], row["start_ns"]) for row in query("events", *paths)["rows"]] == [("a", 0), ("b", 7)]


def test_times_that_cannot_be_used_are_counted(query, path):
    trace = Trace()
    for n in range(5):
        trace.span("good", 1715000000000000000 + n, 1)
    trace.span("backwards", 1715000000000000000, -5)
    trace.span("in 1970", 0, 1)
    trace.add("X", "never", 0, ts="soon", dur=1)
    trace.add("P", "sample", 0)
    trace.write(path)
    expected = {"negative_duration": 1, "far_outliers": 1, "untimed_events": 1, "unsupported_events": 1}
    assert flaws(query, path) == expected
    assert details(query, path, "in 1970")["track_name"] == "Outliers"
    assert query("timeline", path)["duration_ns"] == 5


def test_ids_are_labels(query, path):
    trace = Trace()
    for pid, tid in [(7168000000, 7), (7168000000, "7"), (7168000000, 7.0), (7168000000, -7), ("CPU functions", "io")]:
        trace.span("work", 0, 1, pid=pid, tid=tid)
    listed = query("timeline", trace.write(path))["tracks"]
    assert sorted((track["process"], track["name"], track["event_count"]) for track in listed) == [
        ("CPU functions", "io", 1),
        ("Process 7168000000", "Thread -7", 1),
        ("Process 7168000000", "Thread 7", 3),
    ]


def test_processes_follow_their_sort_index_and_then_their_ids(query, path):
    trace = Trace()
    for pid in (10, 9, 1):
        trace.span("work", 0, 1, pid=pid)
    trace.add("M", "process_sort_index", 0, pid=1, args={"sort_index": 5})
    assert [process for process, _, _ in tracks(query, trace.write(path))] == ["Process 9", "Process 10", "Process 1"]


@pytest.mark.parametrize("stream", [7, 0])
def test_a_host_thread_with_the_pid_of_a_gpu_is_not_on_it(query, path, stream):
    trace = Trace(deviceProperties=[{"id": 1, "name": "other"}, {"id": 0, "name": "H100", "numSms": 132}])
    trace.kernel("gemm", 10, 10, stream=stream)
    trace.span("threading.py(1032): _bootstrap", 0, 100, cat="python_function", pid=0, tid=0)
    trace.name_process(0, "python3", "GPU 0")
    listed = [track for track in query("timeline", trace.write(path))["tracks"] if not track["derived"]]
    assert {(track["process"], track["role"], track["device"]) for track in listed} == {
        ("GPU 0", "stream", True),
        ("python3", "thread", False),
    }
    assert [(device["model"], device["busy_ns"]) for device in query("overview", path)["devices"]] == [("H100", 10)]


def test_the_header_gives_properties_and_warnings(query, path):
    trace = Trace(distributedInfo={"rank": 3, "backend": "nccl"}, cupti_version=22, INFO=["fine"], WARNING=["odd"])
    trace.kernel("gemm", 0, 10)
    properties = query("overview", trace.write(path))["environment"]["hosts"][0]["properties"]
    assert properties == {"rank": "3", "backend": "nccl", "cupti_version": "22"}
    (warning,) = query("timeline", path)["diagnostics"]
    assert warning["code"] == "collector_message"
    assert warning["message"].endswith("odd")


def test_memory_events_make_a_counter_for_each_device(query, path):
    trace = Trace()
    for at_ns, allocated, device in [(0, 100, 0), (5, 900, 0), (6, 7, 1), (9, 50, 0)]:
        trace.memory(at_ns, allocated, 1, device)
    counters = [track for track in query("timeline", trace.write(path))["tracks"] if track["role"] == "counter"]
    assert [(track["name"], track["max"], track["unit"], track["derived"]) for track in counters] == [
        ("Memory: GPU 0 (bytes)", 900, "bytes", True),
        ("Memory: GPU 1 (bytes)", 7, "bytes", True),
    ]


@pytest.mark.parametrize("names_come_last", [False, True])
def test_the_json_of_jax_has_the_roles_of_its_xspace(query, path, names_come_last):
    trace = jax_json()
    trace.events.sort(key=lambda event: (event["ph"] == "M") == names_come_last)
    trace.write(path)
    assert {name: role for _, name, role in tracks(query, path)} == {
        "Steps": "steps",
        "XLA Modules": "modules",
        "XLA Ops": "ops",
        "_counters_": "notes",
    }
    assert [track["max"] for track in query("timeline", path)["tracks"] if track["name"] == "P State"] == [3]
    (op,) = query("ops", path)["rows"]
    assert (op["name"], op["category"], op["count"], op["total_ns"]) == ("fusion.1", "loop fusion", 3, 2100)


@pytest.mark.parametrize(
    ("header", "count", "warns"), [(True, 10**6, True), (True, 900_000, False), (False, 10**6, False)]
)
def test_a_trace_at_the_cap_of_jax_is_flagged(query, tmp_path, header, count, warns):
    head = b'{"metadata":{"highres-ticks":true},' if header else b"{"
    path = save(tmp_path, head + b'"traceEvents":[' + b'{"ph":"i","ts":1},' * count + b"{}]}")
    assert ("event_cap" in flaws(query, path)) == warns


def test_the_time_after_the_cap_is_unrecorded(query, tmp_path):
    head = b'{"metadata":{"highres-ticks":true},"traceEvents":[{"ph":"X","name":"main","ts":0,"dur":90},'
    path = save(tmp_path, head + b'{"ph":"i","ts":10},' * 10**6 + b"{}]}")
    (blind,) = query("timeline", path)["blind_ranges"]
    assert (blind["start_ns"], blind["end_ns"]) == (10_000, 90_000)


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zstd])
def test_every_event_keeps_its_arguments(serve, tmp_path, pack):
    trace = Trace()
    wanted = [{"n": n, "text": f"{n}é\n" * (n * n % 701 * (200 if n == 100 else 1))} for n in range(1000)]
    for n, arguments in enumerate(wanted):
        trace.span("work", 1000 - n, 1, args=arguments)
    server = serve(save(tmp_path, pack(trace.encode())))
    assert [server.get("event", id=row["id"])["args"] for row in server.rows("events")] == wanted[::-1]


def test_arguments_are_valid_json_and_lose_no_digit(query, path):
    trace = Trace()
    trace.span("work", 0, 1, args=Verbatim('{"a": [9007199254740993, 9007199254740992, -1.5e3, 1e999], "b": null}'))
    arguments = details(query, trace.write(path), "work")["args"]
    assert arguments == {"a": ["9007199254740993", 2**53, -1500, "1e999"], "b": None}


def test_a_tpu_op_is_timed_by_the_clock_of_its_device(query, path):
    trace = jax_json()
    for event, device_ps in zip(
        [e for e in trace.events if e["name"] == "fusion.1"], ["700000", "650000", "x"], strict=True
    ):
        event["args"]["device_duration_ps"] = device_ps
    assert query("ops", trace.write(path))["rows"][0]["total_ns"] == 2050
    assert flaws(query, path) == {"clock_drift": 1}


def test_a_run_id_links_a_module_to_the_call_that_enqueued_it(query, path):
    trace = jax_json()
    trace.span("DoEnqueueProgram", 10, 20, args={"run_id": "0"})
    trace.span("another run", 40, 20, args={"run_id": "9"})
    assert [link["name"] for link in details(query, trace.write(path), "jit_f(12)")["chain"]] == ["DoEnqueueProgram"]


def test_a_name_of_a_megabyte(query, path):
    trace = Trace()
    trace.span("long" * 2**18, 0, 1)
    assert details(query, trace.write(path), "long" * 2**18)["duration_ns"] == 1
