"""Transfers between TPU slices: their stall, their slack, and the network's messages."""

import pytest
from support.parallelism.slices import SLICE_ARRAY_BYTES, SLICE_STEP_NS, multi_slice
from support.ranks import US

MIB = 1 << 20
MEANS = ("observed_ns", "stall_ns", "slack_ns")


@pytest.mark.parametrize("groups_in", ["stat", "target"])
def test_stall_slack_and_required_bandwidth(query, tmp_path, groups_in):
    """XProf 2.24's Megascale Stats gives these means for the first device of the capture with the stat."""
    path = multi_slice(groups_in=groups_in).write(tmp_path / "host.xplane.pb")
    reply = query("megascale", path)
    reduce, gather = reply["rows"]
    assert [(row["name"], row["type"], row["group_size"], row["count"]) for row in reply["rows"]] == [
        ("all-reduce.7_0", "all-reduce", 4, 6),
        ("all-gather.9_1", "all-gather", 4, 6),
    ]
    # The slack of the all-gather leaves out the 3,020 µs in which the device waits for the all-reduce.
    assert [[row[key] / US for key in MEANS] for row in reply["rows"]] == [[6900, 3040, 3840], [7900, 140, 4740]]
    assert (reduce["size_bytes"], gather["size_bytes"]) == (1.5 * SLICE_ARRAY_BYTES, 0.75 * SLICE_ARRAY_BYTES)
    assert reduce["required_bytes_per_s"] == pytest.approx(1.5 * SLICE_ARRAY_BYTES / 3840e-6)
    assert (reply["total_stall_ns"], reply["device_count"]) == (6 * 3180 * US, 2)
    assert query("timeline", path)["has_slice_transfers"]


def test_without_groups_or_messages_the_rates_are_unknown(query, tmp_path):
    row = query("megascale", multi_slice(groups_in="", sources=()).write(tmp_path / "host.xplane.pb"))["rows"][0]
    assert row["slack_ns"] == 3840 * US
    assert [row[key] for key in ("size_bytes", "required_bytes_per_s", "received_bytes", "latency_ns")] == [None] * 4


@pytest.mark.parametrize("sources", [["host"], ["plane"], ["host", "plane"]])
def test_messages_count_once_whichever_way_they_are_recorded(query, tmp_path, sources):
    reply = query("megascale", multi_slice(sources=sources).write(tmp_path / "host.xplane.pb"))
    row = reply["rows"][0]
    assert (row["message_count"], row["received_bytes"], row["latency_ns"]) == (12, 36 * MIB, 2000 * US)
    # A transfer's messages are in flight for 3 ms of each step, and those of both for 4.1 ms.
    assert row["received_bytes_per_s"] == pytest.approx(12 * MIB / 3e-3)
    assert reply["received_bytes_per_s"] == pytest.approx(24 * MIB / 4.1e-3)
    assert row["sent_bytes_per_s"] == (pytest.approx(12 * MIB / 0.5e-3) if "plane" in sources else None)


def test_messages_without_a_duration_give_bytes_and_no_rate(query, tmp_path):
    reply = query("megascale", multi_slice(latency_us=0).write(tmp_path / "host.xplane.pb"))
    assert (reply["received_bytes"], reply["received_bytes_per_s"], reply["latency_ns"]) == (72 * MIB, None, None)
    assert reply["notes"][0].startswith("24 of 24 messages have no duration")


def test_hosts_and_selections(query, tmp_path):
    for number, latency_us in enumerate((2000, 500)):
        multi_slice(number, latency_us=latency_us).write(tmp_path / f"slice{number}.xplane.pb")
    reply = query("megascale", tmp_path)
    assert [(host["name"], host["latency_ns"]) for host in reply["hosts"]] == [
        ("slice0", 2000 * US),
        ("slice1", 500 * US),
    ]
    assert (reply["rows"][0]["count"], reply["latency_ns"]) == (12, 1250 * US)
    narrow = query(
        "megascale", tmp_path, host="slice1", device="/device:TPU:1", start_ns=0, end_ns=SLICE_STEP_NS - 900 * US
    )
    assert (narrow["rows"][0]["count"], narrow["total_stall_ns"], narrow["message_count"]) == (1, 3180 * US, 8)
    assert narrow["widened"][0]["part"] == "device"


def test_a_single_slice_has_none(query, corpus):
    path = corpus / "tpu-v6e-4chip-inference"
    assert "unavailable" in query("megascale", path)
    assert not query("timeline", path)["has_slice_transfers"]
