//! The analyses of one function, as it is before a round of changes.

use super::{Certain, LoopBody, Obstacle};
use crate::prelude::*;
use spirula_analysis::{
    Costs, Dependences, Effect, Evolution, KnownTrips, Legality, Loop, LoopNest, Pressure, Touch,
    Uniformity,
};
use spirula_graph::Entity;
use spirula_spirv::{Class, Glsl};
use std::cell::OnceCell;

/// The analyses that few loops need are made on first use.
pub struct Survey<'a> {
    pub f: &'a Function,
    pub g: &'a Globals,
    pub legality: &'a Legality,
    pub nest: Arc<LoopNest>,
    uniformity: OnceCell<Uniformity>,
    costs: OnceCell<Costs>,
    pressure: OnceCell<Pressure>,
    undefined: OnceCell<EntitySet<Inst>>,
    trips: OnceCell<KnownTrips>,
    certain: Vec<OnceCell<Certain>>,
}

impl<'a> Survey<'a> {
    pub fn new(f: &'a Function, g: &'a Globals, legality: &'a Legality) -> Survey<'a> {
        let (uniformity, costs, pressure, undefined, trips) = Default::default();
        let nest = f.loops();
        let certain = nest.loops().map(|_| OnceCell::new()).collect();
        Survey { f, g, legality, nest, uniformity, costs, pressure, undefined, trips, certain }
    }

    pub fn evolution(&self) -> Evolution<'_> {
        Evolution::new(self.f, self.g, self.legality, &self.nest)
    }

