//! What counts as a difference, and what does not.

use crate::support::*;
use spirula_exec::{Verdict, VerifyOptions, verify};

fn verdict(before: &[u32], after: &[u32], strict_floats: bool) -> String {
    let mut options = VerifyOptions::default();
    options.strict_floats = strict_floats;
    match verify(before, after, &options).verdict {
        Verdict::Differs(difference) => format!("differs: {difference}"),
        Verdict::Inconclusive(why) => format!("inconclusive: {why}"),
        _ => "same".into(),
    }
}

#[track_caller]
fn assert_kernels(invocations: u32, texts: [&str; 2], expected: &str) {
    let read = "%place = OpAccessChain %ptr_buffer %dst %u0 %u9\n%x = OpLoad %uint %place\n";
    let [before, after] = texts.map(|text| compute(invocations, &format!("{read}{text}")));
    let verdict = verdict(&before, &after, false);
    assert!(verdict.starts_with(expected), "{verdict}");
}

/// The verdicts with and without tolerance, for two ways to compute `%y` from `%x`.
fn of_floats(texts: [&str; 2]) -> [bool; 2] {
    let [before, after] = texts.map(|text| {
        fragment(&format!("%x = OpCompositeExtract %float %at 0\n{text}\nOpStore %color %y"))
    });
    [false, true].map(|strict| verdict(&before, &after, strict) == "same")
}

/// Entry point `i` writes a member of buffer `i`, whose offsets descend. Entry point `odd` writes
/// to the buffer `target` instead.
fn many_entries(odd: u32, target: u32) -> Vec<u32> {
    let each = |line: &dyn Fn(u32) -> String| (0..20).map(line).collect::<String>();
    let text = [
        "OpCapability Shader\nOpMemoryModel Logical GLSL450\n".to_owned(),
        each(&|i| format!("OpEntryPoint GLCompute %e{i} \"e{i}\"\n")),
        each(&|i| format!("OpExecutionMode %e{i} LocalSize 1 1 1\n")),
        each(&|i| format!("OpName %b{i} \"b{i}\"\n")),
        each(&|i| format!("OpDecorate %b{i} DescriptorSet 0\nOpDecorate %b{i} Binding {i}\n")),
        "OpDecorate %Pair Block\nOpMemberDecorate %Pair 0 Offset 4\nOpMemberDecorate %Pair 1 Offset 0
        %void = OpTypeVoid\n%entry = OpTypeFunction %void\n%uint = OpTypeInt 32 0
        %Pair = OpTypeStruct %uint %uint\n%pPair = OpTypePointer StorageBuffer %Pair
        %pWord = OpTypePointer StorageBuffer %uint\n%zero = OpConstant %uint 0
        %large = OpConstant %uint 123456\n"
            .to_owned(),
        each(&|i| format!("%b{i} = OpVariable %pPair StorageBuffer\n")),
        each(&|i| {
            let buffer = if i == odd { target } else { i };
            format!(
                "%e{i} = OpFunction %void None %entry\n%l{i} = OpLabel
                %p{i} = OpAccessChain %pWord %b{buffer} %zero\nOpStore %p{i} %large
                OpReturn\nOpFunctionEnd\n"
            )
        }),
    ];
    spirula_spirv::text::assemble(&text.concat()).unwrap()
}

#[test]
fn each_of_many_entry_points_is_compared() {
    let plain = many_entries(0, 0);
    let report = verify(&plain, &plain, &VerifyOptions::default());
    assert!(matches!(report.verdict, Verdict::Same));
    assert_eq!((report.blocks, report.blocks_reached), (20, 20));
    let verdict = verdict(&plain, &many_entries(17, 18), false);
    assert!(verdict.starts_with("differs: b17.0: 123456 before"), "{verdict}");
}

#[test]
fn a_difference_has_its_place_and_both_values() {
    assert_kernels(
        1,
        ["put %u2 %u5", "put %u2 %u6"],
        "differs: dst.0[2]: 5 before, 6 after (seed 0)",
    );
    assert_kernels(1, ["put %u2 %u99", ""], "differs: dst.0[2]: 99 before");
    assert_kernels(1, ["", "put %u2 %u99"], "differs: dst.0[2]");
    assert_kernels(1, ["put %u9 %x", ""], "same");
}

#[test]
fn a_lost_zero_does_not_show_in_cleared_outputs() {
    let mut options = VerifyOptions::default();
    for clear_outputs in [false, true] {
        options.clear_outputs = clear_outputs;
        let found = verify(&compute(1, "put %u2 %u0"), &compute(1, ""), &options);
        assert_eq!(found.verdict == Verdict::Same, clear_outputs);
    }
}

