//! Variables, and pointers into them that stay in range.

use crate::builder::{Id, list};
use crate::types::{Scalar, Ty};
use crate::{Generator, Item};

#[derive(Clone)]
pub struct Variable {
    pub pointer: Id,
    pub class: &'static str,
    pub ty: Ty,
    pub writable: bool,
    /// Whether `ty` is the array in a buffer's block, which is only accessed by element.
    pub in_block: bool,
    /// The index in that array of this invocation's first element.
    pub first: Option<Id>,
}

impl Variable {
    pub fn new(pointer: Id, class: &'static str, ty: Ty) -> Variable {
        Variable { pointer, class, ty, writable: true, in_block: false, first: None }
    }

    /// Whether it has a part of this type that can be loaded.
    fn offers(&self, ty: &Ty) -> bool {
        self.ty.contains(ty) && !(self.in_block && self.ty == *ty)
    }
}

impl Generator<'_, '_> {
    pub(crate) fn variable(&mut self, wanted: impl Fn(&Variable) -> bool) -> Option<Variable> {
        self.find(|item| match item {
            Item::Variable(variable) if wanted(variable) => Some(variable.clone()),
            _ => None,
        })
    }

    pub(crate) fn load(&mut self, ty: &Ty) -> Option<Id> {
        let variable = self.variable(|variable| variable.offers(ty))?;
        let pointer = self.pointer_to(&variable, ty);
        Some(self.out.emit("OpLoad", ty, &[pointer]))
    }

    pub(crate) fn load_from(&mut self, variable: &Variable, ty: &Ty) -> Id {
        let pointer = self.pointer_to(variable, ty);
        self.out.emit("OpLoad", ty, &[pointer])
    }

    /// The type of some part of a variable.
    pub(crate) fn part_type(&mut self, variable: &Variable) -> Ty {
        let mut ty = variable.ty.clone();
        while !ty.parts().is_empty() {
            if variable.offers(&ty) && self.choices.one_in(4) {
                break;
            }
            ty = self.choices.pick(&ty.parts());
        }
        ty
    }

    /// A pointer to a part of `variable` that has the type `wanted`.
    pub(crate) fn pointer_to(&mut self, variable: &Variable, wanted: &Ty) -> Id {
        let (mut ty, mut indices) = (variable.ty.clone(), Vec::new());
        while ty != *wanted {
            let parts = ty.parts();
            let fitting: Vec<_> =
                (0..parts.len()).filter(|&at| parts[at].contains(wanted)).collect();
            let at = self.choices.pick(&fitting);
            indices.push(match ty {
                Ty::Array(_, len) => self.index(len),
                Ty::Basic(..) | Ty::Matrix(_) if self.choices.one_in(6) => {
                    self.index(parts.len() as u32)
                }
                _ => self.out.uint(at as u32),
            });
            ty = parts[at].clone();
        }
        self.chain(variable, wanted, indices)
    }

    /// A pointer to an element of an array.
    pub(crate) fn element(&mut self, variable: &Variable, index: Id) -> Id {
        self.chain(variable, &variable.ty.parts()[0], vec![index])
    }

    pub(crate) fn chain(&mut self, variable: &Variable, ty: &Ty, mut indices: Vec<Id>) -> Id {
        if let Some(first) = variable.first {
            indices[0] = self.out.emit("OpIAdd", &Ty::UINT, &[first, indices[0]]);
        }
        if variable.in_block {
            indices.insert(0, self.out.uint(0));
        }
        if indices.is_empty() {
            return variable.pointer;
        }
        let (pointer, base) = (self.out.pointer(variable.class, ty), variable.pointer);
        self.out.value(&format!("OpAccessChain {pointer} {base} {}", list(&indices)))
    }

    /// A 32-bit integer below `len`.
    pub(crate) fn index(&mut self, len: u32) -> Id {
        let kind = self.choices.below(8);
        let counter = self.counter().filter(|_| kind >= 2);
        let value = match counter {
            Some(counter) => {
                let value = self.counter_as(&counter, Scalar::UINT);
                match counter.max {
                    Some(max) if max < len => return self.affine(value, max, len),
                    _ => value,
                }
            }
            None if kind == 1 => {
                let source = self.interface.source.clone();
                let at = self.out.uint(self.choices.below(4));
                let pointer = self.element(&source, at);
                self.out.emit("OpLoad", &Ty::UINT, &[pointer])
            }
            None => return self.out.uint(self.choices.below(len)),
        };
        let len = self.out.uint(len);
        self.op("OpUMod", &Ty::UINT, &[value, len])
    }

    /// A linear function that takes a value of at most `max` to one below `len`.
    fn affine(&mut self, value: Id, max: u32, len: u32) -> Id {
        let (op, constant) = match self.choices.below(6) {
            3 => ("OpIAdd", self.choices.below((len - max).min(3))),
            4 => ("OpISub", max),
            5 if 2 * max < len => ("OpIMul", 2),
            _ => return value,
        };
        let constant = self.out.uint(constant);
        self.op(op, &Ty::UINT, &[constant, value])
    }

    /// A value from the uniform buffer, of at most `max`.
    pub(crate) fn uniform_count(&mut self, max: u32) -> Id {
        let uniforms = self.interface.uniforms.clone();
        let indices = [2, 2].map(|count| self.out.uint(self.choices.below(count)));
        let pointer = self.chain(&uniforms, &Ty::UINT, indices.into());
        let value = self.out.emit("OpLoad", &Ty::UINT, &[pointer]);
        let limit = self.out.uint(max + 1);
        self.op("OpUMod", &Ty::UINT, &[value, limit])
    }
}
