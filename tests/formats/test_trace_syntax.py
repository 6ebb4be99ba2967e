"""Traces as they really come: saved another way, malformed, spliced or cut."""

import gzip
import json
import random
import zlib
from pathlib import Path

import pytest
from fuzz.helpers import details, flaws, probe, save, spans, zstd
from fuzz.seeds import chrome, seeds, write_seeds
from support.samples import pytorch_gpu


def event(name: bytes, ts: int, more: bytes = b"") -> bytes:
    return b'{"ph": "X", "name": "%s", "pid": 1, "tid": 1, "ts": %d, "dur": 1%s}' % (name, ts, more)


FIRST, LAST = event(b"first", 0), event(b"last", 9)
BOTH = FIRST + b",\n" + LAST
WHOLE = b'{"traceEvents": [' + BOTH + b"]}"
BOTH_SPANS = [("first", 0, 1000), ("last", 9000, 1000)]


def between(middle: bytes) -> bytes:
    return b'{"traceEvents": [' + FIRST + b",\n" + middle + b",\n" + LAST + b"]}"


ALLOWED = {
    "a bare array": b"[" + BOTH + b"]",
    "no closing bracket": b"[" + BOTH,
    "a trailing comma and no bracket": b"[" + BOTH + b",\n",
    "a trailing comma": b'{"traceEvents": [' + BOTH + b",]}",
    "a final empty object": b'{"traceEvents": [' + BOTH + b",{}]}",
    "an event to a line": FIRST + b"\n" + LAST + b"\n",
    "a byte-order mark": b"\xef\xbb\xbf" + WHOLE,
    "CRLF": WHOLE.replace(b"\n", b"\r\n") + b"\r\n",
    "gzip members": gzip.compress(WHOLE[:40]) + gzip.compress(b"") + gzip.compress(WHOLE[40:]),
    "gzip padded with zeros": gzip.compress(WHOLE) + bytes(500),
    "events in another member": WHOLE[:-1] + b', "backup": [' + event(b"not an event", 5) + b"]}",
}


@pytest.mark.parametrize("form", ALLOWED)
def test_what_the_format_allows_is_clean(query, tmp_path, form):
    path = save(tmp_path, ALLOWED[form])
    assert (spans(query, path), flaws(query, path)) == (BOTH_SPANS, {})


def test_zstd_frames(query, tmp_path):
    path = save(tmp_path, b"\x50\x2a\x4d\x18\x02\0\0\0hi" + zstd(WHOLE[:40]) + zstd(WHOLE[40:]))
    assert (spans(query, path), flaws(query, path)) == (BOTH_SPANS, {})


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_huge_members_are_skipped(query, tmp_path, pack):
    text, samples = b'"' + b'\\"]},\\\\' * 800_000 + b'"', b"[" + (event(b"not an event", 5) + b",") * 70_000 + b"0]"
    path = save(tmp_path, pack(b'{"traceEvents": [%s], "text": %s, "samples": %s, "n": 1}' % (BOTH, text, samples)))
    assert (spans(query, path), flaws(query, path)) == (BOTH_SPANS, {})


@pytest.mark.parametrize(
    ("raw", "name"),
    [
        (b'<string>(1): print("a", "b")', '<string>(1): print("a", "b")'),
        (b'ends in a quote"', 'ends in a quote"'),
        (b'd = {"key": "value"} here', 'd = {"key": "value"} here'),
        (b"two\nlines\tand a tab \\u00e9", "two\nlines\tand a tab é"),
        (b"pkg\\cuda\\utils.py", "pkg\\cuda\\utils.py"),
        (b"pkg\\cuda\\tensor.py", "pkg\\cuda\\tensor.py"),
        (b"C:\\temp\\", "C:\\temp\\"),
        (b"a\x00b\x01c", "a\ufffdb\x01c"),
        (b"a\xffb", "a\ufffdb"),
    ],
)
def test_a_malformed_name_is_repaired(query, tmp_path, raw, name):
    path = save(tmp_path, between(event(raw, 5, b', "args": {"n": 1}')))
    assert spans(query, path) == [BOTH_SPANS[0], (name, 5000, 1000), BOTH_SPANS[1]]
    assert flaws(query, path) == {"repaired": 1}
    assert details(query, path, name)["args"] == {"n": 1}


