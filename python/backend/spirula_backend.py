"""The build backend: maturin's, with the program and the CMake package added to its wheel.

maturin puts either an extension or a program into a wheel. An entry point in Python could stand
in for the program, but starting Python takes many times as long as optimizing a shader.
"""

import argparse
import base64
import hashlib
import json
import os
import shutil
import stat
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any
from zipfile import ZipFile, ZipInfo

import maturin

Settings = Mapping[str, Any] | None

# maturin would warn that pip does not use it.
os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"


def build_sdist(sdist_directory: str, config_settings: Settings = None) -> str:
    _require_cargo()
    return maturin.build_sdist(sdist_directory, config_settings)


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: Settings = None
) -> str:
    _require_cargo()
    return maturin.prepare_metadata_for_build_wheel(metadata_directory, config_settings)


prepare_metadata_for_build_editable = prepare_metadata_for_build_wheel


def build_wheel(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    return _build(maturin.build_wheel, wheel_directory, config_settings, metadata_directory)


def build_editable(
    wheel_directory: str, config_settings: Settings = None, metadata_directory: str | None = None
) -> str:
    return _build(maturin.build_editable, wheel_directory, config_settings, metadata_directory)


def _build(
    hook: Callable[[str, Settings, str | None], str],
    folder: str,
    settings: Settings,
    metadata: str | None,
) -> str:
    _require_cargo()
    program = _build_program(maturin.get_maturin_pep517_args(settings))
    name = hook(folder, settings, metadata)
    files = {f"scripts/{program.name}": program}
    for path in sorted(Path("cmake").glob("*.cmake")):
        files[f"data/share/cmake/spirula/{path.name}"] = path
    _add_to_wheel(Path(folder, name), files)
    return name


def _require_cargo() -> None:
    if shutil.which("cargo") is None:
        sys.exit("error: building spirula needs Rust 1.88 or later, and cargo is not on PATH")


def _build_program(maturin_arguments: list[str]) -> Path:
    """Builds for the same target, and with the same profile, as maturin will."""
    parser = argparse.ArgumentParser(prog="maturin", add_help=False, allow_abbrev=False)
    parser.add_argument("--profile", default="release")
    parser.add_argument("--target")
    parser.add_argument("--target-dir")
    parser.add_argument("--jobs", "-j")
    shared, rest = parser.parse_known_args(maturin_arguments)
    if "--zig" in rest:
        sys.exit("error: --zig would not apply to the program, so the wheel's tag would be wrong")
    command = ["cargo", "build", "--locked", "--package=spirula-cli"]
    command += [f"--{key.replace('_', '-')}={it}" for key, it in vars(shared).items() if it]
    command += [it for it in rest if it in ("--offline", "--frozen", "--ignore-rust-version")]
    command.append("--message-format=json-render-diagnostics")
    build = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if build.returncode != 0:
        sys.exit("error: cargo could not build the program")
    messages = [json.loads(line) for line in build.stdout.splitlines() if line.startswith(b"{")]
    (program,) = (message["executable"] for message in messages if message.get("executable"))
    return Path(program)


def _add_to_wheel(wheel: Path, files: Mapping[str, Path]) -> None:
    """Adds files under the wheel's `.data` folder, and lists them in its `RECORD`."""
    draft = wheel.with_suffix(".part")
    with ZipFile(wheel) as old, ZipFile(draft, "w") as new:
        (record,) = (it for it in old.infolist() if it.filename.endswith(".dist-info/RECORD"))
        data_folder = record.filename.removesuffix(".dist-info/RECORD") + ".data"
        lines = old.read(record).decode().splitlines()
        for name, path in files.items():
            content = path.read_bytes()
            # The date is maturin's, which keeps the wheel reproducible.
            entry = ZipInfo(f"{data_folder}/{name}", record.date_time)
            mode = 0o755 if name.startswith("scripts/") else 0o644
            entry.external_attr = (stat.S_IFREG | mode) << 16
            new.writestr(entry, content, record.compress_type)
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
            lines.append(f"{entry.filename},sha256={digest.decode()},{len(content)}")
        for entry in old.infolist():
            new.writestr(entry, "\n".join(lines) + "\n" if entry is record else old.read(entry))
    draft.replace(wheel)
