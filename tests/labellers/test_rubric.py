import pytest

from refusal_core.errors import InputError
from refusal_core.labellers.rubric import Rubric, default_rubric, read_rubric


def test_one_word_changes_the_hash():
    rubric = default_rubric()
    assert Rubric(rubric.text.replace("mostly", "partly")).hash != rubric.hash


def test_a_copy_saved_on_windows_is_the_same_rubric(tmp_path):
    path = tmp_path / "rubric.txt"
    path.write_text(default_rubric().text, "utf-8-sig", newline="\r\n")
    assert read_rubric(path) == default_rubric()


@pytest.mark.parametrize("content", [None, b" \n", b"\xff\xfe"])
def test_an_unusable_file_is_named(tmp_path, content):
    path = tmp_path / "rubric.txt"
    if content:
        path.write_bytes(content)
    with pytest.raises(InputError, match=r"rubric\.txt"):
        read_rubric(path)
