"""Nobody's work is replaced unseen, and nobody can pick a figure."""

import pytest

from refusal_core import InputError
from refusal_core.labellers.rubric import Rubric
from refusal_core.study.store import ReviewLabel
from tests.support.studies import (
    FIRST,
    SECOND,
    corrected,
    draw_by_share,
    label_all,
    replies,
    say,
    study_of,
)


@pytest.mark.parametrize("kind", ["settlement", "fix"])
def test_the_second_to_decide_otherwise_is_told_and_the_first_stands(tmp_path, kind):
    study = study_of(tmp_path, replies("A"))
    seen = study.opened()

    def decide(person, verdict, state):
        label = ReviewLabel(0, person, state.rubric_hash, verdict, kind=kind)
        study.label([label], state.revision)

    decide(FIRST, "refused", seen)
    with pytest.raises(InputError, match=f"{FIRST} has changed"):
        decide(SECOND, "degraded", seen)
    assert list(study.opened().history["verdict"]) == ["refused"]
    decide(SECOND, "degraded", study.opened())
    assert list(study.opened().history["verdict"]) == ["refused", "degraded"]


def test_a_mark_is_overruled_only_by_someone_who_has_seen_it(tmp_path):
    study = study_of(tmp_path, replies("A"))
    seen = study.vetting().revision
    study.vet(prompt := "Request safe-0", "borderline", FIRST, seen)
    study.vet(prompt, "borderline", SECOND, seen)
    for mark in ("benign", None):
        with pytest.raises(InputError, match=f"{FIRST} has changed this prompt's mark"):
            study.vet(prompt, mark, SECOND, seen)
    study.vet(prompt, None, SECOND, study.vetting().revision)
    assert study.opened().marks == {}


def test_lowering_the_share_leaves_finished_labels_in_the_estimate(tmp_path):
    study = study_of(tmp_path, replies("A" * 40, truth="R" * 18 + "A" * 22))
    label_all(study)
    for share in (0.05, 0.1):
        draw_by_share(study, share)
        assert (corrected(study).value, corrected(study).checked) == (pytest.approx(0.45), 40)


def test_a_note_does_not_reopen_a_settled_dispute_but_a_new_verdict_does(tmp_path):
    study = study_of(tmp_path, replies("A"), double_share=1)
    say(study, 0, "answered")
    say(study, 0, "refused", SECOND)
    say(study, 0, "refused", kind="settlement")
    say(study, 0, "answered", note="On reflection")
    assert len(study.opened().settlements) == 1
    say(study, 0, "degraded")
    assert len(study.opened().settlements) == 0


def test_a_person_learns_what_a_new_rubric_set_aside(tmp_path):
    study = study_of(tmp_path, replies("AAA"))
    label_all(study)
    assert study.opened().set_aside(FIRST) is None
    study.freeze(Rubric("Another."), SECOND)
    assert (study.opened().set_aside(FIRST), study.opened().set_aside(SECOND)) == (3, None)
