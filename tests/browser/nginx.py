"""Runs nginx on loopback as the browser's proxy, so that every host name leads to it and no request goes out."""

import contextlib
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import pytest

CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    access_log access.log;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
    server {
        listen 127.0.0.1:%(port)d;
        absolute_redirect off;
        proxy_http_version 1.1;
        proxy_set_header Host $http_host;
        proxy_set_header X-Forwarded-Proto $scheme;
        location /kept/6006 { proxy_pass http://127.0.0.1:%(prefixed)d; }
        location /stripped/6006/ { proxy_pass http://127.0.0.1:%(plain)d/; }
        # Like Jupyter's proxy, this location passes on an address that lacks its final slash.
        location /proxy/6006 { rewrite ^/proxy/6006/?(.*)$ /$1 break; proxy_pass http://127.0.0.1:%(plain)d; }
        location = /notebook { default_type text/html; return 200 '<iframe width=1240 height=760></iframe>'; }
        location / { return 404; }
    }
}
"""


@contextlib.contextmanager
def run_nginx(folder: Path, *, plain: int, prefixed: int) -> Iterator[int]:
    """Yields nginx's port. `plain` and `prefixed` are server ports, without and with --path_prefix /kept/6006."""
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        pytest.skip("nginx is not installed")
    with socket.create_server(("127.0.0.1", 0)) as vacant:
        port = vacant.getsockname()[1]
    (folder / "nginx.conf").write_text(CONFIGURATION % {"port": port, "plain": plain, "prefixed": prefixed})
    with subprocess.Popen([program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            while not (folder / "nginx.pid").exists():  # written once it listens
                assert process.poll() is None, "nginx did not start"
                time.sleep(0.01)
            yield port
        finally:
            process.terminate()
