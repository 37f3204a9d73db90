import re

from playwright.sync_api import expect

from basestation.cli import main
from tests.basestation.web.page.gestures import (
    POT,
    click,
    downloaded,
    downloaded_rows,
    field,
    open_camera,
    unfold,
)


def add_label(page, name):
    field(page, "New label").fill(name)
    click(page, "Add label")


def test_a_new_seasons_labels_leave_the_old_rows_alone_and_a_refused_one_is_given_up(page):
    open_camera(page)
    unfold(page, "Labels")
    add_label(page, "date")
    field(page, f"date of {POT}").fill("early")
    click(page, "Save labels")
    expect(page.get_by_role("alert")).to_contain_text("a column of that name")
    field(page, f"date of {POT}").fill("")
    add_label(page, "water")
    field(page, f"water of {POT}").fill("dry")
    page.get_by_label("The labels hold").select_option("date")
    field(page, "First day").fill("2026-06-03")
    click(page, "Save labels")
    expect(page.get_by_text("The labels are saved")).to_be_visible()
    days = [row for row in downloaded_rows(page, "Daily CSV") if row["region"] == POT]
    assert [row["water"] for row in days] == ["", "", "dry", "dry"]


def test_labels_are_loaded_and_treatments_compared_as_the_command_does(page, station, tmp_path):
    page.goto("#/trial")
    for rows, outcome in (
        ("bed;p-9;dry", "no region named 'p-9'"),
        (f"bed;{POT};dry\nwide;left;dry\nwide;strip;wet", "3 rows"),
    ):
        text = f"Node;Region;water\n{rows}\n".encode("utf-8-sig")
        sheet = {"name": "labels.csv", "mimeType": "text/csv", "buffer": text}
        page.get_by_label("Load labels from a CSV").set_input_files(sheet)
        expect(page.locator("main .outcome")).to_contain_text(outcome)
    page.get_by_label("Compare by").select_option("water")
    page.reload()
    expect(page.locator("table").first).to_contain_text(re.compile(r"Daydrywet.*± .* n = 2"))
    expect(page.locator("tr", has_text="wide left")).to_contain_text(
        re.compile(r"dryJun 1\s–\s9, 2026(Jun \d.*){3}\d on Jun \d")
    )
    options = ["--data", station.data, "--by", "water", "--excel", "--out", tmp_path]
    assert main(["trial", *map(str, options)]) == 0
    assert downloaded(page, "Means CSV")[1] == (tmp_path / "means.csv").read_bytes()
    assert downloaded(page, "Figure SVG")[1] == (tmp_path / "figure.svg").read_bytes()
    expect(page.locator("table").first).not_to_contain_text("estimated")
    page.get_by_role("combobox", name="Figure").select_option("rcc_mean")
    expect(page.locator("table").first).to_contain_text("n = 1, estimated")
