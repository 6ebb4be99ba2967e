"""Summaries: the same answers as from the files, and what happens when they are stale, damaged or hostile."""

import collections
import ctypes
import json
import os
import random
import shutil
import struct
import time

import pytest
import zstandard
from fuzz.extremes import extreme_space, extreme_trace
from fuzz.helpers import save
from support import SAMPLES, Instruction, Program, Space
from support.fleet import MS, Fleet, host_name

QUESTIONS = [
    ("overview", {}),
    ("steps", {}),
    ("ops", {"limit": 100_000}),
    ("ops", {"group": "source", "side": "host"}),
    ("op_profile", {}),
    ("roofline", {"limit": 100_000}),
    ("communication", {}),
    ("hosts", {}),
    ("heat_map", {}),
]
HOSTS = 17
HEADER, SECTION = struct.Struct("=8s4Q"), struct.Struct("=5Q")


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    run = Fleet(hosts=HOSTS, devices=2, steps=4, layers=3, offsets={3: 2 * MS}, slow_input={11: 4 * MS})
    return run.write(tmp_path_factory.mktemp("fleet"))


def index(query, *arguments, status=0):
    done = query.run("index", *arguments)
    assert done.returncode == status, done.stderr
    return json.loads(done.stdout)


def files_of(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def assert_same_answers(serve, path, folder, questions=QUESTIONS):
    direct, summarized = serve(path, flags=["--no-index"]), serve(path, flags=["--index-dir", folder])
    for session in direct.get("sessions")["sessions"]:
        for view, params in questions:
            wanted, got = (server.fetch(view, session=session["id"], **params) for server in (direct, summarized))
            assert (got.status, got.body) == (200, wanted.body), (session["name"], view, params)
    direct.stop()
    summarized.stop()


def test_samples_give_the_same_bytes(serve, sample, tmp_path):
    for name in SAMPLES:
        shutil.copytree(sample(name), tmp_path / "logs" / name)
    assert_same_answers(serve, tmp_path / "logs", tmp_path / "index")
    assert len(files_of(tmp_path / "index")) == sum(len(list(sample(name).iterdir())) for name in SAMPLES)


@pytest.mark.parametrize(
    "name",
    ["kineto-v100-dlrm-8rank-nccl", "jax-cpu-2host", "tpu-v6e-4chip-inference", "kineto-h100-qwen-memory"],
)
def test_real_captures_give_the_same_bytes(serve, corpus, tmp_path, name):
    assert_same_answers(serve, corpus / name, tmp_path)
    assert files_of(tmp_path)


def test_a_fleet_gives_the_same_bytes_in_any_scope(serve, fleet, tmp_path):
    scopes = [{}, {"host": host_name(11)}, {"device": "/device:TPU:1"}, {"start_ns": 9 * MS, "end_ns": 30 * MS}]
    questions = [(view, params | scope) for view, params in QUESTIONS for scope in scopes]
    questions += [("overview", {"clocks": "file", "chip": "tpu-v4"}), ("report", {})]
    questions += [("timeline", {"hosts": hosts}) for hosts in ("first", "3,11")]
    questions += [("power", {"host": host_name(3)}), ("utilization", {"host": host_name(3)})]
    questions += [("kernels", {"host": host_name(3)}), ("gaps", {}), ("event", {"id": "3-2-5"})]
    questions += [("tile", {"level": 1, "index": 1, "tracks": "3-2,16-2"})]
    assert_same_answers(serve, fleet, tmp_path, questions)


def test_throttling_in_a_capture_is_found_from_its_summary(query, tmp_path):
    space = Space()
    plane = space.plane("/device:TPU:0")
    plane.line("XLA Ops").event("fusion", 0, 1000 * MS)
    line = plane.line("HBM FW Throttle(%)")
    for start, value in ((0, 0.0), (800 * MS, 12.0)):
        line.event("HBM FW Throttle(%)", start, stats={"performance_counter_id": 5, "reading": value})
    path = space.write(tmp_path / "host.xplane.pb")
    answer = query.raw("overview", path, "--index-dir", tmp_path / "index")
    assert b"throttled for 20%" in answer and answer == query.raw("overview", path)
    assert files_of(tmp_path / "index")


def test_binned_percentiles_are_near_the_exact_ones(query, fleet):
    answer = query("ops", fleet)
    assert any("within 0.4%" in note for note in answer["notes"])
    for row in answer["rows"]:
        exact = query("op", fleet, op=row["name"])
        assert (row["count"], row["mean_ns"]) == (exact["count"], exact["mean_ns"])
        assert [row["p50_ns"], row["p99_ns"]] == pytest.approx([exact["p50_ns"], exact["p99_ns"]], rel=0.004)
        assert row["lost_ns"] == pytest.approx(exact["lost_ns"], rel=1e-9, abs=0.002)


def test_a_small_session_leaves_the_cache_alone(query, sample, fleet, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    query("overview", sample("jax-gpu-2host"))
    query("overview", fleet, "--no-index")
    assert not (tmp_path / "home").exists()
    query("overview", fleet)
    assert index(query, fleet)["fresh"] == len(files_of(tmp_path / "home/ridgeline")) == HOSTS
    assert (tmp_path / "home/ridgeline").stat().st_mode & 0o077 == 0


def test_the_cache_loses_what_is_long_unused_or_too_much(query, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    cache, now = tmp_path / "ridgeline", time.time()

    def age(path, days):
        os.utime(path, (now - days * 86_400,) * 2)

    def plant(name, days, size=1):
        (cache / name).touch()
        os.truncate(cache / name, size)
        age(cache / name, days)
        return name

    def index_another(*flags):
        logs = tmp_path / f"logs-{len(list(tmp_path.iterdir()))}"
        before = set(os.listdir(cache))
        assert index(query, Fleet(hosts=1, steps=1).write(logs), *flags)["written"] == 1
        return before - set(os.listdir(cache))

    used = Fleet(hosts=1, steps=1).write(tmp_path / "used")
    index(query, used)
    age(next(cache.iterdir()), 90)
    query("overview", used)
    for name in ("notes.txt", "0.summary", f"{0:016}.summary.old"):
        plant(name, 90)
    plant(f"{1:016}.summary.{0:016}.part", 0.1)
    month = plant(f"{2:016}.summary", 29)
    stale = {plant(f"{3:016}.summary", 31), plant(f"{4:016}.summary.{0:016}.part", 2)}
    assert index_another("--index-dir", cache) == set()
    assert index_another() == stale

    plant(f"{5:016}.summary", 2, 600 << 20)
    surplus = {month, plant(f"{6:016}.summary", 3, 600 << 20)}
    assert index_another() == surplus
    plant(f"{7:016}.summary", 0.5, 2 << 30)
    assert index_another() == {f"{5:016}.summary"}
    plant(f"{8:016}.index", 0.01, 3 << 30)
    older = plant(f"{9:016}.index", 0.02, 2 << 30)
    assert index_another() == {older}


def test_a_change_that_keeps_the_size_the_time_and_the_ends_is_seen(query, tmp_path):
    logs = Fleet(hosts=16, devices=1, steps=2, ops_per_layer=40).write(tmp_path / "logs")
    before = query.raw("overview", logs)
    for file in logs.iterdir():
        content, status = file.read_bytes(), file.stat()
        file.write_bytes(content[:4096] + bytes(len(content) - 8192) + content[-4096:])
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert query.raw("overview", logs) == query.raw("overview", logs, "--no-index") != before


def test_a_fleet_needs_memory_for_only_a_few_hosts(query, tmp_path, is_sanitized):
    logs = Fleet(hosts=48, devices=1, steps=4).sized(0.5).write(tmp_path / "logs")
    assert is_sanitized or "memory" in query.error("overview", logs, "--no-index", "--memory-limit=12M")
    assert len(query("overview", logs, "--memory-limit=12M")["devices"]) == 48
    assert len(query("overview", logs, "--memory-limit=12M", start_ns=MS)["devices"]) == 48
    assert {track["host"] for track in query("timeline", logs, "--memory-limit=12M", hosts=40)["tracks"]} == {
        host_name(40)
    }


def test_the_pages_list_a_fleets_hosts_without_loading_any(query, sample, fleet):
    answer = query("timeline", fleet, hosts="auto")
    assert [host["shown"] for host in answer["hosts"]] == [False] * HOSTS
    assert [track["id"] for track in answer["tracks"]] == [host["track"] for host in answer["hosts"]]
    assert "unavailable" not in answer
    small = sample("jax-gpu-2host")
    assert query("timeline", small, hosts="auto") == query("timeline", small)


def kinds_of(folder):
    return collections.Counter(file.suffix for file in folder.iterdir())


def test_the_timeline_waits_only_for_previews(query, fleet, tmp_path):
    questions = [("timeline", {"hosts": "auto"}), ("timeline", {"hosts": 3}), ("events", {"q": "all-reduce"})]
    questions += [("tile", {"level": 1, "index": 1, "tracks": "3-h,3-2"}), ("event", {"id": "3-2-5"})]

    def ask(*flags):
        return [query.raw(view, fleet, *flags, **params) for view, params in questions]

    cold = ask("--index-dir", tmp_path)
    assert kinds_of(tmp_path) == {".preview": HOSTS}
    assert json.loads(cold[0])["hosts"][3]["clock_offset_ns"] == pytest.approx(-2e6, rel=0.05)
    written = {file: file.stat().st_mtime_ns for file in tmp_path.iterdir()}
    assert ask("--index-dir", tmp_path) == cold
    assert {file: file.stat().st_mtime_ns for file in tmp_path.iterdir()} == written
    for file in sorted(written)[::2]:
        file.write_bytes(file.read_bytes()[:-1] + b"?")
    assert ask("--index-dir", tmp_path) == cold

    assert query.raw("hosts", fleet, "--index-dir", tmp_path) == query.raw("hosts", fleet, "--no-index")
    assert kinds_of(tmp_path) == {".preview": HOSTS, ".summary": HOSTS}
    assert ask("--index-dir", tmp_path) == cold


def test_a_server_finishes_previews_when_requests_pause(serve, query, fleet, tmp_path):
    server = serve(fleet, flags=["--index-dir", tmp_path])
    first = server.get("timeline", hosts="auto")
    deadline = time.monotonic() + 60
    while kinds_of(tmp_path)[".summary"] < HOSTS:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert server.get("timeline", hosts="auto") == first
    assert server.get("communication") == query("communication", fleet, "--no-index")


def test_a_view_that_follows_previews_gets_whole_summaries_without_a_cache(serve, query, fleet, tmp_path):
    (tmp_path / "file").touch()
    server = serve(fleet, flags=["--index-dir", tmp_path / "file/index"])
    first = server.get("timeline", hosts="auto")
    assert server.get("communication") == query("communication", fleet, "--no-index")
    assert server.get("timeline", hosts="auto") == first


def test_a_host_that_is_slow_to_load_is_summarized_at_once(query, fleet, tmp_path):
    (tmp_path / "logs").mkdir()
    for file in fleet.iterdir():
        (tmp_path / f"logs/{file.name}.zst").write_bytes(zstandard.compress(file.read_bytes()))
    query("timeline", tmp_path / "logs", "--index-dir", tmp_path / "index")
    assert kinds_of(tmp_path / "index") == {".summary": HOSTS}


def test_hosts_share_a_program_only_if_its_bytes_are_the_same(query, tmp_path):
    for number in range(16):
        space = Space(host_name(number))
        op = Instruction("add.1", "add", stack=[("model.py", "f", 1 if number < 11 else 2)])
        space.add_program(Program("jit_step", 7).computation("main", op))
        stats = {"hlo_op": "add.1", "hlo_module": "jit_step", "program_id": 7}
        space.plane("/host:CPU").line("tf_XLAEigen/1").event("add.1", 0, MS, stats)
        space.write(tmp_path / f"logs/{host_name(number)}.xplane.pb")
    rows = query("ops", tmp_path / "logs", "--index-dir", tmp_path / "index", group="source")["rows"]
    assert {row["name"]: row["count"] for row in rows} == {"model.py:1": 11, "model.py:2": 5}


def test_shards_cover_every_host_once_and_write_the_same_files(query, fleet, tmp_path):
    assert index(query, fleet, "--index-dir", tmp_path / "whole")["written"] == HOSTS
    shards = [index(query, fleet, "--index-dir", tmp_path / "parts", f"--shard={shard}/3") for shard in range(3)]
    assert [(shard["written"], shard["fresh"]) for shard in shards] == [(6, 0), (6, 0), (5, 0)]
    assert files_of(tmp_path / "parts") == files_of(tmp_path / "whole")


def test_a_stale_summary_is_rebuilt(query, tmp_path):
    logs, folder = Fleet(hosts=2, steps=2).write(tmp_path / "logs"), tmp_path / "index"
    index(query, logs, "--index-dir", folder)
    Fleet(hosts=1, steps=3).write(logs)
    assert query("overview", logs, "--index-dir", folder)["steps"]["count"] == 3
    assert index(query, logs, "--index-dir", folder)["fresh"] == len(files_of(folder)) == 2


def test_damaged_summaries_are_rebuilt(query, fleet, tmp_path):
    wanted = query.raw("overview", fleet, "--index-dir", tmp_path)
    good, dice = files_of(tmp_path), random.Random(0)
    for number, (name, content) in enumerate(sorted(good.items())):
        at = dice.randrange(64 if number % 2 else len(content))
        flipped = content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]
        other = next(each for each in good.values() if each != content)
        (tmp_path / name).write_bytes([flipped, content[:at], content + b"\0", b"", other][number % 5])
    assert query.raw("overview", fleet, "--index-dir", tmp_path) == wanted
    assert files_of(tmp_path) == good


def test_a_server_survives_the_loss_of_its_summaries(serve, fleet, tmp_path):
    server = serve(fleet, flags=["--index-dir", tmp_path / "index"])
    assert server.get("status")["state"] == "unloaded"
    wanted = server.get("overview")
    assert server.get("status")["state"] == "ready"
    shutil.rmtree(tmp_path / "index")
    assert [server.get("overview"), server.get("overview")] == [wanted, wanted]
    assert len(files_of(tmp_path / "index")) == HOSTS


def test_a_folder_that_cannot_be_written(query, fleet, tmp_path):
    (tmp_path / "file").touch()
    folder = tmp_path / "file/index"
    done = query.attempt("overview", fleet, "--index-dir", folder)
    assert done.stdout == query.raw("overview", fleet)
    assert b"kept only in memory" in done.stderr
    assert "cannot be written" in index(query, fleet, "--index-dir", folder, status=1)["failed"][0]["message"]


def test_a_damaged_host_is_listed_and_the_rest_go_on(query, serve, fleet, tmp_path):
    logs = shutil.copytree(fleet, tmp_path / "logs")
    (logs / "broken.trace.json.gz").write_bytes(b"\x1f\x8b\x08\x00" + bytes(40))
    cut = logs / f"{host_name(5)}.xplane.pb"
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size * 3 // 4])
    assert_same_answers(serve, logs, tmp_path / "index")
    assert "cut_short" in {each["code"] for each in query("overview", logs)["diagnostics"]}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["index"], "PATH is missing"),
        (["index", ".", "--shard=3/3"], "--shard takes"),
        (["index", ".", "--shard=1"], "--shard takes"),
        (["report", ".", "--shard=0/2"], "only for `ridgeline index`"),
        (["index", ".", "--no-index"], "--no-index"),
        (["index", ".", "--ray=auto"], "--index-dir"),
        (["index", ".", "--index-dir=gs://bucket"], "takes a folder"),
    ],
)
def test_wrong_usage(query, arguments, message):
    done = query.run(*arguments)
    assert done.returncode == 2 and message in done.stderr.decode()


