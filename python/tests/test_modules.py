import array
import ctypes
import mmap
import pickle
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

import spirula


def program(arguments: list[str], data: bytes) -> bytes:
    command = [str(spirula.program_path()), *arguments]
    return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["-O"],
        ["-Os", "--strip-debug", "--target-env", "vulkan1.2"],
        ["--tune=mobile", "-O", "--strict-floats", "--preserve-bindings", "--scalar-block-layout"],
        ["--merge-return", "--scalar-replacement", "0", "--compact-ids"],
    ],
)
def test_flags_give_the_bytes_of_the_program(lights: bytes, flags: list[str]) -> None:
    assert spirula.optimize(lights, flags) == program(["opt", *flags, "-o", "-"], lights)


def test_the_default_is_to_optimize(lights: bytes) -> None:
    optimized = spirula.optimize(lights)
    assert type(optimized) is bytes
    assert optimized == spirula.optimize(lights, iter(["-O"]))
    assert len(optimized) < len(lights)


def test_any_bytes_like_object_is_a_module(lights: bytes) -> None:
    words, swapped = array.array("I", lights), array.array("I", lights)
    swapped.byteswap()
    strided = memoryview(bytes(byte for it in lights for byte in (it, 0)))[::2]
    with mmap.mmap(-1, len(lights)) as mapped:
        mapped.write(lights)
        foreign = ctypes.create_string_buffer(lights, len(lights))
        forms: list[Any] = [bytearray(lights), words, swapped, strided, mapped, foreign]
        assert {spirula.disassemble(form) for form in forms} == {spirula.disassemble(lights)}


def test_a_warning_points_at_the_caller() -> None:
    # It has no entry point to run.
    library = spirula.assemble("""
        OpCapability Shader
        OpCapability Linkage
        OpMemoryModel Logical GLSL450
        OpSource GLSL 450
    """)
    with pytest.warns(spirula.SpirulaWarning, match="not verified") as caught:
        spirula.optimize(library, ["--strip-debug", "--verify"])
    assert caught[0].filename == __file__


def test_the_environment_decides_validity(uber: bytes) -> None:
    spirula.validate(uber, target_env="vulkan1.3")
    calls: list[Callable[..., object]] = [spirula.validate, spirula.optimize]
    for call in calls:
        with pytest.raises(spirula.InvalidModuleError, match=r"1\.6"):
            call(uber, target_env="vulkan1.1")
    with pytest.raises(spirula.InvalidModuleError):
        spirula.validate(uber, ["--max-id-bound", "5"])


def test_an_error_has_its_diagnostics(invalid: bytes) -> None:
    with pytest.raises(spirula.InvalidModuleError) as caught:
        spirula.optimize(invalid)
    (fault,) = caught.value.diagnostics
    assert fault.instruction is not None
    assert fault.instruction.startswith("OpStore")
    assert fault.word_offset is not None
    assert invalid[4 * fault.word_offset] == 62  # The opcode of OpStore.
    assert (fault.rule, fault.after[0]) == ("memory", "OpReturn")
    assert fault.source == spirula.SourceLocation("a.comp", 7, 3, None)
    assert fault.message in str(caught.value)


def test_an_error_survives_pickling(invalid: bytes) -> None:
    with pytest.raises(spirula.Error) as caught:
        spirula.validate(invalid)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert type(copy) is spirula.InvalidModuleError
    assert (str(copy), copy.diagnostics) == (str(caught.value), caught.value.diagnostics)


def test_what_is_not_spirv_is_malformed(lights: bytes) -> None:
    for data in [b"", b"#version 450\n   ", lights[:-1], lights[:24]]:
        with pytest.raises(spirula.MalformedModuleError):
            spirula.optimize(data)


def test_text_goes_both_ways(lights: bytes) -> None:
    text = spirula.disassemble(lights, friendly_names=False)
    for form in (text, "\ufeff" + text, text.replace("\n", "\r\n").encode("utf-8-sig")):
        # The third word names the tool that made the module.
        assert spirula.assemble(form, preserve_numeric_ids=True)[12:] == lights[12:]
    assert spirula.assemble("OpNop", target_env="vulkan1.1")[4:8] == bytes([0, 3, 1, 0])


@pytest.mark.parametrize(
    ("keyword", "value", "flag"),
    [
        ("header", False, "--no-header"),
        ("indent", False, "--no-indent"),
        ("friendly_names", False, "--raw-id"),
        ("color", True, "--color"),
        ("comments", True, "--comment"),
        ("offsets", True, "--offsets"),
        ("nested_indent", True, "--nested-indent"),
        ("reorder_blocks", True, "--reorder-blocks"),
    ],
)
def test_each_style_is_the_programs(lights: bytes, keyword: str, value: bool, flag: str) -> None:
    text = spirula.disassemble(lights, **{keyword: value})
    assert text == program(["dis", flag], lights).decode()


