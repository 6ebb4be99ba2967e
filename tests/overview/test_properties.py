"""What must hold on any capture, real or generated, and on any seeded selection of its time, hosts and devices."""

import itertools
import os
import random
from pathlib import Path

import pytest
from support import ROOT, Server
from support.random_runs import KINDS, write_random_run
from support.scan import PARTS

SEEDS = range(int(os.environ.get("PROPERTY_SEEDS", "12")))
REAL_FOLDERS = [
    ROOT.parent / "shared/corpus",
    ROOT.parent / "shared/cases",
    ROOT / "examples",
    ROOT / "tests/oracle/loops",
]
ROUNDING_NS = 1

# The shares that can pass 1, by name, with the reason.
UNBOUNDED_SHARES = {
    "change_share": "A change is relative to the baseline, and a run can take more than twice as long.",
    "variation_share": "A standard deviation passes the mean when one step stalls.",
    "margin_share": "The confidence interval of two or three steps can be wider than their mean.",
}


def real_captures():
    """The folders that hold profiles. A folder of ../shared that is absent stays in the list, to be skipped."""
    patterns = ("*.xplane.pb*", "*trace.json*", "*.json.gz", "*.json.zst")
    files = [path for folder in REAL_FOLDERS for pattern in patterns for path in folder.rglob(pattern)]
    found = {path.parent for path in files if not path.parent.name.startswith(("broken", "xprof-golden"))}
    return sorted(found) + [folder for folder in REAL_FOLDERS if not folder.is_dir()]


REAL = {str(path.relative_to(ROOT.parent)).partition("/")[2]: path for path in real_captures()}
GENERATED = {f"{kind}-{seed}": (kind, seed) for kind in KINDS for seed in SEEDS}


class Analyses:
    """One server for all the captures, with what its catalog says of the views."""

    def __init__(self, server):
        self.server, catalog = server, server.get("api", session=None)
        self.sessions = {
            Path(file["path"]).parent.resolve(): session["id"]
            for session in server.get("sessions")["sessions"]
            for file in session["files"]
        }
        shares = {
            table["name"]: {column["name"] for column in table["columns"] if column["unit"] == "share"}
            for table in catalog["tables"]
        }
        self.share_names = set().union(*shares.values())
        self.views = {"overview", "steps", "communication", "op_profile", "utilization_curve"}
        for view in catalog["views"]:
            names = {parameter["name"] for parameter in view["parameters"]}
            # The view `op` needs either a name or an id, so neither is required by itself.
            needs_more = view["name"] == "op" or any(parameter["required"] for parameter in view["parameters"])
            if "start_ns" in names and not needs_more and any(shares[table["name"]] for table in view["tables"]):
                self.views.add(view["name"])

    def answers(self, folder, dice):
        """The answers of each view: for the whole session, for a time range, and for a range of one device."""
        session = self.sessions[folder.resolve()]
        overview = self.server.get("overview", session=session)
        selections = [{}]
        for _ in range(2):
            start, end = sorted(dice.uniform(0, overview["window"]["end_ns"]) for _ in range(2))
            selections.append({"start_ns": round(start), "end_ns": round(end) + 1})
        if overview.get("devices"):
            device = dice.choice(overview["devices"])
            selections[-1] |= {"host": device["host"], "device": device["name"]}
        return [
            {"selection": selection} | {view: self.ask(view, session, selection) for view in sorted(self.views)}
            for selection in selections
        ]

    def ask(self, view, session, selection):
        if view == "steps":
            return {"rows": self.server.rows(view, session=session, **selection)}
        return self.server.get(view, session=session, **selection)


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    parent = tmp_path_factory.mktemp("random-runs")
    for name, (kind, seed) in GENERATED.items():
        write_random_run(parent / name, kind, seed)
    return parent


@pytest.fixture(scope="module")
def analyses(binary, generated):
    server = Server(binary, [generated, *filter(Path.is_dir, REAL_FOLDERS)])
    try:
        yield Analyses(server)
    finally:
        server.stop()


@pytest.fixture(scope="module", params=[*REAL, *GENERATED])
def answers(request, analyses, generated):
    folder = REAL.get(request.param, generated / request.param)
    if not folder.is_dir():
        pytest.skip(f"the real captures are not at ../shared/{folder.name}")
    return analyses.answers(folder, random.Random(request.param))


def objects_in(value, path=""):
    """Every JSON object within a reply, with the path to it."""
    if isinstance(value, dict):
        yield path, value
        for key, inner in value.items():
            yield from objects_in(inner, f"{path}.{key}")
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        for inner in value:
            yield from objects_in(inner, path)


def test_steps_do_not_overlap(answers):
    for answer in answers:
        for step, following in itertools.pairwise(answer["steps"]["rows"]):
            assert step["duration_ns"] > 0, answer["selection"]
            assert step["start_ns"] + step["duration_ns"] <= following["start_ns"] + ROUNDING_NS, answer["selection"]


def test_the_parts_of_a_step_add_up_to_it(answers):
    for answer in answers:
        for step in answer["steps"]["rows"]:
            parts = [step[part] for part in PARTS]
            assert min(parts) >= 0, answer["selection"]
            assert sum(parts) == pytest.approx(step["duration_ns"], abs=ROUNDING_NS), answer["selection"]


def test_step_time_times_steps_is_the_time_that_they_span(answers):
    for answer in answers:
        rows, steps = answer["steps"]["rows"], answer["overview"]["steps"]
        assert steps["count"] == len(rows), answer["selection"]
        if rows:
            span_ns = rows[-1]["start_ns"] + rows[-1]["duration_ns"] - rows[0]["start_ns"]
            total_ns = steps["mean_ns"] * steps["count"]
            assert total_ns == pytest.approx(span_ns, abs=ROUNDING_NS * len(rows)), answer["selection"]


def may_pass_1(key, fields):
    """An estimated cost can be too high: a cache serves bytes, or Winograd's method saves FLOPs.

    An op's row must then give the reason. Utilisation never passes 1.
    """
    if key == "roof_share":
        return fields["above_roof"] is not None
    return key in UNBOUNDED_SHARES


def test_no_share_passes_1(answers, analyses):
    for answer in answers:
        for path, fields in objects_in(answer):
            for key in (key for key in fields if key in analyses.share_names or key.endswith("share")):
                values = fields[key] if isinstance(fields[key], list) else [fields[key]]
                outside = [share for share in values if share is not None and not 0 <= share <= 1 + 1e-9]
                assert not outside or may_pass_1(key, fields), (path, key, outside[0], answer["selection"])


def test_exposed_time_is_at_most_total_time(answers):
    for answer in answers:
        for path, fields in objects_in(answer):
            total_ns = fields.get("communication_ns", fields.get("total_ns"))
            if fields.get("exposed_ns") is not None:
                assert 0 <= fields["exposed_ns"] <= total_ns + ROUNDING_NS, (path, answer["selection"])
