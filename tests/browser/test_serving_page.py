"""The Serving page, and the phase as a part of the selection."""

from support.serving import vllm_server


def test_a_phase_is_chosen_on_the_serving_page_and_kept_on_the_others(view, tmp_path):
    viewer = view(vllm_server().write(tmp_path / "host.json"))
    viewer.open("overview")
    viewer.click(viewer.page.get_by_text("See prefill and decode apart"))
    assert "that vLLM annotates" in viewer.text and "Attention 25.0%" in viewer.text and viewer.clipped() == []
    menu = viewer.page.get_by_label("phase", exact=True)
    assert menu.locator("option").all_inner_texts() == ["All phases", "Prefill", "Decode", "Mixed"]
    viewer.click(viewer.link("Decode ops"))
    assert (viewer.state["view"], viewer.state["phase"], menu.input_value()) == ("op_profile", "decode", "decode")
    viewer.go("Kernels")
    assert "30 runs" in viewer.text and viewer.page.locator("#widened").is_hidden()
    viewer.go("Critical path")
    assert "covers all phases" in viewer.page.inner_text("#widened")
    menu.select_option("")
    assert "phase" not in viewer.ready().state and viewer.page.locator("#widened").is_hidden()
