"""Regenerate the gRPC stubs from proto/. With --check, fail if they are out of date."""

import argparse
import sys
import tempfile
from pathlib import Path

from grpc_tools import protoc

ROOT = Path(__file__).parents[1]
PROTOS = ROOT / "proto"
STUBS = Path("kspfly", "v1")


def generate() -> dict[str, str]:
    """The text of each stub, by file name."""
    with tempfile.TemporaryDirectory() as out:
        targets = [f"--{kind}_out={out}" for kind in ("python", "pyi", "grpc_python")]
        protos = [(STUBS / path.name).as_posix() for path in (PROTOS / STUBS).glob("*.proto")]
        if protoc.main(["protoc", f"-I{PROTOS}", *targets, *protos]):
            sys.exit("The .proto files do not compile.")
        return {path.name: path.read_text("utf-8") for path in (out / STUBS).iterdir()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    for name, text in generate().items():
        path = ROOT / "bridge" / STUBS / name
        if not check:
            path.write_text(text, "utf-8", newline="\n")
        elif not path.exists() or path.read_text("utf-8") != text:
            sys.exit(f"{name} differs from its .proto. Run: python scripts/generate_stubs.py")


if __name__ == "__main__":
    main()
