"""What the web page weighs, and how soon a like shows its new list, beside the same requests without the page.

    python -m benchmarks.page [--likes 40]

It starts `dualdiv demo` in a temporary folder and drives the Chromium on PATH. The weight is every file of the page,
uncompressed. A like is timed inside the page, from the click until the frame that shows the new list has been drawn.
Cards below the screen follow a frame later. It exits with 1 if the weight or the median is past its limit.
"""

import argparse
import statistics
import sys
from tempfile import TemporaryDirectory

from benchmarks.harness import environment_with, serving
from tests.web.browser import chromium, press, settled

MAX_KILOBYTES = 150
MAX_MILLISECONDS = 100
_READER = "lisa"
_REST_MILLISECONDS = 400

_WEIGH = """() => [...performance.getEntriesByType("navigation"), ...performance.getEntriesByType("resource")]
    .map((entry) => [new URL(entry.name).pathname, entry.decodedBodySize])"""

# A timer that is set in an animation frame fires once that frame has been drawn.
_LIKE = """() => new Promise((done) => {
    const card = document.querySelector(".card");
    const started = performance.now();
    new MutationObserver((_, observer) => {
        if (document.querySelector(".card")?.dataset.item === card.dataset.item) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => done([card.dataset.item, performance.now() - started])));
    }).observe(document.querySelector(".view"), { childList: true });
    card.querySelector("[data-focus$='.like']").click();
})"""

_BARE_REQUESTS = """async ([user, item]) => {
    const started = performance.now();
    await (await fetch(`/v1/users/${user}/preferences/${item}`, { method: "PUT" })).json();
    await (await fetch(`/v1/users/${user}/recommendations`)).json();
    const elapsed = performance.now() - started;
    await fetch(`/v1/users/${user}/preferences/${item}`, { method: "DELETE" });
    return elapsed;
}"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--likes", type=int, default=40, help="how many likes to time")
    likes = parser.parse_args().likes

    shown, bare = [], []
    with (
        TemporaryDirectory() as folder,
        serving(environment_with(DUALDIV_DATA_DIR=folder), demo=True) as (_, port),
        chromium() as browser,
    ):
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.goto(f"http://127.0.0.1:{port}/?user={_READER}")
        settled(page)
        loaded = page.evaluate(_WEIGH)
        for _ in range(likes):
            item, elapsed = page.evaluate(_LIKE)
            shown.append(elapsed)
            press(page, "Undo")
            # The item may not come back, since it has been shown so often.
            settled(page)
            page.wait_for_timeout(_REST_MILLISECONDS)
            page.wait_for_function("() => document.getAnimations().length === 0")
            bare.append(page.evaluate(_BARE_REQUESTS, [_READER, item]))

    files = [size for path, size in loaded if not path.startswith("/v1/")]
    kilobytes, replies = sum(files) / 1000, (sum(size for _, size in loaded) - sum(files)) / 1000
    median, bare_median = statistics.median(shown), statistics.median(bare)
    print(f"The page: {kilobytes:.1f} kB in {len(files)} files (limit {MAX_KILOBYTES}), and {replies:.1f} kB of JSON")
    print(f"A like shows its list: median {median:.1f} ms (limit {MAX_MILLISECONDS}), slowest {max(shown):.1f} ms")
    print(f"A bare write and read: median {bare_median:.1f} ms; the page takes {median / bare_median:.1f}× that")
    sys.exit(kilobytes >= MAX_KILOBYTES or median > MAX_MILLISECONDS)


if __name__ == "__main__":
    main()
