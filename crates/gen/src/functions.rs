//! Functions, calls and returns.

use crate::builder::{Id, list};
use crate::interface::Stage;
use crate::places::Variable;
use crate::types::Ty;
use crate::{Body, Flow, Generator, Item, Program};

/// About the most statements that one call site may run in all.
const MAX_CALL_COST: u32 = 600;

#[derive(Clone)]
pub struct Function {
    id: Id,
    result: Option<Ty>,
    /// Each with whether it is passed by pointer.
    parameters: Vec<(Ty, bool)>,
    cost: u32,
    needs_convergence: bool,
    kills: bool,
}

impl Generator<'_, '_> {
    pub(crate) fn program(mut self) -> Program {
        for _ in 0..self.choices.below(4) {
            let result = (!self.choices.one_in(4)).then(|| Ty::random(self.choices, 1));
            let parameters = (0..self.choices.below(4))
                .map(|_| (Ty::random(self.choices, 1), self.choices.one_in(2)))
                .collect();
            let function = self.function(result, parameters, false);
            self.functions.push(function);
        }
        let main = self.function(None, Vec::new(), true).id;
        Program { text: self.interface.header(main) + &self.out.finish(), env: self.interface.env }
    }

    fn result_type(&mut self, result: Option<&Ty>) -> Id {
        match result {
            Some(ty) => self.out.ty(ty),
            None => self.out.intern("OpTypeVoid".into()),
        }
    }

    fn function(
        &mut self,
        result: Option<Ty>,
        parameters: Vec<(Ty, bool)>,
        main: bool,
    ) -> Function {
        let uniform = main || self.choices.one_in(5);
        let statements_left = self.choices.between(2, if main { 20 } else { 6 });
        self.body = Body { result: result.clone(), statements_left, ..Body::default() };
        self.flow = Flow { repeats: 1, uniform, may_return: true, ..Flow::default() };
        self.scope.clear();
        self.open_interface();
        let (id, head) = self.head(&parameters, main);
        if main {
            self.initialize_interface();
        }
        let visible = self.scope.len();
        (0..self.choices.below(3)).for_each(|_| self.declare());
        self.statements(statements_left);
        self.observe_locals(if main { 0 } else { visible });
        self.final_return();
        self.out.end_function(&head);
        let Body { cost, kills, .. } = self.body;
        Function { id, result, parameters, cost, needs_convergence: uniform, kills }
    }

    /// The function's id and its text up to the first label. Puts the parameters in scope.
    fn head(&mut self, parameters: &[(Ty, bool)], main: bool) -> (Id, String) {
        let result = self.result_type(self.body.result.clone().as_ref());
        let (mut types, mut text) = (Vec::new(), String::new());
        for (ty, by_pointer) in parameters.iter().cloned() {
            let id = self.out.id();
            let (declared, item) = match by_pointer {
                true => (
                    self.out.pointer("Function", &ty),
                    Item::Variable(Variable::new(id, "Function", ty)),
                ),
                false => (self.out.ty(&ty), Item::Value(id, ty, None)),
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
                let value = self.value(&ty, 2);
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
        let function = (!fitting.is_empty()).then(|| self.choices.pick(&fitting))?;
        let mut arguments = Vec::new();
        for (ty, by_pointer) in &function.parameters {
            let argument =
                if *by_pointer { self.reference(ty, &arguments) } else { self.value(ty, 0) };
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
