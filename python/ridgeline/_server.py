"""A server that lives as long as this Python process, and no longer."""

import os
import secrets
import subprocess
import tempfile
import urllib.parse
from collections.abc import Sequence

from ridgeline._program import failure

# A notebook interrupts a cell by signalling the kernel's process group, so the server has a group of its own. A kernel
# that is killed runs no clean-up, so a shell in that group waits for the pipe from Python to close, and then ends it.
WATCHED = 'exec 3<&0 </dev/null; (read -r _ <&3; kill 0) >/dev/null 2>&1 & exec "$@" 3<&-'


class Server:
    """`url` is without the token. `token` is None if there is none, or if the command names a file with it."""

    def __init__(self, command: Sequence[str], makes_token: bool) -> None:
        # Unlike a command line, the environment is hidden from the machine's other users.
        token = secrets.token_hex(24) if makes_token else ""
        # Standard error goes to a file, because a pipe that nobody reads would fill up and block the server.
        with tempfile.TemporaryFile() as stderr:
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", WATCHED, "sh", *command],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                env=os.environ | {"RIDGELINE_TOKEN": token},
                start_new_session=True,
            )
            assert self._process.stdout
            try:
                self.url, _, query = self._process.stdout.readline().decode().strip().partition("?")
            except BaseException:
                self.stop()
                raise
            if not self.url.startswith(("http://", "https://")):
                if not self.url:
                    self._process.wait()
                self.stop()
                raise failure(self._process.returncode, os.pread(stderr.fileno(), 1 << 16, 0))
        self.token = dict(urllib.parse.parse_qsl(query)).get("token") or token or None

    def is_running(self) -> bool:
        return self._process.poll() is None

    def stop(self) -> None:
        # Closing standard input would not end the server if a forked worker also holds that pipe.
        self._process.terminate()
        self._process.wait()
        for pipe in (self._process.stdin, self._process.stdout):
            assert pipe
            pipe.close()
