"""The Python package, over the program under test. scripts/check-install tries it as pip installs it."""

import csv
import html.parser
import http.client
import io
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
import types
import urllib.parse

import pytest
import ridgeline
from support import ROOT

JAX, PYTORCH = ROOT / "examples/jax-cpu", ROOT / "examples/pytorch-cpu"


@pytest.fixture(autouse=True)
def environment(binary, monkeypatch):
    monkeypatch.setenv("RIDGELINE", str(binary))
    monkeypatch.delenv("JUPYTERHUB_SERVICE_PREFIX", raising=False)


@pytest.fixture
def show():
    viewers = []

    def start(*arguments, **keywords):
        viewers.append(ridgeline.show(*arguments, **keywords))
        return viewers[-1]

    yield start
    for viewer in viewers:
        viewer.stop()


def session_names(url, **headers):
    """Or the status of a refusal."""
    parts = urllib.parse.urlsplit(url)
    if token := dict(urllib.parse.parse_qsl(parts.query)).get("token"):
        headers["Authorization"] = f"Bearer {token}"
    connection = http.client.HTTPConnection(parts.netloc, timeout=60)
    try:
        connection.request("GET", "/api/v1/sessions", headers=headers)
        reply = connection.getresponse()
        return [session["name"] for session in json.load(reply)["sessions"]] if reply.status == 200 else reply.status
    finally:
        connection.close()


def is_listening(url):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", urllib.parse.urlsplit(url).port)) == 0


def test_a_table_has_every_row_unless_a_limit_is_given(query):
    events = ridgeline.query("events", PYTORCH)
    assert len(events["rows"]) == events["total"] > 100
    assert ridgeline.query("events", PYTORCH, limit=3, offset=2)["rows"] == events["rows"][2:5]
    assert ridgeline.query("timeline", PYTORCH) == query("timeline", PYTORCH)


def test_python_values_become_parameters(query):
    tracks = [track["id"] for track in query("timeline", JAX)["tracks"][:2]]
    given = ridgeline.query("events", [JAX], track=tracks, derived=True, min_ns=1e3, q=None, limit=50)
    assert given["rows"]
    assert given == query("events", JAX, track=",".join(tracks), derived=1, min_ns=1000, limit=50)


def test_a_list_of_markers_goes_between_bars():
    assert ridgeline.query("timeline", JAX, step_marker=["a,b", "c"])["step_marker"] == "a,b|c"


def test_text_stays_text():
    rows = list(csv.DictReader(io.StringIO(ridgeline.query("steps", PYTORCH, format="csv"))))
    assert [row["name"] for row in rows] == [row["name"] for row in ridgeline.query("steps", PYTORCH)["rows"]]
    assert isinstance(ridgeline.query("report", PYTORCH), str)


