"""The `ridgeline` command that pip installs, and `python -m ridgeline`."""

import os
import signal
import sys

from ridgeline._program import BUNDLED


def main() -> None:
    """Becomes the bundled program, so that signals, output and the exit status are its own."""
    # Python ignores these signals, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.environ.setdefault("RIDGELINE_PYTHON", sys.executable)  # `index --ray` runs this interpreter
    try:
        os.execv(BUNDLED, ["ridgeline", *sys.argv[1:]])
    except OSError as error:
        sys.exit(f"ridgeline: {BUNDLED} cannot be run: {error.strerror}. Install the package again with pip")


if __name__ == "__main__":
    main()
