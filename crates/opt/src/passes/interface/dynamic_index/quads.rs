//! Finds the switches that may part the invocations of a quad, and so lose their derivatives.

use super::Choice;
use crate::prelude::*;
use spirula_analysis::{Legality, Uniformity};
use spirula_spirv::Capability;

/// An index without `NonUniform` is uniform by the source's promise. But a front end may leave the
/// mark on any value that the index comes from, so in a module that may have one, an index needs proof.
///
/// It may be made before any switch: an index comes before its uses, which are replaced from the back.
pub(super) struct Divergent(Option<Uniformity>);

impl Divergent {
    pub fn new(f: &Function, g: &Globals, legality: &Legality) -> Divergent {
        let may_mark = g.has_capability(Capability::ShaderNonUniform);
        Divergent(may_mark.then(|| Uniformity::new(f, g, legality)))
    }

    /// Whether `user` needs its neighbours, and they may choose another element. `home` is the block
    /// that it, or what it is a copy of, had before any switch.
    pub fn splits_quad(
        &self,
        f: &Function,
        g: &Globals,
        legality: &Legality,
        user: Inst,
        home: Block,
        choice: Choice,
    ) -> bool {
        let Some(uniformity) = &self.0 else { return false };
        choice.length > 1
            && legality.is_collective(f, g, user)
            && !uniformity.is_uniform(f, g, choice.index, home)
    }
}
