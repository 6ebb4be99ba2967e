"""The requests behind the Capture button."""

import pytest
from support.profiler import CAPTURE, Call, is_busy, sends, stalls, targets, wait_until

PATH = "/api/v1/capture"
OWN_PAGE = {"Sec-Fetch-Site": "same-origin"}


@pytest.fixture
def offer(serve, sample, tmp_path):
    def start(hosts, *flags):
        allowed = ["--capture-target", targets(hosts), "--capture-dir", tmp_path / "new"]
        return serve(sample("jax-gpu"), flags=[*allowed, *flags])

    return start


def post(server, rest="", headers=OWN_PAGE):
    return server.request(PATH + rest, headers, "POST")


def latest(server):
    return server.request(PATH).json()["latest"]


def ended(server):
    wait_until(lambda: not latest(server)["running"])
    return latest(server)


def test_without_targets_nothing_can_be_posted(serve, sample):
    server = serve(sample("jax-gpu"))
    assert server.request(PATH).json() == {"targets": []}
    assert post(server).status == post(server, "/stop").status == 405


def test_the_served_folder_may_be_the_one_that_is_yet_to_be_made(serve, profiler, tmp_path):
    logs = tmp_path / "logs"
    server = serve(logs, flags=["--capture-target", profiler(sends()).target, "--capture-dir", logs])
    assert post(server, "?duration=10ms").status == 200
    assert ended(server)["session"]


def test_a_capture_becomes_a_session(offer, profiler, tmp_path):
    good, busy, unchosen = hosts = [profiler(sends()), profiler(is_busy), profiler(sends())]
    server = offer(hosts, "--host-tracer-level", "1", "--duration", "3")
    defaults = {"duration_ns": 3e9, "host_tracer_level": 1, "device_tracer_level": 1, "python_tracer_level": 0}
    assert server.request(PATH).json() == {"targets": targets(hosts).split(","), "defaults": defaults, "latest": None}
    assert post(server, f"?targets={targets([good, busy])}&duration=0.25&python_tracer_level=1").status == 200
    capture = ended(server)
    assert [(host["target"], host["state"]) for host in capture["hosts"]] == [
        (good.target, "done"),
        (busy.target, "busy"),
    ]
    assert [row["name"] for row in server.rows("hosts", session=capture["session"])] == [f"127.0.0.1_{good.port}"]
    assert [path.read_bytes() for path in (tmp_path / "new").rglob("*") if path.is_file()] == [CAPTURE]
    assert [good.calls[0].options[field] for field in (9, 2, 4)] == [[250], [1], [1]]
    assert unchosen.connection_count == 0


def test_a_folder_under_a_served_path_changes_no_name(serve, profiler, tmp_path):
    server = serve(tmp_path, flags=["--capture-target", profiler(sends()).target, "--capture-dir", tmp_path / "live"])
    post(server)
    session = ended(server)["session"]
    [listed] = server.get("sessions")["sessions"]
    assert listed["id"] == session and listed["name"].startswith("live/2")


def test_only_allowed_targets_and_only_from_our_own_pages(offer, profiler):
    allowed, other = profiler(sends()), profiler(sends())
    server = offer([allowed])
    own = f"http://127.0.0.1:{server.port}"
    for headers in (
        {},
        {"Origin": "null"},
        {"Origin": f"http://{other.target}"},
        {"Origin": own + ".example.com"},
        {"Origin": own, "Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site"},
        OWN_PAGE | {"Host": "rebound.example.com"},
    ):
        assert post(server, headers=headers).status == post(server, "/stop", headers).status == 403, headers
    for rest in (
        f"?targets={other.target}",
        f"?targets={allowed.target},{other.target}",
        f"?targets={allowed.target[:-1]}",
        "?targets=",
        "?duration=61",
        "?host_tracer_level=4",
        "?logdir=elsewhere",
    ):
        assert post(server, rest).status == 400, rest
    assert server.request(f"{PATH}?targets={allowed.target}", OWN_PAGE).status == 400
    assert server.request(f"{PATH}/stop", OWN_PAGE).status == 404
    assert server.request("/api/v1/sessions", OWN_PAGE, "POST").status == 405
    assert latest(server) is None and allowed.connection_count == 0

    assert post(server, headers={"Origin": own}).status == 200
    assert ended(server)["session"] and other.connection_count == 0


def test_the_token_is_needed(offer, profiler):
    server = offer([profiler(sends())], "--token", "a-long-enough-token")
    assert server.request(PATH).status == post(server).status == 401
    assert post(server, "?token=a-long-enough-token").json()["latest"]["number"] == 1


def test_one_at_a_time_until_it_is_stopped(offer, profiler, tmp_path):
    host = profiler(Call.hang)
    server = offer([host])
    post(server, "?duration=60")
    wait_until(lambda: latest(server)["recorded_ns"])
    assert latest(server)["hosts"][0]["state"] == "recording"
    second = post(server)
    assert (second.status, second.json()["error"]["code"]) == (409, "busy")
    post(server, "/stop")
    capture = ended(server)
    assert (capture["session"], capture["hosts"][0]["state"]) == (None, "stopped")
    wait_until(lambda: host.hangup_count)

    host.behaviour = stalls
    assert post(server).json()["latest"]["number"] == 2
    wait_until(lambda: latest(server)["hosts"][0]["state"] == "receiving")
    assert latest(server)["hosts"][0]["received_bytes"] == 995
    server.stop()
    assert list((tmp_path / "new/plugins/profile").iterdir()) == []


def test_a_folder_that_has_gone_bad_is_said(offer, profiler, tmp_path):
    server = offer([profiler(sends())])
    (tmp_path / "new/plugins/profile").rmdir()
    (tmp_path / "new/plugins/profile").write_text("a file")
    post(server)
    capture = ended(server)
    assert capture["session"] is None and "Not a directory" in capture["message"]
