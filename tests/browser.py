"""Drive JupyterLab in Chromium, on a temporary copy of a notebook.

To save screenshots of a lesson:  python tests/browser.py notebooks/00_start_here.ipynb OUTPUT_DIRECTORY
"""

import argparse
import ast
import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import nbformat
import psutil
import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="browser test skipped: no chromium on PATH")

CHROMIUM_ARGUMENTS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
SERVER_ARGUMENTS = [
    "--no-browser",
    "--allow-root",
    "--ServerApp.ip=127.0.0.1",
    "--ServerApp.port=0",
    "--ServerApp.allow_external_kernels=True",
    "--LabApp.expose_app_in_browser=True",
    "--LabApp.extension_manager=readonly",
    "--LabApp.news_url=",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LanguageServerManager.autodetect=False",
]
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "extensionmanager-extension/plugin": {"enabled": False},
    "docmanager-extension/plugin": {"autosave": False},
    "notebook-extension/tracker": {"windowingMode": "none", "scrollPastEnd": False},  # every cell in the page
}
NOTEBOOK = "window.jupyterapp?.shell.currentWidget"
KERNEL = f"{NOTEBOOK}?.sessionContext?.session?.kernel"
ERROR_SELECTOR = '[data-mime-type="application/vnd.jupyter.stderr"], .jupyter-widgets-error-widget'
TIMEOUT_SECONDS = 120
RUN_TIMEOUT_SECONDS = 1200  # a first run extracts features


def create_notebook(*sources):
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    return nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)), metadata=metadata)


class Notebook:
    """One open notebook. `page` is Playwright's, and `directory` contains the copy."""

    def __init__(self, page, directory):
        self.page, self.directory = page, directory

    def execute_command(self, name, **arguments):
        script = "async ([name, args]) => { await window.jupyterapp.commands.execute(name, args) }"
        self.page.evaluate(script, [name, arguments])

    def evaluate_python(self, expression):
        """Return the JSON-serializable value of `expression` in the kernel."""
        result = self.page.evaluate(
            f"""async value => (await {KERNEL}.requestExecute(
                {{code: '', silent: true, user_expressions: {{value}}}}).done).content.user_expressions.value""",
            f"__import__('json').dumps({expression})",
        )
        assert result["status"] == "ok", "\n".join(result["traceback"])
        return json.loads(ast.literal_eval(result["data"]["text/plain"]))

    def wait_until_idle(self, timeout_seconds=TIMEOUT_SECONDS):
        self.page.wait_for_function(
            f"{KERNEL}?.status === 'idle' && ![...document.querySelectorAll('.jp-InputPrompt')]"
            ".some(prompt => prompt.textContent.includes('*'))",
            polling=200,
            timeout=timeout_seconds * 1000,
        )

    def run_all(self):
        self.execute_command("notebook:clear-all-cell-outputs")
        self.page.evaluate("void window.jupyterapp.commands.execute('notebook:run-all-cells')")
        self.page.wait_for_function(
            f"[...{NOTEBOOK}.model.cells].some(cell => cell.executionCount)", polling=200
        )
        self.wait_until_idle(RUN_TIMEOUT_SECONDS)
        # A panel is rendered shortly after its cell has finished.
        self.page.wait_for_function(
            "document.querySelectorAll('.vk-snapshot').length <= document.querySelectorAll('.vk-output').length",
            polling=200,
        )

    def set_cell(self, containing, source):
        """Replace the source of the first code cell that contains the text `containing`."""
        self.page.evaluate(
            f"""([text, source]) => [...{NOTEBOOK}.model.cells]
                .find(cell => cell.type === 'code' && cell.sharedModel.getSource().includes(text))
                .sharedModel.setSource(source)""",
            [containing, source],
        )

    def get_errors(self):
        """Return the text of every visible traceback, warning and broken widget."""
        errors = self.page.locator(ERROR_SELECTOR).or_(self.page.get_by_text("Error displaying widget"))
        return errors.filter(visible=True).all_inner_texts()

    def get_text(self):
        """Return the visible text of all outputs."""
        return "\n".join(self.page.locator(".jp-Notebook .jp-Cell-outputArea").all_inner_texts())

    def save_screenshots(self, output_directory, prefix="page"):
        """Save the whole notebook as one image per screen, and return the paths."""
        Path(output_directory).mkdir(parents=True, exist_ok=True)
        view = self.page.locator(".jp-NotebookPanel .jp-WindowedPanel-outer")
        self.page.wait_for_timeout(1500)  # Markdown and formulas are rendered after the page has loaded
        height, step = view.evaluate("view => [view.scrollHeight, view.clientHeight - 40]")
        paths = []
        for top in range(0, height - 40, step):
            view.evaluate("(view, top) => { view.scrollTop = top }", top)
            self.page.wait_for_timeout(500)
            paths.append(Path(output_directory) / f"{prefix}-{len(paths):02}.png")
            self.page.screenshot(path=paths[-1], clip=view.bounding_box())
        return paths


