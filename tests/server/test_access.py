"""Who may ask: the token, the Host header, TLS, the access log, and the paths that are served."""

import contextlib
import json
import re
import socket
import ssl
import subprocess
import urllib.parse
from http.cookies import SimpleCookie
from pathlib import Path

import pytest
from support import Trace
from support.reports import AUGUST, table
from support.tpu_training import tpu_training

TOKEN = "a-token/with+odd;signs=0123"
ENCODED = urllib.parse.quote(TOKEN, safe="")
BEARER = {"Authorization": f"Bearer {TOKEN}"}
SESSIONS = "/api/v1/sessions"


def write_trace(path, name="work"):
    trace = Trace()
    trace.span(name, 0, 50)
    return trace.write(path)


@pytest.fixture
def logs(tmp_path):
    return write_trace(tmp_path / "logs/run/t.json").parents[1]


@pytest.fixture
def guarded(serve, logs):
    return serve(logs, flags=["--token", TOKEN])


def refusal(reply):
    return reply.status, reply.json()["error"]["code"]


def opening_words(server):
    """All that it says on starting, of which the count of sessions is the last."""
    while "found 1 session" not in server.stderr():
        assert server.process.poll() is None
    return server.stderr()


def own_addresses():
    return subprocess.run(["hostname", "-I"], capture_output=True, text=True, check=True).stdout.split()


@pytest.mark.parametrize("flags", [["--bind_all"], ["--host", "0.0.0.0"]])
def test_beyond_loopback_the_url_has_an_outside_address_and_a_new_token(serve, logs, flags):
    if not any("." in address for address in own_addresses()):
        pytest.skip("this machine has only loopback")
    server, other = serve(logs, flags=flags), serve(logs, flags=flags)
    assert server.host in own_addresses()
    assert re.fullmatch("[0-9a-f]{48}", server.token) and server.token != other.token
    assert refusal(server.request(SESSIONS)) == (401, "unauthorized")
    assert server.request(f"{SESSIONS}?token={other.token}").status == 401
    assert server.request(f"{SESSIONS}?token={server.token}", {"Host": "any.example"}).status == 200
    assert socket.gethostname() in opening_words(server) and server.token not in opening_words(server)


def test_no_auth_opens_it_to_all_with_a_warning(serve, logs):
    server = serve(logs, flags=["--bind_all", "--no-auth"])
    assert server.token is None
    assert server.get("events")["total"] == 1
    assert "Anyone who can reach" in opening_words(server)


def test_a_short_token_draws_a_warning(serve, guarded, logs):
    assert "can be guessed" in opening_words(serve(logs, flags=["--token", "short"]))
    assert "warning" not in opening_words(guarded)


def test_every_view_needs_the_token(guarded, query):
    views = re.findall(r"^  (\w+) ", query.run("--help").stdout.decode().partition("Views:")[2], re.MULTILINE)
    assert "timeline" in views
    for path in ("/", "/index.html", "/token", "/nonsense", *(f"/api/v1/{view}?session=run" for view in views)):
        for reply in (guarded.request(path), guarded.request(f"/{path}")):
            assert refusal(reply) == (401, "unauthorized"), path
            assert reply.headers["WWW-Authenticate"].startswith("Bearer")
    assert guarded.request(f"/static/..{SESSIONS}").status == 404
    assert guarded.request(SESSIONS, {"Accept": "text/html"}).status == 401
    assert guarded.request("/healthz").json() == {"status": "ok"}


def test_only_the_whole_token_is_taken(guarded):
    for wrong in ("", TOKEN[:-1], TOKEN + "4", TOKEN.upper(), TOKEN + "\0", TOKEN * 2):
        encoded = urllib.parse.quote(wrong, safe="")
        reply = guarded.request(f"{SESSIONS}?token={encoded}")
        assert (reply.status, reply.headers["Set-Cookie"]) == (401, None)
        assert guarded.request(SESSIONS, {"Authorization": f"Bearer {wrong.replace(chr(0), '0')}"}).status == 401
        assert guarded.request(SESSIONS, {"Cookie": f"ridgeline-0={encoded}"}).status == 401
    assert guarded.request(f"{SESSIONS}?token").status == 401
    assert guarded.request(SESSIONS, {"Authorization": f"Basic {TOKEN}"}).status == 401
    assert guarded.request(SESSIONS, BEARER).status == 200
    assert guarded.request(f"{SESSIONS}?token={TOKEN}").status == 200
    assert guarded.request(f"{SESSIONS}?token=jupyter", BEARER).status == 200


