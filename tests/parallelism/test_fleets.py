"""The views on parallelism give the same bytes for a fleet that is opened from summaries."""

import pytest
from support.parallelism.experts import expert_parallel
from support.parallelism.schedules import one_f_one_b
from support.parallelism.slices import multi_slice
from support.ranks import write_ranks

HOSTS = 18
WRITERS = {
    "pipeline": lambda folder: write_ranks(folder, one_f_one_b(3, 2, replicas=HOSTS // 3, steps=1)),
    "experts": lambda folder: write_ranks(folder, expert_parallel([range(100, 100 + HOSTS)])),
    "megascale": lambda folder: [multi_slice(n, steps=1).write(folder / f"h{n}.xplane.pb") for n in range(HOSTS)],
}


@pytest.mark.parametrize("view", WRITERS)
def test_summaries_give_the_same_bytes(query, serve, tmp_path, view):
    logs, index = tmp_path / "logs", tmp_path / "index"
    WRITERS[view](logs)
    assert query.run("index", logs, "--index-dir", index).returncode == 0
    direct, summarized = serve(logs, flags=["--no-index"]), serve(logs, flags=["--index-dir", index])
    assert direct.rows(view)
    for name, params in ((view, {}), (view, {"start_ns": 0, "end_ns": 8_000_000}), ("communication", {})):
        assert summarized.fetch(name, **params).body == direct.fetch(name, **params).body
    flag = "has_slice_transfers" if view == "megascale" else f"has_{view}"
    assert summarized.get("timeline")[flag]
