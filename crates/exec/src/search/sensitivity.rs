//! Which instructions a run shows: those whose result would be seen if it were wrong. A result that
//! is clamped, not selected, multiplied by zero or lost in a larger sum shows nothing, and neither
//! does the sum of a number and zero, which is also their difference.

use crate::trace::{Kind, NodeId, Test, Trace, Want, real};
use spirula_scalar::Scalar;
use spirula_spirv::Op;

/// A result shows if an output changes by this share of a change in it. That is a hundred times the
/// tolerance of the comparison, for a fault that is about as large as the result.
const SHOWS: f64 = 1e-3;

/// An operation that hands on less than this share of a change is worth steering.
pub const PASSES: f64 = 0.05;

/// How far an operand is moved to measure that.
const NUDGE: f64 = 0.125;

/// What keeps an instruction from showing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle {
    /// The instruction hides the operand at this position.
    Hides(u32, usize),
    ZeroOperand(u32, usize),
    Undefined(u32),
}

#[derive(Default)]
pub struct Findings {
    pub newly_shown: usize,
    pub obstacles: Vec<(Obstacle, Want)>,
    /// About how many steps it took the time of.
    pub work: u64,
}

/// The share, from 0 to 1, of a change in one operand that reaches a node's result.
pub fn transfer(trace: &Trace, id: NodeId, at: usize, bits: impl Fn(NodeId) -> u64) -> f64 {
    let (node, used) = (&trace[id], trace.operands(id)[at]);
    let may_hide = match node.kind {
        Kind::Map(Op::Select, _) => at > 0,
        Kind::Map(Op::IMul | Op::ExtInst, _) => true,
        Kind::Map(..) => node.ty.is_float() && used.ty.is_float(),
        _ => false,
    };
    if !may_hide {
        return 1.0;
    }
    let (operand, result) = (Scalar::new(used.ty, bits(used.node)), Scalar::new(node.ty, bits(id)));
    let nudged = match real(operand) {
        _ if !used.ty.is_float() => operand.bits ^ 1,
        0.0 => Scalar::from_f64(used.ty, NUDGE).bits,
        x => Scalar::from_f64(used.ty, x * (1.0 - NUDGE)).bits,
    };
    match trace.compute(id, |position, other| if position == at { nudged } else { bits(other) }) {
        Some(moved) if moved == result.bits => 0.0,
        Some(moved) if node.ty.is_float() => {
            let change = (Scalar::new(node.ty, moved).to_f64() / result.to_f64() - 1.0).abs();
            if change.is_nan() { 0.0 } else { (change / NUDGE).min(1.0) }
        }
        _ => 1.0,
    }
}

/// Adds to `shown`, which is by instruction, all that flows visibly into one of `seen`.
pub fn examine(trace: &Trace, seen: impl Iterator<Item = NodeId>, shown: &mut [bool]) -> Findings {
    let ids = 0..trace.nodes.len() as NodeId;
    let mut findings = Findings { work: trace.nodes.len() as u64 / 2, ..Findings::default() };
    // Only the nodes that something new flows into are worth looking at.
    let mut is_new = Vec::with_capacity(trace.nodes.len());
    for id in ids.clone() {
        let (node, operands) = (&trace[id], trace.operands(id));
        let computes = matches!(node.kind, Kind::Map(..) | Kind::Whole { .. }) && node.inst != 0;
        let is_own = computes && !shown[node.inst as usize];
        is_new.push(is_own || operands.iter().any(|used| is_new[used.node as usize]));
        if is_own && !node.defined && trace.first_undefined(id) == id {
            let want = Want { node: id, test: Test::Defined };
            findings.obstacles.push((Obstacle::Undefined(node.inst), want));
        }
    }
    let (mut gain, mut hiding) = (vec![0.0f64; trace.nodes.len()], Vec::new());
    seen.for_each(|id| gain[id as usize] = 1.0);
    for id in ids.rev().filter(|&id| is_new[id as usize] && trace[id].defined) {
        let own = gain[id as usize];
        if own < SHOWS {
            continue;
        }
        show(trace, id, shown, &mut findings);
        for (at, used) in trace.operands(id).iter().enumerate() {
            let index = used.node as usize;
            if is_new[index] && gain[index] < own {
                let passed = transfer(trace, id, at, |other| trace[other].bits);
                gain[index] = gain[index].max(own * passed);
                hiding.extend((passed < PASSES).then_some((id, at)));
                findings.work += 1;
            }
        }
    }
    hiding.retain(|&(id, at)| gain[trace.operands(id)[at].node as usize] < SHOWS);
    findings.obstacles.extend(hiding.into_iter().map(|(id, at)| {
        let want = match (trace[id].kind, trace.operands(id)[0].node) {
            (Kind::Map(Op::Select, _), node) => Want { node, test: Test::Is((at == 1).into()) },
            _ => Want { node: id, test: Test::Passes(at) },
        };
        (Obstacle::Hides(trace[id].inst, at), want)
    }));
    findings.obstacles.retain(|(obstacle, want)| match *obstacle {
        _ if !trace[want.node].steerable => false,
        Obstacle::ZeroOperand(inst, _) | Obstacle::Undefined(inst) => !shown[inst as usize],
        Obstacle::Hides(inst, _) => inst != 0,
    });
    findings
}

/// Notes a node whose result is seen.
fn show(trace: &Trace, id: NodeId, shown: &mut [bool], findings: &mut Findings) {
    use Op::*;
    let inst = trace[id].inst;
    let zero = match trace[id].kind {
        _ if inst == 0 || shown[inst as usize] => return,
        Kind::Map(IAdd | ISub | IMul | FAdd | FSub | FMul, _) => {
            trace.operands(id).iter().rposition(|&used| real(trace.scalar(used)) == 0.0)
        }
        Kind::Map(..) | Kind::Whole { .. } => None,
        _ => return,
    };
    match zero {
        Some(at) => {
            let want = Want { node: trace.operands(id)[at].node, test: Test::IsNot(0) };
            findings.obstacles.push((Obstacle::ZeroOperand(inst, at), want));
        }
        None => (shown[inst as usize], findings.newly_shown) = (true, findings.newly_shown + 1),
    }
}
