"""The command line: commands, flags, streams and exit statuses."""

import json
import os
import re
import signal
import subprocess

import pytest
from support import ROOT, Trace


@pytest.fixture
def profile(tmp_path):
    trace = Trace()
    trace.span("a=b", 0, 50)
    trace.span("other", 100, 50)
    return trace.write(tmp_path / "lr=0.1/t.json")


def test_help_lists_commands_flags_and_views(query):
    done = query.run("--help")
    assert (done.returncode, done.stderr) == (0, b"")
    for word in ("query", "report", "--logdir", "--memory-limit", "--path_prefix", "timeline"):
        assert word in done.stdout.decode()
    assert query.run("query", "-h").stdout == done.stdout


def test_the_manual_has_every_flag(query):
    flags = set(re.findall(r"--[a-z_-]+", query.run("--help").stdout.decode()))
    assert flags and flags <= set(re.findall(r"--[a-z_-]+", (ROOT / "docs/reference/commands.md").read_text()))


def test_version(query):
    assert re.fullmatch(rb"ridgeline \d+\.\d+\.\d+\n", query.run("--version").stdout)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--colour", "--colour"),
        ("--port", "needs a value"),
        ("--port 65536", "--port"),
        ("--port -1", "--port"),
        ("--port 80x", "--port"),
        ("--memory-limit lots", "--memory-limit"),
        ("--memory-limit 8", "1M or more"),
        ("--memory-limit 1.2.3G", "--memory-limit"),
        ("--host 127.0.0.1 --bind_all", "not both"),
        ("--bind_all=yes", "--bind_all takes no value"),
        ("--token a --no-auth", "only one of"),
        ("--token é --port 0", "printable ASCII"),
        ("--tls-cert c.pem", "together"),
        ("--allow-host box:80", "without a port"),
        ("--max-connections 0", "--max-connections"),
        ("--request-timeout soon", "--request-timeout"),
        ("report PROFILE --no-auth", "--no-auth is only for serving"),
        ("query", "VIEW"),
        ("query timeline", "PATH"),
        ("report", "PATH"),
        ("query nonsense PROFILE", "timeline"),
        ("query events PROFILE colour=red", "colour"),
        ("query events PROFILE limit=many", "limit"),
        ("query events PROFILE limit=1 limit=2", "limit"),
        ("query events PROFILE --host h", "key=value"),
    ],
)
def test_wrong_usage_is_status_2(query, profile, words, cause):
    done = query.run(*(profile if word == "PROFILE" else word for word in words.split()))
    assert (done.returncode, done.stdout) == (2, b"")
    assert cause in done.stderr.decode()


def test_bad_input_is_status_1(query, profile, tmp_path):
    (tmp_path / "bad.xplane.pb").write_bytes(b"\xfe\xfd not a profile")
    for words, cause in (
        (["query", "timeline", tmp_path / "bad.xplane.pb"], "bad.xplane.pb: "),
        (["query", "timeline", profile, tmp_path / "typo"], "typo: No such file"),
        (["serve", tmp_path / "typo", "--port", 0], "typo: No such file"),
        (["query", "timeline", profile, "session=other"], '"other"'),
    ):
        done = query.run(*words)
        assert (done.returncode, done.stdout) == (1, b"")
        assert cause in done.stderr.decode()


@pytest.mark.parametrize("size", ["64M", "64m", "0.5G", "1GB", "1GiB", "1T", "67108864"])
def test_sizes(query, profile, size):
    assert query.run("query", "events", profile, f"--memory-limit={size}").returncode == 0


def test_a_path_may_look_like_a_parameter_and_a_value_may_hold_an_equals_sign(query, profile, monkeypatch):
    monkeypatch.chdir(profile.parent.parent)
    assert [row["name"] for row in query("events", "lr=0.1", q="a=b")["rows"]] == ["a=b"]


def test_logdir_is_a_path(query, profile):
    expected = query.raw("events", profile)
    for flags in (["-l", profile], ["--logdir", profile], [f"--logdir={profile}"], ["--", profile]):
        assert query.run("query", "events", *flags).stdout == expected


def test_query_prints_what_http_answers(query, serve, sample):
    folder = sample("jax-gpu-2host")
    server = serve(folder)
    for view in ("sessions", "status", "timeline", "overview", "export"):
        assert query.raw(view, folder).rstrip() == server.fetch(view).body.rstrip()


def test_report_and_export_are_views(query, sample):
    folder = sample("pytorch-gpu")
    report = query.run("report", folder)
    assert (report.returncode, report.stderr) == (0, b"")
    assert report.stdout == query.raw("report", folder) != query.run("report", folder, "end_ns=100000").stdout
    assert json.loads(query.run("export", folder).stdout) == query("export", folder)


def test_merging_captures_and_skipping_a_named_file_are_said(query, profile, tmp_path):
    (tmp_path / "copy.json").write_bytes(profile.read_bytes())
    (tmp_path / "config.json").write_text("{}")
    assert b"2 captures are read as one session" in query.attempt("events", tmp_path).stderr
    assert b"config.json: It is JSON but" in query.attempt("events", profile, tmp_path / "config.json").stderr


def test_a_file_name_cannot_drive_the_terminal(query, tmp_path):
    (tmp_path / "\x1b[2J\x9bé.json").write_text("{}")
    assert "?[2J??é.json" in query.error("timeline", tmp_path)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_an_error(binary, profile):
    with open("/dev/full", "wb") as full:
        done = subprocess.run([binary, "export", profile], stdout=full, stderr=subprocess.PIPE, check=False)
    assert done.returncode == 1
    assert b"cannot be written" in done.stderr


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_server_cleanly(serve, profile, stop):
    server = serve(profile)
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/", server.url)
    server.get("timeline")
    server.process.send_signal(stop)
    assert server.process.wait(60) == 0
    assert "warning" not in server.stderr()


def test_a_port_in_use_is_named(serve, query, profile):
    port = serve(profile).port
    done = query.run(profile, "-p", port)
    assert (done.returncode, done.stdout) == (1, b"")
    assert f"port {port} is in use" in done.stderr.decode()
