//! Undefined behaviour stops a run; an undefined value only spreads.

use crate::support::*;
use spirula_exec::{ErrorKind, run};

#[track_caller]
fn assert_undefined(invocations: u32, text: &str, message: &str) {
    let result = run(&compute(invocations, text), &Default::default());
    assert_fails(result, ErrorKind::UndefinedBehaviour, message);
}

#[test]
fn divisions() {
    for op in ["OpUDiv", "OpUMod", "OpSDiv", "OpSRem", "OpSMod"] {
        assert_undefined(1, &format!("%x = {op} %uint %u1 %tid"), "division by zero");
        assert_undefined(1, &format!("%x = {op} %uint %u1 %undef"), "by an undefined value");
    }
    assert_undefined(1, "%x = OpSDiv %uint %u2147483648 %n1", "overflows");
    let guarded = only_if("OpINotEqual %bool %tid %u0", "%x = OpUDiv %uint %u6 %tid\nput %tid %x");
    assert_eq!(written(3, &guarded), "6 3");
}

#[test]
fn a_smoothstep_with_falling_edges_follows_the_formula() {
    let step = |edges: &str| {
        let text = format!("%y = OpExtInst %float %glsl SmoothStep {edges} %f1\nOpStore %color %y");
        values(&run(&fragment(&text), &Default::default()).unwrap(), "color")
    };
    assert_eq!(step("%f4 %f0"), ["0.84375"; 4].join(" "));
    assert_eq!(step("%f4 %f4"), "? ? ? ?");
}

#[test]
fn the_message_has_the_instruction_and_its_source_line() {
    let text = "%file = OpString \"a.comp\"\nOpLine %file 12 1\n%x = OpUDiv %uint %u1 %u0";
    assert_undefined(1, text, "OpUDiv %uint %uint_1 %uint_0");
    assert_undefined(1, text, "a.comp:12");
}

#[test]
fn an_index_out_of_range_matters_only_when_it_is_used() {
    let chain = "%array = OpTypeArray %uint %u2
                 %ptr_array = OpTypePointer Function %array
                 %local = OpVariable %ptr_array Function
                 %element = OpAccessChain %ptr_local %local %tid\n";
    assert_eq!(written(3, &format!("{chain}put %tid %tid")), "0 1 2");
    let message = "index 2 is out of range for 2 elements";
    assert_undefined(3, &format!("{chain}%x = OpLoad %uint %element"), message);
    assert_undefined(3, &format!("{chain}OpStore %element %u1"), message);
    assert_undefined(1, "put %n1 %u0", "index -1 is out of range");
    assert_undefined(1, "put %undef %u0", "undefined pointer or index");
    let component = "%v = OpConstantNull %v2uint\n%x = OpVectorExtractDynamic %uint %v %tid";
    assert_undefined(3, component, "a vector's index");
}

#[test]
fn control_flow() {
    assert_undefined(
        1,
        &only_if("OpIEqual %bool %undef %u0", ""),
        "a branch on an undefined value",
    );
    let switch = "OpSelectionMerge %merge None\nOpSwitch %undef %merge\n%merge = OpLabel";
    assert_undefined(1, switch, "a branch on an undefined value");
    assert_undefined(1, "OpUnreachable\n%dead = OpLabel", "OpUnreachable is reached");
}

#[test]
fn a_barrier_that_some_invocations_miss() {
    for (invocations, passing) in [(4, "%u2"), (64, "%u32")] {
        let condition = format!("OpULessThan %bool %tid {passing}");
        let text = only_if(&condition, "OpControlBarrier %u2 %u2 %u264");
        assert_undefined(invocations, &text, "only some invocations reach a barrier");
    }
}

#[test]
fn undefined_values_spread_unless_the_other_operand_decides() {
    let text = "%local = OpVariable %ptr_local Function
                %fresh = OpLoad %uint %local
                %sum = OpIAdd %uint %fresh %u1
                %too_far = OpShiftLeftLogical %uint %u1 %u32
                %masked = OpBitwiseAnd %uint %undef %u0
                %yes = OpConstantTrue %bool
                %chosen = OpSelect %uint %yes %u5 %undef
                %pair = OpCompositeConstruct %v2uint %undef %u6
                %second = OpCompositeExtract %uint %pair 1
                put %u0 %sum
                put %u1 %too_far
                put %u2 %masked
                put %u3 %chosen
                put %u4 %second";
    assert_eq!(written(1, text), "? ? 0 5 6");
}