def test_escapes_are_decoded(query, tmp_path):
    path = save(tmp_path, between(event(rb"\u00e9\u4e2d\ud83d\ude00\ud83d \"\\\/\t", 5)))
    assert (spans(query, path)[1][0], flaws(query, path)) == ('é中😀\ufffd "\\/\t', {})


def test_malformed_values_are_repaired(query, tmp_path):
    arguments = b', "args": {"a": NaN, "b": -inf, "c": , "d": [1, nan,], "e": 007, "f": }'
    path = save(tmp_path, between(event(b"odd", 5, arguments)))
    assert details(query, path, "odd")["args"] == {
        "a": "NaN",
        "b": "-inf",
        "c": None,
        "d": [1, "nan"],
        "e": "007",
        "f": None,
    }
    assert flaws(query, path) == {"repaired": 1}


def test_a_malformed_header_is_repaired(query, tmp_path):
    path = save(tmp_path, b'{"traceName": "C:\\logs\\a.json", "unset": ,' + WHOLE[1:])
    assert (spans(query, path), flaws(query, path)) == (BOTH_SPANS, {"repaired": 2})


@pytest.mark.parametrize(
    "junk", [b"garbage", bytes(5000), b"[1, 2]", b'{"ph" "X"}', b'{"schemaVersion": 1, "traceEvents": [0']
)
def test_damage_is_skipped_and_measured(query, tmp_path, junk):
    content = between(junk)
    path = save(tmp_path, content)
    assert spans(query, path) == BOTH_SPANS
    timeline = query("timeline", path)
    (damage,) = timeline["diagnostics"]
    assert (timeline["partial"], damage["code"]) == (True, "damaged")
    assert damage["offsets"] == [content.index(FIRST) + len(FIRST) + 2]
    assert f" {len(junk) + 2} bytes" in damage["message"]


def test_a_second_writer_may_start_at_any_byte_of_an_event(query, tmp_path):
    broken = event(b"broken", 5, b', "args": {"dims": [[1]], "type": "f"}')
    paths = [
        save(tmp_path, between(broken[:size] + event(b"spliced", 7)), f"{size}.json") for size in range(1, len(broken))
    ]
    for path in paths:
        assert [name for name, _, _ in spans(query, path)] == ["first", "spliced", "last"], path.read_bytes()


def test_a_second_trace_after_the_first(query, tmp_path):
    path = save(tmp_path, WHOLE + b'{"traceEvents": [' + event(b"again", 20) + b"]}")
    assert (len(spans(query, path)), flaws(query, path)) == (3, {"damaged": 1})


def test_damaged_compression_is_said(query, tmp_path):
    packed = bytearray(gzip.compress(WHOLE))
    packed[-6] ^= 1
    path = save(tmp_path, bytes(packed))
    assert (spans(query, path), flaws(query, path)) == (BOTH_SPANS, {"damaged": 1})


def test_a_trace_without_a_whole_event_is_an_error(query, tmp_path):
    assert "cut short before its first whole event" in query.error("timeline", save(tmp_path, WHOLE[:40]))
    assert "no event is whole" in query.error("timeline", save(tmp_path, b'{"traceEvents": [oops]}'))
    assert query("timeline", save(tmp_path, b'{"traceEvents": []}'))["event_count"] == 0


def reverse_keys(value):
    if isinstance(value, dict):
        return {key: reverse_keys(value[key]) for key in reversed(value)}
    return [reverse_keys(item) for item in value] if isinstance(value, list) else value


