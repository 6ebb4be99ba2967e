"""Indexes: the same answers as from the files, and what happens when they are stale, damaged or half written."""

import gzip
import json
import os
import random
import subprocess
import time
import urllib.parse

import pytest
import zstandard
from support import SAMPLES, Space, wire
from support.fleet import Fleet
from support.riegeli import RiegeliFile
from support.showcase import QUESTIONS, SESSIONS

INDEXED_BYTES = 1 << 20
VIEWS = "overview events gaps kernels input memory_profile allocations counters modules power"
PLAIN_QUESTIONS = [
    ("timeline", {}),
    ("tile", {"level": 1, "index": 0}),
    *((view, params) for view in VIEWS.split() for params in ({}, {"start_ns": 1_000_000})),
]


def padded(name, content):
    """The same capture in a file that is large enough to get an index."""
    if name.endswith(".gz"):
        return gzip.compress(padded(name[:-3], gzip.decompress(content)), compresslevel=0)
    if name.endswith(".xplane.pb"):
        return content + b"\x7a\x80\x80\x40" + bytes(INDEXED_BYTES)  # an unknown field
    return content + b" " * INDEXED_BYTES if name.endswith(".trace.json") else content


def write_padded(folder, files):
    for name, content in files.items():
        wire.write_file(folder / name, padded(name, content))
    return folder


def write_indexes(query, logs, folder):
    """Returns the indexes. They are made to look long unused, so that reading one shows in its time."""
    done = query.run("index", logs, "--index-dir", folder / "ridgeline")
    assert done.returncode == 0, done.stderr
    indexes = sorted(folder.glob("ridgeline/*.index"))
    for index in indexes:
        os.utime(index, (time.time() - 86_400,) * 2)
    assert indexes
    return indexes


