"""A device's ceilings: which chip a capture ran on, whose figure wins, and the overrides."""

import pytest
from support import ROOT, Space, Trace
from support.operators import Tensor, inputs

GIB = 2**30
MI300X = {"device_vendor": "AMD", "clock_rate": 2_100_000, "core_count": 304, "memory_size": 206_141_652_992}
MI300X |= {"memory_bandwidth": 2_662_400_000_000, "compute_cap_major": 9, "compute_cap_minor": 4}


def xspace(folder, plane="/device:GPU:0", **stats):
    space = Space()
    line = "XLA Ops" if "TPU" in plane else "Stream #1(Compute)"
    space.plane(plane, **stats).line(line).event("fusion", 0, 100, {"kernel_details": "regs:1"})
    return space.write(folder / "host.xplane.pb")


def kineto(folder, name, capability, cores, gib, warp=32):
    device = {"id": 0, "name": name, "totalGlobalMem": int(gib * GIB), "numSms": cores, "warpSize": warp}
    trace = Trace(deviceProperties=[device | {"computeMajor": capability // 10, "computeMinor": capability % 10}])
    trace.kernel("gemm", 0, 100)
    return trace.write(folder / "rank0.pt.trace.json")


def values(ceilings, field="value"):
    return {figure["key"]: figure[field] for figure in ceilings["figures"] if figure[field] is not None}


@pytest.mark.parametrize(
    ("name", "capability", "cores", "gib", "chip"),
    [
        ("Tesla V100-SXM2-16GB", 70, 80, 15.8, "v100-sxm"),
        ("Tesla V100-PCIE-32GB", 70, 80, 31.7, "v100-pcie"),
        ("Tesla V100S-PCIE-32GB", 70, 80, 31.7, "v100s-pcie"),
        ("Tesla T4", 75, 40, 14.7, "t4"),
        ("NVIDIA A100-SXM4-40GB", 80, 108, 39.4, "a100-sxm-40gb"),
        ("NVIDIA A100-SXM4-80GB", 80, 108, 79.2, "a100-sxm-80gb"),
        ("NVIDIA A100 80GB PCIe", 80, 108, 79.2, "a100-pcie-80gb"),
        ("NVIDIA PG509-210", 80, 108, 79.2, "a100-sxm-80gb"),
        ("NVIDIA H100 80GB HBM3", 90, 132, 79.2, "h100-sxm"),
        ("NVIDIA H100 PCIe", 90, 114, 79.2, "h100-pcie"),
        ("NVIDIA H100 NVL", 90, 132, 93.1, "h100-nvl"),
        ("NVIDIA H800", 90, 132, 79.1, "h800-sxm"),
        ("NVIDIA H200", 90, 132, 139.8, "h200-sxm"),
        ("NVIDIA H200 NVL", 90, 132, 139.8, "h200-nvl"),
        ("NVIDIA GH200 480GB", 90, 132, 95, "gh200-96gb"),
        ("NVIDIA GH200 144G HBM3e", 90, 132, 142, "gh200-144gb"),
        ("NVIDIA B200", 100, 148, 178.4, "b200"),
        ("NVIDIA GB200", 100, 152, 184, "gb200"),
        ("NVIDIA B300 SXM6 AC", 103, 148, 267.7, "b300"),
        ("NVIDIA GB300", 103, 152, 277, "gb300"),
        ("NVIDIA H20", 90, 78, 95, "h20"),
        ("NVIDIA H20-3e", 90, 78, 139.8, "h20-3e"),
        ("NVIDIA A800-SXM4-80GB", 80, 108, 79.2, "a800-sxm-80gb"),
        ("NVIDIA A800 80GB PCIe", 80, 108, 79.2, "a800-pcie-80gb"),
        ("NVIDIA A800 40GB Active", 80, 108, 39.4, "a800-pcie-40gb"),
        ("NVIDIA A10", 86, 72, 22, "a10"),
        ("NVIDIA A10G", 86, 80, 22, "a10g"),
        ("NVIDIA L40", 89, 142, 44.5, "l40"),
        ("NVIDIA GeForce RTX 4090", 89, 128, 23.5, "rtx-4090"),
        ("NVIDIA RTX PRO 6000 Blackwell Workstation Edition", 120, 188, 95, "rtx-pro-6000"),
        ("NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition", 120, 188, 95, "rtx-pro-6000-max-q"),
        ("NVIDIA RTX PRO 6000 Blackwell Server Edition", 120, 188, 95, "rtx-pro-6000-server"),
        ("AMD Instinct MI210", 90, 104, 64, "mi210"),
        ("AMD Instinct MI250X/MI250", 90, 104, 64, "mi250"),
        ("AMD Instinct MI250X/MI250", 90, 110, 64, "mi250x"),
        ("AMD Instinct MI300X VF", 94, 304, 191.5, "mi300x"),
        ("AMD Radeon Graphics", 94, 304, 256, "mi325x"),
        ("", 94, 228, 128, "mi300a"),
        ("AMD Instinct MI355X", 95, 256, 288, "mi355x"),
        # Others that share a word, or a build, with one in the table.
        ("NVIDIA RTX A1000", 86, 18, 8, None),
        ("Quadro GV100", 70, 80, 32, None),
        ("NVIDIA GeForce RTX 4090 Laptop GPU", 89, 76, 16, None),
        ("NVIDIA RTX 6000 Ada Generation", 89, 142, 47.5, None),
        ("AMD Radeon Graphics", 110, 48, 24, None),
    ],
)
def test_gpus_are_recognised(query, tmp_path, name, capability, cores, gib, chip):
    path = kineto(tmp_path, name, capability, cores, gib, warp=64 if "AMD" in name or not name else 32)
    ceilings = query("ceilings", path)["ceilings"]
    assert ceilings["chip"] == chip
    assert values(ceilings)["capacity"] == int(gib * GIB)
    if chip is None:
        assert ceilings["bytes_per_s"] is None
        assert set(values(ceilings, "origin").values()) == ({"file"} if "AMD" in name else {"file", "estimate"})
        assert "is not in the table" in ceilings["notes"][0]


@pytest.mark.parametrize(
    ("name", "tflops", "gb_per_s"),
    [
        ("TPU v2", 23, 358),
        ("TPU v3", 70, 450),
        ("TPU v4", 137.5, 615),
        ("TPU v4 Lite", 137, 614),
        ("TPU v5 Lite", 197, 820),
        ("TPU v5", 229.5, 1380),
        ("TPU v6e", 920, 1640),
        ("TPU7x", 1155, 3700),
    ],
)
def test_a_tpu_plane_is_one_core(query, tmp_path, name, tflops, gb_per_s):
    ceilings = query("ceilings", xspace(tmp_path, "/device:TPU:0", device_type_string=name))["ceilings"]
    assert (ceilings["flops_per_s"], ceilings["bytes_per_s"]) == pytest.approx((tflops * 1e12, gb_per_s * 1e9))


@pytest.mark.parametrize(("name", "gib"), [("TPU v3", 16), ("TPU v4", 32), ("TPU7x", 96)])
def test_capacity_is_what_one_program_can_use(query, tmp_path, name, gib):
    ceilings = query("ceilings", xspace(tmp_path, "/device:TPU:0", device_type_string=name))["ceilings"]
    assert values(ceilings)["capacity"] == gib * GIB


def test_what_the_file_states_wins(query, tmp_path):
    stated = {"peak_teraflops_per_second": 139.8, "peak_hbm_bw_gigabytes_per_second": 600.0}
    stated |= {"peak_vmem_rd_bw_gigabytes_per_second": 1000.0, "peak_cmem_rd_bw_gigabytes_per_second": 0.0}
    ceilings = query("ceilings", xspace(tmp_path, "/device:TPU:0", device_type_string="TPU v4", **stated))["ceilings"]
    assert (ceilings["flops_per_s"], ceilings["bytes_per_s"]) == pytest.approx((139.8e12, 600e9))
    assert ceilings["source"] == "Stated in the capture"
    origins = values(ceilings, "origin")
    assert (origins["vmem_read"], origins["int8"], origins.get("cmem_read")) == ("file", "table", None)


def test_the_half_bandwidth_of_an_unnamed_mi300x_is_corrected(query, tmp_path):
    ceilings = query("ceilings", xspace(tmp_path, **MI300X))["ceilings"]
    assert (ceilings["chip"], ceilings["bytes_per_s"]) == ("mi300x", 5.3e12)
    assert any("2.66 TB/s" in note for note in ceilings["notes"])
    assert values(ceilings)["bf16_sparse"] == 2 * ceilings["flops_per_s"]
    honest = MI300X | {"memory_bandwidth": 5_324_800_000_000}
    assert query("ceilings", xspace(tmp_path, **honest))["ceilings"]["bytes_per_s"] == 5.3248e12


@pytest.mark.parametrize(("khz", "chip"), [(2_200_000, "mi350x"), (2_400_000, "mi355x")])
def test_the_clock_tells_twins_apart(query, tmp_path, khz, chip):
    stats = MI300X | {"compute_cap_minor": 5, "core_count": 256, "memory_size": 288 * GIB, "clock_rate": khz}
    assert query("ceilings", xspace(tmp_path, **stats))["ceilings"]["chip"] == chip


def test_a_guess_names_its_rivals(query, tmp_path):
    notes = query("ceilings", kineto(tmp_path, "AMD Radeon Graphics", 90, 104, 64, warp=64))["ceilings"]["notes"]
    assert "does not name the product" in notes[0]
    assert "MI250" in notes[1]


def test_an_unknown_gpu_is_estimated_from_its_cores(query, tmp_path):
    stats = {"device_vendor": "Nvidia", "clock_rate": 1_500_000, "core_count": 80, "memory_bandwidth": 768 * 10**9}
    ceilings = query("ceilings", xspace(tmp_path, compute_cap_major=8, compute_cap_minor=6, **stats))["ceilings"]
    assert ceilings["chip"] is None
    assert values(ceilings)["fp32"] == 80 * 128 * 2 * 1.5e9
    assert (values(ceilings, "origin")["fp32"], ceilings["bytes_per_s"]) == ("estimate", 768e9)


@pytest.mark.parametrize(
    ("name", "capability", "cores", "tflops"),
    [
        ("NVIDIA RTX 6000 Ada Generation", 89, 142, 364),
        ("NVIDIA GeForce RTX 4080", 89, 76, 97),
        ("NVIDIA A40", 86, 84, 150),
    ],
)
def test_an_estimate_without_a_clock_is_near_the_datasheet(query, tmp_path, name, capability, cores, tflops):
    ceilings = query("ceilings", kineto(tmp_path, name, capability, cores, 16))["ceilings"]
    assert values(ceilings)["bf16"] == pytest.approx(tflops * 1e12, rel=0.03)
    assert "assumed" in values(ceilings, "datasheet_source")["bf16"]


def test_a_rate_that_no_source_gives_is_marked_as_an_estimate(query, tmp_path):
    path = kineto(tmp_path, "NVIDIA RTX PRO 6000 Blackwell Server Edition", 120, 188, 95)
    ceilings = query("ceilings", path)["ceilings"]
    assert (values(ceilings)["bf16"], ceilings["bytes_per_s"]) == pytest.approx((480e12, 1597e9))
    assert (values(ceilings, "origin")["bf16"], values(ceilings, "origin")["fp32"]) == ("estimate", "table")


def test_an_estimate_of_arithmetic_alone_rates_only_large_products(query, tmp_path):
    trace = Trace(
        deviceProperties=[{"id": 0, "name": "NVIDIA A40", "numSms": 84, "computeMajor": 8, "computeMinor": 6}]
    )
    for at, (name, m) in enumerate([("aten::mm", 8192), ("aten::matmul", 8)]):
        trace.operator(name, at * 100, 90, inputs(Tensor([m, 8192]), Tensor([8192, 8192])))
        trace.launch("gemm", at_ns=at * 100 + 10, start_ns=1000 + at * 10**7, duration_ns=10**7)
    rows = query("roofline", trace.write(tmp_path / "rank0.pt.trace.json"))["rows"]
    assert {row["name"]: row["bound"] for row in rows} == {"aten::mm": "compute", "aten::matmul": None}


def test_a_slice_of_a_gpu_has_its_share(query, tmp_path):
    ceilings = query("ceilings", kineto(tmp_path, "NVIDIA A100-SXM4-40GB MIG 3g.20gb", 80, 42, 19.5))["ceilings"]
    assert ceilings["flops_per_s"] == pytest.approx(312e12 * 42 / 108)
    ceilings = query("ceilings", kineto(tmp_path, "NVIDIA A100-SXM4-80GB MIG 3g.40gb", 80, 42, 39.3))["ceilings"]
    assert ceilings["chip"] == "a100-sxm-80gb"
    ceilings = query("ceilings", kineto(tmp_path, "NVIDIA H100 80GB HBM3 MIG 1g.10gb", 90, 16, 9.8))["ceilings"]
    assert ceilings["chip"] == "h100-sxm"


@pytest.mark.parametrize("odd", [float("nan"), float("inf"), -1.0, 1e300, "many"])
def test_absurd_properties_are_unknown(query, tmp_path, odd):
    stats = dict.fromkeys([*MI300X, "peak_teraflops_per_second"], odd)
    assert query("ceilings", xspace(tmp_path, **stats))["ceilings"]["figures"] == []


def test_every_chip_has_sources_and_a_row_in_the_manual(query, serve, tmp_path):
    server, manual = serve(xspace(tmp_path, **MI300X)), (ROOT / "docs/reference/ceilings.md").read_text()
    choices = server.get("ceilings")
    assert all(f"`{kind['key']}`" in manual for kind in choices["known_figures"])
    for chip in choices["chips"]:
        ceilings = server.get("ceilings", chip=chip["key"])["ceilings"]
        assert ceilings["name"] == chip["name"]
        assert 30 < ceilings["flops_per_s"] / ceilings["bytes_per_s"] < 700, chip
        assert all(figure["datasheet_source"] for figure in ceilings["figures"]), chip
        row = next(line for line in manual.splitlines() if line.startswith(f"| `{chip['key']}` "))
        cells = [cell.strip() for cell in row.split("|")]
        parts, main, bandwidth = float(cells[2]), float(cells[6]), float(cells[9])
        assert (main * 1e12 / parts, bandwidth * 1e9 / parts) == pytest.approx(
            (ceilings["flops_per_s"], ceilings["bytes_per_s"])
        )


def test_the_url_overrides_the_flags_figure_by_figure(serve, tmp_path):
    server = serve(xspace(tmp_path, **MI300X), flags=["--peak", "bf16=900T,hbm:4e12", "--peak", "capacity:80Gi"])
    ceilings = server.get("ceilings", peak="HBM:3.5t,dcn:25G")["ceilings"]
    given = {key: value for key, value in values(ceilings).items() if values(ceilings, "origin")[key] == "override"}
    assert given == {"bf16": 900e12, "hbm": 3.5e12, "dcn": 25e9, "capacity": 80 * GIB}
    assert server.get("ceilings")["ceilings"]["bytes_per_s"] == 4e12


def test_a_chosen_chip_replaces_what_the_file_states(query, tmp_path):
    ceilings = query("ceilings", xspace(tmp_path, **MI300X), "--chip", "H200-SXM")["ceilings"]
    assert (ceilings["bytes_per_s"], values(ceilings)["capacity"], ceilings["notes"]) == (4.8e12, 141 * GIB, [])


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("peak", "bf16", "pairs such as"),
        ("peak", "bf16:1T,", "pairs such as"),
        ("peak", "bf17:1T", "The figures are fp64,"),
        *(("peak", f"hbm:{amount}", "from 1M") for amount in ("900", "", "-1T", "nan", "inf", "1e99", "1TB", "0x1p40")),
        ("chip", "h101", "The chips are tpu-v2,"),
    ],
)
def test_bad_overrides_are_wrong_usage(query, tmp_path, key, value, cause):
    path = xspace(tmp_path, **MI300X)
    for done in (query.attempt("ceilings", path, **{key: value}), query.attempt("ceilings", path, f"--{key}", value)):
        assert done.returncode == 2
        assert cause in done.stderr.decode()


@pytest.mark.parametrize(
    ("name", "chip"),
    [
        ("amd-mi300-jax-gemm", "mi300x"),
        ("kineto-a100-alexnet-small", "a100-sxm-40gb"),
        ("kineto-h100-qwen-memory", "h100-sxm"),
        ("kineto-mtia-inference", None),
        ("kineto-rocm-mi300-qwen-memory", "mi300x"),
        ("nvidia-jax-e3nn-2023", None),
        ("nvidia-t4-tf2-keras-a", "t4"),
        ("nvidia-v100-tf2-multiworker", "v100-sxm"),
        ("tpu-v6e-4chip-inference", "tpu-v6e"),
    ],
)
def test_real_captures(query, corpus, name, chip):
    assert query("ceilings", corpus / name)["ceilings"]["chip"] == chip
