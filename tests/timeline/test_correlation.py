"""From a kernel back to its launch, its operator and its line of source; and the tracks derived from that."""

from support import Space
from support.samples import MS, US, jax_gpu
from support.scan import by_name


def find(server, name, nth=0, **params):
    rows = [row for row in server.rows("events", q=name, **params) if row["kind"] != "launch" or "Launch" in name]
    return server.get("event", id=rows[nth]["id"])


def chain(event):
    return [(row["relation"], row["name"]) for row in event["chain"]]


def derived(server, name):
    """Returns (name, start, duration) for each span on the first derived track of this name."""
    tracks = [track for track in server.get("timeline")["tracks"] if track["derived"]]
    ids = [track["id"] for track in tracks if track["name"] == name]
    assert ids, [track["name"] for track in tracks]
    return [
        (row["name"], row["start_ns"], row["duration_ns"]) for row in server.rows("events", track=ids[0], derived=1)
    ]


def test_a_pytorch_kernel_leads_to_its_python_line(serve, sample):
    server = serve(sample("pytorch-gpu"))
    kernel = find(server, "bf16_forward", 2)
    assert chain(kernel) == [
        ("launched by", "cudaLaunchKernel"),
        ("inside", "aten::mm"),
        ("inside", "aten::linear"),
        ("inside", "model.py(12): forward"),
        ("inside", "nn.Module: Linear_0"),
        ("inside", "train.py(30): train_step"),
        ("inside", "ProfilerStep#2"),
    ]
    launch = server.get("event", id=kernel["chain"][0]["id"])
    assert [(link["id"], link["direction"]) for link in kernel["links"]] == [(launch["id"], "in")]
    assert [(link["id"], link["direction"]) for link in launch["links"]] == [(kernel["id"], "out")]
    assert kernel["op"]["name"] == "aten::mm"
    assert "model.py" in kernel["op"]["source"]
    assert "Linear_0" in kernel["op"]["scope"]


def test_a_backward_kernel_leads_to_its_forward_op(serve, sample):
    server = serve(sample("pytorch-gpu"))
    kernel = find(server, "bf16_backward", 2)
    (forward,) = (row for row in kernel["chain"] if row["relation"] == "forward op")
    assert (forward["name"], forward["start_ns"]) == ("aten::mm", 21 * MS + 150 * US)
    assert ("inside", "MmBackward0") in chain(kernel)
    assert ("inside", "model.py(12): forward") in chain(kernel)
    assert "model.py" in kernel["op"]["source"]


def test_an_xla_kernel_leads_to_its_instruction_and_stack(serve, sample):
    kernel = find(serve(sample("jax-gpu")), "splitKreduce", 3)
    assert chain(kernel) == [("launched by", "cuLaunchKernel"), ("inside", "PjitFunction(step)"), ("inside", "train")]
    assert kernel["chain"][0]["start_ns"] == 30 * MS + 300 * US
    op = kernel["op"]
    assert (op["name"], op["program_id"], op["source"]) == ("custom-call.1", "7", "model.py:11")
    assert "jit_step" in op["module"]
    assert "mlp/dense" in op["scope"]
    for frame, place in zip(op["stack"], ["model.py:11", "model.py:21", "train.py:40"], strict=True):
        assert place in frame
    assert "custom-call.1 = bf16[512,512]" in kernel["hlo"]
    assert "__cublas$gemm" in kernel["hlo"]


def test_correlation_ids_stay_within_their_host(serve, sample):
    server = serve(sample("jax-gpu-2host"))
    for host in ("worker-0", "worker-1"):
        kernel = find(server, "splitKreduce", host=host)
        assert [server.get("event", id=link["id"])["host"] for link in kernel["links"]] == [host]


