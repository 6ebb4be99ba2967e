"""What is known to be wrong with some of the real captures is what the overview says."""


def test_a_wait_in_the_users_loader(query, corpus):
    finding = query("overview", corpus / "jax-cpu-transformer")["findings"][0]
    assert "load_batch" in finding["text"]
    assert 100e6 < finding["at_stake_ns"] < 140e6, "three steps wait 40 ms each"


def test_waits_for_copies_on_a_tpu(query, corpus):
    findings = query("overview", corpus / "tpu-v6e-4chip-inference")["findings"]
    assert any("copy-done" in finding["text"] for finding in findings[:2])


def test_a_mangled_file_gives_a_clear_error(query, corpus):
    assert "tpu_inference_2.xplane.pb" in query.error("timeline", corpus / "broken-tpu-v6e-utf8-mangled")