def test_the_link_is_traded_for_a_cookie_that_outlives_a_restart(serve, guarded, logs):
    assert guarded.url.endswith(f"/?token={ENCODED}")
    reply = guarded.request(f"/?token={ENCODED}")
    [cookie] = SimpleCookie(reply.headers["Set-Cookie"]).values()
    assert (reply.status, cookie["httponly"], cookie["samesite"], cookie["secure"]) == (200, True, "Lax", "")
    assert reply.headers["Referrer-Policy"] == "no-referrer"
    jar = {"Cookie": f"ridgeline-0=another; {cookie.key}={cookie.value}"}
    again = serve(logs, flags=["--token", TOKEN])
    shared = again.request("/token", jar)
    assert (shared.json(), shared.headers["Cache-Control"]) == ({"token": TOKEN}, "no-store")
    other_port = again.request(f"/?token={ENCODED}", {"X-Forwarded-Proto": "https"}).headers["Set-Cookie"]
    assert other_port.endswith("; Secure") and cookie.key not in other_port


def test_the_token_leaves_the_command_line(guarded):
    words = Path(f"/proc/{guarded.process.pid}/cmdline").read_text()
    assert "--token" in words and TOKEN not in words


@pytest.mark.parametrize("source", ["file", "environment"])
def test_a_token_kept_apart_is_not_printed_to_a_journal(serve, logs, tmp_path, monkeypatch, source):
    (tmp_path / "token").write_text(f"{TOKEN}\r\nsecond line")
    monkeypatch.setenv("RIDGELINE_TOKEN", TOKEN if source == "environment" else "overridden")
    server = serve(logs, flags=["--token-file", tmp_path / "token"] if source == "file" else [])
    assert (server.request(SESSIONS).status, server.request(SESSIONS, BEARER).status) == (401, 200)
    assert "signs" not in server.url + opening_words(server)


def test_a_bad_token_file_never_starts_an_open_server(query, logs, tmp_path):
    (tmp_path / "empty").write_text("\n")
    for name, cause in (("missing", "No such file"), ("empty", "printable ASCII"), ("logs", "Is a directory")):
        done = query.run(logs, "--port", 0, "--token-file", tmp_path / name)
        assert done.returncode in (1, 2) and done.stdout == b""
        assert "--token-file" in done.stderr.decode() and cause in done.stderr.decode()


@pytest.mark.parametrize(
    ("flags", "allowed", "refused"),
    [
        (
            [],
            ["localhost", "LocalHost.:9000", "app.localhost", "127.0.0.1:1", "[::1]:80", "10.1.2.3"],
            ["box.example", "localhost.example", "notlocalhost", "127.0.0.1.example", "localhost:1@x", "[", "a" * 999],
        ),
        (
            ["--allow-host", "box.example", "--allow-host", ".corp.example"],
            ["Box.example:443", "corp.example", "a.b.corp.example", "localhost"],
            ["a.box.example", "evilcorp.example"],
        ),
        (["--allow-host", "*"], ["box.example"], []),
        (["--bind_all", "--no-auth", "--allow-host", "box.example"], ["box.example"], ["other.example"]),
    ],
)
def test_foreign_hosts_are_refused(serve, logs, flags, allowed, refused):
    server = serve(logs, flags=flags)
    assert [host for host in allowed if server.request(SESSIONS, {"Host": host}).status != 200] == []
    for host in refused:
        for path in ("/", SESSIONS):
            reply = server.request(path, {"Host": host})
            assert refusal(reply) == (403, "forbidden")
            assert f"--allow-host {host.split(':')[0][:99]}" in reply.json()["error"]["message"]
        assert server.request("/healthz", {"Host": host}).status == 200


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    for words in (
        f"{make} -nodes -out cert -keyout key",
        f"{make} -nodes -out other-cert -keyout other-key",
        "pkey -in key -aes128 -passout pass:secret -out locked-key",
    ):
        subprocess.run(["openssl", *words.split()], cwd=folder, capture_output=True, check=True)
    return folder


