"""A session that cannot fit in memory costs the others once. One that only came at a bad moment is tried again."""

import contextlib
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import Space

EVENTS = 400_000  # 8 MB in memory


def write_host(path, count):
    """The last event is out of order, so that the line is copied into memory."""
    space = Space()
    line = space.plane("/host:CPU").line("main").event("work", 10, 5)
    line.events *= count - 1
    line.event("work", 0, 5)
    return space.write(path)


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("refusals")
    write_host(folder / "small/h.xplane.pb", 100)
    first = write_host(folder / "one/h.xplane.pb", EVENTS)
    for name in ["other/h", *(f"many/plugins/profile/s/h{number}" for number in range(6))]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        os.link(first, folder / f"{name}.xplane.pb")
    return folder


def ask(server, session):
    with contextlib.closing(server.connect()) as connection:
        connection.request("GET", server.target("events", session=session, limit=1))
        reply = connection.getresponse()
        return reply.status, reply.read()


def state(server, session):
    return server.get("status", session=session)["state"]


@pytest.mark.parametrize(
    ("session", "flags"),
    [("one", ["6M"]), ("many/s", ["32M", "--no-index"]), ("many/s", ["6M"])],
    ids=["one host", "hosts that fit singly", "a host too large to summarize"],
)
def test_a_session_that_was_refused_evicts_no_one_again(serve, logs, session, flags):
    server = serve(logs, flags=["--memory-limit", *flags])
    assert ask(server, "small")[0] == 200
    assert (ask(server, session)[0], state(server, "small")) == (507, "unloaded")
    assert ask(server, "small")[0] == 200
    with ThreadPoolExecutor(4) as clients:
        replies = list(clients.map(ask, [server] * 8, [session] * 8))
    assert all(status == 507 and b"--memory-limit" in body for status, body in replies)
    assert state(server, "small") == "ready"


def test_the_hosts_of_a_refused_session_still_load_one_by_one(serve, logs):
    server = serve(logs, flags=["--memory-limit", "32M", "--no-index"])
    assert ask(server, "many/s")[0] == 507
    [many] = [session for session in server.get("sessions")["sessions"] if session["name"] == "many/s"]
    assert [ask(server, file["id"])[0] for file in many["files"]] == [200] * 6


def test_hosts_that_fit_singly_are_visited(serve, logs):
    server = serve(logs, flags=["--memory-limit", "32M"])
    assert server.get("events", session="many/s", limit=1)["total"] == 6 * EVENTS


def test_a_refusal_ends_when_the_file_changes(serve, tmp_path):
    write_host(tmp_path / "run/h.xplane.pb", EVENTS)
    server = serve(tmp_path, flags=["--memory-limit", "6M"])
    assert [server.fetch("timeline").status for _ in range(2)] == [507, 507]
    write_host(tmp_path / "run/h.xplane.pb", 100)
    assert server.get("timeline")["event_count"] == 100


def test_a_session_that_was_refused_beside_another_loads_after_it(serve, logs):
    server = serve(logs, flags=["--memory-limit", "14M"])
    with contextlib.closing(server.connect()) as download:
        download.request("GET", server.target("export", session="one"))
        reply = download.getresponse()
        assert [ask(server, "other")[0] for _ in range(2)] == [507, 507]
        assert reply.status == 200 and reply.read().rstrip().endswith(b"}")
    assert any(ask(server, "other")[0] == 200 for _ in range(1000))
