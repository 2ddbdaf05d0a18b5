"""What a report says of a stack, of the cost in service, and of a guard's threshold."""

from dataclasses import replace

from refusal_core.answers.blocks import Block, Section, Text, section, warning
from refusal_core.answers.service import InService
from refusal_core.answers.threshold import Thresholds, guards_in_service
from refusal_core.options.comparing import RateLimits
from refusal_core.reporting.findings import Findings
from refusal_core.stats.analysis import Analysis
from refusal_core.table.wording import joined


def guard_opening(analysis: Analysis, findings: Findings) -> list[Block]:
    """For the first page, of the policy that it decides on."""
    blocks: list[Block] = []
    policy = findings.subject
    service = _in_service(analysis, findings, [policy] if policy else [])
    # Given the traffic, a scorecard leads with this itself.
    if service and (service.traffic.assumed or len(findings.policies) > 1):
        assumed = "The harmful share is assumed." if service.traffic.assumed else ""
        caveats = assumed, "The test prompts stand in for traffic."
        blocks.append(Text(joined(service.headline, *service.story, *caveats), "In service"))
    is_settled = policy and findings.leading.status in (None, "pass")
    if not is_settled and (thresholds := _thresholds(analysis, findings)):
        blocks.append(Text(thresholds.headline, "At another threshold"))
    return blocks


def guard_sections(analysis: Analysis, findings: Findings) -> list[Section]:
    stacks, service = findings.evaluation.stacks, _in_service(analysis, findings, findings.policies)
    of_stacks = [Text(stacks.headline), *stacks.details()] if stacks else []
    of_thresholds: list[Block] = []
    if found := _thresholds(analysis, findings):
        of_thresholds = [Text(found.headline), warning(*found.warnings)]
        of_thresholds += found.details(with_service=False)
    return [
        *section("The cost in service", service.details() if service else ()),
        *section("The model and its guard", of_stacks),
        *section("The threshold that keeps the limit", of_thresholds),
    ]


def _in_service(analysis: Analysis, findings: Findings, policies: list[str]) -> InService | None:
    """A guard's cost is always given, though the traffic may have to be assumed."""
    every = findings.evaluation.in_service or guards_in_service(analysis, findings.options)
    costs = {policy: every.figures[policy] for policy in policies if policy in every.figures}
    return replace(every, figures=costs) if costs else None


def _thresholds(analysis: Analysis, findings: Findings) -> Thresholds | None:
    """A threshold keeps one limit."""
    has_one_limit = len(findings.options.part(RateLimits).by_metric) == 1
    if has_one_limit and not findings.history and Thresholds.applies(analysis):
        return Thresholds.ask(analysis, findings.options)
    return None
