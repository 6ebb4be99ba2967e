"""Drives the system's Firefox, which Playwright cannot do, over Marionette: a protocol of length-prefixed JSON."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

READY = """const done = arguments[0];
const look = () => (document.body?.hasAttribute('data-ready') ? done() : setTimeout(look, 10));
look();"""


class Firefox:
    def __init__(self, link: socket.socket) -> None:
        self.stream = link.makefile("rwb")
        self._receive()
        self.call("NewSession")
        self.call("SetTimeouts", script=120_000)
        self.call("SetWindowRect", width=1280, height=900)

    def _receive(self) -> Any:
        length = b""
        while (byte := self.stream.read(1)) != b":":
            assert byte, "Firefox has gone"
            length += byte
        return json.loads(self.stream.read(int(length)))

    def call(self, command: str, **parameters: object) -> Any:
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self._receive()
        assert not error, error
        return result.get("value") if isinstance(result, dict) else result

    def run(self, script: str) -> Any:
        return self.call("ExecuteScript", script=script, args=[])

    def ready(self) -> None:
        self.call("ExecuteAsyncScript", script=READY, args=[])

    def visit(self, url: str) -> None:
        self.call("Navigate", url=url)
        self.ready()

    def click(self, xpath: str) -> None:
        [element] = self.call("FindElement", using="xpath", value=xpath).values()
        self.call("ElementClick", id=element)
        self.ready()

    def press(self, *keys: str) -> None:
        """Presses the keys together."""
        strokes = [{"type": kind, "value": key} for kind in ("keyDown", "keyUp") for key in keys]
        self.call("PerformActions", actions=[{"type": "key", "id": "keyboard", "actions": strokes}])
        self.ready()


@contextlib.contextmanager
def run_firefox(folder: Path, proxy_port: int) -> Iterator[Firefox]:
    """Starts a Firefox that sends every request, including its background requests, to the proxy on loopback."""
    program = shutil.which("firefox") or shutil.which("firefox-esr")
    if not program or not os.environ.get("TEST_FIREFOX"):
        pytest.skip("it needs Firefox on PATH, and TEST_FIREFOX=1")
    preferences = {
        "marionette.port": 0,
        "network.proxy.type": 1,
        **{f"network.proxy.{scheme}": "127.0.0.1" for scheme in ("http", "ssl")},
        **{f"network.proxy.{scheme}_port": proxy_port for scheme in ("http", "ssl")},
        "network.proxy.failover_direct": False,
        "network.proxy.allow_bypass": False,
        "network.dns.disabled": True,
        "network.captive-portal-service.enabled": False,
        "network.connectivity-service.enabled": False,
        "dom.security.https_first": False,
    }
    folder.mkdir()
    (folder / "user.js").write_text("".join(f'user_pref("{k}", {json.dumps(v)});\n' for k, v in preferences.items()))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", str(folder)]
    with subprocess.Popen(command, env=os.environ | {"HOME": str(folder)}) as process:
        try:
            port = folder / "MarionetteActivePort"
            while not (port.exists() and port.read_text()):
                assert process.poll() is None, "Firefox did not start"
                time.sleep(0.05)
            with socket.create_connection(("127.0.0.1", int(port.read_text())), timeout=300) as link:
                firefox = Firefox(link)
                with firefox.stream:
                    yield firefox
        finally:
            process.terminate()
