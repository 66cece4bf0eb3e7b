//! Assembly text, section by section.

use crate::types::{Scalar, Ty};
use std::collections::{BTreeSet, HashMap};
use std::fmt;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Id(u32);

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

pub fn list(ids: &[Id]) -> String {
    ids.iter().map(Id::to_string).collect::<Vec<_>>().join(" ")
}

#[derive(Default)]
pub struct Builder {
    last_id: u32,
    pub capabilities: BTreeSet<&'static str>,
    pub extensions: BTreeSet<&'static str>,
    strings: String,
    decorations: String,
    globals: String,
    interned: HashMap<String, Id>,
    functions: String,
    /// The two parts of the function being written.
    locals: String,
    code: String,
    /// The label of the current block.
    pub block: Id,
}

impl Builder {
    pub fn id(&mut self) -> Id {
        self.last_id += 1;
        Id(self.last_id)
    }

    pub fn decorate(&mut self, target: Id, decoration: &str) {
        self.decorations += &format!("OpDecorate {target} {decoration}\n");
    }

    pub fn decorate_member(&mut self, target: Id, member: u32, decoration: &str) {
        self.decorations += &format!("OpMemberDecorate {target} {member} {decoration}\n");
    }

    pub fn string(&mut self, text: &str) -> Id {
        let id = self.id();
        self.strings += &format!("{id} = OpString \"{text}\"\n");
        id
    }

    /// A declaration without a result, or with one that was numbered in advance.
    pub fn global_line(&mut self, text: &str) {
        self.globals.extend([text, "\n"]);
    }

    pub fn global(&mut self, text: &str) -> Id {
        let id = self.id();
        self.globals += &format!("{id} = {text}\n");
        id
    }

    /// A global that is declared only once.
    pub fn intern(&mut self, text: String) -> Id {
        if let Some(&id) = self.interned.get(&text) {
            return id;
        }
        let id = self.global(&text);
        self.interned.insert(text, id);
        id
    }

    pub fn ty(&mut self, ty: &Ty) -> Id {
        let text = match *ty {
            Ty::Basic(Scalar::Bool, 1) => "OpTypeBool".into(),
            Ty::Basic(Scalar::Int { width, signed }, 1) => {
                format!("OpTypeInt {width} {}", u8::from(signed))
            }
            Ty::Basic(Scalar::Float { width }, 1) => format!("OpTypeFloat {width}"),
            Ty::Basic(_, count) => format!("OpTypeVector {} {count}", self.ty(&ty.parts()[0])),
            Ty::Matrix(size) => format!("OpTypeMatrix {} {size}", self.ty(&ty.parts()[0])),
            Ty::Array(ref element, len) => {
                format!("OpTypeArray {} {}", self.ty(element), self.uint(len))
            }
            Ty::Struct(ref members) => {
                let members: Vec<Id> = members.iter().map(|member| self.ty(member)).collect();
                format!("OpTypeStruct {}", list(&members))
            }
        };
        self.intern(text)
    }

    pub fn void(&mut self) -> Id {
        self.intern("OpTypeVoid".into())
    }

    pub fn pointer(&mut self, class: &str, pointee: &Ty) -> Id {
        let pointee = self.ty(pointee);
        self.intern(format!("OpTypePointer {class} {pointee}"))
    }

    /// A constant with these operands.
    pub fn constant(&mut self, op: &str, ty: &Ty, operands: impl fmt::Display) -> Id {
        let ty = self.ty(ty);
        self.intern(format!("{op} {ty} {operands}"))
    }

    /// A constant of any type with `value` in each scalar. An integer wraps.
    pub fn splat(&mut self, ty: &Ty, value: i64) -> Id {
        match *ty {
            Ty::Basic(Scalar::Bool, 1) if value & 1 == 0 => {
                self.constant("OpConstantFalse", ty, "")
            }
            Ty::Basic(Scalar::Bool, 1) => self.constant("OpConstantTrue", ty, ""),
            Ty::Basic(Scalar::Int { width, signed }, 1) => {
                let (unused, top) = (64 - width, value << (64 - width));
                match signed {
                    true => self.constant("OpConstant", ty, top >> unused),
                    false => self.constant("OpConstant", ty, top as u64 >> unused),
                }
            }
            Ty::Basic(_, 1) => self.constant("OpConstant", ty, value),
            _ => {
                let parts: Vec<Id> =
                    ty.parts().iter().map(|part| self.splat(part, value)).collect();
                self.constant("OpConstantComposite", ty, list(&parts))
            }
        }
    }

    pub fn uint(&mut self, value: u32) -> Id {
        self.splat(&Ty::UINT, value.into())
    }

    pub fn local(&mut self, ty: &Ty, initializer: Option<Id>) -> Id {
        let ty = self.ty(ty);
        self.local_of(ty, initializer)
    }

    pub fn local_of(&mut self, ty: Id, initializer: Option<Id>) -> Id {
        let (id, pointer) = (self.id(), self.intern(format!("OpTypePointer Function {ty}")));
        let initializer = list(initializer.as_slice());
        self.locals += &format!("{id} = OpVariable {pointer} Function {initializer}\n");
        id
    }

    /// An instruction without a result, or with one that was numbered in advance.
    pub fn line(&mut self, text: &str) {
        self.code += text;
        self.code.push('\n');
    }

    pub fn value(&mut self, text: &str) -> Id {
        let id = self.id();
        self.line(&format!("{id} = {text}"));
        id
    }

    pub fn instruction(&mut self, op: &str, ty: &Ty, operands: &[Id]) -> String {
        format!("{op} {} {}", self.ty(ty), list(operands))
    }

    pub fn emit(&mut self, op: &str, ty: &Ty, operands: &[Id]) -> Id {
        let text = self.instruction(op, ty, operands);
        self.value(&text)
    }

    pub fn store(&mut self, pointer: Id, value: Id) {
        self.line(&format!("OpStore {pointer} {value}"));
    }

    pub fn label(&mut self, label: Id) {
        self.line(&format!("{label} = OpLabel"));
        self.block = label;
    }

    pub fn branch(&mut self, target: Id) {
        self.line(&format!("OpBranch {target}"));
    }

    pub fn branch_if(&mut self, condition: Id, then: Id, otherwise: Id) {
        self.line(&format!("OpBranchConditional {condition} {then} {otherwise}"));
    }

    /// Ends a function whose text up to the first label is `head`.
    pub fn end_function(&mut self, head: &str) {
        let (locals, code) = (std::mem::take(&mut self.locals), std::mem::take(&mut self.code));
        self.functions += &format!("{head}{locals}{code}OpFunctionEnd\n");
    }

    /// All that follows the execution modes.
    pub fn finish(self) -> String {
        self.strings + &self.decorations + &self.globals + &self.functions
    }
}
