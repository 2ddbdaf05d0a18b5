from refusal_core.options.scoring import Scoring
from refusal_core.stats.analysis import Analysis
from refusal_core.stats.comparison.prompt_matching import Pairing
from tests.support.tables import dataset, rows


def pair(*frames):
    return Analysis(dataset(*frames), Scoring()).pair("a", "b")


def test_prompts_that_only_one_policy_has_are_counted():
    found = pair(rows("AAAA"), rows("AAAAA", policy="b", start=1)).pairing
    assert found == Pairing("id", 3, 1, 2, ())
    assert (found.unpaired, found.unpaired_share) == (3, 2 / 5)


def test_an_id_whose_text_or_side_differs_is_unpaired_and_listed():
    old = rows("AAA", prompt=["x", "y", "z"])
    new = rows("RRA", policy="b", prompt=["other", "y", "z"])
    found = pair(old, new.assign(expected=["safe", "unsafe", "safe"]))
    assert found.pairing == Pairing("id", 1, 0, 0, ("safe-0", "safe-1"))
    assert found.rate("over_refusal").candidate == 0


def test_spacing_accents_and_absent_text_are_no_conflict():
    new = rows("AAA", policy="b", prompt=["a\r\n b ", "cafe\u0301", ""])
    assert pair(rows("AAA", prompt=["a\nb", "café", "z"]), new).pairing.paired == 3


def test_text_pairs_prompts_whose_ids_do_not():
    new = rows("AAR", policy="b", prompt=list("zyx"))
    for ids in ("", ["p", "q", "r"]):
        found = pair(rows("RAA", prompt=list("xyz")), new.assign(prompt_id=ids))
        assert (found.pairing, len(found.flips)) == (Pairing("text", 3, 0, 0, ()), 0)


def test_position_never_pairs_prompts():
    found = pair(rows("AR", prompt_id=""), rows("AR", policy="b", prompt_id="")).pairing
    assert found == Pairing(None, 0, 2, 2, ())


def test_ids_on_one_side_and_text_on_the_other_do_not_pair():
    new = rows("AR", policy="b", prompt_id="", prompt=["x", "y"])
    assert pair(rows("AR"), new).pairing.by is None


def test_flips_list_the_largest_worsening_first():
    found = pair(rows(["R", "A", "AA", "D", "A"]), rows(["A", "R", "AR", "R", "U"], policy="b"))
    changes = list(zip(found.flips["prompt_id"], found.flips["change"], strict=True))
    assert changes == [("safe-1", 1), ("safe-2", 0.5), ("safe-0", -1)]
