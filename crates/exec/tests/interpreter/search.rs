//! The search for inputs: each shader hides a fault from every plain seed.

use crate::support::*;
use spirula_exec::{
    Binding, Difference, Help, Number, Overrides, Verdict, Verification, VerifyOptions,
    check_defined, find_defined, verify,
};

/// `%a`, `%b` and `%x` are push constants.
const PUSH: &str = "
    OpDecorate %Push Block
    OpMemberDecorate %Push 0 Offset 0
    OpMemberDecorate %Push 1 Offset 4
    OpMemberDecorate %Push 2 Offset 8
    %Push = OpTypeStruct %uint %uint %float
    %ptr_Push = OpTypePointer PushConstant %Push
    %push = OpVariable %ptr_Push PushConstant
    %all = OpLoad %Push %push
    %a = OpCompositeExtract %uint %all 0
    %b = OpCompositeExtract %uint %all 1
    %x = OpCompositeExtract %float %all 2\n";

fn kernel(text: &str) -> Vec<u32> {
    compute(4, &format!("{PUSH}{text}"))
}

fn with(change: impl FnOnce(&mut VerifyOptions)) -> VerifyOptions {
    let mut options = VerifyOptions::default();
    change(&mut options);
    options
}

/// `FAULT` is 1000 in one module and 1001 in the other. The difference must be found, the same each
/// time, and shown again by its replay after a trip through text.
#[track_caller]
fn found_in(module: impl Fn(&str) -> Vec<u32>, text: &str) -> Difference {
    let [before, after] = ["1000", "1001"].map(|value| module(&text.replace("FAULT", value)));
    let verdict = |options: &VerifyOptions| verify(&before, &after, options).verdict;
    let usual = VerifyOptions::default();
    let Verdict::Differs(difference) = verdict(&usual) else { panic!("{:?}", verdict(&usual)) };
    assert_eq!(verdict(&usual), Verdict::Differs(difference.clone()));
    let mut replay = difference.replay(&usual);
    replay.overrides = replay.overrides.to_string().parse().unwrap();
    assert_eq!(verdict(&replay), Verdict::Differs(difference.clone()));
    assert_eq!(verify(&before, &before, &usual).verdict, Verdict::Same);
    difference
}

fn behind(condition: &str) -> String {
    only_if(condition, "put %tid %uFAULT")
}

#[test]
fn a_comparison_is_steered_by_what_flows_into_it() {
    let found = found_in(kernel, &behind("OpIEqual %bool %a %u123456"));
    assert_eq!(found.overrides.to_string(), "push.0=0x1e240");
    for (first, condition) in [
        ("%c = OpIMul %uint %a %u3\n%d = OpIAdd %uint %c %u7", "OpIEqual %bool %d %u30007"),
        ("%c = OpBitFieldUExtract %uint %a %u13 %u9", "OpIEqual %bool %c %u345"),
        ("%c = OpFMul %float %x %x", "OpFOrdGreaterThan %bool %c %f90000"),
        (
            "%c = OpIEqual %bool %a %u7777\n%d = OpIEqual %bool %b %u8888",
            "OpLogicalAnd %bool %c %d",
        ),
        (
            "%p = OpAccessChain %ptr_buffer %dst %u0 %u99\n%c = OpLoad %uint %p",
            "OpIEqual %bool %c %u424242",
        ),
    ] {
        found_in(kernel, &format!("{first}\n{}", behind(condition)));
    }
}

#[test]
fn an_inner_branch_is_taken_without_leaving_the_outer_one() {
    let inner = behind("OpIEqual %bool %low %u777");
    let inner = inner.replace("%condition", "%c2").replace("%merge", "%m2").replace("%then", "%t2");
    let fields = "%high = OpShiftRightLogical %uint %a %u16\n%low = OpBitwiseAnd %uint %a %u1023\n";
    found_in(kernel, &format!("{fields}{}", only_if("OpIEqual %bool %high %u555", &inner)));
}

