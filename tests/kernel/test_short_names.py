"""Short names of GPU kernels."""

import pytest
from support import Trace
from support.scan import by_name

ELEMENTWISE = (
    "void at::native::vectorized_elementwise_kernel<{0}, at::native::FillFunctor<float>, std::array<char*, 1ul> >"
    "(int, at::native::FillFunctor<float>, std::array<char*, 1ul>)"
)
TENSILE = "Cijk_Alik_Bljk_B_BS_BH_Bias_HA_S_SAV_UserArgs_MT{}_MI16x16x1_SN_LDSB1_AFC1_AFEM1"
SHORT = {
    ELEMENTWISE.format(4): "vectorized_elementwise_kernel<FillFunctor, float> [4]",
    ELEMENTWISE.format(16): "vectorized_elementwise_kernel<FillFunctor, float> [16]",
    "void at::native::(anonymous namespace)::pool<float, 2>(float const*, int)": "pool<float, 2>",
    "std::enable_if<true, void>::type lib::gemv<int>(lib::Params<int>)": "gemv<int>",
    "void k<4, ns::sin_cuda(ns::It&)::{lambda()#2}::operator()() const::{lambda(float)#1}>(int)": "k<sin_cuda>",
    "ncclKernel_AllReduce_RING(ncclDevComm*, unsigned long)": "ncclKernel_AllReduce_RING",
    "_ZN2at6native11fill_kernelIfLi4EN2ns7FunctorEEEviT_": "fill_kernel<Functor>",
    "Cijk_" + "A" * 80 + "_MT64": "Cijk_" + "A" * 67 + "… [MT64]",
    "Cijk_" + "A" * 80 + "_MT128": "Cijk_" + "A" * 67 + "… [MT128]",
    TENSILE.format("128x224x64"): "Cijk_Alik_Bljk_B_BS_BH…MT128x224x64",
    TENSILE.format("256x256x32"): "Cijk_Alik_Bljk_B_BS_BH…MT256x256x32",
    "triton_poi_fused_add_0": "triton_poi_fused_add_0",
}


def write_kernels(path, names):
    trace = Trace()
    for at, name in enumerate(names):
        trace.kernel(name, at * 10**6, 10**6 if at == 0 else 1000)
    return trace.write(path / "host.pt.trace.json")


@pytest.mark.parametrize("view", ["kernels", "ops", "selection"])
def test_tables_have_a_short_name_beside_the_whole_one(query, tmp_path, view):
    assert by_name(query(view, write_kernels(tmp_path, SHORT))["rows"], "short_name") == SHORT


def test_the_critical_path_and_the_op_tree_have_the_same_short_names(query, tmp_path):
    path = write_kernels(tmp_path, SHORT)
    assert by_name(query("critical_path", path, only="all")["rows"], "short_name").items() >= SHORT.items()

    def leaves(node):
        return [node] if node["type"] == "op" else [leaf for child in node["children"] for leaf in leaves(child)]

    assert by_name(leaves(query("op_profile", path)["root"]), "short_name") == SHORT


def test_findings_and_the_report_use_short_names(query, tmp_path):
    report = query.raw("report", write_kernels(tmp_path, SHORT)).decode()
    assert "vectorized_elementwise_kernel<FillFunctor, float> [4]" in report
    assert "at::native" not in report


def test_odd_names_stay_apart(query, tmp_path):
    names = [
        "void ",
        "void <",
        "void f<(>",
        "_Z",
        "_Z99a",
        "_Z3abé",
        "void f(int*)",
        "void f(int**)",
        "void f(int*) ",
        "f",
    ]
    names += ["void g<" + "a::" * 3000 + end for end in ("", "é", "::>")]
    rows = query("kernels", write_kernels(tmp_path, names))["rows"]
    assert len({row["short_name"] for row in rows}) == len(rows) == len(names)


@pytest.mark.parametrize("name", ["kineto-h100-qwen-memory", "kineto-rocm-mi300-qwen-memory", "nvidia-t4-tf2-keras-a"])
def test_real_kernels_get_short_names_that_tell_them_apart(query, corpus, name):
    rows = query("kernels", corpus / name, limit=10_000)["rows"]
    assert len({row["short_name"] for row in rows}) == len(rows)
    assert max(len(row["short_name"]) for row in rows) <= 120
