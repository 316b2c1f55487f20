"""The playground's frames a second, and how soon a control answers, in a real browser that draws without a GPU."""

import statistics
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import browsing
from timing import Line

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
