"""The questions. Each function asks the old build, and follows the ids in its replies."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, Protocol, TypeVar

from .answers import Recorder

Item = TypeVar("Item")

# These need no id. Most tables are asked for every row once, as CSV.
WHOLE_SESSION = """
    overview overview?chip=h100-sxm report steps steps?format=csv&sort=-duration_ns ops?format=csv
    ops?group=category&sort=name ops?group=module ops?group=scope ops?group=source ops?side=host
    ops?side=host&group=source ops?q=a&match=groups&sort=-count&offset=2&limit=9 op_profile
    op_profile?by=scope&limit=30 op_profile?by=source&side=host&limit=30 kernels kernels?format=csv&sort=name
    sql?query=SELECT*FROM(events)&limit=200 sql?query=SELECT*FROM(tracks)&format=text events?args=1&limit=20
    gaps?group=cause gaps?format=csv&min_ns=100000&limit=300 input power power?format=csv counters?group=kernel
    critical_path critical_path?group=op&only=all&limit=30 what_if?faster_kind=compute:2&stragglers=remove gains
    counters?group=sample utilization utilization_curve?buckets=32 ceilings ceilings?chip=tpu-v6e&format=csv
    ceilings?roof=measured roofline roofline?chip=h100-sxm&format=csv
    roofline?bound=memory&peak=bf16:900T,hbm:3T&limit=9 communication?group=step&format=csv hosts heat_map run
    run?warmup=0&format=text events?q=a&sort=name&limit=20&offset=3 events?derived=1&format=csv&min_ns=1000&limit=300
    selection inside_kernels regions bundles pipeline experts megascale communication?group=axis
"""
SEVERAL_HOSTS = """
    timeline?hosts=1 overview?clocks=file hosts?clocks=file&format=csv communication?clocks=file
    heat_map?by=device&measure=late heat_map?by=host&measure=waiting heat_map?measure=work heat_map?measure=exposed
    heat_map?measure=communication heat_map?measure=step events?hosts=1&limit=9 selection?hosts=1&limit=9
"""
SCOPED = """
    overview steps ops?limit=20 op_profile?limit=9 kernels?limit=9 gaps?limit=9 input selection?limit=20
    events?limit=9 modules memory_profile counters?limit=9 utilization roofline?limit=9 communication hosts power
    run?warmup=0 serving iterations?limit=9
"""
FROM_SUMMARIES = """
    timeline?hosts=auto overview overview?clocks=file overview?chip=tpu-v5e report steps ops?group=category
    ops?group=module ops?group=scope ops?group=source ops?group=category&side=host op_profile op_profile?by=scope
    roofline communication?group=step hosts hosts?clocks=file heat_map heat_map?by=device&measure=waiting run?warmup=0
"""
MISTAKES = """
    no_such_view overview?colour=red overview?host=nobody overview?device=nothing overview?chip=abacus
    overview?peak=bf16 overview?start_ns=soon overview?start_ns=9&end_ns=1 overview?clocks=sundial overview?version=0
    ops?group=colour ops?sort=colour ops?limit=-1 ops?limit=1&limit=2 ops?format=xml op op?op=nothing event
    event?id=0-999-0 event?id=x tile?level=99 tile?level=1&index=2 tile?tracks=9-9 timeline?hosts=99 events?track=x
    hlo?module=nothing hlo?stage=nothing graph?op=nothing&layout=0 buffers?point=x memory_viewer?memory_space=77
    stage_changes?from_stage=nothing memory_curve?allocator=x memory_curve?buckets=0 counter_curve?track=x collective
    collective?id=0 heat_map?measure=x roofline?bound=x roofline?roof=x compare compare?baseline=nothing run?warmup=x
    run?repeats=nothing