def test_a_tpu_op_leads_through_its_module_to_the_host(serve, sample):
    server = serve(sample("tpu-training"))
    op = find(server, "fusion.3", 6, device="/device:TPU:1")
    names = [row["name"] for row in op["chain"]]
    assert names[:2] == ["while.2", "while.1"]
    assert names[2].startswith("jit_train_step")
    (enqueue,) = (row for row in op["chain"] if row["relation"] == "launched by")
    assert server.get("event", id=enqueue["id"])["args"]["_p"] == 301
    assert op["hlo"].startswith("%fusion.3 = bf16[1024,1024] fusion(")


def test_producers_and_consumers_match_by_type_and_id(serve, tmp_path):
    space = Space()
    host = space.plane("/host:CPU")
    main, pool = host.line("main"), host.line("pool")
    main.event("produce", 0, 10, {"_pt": 5, "_p": 2**63 + 1}).event("other type", 20, 10, {"_pt": 7, "_p": 2**63 + 1})
    main.event("other id", 40, 5, {"_pt": 5, "_p": 2**63})
    pool.event("consume 1", 50, 10, {"_ct": 5, "_c": 2**63 + 1}).event("consume 2", 70, 10, {"_ct": 5, "_c": 2**63 + 1})
    server = serve(space.write(tmp_path / "h.xplane.pb"))
    assert by_name(find(server, "produce")["links"], "direction") == {"consume 1": "out", "consume 2": "out"}
    assert chain(find(server, "consume 2")) == [("launched by", "produce")]
    assert find(server, "other type")["links"] == find(server, "other id")["links"] == []


def test_links_that_form_a_loop_end(serve, tmp_path):
    space = Space()
    host = space.plane("/host:CPU")
    host.line("a").event("ping", 0, 10, {"_pt": 1, "_p": 1, "_ct": 1, "_c": 2})
    host.line("b").event("pong", 0, 10, {"_pt": 1, "_p": 2, "_ct": 1, "_c": 1})
    assert chain(find(serve(space.write(tmp_path / "h.xplane.pb")), "ping")) == [("launched by", "pong")]


def test_a_run_id_alone_links_a_module_to_the_host(serve, tmp_path):
    space = Space()
    modules, main = space.plane("/device:TPU:0").line("XLA Modules"), space.plane("/host:CPU").line("main")
    for run in range(3):
        main.event("DoEnqueueProgram", run * 100, 10, {"run_id": run + 1})
        modules.event("jit_f(1)", run * 100 + 150, 40, {"run_id": run + 1})
    module = find(serve(space.write(tmp_path / "h.xplane.pb")), "jit_f", 1)
    assert [(row["name"], row["start_ns"]) for row in module["chain"]] == [("DoEnqueueProgram", 100)]


def test_tracks_derived_from_xla_kernels(serve, tmp_path):
    server = serve(jax_gpu(steps=2).write(tmp_path / "h.xplane.pb"))
    ops = [("custom-call.1", MS, 4 * MS), ("loop_multiply_fusion", 5 * MS, 2 * MS), ("all-reduce.1", 7 * MS, 2 * MS)]
    assert derived(server, "XLA Ops") == ops + [(name, start + 10 * MS, length) for name, start, length in ops]
    assert derived(server, "XLA Modules") == [("jit_step(7)", MS, 8 * MS), ("jit_step(7)", 11 * MS, 8 * MS)]
    assert len(derived(server, "Steps")) == 2
    assert {("mlp", MS, 6 * MS), ("dense", MS, 4 * MS)} <= set(derived(server, "Framework Name Scope"))
    assert [length for _, _, length in derived(server, "Framework Ops")] == [4 * MS, 2 * MS, 2 * MS] * 2
    assert derived(server, "Source code")[0] == ("model.py:11", MS, 4 * MS)
    assert server.get("events")["total"] == 2 * 10 < server.get("events", derived=1)["total"]


def test_tracks_that_the_file_has_are_not_derived_again(query, sample):
    tracks = [track for track in query("timeline", sample("tpu-training"))["tracks"] if "TPU:1" in track["process"]]
    is_derived = by_name(tracks, "derived")
    assert [is_derived[name] for name in ("Steps", "XLA Modules", "XLA Ops", "Source code")] == [False] * 3 + [True]
