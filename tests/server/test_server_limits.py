"""Past a limit of the server a request is refused by name, and the others go on."""

import contextlib
import resource
import signal
import socket
import subprocess

import pytest
from support import Space, Trace


@pytest.fixture
def profile(tmp_path):
    trace = Trace()
    trace.span("work", 0, 50)
    return trace.write(tmp_path / "small/t.json")


def ask_apart(server, target="/healthz"):
    with contextlib.closing(server.connect()) as connection:
        connection.request("GET", target)
        reply = connection.getresponse()
        return reply.status, reply.headers, reply.read()


def test_a_connection_past_the_limit_is_told_so_until_another_ends(serve, profile):
    server = serve(profile, flags=["--max-connections", "2"])
    assert server.get("events")["total"] == 1
    with socket.create_connection((server.host, server.port)):
        for _ in range(100):
            status, headers, body = ask_apart(server)
            assert (status, headers["Retry-After"], headers["Connection"]) == (503, "1", "close")
        assert b'"busy"' in body and b"limit of 2 connections" in body and b"--max-connections" in body
        assert server.get("events")["total"] == 1
    assert any(ask_apart(server)[0] == 200 for _ in range(10_000))


def test_the_limit_on_connections_fits_the_limit_on_files(binary, profile):
    with subprocess.Popen(
        [binary, profile, "--port", "0"],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 500)),
    ) as process:
        said = process.stderr.readline()
        process.terminate()
    assert b"500 open files (ulimit -n), only 308 connections" in said


@pytest.mark.parametrize(
    ("target", "headers", "status", "cause"),
    [
        ("/?q=" + "x" * (128 << 10), {}, 414, "128 KiB"),
        ("/", {"Cookie": "a=" + "x" * (32 << 10)}, 431, "32 KiB"),
        ("/", {"Content-Length": str(1 << 40)}, 413, "no body"),
        ("/", {"Transfer-Encoding": "chunked"}, 413, "no body"),
    ],
    ids=["url", "headers", "body", "chunks"],
)
def test_a_request_that_is_too_large_is_refused_unread(serve, profile, target, headers, status, cause):
    server = serve(profile)
    reply = server.request(target, headers)
    assert (reply.status, reply.json()["error"]["code"]) == (status, "too_large")
    assert cause in reply.json()["error"]["message"]
    assert server.request("/?q=" + "x" * (127 << 10), {"Cookie": "a=" + "x" * (31 << 10)}).status == 200


@pytest.mark.parametrize(
    "start",
    [b"GET /", b"GET / HTTP/1.1\r\nX: ", b"GET /?" + b"a&" * 60_000 + b" HTTP/1.1\r\nX: "],
    ids=["url", "header", "parameters"],
)
def test_a_request_without_end_is_cut_off(serve, profile, start):
    server = serve(profile)
    with socket.create_connection((server.host, server.port)) as link, pytest.raises(ConnectionError):
        link.sendall(start + b"x" * (64 << 20))
    assert server.get("events")["total"] == 1


def test_a_view_past_its_time_is_refused_and_its_session_stays_loaded(serve, profile):
    server = serve(profile, flags=["--request-timeout", "0.000000001"])
    for view in ("events", "overview"):
        reply = server.fetch(view)
        assert (reply.status, reply.json()["error"]["code"]) == (422, "limit")
        assert "--request-timeout" in reply.json()["error"]["message"]
        assert server.get("status")["state"] == "ready"
    assert server.request("/").status == 200
    assert serve(profile, flags=["--request-timeout", "0"]).get("events")["total"] == 1


@pytest.fixture
def large(tmp_path):
    space = Space()
    space.plane("/host:CPU").line("main").event("work", 10, 5).events *= 1_000_000
    return space.write(tmp_path / "large/h.xplane.pb")


def test_work_stops_when_its_client_has_gone(serve, large):
    """A client that closes only its own side can still read why."""
    for number in range(3):
        large.with_name(f"h{number}.xplane.pb").hardlink_to(large)
    server = serve(large.parent, flags=["--no-index"])
    with contextlib.closing(server.connect()) as leaving:
        leaving.request("GET", server.target("selection"))
        leaving.sock.shutdown(socket.SHUT_WR)
        reply = leaving.getresponse()
        assert (reply.status, b"the work was stopped" in reply.read()) == (422, True)
    assert server.get("events", limit=0)["total"] == 4_000_000


def test_summaries_stop_when_their_client_has_gone_and_are_taken_up_again(serve, tmp_path, monkeypatch, is_sanitized):
    monkeypatch.setenv("RIDGELINE_THREADS", "1")
    space, events = Space(), 30_000 if is_sanitized else 1_000_000
    space.plane("/host:CPU").line("main").event("work", 10, 5).events *= events
    file = space.write(tmp_path / "logs/h.xplane.pb")
    for number in range(16):
        file.with_name(f"h{number}.xplane.pb").hardlink_to(file)
    server = serve(file.parent, flags=["--index-dir", tmp_path / "index"])
    with contextlib.closing(server.connect()) as leaving:
        leaving.request("GET", server.target("timeline"))
        leaving.sock.shutdown(socket.SHUT_WR)
        assert b"the work was stopped" in leaving.getresponse().read()
    assert len(list(tmp_path.glob("index/*"))) < 17
    assert server.get("timeline")["event_count"] == 17 * events


def test_a_silent_client_is_dropped_and_a_download_that_pauses_for_longer_is_not(serve, large):
    server = serve(large)
    with contextlib.closing(server.connect()) as paused:
        paused.request("GET", server.target("export", end_ns=1000))
        reply = paused.getresponse()
        assert server.request("/healthz").status == 200
        with socket.create_connection((server.host, server.port), timeout=60) as silent:
            assert silent.recv(1) == b""
        assert server.request("/healthz").status == 200
        assert reply.read().count(b'"work"') == 1_000_000


def test_a_session_too_big_for_the_budget_is_refused_and_the_others_go_on(serve, tmp_path, profile, large):
    server = serve(tmp_path, flags=["--memory-limit", "12M"])
    before = server.get("events", session="small")
    for _ in range(2):
        reply = server.fetch("timeline", session="large")
        assert (reply.status, reply.json()["error"]["code"]) == (507, "no_memory")
        assert "limit of 12 MiB" in reply.json()["error"]["message"]
        assert server.get("events", session="small") == before


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_server_under_idle_and_stalled_clients(serve, large, stop):
    server = serve(large)
    with socket.create_connection((server.host, server.port)) as idle, contextlib.closing(server.connect()) as stalled:
        idle.sendall(b"GET / HT")
        stalled.request("GET", server.target("export"))
        assert stalled.getresponse().status == 200
        server.process.send_signal(stop)
        assert server.process.wait(60) == 0
    assert serve(large, flags=["--port", server.port]).port == server.port
