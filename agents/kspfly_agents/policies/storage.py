"""Files that are either whole or absent, whenever the process dies."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
from torch import Tensor

from kspfly.errors import InputError, KspflyError
from kspfly.system.atomic_write import replacing

_CHECKSUM = "crc32"


def write_whole(path: Path, content: bytes) -> None:
    try:
        with replacing(path, sole_writer=True) as file:
            file.write(content)
    except OSError as error:
        raise KspflyError(
            f"Cannot write {path}: {error.strerror}. Its last version is untouched; free some "
            "space or fix the folder, then use --resume."
        ) from None


def check_format(header: Mapping[str, Any], path: Path, newest: int) -> None:
    version = header.get("format")
    if isinstance(version, int) and version > newest:
        raise InputError(f"{path} has format {version}, from a newer kspfly. Upgrade to open it.")


def write_tensors(
    path: Path, kind: str, tensors: Mapping[str, Tensor], header: Mapping[str, Any]
) -> None:
    text, tensors = json.dumps(header), {name: one.cpu() for name, one in tensors.items()}
    metadata = {kind: text, _CHECKSUM: _checksum(tensors, text)}
    write_whole(path, safetensors.torch.save(dict(tensors), metadata))


def _checksum(tensors: Mapping[str, Tensor], header: str) -> str:
    """safetensors has none, and a policy with one wrong weight would still fly."""
    total = zlib.crc32(header.encode())
    for name in sorted(tensors):
        total = zlib.crc32(tensors[name].contiguous().numpy().data, total)
    return str(total)


def read_tensors(
    path: Path, kind: str, newest: int = 1
) -> tuple[dict[str, Tensor], dict[str, Any]]:
    try:
        # One read, since a running trainer may replace the file, and Windows cannot while it
        # is mapped. safetensors gives no metadata for bytes; they follow an 8-byte length.
        content = path.read_bytes()
        tensors = safetensors.torch.load(content)
        metadata = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])[
            "__metadata__"
        ]
        header = dict(json.loads(metadata[kind]))
        check_format(header, path, newest)
        if metadata[_CHECKSUM] != _checksum(tensors, metadata[kind]):
            raise ValueError
    except InputError:
        raise
    except (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError, RuntimeError):
        raise InputError(
            f"{path} is damaged, or is not a {kind.replace('.', ' ')}. Copy it again from where "
            "'kspfly train' wrote it."
        ) from None
    return tensors, header
