"""The viewer in a notebook's cell."""

import atexit
import html
import os
import sys
import urllib.parse
from collections.abc import Iterable
from typing import Any

from ridgeline._program import Paths, option_words, parameter_texts, path_words, program
from ridgeline._server import Server

_servers: dict[tuple[str, ...], Server] = {}


class Viewer:
    """A page of a running server. `url` is where a browser finds it, and holds the token."""

    def __init__(self, server: Server, url: str, height: int) -> None:
        self.url = url
        self._server = server
        self._height = height
        self._shown_in: int | None = None

    def stop(self) -> None:
        """Ends the server and frees its memory. It also ends with this process."""
        self._server.stop()

    def __repr__(self) -> str:
        return f"Ridgeline at {self.url}"

    def _repr_html_(self) -> str:
        url = html.escape(self.url)
        return (
            f'<iframe src="{url}" title="Ridgeline" width="100%" height="{self._height}" style="border: 0"'
            f' allow="clipboard-write"></iframe><a href="{url}" target="_blank" rel="noopener">Open in a new tab</a>'
        )

    def _ipython_display_(self) -> None:
        # show() displays the viewer, which may also be the cell's value, so a second display in one cell is skipped.
        shell = _notebook_shell()
        if shell is None:
            print(self)
        elif self._shown_in != shell.execution_count:
            self._shown_in = shell.execution_count
            bundle = {"text/html": self._repr_html_(), "text/plain": repr(self)}
            sys.modules["IPython.display"].display(bundle, raw=True)


def show(
    logdir: Paths = ".",
    *,
    height: int = 800,
    port: int = 0,
    proxy: str | None = None,
    options: Iterable[object] = (),
    **page: object,
) -> Viewer:
    """Serves the profiles under `logdir`, which need not exist yet, and shows the viewer in the notebook's cell.

    Outside a notebook, open the `url` of the result. A later call with the same paths and options uses the same server.

    `port` is a free one by default. `proxy` is the URL at which the browser reaches that port, such as
    "/proxy/{port}/"; on JupyterHub it is that of jupyter-server-proxy by default. `options` are words for the command
    line. The other keywords choose the page, as in its URL: view="timeline".
    """
    if proxy is None and (hub := os.environ.get("JUPYTERHUB_SERVICE_PREFIX")):
        proxy = hub.rstrip("/") + "/proxy/{port}/"
    logdirs = [f"--logdir={word}" for word in path_words(logdir)]
    words = option_words(options)
    makes_token = not any(word.startswith(("--token", "--no-auth")) for word in words)
    if proxy and makes_token:
        # A proxy passes on the name that the browser used, which a kernel does not know. The token guards the server.
        words.append("--allow-host=*")
    command = (program(), "serve", *logdirs, f"--port={port}", *words)
    if command not in _servers or not _servers[command].is_running():
        if command in _servers:
            _servers[command].stop()
        _servers[command] = Server(command, makes_token)
    server = _servers[command]

    viewer = Viewer(server, _page_url(server, proxy, page), int(height))
    if _notebook_shell() is not None:
        viewer._ipython_display_()
    return viewer


def _page_url(server: Server, proxy: str | None, page: dict[str, object]) -> str:
    port = urllib.parse.urlsplit(server.url).port
    base = proxy.replace("{port}", str(port)).rstrip("/") + "/" if proxy else server.url
    query = urllib.parse.urlencode(parameter_texts({"token": server.token} | page))
    return f"{base}?{query}" if query else base


def _notebook_shell() -> Any:
    """Returns IPython's shell if this process is a kernel, else None. It never imports IPython."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell if hasattr(shell, "kernel") else None


@atexit.register
def _stop_servers() -> None:
    while _servers:
        _servers.popitem()[1].stop()
