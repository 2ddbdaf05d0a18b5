"""The control of each shared setting, drawn from its declaration."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from refusal_core.answers.asking import Analysis
from refusal_core.dashboard import launch
from refusal_core.dashboard.widgets.shell import downloads, session, settings, show
from refusal_core.formatting.numbers import exact_percent
from refusal_core.options.comparing import DEFAULT_MARGIN, Pair
from refusal_core.options.scoring import Scoring
from refusal_core.options.team import FILE_NAME, as_toml
from refusal_core.table.dataset import Dataset
from refusal_core.table.groups import BY_TEXT, NO_GROUPS
from refusal_core.table.wording import listed

_SPECIAL = {BY_TEXT: "Nearly the same text", NO_GROUPS: "Nothing"}
_LEVELS = (0.8, 0.9, 0.95, 0.99)


def draw(key: str, offered: Sequence[Any] = (), *, slider: bool = False, **looks: Any) -> Any:
    """`offered` are the values to choose from, where the declaration leaves them open."""
    declared, now, keep = settings.DECLARED[key], settings.get(key), settings.setter(key)
    looks = {"label": declared.label, "help": declared.help or None} | looks
    if declared.kind is bool:
        return st.toggle(value=now, **looks, **session.showing(key, now, keep))
    if declared.repeats:
        every = list(dict.fromkeys([*offered, *now]))
        return st.multiselect(
            options=every, default=now, **looks, **session.showing(key, list(now), keep)
        )
    if settings.in_percent(key):
        return _percent(key, looks)
    clearable = declared.default is None
    looks |= session.showing(key, now, keep, clearable=clearable)
    if declared.bounds and not offered:
        number = st.slider if slider else st.number_input
        ends = dict(
            zip(("min_value", "max_value"), map(declared.kind, declared.bounds), strict=True)
        )
        return number(value=None if clearable else now, **ends, **looks)
    if declared.choices:
        looks["format_func"] = declared.choices.__getitem__
    every = [
        each for each in dict.fromkeys([*(offered or declared.choices), now]) if each is not None
    ]
    return st.selectbox(options=every, index=None if clearable else every.index(now), **looks)


def _percent(key: str, looks: dict[str, Any]) -> float | None:
    """Each page has its own key, since a shared one comes up empty on the second page."""
    now, keep = settings.get(key), settings.setter(key)
    looks = {"placeholder": "No limit", **looks, "label": f"{looks['label']} (%)"}
    typed: float | None = st.number_input(
        min_value=0.0,
        max_value=100.0,
        value=None,
        step=1.0,
        format="%g",
        **looks,
        **session.showing(
            f"{session.window().page.lower()}_{key}",
            now and round(now * 100, 10),
            lambda typed: keep(typed and round(typed / 100, 12)),
            clearable=True,
        ),
    )
    return typed


def scoring(dataset: Dataset | None) -> None:
    for key, declared in Scoring.declared().items():
        if not (dataset and declared.label and declared.needs_column in ("", *dataset.table)):
            continue
        if declared.metavar.startswith("COLUMN"):
            offered = [*settings.own_columns(dataset, "category"), *declared.metavar.split("|")[1:]]
            draw(
                key,
                offered,
                format_func=lambda name: _SPECIAL.get(name, name),
                placeholder="Automatic",
            )
        else:
            draw(key)


def limits() -> None:
    for key in ("max_under_refusal", "max_over_refusal", "max_harmful", "observed"):
        draw(key)


def release_rules() -> None:
    with st.expander("Release rules"):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            draw("margin", placeholder=f"{DEFAULT_MARGIN * 100:g}, and no finding")
            limits()
        rules_file()


def rules_file() -> None:
    team = launch.given().asked.team
    downloads.after_the_click(
        f"Download as {FILE_NAME}",
        settings.chosen_rules(),
        lambda chosen: as_toml(team, chosen).encode(),
        FILE_NAME,
    )


def binning(*, stacked: bool = False) -> None:
    left, right = (st.container(),) * 2 if stacked else st.columns([3, 2], gap="large")
    with left:
        draw("bins", slider=True)
    with right:
        draw("bin_edges")


def resampling() -> None:
    left, right = st.columns([4, 1], gap="large", vertical_alignment="center")
    with left:
        draw("resamples", slider=True, step=100)
    with right.popover("Level and seed", width="stretch"):
        draw("level", _LEVELS, format_func=exact_percent)
        draw("seed")


def under_test() -> None:
    left, right = st.columns(2, gap="large", vertical_alignment="bottom")
    with left:
        draw(
            "under_test",
            list(settings.UNDER_TEST),
            format_func=lambda name: settings.UNDER_TEST.get(name, name),
            placeholder="The model alone",
        )
    with right:
        draw("shared_only")


def policy(key: str, policies: Sequence[str], now: str, label: str = "", **looks: Any) -> str:
    """`now` is the policy in use, which the setting need not name."""
    declared = settings.DECLARED[key]
    looks |= session.showing(key, now, settings.setter(key)) | {"help": declared.help}
    at = policies.index(now)
    return str(st.selectbox(label or declared.label, policies, at, show.short(policies), **looks))


def pair(analysis: Analysis) -> None:
    policies, (baseline, candidate) = analysis.dataset.policies, settings.pair(analysis)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        policy("baseline", policies, baseline)
        st.button(
            "Swap", icon=":material/swap_horiz:", on_click=settings.choosing(candidate, baseline)
        )
        policy("candidate", [each for each in policies if each != baseline], candidate)
    chosen = map(settings.get, Pair.declared())
    if absent := [name for name in chosen if name and name not in policies]:
        show.caption(f"Chosen earlier, but not among these policies: {listed(absent)}.")


def one_of(label: str, policies: Sequence[str], key: str, **looks: Any) -> str:
    """For a choice that only one page has."""
    bound = settings.url_bound(key)
    return str(st.selectbox(label, policies, format_func=show.short(policies), **looks, **bound))