def test_unknown_opcodes_can_be_shown(lights: bytes) -> None:
    unknown = lights + b"\xff\xff\x01\x00"
    assert "OpUnknown" in spirula.disassemble(unknown, unknown_opcodes=True)
    with pytest.raises(spirula.MalformedModuleError):
        spirula.disassemble(unknown)


def test_an_assembly_error_has_its_place(lights: bytes) -> None:
    with pytest.raises(spirula.AssemblyError) as caught:
        spirula.assemble("OpNop\nOpCapability Shadr")
    assert caught.value.diagnostics[0].span == spirula.TextSpan(2, 14, 5, "OpCapability Shadr")
    with pytest.raises(spirula.AssemblyError, match="binary module already"):
        spirula.assemble(lights)
    with pytest.raises(spirula.AssemblyError, match="not UTF-8, at byte 2"):
        spirula.assemble(b"; \xff")


def test_linking() -> None:
    user, library = (
        spirula.assemble(f"""
            OpCapability Shader
            OpCapability Linkage
            OpMemoryModel Logical GLSL450
            OpDecorate %count LinkageAttributes "count" {linkage}
            %int = OpTypeInt 32 1
            %pointer = OpTypePointer Private %int
            %count = OpVariable %pointer Private
        """)
        for linkage in ("Import", "Export")
    )
    linked = spirula.disassemble(spirula.link([user, library], create_library=True))
    assert (linked.count("OpVariable"), linked.count("Export")) == (1, 1)
    assert "Import" in spirula.disassemble(spirula.link([user], allow_partial_linkage=True))
    with pytest.raises(spirula.InvalidModuleError, match=r"user\.spv imports `count`"):
        spirula.link({"user.spv": user})


@pytest.mark.parametrize(
    ("function", "arguments", "keywords", "kind", "message"),
    [
        ("optimize", ["-O --strip-debug"], {}, TypeError, "write ['-O', '--strip-debug']"),
        ("optimize", [{"-O"}], {}, TypeError, "list of str, not set"),
        ("optimize", [None], {}, TypeError, "list of str, not NoneType"),
        ("optimize", [["--max-registers", 8]], {}, TypeError, "8 is not"),
        ("optimize", [["--strip-debugg"]], {}, spirula.OptionError, "`--strip-debugg` is not"),
        ("optimize", [["-O", "--explain"]], {}, spirula.OptionError, "prints a report"),
        ("optimize", [], {"target_env": "vk"}, ValueError, "choose from"),
        ("optimize", [], {"target_env": 1.2}, TypeError, "such as 'vulkan1.2'"),
        ("validate", [["--target-env=spv1.6"]], {"target_env": "spv1.5"}, ValueError, "not both"),
        ("validate", [["-O"]], {}, spirula.OptionError, "the validator has no flag -O"),
        ("disassemble", [], {"header": "no"}, TypeError, "header: "),
        ("link", [], {}, TypeError, "a list of modules, not bytes"),
        ("specialize", [[("a", 1)]], {}, TypeError, "constants must be a dict"),
        ("specialize", [{"a": "1"}], {}, TypeError, "'1' is not a bool, an int or a float"),
        ("specialize", [{1.5: 1}], {}, TypeError, "1.5 is not a name or a SpecId"),
        ("reduce", ["test.sh"], {}, TypeError, "test must be a function"),
        ("reduce", [bool], {"step_limit": -1}, spirula.OptionError, "step_limit: "),
        ("reduce", [bool, ["--strict"]], {"validate": False}, ValueError, "turns off"),
    ],
)
def test_a_mistake_is_explained(
    uber: bytes,
    function: str,
    arguments: list[object],
    keywords: dict[str, object],
    kind: type[Exception],
    message: str,
) -> None:
    with pytest.raises(kind) as caught:
        getattr(spirula, function)(uber, *arguments, **keywords)
    assert message in str(caught.value)


@pytest.mark.parametrize("data", ["a.spv", Path("a.spv"), 20, [0x07230203], None])
def test_only_bytes_are_a_module(data: Any) -> None:
    with pytest.raises(TypeError, match="data must be a bytes-like object") as caught:
        spirula.optimize(data)
    assert ("read_bytes" in str(caught.value)) == isinstance(data, str | Path)
