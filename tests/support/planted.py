"""Runs ../shared/tools/planted.py, which generates captures of today's workloads and knows their true figures."""

import subprocess
import sys
from pathlib import Path

from .client import ROOT

PLANTED = ROOT.parent / "shared/tools/planted.py"
PLANTED_ABSENT = "the generator is not at ../shared/tools/planted.py"


def run_planted(binary: Path, *arguments: object) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, *map(str, (PLANTED, binary, *arguments))]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