def test_ray_says_what_it_lacks(query, fleet, tmp_path, monkeypatch):
    monkeypatch.setenv("RIDGELINE_PYTHON", str(tmp_path / "python"))
    done = query.run("index", fleet, "--ray=auto", "--index-dir", tmp_path)
    assert done.returncode == 1 and b"--ray needs Python" in done.stderr


def checksum(content):
    xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    xxh3.restype, xxh3.argtypes = ctypes.c_uint64, [ctypes.c_char_p, ctypes.c_size_t]
    return xxh3(content, len(content))


def forge(summary, change):
    """The summary with change(content) for each digest, and with checksums that hold."""
    magic, _, version, source, count = HEADER.unpack_from(summary)
    rows, frames, offset = b"", b"", HEADER.size + count * SECTION.size
    for name, start, size, _, _ in SECTION.iter_unpack(summary[HEADER.size : offset]):
        plain = change(zstandard.decompress(summary[start : start + size]))
        frame = zstandard.compress(plain, 1)
        rows += SECTION.pack(name, offset + len(frames), len(frame), len(plain), checksum(frame))
        frames += frame
    rest = struct.pack("=3Q", version, source, count) + rows
    return magic + struct.pack("=Q", checksum(rest)) + rest + frames


def mangle(dice, plain):
    """Mostly one number for another, which leaves the rest readable."""
    if dice.random() < 0.7 or not plain:
        return plain
    start = end = dice.randrange(len(plain))
    while start and plain[start - 1] >= 0x80:
        start -= 1
    while end < len(plain) - 1 and plain[end] >= 0x80:
        end += 1
    number = dice.choice([0, 1, 2, dice.getrandbits(dice.randrange(1, 65)), 2**62, 2**63 - 2, 2**64 - 1, 0xF07F])
    groups = [number >> shift & 0x7F for shift in range(0, max(number.bit_length(), 1), 7)]
    return plain[:start] + bytes([group | 0x80 for group in groups[:-1]] + groups[-1:]) + plain[end + 1 :]