def was_read(index):
    return index.stat().st_mtime > time.time() - 3600


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def assert_same_answers(serve, query, logs, cache, questions):
    indexes = write_indexes(query, logs, cache)
    cold, kept = serve(logs, flags=["--no-index"]), serve(logs)
    for session in cold.get("sessions")["sessions"]:
        rows = cold.get("events", session=session["id"], derived=1, sort="-duration_ns", limit=400)["rows"]
        clicks = [("event", {"id": row["id"]}) for row in rows[:: len(rows) // 12 + 1]]
        for view, params in questions + clicks:
            wanted, got = (server.fetch(view, session=session["id"], **params) for server in (cold, kept))
            assert (got.status, got.body) == (wanted.status, wanted.body), (session["name"], view, params)
    assert all(map(was_read, indexes))
    cold.stop()
    kept.stop()


@pytest.mark.parametrize("session", ["tpu", "gpu", "torch", "fleet", "leak", "logged"])
def test_every_view_gives_the_same_bytes(serve, query, tmp_path, session):
    asked = [question.partition("?") for owner, question in QUESTIONS if owner == session]
    questions = [(view, dict(urllib.parse.parse_qsl(text))) for view, _, text in asked]
    questions = [question for question in questions if question[0] not in ("api", "sessions", "status")]
    logs = write_padded(tmp_path / "logs", SESSIONS[session](0))
    assert_same_answers(serve, query, logs, tmp_path, questions)


def test_samples_give_the_same_bytes(serve, query, sample, tmp_path):
    for name in SAMPLES:
        write_padded(tmp_path / "logs" / name, {file.name: file.read_bytes() for file in sample(name).iterdir()})
    assert_same_answers(serve, query, tmp_path / "logs", tmp_path, [*PLAIN_QUESTIONS[:4], ("export", {})])


def test_damaged_and_odd_files_give_the_same_bytes(serve, query, tmp_path):
    events = [{"ph": "X", "name": "late", "pid": 1, "tid": 1, "ts": ts, "dur": 2e6} for ts in (9, 3, 1e15)]
    events += [{"ph": ph, "name": "paired", "pid": 1, "tid": 2, "ts": 4, "args": {ph: 1}} for ph in "BE"]
    files = {"odd/a.trace.json": json.dumps({"traceEvents": events}).encode()}
    space = Fleet(hosts=1, steps=2).sized(1.5).space(0).encode()
    files["packed/a.xplane.pb.gz"] = gzip.compress(space, compresslevel=1)
    logs = write_padded(tmp_path / "logs", files)
    wire.write_file(logs / "cut/a.xplane.pb", space[: len(space) * 9 // 10])
    assert_same_answers(serve, query, logs, tmp_path, PLAIN_QUESTIONS)


@pytest.mark.parametrize("name", ["kineto-h100-qwen-memory", "jax-cpu-2host", "tpu-v6e-4chip-inference"])
def test_real_captures_give_the_same_bytes(serve, query, corpus, tmp_path, name):
    files = {file.name: file.read_bytes() for file in (corpus / name).rglob("*") if file.is_file()}
    assert_same_answers(serve, query, write_padded(tmp_path / "logs", files), tmp_path, PLAIN_QUESTIONS)


COMPRESSORS = {
    "host.xplane.pb.zst": zstandard.compress,
    "host.xplane.riegeli": lambda space: RiegeliFile().records(space, method=b"z", compress=zstandard.compress).content,
}


@pytest.mark.parametrize("name", COMPRESSORS)
def test_a_compressed_xspace_is_decompressed_only_where_it_is_read(serve, query, tmp_path, name):
    space = Fleet(hosts=1, steps=2).sized(0.5).space(0)
    line = space.plane("/host:other").line("main")
    line.event("noise", 0, 1, {"text": random.Random(0).randbytes(INDEXED_BYTES).hex()})
    for number in range(3000):
        line.event("bulk", 10 + number, 1, {"text": f"{number:08}" * 1000})
    path = wire.write_file(tmp_path / "logs" / name, bytes(COMPRESSORS[name](space.encode())))
    assert_same_answers(serve, query, path.parent, tmp_path, [*PLAIN_QUESTIONS[:4], ("roofline", {})])

    click = {"id": query("events", path, q="bulk", start_ns=2010, limit=1)["rows"][0]["id"]}
    assert "memory" in query.error("event", path, "--memory-limit=16M", "--no-index", **click)
    assert query.raw("event", path, "--memory-limit=16M", **click) == query.raw("event", path, "--no-index", **click)


@pytest.fixture(scope="module")
def two_hosts(tmp_path_factory):
    return Fleet(hosts=2, devices=1, steps=2, offsets={1: 5}).sized(1.2).write(tmp_path_factory.mktemp("two"))


def picture(query, logs, *flags):
    return query.raw("tile", logs, *flags, level=2, index=1)


@pytest.mark.parametrize("seed", range(12))
def test_a_damaged_index_changes_no_answer(query, two_hosts, tmp_path, seed):
    index, other = write_indexes(query, two_hosts, tmp_path)
    content, dice = index.read_bytes(), random.Random(seed)
    at = dice.randrange(48 if seed % 3 == 0 else len(content))
    flipped = content[:at] + bytes([content[at] ^ 1 << dice.randrange(8)]) + content[at + 1 :]
    index.write_bytes([flipped, content[:at], flipped, other.read_bytes()][seed % 4])
    os.utime(index, (time.time() - 86_400,) * 2)
    assert picture(query, two_hosts) == picture(query, two_hosts, "--no-index")
    assert (was_read(index), was_read(other)) == (False, True)


def test_a_killed_writer_leaves_no_partial_index(query, binary, two_hosts, tmp_path):
    wanted, dice = picture(query, two_hosts, "--no-index"), random.Random(1)
    began = time.monotonic()
    write_indexes(query, two_hosts, tmp_path)
    whole_s = time.monotonic() - began
    for _ in range(6):
        for blob in tmp_path.glob("ridgeline/*"):
            blob.unlink()
        writers = [subprocess.Popen([binary, "index", two_hosts], stdout=subprocess.DEVNULL) for _ in range(2)]
        time.sleep(whole_s * dice.uniform(0.5, 1.2))
        for writer in writers:
            writer.kill()
            writer.wait()
        left = list(tmp_path.glob("ridgeline/*.index"))
        for index in left:
            os.utime(index, (time.time() - 86_400,) * 2)
        assert picture(query, two_hosts) == wanted
        assert all(map(was_read, left))


def write_run(path, name):
    space = Space()
    line = space.plane("/host:CPU").line("main")
    for number in range(2000):
        line.event(name if number == 1000 else "a", number * 1000, 500)
    line.event("b", 3_000_000, 1)
    wire.write_file(path, padded(path.name, space.encode()))


def test_a_file_that_is_rewritten_at_its_size_and_time_is_read_again(serve, query, tmp_path):
    path = tmp_path / "logs/host.xplane.pb"
    write_run(path, "a")
    write_indexes(query, path, tmp_path)
    status = path.stat()
    write_run(path, "b")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert path.stat().st_size == status.st_size
    assert query("events", path, q="b")["total"] == 2


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_server_writes_the_index_and_replaces_a_damaged_one(serve, two_hosts, tmp_path):
    def sizes():
        return [index.stat().st_size for index in tmp_path.glob("ridgeline/*.index")]

    for _ in range(2):
        server = serve(two_hosts)
        server.get("timeline")
        wait_for(lambda: len(sizes()) == 2 and min(sizes()) > 100)
        server.stop()
        os.truncate(next(tmp_path.glob("ridgeline/*.index")), 100)


def test_a_cache_that_cannot_be_written_changes_no_answer(serve, query, two_hosts, tmp_path):
    (tmp_path / "ridgeline").touch()
    server = serve(two_hosts)
    assert server.get("tile", level=2, index=1) == json.loads(picture(query, two_hosts, "--no-index"))
    assert query.run("index", two_hosts).returncode == 1


def test_a_search_finds_the_same_before_and_after_the_lanes_know_their_labels(serve, tmp_path):
    write_run(tmp_path / "logs/host.xplane.pb", "rare")
    server = serve(tmp_path / "logs")
    for _ in range(2):
        assert [server.get("events", q=text)["total"] for text in ("rare", "b", "absent")] == [1, 1, 0]
        assert server.get("events", q="a", start_ns=1_500_000, end_ns=1_510_000)["total"] == 10
        server.get("timeline")