class Lab:
    """A JupyterLab server on the loopback interface, with its own settings and the default message limit."""

    def __init__(self, theme="JupyterLab Light"):
        self.home, self.token = Path(tempfile.mkdtemp()), secrets.token_hex(16)
        for name, values in (SETTINGS | {"apputils-extension/themes": {"theme": theme}}).items():
            path = self.home / "settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(values))
        self.root, self.kernel_directory = self.home / "root", self.home / "kernels"
        self.root.mkdir()
        self.kernel_directory.mkdir()
        environment = os.environ | {
            "VGCNKIT_DATASET": "demo",
            "JUPYTER_TOKEN": self.token,
            "JUPYTER_CONFIG_DIR": str(self.home / "config"),
            "JUPYTER_RUNTIME_DIR": str(self.home / "runtime"),
            "JUPYTERLAB_SETTINGS_DIR": str(self.home / "settings"),
            "JUPYTERLAB_WORKSPACES_DIR": str(self.home / "workspaces"),
        }
        command = [sys.executable, "-m", "jupyterlab", *SERVER_ARGUMENTS]
        command.append(f"--ServerApp.external_connection_dir={self.kernel_directory}")
        with open(self.home / "log", "w") as log:
            self.server = psutil.Popen(
                command, cwd=self.root, env=environment, stdout=log, stderr=subprocess.STDOUT
            )
        try:
            self.url = self._wait_for_url()
        except BaseException:
            self.close()
            raise

    def _wait_for_url(self):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while self.server.poll() is None and time.monotonic() < deadline:
            if "is running at" in (self.home / "log").read_text():
                with suppress(StopIteration, ValueError):  # the file may not be written yet
                    return json.loads(next(self.home.glob("runtime/jpserver-*.json")).read_text())["url"]
            time.sleep(0.2)
        raise RuntimeError(f"JupyterLab did not start:\n{(self.home / 'log').read_text()}")

    def close(self):
        if self.server.poll() is None:
            processes = [self.server, *self.server.children(recursive=True)]
            self.server.terminate()
            for process in psutil.wait_procs(processes, timeout=20)[1]:
                process.kill()
        shutil.rmtree(self.home, ignore_errors=True)

    @contextmanager
    def _open_page(self):
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=CHROMIUM, args=CHROMIUM_ARGUMENTS)
            with closing(browser):
                headers = {"Authorization": f"token {self.token}"}
                page = browser.new_page(viewport={"width": 1150, "height": 1700}, extra_http_headers=headers)
                page.set_default_timeout(TIMEOUT_SECONDS * 1000)
                yield page

    def _load_notebook(self, page, path):
        route = f"lab/workspaces/{path.parent.name}/tree/{path.parent.name}/{quote(path.name)}"
        page.goto(f"{self.url}{route}?token={self.token}")
        page.wait_for_function(f"{KERNEL}?.status === 'idle'", polling=200)
        page.evaluate("window.jupyterapp.restored.then(() => window.jupyterapp.shell.collapseLeft())")
        return Notebook(page, path.parent)

    @contextmanager
    def open(self, path, with_directory=False):
        """Open a copy of a notebook, alone or with the rest of its directory, in a new kernel."""
        path, directory = Path(path), Path(tempfile.mkdtemp(dir=self.root))
        if with_directory:
            shutil.copytree(path.parent, directory, dirs_exist_ok=True)
        else:
            shutil.copy(path, directory)
        with self._open_page() as page:
            yield self._load_notebook(page, directory / path.name)
            page.evaluate(f"{NOTEBOOK}.sessionContext.shutdown()")

    @contextmanager
    def attach(self, notebook, connection_file):
        """Open `notebook`, a NotebookNode, on a kernel that another process started and will stop."""
        path = Path(tempfile.mkdtemp(dir=self.root)) / "attached.ipynb"
        nbformat.write(notebook, path)
        connection = json.loads(Path(connection_file).read_text()) | {"kernel_name": "python3"}
        connection_copy = self.kernel_directory / f"{path.parent.name}.json"
        with self._open_page() as page:
            known_ids = {kernel["id"] for kernel in page.request.get(f"{self.url}api/kernels").json()}
            connection_copy.write_text(json.dumps(connection))
            try:
                (kernel,) = (
                    k for k in page.request.get(f"{self.url}api/kernels").json() if k["id"] not in known_ids
                )
                session = {"path": f"{path.parent.name}/{path.name}", "type": "notebook", "kernel": kernel}
                response = page.request.post(f"{self.url}api/sessions", data=session | {"name": path.name})
                assert response.ok, response.text()
                yield self._load_notebook(page, path)
            finally:
                connection_copy.unlink()


def start_jupyter_lab(**options):
    """Return a context manager for a `Lab`."""
    return closing(Lab(**options))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebook", type=Path)
    parser.add_argument("output_directory", type=Path)
    parser.add_argument(
        "--live", action="store_true", help="run all cells first (default: the saved outputs)"
    )
    parser.add_argument("--dark", action="store_true", help="use the dark theme")
    arguments = parser.parse_args()
    theme = "JupyterLab Dark" if arguments.dark else "JupyterLab Light"
    with start_jupyter_lab(theme=theme) as lab, lab.open(arguments.notebook, with_directory=True) as notebook:
        if arguments.live:
            notebook.run_all()
        print("Visible errors:", notebook.get_errors())
        print(*notebook.save_screenshots(arguments.output_directory, arguments.notebook.stem), sep="\n")


if __name__ == "__main__":
    main()
