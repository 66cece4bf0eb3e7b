//! Chains that were joined wrongly on purpose, which the interpreter must catch.

use crate::support::*;
use spirula::Verdict;

/// The stage in which a difference shows, if one does.
#[track_caller]
fn fault(stages: &[[Vec<u32>; 2]]) -> Option<usize> {
    let pairs: Vec<[&[u32]; 2]> =
        stages.iter().map(|[before, after]| [&before[..], after]).collect();
    let reports = spirula_exec::verify_chain(&pairs, &Default::default());
    match &reports.last().unwrap().verdict {
        Verdict::Same => None,
        Verdict::Differs(_) => Some(reports.len() - 1),
        other => panic!("{other:?}"),
    }
}

fn writers(sources: [&str; 2]) -> [Vec<u32>; 2] {
    sources.map(|source| vertex(&format!("out a float 0; out b float 1; {source}")))
}

/// The first reads `b`, and the second has `instead`.
fn readers(qualifier: &str, instead: &str) -> [Vec<u32>; 2] {
    ["get r float b", instead]
        .map(|it| fragment(&format!("in a float 0; in b float 1 {qualifier}; {it}")))
}

#[test]
fn an_output_may_go_only_if_nothing_reads_it() {
    let both = "put %x float a; put %y float b";
    assert_eq!(fault(&[writers([both, "put %y float b"]), readers("", "get r float b")]), None);
    assert_eq!(fault(&[writers([both, "put %x float a"]), readers("", "get r float b")]), Some(1));
}

#[test]
fn a_constant_must_hold_even_behind_a_rare_branch() {
    let two = "%r = OpCopyObject %float %f2";
    assert_eq!(fault(&[writers(["put %f2 float b", ""]), readers("", two)]), None);
    assert_eq!(fault(&[writers(["put %f3 float b", ""]), readers("", two)]), Some(1));
    let rarely = "put %f2 float b; in k uint 1; get n uint k; %c = OpIEqual %bool %n %u123456
        OpSelectionMerge %end None; OpBranchConditional %c %then %end
        %then = OpLabel; put %f3 float b; OpBranch %end; %end = OpLabel";
    assert_eq!(fault(&[writers([rarely, ""]), readers("", two)]), Some(1));
    let special = "%k = OpSpecConstant %float 2; OpDecorate %k SpecId 0; put %k float b";
    assert_eq!(fault(&[writers([special, ""]), readers("", two)]), Some(1));
}

#[test]
fn duplicates_must_be_equal_and_interpolated_alike() {
    let merged = |source, qualifier| {
        fault(&[writers([source, "put %x float a"]), readers(qualifier, "get r float a")])
    };
    assert_eq!(merged("put %x float a; put %x float b", ""), None);
    assert_eq!(merged("put %x float a; put %y float b", ""), Some(1));
    for qualifier in ["Flat", "NoPerspective", "Centroid", "Sample"] {
        assert_eq!(merged("put %x float a; put %x float b", qualifier), Some(1), "{qualifier}");
    }
}

#[test]
fn built_ins_and_captured_outputs_are_compared() {
    for output in ["out z float - BuiltIn=PointSize", "out z float 2 Offset=0"] {
        let after = format!("{output}; put %x float b");
        let before = format!("{after}; put %y float z");
        assert_eq!(fault(&[writers([&before, &after]), readers("", "get r float b")]), Some(0));
    }
}

#[test]
fn a_loss_shows_two_stages_later() {
    let relay = stage(
        "Geometry",
        "in b float_3 1; out c float 1; get x float b 0; put %x float c; OpEmitVertex",
    );
    let chain =
        [writers(["put %y float b", ""]), [relay.clone(), relay], readers("", "get r float b")];
    assert_eq!(fault(&chain), Some(2));
}