    pub fn dependences(&self) -> Dependences<'_> {
        let trips = self.trips.get_or_init(|| KnownTrips::new(&self.nest));
        Dependences::sharing(self.evolution(), trips.clone())
    }

    pub fn costs(&self) -> &Costs {
        self.costs.get_or_init(|| Costs::new(self.f, self.g, self.legality))
    }

    /// In the registers of [`Survey::costs`].
    pub fn pressure(&self) -> &Pressure {
        self.pressure.get_or_init(|| self.costs().pressure(self.f, self.g))
    }

    pub fn certain(&self, id: Loop) -> &Certain {
        self.certain[id.index()].get_or_init(|| Certain::of(&self.evolution(), id, None))
    }

    /// Every loop header, outer before inner and definitions before uses. A loop construct whose
    /// back edge cannot be reached is among them, though the nest does not have it.
    pub fn headers(&self) -> Vec<Block> {
        let is_header = |&block: &Block| {
            self.nest.headed_by(block).is_some()
                || (self.legality.features.structured && self.f.is_loop_header(block))
        };
        self.nest.dominators().reverse_post_order().iter().copied().filter(is_header).collect()
    }

    /// The loop of this header, if it has none inside.
    pub fn innermost(&self, header: Block) -> Option<Loop> {
        self.nest.headed_by(header).filter(|&id| self.nest.children(Some(id)).next().is_none())
    }

    /// The instructions of a loop and its inner loops, in order.
    pub fn insts(&self, id: Loop) -> impl Iterator<Item = Inst> {
        self.nest.blocks(id).iter().flat_map(|&block| self.f.insts(block))
    }

    /// Whether it reads a buffer, an image or shared memory, which takes long.
    pub fn reads_memory(&self, inst: Inst) -> bool {
        let Survey { f, g, legality, .. } = *self;
        let class = || f.type_of(g, f.as_load(inst).pointer()).and_then(|ty| g.storage_class(ty));
        let is_shared =
            || matches!(class(), Some(StorageClass::Workgroup | StorageClass::CrossWorkgroup));
        legality.reads_resource(f, g, inst)
            || (f.op(inst) == Op::Load && is_shared())
            || (f.op(inst).info().class == Class::Image
                && legality.effect(f, g, inst) == Effect::Quad)
    }

    /// Whether the loop may exchange anything with other invocations, or end its own.
    pub fn communicates(&self, id: Loop) -> bool {
        let Survey { f, g, legality, .. } = *self;
        self.insts(id).any(|inst| {
            legality.may_end_invocation(f, g, inst)
                || matches!(legality.touch(f, g, inst), Touch::Shared | Touch::Everything)
        })
    }

    /// Whether it is a scalar or a vector that a phi can hold.
    pub fn is_number(&self, ty: Type) -> bool {
        self.g.scalar_width(self.g.components(ty).0).is_some()
            && self.legality.is_plain_data(self.g, ty)
    }

    /// The blocks of a loop that end in `op`, have a real choice, and are no source of a back edge.
    pub fn inner_branches(&self, id: Loop, op: Op) -> impl Iterator<Item = Block> {
        let (f, dominators) = (self.f, self.nest.dominators());
        self.nest.blocks(id).iter().copied().filter(move |&block| {
            let succs = f.succs(block);
            f.op(f.terminator(block)) == op
                && succs.iter().any(|&succ| succ != succs[0])
                && !succs.iter().any(|&succ| dominators.dominates(succ, block))
        })
    }

    /// Whether invocations may be sent to different copies of `body` by a value used in `block`.
    pub fn check_convergence(
        &self,
        body: &LoopBody,
        value: Value,
        block: Block,
    ) -> Result<(), Obstacle> {
        let Survey { f, g, legality, .. } = *self;
        let mut insts = body.blocks.iter().flat_map(|&block| f.insts(block));
        let uniformity = || self.uniformity.get_or_init(|| Uniformity::new(f, g, legality));
        let is_convergent = || {
            insts.any(|at| legality.is_convergent(f, g, at) || legality.may_await_others(f, g, at))
        };
        let is_safe = !body.is_convergent.get_or_init(is_convergent)
            || uniformity().is_uniform(f, g, value, block);
        if is_safe { Ok(()) } else { Err(Obstacle::Divergent) }
    }

    /// Whether the value may stem from an uninitialized variable or a shift out of range. No new
    /// branch may depend on such a value.
    pub fn may_be_undefined(&self, value: Value) -> bool {
        let Value::Local(inst) = value else { return self.g.is_undef(value) };
        self.undefined.get_or_init(|| self.find_undefined()).contains(inst)
    }

    fn find_undefined(&self) -> EntitySet<Inst> {
        let f = self.f;
        let mut stack: Vec<Inst> = f.all_insts().filter(|&at| self.starts_undefined(at)).collect();
        let mut found: EntitySet<Inst> = stack.iter().copied().collect();
        while let Some(inst) = stack.pop() {
            stack.extend(f.users(inst).filter(|&user| found.insert(user)));
        }
        found
    }

    fn starts_undefined(&self, inst: Inst) -> bool {
        use StorageClass as S;
        let (f, g, args) = (self.f, self.g, self.f.args(inst));
        let source = match f.op(inst) {
            Op::Undef => true,
            Op::VectorShuffle => args.contains(&Value::Literal(u32::MAX)),
            Op::Load => {
                let class =
                    f.type_of(g, f.as_load(inst).pointer()).and_then(|ty| g.storage_class(ty));
                matches!(class, Some(S::Function | S::Private | S::Workgroup | S::Output))
            }
            Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
                !self.is_limited(f.as_shift(inst).shift())
            }
            _ => false,
        };
        source || args.iter().any(|&arg| g.is_undef(arg))
    }

    /// Whether a shift amount is a constant, or was brought into a range by one.
    fn is_limited(&self, amount: Value) -> bool {
        let (f, g) = (self.f, self.g);
        let Value::Local(inst) = amount else { return true };
        let limits = matches!(f.op(inst), Op::BitwiseAnd | Op::UMod)
            || matches!(f.glsl(g, inst), Some((Glsl::UMin, _)));
        limits && f.args(inst).iter().any(|&arg| g.constant(arg).is_some())
    }
}
