"""The figures that ../shared/tools/planted.py plants in generated captures. A seed changes every count and length."""

import pytest
from support.planted import PLANTED, PLANTED_ABSENT, run_planted


@pytest.mark.skipif(not PLANTED.is_file(), reason=PLANTED_ABSENT)
@pytest.mark.parametrize("seed", range(1, 6))
def test_the_planted_figures_are_found(binary, seed):
    done = run_planted(binary, "--seed", seed)
    assert done.returncode == 0, done.stdout + done.stderr
