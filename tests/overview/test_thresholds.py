"""Each finding is raised just over its threshold and not just under it, and a healthy run raises none."""

import re

import pytest
from support import ROOT
from support.problems import CEILINGS, HEALTHY, PROBLEMS, finding_codes


def codes(query, folder, **params):
    return [finding["code"] for finding in query("overview", folder, **params)["findings"]]


def test_every_finding_has_its_two_captures_and_its_line_in_the_manual():
    documented = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/reference/findings.md").read_text(), re.MULTILINE)
    assert sorted(finding_codes()) == sorted(PROBLEMS)
    assert set(finding_codes()) <= set(documented)


@pytest.mark.parametrize("over", [True, False], ids=["problem", "near miss"])
@pytest.mark.parametrize("code", PROBLEMS)
def test_a_finding_is_raised_only_over_its_threshold(query, tmp_path, code, over):
    PROBLEMS[code](tmp_path, over)
    assert (code in codes(query, tmp_path, peak=CEILINGS)) == over


@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_run_only_has_its_costliest_op_named(query, tmp_path, name):
    HEALTHY[name](tmp_path)
    assert codes(query, tmp_path) == ["hot_op"]
