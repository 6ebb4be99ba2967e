"""The step of `pip install` that compiles the program and the tracing library, and puts them in the package."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SOURCES = [
    "build-aux",
    "configure",
    "Makefile.in",
    "capture",
    "handlers",
    "processing",
    "server",
    "static",
    "tests",
    "trace",
]
LEFTOVERS = shutil.ignore_patterns("*.o", "*.pb-c.[ch]", ".deps", ".dirstamp", "__pycache__")


def compile_program(root: Path, folder: Path) -> Path:
    """Returns the folder with bin/, include/, lib/ and the static types.

    It builds in a copy, because the checkout may be read-only or already configured.
    """
    if sys.platform != "linux":
        sys.exit("Ridgeline runs on Linux only. Run it where the profiles are, and open it through an SSH tunnel.")
    if not shutil.which("make"):
        sys.exit("Ridgeline cannot be built: make is missing. docs/start/install.md lists the packages it needs.")
    for name in SOURCES:
        if (root / name).is_dir():
            shutil.copytree(root / name, folder / name, ignore=LEFTOVERS)
        else:
            shutil.copy(root / name, folder / name)
    for path, _, _ in os.walk(folder):
        os.chmod(path, 0o700)

    configure = ["sh", "configure", "--quiet", "CFLAGS=" + os.environ.get("CFLAGS", "-O3")]
    make = ["make", "--silent", f"-j{len(os.sched_getaffinity(0))}", "V=1", "prefix=installed", "install-exec"]
    make += ["install-includeHEADERS", "install-tracelibLIBRARIES", "install-tracelibPROGRAMS", "libdir=installed/lib"]
    for step, command in (("configure", configure), ("make", make)):
        if subprocess.run(command, cwd=folder, check=False).returncode:
            sys.exit(f"Ridgeline was not built: {step} failed, for the reason above.")
    # A wheel cannot hold the usual link.
    shutil.copy(folder / "installed/lib/libridgeline-trace.so.0", folder / "installed/lib/libridgeline-trace.so")
    installed = folder / "installed"
    subprocess.run([sys.executable, root / "python/write_types.py", installed / "bin/ridgeline", installed], check=True)
    return installed


class CompileProgram(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        self.folder = tempfile.TemporaryDirectory(prefix="ridgeline-")
        installed = compile_program(root, Path(self.folder.name))
        # The program uses nothing of Python, so one wheel serves every version.
        build_data.update(pure_python=False, tag=f"py3-none-linux_{platform.machine()}")
        for file in sorted(filter(Path.is_file, [*installed.glob("*"), *installed.glob("*/*")])):
            place = Path("ridgeline", file.relative_to(installed))
            if version == "editable":
                (root / "python" / place).parent.mkdir(exist_ok=True)
                (root / "python" / place).unlink(missing_ok=True)
                shutil.copy(file, root / "python" / place)
            else:
                build_data["force_include"][str(file)] = str(place)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.folder.cleanup()
