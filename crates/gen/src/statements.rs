//! Statements other than loops and calls.

use crate::builder::Id;
use crate::interface::Stage;
use crate::places::Variable;
use crate::types::{Scalar, Ty};
use crate::{Flow, Generator, Item};

const MAX_DEPTH: u32 = 4;

impl Generator<'_, '_> {
    /// Up to `count` statements, and at least one.
    pub(crate) fn statements(&mut self, count: u32) {
        let visible = self.scope.len();
        for _ in 0..self.choices.between(count.div_ceil(3), count) {
            self.statement();
            if self.body.statements_left == 0 {
                break;
            }
        }
        self.observe_locals(visible);
    }

    fn statement(&mut self) {
        self.body.statements_left = self.body.statements_left.saturating_sub(1);
        self.body.cost += self.flow.repeats;
        if self.choices.one_in(12) {
            self.out.line(&format!("OpLine %file {} 1", self.choices.between(1, 99)));
        }
        let may_nest = self.flow.depth < MAX_DEPTH && self.body.statements_left > 0;
        self.describe_statement();
        if self.wants_resource(2) {
            return self.resource_statement(may_nest);
        }
        match self.choices.below(24) {
            6..9 => self.declare(),
            9..12 if may_nest => self.selection(),
            12..17 if may_nest => self.loops(),
            17 if may_nest => self.switch(),
            18..20 if self.flow.depth > 0 => self.conditional_exit(),
            20 => _ = self.call(None),
            21 => self.atomic(),
            22 if self.converged() => {
                let value = self.value(&Ty::UINT, 1);
                self.share(value);
            }
            23 => self.copy(),
            _ => self.assign(),
        }
    }

    pub(crate) fn declare(&mut self) {
        let ty = self.focus.any_type(self.choices, 2);
        let variable = self.new_local(ty);
        self.scope.push(Item::Variable(variable));
    }

    pub(crate) fn new_local(&mut self, ty: Ty) -> Variable {
        let initializer = self.choices.one_in(6).then(|| self.constant(&ty));
        let pointer = self.out.local(&ty, initializer);
        self.describe_local(pointer, &ty);
        if initializer.is_none() {
            let value = self.value(&ty, self.depth(2));
            self.out.store(pointer, value);
        }
        Variable::new(pointer, "Function", ty)
    }

    /// `place = value`, or `place += value`.
    pub(crate) fn assign(&mut self) {
        let variable = match self.choices.one_in(3) {
            true => self.variable(|variable| variable.writable),
            false => None,
        };
        let variable = variable.unwrap_or_else(|| self.results_or_recent());
        let ty = self.part_type(&variable);
        let depth = self.choices.between(1, 3);
        let (mut value, pointer) =
            (self.value(&ty, self.depth(depth)), self.pointer_to(&variable, &ty));
        let op = match ty {
            Ty::Basic(Scalar::Int { .. }, _) => Some("OpIAdd"),
            Ty::Basic(Scalar::Float { .. }, _) => Some("OpFAdd"),
            _ => None,
        };
        if let Some(op) = op.filter(|_| self.choices.one_in(2)) {
            let old = self.out.emit("OpLoad", &ty, &[pointer]);
            value = self.op(op, &ty, &[old, value]);
        }
        let value = self.tame(value, &ty);
        self.describe_value(value, &ty);
        self.out.store(pointer, value);
    }

    fn results_or_recent(&mut self) -> Variable {
        let local = self.variable(|variable| variable.class == "Function");
        let results = usize::from(self.choices.one_in(4));
        local.filter(|_| self.choices.one_in(2)).unwrap_or(self.interface.results[results].clone())
    }

    /// A whole variable into a new one.
    fn copy(&mut self) {
        let Some(from) = self.variable(|variable| !variable.in_block) else { return };
        let to = self.out.local(&from.ty, None);
        if self.choices.one_in(2) {
            self.out.line(&format!("OpCopyMemory {to} {}", from.pointer));
        } else {
            let value = self.out.emit("OpLoad", &from.ty, &[from.pointer]);
            self.out.store(to, value);
        }
        self.scope.push(Item::Variable(Variable::new(to, "Function", from.ty)));
    }

    /// Makes most variables from `first` in the scope on matter to the results.
    pub(crate) fn observe_locals(&mut self, first: usize) {
        for at in first..self.scope.len() {
            match self.scope[at].clone() {
                Item::Variable(variable) if !variable.in_block && !self.choices.one_in(6) => {
                    let ty = self.part_type(&variable);
                    let value = self.load_from(&variable, &ty);
                    self.observe(value, &ty);
                }
                Item::Counter(counter) if self.choices.one_in(3) => {
                    let value = self.counter_as(&counter, Scalar::UINT);
                    self.observe(value, &Ty::UINT);
                }
                _ => {}
            }
        }
    }

