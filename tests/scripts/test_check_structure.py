"""scripts/check-structure, on trees of a few lines. Each rule has trees that break it and trees that keep it."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

BASE, IO, MODEL, READ, ANALYSIS = (f"processing/{name}" for name in ("base", "io", "model", "read", "analysis"))


def include(*paths: str) -> str:
    return "".join(f'#include "{path}"\n' for path in paths)


def check(root: Path, files: dict[str, str], *prefixes: str, add_readmes: bool = True) -> list[str]:
    """Writes the files and returns the violations, each as `place rule`."""
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
        for folder in Path(name).parents if add_readmes else ():
            (root / folder / "README.md").touch()
    subprocess.run(["git", "init", "--quiet", root], check=True)
    command = [sys.executable, ROOT / "scripts/check-structure", "--root", root, *prefixes]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    found = [" ".join(match) for match in re.findall(r"^(\S+): .* \[([\w-]+)\]$", done.stdout, re.MULTILINE)]
    assert (done.returncode, done.stderr) == (1 if found else 0, "")
    return found


@pytest.mark.parametrize(
    ("path", "text", "is_allowed"),
    [
        (f"{MODEL}/a.c", include(f"{BASE}/b.h"), True),
        (f"{MODEL}/a.c", include(f"{READ}/b.h"), False),
        (f"{MODEL}/a.c", f"/* {include(f'{READ}/b.h')} */", True),
        ("handlers/a.c", include("server/b.h"), False),
        ("capture/a.c", include(f"{READ}/b.h"), True),
        ("capture/a.c", include(f"{ANALYSIS}/b.h"), False),
        ("server/a.c", "#include <microhttpd.h>", True),
        ("handlers/a.c", "#include <microhttpd.h>", False),
        ("static/pages/a.js", "import { b } from '../widgets/b.js';", True),
        ("static/widgets/a.js", "import {\n  b,\n} from '../pages/b.js';", False),
    ],
)
def test_layers(tmp_path, path, text, is_allowed):
    assert check(tmp_path, {path: text}) == ([] if is_allowed else [f"{path}:1 layers"])


def test_a_folder_of_processing_is_a_layer(tmp_path):
    assert check(tmp_path, {"processing/misc/a.c": "", "processing/a.c": ""}) == [
        "processing/a.c layers",
        "processing/misc layers",
    ]


def test_a_source_and_its_header_are_one_module(tmp_path):
    files = {"server/a.h": "", "server/b.h": "", "server/a.c": include("server/a.h", "server/b.h")}
    assert check(tmp_path, files | {"server/main.c": include("server/a.h", "server/b.h")}) == []
    assert check(tmp_path, {"server/b.c": include("a.h")}) == ["server/a.c:2 module-cycle", "server/b.c:1 module-cycle"]


def test_sibling_folders_form_no_cycle(tmp_path):
    files = {"server/cli/deep/a.c": include("server/http/b.h"), "server/http/b.h": "", "server/cli/d.h": ""}
    assert check(tmp_path, files) == []
    assert check(tmp_path, {"server/http/c.c": include("server/cli/d.h")}) == [
        "server/cli/deep/a.c:1 folder-cycle",
        "server/http/c.c:1 folder-cycle",
    ]


def test_only_static_imports_form_a_cycle(tmp_path):
    lazy = "/** @type {import('./a.js').A} */\nexport const a = () => import('./a.js');"
    assert check(tmp_path, {"static/a.js": "import './b.js';", "static/b.js": lazy}) == []
    assert check(tmp_path, {"static/b.js": "export { a } from './a.js';"}) == [
        "static/a.js:1 module-cycle",
        "static/b.js:1 module-cycle",
    ]


@pytest.mark.parametrize(
    ("path", "text", "rule"),
    [
        (f"{READ}/a.c", "fd = open(path, O_RDONLY);", "files"),
        ("handlers/a.c", "if (!stat(path, &status))", "files"),
        (f"{IO}/a.c", "fd = open(path, O_RDONLY);", None),
        (f"{BASE}/system.c", 'fopen("/proc/meminfo", "r");', None),
        (f"{READ}/a.c", 'source->open(); json_open(out); say("open(2)"); /* stat() */', None),
        (f"{ANALYSIS}/a.c", 'text_starts(name_of(event),\n "nccl")', "names"),
        (f"{ANALYSIS}/a.c", 'str_find(name, STR("nccl"))', "names"),
        (f"{ANALYSIS}/a.c", "text_has_one_of(name, collectives)", "names"),
        (f"{ANALYSIS}/a.c", 'const char *const ops[] = {"dot"}; strcmp(name, ops[i]);', "names"),
        (f"{ANALYSIS}/a.c", 'const char *key = "regs:"; strstr(details, key);', "names"),
        (f"{ANALYSIS}/a.c", 'text_is(name, DOT);\n#define DOT "dot"', "names"),
        (f"{ANALYSIS}/a.c", 'text_is(name, "") || text_is(a, b) ? "x" : "y"', None),
        (f"{ANALYSIS}/a.c", 'const char *const name[] = {"Idle"}; strcmp(a->name, b.name);', None),
        (f"{READ}/a.c", 'text_starts(name, "nccl")', None),
        (f"{ANALYSIS}/a.c", "lane->columns.labels[i]", "columns"),
        (f"{ANALYSIS}/a.c", "copy(&tracks[i].columns)", "columns"),
        (f"{ANALYSIS}/a.c", "track->starts[i]", "columns"),
        (f"{ANALYSIS}/a.c", "sketch->starts[i]", None),
        ("handlers/a.c", "track_end(track, i)", "columns"),
        (f"{ANALYSIS}/a.c", "grid->columns.items[grid->columns.count]; table->columns[0]", None),
        (f"{MODEL}/a.c", "track->columns.starts[i] + track_duration(track, i)", None),
    ],
)
def test_what_a_layer_may_do(tmp_path, path, text, rule):
    assert check(tmp_path, {path: text}) == ([f"{path}:1 {rule}"] if rule else [])


def test_a_tag_is_defined_once(tmp_path):
    files = {"server/a.c": "struct job {int a;};", "handlers/b.c": "struct job; struct job first = {0};"}
    assert check(tmp_path, files | {"tests/c.c": "struct job {int c;};"}) == []
    assert check(tmp_path, {"capture/d.c": "enum job\n{D};"}) == ["capture/d.c:1 tags", "server/a.c:1 tags"]


def test_a_folder_holds_forty_sources(tmp_path):
    assert check(tmp_path, {f"server/{number}.c": "" for number in range(40)} | {"server/http/a.c": ""}) == []
    assert check(tmp_path, {"server/40.h": ""}) == ["server/ folder-size"]


def test_folders_have_a_readme(tmp_path):
    files = {"server/http/deep/a.c": "", "handlers/ops/b.c": ""}
    assert check(tmp_path, files, add_readmes=False) == ["handlers/ readme", "server/ readme", "server/http/ readme"]
    readmes = {f"{folder}/README.md": "" for folder in ("handlers", "server", "server/http")}
    assert check(tmp_path, readmes, add_readmes=False) == []


def test_a_prefix_limits_the_report(tmp_path):
    files = {"handlers/a.c": "unlink(path);", f"{READ}/b.c": "unlink(path);"}
    assert check(tmp_path, files, "handlers") == ["handlers/a.c:1 files"]
    assert check(tmp_path, files, "server") == []
