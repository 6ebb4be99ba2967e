"""The captures in examples/ can be shared, and show what their scripts plant."""

import csv
import gzip
import re

import pytest
from support import ROOT

EXAMPLES = ROOT / "examples"
ABSOLUTE_PATH = re.compile(rb"(?<![\w.)])/(home|root|tmp|usr|work|opt|var|mnt|Users)/|[A-Z]:\\\\?Users")


@pytest.mark.parametrize("name", ["jax-cpu", "pytorch-cpu"])
def test_no_path_or_name_of_a_machine(query, name):
    (path,) = (EXAMPLES / name).glob("host.*")
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    assert b"train_" in data
    assert not ABSOLUTE_PATH.search(data)
    (host,) = query("overview", path)["environment"]["hosts"]
    names = {value for key, value in host["properties"].items() if "host" in key.lower()}
    assert names | {host["name"]} == {"host"}


@pytest.mark.parametrize(("name", "steps", "loader"), [("jax-cpu", 12, "load_batch"), ("pytorch-cpu", 8, "DataLoader")])
def test_the_slow_loader_is_found(query, name, steps, loader):
    overview = query("overview", EXAMPLES / name)
    assert (overview["steps"]["source"], overview["steps"]["count"]) == ("marked", steps)
    assert loader in overview["findings"][0]["text"]
    assert overview["top_ops"]
    assert overview["diagnostics"] == []


@pytest.mark.parametrize("name", ["jax-cpu", "pytorch-cpu"])
def test_the_report_beside_them_gives_a_roof(query, name):
    with (EXAMPLES / name / "ceilings.csv").open() as file:
        rows = list(csv.DictReader(file))
    products = [float(row["tflops_per_sec"]) for row in rows if row["in_dtype"] == "float32"]
    copies = [float(row["bandwidth_gb_s"]) for row in rows if float(row["total_bytes_mb"] or 0) > 500]
    reply = query("ceilings", EXAMPLES / name)
    assert reply["total"] == len(rows)
    assert reply["ceilings"]["flops_per_s"] == pytest.approx(max(products) * 1e12)
    assert reply["ceilings"]["bytes_per_s"] == pytest.approx(max(copies) * 1e9)
    assert (reply["ceilings"]["source"], reply["ceilings"]["notes"]) == ("Measured by microbenchmarks", [])
