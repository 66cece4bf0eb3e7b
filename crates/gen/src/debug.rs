//! `NonSemantic.Shader.DebugInfo.100`: functions, blocks, lines and variables. A program without it
//! ignores all of these calls.

use crate::Generator;
use crate::builder::{Id, list};
use crate::types::{Scalar, Ty};

#[derive(Clone, Copy)]
pub struct DebugInfo {
    /// One string names everything.
    name: Id,
    source: Id,
    unit: Id,
    /// The function being written.
    function: Id,
}

impl Generator<'_, '_> {
    fn debug_text(&mut self, op: &str, operands: &[Id]) -> String {
        format!("OpExtInst {} %debug {op} {}", self.out.void(), list(operands))
    }

    fn debug_global(&mut self, op: &str, operands: &[Id]) -> Id {
        let text = self.debug_text(op, operands);
        self.out.intern(text)
    }

    fn debug_record(&mut self, op: &str, operands: &[Id]) {
        let text = self.debug_text(op, operands);
        self.out.value(&text);
    }

    fn any_line(&mut self) -> Id {
        self.out.uint(self.choices.between(1, 30))
    }

    pub(crate) fn start_debug_info(&mut self) {
        self.require_extension("SPV_KHR_non_semantic_info", 6);
        let (name, file) = (self.out.string("x"), self.out.string("random.glsl"));
        let source = self.debug_global("DebugSource", &[file]);
        let [version, dwarf, glsl] = [1, 4, 2].map(|number| self.out.uint(number));
        let unit = self.debug_global("DebugCompilationUnit", &[version, dwarf, source, glsl]);
        self.debug = Some(DebugInfo { name, source, unit, function: unit });
    }

    /// In the function's first block.
    pub(crate) fn describe_function(&mut self, id: Id) {
        let Some(debug @ DebugInfo { source, unit, .. }) = self.debug else { return };
        let (name, void) = (self.out.string("f"), self.out.void());
        let (line, zero) = (self.any_line(), self.out.uint(0));
        let ty = self.debug_global("DebugTypeFunction", &[zero, void]);
        let operands = [name, ty, source, line, zero, unit, name, zero, line];
        let function = self.debug_global("DebugFunction", &operands);
        self.debug = Some(DebugInfo { function, ..debug });
        self.debug_record("DebugScope", &[function]);
        self.debug_record("DebugFunctionDefinition", &[function, id]);
    }

    pub(crate) fn describe_statement(&mut self) {
        let Some(DebugInfo { source, function, .. }) = self.debug else { return };
        let (line, zero) = (self.any_line(), self.out.uint(0));
        let scope = match self.flow.depth {
            0 => function,
            _ => self.debug_global("DebugLexicalBlock", &[source, line, zero, function]),
        };
        self.debug_record("DebugScope", &[scope]);
        self.debug_record("DebugLine", &[source, line, line, zero, zero]);
    }

    pub(crate) fn describe_local(&mut self, pointer: Id, ty: &Ty) {
        self.describe_variable("DebugDeclare", pointer, ty);
    }

    /// Sometimes says that a variable without memory has this value.
    pub(crate) fn describe_value(&mut self, value: Id, ty: &Ty) {
        if self.debug.is_some() && self.choices.one_in(3) {
            self.describe_variable("DebugValue", value, ty);
        }
    }

    fn describe_variable(&mut self, op: &str, id: Id, ty: &Ty) {
        let Some(debug @ DebugInfo { source, function, .. }) = self.debug else { return };
        let (name, ty) = (self.out.string("v"), self.debug_type(debug, ty));
        let (line, zero) = (self.any_line(), self.out.uint(0));
        let operands = [name, ty, source, line, zero, function, zero];
        let variable = self.debug_global("DebugLocalVariable", &operands);
        let expression = self.debug_global("DebugExpression", &[]);
        self.debug_record(op, &[variable, id, expression]);
    }

    fn debug_type(&mut self, debug: DebugInfo, ty: &Ty) -> Id {
        let DebugInfo { name, source, unit, .. } = debug;
        let parts: Vec<Id> = ty.parts().iter().map(|part| self.debug_type(debug, part)).collect();
        let [zero, one, count] = [0, 1, parts.len() as u32].map(|number| self.out.uint(number));
        match *ty {
            Ty::Basic(scalar, 1) => {
                let encoding = match scalar {
                    Scalar::Bool => 2,
                    Scalar::Float { .. } => 3,
                    Scalar::Int { signed: true, .. } => 4,
                    Scalar::Int { signed: false, .. } => 6,
                };
                let [size, encoding] = [scalar.width(), encoding].map(|it| self.out.uint(it));
                self.debug_global("DebugTypeBasic", &[name, size, encoding, zero])
            }
            Ty::Basic(..) => self.debug_global("DebugTypeVector", &[parts[0], count]),
            Ty::Matrix(_) => {
                let column_major = self.out.splat(&Ty::BOOL, 1);
                self.debug_global("DebugTypeMatrix", &[parts[0], count, column_major])
            }
            Ty::Array(..) => self.debug_global("DebugTypeArray", &[parts[0], count]),
            Ty::Struct(_) => {
                let mut operands = vec![name, one, source, one, zero, unit, name, zero, zero];
                for (line, part) in (1..).zip(parts) {
                    let member = [name, part, source, self.out.uint(line), zero, zero, zero, zero];
                    operands.push(self.debug_global("DebugTypeMember", &member));
                }
                self.debug_global("DebugTypeComposite", &operands)
            }
        }
    }
}
