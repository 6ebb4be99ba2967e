"""The findings on a server's iterations."""

from support import serving
from support.samples import US
from support.serving import Batch


def codes(query, path, **params):
    return {finding["code"] for finding in query("overview", path, **params)["findings"]}


def test_findings(query, tmp_path):
    server = serving.vllm_server().write(tmp_path / "host.json")
    assert codes(query, server) & {"decode_stalled", "scheduler_gaps", "slow_steps"} == {"decode_stalled"}
    short = [Batch(decode_requests=2), Batch(decode_requests=2), Batch(1, 150, 2)] * 3
    assert "decode_stalled" not in codes(query, serving.vllm_server(short).write(tmp_path / "short.json"))
    steady = [Batch(decode_requests=2)] * 11
    for gap_ns, is_found in ((1300 * US, True), (1200 * US, False)):
        path = serving.vllm_server(steady, gap_ns=gap_ns).write(tmp_path / f"{gap_ns}.json")
        assert ("scheduler_gaps" in codes(query, path)) == is_found
