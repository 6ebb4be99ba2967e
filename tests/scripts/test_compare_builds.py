"""scripts/compare-builds, run on the binary and on wrappers that change what the binary says."""

import subprocess
import sys
from pathlib import Path

from support import ROOT


def compare_builds(*arguments: object) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, ROOT / "scripts/compare-builds", *arguments]
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)


def wrapper(folder: Path, script: str) -> Path:
    path = folder / "wrapper"
    path.write_text(f"#!/usr/bin/env bash\nset -o pipefail\n{script}\n")
    path.chmod(0o755)
    return path


def test_a_build_agrees_with_itself(binary):
    done = compare_builds(binary, binary, "--only", "showcase/tpu")
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.splitlines()[-1].startswith("0 of ")


def test_one_changed_byte_fails(binary, tmp_path):
    changed = wrapper(tmp_path, f'"{binary}" "$@" | sed s/aten::relu/aten::gelu/')
    done = compare_builds(binary, changed, "--only", "command line", "--view", "export")
    assert "command line: ridgeline export" in done.stdout
    assert "aten::relu" in done.stdout and "aten::gelu" in done.stdout
    assert "1 of 1 answers differ" in done.stdout
    assert done.returncode == 1


def test_a_changed_reply_of_the_server_fails(binary, tmp_path):
    changed = wrapper(tmp_path, f'exec "{binary}" "$@" --peak hbm:1T')
    done = compare_builds(binary, changed, "--only", "showcase/tpu", "--view", "ceilings")
    assert "showcase/tpu: ceilings session=" in done.stdout
    assert done.returncode == 1


def test_a_server_that_does_not_start_fails(binary, tmp_path):
    done = compare_builds(binary, wrapper(tmp_path, "echo out of order >&2"), "--only", "showcase/tpu")
    assert "gave no answer to `sessions`" in done.stdout and "out of order" in done.stdout
    assert done.returncode == 1


def test_a_view_without_questions_fails(binary, tmp_path):
    with_new_view = f"""[[ $1 != --help ]] || exec printf '\\nViews:\\n  weather  Rain\\n'\nexec "{binary}" "$@" """
    done = compare_builds(wrapper(tmp_path, with_new_view), binary, "--only", "showcase/run", "--view", "weather")
    assert "No question was answered by: weather" in done.stdout
    assert done.returncode == 1


def test_stored_answers_spare_the_old_build(binary, tmp_path):
    counting = wrapper(tmp_path, f'echo "$1" >>"{tmp_path}/calls"\nexec "{binary}" "$@"')
    runs = [compare_builds(counting, binary, "--only", "showcase/run", "--answers", tmp_path / "kept") for _ in "ab"]
    assert [done.returncode for done in runs] == [0, 0]
    assert runs[0].stdout == runs[1].stdout
    assert (tmp_path / "calls").read_text().split().count("serve") == 1
