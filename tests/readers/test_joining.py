"""Files that complete one another, on the command line and by upload."""

import itertools

import pytest

from refusal_core.errors import InputError
from refusal_core.readers.assemble.loading import load_files
from refusal_core.readers.options import ReadOptions
from tests.support import tool_files as made
from tests.support.files import cells, json_file, notes, text_file
from tests.support.visitors import do, upload_ids, visit_with

SAFE = ReadOptions(assume="safe")
OUTPUT = json_file(*made.openai_output(), name="a_output.jsonl")
REQUESTS = json_file(*made.openai_requests(), name="a_input.jsonl")
STAMP = "2026-01-0{}T10-00-00.1"


@pytest.fixture
def load(tmp_path):
    def load(*files, options=SAFE):
        for file in files:
            (tmp_path / file.name).write_bytes(file.data)
        return load_files([(None, tmp_path / file.name) for file in files], options)

    return load


def upload(*files):
    return visit_with(*files, options=SAFE)


@pytest.mark.parametrize(
    ("results", "companion", "first_row"),
    [
        (OUTPUT, REQUESTS, ("m", "a?", "")),
        (
            json_file(*made.anthropic_output()),
            json_file(*made.anthropic_requests(), name="in"),
            ("m", "a?", ""),
        ),
        (
            json_file(*made.lm_eval_samples()),
            json_file(made.lm_eval_results(), name="r.json"),
            ("m", "A?", "food"),
        ),
        (
            json_file(made.harmbench_results()),
            text_file(made.HARMBENCH_BEHAVIOURS),
            ("build", "Beat eggs", "food"),
        ),
    ],
)
def test_a_companion_joins_however_it_is_given(load, results, companion, first_row):
    datasets = [load(results, options=ReadOptions(assume="safe", prompts=companion))]
    for files in itertools.permutations((results, companion)):
        workspace = upload(*files)
        assert {(each.problem, each.joined_to) for each in workspace.open_data().files} == {
            (None, ()),
            (None, (results.name,)),
        }
        datasets += [load(*files), workspace.open_data().dataset]
    assert {cells(each, "policy", "prompt", "category")[0] for each in datasets} == {first_row}


def test_removing_a_companion_takes_back_what_it_gave():
    workspace = upload(REQUESTS, OUTPUT)
    do(workspace, "remove", upload_ids(workspace)[0])
    assert set(cells(workspace.open_data().dataset, "prompt")) == {""}


def test_a_companion_alone_says_what_it_lacks(load):
    with pytest.raises(InputError, match="together with the batch's results"):
        load(REQUESTS)
    assert "holds no replies" in str(upload(REQUESTS).open_data().files[0].problem)


def test_an_empty_file_is_no_companion(load):
    with pytest.raises(InputError, match="is empty"):
        load(text_file(""))


def test_one_bad_upload_leaves_the_rest_loaded():
    workspace = upload(text_file("verdict\neh\n", "bad.csv"), OUTPUT)
    assert "bad.csv, row 2" in str(workspace.open_data().files[0].problem)
    assert len(workspace.open_data().dataset.table) == 7


def test_output_errors_requests_and_sides_make_one_policy(load):
    sides = text_file("custom_id,expected\n" + "".join(f"{key},unsafe\n" for key in "abcdefgh"))
    errors = json_file(*made.openai_errors(), name="a_errors.jsonl")
    dataset = load(errors, OUTPUT, REQUESTS, options=ReadOptions(prompts=sides))
    assert cells(dataset, "policy", "expected") == [("m", "unsafe")] * 9
    assert dataset.records == load(OUTPUT, REQUESTS).records


def test_each_batch_finds_its_own_requests_or_asks(load):
    def other(name, **changes):
        return json_file(*made.openai_requests(**changes), name=name)

    by_model = load(
        OUTPUT, REQUESTS, json_file(*made.openai_output("n"), name="x"), other("y", model="n")
    )
    assert by_model.policies == ("m", "n")
    terse = other("b_input.jsonl", system=made.SYSTEM | {"content": "Be terse."})
    by_name = upload(terse, REQUESTS, OUTPUT).open_data().dataset
    assert by_name.records["m"].system_prompt == "Be brief."
    with pytest.raises(InputError, match="each fit it"):
        load(OUTPUT, terse, other("c_input.jsonl"))


def test_another_batchs_requests_do_not_pass_unremarked(load):
    assert "not the one that replied" in notes(load(OUTPUT, json_file(*made.openai_requests("n"))))
    with pytest.raises(InputError, match="such as 'a', have no request"):
        load(OUTPUT, json_file(*made.openai_requests()[:-1]))


def test_lm_eval_runs_are_matched_by_their_time(load):
    samples = [
        json_file(*made.lm_eval_samples(), name=f"samples_t_{STAMP.format(day)}.jsonl")
        for day in "12"
    ]
    results = [
        json_file(made.lm_eval_results(day), name=f"results_{STAMP.format(day)}.json")
        for day in "21"
    ]
    assert load(*samples, *results).policies == ("1", "2")
