from pathlib import Path

import pytest

import spirula

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def lights() -> bytes:
    """A compute shader with loops, as glslang writes it."""
    return (ROOT / "examples/lights.spv").read_bytes()


@pytest.fixture(scope="session")
def uber() -> bytes:
    """A small compute shader with the constants doubled, count, wide and gain, and one unnamed."""
    return spirula.assemble((ROOT / "crates/spirula/tests/uber.spvasm").read_text())


@pytest.fixture(scope="session")
def invalid() -> bytes:
    """Its store, from line 7 of a.comp, has the wrong type."""
    return spirula.assemble("""
        OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        %file = OpString "a.comp"
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %int = OpTypeInt 32 1
        %float = OpTypeFloat 32
        %half = OpConstant %float 0.5
        %pointer = OpTypePointer Function %int
        %main = OpFunction %void None %signature
        %start = OpLabel
        %local = OpVariable %pointer Function
        OpLine %file 7 3
        OpStore %local %half
        OpReturn
        OpFunctionEnd
    """)
