//! Indices into tables of descriptors or push constants, and the constructs that make them uniform.

use crate::builder::Id;
use crate::loops::{Counter, MAX_BOUND};
use crate::types::{Scalar, Ty};
use crate::{Flow, Generator, Item};

/// The length of every table, so that any loop counter can index one.
pub const TABLE_LENGTH: u32 = MAX_BOUND + 1;

impl Generator<'_, '_> {
    /// Mostly one that is uniform only here: a counter, or one that a guard has tested.
    pub(crate) fn uniform_index(&mut self) -> Id {
        let found = self.find(|item| match item {
            Item::Uniform(_) => Some(item.clone()),
            Item::Counter(counter) if counter.starts_alike && counter.max.is_some() => {
                Some(item.clone())
            }
            _ => None,
        });
        let index = match found.filter(|_| !self.choices.one_in(8)) {
            Some(Item::Uniform(index)) => index,
            Some(Item::Counter(counter)) => self.counter_as(&counter, Scalar::UINT),
            _ if self.choices.one_in(2) => self.uniform_count(MAX_BOUND),
            _ => return self.out.uint(self.choices.below(TABLE_LENGTH)),
        };
        if self.choices.one_in(4) { self.mirrored(index) } else { index }
    }

    /// Another index, which sometimes says that it is as uniform as `index`.
    fn mirrored(&mut self, index: Id) -> Id {
        let last = self.out.uint(TABLE_LENGTH - 1);
        let mirrored = self.op("OpISub", &Ty::UINT, &[last, index]);
        if self.choices.one_in(2) {
            self.out.decorate(mirrored, "Uniform");
        }
        mirrored
    }

    /// Often one that was used before, so that accesses with and without `NonUniform` look alike.
    pub(crate) fn varying_index(&mut self) -> Id {
        let earlier =
            self.find(|item| if let Item::Varying(index) = item { Some(*index) } else { None });
        if let Some(index) = earlier.filter(|_| !self.choices.one_in(3)) {
            return index;
        }
        let mut value = self.out.emit("OpLoad", &Ty::UINT, &[self.interface.lane]);
        if self.choices.one_in(3) {
            let offset = self.index(TABLE_LENGTH);
            value = self.op("OpIAdd", &Ty::UINT, &[value, offset]);
        }
        let count = self.out.uint(self.choices.pick(&[3, 2, 4, TABLE_LENGTH]));
        let index = self.op("OpUMod", &Ty::UINT, &[value, count]);
        self.scope.push(Item::Varying(index));
        index
    }

    /// `if (varying == uniform) { use varying }`
    pub(crate) fn where_equal(&mut self, may_nest: bool) {
        let (varying, uniform) = (self.varying_index(), self.uniform_index());
        let equal = self.op("OpIEqual", &Ty::BOOL, &[varying, uniform]);
        match self.choices.one_in(4) {
            true => self.read_both_ways(varying, equal),
            false => self.only_if(equal, |this| this.use_uniform(varying, may_nest)),
        }
    }

    /// The body of a loop: `sum += table[i]; if (i == n - 1) sum += c;`. A copy of the loop that
    /// starts at `n - 1` has no uniform counter unless `n` is uniform.
    pub(crate) fn walk_table(&mut self, counter: &Counter) {
        let index = self.counter_as(counter, Scalar::UINT);
        let value = self.read_table(index);
        self.accumulate(value);
        let (is_last, bonus) = (self.is_last_trip(counter), self.constant(&Ty::UINT));
        self.only_if(is_last, |this| this.accumulate(bonus));
    }

    /// `uint lookup(uint index) { return table[index]; }`: a call hides that it needs a uniform index.
    pub(crate) fn declare_lookup(&mut self) {
        let (uint, [id, index, label]) = (self.out.ty(&Ty::UINT), [(); 3].map(|()| self.out.id()));
        let signature = self.out.intern(format!("OpTypeFunction {uint} {uint}"));
        let value = self.read_table(index);
        self.out.line(&format!("OpReturnValue {value}"));
        let control = self.choices.pick(&["None", "DontInline"]);
        self.out.end_function(&format!(
            "{id} = OpFunction {uint} {control} {signature}\n\
             {index} = OpFunctionParameter {uint}\n{label} = OpLabel\n"
        ));
        self.lookup = Some(id);
    }

    fn use_uniform(&mut self, index: Id, may_nest: bool) {
        self.scope.push(Item::Uniform(index));
        match self.choices.below(6) {
            3 if may_nest => self.statements(2),
            4 if self.call(None).is_some() => {}
            5 => {
                let value = self.mirrored(index);
                self.accumulate(value);
            }
            _ => {
                let value = self.read_table(index);
                self.accumulate(value);
            }
        }
    }

    /// A loop that serves, on each trip, the invocations whose index is that of the first one.
    pub(crate) fn waterfall(&mut self, may_nest: bool) {
        self.out.capabilities.insert("GroupNonUniformBallot");
        let (index, subgroup) = (self.varying_index(), self.out.uint(3));
        let [header, test, arm, join, latch, merge] = [(); 6].map(|()| self.out.id());
        self.out.branch(header);
        self.out.label(header);
        self.out.line(&format!("OpLoopMerge {merge} {latch} None"));
        self.out.branch(test);
        self.out.label(test);
        let first = self.out.emit("OpGroupNonUniformBroadcastFirst", &Ty::UINT, &[subgroup, index]);
        let is_served = self.out.emit("OpIEqual", &Ty::BOOL, &[first, index]);
        let served = self.choices.pick(&[first, index]);
        // The body runs once for each invocation, but on a trip of its own for each index.
        let Flow { repeats, may_return, .. } = self.flow;
        let flow = Flow { repeats: 4 * repeats, may_return, ..Flow::default() };
        let shape = self.choices.below(3);
        self.out.line(&format!("OpSelectionMerge {join} None"));
        if shape == 2 {
            // if (first != index) continue; ...; break;
            self.out.branch_if(is_served, join, arm);
            self.out.label(arm);
            self.out.branch(latch);
            self.out.label(join);
            self.nested(flow, |this| this.use_uniform(served, may_nest));
            self.out.branch(merge);
        } else {
            // if (first == index) { ...; break; }, or do { if (served) ...; } while (!served);
            self.out.branch_if(is_served, arm, join);
            self.out.label(arm);
            self.nested(flow, |this| this.use_uniform(served, may_nest));
            self.out.branch(if shape == 0 { merge } else { join });
            self.out.label(join);
            self.out.branch(latch);
        }
        self.out.label(latch);
        match shape {
            1 => self.out.branch_if(is_served, merge, header),
            _ => self.out.branch(header),
        }
        self.out.label(merge);
    }
}
