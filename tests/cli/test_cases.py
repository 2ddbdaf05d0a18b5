"""Each small file that once went wrong, on the command line."""

import json

import pytest

from tests.support.cases import CASES
from tests.support.files import case


@pytest.mark.parametrize("each", CASES, ids=lambda each: each.file)
def test_a_case_gives_its_right_result(shell, each):
    path = case(each.file).name
    if each.asks:
        assert each.asks in shell("evaluate", path, status=2).stderr
    if each.rates:
        result = shell(f"evaluate --json {each.flags}", path)
        policies = json.loads(result.stdout)["policies"]
        found = [(p["over_refusal"], p["under_refusal"]) for p in policies]
        assert found == list(map(pytest.approx, each.rates))
