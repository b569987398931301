"""Fetches part of a safetensors file from the Hugging Face hub, once."""

import hashlib
import json
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import huggingface_hub as hub
import jax
import numpy as np
import safetensors
import safetensors.numpy
from huggingface_hub.utils import build_hf_headers, hf_raise_for_status

from nstjax.errors import InputError
from nstjax.files.atomic import write_atomically

Tensors = dict[str, np.ndarray]

_FILE = "model.safetensors"
_TIMEOUT_SECONDS = 30
_log = logging.getLogger(__name__)


class HubTensors(NamedTuple):
    """The float32 tensors of a repository whose names start with `prefix`."""

    repository: str
    revision: str
    prefix: str
    sha256: str | None


def fetch(wanted: HubTensors, advice: str) -> Tensors:
    """From the cache if it is there and intact. `advice` ends the error for a failed download."""
    try:
        folder = hub.cached_assets_path(
            "nstjax", wanted.repository, wanted.revision, assets_dir=hub.constants.HF_ASSETS_CACHE
        )
        if tensors := _cached(wanted, folder / _FILE):
            return tensors
        tensors = _download(wanted)
        if not _intact(wanted, tensors):
            raise ValueError("the checksum is wrong")
        write_atomically(folder / _FILE, safetensors.numpy.save(tensors))
    except Exception as error:  # The hub's client raises its own, its transport's and the system's.
        reason = "offline mode is on" if hub.is_offline_mode() else str(error).strip()
        raise InputError(
            f"{wanted.repository} is not cached and could not be downloaded "
            f"({(reason or type(error).__name__).splitlines()[0]}). {advice}"
        ) from error
    return tensors


def read_safetensors(path: Path, prefix: str) -> tuple[Tensors, dict[str, str]]:
    """The tensors whose names start with `prefix`, and the file's metadata."""
    with safetensors.safe_open(path, "numpy") as file:
        names = [name for name in file.keys() if name.startswith(prefix)]  # noqa: SIM118
        return {name: file.get_tensor(name) for name in names}, file.metadata() or {}


def checksum(tensors: Mapping[str, np.ndarray]) -> str:
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(np.ascontiguousarray(tensors[name]).data)
    return digest.hexdigest()


def tree_checksum(tree: Any) -> str:
    return checksum({f"{n:02}": leaf for n, leaf in enumerate(jax.tree.leaves(tree))})


def _intact(wanted: HubTensors, tensors: Tensors) -> bool:
    return bool(tensors) and wanted.sha256 in (None, checksum(tensors))


def _cached(wanted: HubTensors, own: Path) -> Tensors | None:
    """Our extract, or else the whole file, if another program has downloaded it."""
    whole = hub.try_to_load_from_cache(wanted.repository, _FILE, revision=wanted.revision)
    for path in (own, Path(whole)) if isinstance(whole, str) else (own,):
        try:
            tensors, _ = read_safetensors(path, wanted.prefix)
        except (FileNotFoundError, safetensors.SafetensorError):
            continue
        tensors = {name: x for name, x in tensors.items() if x.dtype == np.float32}
        if _intact(wanted, tensors):
            return tensors
    return None


def _download(wanted: HubTensors) -> Tensors:
    url = hub.hf_hub_url(wanted.repository, _FILE, revision=wanted.revision)

    def read(start: int, stop: int) -> bytes:
        headers = {**build_hf_headers(), "Range": f"bytes={start}-{stop - 1}"}
        session = hub.get_session()
        response = session.get(url, headers=headers, timeout=_TIMEOUT_SECONDS)
        hf_raise_for_status(response)
        if response.status_code != 206 or len(response.content) != stop - start:
            raise ValueError("the server did not send the bytes asked for")
        return response.content

    body = 8 + int.from_bytes(read(0, 8), "little")
    entries = {
        name: entry
        for name, entry in json.loads(read(8, body)).items()
        if name.startswith(wanted.prefix) and entry.get("dtype") == "F32"
    }
    stop = max(entry["data_offsets"][1] for entry in entries.values())
    _log.info("Downloading %.0f MB of %s, once", stop / 1e6, wanted.repository)
    data = memoryview(read(body, body + stop))
    return {
        name: np.frombuffer(data[slice(*entry["data_offsets"])], np.float32).reshape(entry["shape"])
        for name, entry in entries.items()
    }
