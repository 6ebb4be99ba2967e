"""Events that nearly repeat earlier ones are read by templates, which must give what a scan of each event gives."""

import gzip
import random
import re
from decimal import ROUND_HALF_UP, Decimal

import pytest
from fuzz.helpers import probe, save, spans

# An odd size of chunk turns templates off.
SCANNED, MATCHED = 2**20 + 1, (0, 1000, 2**14)

# Each # is a value that changes from event to event, and each @ one that changes seldom.
EVENTS = [
    '{"ph": "X", "cat": "cpu_op", "name": "aten::mm", "pid": 9, "tid": @, "ts": #, "dur": #, "args": {"External id": #,'
    ' "Sequence number": #, "Input Dims": [[@, 8], []], "Input type": ["float", ""]}}',
    '{"ph": "X", "cat": "kernel", "name": "gemm<@>", "pid": 0, "tid": 7, "ts": #, "dur": #, "args": {"correlation": #,'
    ' "registers per thread": @, "blocks per SM": #, "grid": [@, 1, 1]}}',
    '{"ph": "X", "cat": "python_function", "name": "a.py(@): f", "pid": @, "tid": 1, "ts": #, "dur": #,'
    ' "args": {"Python parent id": #, "name": "n#"}}',
    '{"ph": "i", "cat": "cpu_instant_event", "name": "[memory]", "pid": 9, "tid": 1, "ts": #, "args": {"Bytes": #,'
    ' "Total Allocated": #, "Addr": #, "Device Id": @, "Device Type": 1}}',
    '{"ph": "s", "id": #, "pid": 9, "tid": 1, "ts": #, "cat": "flow@", "name": "ac2g"}',
    '{"ph": "f", "id": "0x#", "pid": 0, "tid": 7, "ts": #, "cat": "flow@", "bp": "e"}',
    '{"ph": "t", "id": #, "scope": "s#", "pid": 0, "tid": 7, "ts": #}',
    '{"ph": "X", "pid": 3, "tid": 3, "ts": "#", "dur": #, "name": "fusion.@", "args": {"device_duration_ps": "#",'
    ' "run_id": "#", "hlo_op": "f\\"@", "flops": "@"}}',
    '{"ph": "X", "pid": 3, "tid": 4, "ts": 1, "ts": #, "dur": #, "name": "bound", "bind_id": #, "flow_out": true}',
    '{"ph": "B", "pid": 4, "tid": @, "ts": #, "name": "open", "args": {"correlation": #}, "args": {"run_id": #}}',
    '{"ph": "E", "pid": 4, "tid": @, "ts": #, "args": {"correlation": #}}',
    '{"ph": "X", "pid": 4, "tid": 9, "ts": #, "name": "endless"}',
    '{"ph": "b", "pid": 4, "id": @, "cat": "async", "ts": #, "name": "wait"}',
    '{"ph": "C", "pid": 4, "ts": #, "name": "queue", "args": {"depth": #}}',
]
ODD_VALUES = ["0", "-0", "-7", "007", "-01", "1.", ".5", "-", "", "1.2.3", "1e3", "2.5E-2", "1e", "1e+", "1.e2", "+1"]
ODD_VALUES += ["null", "NaN", '"5"', "[1]", "5 ", "1" * 31, "1" * 32, "0." + "3" * 40, str(2**32 - 2), str(2**40)]
STYLES = [(", ", ": "), (",", ":"), (",\n    ", " : ")]


def value(dice: random.Random) -> str:
    if dice.random() < 0.03:
        return dice.choice(ODD_VALUES)
    return str(dice.randrange(10 ** dice.randint(1, 7))) + dice.choice(["", "", ".5", ".125", ".0012345678"])


def event(dice: random.Random, comma: str, colon: str) -> str:
    text = dice.choice(EVENTS).replace(", ", comma).replace(": ", colon)
    text = re.sub("[#@]", lambda found: value(dice) if found[0] == "#" else dice.choice("1112"), text)
    if dice.random() < 0.05:
        at = dice.randrange(len(text))
        text = text[:at] + dice.choice(["", *'0 9e.-x"\\,}\0\1\3']) + text[at + dice.randrange(2) :]
    return text


@pytest.mark.parametrize("seed", range(6))
def test_templates_give_what_a_scan_gives(query, tmp_path, seed):
    dice = random.Random(seed)
    text = "[" + ",\n".join(event(dice, *STYLES[seed % len(STYLES)]) for _ in range(4000))
    content = text[: len(text) - dice.randrange(60)].encode()
    assert len(spans(query, save(tmp_path, content))) > 1000
    digests = probe("hashes", save(tmp_path, content), SCANNED, *MATCHED)
    digests += probe("hashes", save(tmp_path, gzip.compress(content, 1)), *MATCHED)
    assert digests == digests[:1] * len(digests)


def test_templates_are_forgotten_when_they_fill_their_memory(tmp_path):
    layout = '{"ph": "X", "pid": 1, "tid": 1, "ts": %d, "dur": 1, "name": "op", "args": {"list": ["%d%s"]}}'
    content = ("[" + ",".join(layout % (i, i // 4, "x" * 4000) for i in range(5000)) + "]").encode()
    scanned, matched = probe("hashes", save(tmp_path, content), 2**30 + 1, 2**30)
    assert scanned == matched


def test_times_with_many_digits_are_rounded_to_the_picosecond(query, tmp_path):
    dice = random.Random(1)
    durations = [f"{dice.random() * 10 ** dice.randint(-8, 3):.17g}" for _ in range(200)] + ["0.9999995", "5e-7"]
    layout = '{"ph": "X", "pid": 1, "tid": 1, "ts": %d, "dur": %s, "name": "op"}'
    content = "[" + ",".join(layout % (i * 2000, duration) for i, duration in enumerate(durations)) + "]"
    expected = [float((Decimal(text) * 1000).quantize(Decimal("0.001"), ROUND_HALF_UP)) for text in durations]
    assert [duration for _, _, duration in spans(query, save(tmp_path, content.encode()))] == expected
