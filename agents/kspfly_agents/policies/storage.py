"""Files that are either whole or absent, whenever the process dies."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from kspfly.errors import KspflyError
from kspfly.numerics.arrays import Array
from kspfly.policies.files import CHECKSUM, checksum, read_arrays
from kspfly.system.atomic_write import replacing


def write_whole(path: Path, content: bytes) -> None:
    try:
        with replacing(path, sole_writer=True) as file:
            file.write(content)
    except OSError as error:
        raise KspflyError(
            f"Cannot write {path}: {error.strerror}. Its last version is untouched; free some "
            "space or fix the folder, then use --resume."
        ) from None


def write_tensors(
    path: Path, kind: str, tensors: Mapping[str, Tensor], header: Mapping[str, Any]
) -> None:
    text, tensors = json.dumps(header), {name: one.cpu() for name, one in tensors.items()}
    arrays = {name: one.numpy() for name, one in tensors.items()}
    metadata = {kind: text, CHECKSUM: checksum(arrays, text)}
    write_whole(path, safetensors.torch.save(dict(tensors), metadata))


def read_tensors(
    path: Path, kind: str, newest: int = 1
) -> tuple[dict[str, Tensor], dict[str, Any]]:
    arrays, header = read_arrays(path, kind, newest)
    return as_tensors(arrays), header


def as_tensors(arrays: Mapping[str, Array]) -> dict[str, Tensor]:
    return {name: torch.from_numpy(array) for name, array in arrays.items()}
