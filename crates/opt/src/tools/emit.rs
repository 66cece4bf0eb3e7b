//! Writes a run of new instructions at one place.

use crate::prelude::*;
use spirula_spirv::Glsl;

pub struct Emit<'a> {
    pub f: &'a mut Function,
    pub g: &'a mut Globals,
    at: At,
}

impl<'a> Emit<'a> {
    pub fn at(f: &'a mut Function, g: &'a mut Globals, at: At) -> Emit<'a> {
        Emit { f, g, at }
    }

    /// Before an instruction that is not a phi.
    pub fn before(f: &'a mut Function, g: &'a mut Globals, inst: Inst) -> Emit<'a> {
        Emit { f, g, at: At::Before(inst) }
    }

    /// At the first place where a value is available.
    pub fn after(f: &'a mut Function, g: &'a mut Globals, value: Value) -> Emit<'a> {
        let first = match value {
            Value::Local(inst) if f.op(inst) != Op::FunctionParameter => f.next_inst(inst),
            _ => f.first_inst(f.entry()),
        };
        let next = std::iter::successors(first, |&inst| f.next_inst(inst))
            .find(|&inst| f.op(inst) != Op::Phi)
            .expect("a finished block ends in a terminator");
        Emit::before(f, g, next)
    }

    pub fn op(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.f.insert(self.at, op, ty, args).into()
    }

    pub fn glsl(&mut self, which: Glsl, ty: Type, args: &[Value]) -> Value {
        let head = [self.g.import_set("GLSL.std.450").into(), Value::Literal(which.0)];
        self.op(Op::ExtInst, ty, &[&head, args].concat())
    }

    pub fn extract(&mut self, ty: Type, composite: Value, index: u32) -> Value {
        self.op(Op::CompositeExtract, ty, &[composite, Value::Literal(index)])
    }

    /// A pointer to the `pointee` that `path` leads to from `base`.
    pub fn chain(&mut self, pointee: Type, base: Value, path: &[Value]) -> Value {
        let class = self.type_of(base).and_then(|ty| self.g.storage_class(ty));
        match class.filter(|_| !path.is_empty()) {
            Some(class) => {
                let ty = self.g.pointer_type(class, pointee);
                self.op(Op::AccessChain, ty, &[&[base], path].concat())
            }
            None => base,
        }
    }

    pub fn store(&mut self, pointer: Value, value: Value) -> Inst {
        self.f.insert(self.at, Op::Store, None, &[pointer, value])
    }

    /// An integer as an unsigned one of `width` bits; `resize` is `OpSConvert` or `OpUConvert`.
    pub fn unsigned(&mut self, value: Value, width: u32, resize: Op) -> Value {
        let wanted = self.g.int_type(width, false);
        match self.type_of(value) {
            Some(ty) if ty == wanted => value,
            Some(ty) if self.g.scalar_width(ty) == Some(width) => {
                self.op(Op::Bitcast, wanted, &[value])
            }
            _ => self.op(resize, wanted, &[value]),
        }
    }

    /// Adds the bits of `flags` to a local value's decorations.
    pub fn decorate(&mut self, value: Value, flags: Decor) -> Value {
        if let Value::Local(inst) = value {
            self.f.set_decor(inst, self.f.decor(inst).with(flags));
        }
        value
    }

    pub fn type_of(&self, value: Value) -> Option<Type> {
        self.f.type_of(self.g, value)
    }
}