def test_tls(serve, logs, keys):
    server = serve(logs, flags=["--tls-cert", keys / "cert", "--tls-key", keys / "key", "--token", TOKEN])
    assert server.url.startswith("https://127.0.0.1:")
    assert server.request(f"/?token={ENCODED}").headers["Set-Cookie"].endswith("; Secure")
    assert b'"work"' in server.request("/api/v1/export?session=run", BEARER).body
    assert server.connection.sock.version() in ("TLSv1.2", "TLSv1.3")
    with socket.create_connection((server.host, server.port)) as plain, contextlib.suppress(ConnectionResetError):
        plain.sendall(b"GET /healthz HTTP/1.0\r\n\r\n")
        assert b"HTTP" not in plain.recv(100)
    server.tls = ssl.create_default_context(cafile=keys / "other-cert")
    with pytest.raises(ssl.SSLCertVerificationError), contextlib.closing(server.connect()) as doubter:
        doubter.connect()
    assert server.request("/healthz").status == 200


@pytest.mark.parametrize(
    ("cert", "key", "cause"),
    [
        ("missing", "key", "--tls-cert .*missing: No such file"),
        ("key", "cert", "--tls-cert .* not in PEM form"),
        ("cert", "cert", "--tls-key .* not in PEM form"),
        ("cert", "locked-key", "pass phrase"),
        ("cert", "other-key", "other-key is not the key of"),
    ],
)
def test_bad_tls_files_are_named(query, logs, keys, cert, key, cause):
    done = query.run(logs, "--port", 0, "--tls-cert", keys / cert, "--tls-key", keys / key)
    assert (done.returncode, done.stdout) == (1, b"")
    assert re.search(cause, done.stderr.decode())


def test_the_access_log_has_a_line_a_request_and_no_token(serve, query, logs, tmp_path):
    server = serve(logs, flags=["--token", TOKEN, "--access-log", tmp_path / "log"])
    expected = {
        f"/?session=run&token={ENCODED}": "/?session=run&token=* 200",
        f"/?%74oken={ENCODED[:-1]}": "/?token=* 401",
        f"/?tokn={ENCODED}&{ENCODED}": "/?tokn=*&*=* 401",
        f"/token={ENCODED}": "* 401",
        "/a%0Ab%1B[2J%20%C2%9B?q=%0D%26": "/a%0Ab%1B[2J%20%C2%9B?q=%0D%26 401",
        "/" + "x" * 5000: "/" + "x" * 1018 + " 401",
    }
    for target in expected:
        server.request(target)
    server.request(SESSIONS, BEARER)
    server.request("/healthz")
    server.stop()
    line = r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ 127\.0\.0\.1 GET (.*) [\d.]+ms(?: cut)?$"
    logged = re.findall(line, (tmp_path / "log").read_text(), re.MULTILINE)
    assert logged == [*expected.values(), f"{SESSIONS} 200", "/healthz 200"]
    assert b"--access-log" in query.run(logs, "--port", 0, "--access-log", tmp_path / "no/log").stderr


def test_no_request_names_a_file_outside(serve, query, logs, tmp_path):
    secret = write_trace(tmp_path / "private/t.json", "secret")
    [outside] = query("sessions", secret.parent)["sessions"]
    server = serve(logs)
    inside = server.get("sessions")["sessions"][0]["files"][0]["id"]
    file = outside["files"][0]["id"]
    for name in (secret, secret.parent, "../private", "run/../../private", outside["id"], file, f"{inside},{file}"):
        assert refusal(server.fetch("events", session=name)) == (404, "not_found")
    for path in (secret, "../private/t.json", "%2e%2e%2fprivate%2ft.json", "..%5cprivate%5ct.json", "run/t.json"):
        for base in ("/", "/static/", "/api/v1/"):
            assert server.request(f"{base}{path}").status == 404


def test_a_server_reads_no_report_above_its_paths(serve, query, tmp_path):
    def names(reply):
        return [report["name"] for report in reply.get("reports", [])]

    profile = tpu_training(cores=1, steps=1).write(tmp_path / "run/plugins/profile/now/h.xplane.pb")
    (tmp_path / "run/above.csv").write_text(table(AUGUST))
    for link, target in (("whole/link", tmp_path / "run"), ("part/link", profile.parent)):
        (tmp_path / link).parent.mkdir()
        (tmp_path / link).symlink_to(target)
    assert names(query("ceilings", profile)) == ["above.csv"]
    for path in (profile, profile.parent, tmp_path / "part"):
        assert "above.csv" not in json.dumps(serve(path).get("ceilings"))
    for path in (tmp_path / "run", tmp_path / "whole"):
        assert names(serve(path).get("ceilings")) == ["above.csv"]
