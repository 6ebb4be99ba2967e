"""Past a limit, a file is refused with the limit's name. Below it, the file is read."""

import gzip

import pytest
from fuzz.extremes import extreme_space, extreme_trace
from fuzz.helpers import details, flaws, probe, save, spans, zstd

MIB = 1 << 20
HEAD = b'{"traceEvents": [{"ph": "X", "name": "first", "ts": 0, "dur": 1},\n'


def nested(levels: int) -> bytes:
    """An event counts as one level, and its arguments as another."""
    value = b"[" * (levels - 2) + b"]" * (levels - 2)
    return HEAD + b'{"ph": "i", "name": "deep", "ts": 1, "args": {"a": ' + value + b"}}]}"


def test_nesting(query, tmp_path):
    assert str(details(query, save(tmp_path, nested(128)), "deep")["args"]["a"]).count("[") == 126
    message = query.error("timeline", save(tmp_path, nested(129)))
    assert f"limit of 128 levels, at byte {len(HEAD)}" in message


@pytest.mark.parametrize(
    "endless",
    [b'{"args": ' + b"[" * MIB, b'{"a":' * MIB, b'], "a": ' + b"[" * MIB, b'], "a": [' + b"0," * 3 * MIB + b"[" * MIB],
    ids=["arrays", "objects", "header", "huge header"],
)
def test_nesting_without_end(query, tmp_path, endless):
    assert "limit of 128 levels" in query.error("timeline", save(tmp_path, HEAD + endless))


@pytest.mark.parametrize("pack", [bytes, lambda text: gzip.compress(text, 1)], ids=["plain", "gzip"])
def test_the_length_of_a_string(query, tmp_path, pack):
    def with_string(size: int):
        return save(
            tmp_path, pack(HEAD + b'{"ph": "i", "name": "long", "ts": 1, "args": {"a": "%s"}}]}' % (b"x" * size))
        )

    assert [name for name, _, _ in spans(query, with_string(31 * MIB))] == ["first", "long"]
    assert f"byte {len(HEAD)} is longer than the limit of 32 MiB" in query.error("timeline", with_string(32 * MIB))


def test_an_event_that_broke_off_in_an_array_is_damage_and_not_too_long(query, tmp_path):
    event = b'{"ph": "i", "name": "later", "ts": 1, "args": {"a": "%s"}},\n' % (b"x" * 1000)
    path = save(tmp_path, HEAD + b'{"ph": "X", "args": {"dims": [' + event * 34_000 + b"{}]}")
    assert (query("timeline", path)["event_count"], flaws(query, path)) == (34_001, {"damaged": 1})


@pytest.mark.parametrize(
    ("head", "filling"),
    [(HEAD, b" "), (HEAD, b"\0"), (HEAD, b"{},"), (HEAD + b'], "text": "', b"x"), (b"\x0a\x02\x08\x01", b"\0")],
    ids=["spaces", "zeros", "empty events", "a header string", "xspace"],
)
@pytest.mark.parametrize("pack", [gzip.compress, zstd])
def test_a_file_that_inflates_without_end(serve, tmp_path, pack, head, filling):
    """About 8 GiB is refused for its size, by a server that has far less memory."""
    path = save(tmp_path, pack(head) + pack(filling * (4 * MIB // len(filling))) * 2048, "bomb.trace.json")
    error = serve(path, flags=["--memory-limit", "1G"]).fetch("timeline").json()["error"]
    assert error["code"] == "limit"
    assert "128 MiB plus 250 times its compressed size" in error["message"]


def test_the_window_of_zstd(query, tmp_path):
    assert len(spans(query, save(tmp_path, zstd(HEAD + b"]}", "--long=27")))) == 1
    path = save(tmp_path, zstd(HEAD + b" " * 300_000) + zstd(b"]}", "--long=28"))
    assert "window is over the limit of 128 MiB" in query.error("timeline", path)


@pytest.mark.parametrize("make", [extreme_trace, extreme_space])
def test_absurd_times_and_numbers_break_no_view(query, tmp_path, make):
    paths = [save(tmp_path, make(seed), str(seed)) for seed in range(150)]
    assert probe("replay", *paths) == []
    assert sum("far_outliers" in flaws(query, path) for path in paths[:20]) > 3