@pytest.mark.parametrize("name", ["-p", "lr=0.1 é", "~/run"])
def test_a_path_is_never_taken_for_anything_else(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    shutil.copytree(PYTORCH, os.path.expanduser(name))
    assert ridgeline.query("steps", name)["total"] == 8


@pytest.mark.parametrize(
    ("view", "path", "keywords", "status", "words"),
    [
        ("ops", "absent=1", {}, 1, "absent=1"),
        ("ops", "hdfs://node/logs", {}, 1, "^hdfs:.*Mount"),
        ("ops", [], {}, 2, "path is missing"),
        ("opps", JAX, {}, 2, 'no view "opps"'),
        ("timeline", JAX, {"limit": 1}, 2, 'no parameter "limit"'),
        ("timeline", JAX, {"colour": 1}, 2, 'no parameter "colour"'),
        ("ops", JAX, {"options": ["--memory-limit", "much"]}, 2, "--memory-limit takes"),
    ],
)
def test_an_error_has_the_programs_message(view, path, keywords, status, words):
    with pytest.raises(ridgeline.Error, match=words) as caught:
        ridgeline.query(view, path, **keywords)
    assert caught.value.status == status


def test_what_would_go_unseen_is_a_warning():
    with pytest.warns(UserWarning, match="no GPU kernels"):
        assert ridgeline.query("kernels", JAX)["rows"] == []
    with pytest.warns(UserWarning, match="captures are read as one session"):
        ridgeline.query("status", ROOT / "examples")


def test_a_missing_program_is_explained(monkeypatch, tmp_path):
    monkeypatch.setenv("RIDGELINE", str(tmp_path))
    with pytest.raises(ridgeline.Error, match="set RIDGELINE"):
        ridgeline.query("ops", JAX)


def test_show_keeps_one_server_for_a_folder_that_need_not_exist(show, tmp_path):
    first = show(tmp_path / "logs")
    assert session_names(first.url) == []
    shutil.copytree(JAX, tmp_path / "logs/run")
    assert session_names(first.url) == ["run"]
    assert show(tmp_path / "logs", view="timeline", q="a&b").url == first.url + "&view=timeline&q=a%26b"

    first.stop()
    assert not is_listening(first.url)
    assert session_names(show(tmp_path / "logs").url) == ["run"]


def test_the_server_has_a_token_unless_the_options_settle_that(show):
    url = show(JAX).url
    assert session_names(url.partition("?")[0]) == 401
    assert session_names(url, Host="hub.example.com") == 403

    given = show(JAX, options=["--token", "0123456789abcdef+&"]).url
    assert given.endswith("/?token=0123456789abcdef%2B%26")
    assert session_names(given) == ["jax-cpu"]
    assert show(JAX, options=["--no-auth"]).url.endswith("/")


@pytest.mark.parametrize(("options", "answer"), [([], ["jax-cpu"]), (["--no-auth"], 403)])
def test_on_jupyterhub_the_frame_goes_through_the_proxy(show, monkeypatch, options, answer):
    monkeypatch.setenv("JUPYTERHUB_SERVICE_PREFIX", "/user/ada/")
    port, query = re.fullmatch(r"/user/ada/proxy/(\d+)/(.*)", show(JAX, options=options).url).groups()
    assert session_names(f"http://127.0.0.1:{port}/{query}", Host="hub.example.com") == answer


def test_show_says_why_the_server_did_not_start(show):
    port = urllib.parse.urlsplit(show(JAX).url).port
    with pytest.raises(ridgeline.Error, match=str(port)):
        show(PYTORCH, port=port)


def test_a_notebook_gets_one_frame_in_each_cell(show, monkeypatch):
    shown, shell = [], types.SimpleNamespace(kernel=None, execution_count=1)
    display = types.SimpleNamespace(display=lambda bundle, raw: shown.append(bundle["text/html"]))
    monkeypatch.setitem(sys.modules, "IPython", types.SimpleNamespace(get_ipython=lambda: shell))
    monkeypatch.setitem(sys.modules, "IPython.display", display)
    viewer = show(JAX, height=500, proxy='/"><b>/{port}')
    viewer._ipython_display_()
    assert len(shown) == 1
    shell.execution_count += 1
    viewer._ipython_display_()
    assert len(shown) == 2

    tags, parser = {}, html.parser.HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.update({tag: dict(attributes)})
    parser.feed(shown[0])
    assert list(tags) == ["iframe", "a"]
    assert (tags["iframe"]["src"], tags["iframe"]["height"]) == (viewer.url, "500")


def test_the_server_outlives_an_interrupt_but_not_a_killed_kernel():
    kernel = f"""
import ridgeline, signal, time
signal.signal(signal.SIGINT, lambda *_: print("interrupted", flush=True))
print(ridgeline.show({str(JAX)!r}).url, flush=True)
while True: time.sleep(0.01)
"""
    command, environment = [sys.executable, "-c", kernel], os.environ | {"PYTHONPATH": str(ROOT / "python")}
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=environment, start_new_session=True
    ) as process:
        try:
            url = process.stdout.readline().strip()
            os.killpg(process.pid, signal.SIGINT)
            assert process.stdout.readline() == "interrupted\n"
            assert session_names(url) == ["jax-cpu"]
        finally:
            process.kill()
    deadline = time.monotonic() + 60
    while is_listening(url):
        assert time.monotonic() < deadline, "the server is still there"
        time.sleep(0.01)


def test_the_command_starts_without_importing_the_rest():
    code = "import sys, ridgeline.__main__; print(*sorted(name for name in sys.modules if 'ridgeline.' in name))"
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT / "python", capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["ridgeline.__main__", "ridgeline._program"]
    assert all(getattr(ridgeline, name).__name__ == name for name in dir(ridgeline))


def test_a_type_checker_knows_the_views_and_the_rows(binary, tmp_path):
    package = shutil.copytree(ROOT / "python/ridgeline", tmp_path / "ridgeline")
    subprocess.run([sys.executable, ROOT / "python/write_types.py", binary, package], check=True)
    (tmp_path / "use.py").write_text(
        """import ridgeline, ridgeline.rows
session = ridgeline.open("logs")
text: str = session.ops(group="category", limit=5, host=3, start_ns=2e9, columns=["name"], format="csv")
row: ridgeline.rows.Ops = session.query("ops")["rows"][0]
self_ns: float | None = row["self_ns"]
session.overview(no_such_keyword=1)
session.op_profile(by="no such choice")
row["no_such_column"]
"""
    )
    command = [sys.executable, "-m", "mypy", "--ignore-missing-imports", "--no-site-packages", "use.py"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, env={}).stdout
    assert re.findall(r"^(\S+): error", output, re.M) == ["use.py:6", "use.py:7", "use.py:8"], output
