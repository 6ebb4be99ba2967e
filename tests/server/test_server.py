"""HTTP, and the loading, keeping and evicting of hosts."""

import base64
import contextlib
import gzip
import hashlib
import http.client
import json
import os
import random
import re
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
import zstandard
from support import Space, Trace

DECODERS = {"gzip": gzip.decompress, "zstd": lambda body: zstandard.ZstdDecompressor().decompressobj().decompress(body)}


def write_trace(path, count=3, name="work"):
    trace = Trace()
    for i in range(count):
        trace.span(name, 1000 * i, 500, args={"number": i})
    return trace.write(path)


def write_xspace(path, count):
    """The last event is out of order, so that the line is copied into memory."""
    space = Space()
    line = space.plane("/host:CPU").line("main").event("work", 10, 5, {"number": 7})
    line.events *= count - 1
    line.event("work", 0, 5, {"number": 7})
    return space.write(path)


def fetch_apart(server, target):
    """On a connection of its own, as another client would."""
    with contextlib.closing(server.connect()) as connection:
        connection.request("GET", target)
        reply = connection.getresponse()
        return reply.status, reply.read()


def state(server, session):
    return server.get("status", session=session)["state"]


@pytest.fixture
def server(serve, tmp_path):
    write_trace(tmp_path / "run/t.json")
    return serve(tmp_path)


def test_the_first_pages_send_their_scripts_and_styles_in_under_150_kb(server):
    types = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
    sent = 0
    for path in ["", *re.findall(r'"(static/[^"]+)"', server.request("/").body.decode())]:
        plain, packed = server.request(f"/{path}"), server.request(f"/{path}", {"Accept-Encoding": "gzip, br, zstd"})
        assert plain.status == 200 and DECODERS[packed.headers["Content-Encoding"]](packed.body) == plain.body
        assert plain.headers.get_content_type() == types.get(os.path.splitext(path)[1], "text/html")
        assert plain.headers["X-Content-Type-Options"] == "nosniff"
        sent += len(packed.body)
    assert sent < 150_000
    assert server.request("/?session=x&view=timeline").body == server.request("/").body


def test_the_policy_allows_frames_and_only_the_pages_own_scripts(server):
    reply = server.request("/")
    policy = dict(part.strip().split(" ", 1) for part in reply.headers["Content-Security-Policy"].split(";"))
    inline = re.findall(rb"<script>(.*?)</script>", reply.body, re.DOTALL)
    hashes = [f"'sha256-{base64.b64encode(hashlib.sha256(script).digest()).decode()}'" for script in inline]
    assert policy["script-src"].split() == ["'self'", *hashes]
    assert policy["default-src"] == policy["base-uri"] == policy["form-action"] == policy["trusted-types"] == "'none'"
    assert "unsafe" not in reply.headers["Content-Security-Policy"]
    for target in (server.target("timeline"), server.target("nonsense")):
        assert server.request(target).headers.get_all("Content-Security-Policy") == ["default-src 'none'"]
    assert "frame-ancestors" not in policy
    assert "X-Frame-Options" not in reply.headers


@pytest.mark.parametrize(
    ("target", "status", "cause"),
    [
        ("/api/v1/nonsense?session=run", 404, "timeline"),
        ("/api/v1/timeline", 400, "session"),
        ("/api/v1/timeline?session=other", 404, "other"),
        ("/api/v1/status?session=other", 404, "other"),
        ("/api/v1/timeline?session=", 404, "session"),
        ("/api/v1/timeline?session=%ff%22", 404, '\ufffd"'),
        ("/api/v1/timeline?session=run&colour=red", 400, "colour"),
        ("/api/v1/timeline?session=run&session=run", 400, "session"),
        ("/api/v1/timeline?session=run%00x", 400, "%00"),
        ("/api/v1/timeline?session=run&version=old", 409, "changed"),
        ("/api/v1/events?session=run&limit", 400, "limit"),
        ("/static/missing.js", 404, "missing.js"),
        ("/static/%2e%2e/Makefile.am", 404, "no file"),
        ("/proxy/1/", 404, "--path_prefix"),
    ],
)
def test_errors_are_json_and_name_their_cause(server, target, status, cause):
    # While the opening scan runs, `status` cannot know that a session is missing.
    while "found 1 session" not in server.stderr():
        assert server.process.poll() is None
    reply = server.request(target)
    assert (reply.status, reply.headers["Cache-Control"]) == (status, "no-store")
    assert reply.json()["error"]["code"] == {400: "bad_request", 404: "not_found", 409: "changed"}[status]
    assert cause in reply.json()["error"]["message"]