    /// Adds one scalar of a value to a result.
    pub(crate) fn observe(&mut self, value: Id, ty: &Ty) {
        let &Ty::Basic(scalar, 1) = ty else {
            let (parts, at) = (ty.parts(), self.choices.index(ty.parts().len()));
            let part = self.part(value, &parts[at], at as u32);
            return self.observe(part, &parts[at]);
        };
        let (results, to, op) = match scalar {
            Scalar::Float { .. } => (1, Scalar::FLOAT, "OpFAdd"),
            _ => (0, Scalar::UINT, "OpIAdd"),
        };
        let (results, ty) = (self.interface.results[results].clone(), &Ty::Basic(to, 1));
        let (value, pointer) = (self.convert(value, scalar, to, 1), self.pointer_to(&results, ty));
        let old = self.out.emit("OpLoad", ty, &[pointer]);
        let sum = self.out.emit(op, ty, &[old, value]);
        self.out.store(pointer, sum);
    }

    fn selection(&mut self) {
        let uniform = self.choices.one_in(4);
        let condition = if uniform { self.uniform_condition() } else { self.condition() };
        let (then, merge) = (self.out.id(), self.out.id());
        let otherwise = self.choices.one_in(2).then(|| self.out.id());
        let control = self.choices.pick(&["None", "None", "None", "Flatten", "DontFlatten"]);
        self.out.line(&format!("OpSelectionMerge {merge} {control}"));
        self.out.branch_if(condition, then, otherwise.unwrap_or(merge));
        let flow = Flow { uniform: uniform && self.flow.uniform, ..self.flow };
        for arm in [then].into_iter().chain(otherwise) {
            self.out.label(arm);
            self.nested(flow, |this| {
                this.statements(3);
                this.leave(merge, 8);
            });
        }
        self.out.label(merge);
    }

    fn switch(&mut self) {
        let value = if self.choices.one_in(3) { self.uniform_count(5) } else { self.index(6) };
        let (merge, count) = (self.out.id(), self.choices.between(1, 4));
        let cases: Vec<Id> = (0..count).map(|_| self.out.id()).collect();
        let default = if self.choices.one_in(2) { merge } else { cases[cases.len() - 1] };
        let mut text = format!("OpSelectionMerge {merge} None\nOpSwitch {value} {default}");
        let mut literals = self.choices.below(2)..;
        for case in cases.iter().filter(|&&case| case != default) {
            for literal in literals.by_ref().take(1 + usize::from(self.choices.one_in(4))) {
                text += &format!(" {literal} {case}");
            }
        }
        self.out.line(&text);
        let flow = Flow { uniform: false, switch_merge: Some(merge), ..self.flow };
        for (at, &case) in cases.iter().enumerate() {
            self.out.label(case);
            let next = cases.get(at + 1).filter(|_| self.choices.one_in(3));
            self.nested(flow, |this| {
                this.statements(2);
                this.leave(*next.unwrap_or(&merge), 6);
            });
        }
        self.out.label(merge);
    }

    fn exit_target(&mut self) -> Option<Id> {
        self.choices.pick(&[self.flow.loop_merge, self.flow.loop_continue, self.flow.switch_merge])
    }

    /// Ends a block: one time in `rarity` with an early exit, and otherwise with a branch to `next`.
    pub(crate) fn leave(&mut self, next: Id, rarity: u32) {
        let early = self.choices.one_in(rarity);
        match self.exit_target() {
            Some(target) if early => self.out.branch(target),
            None if early && self.flow.may_return => self.return_or_kill(),
            _ => self.out.branch(next),
        }
    }

    /// `if (condition) break;` and the like, with or without a construct of its own.
    fn conditional_exit(&mut self) {
        let (condition, next) = (self.condition(), self.out.id());
        match self.exit_target() {
            Some(target) if self.choices.one_in(3) => self.out.branch_if(condition, target, next),
            _ => {
                let arm = self.out.id();
                self.out.line(&format!("OpSelectionMerge {next} None"));
                self.out.branch_if(condition, arm, next);
                self.out.label(arm);
                self.nested(Flow { uniform: false, ..self.flow }, |this| this.leave(next, 1));
            }
        }
        self.out.label(next);
    }

    /// On a total that all invocations share, or with its result on the invocation's own element.
    fn atomic(&mut self) {
        let Stage::Compute { totals, .. } = self.interface.stage.clone() else {
            return self.assign();
        };
        let ops = ["OpAtomicIAdd", "OpAtomicUMax", "OpAtomicXor", "OpAtomicOr"];
        let (kind, value) = (self.choices.index(ops.len()), self.value(&Ty::UINT, 1));
        let own = self.choices.one_in(2);
        let pointer = if own {
            self.pointer_to(&self.interface.results[0].clone(), &Ty::UINT)
        } else {
            let index = self.out.uint(kind as u32);
            self.element(&totals, index)
        };
        let (device, relaxed) = (self.out.uint(1), self.out.uint(0));
        let old = self.out.emit(ops[kind], &Ty::UINT, &[pointer, device, relaxed, value]);
        if own {
            self.scope.push(Item::Value(old, Ty::UINT, None));
        }
    }
}
