//! Functions, calls and returns.

use crate::builder::{Id, list};
use crate::interface::Stage;
use crate::places::Variable;
use crate::types::Ty;
use crate::{Flow, Focus, Generator, Item, OpenFunction, Program, in_place};

/// About the most statements that one call site may run in all.
const MAX_CALL_COST: u32 = 600;

#[derive(Clone)]
pub struct Function {
    id: Id,
    result: Option<Ty>,
    parameters: Vec<Parameter>,
    cost: u32,
    needs_convergence: bool,
    kills: bool,
}

#[derive(Clone)]
enum Parameter {
    Value(Ty),
    Pointer(Ty),
    /// The callee may index descriptors with it, so every caller passes a uniform one.
    UniformIndex,
}

impl Generator<'_, '_> {
    pub(crate) fn program(mut self) -> Program {
        if self.choices.one_in(4) {
            self.start_debug_info();
        }
        if self.wants_resource(2) {
            self.declare_lookup();
        }
        for _ in 0..self.choices.below(if self.focus == Focus::Resources { 2 } else { 4 }) {
            let result = (!self.choices.one_in(4)).then(|| self.focus.any_type(self.choices, 1));
            let parameters = (0..self.choices.below(4)).map(|_| self.parameter()).collect();
            let function = self.function(result, parameters, false);
            self.functions.push(function);
        }
        let main = self.function(None, Vec::new(), true).id;
        let header = self.interface.header(&self.out, main, self.debug.is_some());
        let aliases = Vec::from_iter(self.interface.in_place.then(in_place));
        Program { text: header + &self.out.finish(), env: self.interface.env, aliases }
    }

    fn parameter(&mut self) -> Parameter {
        if self.wants_resource(2) {
            return Parameter::UniformIndex;
        }
        let ty = self.focus.any_type(self.choices, 1);
        if self.choices.one_in(2) { Parameter::Pointer(ty) } else { Parameter::Value(ty) }
    }

    fn result_type(&mut self, result: Option<&Ty>) -> Id {
        match result {
            Some(ty) => self.out.ty(ty),
            None => self.out.void(),
        }
    }

    fn function(&mut self, result: Option<Ty>, parameters: Vec<Parameter>, main: bool) -> Function {
        let uniform = main || self.choices.one_in(5);
        let [in_callee, in_main] = if self.focus == Focus::Resources { [2, 7] } else { [6, 20] };
        let statements_left = self.choices.between(2, if main { in_main } else { in_callee });
        self.body =
            OpenFunction { result: result.clone(), statements_left, ..OpenFunction::default() };
        self.flow = Flow { repeats: 1, uniform, may_return: true, ..Flow::default() };
        self.scope.clear();
        self.open_interface();
        let (id, head) = self.head(&parameters, main);
        self.describe_function(id);
        let zero = self.out.uint(0);
        self.body.sum = self.out.local(&Ty::UINT, None);
        self.out.store(self.body.sum, zero);
        self.describe_local(self.body.sum, &Ty::UINT);
        if main {
            self.initialize_interface();
        }
        let visible = self.scope.len();
        (0..self.choices.below(3)).for_each(|_| self.declare());
        self.statements(statements_left);
        self.observe_locals(if main && self.focus == Focus::Everything { 0 } else { visible });
        let sum = self.out.emit("OpLoad", &Ty::UINT, &[self.body.sum]);
        self.observe(sum, &Ty::UINT);
        self.final_return();
        self.out.end_function(&head);
        let OpenFunction { cost, kills, .. } = self.body;
        Function { id, result, parameters, cost, needs_convergence: uniform, kills }
    }

    /// The function's id and its text up to the first label. Puts the parameters in scope.
    fn head(&mut self, parameters: &[Parameter], main: bool) -> (Id, String) {
        let result = self.result_type(self.body.result.clone().as_ref());
        let (mut types, mut text) = (Vec::new(), String::new());
        for parameter in parameters.iter().cloned() {
            let id = self.out.id();
            let (declared, item) = match parameter {
                Parameter::Pointer(ty) => (
                    self.out.pointer("Function", &ty),
                    Item::Variable(Variable::new(id, "Function", ty)),
                ),
                Parameter::Value(ty) => (self.out.ty(&ty), Item::Value(id, ty, None)),
                Parameter::UniformIndex => (self.out.ty(&Ty::UINT), Item::Uniform(id)),
            };
            text += &format!("{id} = OpFunctionParameter {declared}\n");
            types.push(declared);
            self.scope.push(item);
        }
        let signature = self.out.intern(format!("OpTypeFunction {result} {}", list(&types)));
        let controls = ["None", "None", "None", "Inline", "DontInline"];
        let control = if main { "None" } else { self.choices.pick(&controls) };
        let (id, label) = (self.out.id(), self.out.id());
        self.out.block = label;
        (id, format!("{id} = OpFunction {result} {control} {signature}\n{text}{label} = OpLabel\n"))
    }

