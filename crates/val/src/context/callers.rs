//! Which entry point, of those that reach a function, a rule is concerned with.
//!
//! Many entry points may share many functions, so they are not listed for each. One walk for each
//! concern, made on first need, gives every function the entry point that matters most.

use super::{Cx, EntryPoint};
use spirula_spirv::*;
use std::cell::OnceCell;

/// The entry points that a rule asks for.
#[derive(Clone, Copy)]
pub(crate) enum Concern {
    Reconverges,
    HasFastMathDefault,
    /// Not a fragment shader, and no mode groups its invocations.
    LacksNeighbours,
    LacksInterlock,
    LacksDepthReplacing,
    /// The lowest `OutputVertices`.
    FewestVertices,
    /// The lowest `OutputPrimitivesEXT`.
    FewestPrimitives,
}

/// For each concern and each function, a position in `Cx::entry_points`.
#[derive(Default)]
pub(super) struct Callers([OnceCell<Vec<Option<u32>>>; Concern::FewestPrimitives as usize + 1]);

impl Concern {
    /// `None` for an entry point that is of no concern. Of the others, the lowest matters most.
    fn rank(self, cx: &Cx, entry: &EntryPoint) -> Option<u32> {
        use ExecutionMode as E;
        let has_any = |modes: &[E]| modes.iter().any(|&mode| cx.has_mode(entry, mode));
        let limit = |mode| Some(cx.mode(entry, mode)?.arg(view::ExecutionMode::PARAMETERS));
        let holds = match self {
            Concern::FewestVertices => return limit(E::OutputVertices),
            Concern::FewestPrimitives => return limit(E::OutputPrimitivesEXT),
            Concern::Reconverges => has_any(&[E::MaximallyReconvergesKHR]),
            Concern::HasFastMathDefault => has_any(&[E::FPFastMathDefault]),
            Concern::LacksNeighbours => {
                entry.model != ExecutionModel::Fragment
                    && !has_any(&[E::DerivativeGroupQuadsKHR, E::DerivativeGroupLinearKHR])
            }
            Concern::LacksInterlock => !has_any(&[
                E::PixelInterlockOrderedEXT,
                E::PixelInterlockUnorderedEXT,
                E::SampleInterlockOrderedEXT,
                E::SampleInterlockUnorderedEXT,
                E::ShadingRateInterlockOrderedEXT,
                E::ShadingRateInterlockUnorderedEXT,
            ]),
            Concern::LacksDepthReplacing => !has_any(&[E::DepthReplacing]),
        };
        holds.then_some(0)
    }
}

impl<'a> Cx<'a> {
    /// An entry point of that concern whose call tree holds `inst`. For execution models, see
    /// [`Cx::models`].
    pub fn entry_point_reaching(&self, inst: Inst, concern: Concern) -> Option<&EntryPoint<'a>> {
        let function = self.function_at(inst.index())?;
        let found = self.callers.0[concern as usize].get_or_init(|| self.spread(concern));
        Some(&self.entry_points[found[function as usize]? as usize])
    }

    fn spread(&self, concern: Concern) -> Vec<Option<u32>> {
        let entries = self.entry_points.iter().zip(0..);
        let mut ranked: Vec<(u32, u32)> =
            entries.filter_map(|(entry, at)| Some((concern.rank(self, entry)?, at))).collect();
        ranked.sort_unstable();
        let (mut found, mut stack) = (vec![None; self.functions.len()], Vec::new());
        for (_, at) in ranked {
            stack.extend(self.function_index(self.entry_points[at as usize].function));
            while let Some(function) = stack.pop() {
                if found[function as usize].is_none() {
                    found[function as usize] = Some(at);
                    stack.extend(self.calls.successors(function));
                }
            }
        }
        found
    }
}