def test_only_get_and_head_are_answered(server):
    for view in ("timeline", "export"):
        target = server.target(view)
        head, whole = server.request(target, method="HEAD"), server.request(target)
        assert (head.status, head.body) == (200, b"")
        assert [head.headers[key] for key in ("Content-Length", "ETag")] == [
            whole.headers[key] for key in ("Content-Length", "ETag")
        ]
    refused = server.request("/", method="POST")
    assert (refused.status, refused.headers["Allow"]) == (405, "GET, HEAD")


@pytest.mark.parametrize("view", ["timeline", "export", "nonsense"])
def test_nothing_follows_the_headers_of_a_head(server, view):
    with socket.create_connection(("127.0.0.1", server.port)) as link, link.makefile("rb") as reply:
        link.sendall(f"HEAD {server.target(view)} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n".encode())
        assert reply.read().partition(b"\r\n\r\n")[1:] == (b"\r\n\r\n", b"")


def test_one_connection_serves_every_kind_of_reply(server):
    tag = server.request("/").headers["ETag"]
    link = server.connection.sock
    assert link
    statuses = [
        server.request("/", {"If-None-Match": tag}).status,
        server.fetch("export").status,
        server.fetch("nonsense").status,
        server.request(server.target("timeline") + "&").status,
    ]
    assert statuses == [304, 200, 404, 200]
    assert server.connection.sock is link


@pytest.mark.parametrize(
    ("accepted", "chosen"),
    [("gzip", "gzip"), ("gzip, deflate, br, zstd", "zstd"), ("zstd;q=0, GZIP; q=0.5", "gzip"), ("br, xgzip", None)],
)
def test_the_encoding_is_negotiated(server, accepted, chosen):
    reply = server.request(server.target("export"), {"Accept-Encoding": accepted})
    assert (reply.headers["Content-Encoding"], reply.headers["Vary"]) == (chosen, "Accept-Encoding")


@pytest.mark.parametrize("encoding", DECODERS)
def test_large_and_streamed_replies_decompress_to_the_plain_ones(serve, tmp_path, encoding):
    dice, trace = random.Random(1), Trace()
    for i in range(20_000):
        trace.span(base64.b85encode(dice.randbytes(60)).decode(), 1000 * i, 500)
    server = serve(trace.write(tmp_path / "t.json"))
    for target in (server.target("events", limit=100_000), server.target("export")):
        plain, packed = server.request(target), server.request(target, {"Accept-Encoding": encoding})
        assert packed.headers["Content-Encoding"] == encoding
        assert len(plain.body) > max(2 << 20, len(packed.body))
        assert DECODERS[encoding](packed.body) == plain.body


def test_a_download_has_a_harmless_name(serve, tmp_path):
    write_trace(tmp_path / 'é"\r\nX: y/t.json')
    reply = serve(tmp_path).fetch("export")
    assert reply.headers["Transfer-Encoding"] == "chunked"
    assert re.fullmatch(
        r"""attachment; filename="[\w.~-]+"; filename\*=UTF-8''[\w.~%-]+""", reply.headers["Content-Disposition"]
    )


def test_a_client_may_leave_in_the_middle_of_a_stream(serve, tmp_path):
    server = serve(write_xspace(tmp_path / "h.xplane.pb", 300_000))
    with contextlib.closing(server.connect()) as connection:
        connection.request("GET", server.target("export"))
        with connection.getresponse() as reply:
            assert reply.read(100)
    assert server.get("events", limit=1)["total"] == 300_000


def test_replies_are_revalidated_unless_they_name_a_version(server, tmp_path):
    first = server.fetch("events")
    assert first.headers["Cache-Control"] == "no-cache"
    asking = {"If-None-Match": f'"other", {first.headers["ETag"]}'}
    again = server.request(server.target("events"), asking)
    assert (again.status, again.body) == (304, b"")
    version = server.get("timeline")["version"]
    assert "immutable" in server.fetch("events", version=version).headers["Cache-Control"]
    assert server.fetch("status", version=version).headers["Cache-Control"] == "no-cache"
    write_trace(tmp_path / "run/t.json", 4)
    assert server.request(server.target("events"), asking).json()["total"] == 4


