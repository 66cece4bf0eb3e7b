//! Control flow, counting, limits, constants and printing.

use crate::support::*;
use spirula_exec::{ErrorKind, Number, run};

#[test]
fn phis_change_at_once_and_each_invocation_keeps_its_own() {
    let swap = "%a = OpPhi %uint %u1 %start %b %body\n%b = OpPhi %uint %u2 %start %a %body";
    assert_eq!(written(4, &(counting_to("%tid", swap, "") + "put %tid %a")), "1 2 1 2");
}

#[test]
fn a_switch_falls_through() {
    let text = "
        OpSelectionMerge %merge None
        OpSwitch %tid %merge 1 %one 2 %two
        %one = OpLabel
        OpBranch %two
        %two = OpLabel
        %sum = OpPhi %uint %u10 %one %u20 %start
        OpBranch %merge
        %merge = OpLabel
        %result = OpPhi %uint %sum %two %u0 %start
        put %tid %result";
    assert_eq!(written(4, text), "0 10 20 0");
}

#[test]
fn an_early_return_leaves_only_the_callee() {
    let leave = only_if("OpIEqual %bool %own %u1", "OpReturn\n%dead = OpLabel");
    let text = format!(
        "%call = OpFunctionCall %void %callee
         %later = OpIAdd %uint %tid %u4
         put %later %u9
         function %callee
         %own = OpLoad %uint %index
         {leave}
         put %own %own"
    );
    assert_eq!(written(3, &text), "0 2 9 9 9");
}

#[test]
fn labels_merges_and_lines_are_not_counted() {
    let text = counting_to("%u3", "", "%file = OpString \"a\"\nOpLine %file 1 1");
    let run = run(&compute(2, &text), &Default::default()).unwrap();
    let (start, header, body, exit) = (2, 3, 2, 1);
    assert_eq!(run.executed, 2 * (start + 4 * header + 3 * body + exit));
}

#[test]
fn limits_end_a_runaway_shader() {
    let endless = compute(1, &counting_to("%n1", "", "%far = OpIMul %uint %i %u64\nput %far %i"));
    let few_steps = options(|options| options.limits.steps = 1000);
    assert_fails(run(&endless, &few_steps), ErrorKind::StepLimit, "1000 steps");
    let little_memory = options(|options| options.limits.memory_bytes = 1 << 16);
    assert_fails(run(&endless, &little_memory), ErrorKind::MemoryLimit, "65536 bytes");
    let huge = "%huge = OpTypeArray %uint %n1
                %ptr_huge = OpTypePointer Function %huge
                %local = OpVariable %ptr_huge Function";
    assert_fails(run(&compute(1, huge), &Default::default()), ErrorKind::MemoryLimit, "OpVariable");
}

#[test]
fn an_unsupported_instruction_is_named_if_it_is_reached() {
    let clock = "OpCapability ShaderClockKHR
                 OpExtension \"SPV_KHR_shader_clock\"
                 %time = OpReadClockKHR %v2uint %u3";
    let text = only_if("OpIEqual %bool %tid %u1", clock) + "put %tid %u1";
    assert_eq!(written(1, &text), "1");
    assert_fails(
        run(&compute(2, &text), &Default::default()),
        ErrorKind::Unsupported,
        "OpReadClockKHR",
    );
}

#[test]
fn specialization_constants_set_values_and_array_lengths() {
    let module = compute(
        1,
        "OpDecorate %length SpecId 7
         %length = OpSpecConstant %uint 2
         %twice = OpSpecConstantOp %uint IMul %length %u2
         %array = OpTypeArray %uint %twice
         %ptr_array = OpTypePointer Function %array
         %local = OpVariable %ptr_array Function
         %element = OpAccessChain %ptr_local %local %u5
         OpStore %element %u1
         put %u0 %twice",
    );
    let with = |id| options(|options| options.spec_constants = vec![(id, Number::Unsigned(3))]);
    assert_eq!(values(&run(&module, &with(7)).unwrap(), "dst"), "6");
    assert_fails(run(&module, &Default::default()), ErrorKind::UndefinedBehaviour, "4 elements");
    assert_fails(run(&module, &with(8)), ErrorKind::BadOption, "the id 8");
}

#[test]
fn debug_printf_gives_a_line_for_each_invocation() {
    let text = "OpExtension \"SPV_KHR_non_semantic_info\"
                %printf = OpExtInstImport \"NonSemantic.DebugPrintf\"
                %format = OpString \"%02u: %.1v2f %d%%\"
                %pair = OpConstantComposite %v2float %f1 %f2
                %printed = OpExtInst %void %printf 1 %format %tid %pair %n3";
    let run = run(&compute(2, text), &Default::default()).unwrap();
    assert_eq!(run.printed, ["00: 1.0, 2.0 -3%", "01: 1.0, 2.0 -3%"]);
}

#[test]
fn no_change_to_a_word_causes_a_panic() {
    let module = compute(2, &(counting_to("%tid", "", "put %i %i") + "put %tid %i"));
    let options = options(|options| options.limits.steps = 1000);
    let mut finished = 0;
    for (at, change) in (0..module.len()).flat_map(|at| [1, 2, 7, 1 << 16, !0].map(|x| (at, x))) {
        let mut changed = module.clone();
        changed[at] ^= change;
        finished += usize::from(run(&changed, &options).is_ok());
    }
    assert!((1..5 * module.len()).contains(&finished));
}
