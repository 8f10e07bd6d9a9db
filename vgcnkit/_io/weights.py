"""Pretrained weights from the Hugging Face hub, downloaded once."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

from vgcnkit._progress import show_progress
from vgcnkit._validation import KitError


def configure_hub_client() -> None:
    """Silence the client's warnings, and cap its timeout: a very large one raises OverflowError."""
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 300)


@contextmanager
def translate_download_errors(model_name: str) -> Iterator[None]:
    """Configure the client, and raise `KitError` for any failure: HTTP and Xet share no exception class."""
    configure_hub_client()
    try:
        yield
    except Exception as error:
        raise KitError(
            f"Cannot download the weights of {model_name} from huggingface.co ({type(error).__name__}): "
            "check the connection and the free disk space, then run again. They are downloaded once."
        ) from error


def create_download_bar(total: int | None = None, initial: int = 0, **_options: Any) -> Any:
    """Replace the hub's progress bar, a Jupyter widget that would stay in the saved notebook."""
    return show_progress(None, "Downloading", total=total, initial=initial, unit="B", unit_scale=True)


def fetch_model_file(repository: str, filename: str) -> str:
    """Return the local path of a file of a hub repository. A cached file causes no request."""
    path = try_to_load_from_cache(repository, filename)
    if isinstance(path, str):
        return path
    with translate_download_errors(repository):
        return hf_hub_download(repository, filename, tqdm_class=create_download_bar)  # type: ignore[call-overload]
