//! Writes globals, each after those that it needs.

use super::Exporter;
use crate::{Global, GlobalData, Value, Views};
use spirula_spirv::{Id, Op, ShaderDebug};

/// The most operands that a type or a constant gets before the rest go to a continuation. An
/// instruction counts its words in 16 bits, with those of its opcode, type and id.
const MAX_OPERANDS: usize = 0xffff - 3;

fn continuation(op: Op) -> Option<Op> {
    match op {
        Op::TypeStruct => Some(Op::TypeStructContinuedINTEL),
        Op::ConstantComposite => Some(Op::ConstantCompositeContinuedINTEL),
        Op::SpecConstantComposite => Some(Op::SpecConstantCompositeContinuedINTEL),
        _ => None,
    }
}

impl Exporter<'_> {
    pub(super) fn all_globals(&mut self) {
        let globals = self.globals;
        // Each entry is a global, and whether those that it needs are written.
        let mut stack: Vec<(Global, bool)> = Vec::new();
        for (root, data) in globals.iter() {
            if !data.on_demand || self.ids.of_global[root] != 0 {
                stack.push((root, false));
            }
            while let Some((global, ready)) = stack.pop() {
                if ready {
                    self.global(global);
                } else if self.written.insert(global) {
                    stack.push((global, true));
                    let first = stack.len();
                    let needed = globals[global]
                        .references()
                        .filter(|&used| self.must_precede(used, global));
                    needed.for_each(|used| stack.push((used, false)));
                    stack[first..].reverse();
                }
            }
        }
        if self.line.is_some() {
            self.definitions.write(Op::NoLine, []);
        }
        for &(ty, id) in &self.undefs {
            self.definitions.write(Op::Undef, [self.ids.global(ty), id]);
        }
    }

    fn must_precede(&self, used: Global, user: Global) -> bool {
        let globals = self.globals;
        let data = &globals[used];
        if self.written.contains(used) || data.removed || data.op == Op::Function {
            return false;
        }
        let is_forward_pointer = data.forward
            && matches!(globals[user].op, Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray);
        // Debug descriptions and graphs may refer ahead, and the input's order is known to be legal.
        let is_ahead =
            used > user && data.id != 0 && (data.trailing || globals.ext_inst(used).is_some());
        !is_forward_pointer && !is_ahead
    }

    fn global(&mut self, global: Global) {
        let data = &self.globals[global];
        let id = data.op.info().has_result.then(|| self.ids.global(global));
        if let Some(id) = id {
            self.describe(id, data);
        }
        if data.op == Op::Function {
            return;
        }
        self.announce_pointers(global, data);
        let is_debug = self.globals.debug_kind(global).is_some();
        let mut words = smallvec::SmallVec::<[u32; 16]>::new();
        [data.ty.map(|ty| self.ids.global(ty)), id]
            .into_iter()
            .flatten()
            .for_each(|id| words.push(id));
        let prefix = words.len();
        for &arg in &data.args {
            // spirv-val lets a description name only a typed variable.
            let is_gone = |used: Global| {
                self.globals.is_removed(used) || self.globals[used].op == Op::UntypedVariableKHR
            };
            let gone = is_debug && arg.global().is_some_and(is_gone);
            words.push(if gone { self.debug_none(data) } else { self.ids.word(arg) });
        }
        let section = match data.op {
            Op::ExtInstImport => &mut self.imports,
            Op::String => &mut self.strings,
            _ if data.trailing => &mut self.trailing,
            _ => {
                self.global_line(data);
                &mut self.definitions
            }
        };
        let next = continuation(data.op).filter(|_| words.len() > 0xfffe);
        let (first, rest) =
            words.split_at(if next.is_some() { prefix + MAX_OPERANDS } else { words.len() });
        section.write(data.op, first.iter().copied());
        rest.chunks(MAX_OPERANDS)
            .zip(std::iter::repeat(next).flatten())
            .for_each(|(chunk, op)| section.write(op, chunk.iter().copied()));
    }

    fn describe(&mut self, id: Id, data: &GlobalData) {
        self.name(id, data.name);
        for &(member, name) in &data.member_names {
            self.names.write(
                Op::MemberName,
                [id, member].into_iter().chain(self.globals.words(name).iter().copied()),
            );
        }
        data.annotations.iter().for_each(|annotation| self.annotation(id, annotation));
    }

    /// Writes `OpTypeForwardPointer` for the pointer types that `data` names before their definition,
    /// and for itself. It stays even where the order does not need it: spirv-val takes any other
    /// pointer to contain its pointee, and then limits its use if that has 8- or 16-bit types.
    fn announce_pointers(&mut self, global: Global, data: &GlobalData) {
        for used in data.args.iter().filter_map(|arg| arg.global()).chain([global]) {
            let pointer = &self.globals[used];
            if pointer.forward && self.announced.insert(used) {
                let class = pointer.as_type_any_pointer().storage_class();
                self.definitions.write(Op::TypeForwardPointer, [self.ids.global(used), class.0]);
            }
        }
    }

    fn global_line(&mut self, data: &GlobalData) {
        let line =
            self.globals.location(data.loc).line.filter(|line| !self.globals.is_removed(line.0));
        if std::mem::replace(&mut self.line, line) != line {
            match line {
                Some((file, line, column)) => {
                    self.definitions.write(Op::Line, [self.ids.global(file), line, column])
                }
                None => self.definitions.write(Op::NoLine, []),
            }
        }
    }

    /// A `DebugInfoNone` of the same set and result type as `user`.
    fn debug_none(&mut self, user: &GlobalData) -> Id {
        let (Some(void), Value::Global(import)) = (user.ty, user.as_ext_inst().set()) else {
            return 0;
        };
        *self.debug_nones.entry(import).or_insert_with(|| {
            let words = [
                self.ids.global(void),
                self.ids.fresh(),
                self.ids.global(import),
                ShaderDebug::DebugInfoNone.0,
            ];
            self.definitions.write(Op::ExtInst, words);
            words[1]
        })
    }
}
