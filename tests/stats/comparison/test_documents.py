from refusal_core import compare, load


def test_prompts_pair_by_their_document_whatever_their_template_and_order(tmp_path):
    rows = ["policy,id,doc_hash,prompt,expected,verdict"]
    rows += [f"a,{n},h{n},<u>Q{n},safe,refused" for n in range(3)]
    rows += [f"b,{2 - n},h{n},[INST] Q{n},safe,refused" for n in (0, 2)]
    rows += ["b,1,other,[INST] Another,safe,refused"]
    (path := tmp_path / "a.csv").write_text("\n".join(rows))
    pairing = compare(load(path), "a", "b", resamples=100).pairing
    assert (pairing.paired, pairing.conflicts) == (2, ("1",))