#[test]
fn stage_inputs_texels_workgroups_and_constants_are_steered() {
    let store =
        |condition| only_if(condition, "%y = OpConvertUToF %float %uFAULT\nOpStore %color %y");
    let far = store("OpFOrdGreaterThan %bool %u %f5000");
    let found = found_in(fragment, &format!("%u = OpCompositeExtract %float %at 1\n{far}"));
    assert!(found.overrides.to_string().starts_with("location.0.1.0="), "{}", found.overrides);
    let texel = "OpDecorate %map DescriptorSet 0\nOpDecorate %map Binding 5
        %image = OpTypeImage %float 2D 0 0 0 1 Unknown
        %sampled = OpTypeSampledImage %image
        %ptr_map = OpTypePointer UniformConstant %sampled
        %map = OpVariable %ptr_map UniformConstant
        %handle = OpLoad %sampled %map
        %texel = OpImageSampleImplicitLod %v4float %handle %at
        %u = OpCompositeExtract %float %texel 3\n";
    let found = found_in(fragment, &format!("{texel}{}", store("OpFOrdEqual %bool %u %f1")));
    assert_eq!(found.overrides.to_string(), "image.0.5.0.3=0x3f800000");

    let id = "OpDecorate %ids BuiltIn GlobalInvocationId
        %ptr_ids = OpTypePointer Input %v3uint
        %ids = OpVariable %ptr_ids Input
        %three = OpLoad %v3uint %ids
        %z = OpCompositeExtract %uint %three 2\n";
    let found = found_in(kernel, &format!("{id}{}", behind("OpIEqual %bool %z %u50")));
    assert_eq!(found.overrides.to_string(), "group.2=0x32");
    let mode = "OpDecorate %mode SpecId 4\n%mode = OpSpecConstant %uint 0
        %next = OpSpecConstantOp %uint IAdd %mode %u1\n";
    let found = found_in(kernel, &format!("{mode}{}", behind("OpIEqual %bool %next %u78")));
    assert_eq!(found.spec_constants, [(4, Number::Unsigned(77))]);
}

/// Divides by zero unless `%a` is at least 4096, and all but never is.
const DIVIDES: &str = "%tiles = OpUDiv %uint %a %u4096\n%c = OpUDiv %uint %u9 %tiles\n";

#[test]
fn undefined_behaviour_and_endless_loops_are_steered_away_from() {
    found_in(kernel, &format!("{DIVIDES}put %tid %uFAULT"));
    found_in(kernel, "%c = OpISub %uint %a %u5000\nput %c %u1\nput %tid %uFAULT");
    let endless = counting_to("%end", "", "");
    found_in(kernel, &format!("%end = OpISub %uint %a %u5000\n{endless}put %tid %uFAULT"));
}

#[test]
fn a_result_that_is_clamped_or_scaled_to_nothing_is_brought_out() {
    let shader = |text: &str| fragment(&format!("{PUSH}{text}\nOpStore %color %y"));
    let sum = "%sum = OpFAdd %float %x %fFAULT\n";
    found_in(shader, &format!("{sum}%y = OpExtInst %float %glsl FMax %sum %f1100"));
    let weight = "%bit = OpBitwiseAnd %uint %a %u65536\n%weight = OpConvertUToF %float %bit\n";
    found_in(shader, &format!("{sum}{weight}%y = OpFMul %float %sum %weight"));
}

#[test]
fn code_that_only_the_second_module_has_is_searched_too() {
    let before = kernel("put %tid %u1");
    let after =
        kernel(&format!("put %tid %u1\n{}", only_if("OpIEqual %bool %b %u987654", "put %tid %u2")));
    let verdict = verify(&before, &after, &Default::default()).verdict;
    assert!(
        matches!(verdict, Verdict::Differs(found) if found.overrides.to_string() == "push.4=0xf1206")
    );
}

#[test]
fn a_loop_is_made_to_go_round_again() {
    let tiles = "%whole = OpUDiv %uint %a %u4096\n%end = OpIAdd %uint %whole %u1\n";
    let body = "%scaled = OpIMul %uint %i %uFAULT\nput %tid %scaled";
    found_in(kernel, &format!("{tiles}{}", counting_to("%end", "", body)));
}

