"""The time to write the HTML report of a large made-up run, and to open it in Chromium.

Usage: python benchmarks/page.py [--episodes N] [--keep DIR]
"""

import argparse
import shutil
import sys
import tempfile
import time
from pathlib import Path

from big_report import make_run, measure
from playwright.sync_api import Browser, sync_playwright

from askfirst.core.storage.run_folder import RunFolder

OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def visit(browser: Browser, file: Path) -> dict[str, tuple[float, float]]:
    """Each step's time until its result is painted, and the CPU time of the page's process."""
    page = browser.new_page(offline=True)
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable")

    def busy() -> float:
        metrics = tools.send("Performance.getMetrics")["metrics"]
        return next(each["value"] for each in metrics if each["name"] == "ProcessTime")

    steps = {
        "open": lambda: page.goto(file.as_uri()),
        "list the episodes": lambda: page.click("[data-view=episodes]"),
        "sort them": lambda: page.select_option("[name=order]", "low"),
    }
    seconds = {}
    for name, step in steps.items():
        before, start = busy(), time.perf_counter()
        step()
        page.evaluate(PAINTED)
        seconds[name] = time.perf_counter() - start, busy() - before
    page.close()
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=10_000)
    parser.add_argument("--keep", type=Path, help="make the run here, or use the one that is")
    options = parser.parse_args()
    chromium = shutil.which("chromium") or sys.exit("This needs chromium on the PATH.")
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        run, file = options.keep or Path(scratch, "run"), Path(scratch, "report.html")
        if not RunFolder(run).exists:
            make_run(run, options.episodes)
        episodes = sum(1 for _ in RunFolder(run).summaries())  # Leaves the index that a run does.
        print("| report | time | CPU | memory |\n|---|---:|---:|---:|")
        measure("without `--html`", run)
        measure("with `--html`", run, "--html", file)
        print(f"\n{episodes:,} episodes, {file.stat().st_size / 2**20:.1f} MB. Three visits:")
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        visits = [visit(browser, file) for _ in range(3)]
        for step in visits[0]:
            print(f"{step}:", ", ".join("{:.1f} s ({:.1f} s CPU)".format(*v[step]) for v in visits))
        browser.close()


if __name__ == "__main__":
    main()