#[test]
fn the_second_module_may_only_be_more_defined() {
    assert_kernels(1, ["put %u0 %undef\nput %u1 %x", "put %u0 %u1\nput %u1 %x"], "same");
    assert_kernels(1, ["put %u0 %u1", "put %u0 %undef"], "differs: dst.0[0]: 1 before, undefined");
    let divide = "%y = OpUDiv %uint %u7 %x\n";
    let guarded = only_if("OpINotEqual %bool %x %u0", &format!("{divide}put %u0 %y"));
    let hoisted = divide.to_owned() + &only_if("OpINotEqual %bool %x %u0", "put %u0 %y");
    assert_kernels(1, [&hoisted, &guarded], "same");
    assert_kernels(1, [&guarded, &hoisted], "differs: the run: finished before, stopped");
    assert_kernels(1, ["", &counting_to("%n1", "", "")], "differs: the run");
}

#[test]
fn comparing_nothing_is_inconclusive() {
    let always = "%y = OpUDiv %uint %x %u0";
    assert_kernels(1, [always, ""], "inconclusive: every seed was dropped");
    assert_kernels(1, ["put %u0 %undef", ""], "inconclusive: no seed made");
    let rare = only_if("OpULessThan %bool %x %u0", "put %u0 %u1");
    assert_kernels(1, [&rare, ""], "inconclusive: no seed made");
    assert_kernels(1, ["", ""], "same");
    assert!(verdict(&[1, 2, 3], &compute(1, ""), false).starts_with("inconclusive: before:"));
}

#[test]
fn further_seeds_are_searched_for_code_that_was_not_reached() {
    for rare in 0..16 {
        let condition = format!("OpIEqual %bool %low %u{rare}");
        let text = |value| {
            let store = only_if(&condition, &format!("put %u0 {value}"));
            format!("%low = OpBitwiseAnd %uint %x %u15\n{store}")
        };
        assert_kernels(1, [&text("%u1"), &text("%u2")], "differs");
    }
}

#[test]
fn rounding_is_not_a_difference_unless_floats_are_strict() {
    let there_and_back = "%big = OpFAdd %float %x %f4096\n%y = OpFSub %float %big %f4096";
    let same = "%y = OpCopyObject %float %x";
    assert_eq!(of_floats([there_and_back, same]), [true, false]);
    let tie = |source: &str| {
        let source = source.replace("%y", "%z");
        format!("{source}\n%less = OpFOrdLessThan %bool %z %x\n%y = OpSelect %float %less %f1 %f9")
    };
    assert_eq!(of_floats([&tie(there_and_back), &tie(same)]), [true, false]);
    let precise =
        format!("OpDecorate %big NoContraction\nOpDecorate %y NoContraction\n{there_and_back}");
    assert_eq!(of_floats([&precise, same]), [false, false]);
    let scaled = ["%y = OpFMul %float %x %f1000", "%y = OpFMul %float %x %f1001"];
    assert_eq!(of_floats(scaled), [false, false]);
}

#[test]
fn a_data_race_is_not_a_difference() {
    let last_wins = "put %u0 %tid\nput %u1 %x";
    let first_wins = "%back = OpISub %uint %u3 %tid\nput %u0 %back\nput %u1 %x";
    assert_kernels(4, [last_wins, first_wins], "same");
    assert_kernels(1, [last_wins, first_wins], "differs");
}

#[test]
fn a_derivative_moved_into_a_branch_differs() {
    let derivative = "%d = OpDPdx %v2float %at\n%y = OpCompositeExtract %float %d 0\n";
    let branch =
        |body: &str| only_if("OpULessThan %bool %tid %u2", &format!("{body}OpStore %color %y"));
    let (before, after) =
        (fragment(&(derivative.to_owned() + &branch(""))), fragment(&branch(derivative)));
    assert!(verdict(&before, &after, false).starts_with("differs: color of invocation 0"));
}

#[test]
fn specialization_constants_vary() {
    let declare = "OpDecorate %count SpecId 0\n%count = OpSpecConstant %uint 2\n";
    assert_kernels(
        1,
        [&format!("{declare}put %u0 %count"), &format!("{declare}put %u0 %u2")],
        "differs",
    );
    assert_kernels(1, [&format!("{declare}put %u0 %count"), "put %u0 %u2"], "same");
}

#[test]
fn an_entry_point_that_is_declared_twice_is_not_compared() {
    let valid = compute(1, "put %u2 %u5");
    let parsed = spirula_spirv::Module::parse(&valid).unwrap();
    let entry = parsed.insts().find(|inst| inst.op() == spirula_spirv::Op::EntryPoint).unwrap();
    let module = [&valid[..entry.offset()], entry.words(), &valid[entry.offset()..]].concat();
    let verdict = verdict(&module, &module, false);
    assert!(verdict.starts_with("inconclusive") && verdict.contains("declared twice"), "{verdict}");
}
