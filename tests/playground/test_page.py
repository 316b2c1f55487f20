"""The page, driven in a real browser."""

import re
import shlex
import time

import browsing
import numpy as np
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

import halfmoon as hm
from halfmoon.activations import ACTIVATIONS
from halfmoon.cli import main
from halfmoon.playground.settings import MAX_UPLOAD_BYTES

pytestmark = pytest.mark.skipif(not browsing.CHROMIUM, reason="no chromium or google-chrome on the PATH")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with browsing.chromium() as started:
        yield started


@pytest.fixture
def visit(server, browser):
    def open_tab(query=""):
        page = context.new_page()
        page.goto(server[0] + query)
        browsing.wait_until_ready(page)
        return page

    with browsing.strict_context(browser, server[0]) as context:
        yield open_tab


def status(page, side=0):
    return page.locator(".status").nth(side)


def play_until(page, pattern, side=0):
    page.click("#play")
    expect(status(page, side)).to_contain_text(re.compile(pattern))


def upload(page, name, content):
    page.set_input_files("#file", {"name": name, "mimeType": "text/plain", "buffer": content})


def colour_at(page, across, down):
    script = "(c, [x, y]) => [...c.getContext('2d').getImageData(x * c.width, y * c.height, 1, 1).data]"  # fmt: skip
    red, _, blue, _ = page.locator(".large").first.evaluate(script, [across, down])
    return "orange" if red > blue else "blue"


def test_the_moons_are_separated_and_the_model_can_be_taken_home(visit, tmp_path):
    page = visit("?speed=4")
    play_until(page, r"epoch \d\d+ · 100\.0%")
    page.click("#play")
    assert (colour_at(page, 0.5, 0.1), colour_at(page, 0.5, 0.85)) == ("orange", "blue")
    with page.expect_download() as download:
        page.locator(".model").first.click()
    download.value.save_as(tmp_path / "model.halfmoon")
    x, t = hm.double_moon(2000, seed=5)
    assert (hm.load(tmp_path / "model.halfmoon").predict(x) == t).mean() > 0.99

    page.click("#play")
    page.locator(".python").first.click()
    expect(page.locator("#code")).to_be_visible()
    epochs = re.search(r"epochs=(\d+)", page.inner_text("#code pre"))[1]
    page.wait_for_timeout(300)
    assert status(page).inner_text().startswith(f"epoch {epochs} ")


def test_settings_come_back_from_the_url(visit):
    page = visit()
    page.locator("#distance-slider").fill("2")
    page.click("#add-layer")
    assert page.locator("#activation-1 option").all_inner_texts() == list(ACTIVATIONS)
    page.select_option("#activation-1", "relu")
    page.check("#race")
    page.select_option("[id='b.optimizer']", "adam")
    page.uncheck("#race")
    page.check("#race")
    page.locator(".seeds input").nth(5).check()
    page.select_option("#lang", "zh")
    expect(page).to_have_url(re.compile(r"distance=2&hidden=20,4&activation=tanh,relu&race=yes.*adam&seed=5&lang=zh"))
    expect(page.locator(".side h2")).to_have_text(["A · 2-20-4-1, 梯度下降", "B · 2-20-4-1, Adam"])
    before = page.inner_text("main")
    page.reload()
    browsing.wait_until_ready(page)
    assert page.inner_text("main") == before
    assert (page.input_value("#distance"), page.inner_text("#play")) == ("2", "开始")


def test_a_step_shows_the_numbers_of_explain(visit, capsys):
    page = visit("?hidden=3,2&activation=tanh,sigmoid")

    def step():
        before = status(page).inner_text()
        page.keyboard.press("s")
        expect(status(page)).not_to_have_text(before)
        formulas, values = (page.locator(f".worked {tag}").all_inner_texts() for tag in ("dt", "dd"))
        return {formula: re.findall(r"-?\d+\.\d+", text) for formula, text in zip(formulas, values, strict=True)}

    first, command = step(), shlex.split(page.locator(".worked pre").text_content())
    assert main(command[1:]) == 0
    printed = capsys.readouterr().out.partition("Given")[2].partition("Check")[0]
    assert [number for numbers in first.values() for number in numbers] == re.findall(r"-?\d+\.\d+", printed)
    assert "d1 = f'(n1) * (W2' d2)" in first
    second = step()  # begins with the weights that the compiled step left
    for m in (1, 2, 3):
        assert second[f"W{m}"] == first[f"new W{m} = W{m} - rate dF/dW{m}"] != first[f"W{m}"]


def test_a_table_of_five_classes(visit):
    classes = np.arange(200) % 5
    x = np.column_stack([np.cos(classes * 1.26), np.sin(classes * 1.26)]) + np.random.default_rng(0).normal(
        0, 0.1, (200, 2)
    )
    labels = np.array(["<img src=x>", "合格", "c", "d", "e"])[classes]
    table = pd.DataFrame({"ID": range(200), "<b>a": x[:, 0], "noise": np.arange(200) % 7, "b": x[:, 1], "kind": labels})
    page = visit("?speed=4")
    upload(page, "mine.csv", table.to_csv(index=False, sep=";", decimal=",").encode("gbk"))
    expect(page.locator("#first")).to_have_value("<b>a")
    page.select_option("#second", "b")
    expect(page).to_have_url(re.compile("second=b"))
    play_until(page, r"100\.0%")
    expect(page.locator(".key").first).to_contain_text("<img src=x>■c■d■e■合格")

    page.reload()
    expect(page.locator("#message")).to_contain_text("never the file")
    upload(page, "mine.csv", table.to_csv(index=False).encode())
    expect(page.locator("#second")).to_have_value("b")


