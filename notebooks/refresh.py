"""Execute the notebooks in place, and retake the picture of the explorer: `python notebooks/refresh.py`.

An interactive graph is stored as a screenshot, since GitHub runs no scripts and each holds most of a megabyte of them.
It needs the dev extra, and Chromium on PATH.
"""

import base64
import shutil
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from playwright.sync_api import sync_playwright

from hgmem import Memory, sample

HERE = Path(__file__).resolve().parent
EXPLORER_PICTURE = HERE.parent / "docs" / "images" / "explorer.png"


def execute(path, folder):
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, record_timing=False, resources={"metadata": {"path": folder}}).execute()
    notebook.metadata.language_info = {"name": "python"}
    return notebook


def photograph_graphs(notebook, browser):
    page = browser.new_page(viewport={"width": 1000, "height": 620})
    for output in (output for cell in notebook.cells for output in cell.get("outputs", ())):
        if output.get("data", {}).get("text/html", "").startswith("<iframe"):
            page.set_content(output.data.pop("text/html"))
            page.frames[1].wait_for_selector("canvas")
            page.wait_for_timeout(500)
            output.data["image/png"] = base64.b64encode(page.locator("iframe").screenshot()).decode()


def photograph_explorer(folder, browser):
    with Memory(Path(folder, "explorer.hgmem")) as memory:
        memory.ingest(sample.PATH, "tessa")
        memory.export(Path(folder, "explorer.html"), "tessa")
    page = browser.new_page(viewport={"width": 1300, "height": 720}, device_scale_factor=1.5)
    page.goto(Path(folder, "explorer.html").as_uri() + "#view=graph")
    for name in ("Priya", "Ines"):
        page.locator("aside li").get_by_text(name, exact=True).first.click()
    page.mouse.move(0, 0)
    page.wait_for_timeout(500)
    page.screenshot(path=EXPLORER_PICTURE)


def main():
    with tempfile.TemporaryDirectory() as folder:
        notebooks = {path: execute(path, folder) for path in sorted(HERE.glob("*.ipynb"))}
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            for path, notebook in notebooks.items():
                photograph_graphs(notebook, browser)
                nbformat.write(notebook, path)
            photograph_explorer(folder, browser)


if __name__ == "__main__":
    main()
