"""What a report says of a stack, and of the cost in service."""

from refusal_core.answers.blocks import Block, Section, Text, section
from refusal_core.reporting.findings import Findings
from refusal_core.table.wording import joined


def guard_opening(findings: Findings) -> list[Block]:
    """For the first page, of the policy that it decides on. A scorecard leads with this itself."""
    if len(findings.policies) == 1:
        return []
    policy = findings.ranking.choice if findings.ranking else None
    if findings.history:
        policy = findings.history.figures.builds[-1]
    elif findings.pair:
        policy = findings.policies[-1]
    if not (service := policy and findings.evaluation.only([policy]).in_service):
        return []
    caveat = "The test prompts stand in for traffic."
    return [Text(joined(service.headline, *service.story, caveat), "In service")]


def guard_sections(findings: Findings) -> list[Section]:
    stacks, service = findings.evaluation.stacks, findings.evaluation.in_service
    of_stacks = [Text(stacks.headline), *stacks.details()] if stacks else []
    return [
        *section("The cost in service", service.details() if service else ()),
        *section("The model and its guard", of_stacks),
    ]