    /// Sometimes from both arms of a selection, whose merge block is then unreachable.
    fn final_return(&mut self) {
        if !self.choices.one_in(5) {
            return self.plain_return();
        }
        let (condition, [then, otherwise, merge]) =
            (self.condition(), [(); 3].map(|()| self.out.id()));
        self.out.line(&format!("OpSelectionMerge {merge} None"));
        self.out.branch_if(condition, then, otherwise);
        for arm in [then, otherwise] {
            self.out.label(arm);
            self.nested(Flow { uniform: false, ..self.flow }, |this| {
                this.assign();
                this.plain_return();
            });
        }
        self.out.label(merge);
        self.out.line("OpUnreachable");
    }

    fn plain_return(&mut self) {
        match self.body.result.clone() {
            Some(ty) => {
                let value = self.value(&ty, self.depth(2));
                self.out.line(&format!("OpReturnValue {value}"));
            }
            None => self.out.line("OpReturn"),
        }
    }

    pub(crate) fn return_or_kill(&mut self) {
        self.body.parted = true;
        if !matches!(self.interface.stage, Stage::Fragment { .. }) || !self.choices.one_in(3) {
            return self.plain_return();
        }
        self.body.kills = true;
        match self.choices.below(if self.interface.minor >= 6 { 3 } else { 1 }) {
            0 => self.out.line("OpKill"),
            1 => self.out.line("OpTerminateInvocation"),
            _ => {
                self.out.line("OpDemoteToHelperInvocation");
                self.plain_return();
            }
        }
    }

    /// Calls a function with this result, or any function and then observes its result.
    pub(crate) fn call(&mut self, wanted: Option<&Ty>) -> Option<Id> {
        let fits = |function: &&Function| {
            (wanted.is_none() || function.result.as_ref() == wanted)
                && function.cost * self.flow.repeats <= MAX_CALL_COST
                && (self.converged() || !function.needs_convergence)
                // Inside an expression, its later parts may count on convergence.
                && (!function.kills || (self.flow.may_return && wanted.is_none()))
        };
        let fitting: Vec<Function> = self.functions.iter().filter(fits).cloned().collect();
        if fitting.is_empty() {
            return None;
        }
        let function = self.choices.pick(&fitting);
        let mut arguments = Vec::new();
        for parameter in &function.parameters {
            let argument = match parameter {
                Parameter::Value(ty) => self.value(ty, 0),
                Parameter::Pointer(ty) => self.reference(ty, &arguments),
                Parameter::UniformIndex => self.uniform_index(),
            };
            arguments.push(argument);
        }
        self.body.cost += function.cost * self.flow.repeats;
        self.body.kills |= function.kills;
        self.body.parted |= function.kills;
        let (result, callee) = (self.result_type(function.result.as_ref()), function.id);
        let value =
            self.out.value(&format!("OpFunctionCall {result} {callee} {}", list(&arguments)));
        if let (None, Some(ty)) = (wanted, &function.result) {
            self.observe(value, ty);
        }
        Some(value)
    }

    /// A local variable that is not among `taken`, since parameters may not alias.
    fn reference(&mut self, ty: &Ty, taken: &[Id]) -> Id {
        let free = |variable: &Variable| {
            variable.class == "Function" && variable.ty == *ty && !taken.contains(&variable.pointer)
        };
        self.variable(free).map(|variable| variable.pointer).unwrap_or_else(|| {
            let (pointer, value) = (self.out.local(ty, None), self.value(ty, 0));
            self.out.store(pointer, value);
            self.scope.push(Item::Variable(Variable::new(pointer, "Function", ty.clone())));
            pointer
        })
    }
}
