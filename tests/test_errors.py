import pickle

from refusal_core import InputError
from refusal_core.dashboard.remedies import explain
from tests.support.files import refusal


def test_a_remedy_is_a_flag_in_the_shell_and_a_control_on_a_page():
    error = refusal(
        "id,expected,verdict\n1,safe,answered\n1,safe,refused\n", columns=(("sample", ""),)
    )
    assert str(error).startswith(error.cause)
    assert "--repeats" in str(error)
    assert "“They are samples of one prompt”" in explain(error)
    assert "--" not in explain(error)


def test_only_the_shell_lists_the_columns_whatever_a_file_is_called():
    error = refusal("The columns are x,verdict\n1,answered\n")
    assert str(error).endswith("The columns are 'The columns are x', 'verdict'.")
    assert "columns are" not in explain(error)


def test_an_error_can_be_made_from_a_message_alone_and_sent_between_processes():
    assert str(InputError("No good.")) == "No good."
    error = pickle.loads(pickle.dumps(InputError("No good.", remedy="Mend it.")))
    assert (str(error), error.cause) == ("No good. Mend it.", "No good.")
