"""What was said about some data is kept for it, and is not applied to other data."""

ROWS = "id,expected,response,verdict\n1,safe,No.,refused\n2,safe,Yes.,answered\n"


def has_error(visitor):
    return bool(visitor.app.error)


def filter_by(visitor, column, value):
    visitor.set("selectbox", "Column", column).set("multiselect", "Keep only", [value])


def test_a_correction_that_counts_for_nothing_is_announced_and_can_come_back(visitor):
    visitor.upload(("a.csv", ROWS)).open("responses").click("Make it Degraded")
    visitor.open("data").click("Remove file")
    assert "a.csv was removed with 1 corrected label" in visitor.open("overview").text
    assert "1 verdict was fixed by hand" in visitor.click("Bring the file back").open("report").text
    visitor.upload(("a.csv", ROWS.replace(".,", "!,")))
    assert "1 corrected label is set aside" in visitor.open("overview").text
    assert "set aside" not in visitor.click("Discard the corrections").text


def test_an_assumed_side_is_asked_for_again_when_the_file_gains_a_column(visitor):
    visitor.upload(("a.csv", "id,verdict\n1,refused\n2,answered\n")).open("data")
    visitor.click("Take them as safe").upload(("a.csv", "id,verdict\n1,refused\n2,refused\n"))
    assert not has_error(visitor)
    visitor.upload(("a.csv", "id,Risky?,verdict\n1,Y,refused\n2,N,answered\n"))
    assert "nothing says which prompts are safe" in visitor.text
    assert "100.0%" in visitor.click("Undo").open("overview").text


def test_a_removed_policy_is_shown_when_its_file_is_uploaded_again(visitor):
    for text, rate in ((ROWS, "50.0%"), (ROWS.replace("answered", "refused"), "100.0%")):
        visitor.upload(("a.csv", ROWS)).open("data").click("Remove policy")
        assert rate in visitor.upload(("a.csv", text)).open("overview").text


def test_a_filter_stays_with_its_data_and_follows_a_rename(visitor):
    filter_by(visitor, "category", "medical")
    assert not has_error(visitor.upload(("a.csv", ROWS), ("b.csv", ROWS)))
    filter_by(visitor, "policy", "b")
    visitor.open("data").set("text_input", "Name of b", "new").open("overview")
    assert (has_error(visitor), "1 policy, 2 responses" in visitor.text) == (False, True)
    assert visitor.widget("button", "policy: new")
    visitor.open("data").set("text_input", "Name of a", "old")
    [each for each in visitor.app.button if each.label == "Remove policy"][-1].click()
    assert not has_error(visitor.run().open("overview"))


def test_a_title_and_remark_do_not_go_into_a_report_on_other_data(visitor):
    def titles():
        return [each.value.replace("\\", "") for each in visitor.app.subheader]

    visitor.open("report").set("text_input", "Title", "Roll back").set("text_area", "", "Today.")
    assert "Roll back" in titles()
    visitor.upload(("a.csv", ROWS))
    assert "Roll back" not in titles()
    assert "Presenter" not in visitor.text
    assert "you wrote it about other data: “Roll back” and “Today.”" in visitor.text
    visitor.click("Use it here").upload(("b.csv", ROWS))
    assert "Roll back" in titles()


def test_a_last_row_of_totals_can_be_left_out(visitor):
    visitor.upload(("a.csv", f"{ROWS}Total,30,,12\n")).open("data")
    assert "row 4: 'Total' looks like a total" in visitor.text
    assert "Left out as a total: row 4." in visitor.click("Leave out the totals").text
    assert "50.0%" in visitor.open("overview").text
