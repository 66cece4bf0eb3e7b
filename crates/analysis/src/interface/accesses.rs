//! The instructions that use inputs and outputs.

use super::StageVariable;
use crate::Address;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use spirula_ir::{Function, Global, Globals, Inst, Module, Value};
use spirula_spirv::{Glsl, Op, StorageClass, view};

/// The indices from a variable down, with that of the vertex. `None` is one that is not constant.
pub type Indices = SmallVec<[Option<u32>; 4]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    Load,
    Store,
    /// `InterpolateAtCentroid` and its kin.
    Interpolate,
    /// A call, a copy, an atomic or anything else. It may read and write all that it points to.
    Other,
}

/// A use of a pointer into an input or output, other than to make another such pointer.
#[derive(Clone, Debug)]
pub struct Access {
    /// The position of its function.
    pub function: usize,
    pub inst: Inst,
    /// Which operand the pointer is.
    pub operand: usize,
    pub kind: AccessKind,
    /// The number of its [`StageVariable`].
    pub variable: usize,
    pub path: SmallVec<[Value; 4]>,
    /// The same, as numbers.
    pub indices: Indices,
}

/// A part of a variable that the code looks at.
pub struct Piece {
    pub indices: Indices,
    /// The instruction whose result is exactly that part.
    pub value: Option<Inst>,
}

impl Access {
    /// What is looked at of a value that is read: all of it, unless it is only taken apart.
    pub fn pieces(&self, module: &Module) -> SmallVec<[Piece; 2]> {
        let f = &module.functions[self.function];
        let is_read = matches!(self.kind, AccessKind::Load | AccessKind::Interpolate);
        let parts = if is_read { self.parts(f, &module.globals) } else { None };
        let value = is_read.then_some(self.inst);
        parts.unwrap_or_else(|| smallvec![Piece { indices: self.indices.clone(), value }])
    }

    fn parts(&self, f: &Function, g: &Globals) -> Option<SmallVec<[Piece; 2]>> {
        let mut pieces = SmallVec::new();
        let mut add = |more: &mut dyn Iterator<Item = u32>, value| {
            let indices = self.indices.iter().copied().chain(more.map(Some)).collect();
            pieces.push(Piece { indices, value });
        };
        for found in f.uses(self.inst) {
            match (f.op(found.user), f.args(found.user)) {
                (Op::CompositeExtract, [_, path @ ..]) => {
                    add(&mut path.iter().map(|index| index.word()), Some(found.user))
                }
                (Op::VectorShuffle, [first, _, lanes @ ..]) => {
                    let skipped = g.member_count(f.type_of(g, *first)?)? * found.index as u32;
                    let length = g.member_count(f.ty(self.inst)?)?;
                    let own = lanes.iter().filter_map(|lane| lane.word().checked_sub(skipped));
                    for lane in own.filter(|&lane| lane < length) {
                        add(&mut std::iter::once(lane), None);
                    }
                }
                _ => return None,
            }
        }
        Some(pieces)
    }
}

pub(super) fn find(
    module: &Module,
    class: StorageClass,
    numbers: &FxHashMap<Global, usize>,
    variables: &[StageVariable],
) -> Vec<Access> {
    let (g, mut accesses) = (&module.globals, Vec::new());
    for (function, f) in module.functions.iter().enumerate().filter(|_| !variables.is_empty()) {
        let locate = |pointer: Value| {
            f.type_of(g, pointer).filter(|&ty| g.storage_class(ty) == Some(class))?;
            let address = Address::of(f, g, pointer);
            Some((*numbers.get(&address.root.value().global()?)?, address.path))
        };
        // A chain that is too long to follow counts as an access itself.
        for inst in f.all_insts().filter(|&inst| locate(inst.into()).is_none()) {
            for (operand, &pointer) in f.args(inst).iter().enumerate() {
                let Some((variable, path)) = locate(pointer) else { continue };
                let indices = path.iter().map(|&it| g.int_value(it)?.try_into().ok()).collect();
                let kind = kind_of(f, g, inst, operand);
                accesses.push(Access { function, inst, operand, kind, variable, path, indices });
            }
        }
    }
    accesses
}

fn kind_of(f: &Function, g: &Globals, inst: Inst, operand: usize) -> AccessKind {
    use Glsl as G;
    match (f.op(inst), f.glsl(g, inst)) {
        (Op::Load, _) => AccessKind::Load,
        (Op::Store, _) if operand == view::Store::POINTER => AccessKind::Store,
        (
            _,
            Some((G::InterpolateAtCentroid | G::InterpolateAtSample | G::InterpolateAtOffset, _)),
        ) => AccessKind::Interpolate,
        _ => AccessKind::Other,
    }
}