#[test]
fn a_given_stage_input_reaches_both_modules_whatever_its_id() {
    let text = "%y = OpCompositeExtract %float %at 0\nOpStore %color %y";
    let [before, after] =
        ["", "%s = OpString \"s\"\n"].map(|more| fragment(&format!("{more}{text}")));
    let given = with(|options| options.inputs = vec![("uv".into(), vec![Number::Double(7.0); 2])]);
    assert_eq!(verify(&before, &after, &given).verdict, Verdict::Same);
}

/// No square leaves 2 when it is divided by 4.
fn unreachable(body: &str) -> Vec<u32> {
    let hash = "%c = OpIMul %uint %a %a\n%d = OpBitwiseAnd %uint %c %u3\n";
    let guarded = only_if("OpIEqual %bool %d %u2", &format!("OpLine %file 12 0\n{body}"));
    kernel(&format!("%file = OpString \"blur.comp\"\nOpName %main \"main\"\n{hash}{guarded}"))
}

fn against_itself(module: &[u32], options: &VerifyOptions) -> Verification {
    verify(module, module, options)
}

#[test]
fn a_verdict_on_little_says_what_was_missed_and_what_would_help() {
    let found = against_itself(&unreachable("put %tid %u1"), &Default::default());
    assert!(matches!(found.verdict, Verdict::Inconclusive(_)));
    assert_eq!(found.help, [Help::Buffer(Binding::PushConstants)]);
    let advice =
        ["not reached: 1 block from blur.comp:12 in main", "what may help: --buffer push=FILE"];
    assert_eq!(found.advice(), advice);

    let never = only_if("OpULessThan %bool %u1 %u0", "put %u9 %u1");
    let found = against_itself(&kernel(&format!("put %tid %a\n{never}")), &Default::default());
    assert!(found.rests_on_little() && found.advice()[0].starts_with("not reached: 1 block from"));
    let found = against_itself(&kernel("put %tid %a"), &Default::default());
    assert!(!found.rests_on_little() && found.advice().is_empty());
}

#[test]
fn the_effort_bounds_the_steps_and_can_be_raised() {
    let long = compute(1, &format!("{}put %u0 %i", counting_to("%u50000", "", "")));
    let found = against_itself(&long, &with(|options| options.effort = 100_000));
    assert!(matches!(found.verdict, Verdict::Inconclusive(_)) && found.help == [Help::Effort]);
    let found = against_itself(&long, &with(|options| options.effort = 2_000_000));
    assert_eq!(found.verdict, Verdict::Same);
    assert!(found.executed_before < 2_000_000, "{}", found.executed_before);
}

#[test]
fn given_inputs_are_used_and_never_changed() {
    let [before, after] = ["1", "2"]
        .map(|value| kernel(&behind("OpIEqual %bool %a %u123456").replace("FAULT", value)));
    let given = |a: u32| {
        let bytes = [a, 0, 0].map(u32::to_le_bytes).concat();
        verify(
            &before,
            &after,
            &with(|options| options.buffers = vec![(Binding::PushConstants, bytes)]),
        )
    };
    assert!(
        matches!(given(123_456).verdict, Verdict::Differs(found) if found.overrides.is_empty())
    );
    assert!(matches!(given(5).verdict, Verdict::Inconclusive(_)));
    let twice = with(|options| (options.groups, options.seeds) = (Some([2, 1, 1]), 1));
    let once = with(|options| options.seeds = 1);
    let executed = |options| against_itself(&kernel("put %tid %a"), options).executed_before;
    assert_eq!(executed(&twice), 2 * executed(&once));
}

#[test]
fn inputs_are_found_on_which_a_module_is_defined() {
    let (module, usual) = (kernel(&format!("{DIVIDES}put %tid %c")), VerifyOptions::default());
    assert!(check_defined(&module, &[0], &usual).is_err());
    let [run] = &find_defined(&module, &usual)[..] else { panic!() };
    assert_eq!(check_defined(&module, &[run.first_seed], run), Ok(()));
}

#[test]
fn overrides_refuse_text_of_another_form() {
    for text in ["push=0x1", "push.0=1", "push.0.0=0x1", "pull.0=0x1", "push.0=0xg", ","] {
        assert!(text.parse::<Overrides>().is_err(), "{text}");
    }
}