@pytest.mark.parametrize("name", ["jax-gpu-2host", "pytorch-gpu-2rank", "fleet"])
def test_forged_summaries_do_no_harm(query, serve, sample, fleet, tmp_path, name):
    logs = fleet if name == "fleet" else sample(name)
    index(query, logs, "--index-dir", tmp_path)
    good, dice = files_of(tmp_path), random.Random(name)
    for file, content in good.items():
        (tmp_path / file).write_bytes(forge(content, lambda plain: plain))
    assert index(query, logs, "--index-dir", tmp_path)["written"] == 0
    for _ in range(int(os.environ.get("RIDGELINE_FORGERIES", "4"))):
        for file, content in good.items():
            (tmp_path / file).write_bytes(forge(content, lambda plain: mangle(dice, plain)))
        server = serve(logs, flags=["--index-dir", tmp_path])
        for view, params in QUESTIONS:
            assert server.fetch(view, **params).json()
        assert server.get("trend", session=None)["rows"]
        server.stop()


@pytest.mark.parametrize("make", [extreme_trace, extreme_space])
def test_absurd_times_and_numbers_fit_in_a_summary(serve, tmp_path, make):
    for seed in range(int(os.environ.get("RIDGELINE_FORGERIES", "4")) * 3):
        (tmp_path / f"logs/{seed}").mkdir(parents=True)
        save(tmp_path / f"logs/{seed}", make(seed), "a.trace.json" if make is extreme_trace else "a.xplane.pb")
    assert_same_answers(serve, tmp_path / "logs", tmp_path / "index")
    assert files_of(tmp_path / "index")


