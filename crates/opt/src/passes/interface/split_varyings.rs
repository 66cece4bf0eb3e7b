//! Gives each scalar or vector of an input or output array or matrix a variable of its own.
//!
//! ```text
//! layout(location=2) out mat2 m; m = x   =>   out vec2 m0 at 2, m1 at 3; m0 = x[0]; m1 = x[1]
//! ```
//!
//! An index that is not constant goes into a copy in a local variable.

use super::dead_outputs::replace_unaccessed;
use crate::prelude::*;
use crate::tools::budget::{Bulk, MAX_OPERANDS};
use crate::tools::emit::Emit;
use crate::tools::variables;
use spirula_analysis::interface::{Access, AccessKind, Interface, Slot, StageVariable};
use spirula_spirv::ExecutionModel;

/// A piece costs an access chain, an access, and its share of a construct or an extract. An
/// indexed store both reads and writes it.
const INSTRUCTIONS_PER_PIECE: u64 = 6;

pub fn split_varyings(module: &mut Module, context: &mut Context) -> Result<(), Refusal> {
    let mut successors = FxHashMap::default();
    for class in [StorageClass::Input, StorageClass::Output] {
        let (interface, mut copies) = (Interface::new(module, class), FxHashMap::default());
        for (variable, accesses) in interface.variables.iter().zip(interface.accesses_by_variable())
        {
            let g = &mut module.globals;
            let Some(layout) = Layout::of(g, variable) else { continue };
            let cost = |access: &&Access| layout.cost(g, context, access);
            let Some(cost) = accesses.iter().map(cost).sum::<Option<u64>>() else { continue };
            if !context.budget.spend(Bulk::plain(cost)) {
                continue;
            }
            let pieces = layout.declare_pieces(g);
            for access in accesses {
                let emit = Emit::before(&mut module.functions[access.function], g, access.inst);
                let (layout, pieces, copies) = (&layout, &pieces[..], &mut copies);
                Rewrite { emit, layout, pieces, access, vertex: None, copies }.run();
            }
            successors.insert(variable.global, pieces);
        }
    }
    replace_unaccessed(module, &successors);
    Ok(())
}

/// A variable that is arrays and matrices all the way down to its pieces.
struct Layout<'a> {
    variable: &'a StageVariable,
    /// The type and the length of each level, outermost first.
    levels: Vec<(Type, u32)>,
    piece: Type,
    /// The array over vertices, if there is one.
    vertices: Option<Type>,
}

impl<'a> Layout<'a> {
    /// A captured variable has one offset for all of it, and an initializer one type.
    fn of(g: &Globals, variable: &'a StageVariable) -> Option<Layout<'a>> {
        let is_placed = variable.leaves.iter().all(|it| matches!(it.slot, Slot::Components { .. }));
        let has_initializer = variable.initializer.is_some();
        if !is_placed || variable.escapes || variable.is_in_feedback() || has_initializer {
            return None;
        }
        let (mut levels, mut piece) = (Vec::new(), variable.content?);
        while let Shape::Array { element, .. } | Shape::Matrix { column: element, .. } =
            g.shape(piece)
        {
            levels.push((piece, g.member_count(piece)?));
            piece = element;
        }
        let vertices = variables::content(g, variable.global).filter(|_| variable.is_arrayed);
        if levels.is_empty() || g[piece].op == Op::TypeStruct {
            return None;
        }
        Some(Layout { variable, levels, piece, vertices })
    }

    fn piece_count(&self) -> u32 {
        self.levels.iter().map(|level| level.1).product()
    }

    /// How many levels an access passes with constant indices, and the number of the part there.
    fn constant_prefix(&self, access: &Access) -> (usize, u32) {
        let indices = self.variable.within_vertex(&access.indices).iter().zip(&self.levels);
        let known =
            indices.map_while(|(index, level)| Some((index.filter(|&it| it < level.1)?, level.1)));
        known.fold((0, 0), |(depth, part), (index, length)| (depth + 1, part * length + index))
    }

    /// The instructions that an access becomes; `None` if it cannot be split.
    fn cost(&self, g: &Globals, context: &Context, access: &Access) -> Option<u64> {
        let (depth, _) = self.constant_prefix(access);
        if depth == self.levels.len() {
            return Some(1);
        }
        // An indexed store writes back its neighbours, which another invocation may own.
        let is_shared = match self.variable.stage {
            ExecutionModel::TessellationControl => !self.variable.is_arrayed,
            stage => matches!(stage, ExecutionModel::MeshEXT | ExecutionModel::MeshNV),
        };
        let is_indexed = self.variable.within_vertex(&access.path).len() > depth;
        if access.kind == AccessKind::Other
            || (access.kind == AccessKind::Store && is_indexed && is_shared)
            || !context.legality.is_plain_data(g, self.piece)
        {
            return None;
        }
        let vertices = match self.vertices.filter(|_| access.path.is_empty()) {
            Some(array) => g.member_count(array).filter(|&it| it as usize <= MAX_OPERANDS)?,
            None => 1,
        };
        Some(INSTRUCTIONS_PER_PIECE * u64::from(self.piece_count()) * u64::from(vertices))
    }

    fn declare_pieces(&self, g: &mut Globals) -> Vec<Global> {
        let content = match self.vertices {
            Some(array) => {
                let mut args = g[array].args.clone();
                args[view::TypeAnyArray::ELEMENT_TYPE] = self.piece.operand();
                g.intern_type(g[array].op, &args)
            }
            None => self.piece,
        };
        let firsts = self.variable.leaves.iter().step_by(g.components(self.piece).1 as usize);
        let mut pieces = Vec::new();
        for leaf in firsts {
            let indices = leaf.path[..self.levels.len()].iter();
            let suffix: String = indices.map(|index| format!("[{index}]")).collect();
            let piece = variables::derive(g, self.variable.global, content, &suffix);
            if let Slot::Components { location, .. } = leaf.slot {
                g.set_decoration(piece, Decoration::Location, &[location]);
            }
            pieces.push(piece);
        }
        pieces
    }
}

/// One access on its way to the pieces.
struct Rewrite<'a> {
    emit: Emit<'a>,
    layout: &'a Layout<'a>,
    pieces: &'a [Global],
    access: &'a Access,
    vertex: Option<Value>,
    /// The local variable for each function and type.
    copies: &'a mut FxHashMap<(usize, Type), Inst>,
}

