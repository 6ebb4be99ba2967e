"""Profiles in buckets give the answers that they give on disk."""

import gzip
import os
import re
from urllib.parse import parse_qsl

import pytest
from support import showcase
from support.buckets import MODIFIED_S
from support.runs import space_of, steady_steps
from support.samples import MS, jax_gpu, pytorch_gpu

RUN = "logs/run/plugins/profile"


def capture(steps):
    return space_of(steady_steps([MS] * steps)).encode()


def names(sessions):
    return sorted(session["name"] for session in sessions["sessions"])


class Twin:
    """A server whose replies have what depends on the path replaced, so that they can be compared."""

    def __init__(self, server, root):
        self.server, self.root = server, str(root)
        self.ids = {}
        for session in server.get("sessions")["sessions"]:
            self.ids[session["id"]] = session["name"]
            self.ids |= {file["id"]: f"{session['name']}:{file['name']}" for file in session["files"]}

    def ask(self, session, question):
        view, _, query = question.partition("?")
        params = dict(parse_qsl(query, keep_blank_values=True))
        reply = self.server.fetch(view, session=None if view in ("sessions", "api") else session, **params)
        text = reply.body.decode("latin-1").replace(self.root, "ROOT")
        text = re.sub(r"\b[0-9a-f]{12}\b", lambda found: self.ids.get(found[0], found[0]), text)
        text = re.sub(r'"(\w*version|modified)":("\w+"|\d+)', "", text)
        if view == "sessions":  # They come newest first, and the objects have the times of their uploads.
            text = sorted(text.replace("]}", "}").replace("}],", "},").split("{"))
        return reply.status, text


def test_every_view_gives_the_same_bytes_as_from_disk(any_bucket, serve, tmp_path):
    logs = tmp_path / "logs"
    showcase.write_showcase(logs)
    for file in logs.rglob("*"):
        os.utime(file, (MODIFIED_S, MODIFIED_S))
    url = any_bucket.upload(logs)
    disk, remote = Twin(serve(logs), logs), Twin(serve(url), url)
    # The real servers add nothing to the views, so they get a sample of the questions.
    stride = 1 if any_bucket.storage.scheme == "gs" and hasattr(any_bucket.storage, "page_size") else 7
    for session, question in showcase.QUESTIONS[::stride]:
        if stride == 1 or question.partition("?")[0] not in ("trend", "sessions"):
            assert remote.ask(session, question) == disk.ask(session, question), (session, question)


def test_an_object_or_a_folder_may_be_given_with_any_name(any_bucket, query):
    folder = "logs/a b+c&d=é%20<x>?#"
    url = any_bucket.put(f"{folder}/my host.xplane.pb", capture(3))
    any_bucket.put(f"{folder}-other/host.xplane.pb", capture(5))
    for path in (url, f"{any_bucket.url}/{folder}", f"{any_bucket.url}/{folder}/"):
        assert query("steps", path)["total"] == 3
    assert len(query("sessions", any_bucket.url)["sessions"]) == 2


def test_markers_of_folders_and_doubled_slashes_hide_nothing(bucket, query):
    for marker in ("logs/", "logs/run", "logs/run/"):
        bucket.put(marker, b"")
    bucket.put("logs/run//plugins/profile/1/host.xplane.pb", capture(4))
    listed = query("sessions", f"{bucket.url}/logs")
    assert [file["path"] for session in listed["sessions"] for file in session["files"]] == [
        f"{bucket.url}/logs/run//plugins/profile/1/host.xplane.pb"
    ]
    assert listed["sessions"][0]["modified"] == MODIFIED_S
    assert query("steps", f"{bucket.url}/logs")["total"] == 4


def test_a_listing_has_pages(new_bucket, query):
    bucket, content = new_bucket("minio"), capture(1)
    for number in range(3):
        bucket.put(f"{RUN}/{number}/host.xplane.pb", content)

    def shorten(request, respond):
        """The program's own query is signed, so MinIO gets one that is signed afresh."""
        if "max-keys=1000" not in request.target:
            return respond(request)
        assert respond(request).status == 200
        return respond(bucket.storage.signed("GET", request.target.replace("max-keys=1000", "max-keys=1")))

    bucket.front.spoil = shorten
    assert names(query("sessions", f"{bucket.url}/logs")) == ["run/0", "run/1", "run/2"]
    assert sum("continuation-token" in request.query for request in bucket.front.requests) >= 2


def test_many_sessions_take_few_requests_and_are_checked_on_request(bucket, serve):
    bucket.storage.page_size, content = 1000, capture(1)
    for number in range(150):
        bucket.put(f"{RUN}/{number}/host.xplane.pb", content[:-5] if number == 0 else content)
        bucket.put(f"{RUN}/{number}/host.trace.json.gz", gzip.compress(b'{"traceEvents": []}'))
    server = serve(f"{bucket.url}/logs")
    first = server.get("sessions")
    assert len(first["sessions"]) == len(first["skipped"]) == 150
    assert all(session["files"][0]["unchecked"] for session in first["sessions"])
    assert not bucket.take_read_bytes()
    files = [file for session in server.get("sessions", check_bytes=32 << 20)["sessions"] for file in session["files"]]
    assert not any(file["unchecked"] for file in files)
    assert [file["path"] for file in files if file["damage"]] == [f"{bucket.url}/{RUN}/0/host.xplane.pb"]