@pytest.mark.parametrize("flag", ["/proxy/6006", "/proxy/6006/", "proxy/6006"])
def test_a_proxy_may_keep_or_strip_the_prefix(serve, tmp_path, flag):
    server = serve(write_trace(tmp_path / "t.json"), flags=["--path_prefix", flag])
    assert server.url.endswith(f"{server.port}/proxy/6006/")
    for prefix in ("/proxy/6006", ""):
        for path in ("/", "/static/app.js", "/api/v1/sessions"):
            assert server.request(prefix + path).status == 200
    bare = server.request("/proxy/6006?session=a+b%26c&view=timeline")
    assert (bare.status, bare.headers["Location"]) == (302, "./6006/?session=a%20b%26c&view=timeline")
    assert server.request("/proxy/60060/").status == 404


def test_a_url_may_list_thousands_of_files(server):
    file = server.get("sessions")["sessions"][0]["files"][0]["id"]
    assert server.get("timeline", session=",".join([file] * 4000))["id"] == file


def test_status_starts_nothing_and_weighs_files_by_size(serve, tmp_path):
    small, large = write_trace(tmp_path / "a.json", 10), write_trace(tmp_path / "b.json", 90)
    server = serve(tmp_path)
    for _ in range(2):
        assert server.get("status") == {"state": "unloaded", "progress": 0, "message": None}
    server.get("timeline", session=server.get("sessions")["sessions"][0]["files"][0]["id"])
    share = small.stat().st_size / (small.stat().st_size + large.stat().st_size)
    assert server.get("status")["progress"] == pytest.approx(share, abs=0.001)
    server.get("timeline")
    assert server.get("status") == {"state": "ready", "progress": 1, "message": None}


def test_one_bad_host_does_not_fail_its_session(serve, tmp_path):
    write_trace(tmp_path / "mixed/good.json")
    (tmp_path / "alone").mkdir()
    for folder in ("mixed", "alone"):
        (tmp_path / folder / "bad.xplane.pb").write_bytes(b"\xfe\xfd not a profile")
    server = serve(tmp_path)
    assert "bad.xplane.pb" in json.dumps(server.get("timeline", session="mixed")["diagnostics"])
    assert state(server, "mixed") == "ready"

    reply = server.fetch("timeline", session="alone")
    message = reply.json()["error"]["message"]
    assert reply.status == 422
    assert "alone/bad.xplane.pb: it is neither" in message
    assert server.get("status", session="alone") == {"state": "failed", "progress": 1, "message": message}
    write_xspace(tmp_path / "alone/bad.xplane.pb", 2)
    assert server.get("events", session="alone")["total"] == 2


@pytest.fixture
def slow_file(tmp_path):
    """A trace that is small on disk and takes a while to load."""
    event = b'{"ph":"X","name":"work","pid":1,"tid":1,"ts":1,"dur":1,"args":{"pad":"' + b"x" * 200 + b'"}},\n'
    path = tmp_path / "slow/t.json.gz"
    path.parent.mkdir()
    path.write_bytes(gzip.compress(b"[") + gzip.compress(event * 1000) * 400)
    return path


def test_a_load_holds_up_no_other_request(serve, tmp_path, slow_file):
    write_trace(tmp_path / "quick/t.json")
    server = serve(tmp_path)
    with ThreadPoolExecutor(3) as clients:
        # Whole rounds must fit inside one load. An attempt that the scheduler spoils is made again.
        for attempt in range(20):
            os.utime(slow_file, (attempt, attempt))
            os.utime(tmp_path / "quick/t.json", (attempt, attempt))
            target = server.target("events", session="slow", limit=1)
            waiting = [clients.submit(fetch_apart, server, target) for _ in range(3)]
            while (before := state(server, "slow")) == "unloaded":
                pass
            assert server.get("events", session="quick")["total"] == 3
            assert len(server.get("sessions")["sessions"]) == 2
            after = state(server, "slow")
            assert [json.loads(reply.result()[1])["total"] for reply in waiting] == [400_000] * 3
            if before == after == "loading":
                return
    pytest.fail("no request was answered during a load")


HOST_EVENTS = 400_000


@pytest.fixture(scope="module")
def many_hosts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hosts")
    first = write_xspace(folder / "0/h.xplane.pb", HOST_EVENTS)
    for i in range(1, 12):
        (folder / str(i)).mkdir()
        os.link(first, folder / f"{i}/h.xplane.pb")
    return folder


def load(server, session):
    assert server.get("events", session=session, limit=1)["total"] == HOST_EVENTS


def test_the_least_recently_used_host_is_evicted(serve, many_hosts):
    server = serve(many_hosts, flags=["--memory-limit", "64M"])
    version = server.get("timeline", session=1)["version"]
    for session in range(12):
        load(server, session)
        load(server, 0)
    assert [state(server, session) for session in (0, 1, 11)] == ["ready", "unloaded", "ready"]
    assert server.get("events", session=1, limit=1, version=version)["total"] == HOST_EVENTS


