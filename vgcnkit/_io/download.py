"""Download a public data set into the cache, verify it and extract it."""

import hashlib
import shutil
import tarfile
import time
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock
from tqdm import tqdm

from vgcnkit._io.cache import get_cache_directory, translate_write_errors
from vgcnkit._validation import KitError

RETRY_DELAYS = (2, 10)  # seconds
HTTP_ERRORS = {  # status code -> (cause, remedy)
    401: ("HTTP 401, unauthorized", "check HF_TOKEN or run `hf auth login`"),
    403: ("HTTP 403, forbidden", "check that your Hugging Face account has access"),
    404: ("HTTP 404, not found", "check HF_ENDPOINT if it is set"),
}


class Archive(NamedTuple):
    """A file in a Hugging Face data set. HF_ENDPOINT names a mirror."""

    repository: str
    file: str
    revision: str
    n_bytes: int
    sha256: str


ARCHIVES = {
    "ucf101": Archive(
        "quchenyuan/UCF101-ZIP",
        "UCF-101.zip",
        "04d4e5ca1dc93606cb58752b0c08331e598743a4",
        6_957_373_664,
        "eb77e54dfafd9c77e7b086f5e5ef7738cabd16a701b3f5c301a1f6c81fc4756e",
    ),
    "ucf101-subset": Archive(
        "sayakpaul/ucf101-subset",
        "UCF101_subset.tar.gz",
        "b9984b8d2a95e4a1879e1b071e9433858d0bc24a",
        171_386_880,
        "e9fcc76af48d320be88c5265f2e0576ecd615956976f6ce4742fdf2b042b71eb",
    ),
}


def download_dataset(name: str) -> Path:
    """Return the directory of an extracted data set, downloading it if the cache lacks it."""
    archive, downloads = ARCHIVES[name], get_cache_directory("downloads")
    output_directory, staging_directory = downloads / name, downloads / f"{name}.partial"
    if output_directory.is_dir():
        return output_directory
    with translate_write_errors(), FileLock(downloads / f"{name}.lock"):
        if not output_directory.is_dir():  # another process may have finished while this one waited
            shutil.rmtree(staging_directory, ignore_errors=True)
            staging_directory.mkdir()
            try:
                file = _download_archive(archive, staging_directory)
                _verify_archive(archive, file)
                _extract_archive(file, staging_directory / name)
                (staging_directory / name).rename(output_directory)  # so that it is complete or absent
            finally:
                shutil.rmtree(staging_directory, ignore_errors=True)
    return output_directory


def _download_archive(archive: Archive, directory: Path) -> Path:
    from huggingface_hub import hf_hub_download

    from vgcnkit._io.weights import configure_hub_client, create_download_bar

    configure_hub_client()
    size = tqdm.format_sizeof(archive.n_bytes, "B")
    if shutil.disk_usage(directory).free < 2 * archive.n_bytes:
        raise OSError(0, f"downloading and extracting {archive.file} needs twice {size}")
    print(f"Downloading {archive.file} ({size}) into the cache.", flush=True)
    delays = list(RETRY_DELAYS)
    while True:
        try:
            file = hf_hub_download(
                archive.repository,
                archive.file,
                repo_type="dataset",
                revision=archive.revision,
                local_dir=directory,
                tqdm_class=create_download_bar,  # type: ignore[call-overload]
            )
            return Path(file)
        except Exception as error:  # the client raises its own, its HTTP library's and Xet's types
            if type(error) is OSError and error.errno:  # the disk, not the network
                raise
            status = _get_http_status(error)
            # The client retries a server error when it requests the metadata, but not the content.
            if status < 500 or not delays:
                cause, remedy = HTTP_ERRORS.get(status, (f"HTTP {status}", "try again later"))
                if not status:
                    cause, remedy = type(error).__name__, "check the connection"
                raise KitError(
                    f"Cannot download {archive.file} from {archive.repository} ({cause}): {remedy}, "
                    "or download and extract it yourself and pass its directory as the data set."
                ) from None
            time.sleep(delays.pop(0))


def _get_http_status(error: BaseException) -> int:
    """Return the status code of `error` or its cause, or 0 if no response arrived."""
    response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
    return getattr(response, "status_code", 0)


def _verify_archive(archive: Archive, file: Path) -> None:
    with file.open("rb") as stream:
        if hashlib.file_digest(stream, "sha256").hexdigest() != archive.sha256:
            raise KitError(f"{archive.file} has the wrong SHA-256 and was deleted: run again to download it.")


def _extract_archive(file: Path, output_directory: Path) -> None:
    print(f"Extracting {file.name}.", flush=True)
    if file.suffix == ".zip":
        shutil.unpack_archive(file, output_directory)
        return
    try:
        with tarfile.open(file) as tar:
            tar.extractall(output_directory, filter="data")
    except tarfile.TarError as error:
        raise KitError(f"Cannot extract {file.name}: {error}.") from None
