//! Subgroup operations see the invocations that run together.

use crate::support::*;

fn of_each(instruction: &str) -> String {
    written(4, &format!("%x = {instruction}\nput %tid %x"))
}

#[test]
fn reductions_scans_and_shuffles() {
    assert_eq!(of_each("OpGroupNonUniformIAdd %uint %u3 Reduce %tid"), "6 6 6 6");
    assert_eq!(of_each("OpGroupNonUniformIAdd %uint %u3 InclusiveScan %tid"), "0 1 3 6");
    assert_eq!(of_each("OpGroupNonUniformIMul %uint %u3 ExclusiveScan %u2"), "1 2 4 8");
    assert_eq!(of_each("OpGroupNonUniformUMax %uint %u3 ClusteredReduce %tid %u2"), "1 1 3 3");
    assert_eq!(of_each("OpGroupNonUniformShuffleXor %uint %u3 %tid %u1"), "1 0 3 2");
    assert_eq!(of_each("OpGroupNonUniformBroadcast %uint %u3 %tid %u2"), "2 2 2 2");
    assert_eq!(of_each("OpGroupNonUniformShuffle %uint %u3 %tid %u9"), "? ? ? ?");
}

#[test]
fn a_subgroup_has_32_invocations() {
    let sizes = written(34, "%x = OpGroupNonUniformIAdd %uint %u3 Reduce %u1\nput %tid %x");
    assert_eq!(sizes, "32 ".repeat(32) + "2 2");
}

#[test]
fn a_ballot_in_a_branch_sees_only_that_branch() {
    let ballot = "%yes = OpConstantTrue %bool
                  %bits = OpGroupNonUniformBallot %v4uint %u3 %yes
                  %x = OpCompositeExtract %uint %bits 0
                  put %tid %x";
    assert_eq!(written(4, &only_if("OpINotEqual %bool %tid %u1", ballot)), "13 13 13");
}

#[test]
fn invocations_meet_again_after_a_loop() {
    let count = |name| format!("{name} = OpGroupNonUniformIAdd %uint %u3 Reduce %u1\n");
    let inside = count("%running") + "put %i %running";
    let text = counting_to("%tid", "", &inside) + &count("%all") + "put %u3 %all";
    assert_eq!(written(4, &text), "3 2 1 4");
}