def test_one_command_lists_many_sessions_with_few_requests(bucket, query):
    bucket.storage.page_size, content = 1000, capture(1)
    for number in range(600):
        bucket.put(f"{RUN}/{number}/host.xplane.pb", content)
    sessions = query("sessions", f"{bucket.url}/logs")["sessions"]
    assert len(sessions) == 600
    assert {file["format"] for session in sessions for file in session["files"]} == {"xplane"}
    assert len(bucket.front.requests) == 1


def test_new_and_replaced_captures_appear_without_a_restart(any_bucket, serve):
    server = serve(flags=["--logdir", f"{any_bucket.url}/logs"])
    assert server.get("sessions")["sessions"] == []
    any_bucket.put(f"{RUN}/1/host.xplane.pb", capture(3))
    assert server.get("steps", session="run/1")["total"] == 3
    any_bucket.put(f"{RUN}/1/host.xplane.pb", capture(4))
    any_bucket.put(f"{RUN}/2/host.xplane.pb", capture(5))
    assert names(server.get("sessions")) == ["run/1", "run/2"]
    assert server.get("steps", session="run/1")["total"] == 4


def test_the_settings_beside_a_capture_count(bucket, query, tmp_path):
    (tmp_path / "logs/run").mkdir(parents=True)
    (tmp_path / "logs/run/rank-0.pt.trace.json").write_bytes(pytorch_gpu(steps=4).encode())
    unmarked = query("steps", tmp_path / "logs")
    (tmp_path / "logs/ridgeline.ini").write_text("step_marker = aten::mm\n")
    assert query("steps", bucket.upload(tmp_path / "logs")) == query("steps", tmp_path / "logs") != unmarked


def test_compare_takes_a_bucket_and_a_folder(bucket, query, tmp_path):
    (tmp_path / "host.xplane.pb").write_bytes(space_of(steady_steps([2 * MS] * 6)).encode())
    url = bucket.put("fast/host.xplane.pb", capture(6))
    assert query.run("compare", url, tmp_path, "--fail-above", "5%").returncode == 1
    assert query.run("compare", tmp_path, url, "--fail-above", "5%").returncode == 0


@pytest.mark.parametrize(
    ("name", "make", "padding"),
    [
        ("gpu.xplane.pb", lambda: jax_gpu(steps=600), b"\x7a\x80\x80\x40" + bytes(1 << 20)),  # an unknown field
        ("rank-0.pt.trace.json", lambda: pytorch_gpu(steps=150), b" " * (1 << 20)),
    ],
    ids=["xplane", "json"],
)
def test_a_second_look_fetches_only_what_is_clicked(new_bucket, query, serve, tmp_path, name, make, padding):
    """The padding makes the file large enough to get an index."""
    bucket, content, logs = new_bucket("s3"), make().encode(), tmp_path / "logs"
    logs.mkdir()
    (logs / name).write_bytes(content + padding)
    url, flags = bucket.upload(logs), ["--index-dir", tmp_path / "index"]
    assert query.run("index", url, *flags).returncode == 0
    assert bucket.take_read_bytes() == len(content + padding)

    disk, remote = Twin(serve(logs), logs), Twin(serve(url, flags=flags), url)
    assert remote.ask("logs", "timeline") == disk.ask("logs", "timeline")
    assert bucket.take_read_bytes() < len(content) / 2 + (len(padding) if name.endswith(".pb") else 0)
    for question in ["overview", "tile?level=0&index=0", "tile?level=10&index=512", "events?q=e&offset=2000&limit=9"]:
        assert remote.ask("logs", question) == disk.ask("logs", question), question
    assert not bucket.take_read_bytes()

    # What a view reads must have been fetched, so each is asked of a process that has fetched nothing else.
    middle_ns = disk.server.get("timeline")["duration_ns"] // 2
    window = f"start_ns={middle_ns}&end_ns={middle_ns + 20 * MS}"
    clicks = [f"event?id={row['id']}" for row in disk.server.get("events", start_ns=middle_ns, limit=3)["rows"]]
    for question in [*clicks, f"ops?{window}", f"kernels?{window}", f"export?{window}", "memory_viewer", "hlo"]:
        view, _, text = question.partition("?")
        answers = [query.attempt(view, path, *flags, **dict(parse_qsl(text))).stdout for path in (url, logs)]
        assert len({re.sub(rb"\b([0-9a-f]{4}){3,4}\b", b"", answer) for answer in answers}) == 1, question
    assert bucket.take_read_bytes()


def test_a_compressed_xspace_is_not_fetched_again_once_it_has_an_index(new_bucket, query, tmp_path):
    bucket, logs = new_bucket("s3"), tmp_path / "logs"
    logs.mkdir()
    content = jax_gpu(steps=600).encode() + b"\x7a\x80\x80\x80\x02" + bytes(4 << 20)  # an unknown field
    (logs / "gpu.xplane.pb.gz").write_bytes(gzip.compress(content, compresslevel=0))
    url, flags = bucket.upload(logs), ["--index-dir", tmp_path / "index"]
    assert query.run("index", url, *flags).returncode == 0
    assert bucket.take_read_bytes() >= len(content)
    assert query("kernels", url, *flags)["rows"] == query("kernels", logs)["rows"] != []
    assert bucket.take_read_bytes() < len(content) / 4
