"""The app, driven in real browsers."""

import re

import browsing
import pandas as pd
import pytest
from playwright.sync_api import expect

import halfmoon as hm
from halfmoon import examples
from halfmoon.app.session import MAX_UPLOAD_BYTES

expect.set_options(timeout=30_000)

MARKUP = "<img src=x onerror=alert(1)>"
PASTE = """(field, text) => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text", text);
  field.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
}"""
FIRST_FIT_MS = 240_000  # it compiles


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """It must leave its temporary folder empty."""
    scratch = tmp_path_factory.mktemp("scratch")
    with browsing.serving("app", TMPDIR=str(scratch), TEMP=str(scratch)) as (address, _):
        yield address
        assert list(scratch.iterdir()) == []


@pytest.fixture
def page(server):
    if not browsing.CHROMIUM:
        pytest.skip("no chromium or google-chrome on the PATH")
    with browsing.chromium() as browser, browsing.strict_context(browser, server) as context:
        tab = context.new_page()
        tab.goto(f"{server}?lang=en")
        yield tab


def choose(page, button, path):
    with page.expect_file_chooser() as chooser:
        page.click(button)
    chooser.value.set_files(path)


def downloaded(page, button, folder):
    with page.expect_download() as download:
        page.click(button)
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def test_from_a_file_to_a_saved_model_and_back(page, tmp_path):
    table = examples.concrete(80).rename(columns={"slag": MARKUP}).astype(object)
    table.loc[70, "water"] = "18O"
    table.to_csv(tmp_path / "mixes.csv", index=False)
    choose(page, "#open-table", tmp_path / "mixes.csv")
    expect(page.locator("td.asked")).to_contain_text("'18O' is not a number")
    expect(page.locator("td.asked .question")).to_be_in_viewport(ratio=0.98)
    page.get_by_role("button", name="Leave out: water").click()
    expect(page.locator("#role-2")).to_have_value("ignore")
    page.select_option("#option-effort", "quick")
    page.click("#fit")
    expect(page.locator("#model-1")).to_be_visible()
    page.reload()
    expect(page.locator(".tile").first).to_contain_text("RMSE", timeout=FIRST_FIT_MS)
    expect(page.locator("main header")).to_contain_text("Leave out: water · Effort: quick")

    for step in ("data", "results", "explore", "predict", "export"):
        page.click(f"#step-{step}")
        expect(page.locator(f"main.{step}")).to_be_visible()
        assert browsing.unnamed_controls(page) == []
        assert page.locator("main img").count() == 0
        assert page.locator("main").evaluate("main => main.scrollWidth <= main.clientWidth")
    saved = downloaded(page, "#get-model", tmp_path)
    model = hm.load(saved)
    page.click("#step-report")
    expect(page.frame_locator("iframe").locator("body")).to_contain_text(MARKUP, timeout=FIRST_FIT_MS)

    with page.expect_popup() as popup:  # which copies the tab's storage, as duplicating it does
        page.evaluate("window.open(location.href)")
    other = popup.value
    choose(other, "#open-model", saved)
    other.locator("#line-0").press("End")
    row = {name: other.locator(f"#value-{k}").input_value() for k, name in enumerate(model.inputs[:-1])}
    row["curing"] = other.locator("#value-4 option:checked").inner_text()
    assert float(row["cement"]) == table["cement"].max()
    expect(other.locator("#prediction strong")).to_have_text(f"{model.predict(row)[0]:.2f}")
    expect(other.locator("#models a")).to_have_count(1)

    other.check("#hold-0")
    other.fill("#option-where", "plasticiser <= 3")
    other.click("#optimise")
    other.click("#show-0")
    assert float(other.input_value("#value-0")) == table["cement"].max()
    assert float(other.input_value("#value-2")) <= 3

    other.click("#step-predict")
    pasted = table.head(2)[list(table)[::-1]].rename(columns=str.upper).to_csv(sep="\t", index_label="No.")
    other.locator("#typed-0-0").evaluate(PASTE, pasted)
    expect(other.locator("#typed-1-1")).to_have_value(str(table.iloc[1, 1]))
    expect(other.locator(".typed output b").nth(1)).to_contain_text(f"{model.predict(table)[1]:.4g}")
    other.fill("#typed-0-0", "9000")
    other.keyboard.press("Tab")
    other.click("#lang-zh")
    expect(other.locator(".typed .doubt")).to_contain_text("cement")
    choose(other, "#predict-file", tmp_path / "mixes.csv")
    predicted = pd.read_excel(downloaded(other, "#save-xlsx", tmp_path), engine="calamine")
    assert predicted["predicted strength"].tolist() == pytest.approx(model.predict(table))


def test_mishaps_leave_the_page_working(page, tmp_path):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(MAX_UPLOAD_BYTES + 1)
    choose(page, "#open-table", tmp_path / "large.csv")
    expect(page.locator("#alert")).to_contain_text("larger than 100 MB")
    (tmp_path / "photo.halfmoon").write_bytes(bytes(range(256)))
    choose(page, "#open-model", tmp_path / "photo.halfmoon")
    expect(page.locator("#alert")).to_contain_text(re.compile("photo.halfmoon.*not a halfmoon model"))

    page.locator("#example-pumps").press("Enter")
    page.select_option("#option-effort", "thorough")
    page.locator("#fit").press("Enter")
    page.locator("#cancel").press("Enter")
    expect(page.locator("#fit")).to_be_visible()
    expect(page.locator("#models a")).to_have_count(0)


@pytest.mark.skipif(not browsing.FIREFOX, reason="no firefox on the PATH")
def test_classes_in_firefox_in_chinese(server, tmp_path):
    async def work(firefox):
        await firefox.click("#example-pumps")
        await firefox.click("#option-single")
        await firefox.click("#fit")
        assert float((await firefox.text(".tile strong")).rstrip("%")) > 85
        await firefox.click("#step-explore")
        await firefox.text("#prediction strong")
        for place, across in ((2, 0.7), (3, 0.8)):  # more vibration, and more heat
            await firefox.click(f"#line-{place}", across)
        await firefox.until("document.querySelector('#prediction strong').innerText === '轴承磨损'")

    browsing.in_firefox(f"{server}?lang=zh", tmp_path, work)
