"""A comparison as Markdown for a pull request, and the predicted gains of the text report."""

import pytest
from support.comparing import printed
from support.runs import noisy_steps, write_run

JOINER = "&#8288;"


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pair")
    before = write_run(folder / "before", noisy_steps(1))
    return before, write_run(folder / "after", noisy_steps(2, slower={"aten::mm": 100_000}))


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("@team #12", rf"\@{JOINER}team \#{JOINER}12"),
        ("![a](https://x.test) www.x.test", rf"!\[a\](https:{JOINER}//x.test) www.{JOINER}x.test"),
        ("`a|b` </details>", r"\`a\|b\` \</details\>"),
        ("a\n\n# b :smile: aten::mm", rf"a \# b :{JOINER}smile: aten::mm"),
        ("- a", r"\- a"),
        ("1. a", r"1\. a"),
        ("/close", r"\/close"),
        ("/home/jo/runs/a", "…/a"),
    ],
)
def test_a_name_stays_text(query, pair, name, written):
    markdown = printed(query, *pair, f"2.label={name}", "--format", "markdown")
    assert markdown.splitlines()[0] == f"{written} against before"


def test_the_answer_comes_first_and_the_rest_is_folded(query, pair):
    shown, folded = printed(query, *pair, "--format", "markdown").split("<details>")
    assert "It is slower." in shown and "aten::mm" in shown and len(shown.splitlines()) < 40
    assert "### Notes" in folded and folded.endswith("\n\n</details>\n")


def test_many_runs_fit_in_a_comment(query, tmp_path):
    paths = [write_run(tmp_path / f"{number}{'_' * 200}", noisy_steps(number, count=4)) for number in range(120)]
    markdown = printed(query, *paths, "--format", "markdown")
    assert 55_000 < len(markdown) < 65_536
    assert "more lines are left out" in markdown.splitlines()[-1]
    assert markdown.count("<details>") == markdown.count("</details>")


def test_the_text_report_has_the_predicted_gains(query, sample):
    path = sample("pytorch-gpu")
    text = " ".join(query.raw("report", path).decode().split())
    gains = [row for row in query("gains", path)["rows"] if (row["gain_share"] or 0) >= 0.001]
    assert gains
    for row in gains:
        assert f"Predicted: if {row['change']}, a step is " in text
        assert f"({row['gain_share']:.1%}) shorter." in text