"""


class Ask(Protocol):
    """Recorder.ask with the session filled in."""

    def __call__(self, question: str, /, **parameters: object) -> Any: ...


def spread(items: Sequence[Item], count: int) -> list[Item]:
    """Picks at most `count` items at even distances, starting with the first."""
    return list(items[:: max(1, -(-len(items) // count))])


def rows(reply: Any) -> list[Any]:
    return list(reply.get("rows") or [])


def ask_all(ask: Ask, questions: str | list[str], **parameters: object) -> None:
    for question in questions.split() if isinstance(questions, str) else questions:
        ask(question, **parameters)


def ask_folder(recorder: Recorder) -> None:
    """Asks every view about each session that the server found, and compares the sessions with each other."""
    sessions = recorder.ask("sessions").get("sessions", [])
    for session in sessions:
        ask_session(partial(recorder.ask, session=session["id"]))
        if len(session["files"]) > 1:
            recorder.ask("overview", session=session["files"][-1]["id"])
    if len(sessions) > 1:
        ask_comparisons(recorder)


def ask_session(ask: Ask) -> None:
    ask("status")
    timeline = ask("timeline")
    ask("status")
    if not timeline:
        ask("overview")
        return
    ask_all(ask, WHOLE_SESSION)
    if len(timeline["hosts"]) > 1:
        ask_all(ask, SEVERAL_HOSTS)
    ask_scopes(ask, timeline)
    ask_timeline(ask, timeline)
    ask_ops(ask)
    ask_programs(ask)
    ask_memory(ask)
    ask_counters(ask)
    ask_collectives(ask)


def ask_scopes(ask: Ask, timeline: Any) -> None:
    span = timeline["work"] or timeline["focus"]
    length_ns = span["end_ns"] - span["start_ns"]
    start_ns = int(span["start_ns"] + 0.31 * length_ns)
    ask_all(ask, SCOPED, start_ns=start_ns, end_ns=int(start_ns + 0.4 * length_ns) + 1)
    ask("export", start_ns=start_ns, end_ns=start_ns + min(int(length_ns / 100), 2_000_000) + 1)
    for host in timeline["hosts"][-1:]:
        if len(timeline["hosts"]) > 1:
            ask_all(ask, ["overview", "ops?limit=20", "communication", "gaps?limit=9"], host=host["name"])
        for device in host["devices"][-1:]:
            ask_all(ask, SCOPED, host=host["name"], device=device)


def ask_timeline(ask: Ask, timeline: Any) -> None:
    ask_all(ask, ["tile?level=0&index=0", "tile?level=2&index=1&q=a", "tile?level=1&index=1&band=1"])
    longest = rows(ask("events?sort=-duration_ns&limit=40"))
    for event in spread(longest, 2):
        ask("event", id=event["id"])
    # One track of each sort comes first, so that rare sorts are not lost among hundreds of threads.
    tracks = [track for track in timeline["tracks"] if track["event_count"]]
    by_sort = {(track["role"], track["derived"], track["device"], track["lead"]): track for track in tracks}
    for track in {track["id"]: track for track in [*by_sort.values(), *spread(tracks, 3)]}.values():
        for position in sorted({track["event_count"] // 3, track["event_count"] - 1}):
            event = ask("event", id=f"{track['id']}-{position}")
        for link in event.get("links", [])[:1]:
            ask("event", id=link["id"])
        ask("events?derived=1&limit=20", track=track["id"], offset=track["event_count"] // 2)
        ask("selection?limit=9", tracks=track["id"])
        if track["event_count"] < 1000:
            ask("export", tracks=track["id"])
        share = event.get("start_ns", 0) / (timeline["duration_ns"] or 1)
        for level in sorted({min(level, timeline["max_level"]) for level in (5, 13, 99)}):
            ask("tile", level=level, index=min(int(share * 2**level), 2**level - 1), tracks=track["id"])


def ask_ops(ask: Ask) -> None:
    ops = rows(ask("ops"))
    for op in spread(ops, 3):
        card = ask("op?limit=20", op=op["name"], program_id=op["program_id"])
        for run in rows(card.get("runs") or {})[:1]:
            ask("event?chip=h100-sxm", id=run["id"])
    for op in ops[:1]:
        ask("op?format=csv&limit=50&offset=1", op=op["name"], program_id=op["program_id"])
        ask("roofline?limit=9", category=op["category"])
    for op in rows(ask("ops?side=host&limit=1")):
        ask("op?side=host&limit=9", op=op["name"], program_id=op["program_id"])
    for gap in rows(ask("gaps"))[:1]:
        ask("gaps?limit=9", cause=gap["cause"])


def ask_programs(ask: Ask) -> None:
    modules = rows(ask("modules"))
    ask_all(ask, ["memory_viewer", "buffers", "graph?layout=0", "hlo?limit=50", "instructions", "stage_changes"])
    ask_all(ask, "stages stage_text?limit=50 source source_flame source_flame?group=scope")
    for module in spread(modules, 2):
        ask_module = partial(ask, module=module["name"])
        ask_all(ask_module, [f"buffers?group={group}" for group in ("kind", "scope", "source")])
        ask_all(ask_module, ["instructions?only=collectives", "instructions?only=copies", "hlo?format=text&limit=3000"])
        ask_all(ask_module, ["instructions?format=csv&limit=3000", "buffers?point=all&format=csv&limit=1000"])
        for space in ask_module("memory_viewer?chip=tpu-v5e").get("memory_spaces", [])[1:3]:
            ask_all(ask_module, ["memory_viewer", "buffers?point=1"], memory_space=space["id"])
        for instruction in spread(rows(ask_module("instructions?sort=-self_ns&limit=20")), 2):
            name = instruction["name"]
            ask_all(ask_module, ["graph?layout=0&width=2", "hlo?limit=9", "memory_viewer"], op=name)
            ask_module("graph?layout=0&width=1", op=name, open=name)
        for stage in module["stages"][:3]:
            ask_module("hlo?limit=50", stage=stage)
            ask_all(ask_module, ["stage_changes", "stage_changes?group=scope"], from_stage=stage)


def ask_memory(ask: Ask) -> None:
    ask_all(ask, ["memory_curve", "memory_steps", "allocations"])
    for allocator in spread(ask("memory_profile").get("allocators", []), 2):
        questions = ["memory_curve?buckets=50", "memory_steps?format=csv", "allocations?format=csv&limit=500"]
        questions += [f"allocations?group={group}" for group in ("op", "scope", "source")]
        ask_all(ask, questions, allocator=allocator["id"])
        ask("allocations", allocator=allocator["id"], at_ns=allocator["last_ns"], since_ns=allocator["first_ns"])


def ask_counters(ask: Ask) -> None:
    ask("counter_curve")
    for counter in spread(rows(ask("counters")), 3):
        ask_all(ask, ["counter_curve?buckets=20", "counters?group=sample&limit=20"], track=counter["track"])


def ask_collectives(ask: Ask) -> None:
    for collective in spread(rows(ask("communication")), 3):
        ask_all(ask, ["collective", "collective?instance=2", "collective?instance=1&format=csv"], id=collective["id"])


def ask_comparisons(recorder: Recorder) -> None:
    """Compares each session with the next in the order of their names, and all of them side by side."""
    sessions = sorted(recorder.ask("sessions").get("sessions", []), key=lambda session: session["name"])
    ids = [session["id"] for session in sessions]
    variants = ["", "warmup=0&fail_above=5", "warmup=0&format=text", "warmup=1&format=markdown", "format=csv&warmup=0"]
    variants += [f"warmup=0&group={group}" for group in ("kernel", "scope", "category")]
    for baseline, session in pairwise(ids):
        ask_all(recorder.ask, [f"compare?{variant}" for variant in variants], baseline=baseline, session=session)
    tables = ["runs", "runs?pool=0&warmup=0&format=text", "runs?format=csv", "runs?format=markdown&tokens_per_step=8"]
    ask_all(recorder.ask, tables, sessions=";".join(ids))
    ask_all(recorder.ask, ["trend", "trend?format=csv", "trend?last=3&min_change=1"])
    ask_all(recorder.ask, ["scaling", "scaling?scaling=weak&format=text", "scaling?group=loss&format=csv"])
    for series in sorted({session["name"].rpartition("/")[0] for session in sessions} - {""}):
        recorder.ask("trend", series=series)


def ask_fleet(recorder: Recorder) -> None:
    """Asks the views that summaries can answer before any question has made the server load a host."""
    for session in recorder.ask("sessions").get("sessions", []):
        ask = partial(recorder.ask, session=session["id"])
        ask_all(ask, FROM_SUMMARIES)
        ask_collectives(ask)
        ask("timeline?hosts=first")
    ask_folder(recorder)


def ask_showcase(recorder: Recorder, questions: Sequence[tuple[str, str]]) -> None:
    for session, question in questions:
        takes_session = question.partition("?")[0] not in ("sessions", "runs", "trend", "scaling")
        recorder.ask(question, session=session if takes_session else None)
    for session in ("tpu", "dump"):
        ask_all(recorder.ask, MISTAKES, session=session)
    ask_all(recorder.ask, ["overview", "overview?session=nothing", "runs?sessions=nothing", "trend?series=nothing"])
    recorder.ask("graph", session="dump")  # Graphviz is slow, so only this graph is laid out.


def ask_command_line(recorder: Recorder, showcase: Path, fleet: Path) -> None:
    tpu, gpu, torch, run = (showcase / name for name in ("tpu", "gpu", "torch", "run"))
    recorder.run("--help")
    recorder.run("report", tpu)
    recorder.run("report", gpu, "--chip", "a100-sxm-80gb", "--peak", "hbm:1T", "host=worker-1")
    recorder.run("report", tpu, "--ceilings", showcase / "measured/summary.csv", "roof=measured")
    recorder.run("export", torch, "end_ns=3000000")
    recorder.run("query", "ops", gpu / "worker-0.xplane.pb", torch, "group=category", "format=csv")
    recorder.run("query", "power", torch, "--power", showcase / "logged/gpu.csv", "--power-start", "0")
    recorder.run("query", "trend", showcase / "series")
    recorder.run("compare", run, torch, "--warmup", "0", "--fail-above", "5%")
    recorder.run("compare", run, torch, gpu, "--format", "markdown")
    recorder.run("compare", gpu, gpu, "--format", "json")
    recorder.run("query", "overview", fleet, "--no-index")
    for _ in range(2):  # The first run writes the summaries and the second reads them.
        recorder.run("query", "overview", fleet)
    for mistake in (["report", showcase / "nothing"], ["query", "nothing", tpu], ["query"], ["compare", tpu], ["--x"]):
        recorder.run(*mistake)