impl Rewrite<'_> {
    fn run(mut self) {
        let (access, layout) = (self.access, self.layout);
        if let Some(array) = layout.vertices.filter(|_| access.path.is_empty()) {
            return self.all_vertices(array);
        }
        self.vertex = access.path.first().copied().filter(|_| layout.vertices.is_some());
        let (depth, part) = layout.constant_prefix(access);
        let rest = &layout.variable.within_vertex(&access.path)[depth..];
        let old = self.emit.f.arg(access.inst, access.operand);
        let Some(pointee) = self.emit.type_of(old).and_then(|ty| self.emit.g.pointee(ty)) else {
            return;
        };
        if depth == layout.levels.len() {
            let pointer = self.pointer(part, pointee, rest);
            self.emit.f.set_arg(access.inst, access.operand, pointer);
        } else if !rest.is_empty() {
            self.through_copy(depth, part, pointee, rest);
        } else if access.kind == AccessKind::Store {
            self.scatter(depth, part, self.emit.f.as_store(access.inst).object());
            self.emit.f.remove(access.inst);
        } else {
            let value = self.gather(depth, part);
            self.emit.f.replace(access.inst, value);
        }
    }

    fn all_vertices(&mut self, array: Type) {
        let (inst, mut loaded) = (self.access.inst, Args::new());
        for index in 0..self.emit.g.member_count(array).unwrap_or(0) {
            self.vertex = Some(self.emit.g.u32_constant(index));
            if self.access.kind == AccessKind::Store {
                let value = self.emit.f.as_store(inst).object();
                let value = self.emit.extract(self.layout.levels[0].0, value, index);
                self.scatter(0, 0, value);
            } else {
                loaded.push(self.gather(0, 0));
            }
        }
        match self.access.kind {
            AccessKind::Store => self.emit.f.remove(inst),
            _ => self.emit.f.rewrite(inst, Op::CompositeConstruct, &loaded),
        }
    }

    /// A read keeps its instruction, which may be an index of a later access.
    fn through_copy(&mut self, depth: usize, part: u32, pointee: Type, rest: &[Value]) {
        let (inst, ty) = (self.access.inst, self.layout.levels[depth].0);
        let make = || self.emit.f.insert_variable(self.emit.g, ty);
        let copy = Value::from(*self.copies.entry((self.access.function, ty)).or_insert_with(make));
        let whole = self.gather(depth, part);
        self.emit.store(copy, whole);
        let pointer = self.emit.chain(pointee, copy, rest);
        if self.access.kind != AccessKind::Store {
            return self.emit.f.rewrite(inst, Op::Load, &[pointer]);
        }
        self.emit.store(pointer, self.emit.f.as_store(inst).object());
        let whole = self.emit.op(Op::Load, ty, &[copy]);
        self.scatter(depth, part, whole);
        self.emit.f.remove(inst);
    }

    fn pointer(&mut self, piece: u32, pointee: Type, rest: &[Value]) -> Value {
        let path: Args = self.vertex.into_iter().chain(rest.iter().copied()).collect();
        self.emit.chain(pointee, self.pieces[piece as usize].into(), &path)
    }

    /// The access once more, on a whole piece.
    fn repeat_on(&mut self, piece: u32) -> Inst {
        let (pointer, inst) = (self.pointer(piece, self.layout.piece, &[]), self.access.inst);
        let copy = self.emit.f.insert_copy(At::Before(inst), inst);
        self.emit.f.set_arg(copy, self.access.operand, pointer);
        copy
    }

    fn gather(&mut self, depth: usize, part: u32) -> Value {
        let piece = self.layout.piece;
        match self.layout.levels.get(depth) {
            Some(&(ty, length)) => {
                let members: Args = (0..length)
                    .map(|index| self.gather(depth + 1, part * length + index))
                    .collect();
                self.emit.op(Op::CompositeConstruct, ty, &members)
            }
            None if self.access.kind == AccessKind::Store => {
                let pointer = self.pointer(part, piece, &[]);
                self.emit.op(Op::Load, piece, &[pointer])
            }
            None => {
                let read = self.repeat_on(part);
                self.emit.f.set_type(read, piece);
                read.into()
            }
        }
    }

    fn scatter(&mut self, depth: usize, part: u32, value: Value) {
        let Some(&(_, length)) = self.layout.levels.get(depth) else {
            let store = self.repeat_on(part);
            return self.emit.f.set_arg(store, view::Store::OBJECT, value);
        };
        let ty = self.layout.levels.get(depth + 1).map_or(self.layout.piece, |level| level.0);
        for index in 0..length {
            let member = self.emit.extract(ty, value, index);
            self.scatter(depth + 1, part * length + index, member);
        }
    }
}
