"""Every figure in a finding is that of the view behind it, and no part is larger than its whole.

Each code has a check, which makes claims about the finding's sentence. A duration, a size or a percentage that no claim
covers fails the test, and so does a code without a check. A figure that no view shows gets bounds from the views.
"""

import os
import random
import re
from functools import cached_property
from pathlib import Path
from statistics import fmean

import pytest
from pytest import approx
from support import ROOT, SAMPLES, Server, write_sample
from support.problems import CEILINGS, HEALTHY, PROBLEMS, finding_codes
from support.random_runs import KINDS, write_random_run
from support.scan import PARTS

SEEDS = range(int(os.environ.get("PROPERTY_SEEDS", "6")))
REAL_FOLDERS = [ROOT.parent / "shared/corpus", ROOT.parent / "shared/cases", ROOT / "examples"]
VIEWS_WITH_CEILINGS = ("overview", "ops", "roofline", "memory_viewer")
UNITS = {"ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9, "%": 0.01, "": 1}
UNITS |= {unit: 1024**power for power, unit in enumerate(["B", "KiB", "MiB", "GiB", "TiB"])}
NUMBER = r"\d+(?:\.\d+)?"
FIGURES = {"TIME": rf"{NUMBER} (?:ns|µs|ms|s)\b", "SIZE": rf"{NUMBER} (?:[KMGT]i)?B\b", "SHARE": rf"{NUMBER}%"}
PLACEHOLDERS = FIGURES | {"COUNT": NUMBER}


def read_figure(text):
    """The least and the most that a rounded figure can stand for. Durations have three significant digits."""
    number, unit = re.fullmatch(rf"({NUMBER}) ?(.*)", text).groups()
    whole, _, fraction = number.partition(".")
    decimals = max(len(fraction), 3 - len(whole.lstrip("0"))) if unit.endswith("s") else len(fraction)
    half = 0.5001 * 10**-decimals
    return (float(number) - half) * UNITS[unit], (float(number) + half) * UNITS[unit]


def at_most(value):
    return 0, value


class Finding:
    def __init__(self, fields):
        self.link, self.share = fields["link"], fields.get("share")
        self.stake = fields.get("at_stake_ns") or fields.get("at_stake_bytes")
        self.text = self.unclaimed = f"{fields['text']} {fields['next_step']}"

    def may_say(self, pattern, *values):
        """Where the pattern first occurs, each placeholder is its value, or lies within its (least, most)."""
        expression = re.sub("|".join(PLACEHOLDERS), lambda name: f"({PLACEHOLDERS[name[0]]})", pattern)
        match = re.search(expression, self.unclaimed)
        if not match:
            return False
        for said, value in zip(match.groups(), values, strict=True):
            (least, most), (low, high) = read_figure(said), value if isinstance(value, tuple) else (value, value)
            assert least <= high and low <= most, f"{said} should be {value}: {self.text}"
        self.unclaimed = self.unclaimed.replace(match[0], " ", 1)
        return True

    def says(self, pattern, *values):
        assert self.may_say(pattern, *values), f"{pattern} is not in: {self.text}"

    def says_its_stake(self):
        self.says(r"SHARE of the time \(TIME\)", self.share, self.stake)

    def names(self, name):
        """A sentence may shorten a name at its end."""
        return name[:40] in self.text


class Run:
    """The views of one session, or of a selection of it."""

    def __init__(self, server, **params):
        self.server, self.params = server, params
        self.overview = self.get("overview")
        self.findings = {fields["code"]: Finding(fields) for fields in self.overview["findings"]}

    def params_of(self, view):
        return {key: value for key, value in self.params.items() if key != "peak" or view in VIEWS_WITH_CEILINGS}

    def get(self, view, **params):
        return self.server.get(view, **self.params_of(view) | params)

    def rows(self, view, **params):
        return self.server.rows(view, **self.params_of(view) | params)

    @cached_property
    def devices(self):
        """The devices that findings cover, each measured over its host's time at work."""
        measured = []
        for host in dict.fromkeys(device["host"] for device in self.overview["devices"]):
            whole = self.get("overview", host=host)
            window = {key: whole["active"][key] for key in ("start_ns", "end_ns")}
            at_work = self.get("overview", host=host, **window)["devices"]
            pairs = [(device, self.follow(part)) for device, part in zip(whole["devices"], at_work, strict=True)]
            main = [pair for pair in pairs if not re.search(r"SparseCore|^CPU", pair[0]["name"])]
            measured += main or pairs
        return [part for whole, part in measured if whole["compute_ns"]] or [part for _, part in measured]

    def follow(self, device):
        """A device that runs its steps at quite another time than its host is measured over its own."""
        chosen = {"host": device["host"], "device": device["name"]}
        steps = [] if device["busy_ns"] or "start_ns" in self.params else self.rows("steps", **chosen)
        if not steps:
            return device
        window = {"start_ns": steps[0]["start_ns"], "end_ns": steps[-1]["start_ns"] + steps[-1]["duration_ns"]}
        return self.get("overview", **chosen, **window)["devices"][0]

    @property
    def host_count(self):
        return len({device["host"] for device in self.devices})

    def mean(self, *keys):
        return fmean(sum(device[key] for key in keys) for device in self.devices)

    @cached_property
    def at_work_ns(self):
        """The time that the findings' shares imply. It can be shorter than the hosts' if devices mark steps."""
        finding = next(each for code, each in self.findings.items() if code != "throttling" and each.share)
        return finding.stake / finding.share

    @cached_property
    def slack_ns(self):
        return max(self.mean(*PARTS) - self.at_work_ns, 0) + 1e-6 * self.at_work_ns + 1

    def part(self, key):
        return approx(self.mean(key), abs=self.slack_ns)

    def stake(self, code):
        return self.findings[code].stake if code in self.findings else 0

    @cached_property
    def ops(self):
        return self.rows("ops")

    def op(self, link):
        (row,) = (
            op for op in self.ops if (op["name"], op["program_id"] or None) == (link["op"], link.get("program_id"))
        )
        return row

    def wall_ns(self, op_ns):
        """Op time is summed over devices, and what is at stake is the time of one device."""
        return approx(min(op_ns / len(self.devices), self.mean("busy_ns")), abs=self.slack_ns)

    def rated_wall_ns(self, op_ns):
        """The time of a class of ops is also scaled down by as much as the device's ops overlap."""
        busy_share = self.mean("busy_ns") / sum(row["time_ns"] for row in self.rows("roofline"))
        return approx(op_ns * min(busy_share, 1 / len(self.devices)), abs=self.slack_ns, rel=0.02)

    def cause(self, link):
        (row,) = (row for row in self.rows("gaps", group="cause") if row["name"] == link["cause"])
        return row

    def allocator(self, link):
        (row,) = (row for row in self.get("memory_profile")["allocators"] if row["id"] == link["allocator"])
        return row

    def plan(self, link):
        return self.get("memory_viewer", module=link["module"])


CHECKS = {}


def check(function):
    CHECKS[function.__name__] = function
    return function


def check_wait(run, finding, activity):
    finding.says_its_stake()
    assert finding.stake == run.part(f"{activity}_ns")
    assert finding.stake == run.get("gaps")["device_means"][f"{activity}_ns"]
    if "cause" in finding.link:
        cause = run.cause(finding.link)
        assert cause["activity"] == activity
        finding.says(re.escape(f"({cause['recurrence']})"))


@check
def input_wait(run, finding):
    check_wait(run, finding, "input")


@check
def compiling(run, finding):
    check_wait(run, finding, "compile")


@check
def recompilation(run, finding):
    finding.says_its_stake()
    assert finding.stake <= run.mean("compile_ns") + run.slack_ns
    assert run.get("events", q=finding.link["q"])["total"] > 0


def check_added_work(run, finding):
    rows = run.rows("instructions", module=finding.link["module"], only=finding.link["only"])
    finding.says(r", COUNT (?=cop|collective|instruction)", len(rows))
    assert any(finding.names(row["name"]) for row in rows)
    if finding.share is None:
        assert finding.stake == sum(row["transfer_bytes"] or row["result_bytes"] for row in rows)
        finding.says("SIZE, counting", finding.stake)
    else:
        op_ns = sum(row["transfer_ns"] or 0 for row in rows)
        finding.says("takes? TIME", op_ns)
        assert finding.stake <= op_ns / len(run.devices) + 1


CHECKS["layout_copies"] = CHECKS["resharding"] = check_added_work


@check
def exposed_communication(run, finding):
    finding.says_its_stake()
    assert finding.stake == run.part("communication_ns")
    assert finding.stake * len(run.devices) <= run.get("communication")["exposed_ns"] * (1 + 1e-6)


@check
def exposed_copies(run, finding):
    finding.says_its_stake()
    assert finding.stake == run.part("copy_ns")
    if "within" in finding.link:
        listed_ns = sum(op["self_ns"] for op in run.rows("ops", within=finding.link["within"]))
        if not finding.may_say("The ops that copy take TIME", listed_ns):
            assert listed_ns == approx(finding.stake, rel=0.01)


def check_overhead(run, finding):
    finding.says_its_stake()
    assert finding.stake <= min(run.mean("other_idle_ns"), run.get("gaps")["total_ns"] / run.host_count) + 1


CHECKS["profiler_overhead"] = CHECKS["graph_capture"] = check_overhead


@check
def device_idle(run, finding):
    finding.says_its_stake()
    # Each of the two overheads is left out of the idle time, but is a finding only from 2% on.
    overheads = ("profiler_overhead", "graph_capture")
    unsaid_ns = sum(0.02 * run.at_work_ns for code in overheads if code not in run.findings)
    idle_ns = finding.stake + sum(map(run.stake, overheads))
    assert run.mean("other_idle_ns") - unsaid_ns - run.slack_ns <= idle_ns <= run.mean("other_idle_ns") + 1
    finding.may_say("COUNT gaps under TIME", at_most(run.get("gaps")["total"]), 100_000)
    finding.may_say("For (?:at least )?TIME of that", at_most(finding.stake))
    if "cause" in finding.link:
        cause = run.cause(finding.link)
        # The view sums over hosts, and the finding has a host's mean.
        mean_ns = min(finding.stake, cause["other_idle_ns"] / run.host_count)
        if not finding.may_say("with at least TIME of gaps", at_most(mean_ns)):
            finding.says("with TIME of gaps", mean_ns)
        finding.says(re.escape(f"({cause['recurrence']})"))


@check
def host_sync(run, finding):
    finding.says_its_stake()
    assert finding.stake <= run.mean("other_idle_ns") + 1
    assert run.get("events", q=finding.link["q"], limit=1)["rows"]


@check
def dropped_events(run, finding):
    finding.says("missing for TIME", finding.stake)
    assert finding.stake == approx(max(device["unrecorded_ns"] for device in run.overview["devices"]))


@check
def slow_steps(run, finding):
    steps, usual = run.rows("steps"), run.overview["steps"]["p50_ns"]
    slow = sorted((step["duration_ns"] for step in steps if step["duration_ns"] > 1.25 * usual), reverse=True)
    count = int(finding.text.split()[0])
    finding.says("COUNT of COUNT steps", at_most(len(slow)), len(steps))
    finding.says("the usual TIME", usual)
    has_overhead = "profiler_overhead" in run.findings or "graph_capture" in run.findings or "profiler" in finding.text
    excess_ns = min(sum(slow) - len(slow) * usual, run.at_work_ns)
    assert finding.stake <= excess_ns + 1
    assert has_overhead or (count, finding.stake) == (len(slow), approx(excess_ns, abs=0.02 * run.at_work_ns))
    start, end = map(float, finding.link["mark"].split(","))
    assert end - start in [approx(length) for length in slow]
    first, *groups = re.split(r"(?=\b\d+ steps? takes? )", finding.unclaimed)
    finding.unclaimed = first if groups else ""
    for text in groups or [first]:
        group = Finding({"link": {}, "text": text, "next_step": ""})
        size = int(text.split()[0]) if groups else count
        members, slow = slow[:size], slow[size:]
        group.says(
            "(?:takes?|:) TIME", at_most(members[0]) if count < len(slow + members) and has_overhead else fmean(members)
        )
        # A call can grow by more than its step does, where the rest of the step is shorter.
        group.may_say("runs TIME longer", at_most(fmean(members)))
        group.may_say("idles for TIME", at_most(members[0]))
        group.may_say("Another TIME", at_most(fmean(members) - usual))
        finding.unclaimed += group.unclaimed


@check
def straggler(run, finding):
    hosts = run.get("hosts")
    evidence, (row,) = hosts["evidence"], (row for row in run.rows("hosts") if row["standing"] == "straggler")
    assert finding.text.startswith(hosts["verdict"]) and finding.names(row["label"])
    assert finding.stake <= evidence["excess_ns"] <= row["late_ns"]
    finding.says("wait TIME", evidence["excess_ns"])
    held_up, collectives = map(int, re.search(r"(\d+) of (\d+) collectives", finding.text).groups())
    assert held_up <= collectives
    causes = [cause["excess_ns"] for cause in evidence["doing"][:1]]
    finding.may_say("(?:for|spends) TIME", *causes)
    assert finding.stake in [approx(each) for each in (evidence["excess_ns"], *causes)]
    late, steps = (run.get("heat_map", measure=measure)["rows"] for measure in ("late", "step"))
    for late_row, step_row in zip(late, steps, strict=True):
        pairs = zip(late_row["values_ns"], step_row["values_ns"], strict=True)
        assert all(lateness <= step + 1 for lateness, step in pairs if lateness and step)


@check
def scheduler_gaps(run, finding):
    totals = run.get("serving")["totals"]
    assert finding.stake == approx(totals["gap_ns"])
    finding.says("for TIME, SHARE of the time", totals["gap_ns"], totals["gap_share"])


@check
def decode_stalled(run, finding):
    totals = run.get("serving")["totals"]
    assert finding.stake == approx(totals["stalled_ns"])
    finding.says("for TIME, SHARE of the time", totals["stalled_ns"], totals["stalled_share"])
    finding.says("is TIME, and the 99th percentile is TIME", totals["token_gap_p50_ns"], totals["token_gap_p99_ns"])


@check
def pipeline_imbalance(run, finding):
    pipeline = run.get("pipeline")
    assert finding.text.startswith(pipeline["verdict"]) and finding.stake == approx(pipeline["excess_ns"])
    finding.says("about SHARE of the time", pipeline["excess_ns"] / pipeline["duration_ns"])


@check
def pipeline_bubbles(run, finding):
    pipeline = run.get("pipeline")
    assert finding.stake == approx(pipeline["bubble_ns"])
    assert finding.stake <= run.mean("communication_ns") + run.slack_ns
    finding.says(r"SHARE of the time \(TIME\)", pipeline["bubble_share"], pipeline["bubble_ns"])
    finding.says("COUNT stages", pipeline["stage_count"])


@check
def rematerialization(run, finding):
    if finding.share is None:
        check_added_work(run, finding)
        return
    op_ns = sum(op["rematerialized_ns"] or 0 for op in run.ops)
    finding.says(r"SHARE of all op time \(TIME", op_ns / sum(op["self_ns"] for op in run.ops), op_ns)
    assert finding.stake == run.wall_ns(op_ns)


@check
def hot_op(run, finding):
    if "op" in finding.link:
        row = run.op(finding.link)
    else:
        (row,) = (row for row in run.rows("ops", group=finding.link["group"]) if row["id"] == finding.link["row"])
    finding.says(r"SHARE of all op time, in COUNT runs? \(TIME", row["share"], row["count"], row["self_ns"])
    finding.may_say("SHARE of its roof", row["roof_share"])
    assert finding.stake == run.wall_ns(row["self_ns"])


@check
def below_roof(run, finding):
    row = run.op(finding.link)
    finding.says("SHARE of its roof", row["roof_share"])
    finding.says("takes TIME", row["ideal_ns"] + row["lost_ns"])
    finding.says("where TIME", row["ideal_ns"])
    assert finding.stake == run.wall_ns(row["lost_ns"])


def check_bound(run, finding, bound):
    finding.says_its_stake()
    rows = [row for row in run.rows("roofline", bound=bound) if row["activity"] == "compute"]
    assert finding.stake == run.rated_wall_ns(sum(row["time_ns"] for row in rows))


@check
def memory_bound(run, finding):
    check_bound(run, finding, "memory")


@check
def small_ops(run, finding):
    check_bound(run, finding, "too_small")


@check
def fp32_products(run, finding):
    rows = [row for row in run.rows("roofline", bound="compute") if row["roof"] == "fp32" and row["matrix_flops"]]
    least_gain, most_gain = read_figure(re.search(r"(\d+) times as high", finding.text)[1])
    least, most = finding.stake / (1 - 1 / most_gain), finding.stake / (1 - 1 / least_gain)
    wall = run.rated_wall_ns(sum(row["time_ns"] for row in rows))
    span = (max(least, wall.expected - wall.tolerance), min(most, wall.expected + wall.tolerance))
    assert span[0] <= span[1]
    finding.says(r"SHARE of the time \(TIME\)", tuple(each / run.at_work_ns for each in span), span)


@check
def throttling(run, finding):
    subjects = {row["device"] or f"The device that {row['log']} calls {row['name']}": row for row in run.rows("power")}
    row = subjects[finding.text.split(" was ")[0]]
    finding.says("SHARE of the measured time", row["throttled_share"])
    finding.may_say("at COUNT MHz", row["throttled_mhz"])
    assert finding.stake <= row["throttled_ns"]


@check
def out_of_memory(run, finding):
    allocator = run.allocator(finding.link)
    first = allocator["failures"][0]
    assert finding.stake == first["size_bytes"]
    finding.may_say("memory COUNT times", allocator["failure_count"])
    finding.says("asked for SIZE while SIZE", first["size_bytes"], first["in_use_bytes"])
    finding.may_say("another SIZE", first["reserved_bytes"] - first["in_use_bytes"])


@check
def memory_leak(run, finding):
    allocator = run.allocator(finding.link)
    growth = allocator["growth"]
    assert finding.stake == growth["total_bytes"] <= allocator["peak_bytes"]
    finding.says("SIZE more with each step, over COUNT steps", growth["per_step_bytes"], growth["step_count"] - 1)
    finding.may_say("full in COUNT step", growth["steps_left"])


@check
def memory_nearly_full(run, finding):
    allocator = run.allocator(finding.link)
    peak, capacity = allocator["peak_bytes"], allocator["capacity_bytes"]
    assert finding.stake == peak <= capacity
    finding.says("SIZE, which is SHARE of its SIZE", peak, peak / capacity, capacity)


@check
def memory_fragmented(run, finding):
    allocator = run.allocator(finding.link)
    peak, capacity = allocator["peak"], allocator["capacity_bytes"]
    whole = capacity - peak["in_use_bytes"] if allocator["runtime"] == "xla" else peak["reserved_bytes"]
    assert finding.stake == approx(peak["fragmentation"] * whole)
    finding.says(r"SIZE \(SHARE of its capacity", finding.stake, finding.stake / capacity)


@check
def program_near_capacity(run, finding):
    plan = run.plan(finding.link)
    size, capacity = plan["allocated_bytes"], plan["capacity_bytes"]
    assert finding.stake == size
    finding.says("SIZE, which is SHARE of the device's SIZE", size, size / capacity, capacity)


def check_waste(finding, plan):
    assert finding.stake <= plan["allocated_bytes"]
    finding.says("SIZE of the SIZE", finding.stake, plan["allocated_bytes"])
    finding.says(r"\(SHARE\)", finding.stake / plan["allocated_bytes"])


@check
def padding(run, finding):
    plan = run.plan(finding.link)
    assert finding.stake == plan["padding_bytes"]
    check_waste(finding, plan)


@check
def undonated_buffers(run, finding):
    plan = run.plan(finding.link)
    assert finding.stake <= min(plan["parts"][part]["size_bytes"] for part in ("parameters", "outputs"))
    check_waste(finding, plan)


@check
def program_fragmentation(run, finding):
    plan = run.plan(finding.link)
    assert finding.stake == plan["fragmentation_bytes"]
    check_waste(finding, plan)


def check_run(run):
    for code, finding in run.findings.items():
        assert finding.stake > 0, finding.text
        if finding.share is not None:
            active = run.overview["active"]
            assert finding.stake <= active["end_ns"] - active["start_ns"] + 1, finding.text
        if finding.share is not None and code != "throttling":
            assert finding.share == approx(finding.stake / run.at_work_ns) and finding.share <= 1, finding.text
            assert run.at_work_ns == approx(run.mean(*PARTS), rel=0.05)
        CHECKS[code](run, finding)
        assert not re.findall("|".join(FIGURES.values()), finding.unclaimed), f"unchecked figures: {finding.text}"
    apart = ("input_wait", "compiling", "exposed_communication", "exposed_copies", "device_idle")
    assert sum(run.findings[code].share for code in apart if code in run.findings) <= 1 + 1e-9


def real_captures():
    """The folders that hold profiles or programs. A folder that is absent stays in the list, to be skipped."""
    patterns = ("*.xplane.pb*", "*trace.json*", "*.json.gz", "*.json.zst", "*.hlo_proto.pb")
    found = {path.parent for folder in REAL_FOLDERS for pattern in patterns for path in folder.rglob(pattern)}
    readable = [path for path in sorted(found) if not path.name.startswith(("broken", "xprof-golden"))]
    return readable + [folder for folder in REAL_FOLDERS if not folder.is_dir()]


REAL = {str(path.relative_to(ROOT.parent)).partition("/")[2]: path for path in real_captures()}
RANDOM = {f"{kind}-{seed}": (kind, seed) for kind in KINDS for seed in SEEDS}


@pytest.fixture(scope="module")
def runs(binary, tmp_path_factory):
    """runs(name, **params) gives a Run for each session in a capture's folder. One server has them all."""
    parent = tmp_path_factory.mktemp("evidence")
    for name, (kind, seed) in RANDOM.items():
        write_random_run(parent / name, kind, seed)
    for name in SAMPLES:
        write_sample(name, parent)
    for code, write in PROBLEMS.items():
        write(parent / code, True)
    for name, write in HEALTHY.items():
        write(parent / name)
    server = Server(binary, [parent, *filter(Path.is_dir, REAL_FOLDERS)])
    sessions = server.get("sessions")["sessions"]

    def open_runs(name, **params):
        folder = REAL.get(name, parent / name).resolve()
        if not folder.is_dir():
            pytest.skip(f"the real captures are not at ../shared/{folder.name}")
        ids = [
            each["id"] for each in sessions if any(Path(f["path"]).parent.resolve() == folder for f in each["files"])
        ]
        return [Run(server, session=session, **params) for session in ids]

    yield open_runs
    server.stop()


def test_every_finding_has_a_check():
    assert sorted(CHECKS) == sorted(finding_codes())


@pytest.mark.parametrize("code", PROBLEMS)
def test_the_findings_of_a_capture_with_a_problem(runs, code):
    (run,) = runs(code, peak=CEILINGS)
    assert code in run.findings
    check_run(run)


@pytest.mark.parametrize("name", [*REAL, *RANDOM, *SAMPLES, *HEALTHY])
def test_the_findings_of_a_capture_and_of_a_range_in_it(runs, name):
    found = runs(name)
    assert found
    for run in found:
        check_run(run)
        if run.overview["active"] and run.overview["devices"]:
            dice, active = random.Random(f"{name} {len(SEEDS)}"), run.overview["active"]
            start, end = sorted(round(dice.uniform(active["start_ns"], active["end_ns"])) for _ in range(2))
            check_run(Run(run.server, **run.params, start_ns=start, end_ns=end + 1))
