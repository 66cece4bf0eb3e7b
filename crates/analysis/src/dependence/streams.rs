//! The one assumption about two bindings that are one buffer: that streams run in step.
//!
//! In `dst[to + i] = src[from + i]`, the two may meet in any two iterations for all that the code
//! says, and no loop that copies could be fused or split. A dispatch in place has `to == from`. So
//! `src[from + i + 1]` is not in step with that `dst`, and neither is a rotation, `src[(k + i) & 63]`.

use super::{Access, Dependences};
use crate::{Affine, Term};
use smallvec::SmallVec;

/// An index that moves with the loop of its access, and with nothing but counters.
struct Stream {
    position: usize,
    start: Affine,
    is_masked: bool,
    steps: SmallVec<[Step; 2]>,
}

/// What one counter adds to an index.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Step {
    /// Of its loop.
    depth: u32,
    factor: i64,
    /// If the factor is that of a symbol: how often the start has it, as the 1 in `(i + 1) * stride`.
    lead: Option<i64>,
}

impl Dependences<'_> {
    /// For accesses that may be in place, with their `matching` indices: whether both are streams that
    /// the code relates in no known way. Those are taken to meet within an iteration, or never.
    pub(super) fn run_in_step(&self, a: &Access, b: &Access, matching: &[(usize, usize)]) -> bool {
        let Some((a, b)) = self.stream(a).zip(self.stream(b)) else { return false };
        if !matching.contains(&(a.position, b.position)) {
            // The layouts differ, unless one of the two is matched with something else.
            return matching.iter().all(|pair| pair.0 != a.position && pair.1 != b.position);
        }
        let is_unrelated = match self.ev.difference(&a.start, &b.start) {
            Some(_) => a.steps.iter().any(|step| step.lead.is_some()),
            None => !a.is_masked && !b.is_masked,
        };
        a.steps == b.steps && a.start.constant == b.start.constant && is_unrelated
    }

    fn stream(&self, access: &Access) -> Option<Stream> {
        let (ev, id) = (&self.ev, access.within?);
        access.indices().iter().enumerate().find_map(|(position, &index)| {
            let unmasked = self.unmask(index);
            let mut start = ev.affine(unmasked.map_or(index, |masked| masked.0))?;
            let mut steps = SmallVec::new();
            let terms = start.terms.clone();
            let count = |symbol| {
                let is_it = |term| matches!(term, Term::Symbol(it) if ev.same_value(it, symbol));
                terms.iter().find(|it| is_it(it.0)).map_or(0, |it| it.1)
            };
            start.terms.retain(|&mut (term, factor)| {
                let owner = term.iteration().filter(|&owner| ev.nest.encloses(id, owner));
                let step = |owner| Step {
                    depth: ev.nest.depth(owner),
                    factor,
                    lead: term.symbol().map(count),
                };
                steps.extend(owner.map(step));
                owner.is_none()
            });
            steps.sort_unstable();
            let moves = steps.first().is_some_and(|step: &Step| step.depth == ev.nest.depth(id));
            (moves && ev.is_invariant_form(id, &start)).then_some(Stream {
                position,
                start,
                is_masked: unmasked.is_some(),
                steps,
            })
        })
    }
}
