"""XLA's count of dropped traces is reported."""

import pytest
from support import Space
from support.samples import MS


@pytest.mark.parametrize("count", [0, 1234])
@pytest.mark.parametrize("carrier", ["plane", "event"])
def test_dropped_traces_raise_a_diagnostic(query, tmp_path, carrier, count):
    space, stats = Space(), {"dropped_traces": count}
    ops = space.plane("/device:TPU:0", **(stats if carrier == "plane" else {})).line("XLA Ops")
    ops.event("fusion", 0, MS).event("fusion", MS, MS, stats if carrier == "event" else {})
    diagnostics = query("timeline", space.write(tmp_path / "h.xplane.pb"))["diagnostics"]
    assert [each["code"] for each in diagnostics] == ["dropped_events"] * bool(count)
    assert all("missing from /device:TPU:0: 1234." in each["message"] for each in diagnostics)
