"""Execute one notebook with papermill, in a reusable kernel of this Python."""

import ast
import json
import logging
import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from papermill.clientwrap import PapermillNotebookClient
from papermill.engines import Engine, papermill_engines

from vgcnkit._runs.plan import Notebook

type ProgressCallback = Callable[[str, bool], None]  # (text, is_heading)

_DEFAULT_ENVIRONMENT = {
    # The thread count changes rounding, and so what a network learns. Kernels therefore keep the count that
    # plain papermill would have, and share the cores by letting idle threads sleep instead of spin.
    "OMP_WAIT_POLICY": "PASSIVE",
    "OPENBLAS_THREAD_TIMEOUT": "4",
    "KMP_BLOCKTIME": "0",
    "VGCNKIT_PROGRESS": "1",  # _Client relays the progress bars
}
_MAX_KERNEL_USES = 25  # TensorFlow does not release all of a model's memory
_SOURCES_MODULE = "__import__('importlib').import_module('vgcnkit._runs.sources')"

# Starting a kernel and importing TensorFlow takes longer than most points, so kernels are reused.
_idle_kernels: list[tuple[KernelManager, str, int]] = []  # (kernel, Job.reuse_key, use count)
# The plan has checked every name, including options that the parameters cell does not list.
logging.getLogger("papermill").addFilter(lambda record: "Passed unknown parameter" not in record.getMessage())
_logger = logging.Logger(__name__, logging.CRITICAL)  # `execute_notebook` reports failures itself


def _get_thread_variables() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.endswith("_THREADS")}


@dataclass(frozen=True)
class Job:
    notebook: Notebook
    parameters: dict[str, Any]  # what papermill injects
    output_directory: Path  # as the user wrote it, relative to `caller_directory`
    timeout: int  # seconds that one cell may take
    description: dict[str, Any] = field(default_factory=dict)  # for run.json
    reuse_key: str = ""  # jobs with one non-empty key may share a kernel
    # These two are taken in the caller's process, since a Dask worker has its own.
    caller_directory: Path = field(default_factory=Path.cwd)
    thread_variables: dict[str, str] = field(default_factory=_get_thread_variables)

    @property
    def output_path(self) -> Path:
        return self.caller_directory / self.output_directory


class _Client(PapermillNotebookClient):
    """Passes each Markdown heading and each progress bar to `on_progress`."""

    on_progress: ProgressCallback

    def execute_cell(self, cell: Any, index: int) -> Any:  # type: ignore[override]
        if cell.cell_type == "markdown" and cell.source.startswith("#"):
            self.on_progress(cell.source.splitlines()[0].lstrip("# "), True)
        try:
            return super().execute_cell(cell, index)
        except (CellTimeoutError, DeadKernelError) as error:
            cause = "the kernel died, perhaps for lack of memory: try fewer --workers or a smaller model."
            if isinstance(error, CellTimeoutError):
                cause = f"it timed out after {self.timeout} s: raise --timeout if it needs longer."
            self.nb_man.cell_exception(cell, cell_index=index)
            raise papermill.PapermillExecutionError(
                index, self.code_cells_executed, cell.source, "KitError", cause, []
            ) from None

    def process_message(self, msg: dict, cell: Any, cell_index: int) -> Any:
        progress = (msg["content"].get("metadata") or {}).get("vgcnkit_progress")
        if progress is None:
            return super().process_message(msg, cell, cell_index)
        return self.on_progress(progress, False)

    def output(self, outs: list, msg: dict, display_id: Any, cell_index: int) -> Any:
        # A widget does not work without its kernel, and its stored state can break a static page.
        is_widget = "application/vnd.jupyter.widget-view+json" in msg["content"].get("data", {})
        return None if is_widget else super().output(outs, msg, display_id, cell_index)


class _ReusedKernelEngine(Engine):
    """papermill's engine, on a kernel that outlives the notebook. Updates `state` from the kernel."""

    @classmethod
    def execute_managed_notebook(cls, nb_man: Any, kernel_name: str, **options: Any) -> None:
        job = options["job"]
        client: Any = _Client(nb_man, options["kernel"], timeout=job.timeout, log=_logger)
        client.on_progress, client.startup_timeout, client.iopub_timeout = options["on_progress"], 300, 60
        client.store_widget_state = False
        search_path = list(map(str, job.notebook.search_path))
        setup = f"get_ipython().reset(new_session=True); {_SOURCES_MODULE}.prepare_kernel({search_path!r})"
        client.on_notebook_start = lambda notebook: client.kc.execute(setup, silent=True)
        try:
            client.execute()
            query = {"state": f"{_SOURCES_MODULE}.get_kernel_state()"}
            reply = client.wait_for_reply(client.kc.execute("", silent=True, user_expressions=query))
            if reply["content"]["status"] == "ok":  # after a failed cell, the kernel may abort the request
                text = reply["content"]["user_expressions"]["state"]["data"]["text/plain"]
                options["state"].update(json.loads(ast.literal_eval(text)))
        finally:
            if client.kc:
                client.kc.stop_channels()


papermill_engines.register("vgcnkit", _ReusedKernelEngine)


def _acquire_kernel(job: Job) -> tuple[KernelManager, int]:
    """Return an idle kernel that `job` may reuse, or a new one, and its use count."""
    try:
        kernel, reuse_key, use_count = _idle_kernels.pop()
    except IndexError:
        pass
    else:
        if reuse_key == job.reuse_key and use_count < _MAX_KERNEL_USES and kernel.is_alive():
            return kernel, use_count
        kernel.shutdown_kernel(now=True)
    kernel = KernelManager(
        kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),  # with no kernelspecs, python3 is this Python
        client_class="jupyter_client.asynchronous.AsyncKernelClient",
        cache_ports=True,
        log=_logger,
    )
    inherited = {name: value for name, value in os.environ.items() if not name.endswith("_THREADS")}
    kernel.start_kernel(
        extra_arguments=["--HistoryManager.enabled=False"],
        cwd=str(job.notebook.path.parent),
        env=_DEFAULT_ENVIRONMENT | inherited | job.thread_variables | {"VGCNKIT_DATASET": "demo"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    return kernel, 0


def close_kernels() -> None:
    while _idle_kernels:
        _idle_kernels.pop()[0].shutdown_kernel(now=True)


def execute_notebook(job: Job, on_progress: ProgressCallback = lambda text, is_heading: None) -> dict:
    """Execute the notebook into `job.output_directory`.

    Returns `error`: "", or a message that names the failed cell. A success also has `devices` and `sources`.
    """
    kernel, use_count = _acquire_kernel(job)
    name, is_reusable, state = job.notebook.path.name, False, {"error": ""}
    try:
        papermill.execute_notebook(
            # papermill formats {names} in a path
            *(
                str(p).replace("{", "{{").replace("}", "}}")
                for p in (job.notebook.path, job.output_path / name)
            ),
            parameters=job.parameters,
            engine_name="vgcnkit",
            kernel_name="python3",
            language="python",
            progress_bar=False,
            kernel=kernel,
            job=job,
            on_progress=on_progress,
            state=state,
        )
        is_reusable = bool(job.reuse_key)
        return state
    except papermill.PapermillExecutionError as error:
        cause = error.evalue if error.ename == "KitError" else f"{error.ename}: {error.evalue}"
        return {"error": f"{job.output_directory / name} stopped at cell In [{error.exec_count}]: {cause}"}
    finally:
        if is_reusable:
            _idle_kernels.append((kernel, job.reuse_key, use_count + 1))
        else:
            kernel.shutdown_kernel(now=True)
