//! Statements that reach resources: behind guards that are often false, and in place.

use crate::builder::Id;
use crate::interface::{Stage, WINDOW};
use crate::types::Ty;
use crate::{Flow, Generator};

impl Generator<'_, '_> {
    pub(crate) fn resource_statement(&mut self, may_nest: bool) {
        let is_compute = matches!(self.interface.stage, Stage::Compute { .. });
        match self.choices.below(16) {
            2..5 => self.guarded_read(),
            5..8 => self.where_equal(may_nest),
            8..10 if self.interface.minor >= 3 => self.waterfall(may_nest),
            10..12 if may_nest => self.loops(),
            12..14 if is_compute => self.stream(),
            14..16 if is_compute => {
                let value = self.value(&Ty::UINT, 0);
                self.write_resource(value);
            }
            _ => {
                let value = self.read_resource();
                self.accumulate(value);
            }
        }
    }

    /// Makes a value matter with no write to a buffer, which would keep its block as it is.
    pub(crate) fn accumulate(&mut self, value: Id) {
        let old = self.out.emit("OpLoad", &Ty::UINT, &[self.body.sum]);
        let sum = self.out.emit("OpIAdd", &Ty::UINT, &[old, value]);
        self.out.store(self.body.sum, sum);
    }

    pub(crate) fn only_if(&mut self, condition: Id, then: impl FnOnce(&mut Self)) {
        let (arm, merge) = (self.out.id(), self.out.id());
        self.out.line(&format!("OpSelectionMerge {merge} None"));
        self.out.branch_if(condition, arm, merge);
        self.out.label(arm);
        self.nested(Flow { uniform: false, ..self.flow }, then);
        self.out.branch(merge);
        self.out.label(merge);
    }

    pub(crate) fn if_else(
        &mut self,
        condition: Id,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        let [first, second, merge] = [(); 3].map(|()| self.out.id());
        let flow = Flow { uniform: false, ..self.flow };
        self.out.line(&format!("OpSelectionMerge {merge} None"));
        self.out.branch_if(condition, first, second);
        self.out.label(first);
        self.nested(flow, then);
        self.out.branch(merge);
        self.out.label(second);
        self.nested(flow, otherwise);
        self.out.branch(merge);
        self.out.label(merge);
    }

    /// Often false for all invocations, so that a run never uses what it guards.
    fn guard(&mut self) -> Id {
        if self.choices.one_in(2) {
            return self.uniform_condition();
        }
        let (varying, limit) = (self.varying_index(), self.uniform_count(3));
        self.op("OpULessThan", &Ty::BOOL, &[varying, limit])
    }

    fn guarded_read(&mut self) {
        let guard = self.guard();
        if self.choices.one_in(3) {
            let value = self.choose(&Ty::UINT, guard, Self::read_resource);
            return self.accumulate(value);
        }
        self.only_if(guard, |this| {
            let value = this.read_resource();
            this.accumulate(value);
        });
    }

    /// `x = src[i]; dst[i] = x + c;` and then a use of `src[i]` or of `x`, which shows their order
    /// if the two are one buffer.
    fn stream(&mut self) {
        let (source, results) = (self.interface.source.clone(), self.interface.results[0].clone());
        let index = self.index(WINDOW);
        let (from, to) = (self.element(&source, index), self.element(&results, index));
        let before = self.out.emit("OpLoad", &Ty::UINT, &[from]);
        let mut written = self.out.uint(self.choices.between(1, 99));
        if self.choices.one_in(2) {
            written = self.out.emit("OpIAdd", &Ty::UINT, &[before, written]);
        }
        self.out.store(to, written);
        if self.choices.one_in(2) {
            let guard = self.guard();
            return self.only_if(guard, |this| this.accumulate(before));
        }
        let after = self.out.emit("OpLoad", &Ty::UINT, &[from]);
        let both = self.out.emit("OpBitwiseXor", &Ty::UINT, &[before, after]);
        self.accumulate(both);
    }
}
