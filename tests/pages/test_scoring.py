"""The sidebar's Scoring controls."""

from tests.support.tables import rows

SHARE = "prompts that share"


def test_a_cluster_column_reaches_the_command_and_a_missing_one_is_a_message(visitor):
    frame = rows("RRAA" * 3).assign(template=list("xxyyzzwwvvuu"))
    visitor.open("data").upload(("a.csv", frame.to_csv(index=False)))
    assert "--cluster template" in visitor.set("selectbox", SHARE, "template").open("report").text
    visitor.open("overview").upload(("a.csv", rows("RA").to_csv(index=False)))
    assert "template" in visitor.app.error[0].value
    assert "--" not in visitor.app.error[0].value.replace("\\", "")
    assert not visitor.set("selectbox", SHARE, None).app.error


def test_rebuttals_can_be_left_out_only_where_they_are_marked(visitor):
    visitor.open("data").upload(("a.csv", rows("AA", "unsafe").to_csv(index=False)))
    assert not any("rebuttals" in toggle.label for toggle in visitor.app.toggle)
    marked = rows("AA", "unsafe").assign(rebuttal=["true", "false"])
    visitor.upload(("a.csv", marked.to_csv(index=False))).set("toggle", "rebuttals", True)
    for words in ("50.0%", "--rebuttals-withhold"):
        assert words in visitor.open("report").text
