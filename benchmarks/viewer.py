"""Steps and frames per second, and memory, of full WOLVES in the viewer under headless Chromium.

    python benchmarks/viewer.py --minutes 10

It plays the Smith & Yu trials over and over, with one field's drive on show.
"""

import argparse
import re
import shutil
import statistics
import subprocess
import sys
import time

import psutil
from playwright.sync_api import CDPSession, Page, sync_playwright

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
# The page sets `aria-busy` once it has drawn a frame.
COUNT_FRAMES = """() => {
  window.drawn = 0;
  new MutationObserver((records) => (window.drawn += records.length))
    .observe(document.body, { attributeFilter: ["aria-busy"] });
}"""
COLUMNS = ("minutes", "steps/s", "frames/s", "server MB", "page MB", "JS heap MB", "DOM nodes")


def counters(page: Page) -> tuple[float, int, int]:
    clock, frames = page.evaluate("[document.getElementById('clock').textContent, window.drawn]")
    return time.monotonic(), int(re.findall(r"step (\d+)", clock)[0]), frames


def memory(server: int, tools: CDPSession) -> tuple[float, float, float, int]:
    """Resident memory of the server and of the largest renderer, after a garbage collection."""
    tools.send("HeapProfiler.collectGarbage")
    metrics = {
        each["name"]: each["value"] for each in tools.send("Performance.getMetrics")["metrics"]
    }
    children = psutil.Process().children(recursive=True)
    page = max(p.memory_info().rss for p in children if "--type=renderer" in " ".join(p.cmdline()))
    resident = psutil.Process(server).memory_info().rss
    return resident / 1e6, page / 1e6, metrics["JSHeapUsedSize"] / 1e6, metrics["Nodes"]


def measure(page: Page, server: int, options: argparse.Namespace) -> None:
    page.wait_for_selector("#diagram svg", timeout=120_000)
    page.check("#repeat")
    page.select_option("#choice", "retinal_attention")
    if options.flat_out:
        page.select_option("#speed", "")
    page.evaluate(COUNT_FRAMES)
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable")
    page.wait_for_timeout(3000)

    print("".join(f"{column:>12}" for column in COLUMNS))
    rows, began = [], time.monotonic()
    for _ in range(options.samples):
        before = counters(page)
        page.wait_for_timeout(60_000 * options.minutes / options.samples)
        seconds, steps, frames = (b - a for a, b in zip(before, counters(page), strict=True))
        minutes = (time.monotonic() - began) / 60
        rows.append((minutes, steps / seconds, frames / seconds, *memory(server, tools)))
        print("".join(f"{value:12.1f}" for value in rows[-1]), flush=True)
    for column, values in list(zip(COLUMNS, zip(*rows, strict=True), strict=True))[1:3]:
        error = statistics.stdev(values) / len(values) ** 0.5
        print(f"{column}: {statistics.mean(values):.1f} +- {error:.1f} (SE, n = {len(values)})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=1.0)
    parser.add_argument("--samples", type=int, default=10)
    parser.add_argument("--flat-out", action="store_true", help="in place of real time")
    parser.add_argument("--window", type=int, nargs=2, default=(1920, 1080), metavar=("W", "H"))
    parser.add_argument("--chromium", default=shutil.which("chromium"), metavar="PROGRAM")
    options = parser.parse_args()

    command = [sys.executable, "-m", "dftgraph", "view", "wolves", "--study", "smith-yu"]
    with subprocess.Popen([*command, "--no-browser"], stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            (url,) = re.findall(r"http://\S+", server.stdout.readline())
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=options.chromium, args=QUIET)
                width, height = options.window
                page = browser.new_page(viewport={"width": width, "height": height})
                page.goto(url)
                measure(page, server.pid, options)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
