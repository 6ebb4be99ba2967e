"""Which tracks the timeline keeps apart from the work."""

from support import Trace


def test_the_profilers_own_tracks_are_marked(query, tmp_path):
    trace = Trace()
    trace.operator("aten::mm", 10, 50)
    trace.span("PyTorch Profiler (0)", 0, 100, cat="Trace", pid="Spans", tid="PyTorch Profiler")
    trace.add("i", "Iteration Start: PyTorch Profiler", 0, pid="Traces", tid="Trace PyTorch Profiler", s="g")
    trace.add("i", "Record Window End", 100, pid="", tid="", s="g")
    tracks = query("timeline", trace.write(tmp_path / "host.pt.trace.json"))["tracks"]
    assert sorted(track["process"] for track in tracks if track["bookkeeping"]) == ["Process", "Spans", "Traces"]
    assert not any(track["bookkeeping"] for track in tracks if track["lead"])


def test_each_stream_has_its_own_scopes_and_ops(query, tmp_path):
    trace = Trace()
    for at, (scope, stream, start_ns) in enumerate([("forward", 7, 1000), ("reduce", 9, 1050), ("forward", 7, 1100)]):
        trace.annotation(scope, 100 * at, 90)
        trace.operator("aten::mm" if stream == 7 else "aten::sum", 100 * at + 10, 50)
        trace.launch("gemm", at_ns=100 * at + 20, start_ns=start_ns, duration_ns=100, stream=stream)
    path = trace.write(tmp_path / "host.pt.trace.json")
    spans = {
        track["name"]: [row["name"] for row in query("events", path, track=track["id"], derived=1)["rows"]]
        for track in query("timeline", path)["tracks"]
        if "Scope" in track["name"] or "Ops" in track["name"]
    }
    assert spans == {
        "Framework Name Scope": ["forward"],
        "Framework Ops": ["aten::mm", "aten::mm"],
        "Scopes of Stream 9": ["reduce"],
        "Ops of Stream 9": ["aten::sum"],
    }