def test_mishaps_leave_the_page_working(visit):
    page = visit("?hidden=999&optimizer=guess&momentum=0.9")
    message = page.locator("#message")
    expect(message).to_contain_text("hidden (1 … 100), optimizer (sgd, adam, rprop, lm, bayes), momentum")
    upload(page, "photo.csv", bytes(range(256)) * 20)
    expect(message).to_contain_text("photo.csv")
    upload(page, "large.csv", b"1,2,3\n" * (MAX_UPLOAD_BYTES // 6 + 1))
    expect(message).to_contain_text("larger than 10 MB")
    page.select_option("#data", "sine")
    expect(status(page)).to_contain_text("RMSE")
    page.fill("#learning_rate", "1000")
    page.keyboard.press("Enter")
    page.click("#play")
    expect(message).to_contain_text("diverged: 16")
    expect(status(page)).not_to_contain_text("RMSE")
    page.fill("#learning_rate", "0.01")
    page.keyboard.press("Enter")
    expect(message).to_be_empty()
    play_until(page, r"RMSE 0\.0\d")


def test_tabs_are_independent_and_a_closed_one_stops(visit, server):
    busy, idle = visit("?speed=4&hidden=50,50"), visit("?data=xor")
    before = idle.inner_text("main")
    play_until(busy, "epoch [1-9]")
    idle.click("#reset")
    play = busy.inner_text("#play")
    busy.close()
    assert (idle.inner_text("main"), play) == (before, "Pause")

    def works():
        spent = sum(psutil.Process(server[1].pid).cpu_times()[:2])
        time.sleep(0.3)
        return sum(psutil.Process(server[1].pid).cpu_times()[:2]) > spent

    assert not all(works() for _ in range(20))


def test_a_box_keeps_its_last_good_value_and_shows_all_of_it(visit):
    page = visit("?hidden=100,4&learning_rate=0.00005&init=2")
    for box, good in (("#hidden-0", "100"), ("#learning_rate", "0.00005"), ("#init", "2")):
        for typed in ("", "-1", "1e7"):
            page.fill(box, typed)
            page.keyboard.press("Enter")
            expect(page.locator(box)).to_have_value(good)
        expect(page.locator("#message")).to_contain_text(f"stays at {good}")
        assert page.locator(box).evaluate("box => box.scrollWidth <= box.clientWidth")
    assert page.inner_text(".side h2").startswith("2-100-4-1")


def test_a_lesson_and_its_race_stay_in_view(visit):
    page = visit()
    page.click("text=Why the homework fails")
    browsing.wait_until_ready(page)
    expect(page.locator("#lesson")).to_contain_text(re.compile(r"Why the homework fails.*Press Play.*Watch.*Why"))
    page.select_option("#speed", "4")
    places = "all => all.map(one => one.getBoundingClientRect()).map(box => [box.top, box.bottom])"
    before = page.locator(".large, .chart, .curves").evaluate_all(places)
    play_until(page, r"epoch \d\d\d")
    assert page.locator(".large, .chart, .curves").evaluate_all(places) == before
    assert np.max(before) <= browsing.LAPTOP["height"]


def test_a_files_reading_is_its_own(visit):
    page, rows = visit(), range(100, 140)
    upload(page, "first.csv", ("x;y\n" + "".join(f"1,{k};{k}\n" for k in rows)).encode())
    page.click("#reading summary")
    page.select_option("#option-decimal", ",")
    expect(status(page)).to_contain_text("RMSE")
    page.reload()
    expect(page.locator("#message")).to_contain_text("never the file")
    upload(page, "second.csv", ("x,y\n" + "".join(f"{k * k},1.{k}\n" for k in rows)).encode())
    expect(status(page)).to_contain_text(re.compile(r"RMSE 0\.0"))


def test_a_narrow_window_and_the_keyboard(visit):
    page = visit("?race=yes")
    page.set_viewport_size({"width": 340, "height": 700})
    page.keyboard.press("s")
    expect(page.locator(".worked").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    cut = "all => all.filter(one => one.scrollWidth > one.clientWidth || one.scrollHeight > one.clientHeight)"
    assert page.locator(".worked dd").evaluate_all(cut) == []

    page.locator(".diagram").first.focus()
    page.keyboard.press("ArrowRight")
    expect(page.locator(".neuron").first).to_contain_text("b1[2] = ")
    page.locator(".seeds input").first.focus()
    page.keyboard.press("ArrowRight")
    expect(page.locator(".chosen").first).to_have_text("Boundary of seed 1")
    assert page.locator(":focus").bounding_box()["y"] >= page.locator("header").bounding_box()["height"]
    assert browsing.unnamed_controls(page) == []
