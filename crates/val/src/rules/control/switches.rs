//! Fall-through between the cases of a switch.

use super::Flow;
use crate::prelude::*;
use rustc_hash::FxHashMap;

/// `falls_to` gives, for each case, the case that it falls through to.
pub(super) fn check(cx: &Cx, flow: &Flow, header: u32, falls_to: &[Option<u32>]) -> Check {
    let [default, cases @ ..] = flow.graph.successors(header) else { return Ok(()) };
    let next = |case: u32| falls_to[case as usize];
    let fail = |fault: Fault| Err(fault.at(flow.terminator(cx, header)));
    let default_is_listed = cases.contains(default);
    for (at, &case) in cases.iter().enumerate() {
        let mut target = next(case);
        if target == Some(*default) && !default_is_listed {
            target = next(*default);
        }
        let following = cases.get(at + 1).copied();
        if let Some(target) = target.filter(|&to| following != Some(to) && following != Some(case))
        {
            let (case, target) = (flow.label(cx, case), flow.label(cx, target));
            return fail(fault!(
                "the case %{case} falls through to %{target}, so it must be listed directly before it"
            ));
        }
    }
    let mut entered_from = FxHashMap::default();
    for &case in flow.graph.successors(header) {
        if let Some(target) = next(case)
            && entered_from.insert(target, case).is_some_and(|other| other != case)
        {
            return fail(fault!("two cases fall through to the case %{}", flow.label(cx, target)));
        }
    }
    Ok(())
}
