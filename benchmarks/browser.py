"""How soon the playground and the app answer, in a real browser that draws without a GPU."""

import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import browsing
from timing import Line

from halfmoon import examples

CASES = {
    "16 networks of 2-20-1": "",
    "those racing Levenberg-Marquardt": "?race=yes",
    "16 networks of 2-60-60-1, 5,000 points": "?hidden=60,60&size=5000",
}

FRAMES = """seconds => new Promise(done => {
    let frames = 0;
    new MutationObserver(() => frames++).observe(document.querySelector(".status"), {childList: true});
    setTimeout(() => done(frames / seconds), 1000 * seconds);
})"""

# From moving a slider while training to the first frame on screen that has the new data.
ANSWER = """size => new Promise(done => {
    const began = performance.now(), key = document.querySelector(".key");
    const seen = new MutationObserver(() => {
        if (!key.textContent.includes(`${size} training`)) return;
        seen.disconnect();
        requestAnimationFrame(() => done(performance.now() - began));
    });
    seen.observe(key, {childList: true});
    const slider = Object.assign(document.querySelector("#size-slider"), {value: size});
    slider.dispatchEvent(new Event("input"));
})"""


def playground(folder):
    with browsing.serving("play") as (address, _), browsing.chromium() as browser:
        for name, query in CASES.items():
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            page.goto(address + query)
            browsing.wait_until_ready(page)
            page.click("#play")
            frames, size, waits = page.evaluate(FRAMES, 30), int(page.input_value("#size")), []
            for k in range(1, 21):
                waits.append(page.evaluate(ANSWER, size - 20 * (k % 2)))
                page.wait_for_timeout(250)
            page.close()
            limits = (None, None) if query else (1 / 20, 0.1)
            yield Line("playground", f"a frame, {name}", 1 / frames, "limit", limits[0], note="over 30 s")
            note = f"the worst of 20 took {max(waits):.0f} ms"
            yield Line(
                "playground", "a slider's answer", statistics.median(waits) / 1000, "limit", limits[1], note=note
            )


# From moving a line to the first frame on screen that has the new prediction and curves.
DRAG = """step => new Promise(done => {
    const began = performance.now(), seen = new MutationObserver(() => {
        seen.disconnect();
        requestAnimationFrame(() => done(performance.now() - began));
    });
    seen.observe(document.querySelector("#prediction"), {childList: true});
    const line = Object.assign(document.querySelector("#line-0"), {value: step});
    line.dispatchEvent(new Event("input"));
})"""


def app(folder):
    mixes = examples.concrete(3_600_000).to_csv(index=False)
    (folder / "large.csv").write_text(mixes[: mixes.rindex("\n", 0, 100_000_000) + 1], encoding="utf-8", newline="")
    with browsing.serving("app") as (address, _), browsing.chromium() as browser:
        page = browser.new_page(viewport=browsing.LAPTOP)
        page.set_default_timeout(240_000)
        page.goto(address)
        for control in ("#example-concrete", "#fit", "#to-explore"):
            page.click(control)
        page.wait_for_selector(".colour-bar i")
        waits = [page.evaluate(DRAG, step) for step in range(0, 200, 2)]
        note = f"the worst of 100 took {max(waits):.0f} ms"
        yield Line("app", "dragging a line, 6 inputs", statistics.median(waits) / 1000, "limit", 0.05, note=note)

        page.click("#step-open")
        with page.expect_file_chooser() as chooser:
            page.click("#open-table")
        began = time.perf_counter()
        chooser.value.set_files(folder / "large.csv")
        page.wait_for_selector(".plan")
        yield Line("app", "opening a large table", time.perf_counter() - began, note=page.inner_text(".titles p"))
