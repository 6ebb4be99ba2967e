"""Opens the generated TPU captures in XProf, and stores its figures in xprof.json, which test_xprof.py reads.

The captures are the TPU training sample and those of ../shared/tools/planted.py. Run this from the checkout's root,
with xprof installed and the program built, whenever one of them changes: python3 -m tests.oracle.record
"""

import hashlib
import importlib.metadata
import json
import tempfile
from pathlib import Path
from typing import Any

from xprof.convert import raw_to_tool_data

from ..support import find_binary, write_sample
from ..support.planted import run_planted

STEP_PARTS = ("tcComputeTimeMs", "tcInfeedTimeMs", "tcOutfeedTimeMs", "tcIdleTimeMs")


def ask(files: list[Path], tool: str) -> Any:
    text, _ = raw_to_tool_data.xspace_to_tool_data(list(map(str, files)), tool, {"use_saved_result": False})
    return json.loads(text)


def tool_rows(files: list[Path], tool: str, column: str) -> list[dict[str, Any]]:
    """The rows of the tool's table that has this column. XProf leaves out a table for which it has no rows."""
    answer = ask(files, tool)
    for table in answer if isinstance(answer, list) else [answer]:
        keys = [item["id"] for item in table["cols"]]
        if column in keys:
            return [dict(zip(keys, (cell and cell["v"] for cell in row["c"]), strict=False)) for row in table["rows"]]
    return []


def figures_of(files: list[Path]) -> dict[str, Any]:
    overview = {key: value for table in ask(files, "overview_page") for key, value in table.get("p", {}).items()}
    return {
        "sha256": hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest(),
        "cores": int(overview["device_core_count"]),
        "idle_percent": float(overview["device_idle_time_percent"].removesuffix("%")),
        "flops": ask(files, "op_profile")["byProgram"]["metrics"]["rawFlops"],
        "steps_ns": [
            round(sum(row[part] for part in STEP_PARTS) * 1e6)
            for row in tool_rows(files, "input_pipeline_analyzer", "tcComputeTimeMs")
        ],
        "ops": [
            {
                "program_id": row["program_id"],
                "name": row["hlo_op_name"],
                "category": row["category"],
                "count": round(row["occurrences"]),
                "total_ns": round(row["total_time"] * 1e3),
                "self_ns": round(row["total_self_time"] * 1e3),
            }
            for row in tool_rows(files, "hlo_stats", "hlo_op_name")
        ],
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as parent:
        write_sample("tpu-training", Path(parent))
        run_planted(find_binary(), "--keep", parent)
        folders = sorted({path.parent for path in Path(parent).glob("*/*.xplane.pb")})
        captures = {folder.name: figures_of(sorted(folder.glob("*.xplane.pb"))) for folder in folders}
    answers = {"xprof": importlib.metadata.version("xprof"), "captures": captures}
    Path(__file__).with_name("xprof.json").write_text(json.dumps(answers, indent=2) + "\n")


if __name__ == "__main__":
    main()