SAVED = {
    "indented": lambda trace: json.dumps(trace, indent=4, ensure_ascii=False).encode(),
    "tabs, CRLF and a mark": lambda trace: json.dumps(trace, indent="\t").replace("\n", "\r\n").encode("utf-8-sig"),
    "compact, accents escaped": lambda trace: json.dumps(trace, separators=(",", ":")).encode(),
    "spaces everywhere": lambda trace: json.dumps(trace, separators=(" , ", " : ")).encode(),
    "keys sorted": lambda trace: json.dumps(trace, sort_keys=True).encode(),
    "keys reversed": lambda trace: json.dumps(reverse_keys(trace)).encode(),
    "gzip": lambda trace: gzip.compress(json.dumps(trace).encode()),
    "zstd": lambda trace: zstd(json.dumps(trace).encode()),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_trace_saved_another_way_gives_the_same_result(query, tmp_path, way):
    trace = pytorch_gpu(steps=4)
    trace.annotation("étape 中", 1000, 10, tid="fil à part")
    trace.events += chrome().events
    for entry in trace.events:  # so that a float holds every time exactly
        entry["ts"] = str(entry["ts"])
    original = save(tmp_path / "original", trace.encode())
    other = save(tmp_path / "other", SAVED[way](json.loads(trace.encode())))
    assert query("timeline", other)["tracks"] == query("timeline", original)["tracks"]
    for view in ("events", "ops", "kernels", "steps"):
        assert query(view, other, limit=1000) == query(view, original, limit=1000)
    for name in ("aten::mm", "outer"):
        assert details(query, other, name) == details(query, original, name)


EVENTS = [
    event(b'n\\u00e9 \\"%d\\"}' % n, n, b', "args": {"list": [{"ph": "X"}, -1.5e3, true], "s": "]}"}') for n in range(6)
]
OBJECT = b'\xef\xbb\xbf{"schemaVersion": 1, "traceEvents": [\n' + b",\n".join(EVENTS) + b'\n], "traceName": "t"}'


def whole_events(text: bytes) -> int:
    return sum(entry in text for entry in EVENTS)


def cuts(folder: Path, content: bytes) -> list[tuple[int, str]]:
    return [(int(line.split()[0]), line.split()[1]) for line in probe("cuts", save(folder, content))]


def test_an_object_cut_at_every_byte(tmp_path):
    found = cuts(tmp_path, OBJECT)
    assert [count for count, _ in found] == [whole_events(OBJECT[:size]) for size in range(len(OBJECT) + 1)]
    assert {state for count, state in found[:-1] if count} == {"partial"}
    assert {state for count, state in found if not count} <= {"corrupt", "not_a_profile"}
    assert found[-1] == (len(EVENTS), "whole")


def test_a_bare_array_cut_at_every_byte(tmp_path):
    content = b"[" + b",\n".join(EVENTS) + b"]"
    for size, (count, state) in enumerate(cuts(tmp_path, content)):
        assert count == whole_events(content[:size])
        between_events = content[:size].rstrip(b",\n").endswith(tuple(EVENTS)) or size == len(content)
        assert not count or state == ("whole" if between_events else "partial")


@pytest.mark.parametrize("level", [0, 9])
def test_gzip_cut_at_every_byte(tmp_path, level):
    packed = gzip.compress(OBJECT, level)
    found = cuts(tmp_path, packed)
    texts = [zlib.decompressobj(31).decompress(packed[:size]) for size in range(len(packed) + 1)]
    assert [count for count, _ in found] == list(map(whole_events, texts))
    assert [state for _, state in found].index("whole") == len(packed)


def test_zstd_cut_at_every_byte(tmp_path):
    """A block of zstd can be read only whole, so the events that count are those in whole frames."""
    frames = [zstd(OBJECT[at : at + 200]) for at in range(0, len(OBJECT), 200)]
    found, size = cuts(tmp_path, b"".join(frames)), 0
    for n, frame in enumerate(frames):
        for count, state in found[size : size + len(frame)]:
            assert whole_events(OBJECT[: n * 200]) <= count <= whole_events(OBJECT[: n * 200 + 200])
            assert state != "whole"
        size += len(frame)
    assert found[size:] == [(len(EVENTS), "whole")]


def mangle(content: bytes, dice: random.Random) -> bytes:
    for _ in range(dice.randrange(4)):
        at, source = dice.randrange(len(content)), dice.randrange(len(content))
        added = dice.choice([b"", b'"', b"\\", b"{", b"]", b"}", content[source : source + 90]])
        content = content[:at] + added + content[at + dice.choice([0, 1, 40]) :]
    return content


@pytest.mark.parametrize("seed", range(12))
def test_the_result_does_not_depend_on_how_the_text_is_divided(tmp_path, seed):
    content = mangle(seeds()["trace/chrome" if seed % 2 else "trace/damaged"], random.Random(seed))
    sizes = [0, 1, 7, 16, 61, 100, 257, 1000]
    digests = probe("hashes", save(tmp_path, content), *sizes)
    digests += probe("hashes", save(tmp_path, gzip.compress(content)), *sizes)
    assert digests == digests[:1] * 2 * len(sizes)
    assert probe("hashes", save(tmp_path, WHOLE), 0) != digests[:1]


def test_the_seeds_and_the_finds_of_the_fuzzers(tmp_path):
    finds = sorted(Path(__file__).parents[1].glob("fuzz/finds/*"))
    assert probe("replay", *write_seeds(tmp_path), *finds) == []
