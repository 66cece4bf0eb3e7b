import base64
import hashlib
import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest

import spirula

PROGRAM = [str(spirula.program_path())]


def test_the_program_is_native_and_of_this_version() -> None:
    elf, windows, mach = b"\x7fELF", b"MZ\x90\x00", b"\xcf\xfa\xed\xfe"
    with spirula.program_path().open("rb") as file:
        assert file.read(4) in (elf, windows, mach)
    assert spirula.__version__ == metadata.version("spirula")
    assert spirula.__version__ in subprocess.check_output([*PROGRAM, "--version"], text=True)


@pytest.mark.parametrize("command", [PROGRAM, [sys.executable, "-m", "spirula"]])
def test_streams_and_statuses_pass_unchanged(lights: bytes, command: list[str]) -> None:
    optimized = subprocess.check_output([*command, "opt", "-O", "-o", "-"], input=lights)
    assert optimized == spirula.optimize(lights)
    for arguments, status in [(["val"], 1), (["verify", "missing", "missing"], 2)]:
        failed = subprocess.run([*command, *arguments], input=b"x", capture_output=True)
        assert (failed.returncode, failed.stdout) == (status, b"")
        assert failed.stderr.startswith(b"error")


def test_the_added_files_are_on_record() -> None:
    files = {file.name: file for file in metadata.files("spirula") or ()}
    assert {"py.typed", "_native.pyi"} <= files.keys()
    assert files["spirulaConfig.cmake"].parent.parts[-3:] == ("share", "cmake", "spirula")
    for file in (files[spirula.program_path().name], files["spirulaConfig.cmake"]):
        digest = base64.urlsafe_b64encode(hashlib.sha256(file.read_binary()).digest())
        assert file.hash is not None
        assert file.hash.value == digest.decode().rstrip("=")


def test_the_manual_runs(
    lights: bytes, uber: bytes, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    manual = (Path(__file__).parents[2] / "docs/python.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    Path("shaders").mkdir()
    Path("shaders/lights.spv").write_bytes(lights)
    Path("shaders/uber.spv").write_bytes(uber)
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), {})
    assert Path("lights.opt.spv").read_bytes() == spirula.optimize(lights)
    assert len(Path("reduced.spv").read_bytes()) < len(uber)