@pytest.mark.parametrize("time", ["1e300", "-1e300"])
def test_an_absurd_clock_fits_in_a_summary(query, tmp_path, time):
    event = f'{{"ph": "X", "name": "op", "ts": {time}, "dur": 1}}'
    path = tmp_path / "a.trace.json"
    path.write_text(f'{{"baseTimeNanoseconds": {time}, "traceEvents": [{event}]}}')
    assert query.raw("overview", path, "--index-dir", tmp_path / "index") == query.raw("overview", path)
    assert files_of(tmp_path / "index")


def test_ops_of_one_name_in_two_programs_get_a_finding_each(query, tmp_path):
    space = Space()
    plane = space.plane("/device:TPU:0", device_type_string="TPU v6 Lite")
    ops = plane.line("XLA Ops")
    for program, start, length, size in ((1, 0, 6 * MS, 9 * 10**9), (2, 6 * MS, 4 * MS, 10**8)):
        facts = {"hlo_category": "loop fusion", "program_id": program, "flops": 1000, "bytes_accessed": size}
        op = plane.metadata("%fusion = f32[8]{0} fusion(f32[2]{0} %p)", display_name="fusion", stats=facts)
        ops.event(op, start, length)
    path = space.write(tmp_path / "host.xplane.pb")
    answer = query("overview", path)
    programs = {each["code"]: each["link"].get("program_id") for each in answer["findings"]}
    assert (programs["hot_op"], programs["below_roof"]) == ("1", "2")
    assert query("overview", path, "--index-dir", tmp_path / "index") == answer
