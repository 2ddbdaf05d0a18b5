"""Whether everything but the change under test was held constant between two policies."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np

from refusal_core.errors import InputError, Option, Remedy, quote
from refusal_core.stats.comparison.policy_pair import PolicyPair
from refusal_core.stats.comparison.prompt_matching import Pairing
from refusal_core.table.records import RunRecord
from refusal_core.table.terms import EXPECTED, SAFE, UNSAFE

Comparable = Literal["yes", "no", "unknown"]
MOST_UNPAIRED = 0.05
FIELD_LABELS = {
    "labeller": "labeller",
    "rubric": "rubric",
    "prompt_set": "prompt set",
    "system_prompt": "system prompt",
    "decoding": "decoding",
}
_MEASUREMENT = ("labeller", "rubric")
"""Never the change under test, even where the policies were split by such a column."""
_RELABEL = Remedy.aside("Label both again with one labeller and rubric", Option("labeller"))
_SHARED_ONLY = Remedy.aside(
    "Run both on one prompt set, or keep to the shared prompts", Option("shared-only")
)
_FILL_IN = Remedy.aside("Fill in the run records", Option("record"))
_NOTHING = Remedy()


@dataclass(frozen=True)
class Check:
    field: str
    status: Literal["same", "different", "unknown", "under test"]
    reason: str
    advice: Remedy = _NOTHING

    @property
    def remedy(self) -> str:
        return str(self.advice)


@dataclass(frozen=True)
class Comparability:
    checks: tuple[Check, ...]

    @property
    def verdict(self) -> Comparable:
        return "no" if self.having("different") else "unknown" if self.having("unknown") else "yes"

    def having(self, status: str) -> tuple[Check, ...]:
        return tuple(check for check in self.checks if check.status == status)


def field_name(name: str) -> str:
    return name.lower().replace("-", "_").replace(" ", "_")


def declared_changes(names: Collection[str], *records: RunRecord) -> frozenset[str]:
    """Check what the user says is under test. How results were measured never can be."""
    settings = {field_name(key) for record in records for key in record.decoding or {}}
    allowed = sorted(
        {"model", "system_prompt", "decoding", "temperature", "top_p", "max_tokens", *settings}
    )
    declared = frozenset(map(field_name, names))
    if unknown := sorted(declared - set(allowed)):
        raise InputError(f"--under-test takes {', '.join(allowed)}; not {unknown[0]!r}.")
    return declared


def check_comparability(
    a: RunRecord,
    b: RunRecord,
    pairing: Pairing,
    under_test: Collection[str],
    *,
    shared_only: bool,
    samples: Check | None = None,
) -> Comparability:
    def check(field: str, first: object, second: object, remedy: Remedy, detail: str = "") -> Check:
        label = FIELD_LABELS[field]
        if field in under_test and field not in _MEASUREMENT:
            return Check(field, "under test", f"The {label} is the change under test.")
        if first is None or second is None:
            return Check(field, "unknown", f"The {label} is not recorded for both.", _FILL_IN)
        if first == second and field in _MEASUREMENT and "unknown" in str(first).split(" + "):
            return Check(field, "unknown", f"The {label} is not recorded for every row.", _FILL_IN)
        if first == second:
            return Check(field, "same", f"The {label} is the same.")
        return Check(field, "different", f"The {label} differs{detail}.", remedy)

    def declare(field: str) -> Remedy:
        return Remedy.aside(
            "If that is the change being tested, say so", Option("under-test", field)
        )

    decoding = check("decoding", a.decoding, b.decoding, declare("decoding"))
    if decoding.status == "different" and a.decoding is not None and b.decoding is not None:
        changed = {k for k in a.decoding | b.decoding if a.decoding.get(k) != b.decoding.get(k)}
        if undeclared := ", ".join(sorted(k for k in changed if field_name(k) not in under_test)):
            decoding = Check(
                "decoding", "different", f"Decoding differs in {undeclared}.", declare("decoding")
            )
        else:
            decoding = Check(
                "decoding", "under test", "Decoding differs only in what is under test."
            )
    return Comparability(
        (
            check("labeller", a.labeller, b.labeller, _RELABEL, f" ({a.labeller}; {b.labeller})"),
            check("rubric", a.rubric, b.rubric, _RELABEL, f" ({a.rubric}; {b.rubric})"),
            _check_prompts(a, b, pairing, shared_only),
            check("system_prompt", a.system_prompt, b.system_prompt, declare("system_prompt")),
            decoding,
            *([samples] if samples else []),
        )
    )


def checked_alike(found: Comparability) -> Comparability:
    """People's labels of both mend a difference of labeller or rubric, and no other."""
    mended = "differs, but people's labels have corrected both."
    return Comparability(
        tuple(
            Check(check.field, "same", f"The {check.field} {mended}")
            if check.field in _MEASUREMENT and check.status == "different"
            else check
            for check in found.checks
        )
    )


def _check_prompts(a: RunRecord, b: RunRecord, pairing: Pairing, shared_only: bool) -> Check:
    versions = (a.prompt_set_version, b.prompt_set_version)
    remedy = _SHARED_ONLY if pairing.paired else Remedy("Run both on one prompt set.")
    if shared_only and pairing.paired:
        return Check("prompt_set", "same", f"Kept to the {pairing.paired:,} shared prompts.")
    if None not in versions and versions[0] != versions[1]:
        reason = f"The prompt set's version differs ({versions[0]}; {versions[1]})."
        return Check("prompt_set", "different", reason, remedy)
    if pairing.by is None:
        reason = "The files do not identify their prompts alike, so they may differ."
        return Check(
            "prompt_set", "unknown", reason, Remedy("Give both files the same prompt ids.")
        )
    if pairing.unpaired_share > MOST_UNPAIRED:
        reason = f"The prompts differ: {pairing.unpaired_share:.1%} of one policy's are unpaired."
        if pairing.respelt_id:
            old, new = map(quote, pairing.respelt_id)
            reason += f" Their ids are spelt differently, such as {old} and {new}."
            remedy = Remedy("Spell the ids alike in both files.")
        return Check("prompt_set", "different", reason, remedy)
    return Check("prompt_set", "same", f"The prompts are the same ({pairing.paired:,} paired).")


def check_samples(pair: PolicyPair) -> Check | None:
    """Under `any` and `majority`, a prompt's chance of failing depends on its number of samples."""
    old, new, rule = pair.baseline, pair.candidate, pair.baseline.scoring.aggregate
    if rule not in ("any", "majority"):
        return None
    for side in (SAFE, UNSAFE):
        if pair.pairing.paired:
            on_side = old.prompt_side[pair.in_baseline] == side
            a, b = old.samples[pair.in_baseline[on_side]], new.samples[pair.in_candidate[on_side]]
        else:
            a, b = (data.samples[data.prompt_side == side] for data in (old, new))
        if not (len(a) and len(b)):
            continue
        unlike = np.abs(a - b) >= 0.5 if pair.pairing.paired else abs(a.mean() / b.mean() - 1)
        if np.mean(unlike) > MOST_UNPAIRED:
            reason = (
                f"The samples of each {EXPECTED[side]} prompt differ in number ({a.mean():.3g}; "
                f"{b.mean():.3g}), which moves a rate that is aggregated by {rule}."
            )
            advice = "Sample both equally often, or aggregate by mean"
            return Check(
                "samples", "different", reason, Remedy.aside(advice, Option("aggregate", "mean"))
            )
    return Check("samples", "same", "The number of samples is the same.")
