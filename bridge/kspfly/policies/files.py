"""Reading the safetensors files that hold policies and checkpoints."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from kspfly.errors import InputError
from kspfly.numerics.arrays import Array

CHECKSUM = "crc32"


def check_format(header: Mapping[str, Any], path: Path, newest: int) -> None:
    version = header.get("format")
    if isinstance(version, int) and version > newest:
        raise InputError(f"{path} has format {version}, from a newer kspfly. Upgrade to open it.")


def checksum(arrays: Mapping[str, Array], header: str) -> str:
    """safetensors has none, and a policy with one wrong weight would still fly."""
    total = zlib.crc32(header.encode())
    for name in sorted(arrays):
        total = zlib.crc32(np.ascontiguousarray(arrays[name]).data, total)
    return str(total)


def read_arrays(path: Path, kind: str, newest: int = 1) -> tuple[dict[str, Array], dict[str, Any]]:
    try:
        # One read, since a running trainer may replace the file, and Windows cannot while it
        # is mapped. safetensors gives no metadata for bytes; they follow an 8-byte length.
        content = path.read_bytes()
        arrays = safetensors.numpy.load(content)
        metadata = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])[
            "__metadata__"
        ]
        header = dict(json.loads(metadata[kind]))
        check_format(header, path, newest)
        if metadata[CHECKSUM] != checksum(arrays, metadata[kind]):
            raise ValueError
    except InputError:
        raise
    except (safetensors.SafetensorError, OSError, KeyError, TypeError, ValueError, RuntimeError):
        raise InputError(
            f"{path} is damaged, or is not a {kind.replace('.', ' ')}. Copy it again from where "
            "'kspfly train' wrote it."
        ) from None
    return arrays, header
