"""The captures of ../shared/tools/reported.py, with the traits of public bug reports. A seed changes their sizes."""

import subprocess
import sys

import pytest
from support.planted import PLANTED

REPORTED = PLANTED.with_name("reported.py")


@pytest.mark.skipif(not REPORTED.is_file(), reason="the generator is not at ../shared/tools/reported.py")
@pytest.mark.parametrize("seed", range(1, 6))
def test_the_reported_faults_are_absent(binary, seed):
    command = [sys.executable, str(REPORTED), str(binary), "--seed", str(seed)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
