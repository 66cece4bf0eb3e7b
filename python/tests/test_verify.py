import struct

import pytest

import spirula


def storing(operation: str) -> bytes:
    """A shader that replaces the word x in its buffer by the result of this operation."""
    return spirula.assemble(f"""
        OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main" %data
        OpExecutionMode %main LocalSize 1 1 1
        OpName %step "step"
        OpDecorate %step SpecId 0
        OpDecorate %Data Block
        OpMemberDecorate %Data 0 Offset 0
        OpDecorate %data DescriptorSet 0
        OpDecorate %data Binding 2
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %zero = OpConstant %uint 0
        %step = OpSpecConstant %uint 5
        %Data = OpTypeStruct %uint
        %ptr_Data = OpTypePointer StorageBuffer %Data
        %ptr_uint = OpTypePointer StorageBuffer %uint
        %data = OpVariable %ptr_Data StorageBuffer
        %main = OpFunction %void None %signature
        %start = OpLabel
        %place = OpAccessChain %ptr_uint %data %zero
        %x = OpLoad %uint %place
        %y = {operation}
        OpStore %place %y
        OpReturn
        OpFunctionEnd
    """)


SUM, DIFFERENCE = storing("OpIAdd %uint %x %step"), storing("OpISub %uint %x %step")


def test_the_same_is_true() -> None:
    result = spirula.verify(SUM, storing("OpIAdd %uint %step %x"), effort=1)
    assert result
    assert (result.verdict, result.reason, result.difference) == ("same", None, None)
    assert result.values_compared > 0
    assert result.blocks_reached == result.blocks == 1


def test_a_difference_is_false_and_can_be_seen_again() -> None:
    result = spirula.verify(SUM, DIFFERENCE, seed=3)
    assert not result
    assert result.verdict == "differs"
    found = result.difference
    assert found is not None
    again = spirula.verify(
        SUM,
        DIFFERENCE,
        entry=found.entry,
        seed=found.seed,
        seeds=1,
        constants=found.constants,
        overrides=found.overrides,
    )
    assert again.reason == result.reason


def test_inputs_can_be_given() -> None:
    assert spirula.verify(SUM, DIFFERENCE, constants={"step": 0}, effort=1)
    buffers = {(0, 2): struct.pack("<I", 100)}
    found = spirula.verify(SUM, DIFFERENCE, constants={0: 7}, buffers=buffers).difference
    assert found is not None
    assert (found.before.split()[0], found.after.split()[0]) == ("107", "93")
    with pytest.raises(TypeError, match=r"buffers: '0\.2' is not \(set, binding\)"):
        spirula.verify(SUM, SUM, buffers={"0.2": b""})


def test_no_evidence_is_false() -> None:
    result = spirula.verify(SUM, SUM, entry="other")
    assert not result
    assert result.verdict == "inconclusive"
    assert "other" in str(result.reason)


def test_an_invalid_module_is_named(invalid: bytes) -> None:
    with pytest.raises(spirula.InvalidModuleError, match=r"^after: "):
        spirula.verify(SUM, invalid)
    with pytest.raises(spirula.MalformedModuleError, match=r"^before: "):
        spirula.verify(b"", SUM)