def test_a_session_over_the_limit_fails_and_is_not_remembered(serve, many_hosts):
    server = serve(many_hosts, flags=["--memory-limit", "64M", "--no-index"])  # which loads every host
    everything = ",".join(session["files"][0]["id"] for session in server.get("sessions")["sessions"])
    reply = server.fetch("timeline", session=everything)
    assert (reply.status, reply.json()["error"]["code"]) == (507, "no_memory")
    assert "--memory-limit" in reply.json()["error"]["message"]
    assert state(server, everything) == "unloaded"
    for session in range(12):
        load(server, session)


def test_clients_that_ask_together_share_one_load(serve, many_hosts):
    server = serve(many_hosts, flags=["--memory-limit", "64M"])  # too little for a copy each
    with ThreadPoolExecutor(12) as clients:
        replies = list(clients.map(fetch_apart, [server] * 12, [server.target("timeline", session=0)] * 12))
    assert replies == [(200, server.fetch("timeline", session=0).body)] * 12


def first_arguments(server, **params):
    return server.get("event", id=server.get("events", **params)["rows"][0]["id"], **params)["args"]


def test_a_growing_file_stays_viewable_at_its_version(serve, tmp_path):
    path = write_trace(tmp_path / "t.json", 100)
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 10])
    server = serve(tmp_path)
    first = server.get("timeline")
    assert first["partial"]
    for tenth in range(2, 11):
        with path.open("ab") as file:
            file.write(whole[file.tell() : len(whole) * tenth // 10])
        latest = server.get("timeline")
        assert server.get("timeline", version=first["version"]) == first != latest
    assert (latest["event_count"], latest["partial"]) == (100, False)


def test_a_growing_file_does_not_keep_all_its_past(server, tmp_path):
    version = server.get("timeline")["version"]
    for _ in range(3):
        with (tmp_path / "run/t.json").open("ab") as file:
            file.write(b"\n")
        server.get("timeline")
    assert server.fetch("timeline", version=version).status == 409


def test_a_replaced_file_is_reloaded_and_its_old_version_still_reads(server, tmp_path):
    version = server.get("timeline")["version"]
    write_trace(tmp_path / "new", 5, "replaced").rename(tmp_path / "run/t.json")
    assert state(server, "run") == "unloaded"
    assert [row["name"] for row in server.rows("events")] == ["replaced"] * 5
    assert [row["name"] for row in server.rows("events", version=version)] == ["work"] * 3
    assert first_arguments(server, version=version) == {"number": 0}


def test_a_deleted_file_stays_open_for_those_who_have_it(server, tmp_path):
    version = server.get("timeline")["version"]
    (tmp_path / "run/t.json").unlink()
    assert first_arguments(server) == {"number": 0}
    assert server.get("sessions")["sessions"] == []
    assert server.fetch("timeline").status == 404
    assert first_arguments(server, version=version) == {"number": 0}


def test_a_file_deleted_before_its_load_is_an_error_until_it_returns(server, tmp_path):
    server.get("sessions")
    (tmp_path / "run/t.json").rename(tmp_path / "away")
    assert "t.json: it cannot be read" in server.fetch("timeline", session="run").json()["error"]["message"]
    (tmp_path / "away").rename(tmp_path / "run/t.json")
    assert server.get("events", session="run")["total"] == 3


@pytest.mark.parametrize(("name", "write"), [("t.json", write_trace), ("h.xplane.pb", write_xspace)])
def test_a_file_cut_in_place_ends_its_version_and_shows_what_is_left(serve, tmp_path, name, write):
    path = write(tmp_path / name, 5000)
    server = serve(tmp_path)
    version = server.get("timeline")["version"]
    os.truncate(path, path.stat().st_size // 2)
    assert server.fetch("export", version=version).json()["error"]["code"] == "changed"
    timeline = server.get("timeline")
    assert timeline["partial"]
    assert 2400 < timeline["event_count"] < 2600


def test_a_file_cut_under_a_stream_breaks_it_off(serve, tmp_path):
    path = write_xspace(tmp_path / "h.xplane.pb", 300_000)
    server = serve(tmp_path)
    with contextlib.closing(server.connect()) as connection:
        connection.request("GET", server.target("export"))
        reply = connection.getresponse()
        os.truncate(path, 0)
        with pytest.raises(http.client.IncompleteRead):
            reply.read()
    assert server.get("sessions")["sessions"] == []
