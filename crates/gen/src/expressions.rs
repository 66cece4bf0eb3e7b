//! Values of any type. `depth` bounds how far an expression nests.

use crate::builder::{Id, list};
use crate::types::{Scalar, Ty};
use crate::{Flow, Generator, Item};

impl Generator<'_, '_> {
    pub(crate) fn value(&mut self, ty: &Ty, depth: u32) -> Id {
        if depth == 0 {
            return self.leaf(ty);
        }
        let (depth, is_scalar) = (depth - 1, ty.parts().is_empty());
        match (self.choices.below(20), ty) {
            (0..4, _) => self.leaf(ty),
            (4, Ty::Basic(_, count)) => {
                let condition = self.value(&Ty::Basic(Scalar::Bool, *count), depth);
                let [a, b] = self.values(ty, depth);
                self.op("OpSelect", ty, &[condition, a, b])
            }
            (5, _) => {
                let condition = self.value(&Ty::BOOL, depth);
                self.choose(ty, condition, |this| this.value(ty, depth))
            }
            (6, _) => self.extract(ty, depth),
            (7, _) => self.call(Some(ty)).unwrap_or_else(|| self.leaf(ty)),
            (8..11, _) if !is_scalar => self.construct(ty, depth),
            (11..13, _) if !is_scalar => self.insert(ty, depth),
            (13, &Ty::Basic(scalar, 2..)) => self.shuffle(ty, scalar, depth),
            (_, &Ty::Basic(scalar, count)) => self.number(scalar, count, depth),
            (_, Ty::Matrix(_)) => {
                let [a, b] = self.values(ty, depth);
                let transposed = self.op("OpTranspose", ty, &[a]);
                self.op("OpMatrixTimesMatrix", ty, &[transposed, b])
            }
            _ => self.leaf(ty),
        }
    }

    pub(crate) fn values<const N: usize>(&mut self, ty: &Ty, depth: u32) -> [Id; N] {
        std::array::from_fn(|_| self.value(ty, depth))
    }

    fn leaf(&mut self, ty: &Ty) -> Id {
        if *ty == Ty::UINT && self.wants_resource(4) {
            return self.read_resource();
        }
        let found = match (self.choices.below(10), ty) {
            (0..3, _) => return self.constant(ty),
            (3..5, _) => self.earlier(ty),
            (5, &Ty::Basic(scalar, 1)) => {
                self.counter().map(|counter| self.counter_as(&counter, scalar))
            }
            _ => None,
        };
        found.or_else(|| self.load(ty)).unwrap_or_else(|| match *ty {
            Ty::Basic(scalar, 1) => {
                let value = self.leaf(&Ty::UINT);
                self.convert(value, Scalar::UINT, scalar, 1)
            }
            Ty::Basic(..) | Ty::Struct(_) => self.construct(ty, 0),
            _ => self.constant(ty),
        })
    }

    /// A value that was computed before, or the same instruction again.
    fn earlier(&mut self, wanted: &Ty) -> Option<Id> {
        let (id, text) = self.find(|item| match item {
            Item::Value(id, ty, text) if ty == wanted => Some((*id, text.clone())),
            _ => None,
        })?;
        Some(text.filter(|_| self.choices.one_in(2)).map_or(id, |text| self.out.value(&text)))
    }

    /// Mostly the values that algebraic rules look for.
    pub(crate) fn constant(&mut self, ty: &Ty) -> Id {
        match *ty {
            _ if self.choices.one_in(16) => self.out.constant("OpConstantNull", ty, ""),
            Ty::Basic(Scalar::Int { width, .. }, 1) if self.choices.one_in(5) => {
                let top = 1i64 << (width - 1);
                let edges = [-1, -2, top, !top, 255, 0xff00, 1 << 16, 0x9e37_79b9, -8, 31];
                self.out.splat(ty, self.choices.pick(&edges))
            }
            Ty::Basic(Scalar::Float { .. }, 1) => {
                let value = self.choices.pick(&[1.0, 0.0, 2.0, 0.5, -1.0, 0.3, -2.25, 3.0, -0.0]);
                self.out.constant("OpConstant", ty, format_args!("{value:?}"))
            }
            Ty::Basic(_, 1) => self.out.splat(ty, self.choices.pick(&[1, 0, 2, 3, 4, 5, 7, 8])),
            _ if self.choices.one_in(2) => self.out.splat(ty, self.choices.below(3).into()),
            _ => {
                let parts: Vec<Id> = ty.parts().iter().map(|part| self.constant(part)).collect();
                self.out.constant("OpConstantComposite", ty, list(&parts))
            }
        }
    }

    /// `condition ? then : constant`, with a branch and a phi.
    pub(crate) fn choose(
        &mut self,
        ty: &Ty,
        condition: Id,
        then: impl FnOnce(&mut Self) -> Id,
    ) -> Id {
        let (otherwise, before) = (self.constant(ty), self.out.block);
        let (arm, merge) = (self.out.id(), self.out.id());
        self.out.line(&format!("OpSelectionMerge {merge} None"));
        self.out.branch_if(condition, arm, merge);
        self.out.label(arm);
        let value = self.nested(Flow { uniform: false, ..self.flow }, then);
        let last = self.out.block;
        self.out.branch(merge);
        self.out.label(merge);
        self.out.emit("OpPhi", ty, &[value, last, otherwise, before])
    }

    fn extract(&mut self, ty: &Ty, depth: u32) -> Id {
        let whole = match *ty {
            Ty::Basic(scalar, 1) if !self.choices.one_in(4) => {
                Ty::Basic(scalar, self.choices.between(2, 4))
            }
            _ => Ty::Struct(vec![ty.clone(); 2]),
        };
        let (value, len) = (self.value(&whole, depth), whole.parts().len() as u32);
        if matches!(whole, Ty::Basic(..)) && self.choices.one_in(4) {
            let index = self.index(len);
            return self.op("OpVectorExtractDynamic", ty, &[value, index]);
        }
        let at = self.choices.below(len);
        self.part(value, ty, at)
    }

    pub(crate) fn part(&mut self, whole: Id, ty: &Ty, at: u32) -> Id {
        let text = self.out.instruction("OpCompositeExtract", ty, &[whole]);
        self.remembered(format!("{text} {at}"), ty)
    }

    /// At once, or by inserts into an undefined value.
    fn construct(&mut self, ty: &Ty, depth: u32) -> Id {
        let depth = if ty.parts().len() > 4 { 0 } else { depth };
        let parts: Vec<Id> = ty.parts().iter().map(|part| self.value(part, depth)).collect();
        if !self.choices.one_in(4) {
            return self.op("OpCompositeConstruct", ty, &parts);
        }
        let undefined = self.out.constant("OpUndef", ty, "");
        parts.iter().enumerate().fold(undefined, |whole, (at, &part)| {
            let text = self.out.instruction("OpCompositeInsert", ty, &[part, whole]);
            self.out.value(&format!("{text} {at}"))
        })
    }

    fn insert(&mut self, ty: &Ty, depth: u32) -> Id {
        let (mut part, mut path) = (ty.clone(), String::new());
        while path.is_empty() || (!part.parts().is_empty() && self.choices.one_in(2)) {
            let at = self.choices.index(part.parts().len());
            (part, path) = (part.parts().swap_remove(at), format!("{path} {at}"));
        }
        let (whole, part) = (self.value(ty, depth), self.value(&part, depth));
        match *ty {
            Ty::Basic(_, count) if self.choices.one_in(4) => {
                let index = self.index(count);
                self.op("OpVectorInsertDynamic", ty, &[whole, part, index])
            }
            _ => {
                let text = self.out.instruction("OpCompositeInsert", ty, &[part, whole]);
                self.remembered(text + &path, ty)
            }
        }
    }

    fn shuffle(&mut self, ty: &Ty, scalar: Scalar, depth: u32) -> Id {
        let counts = [(); 2].map(|()| self.choices.between(2, 4));
        let operands = counts.map(|count| self.value(&Ty::Basic(scalar, count), depth));
        let mut text = self.out.instruction("OpVectorShuffle", ty, &operands);
        for _ in ty.parts() {
            text += &format!(" {}", self.choices.below(counts[0] + counts[1]));
        }
        self.remembered(text, ty)
    }

    /// A boolean that is the same for all invocations, and in all iterations.
    pub(crate) fn uniform_condition(&mut self) -> Id {
        if self.choices.one_in(4) {
            return self.interface.spec_switch;
        }
        let (value, limit) = (self.uniform_count(3), self.out.uint(self.choices.between(1, 2)));
        let op = self.choices.pick(&["OpULessThan", "OpINotEqual"]);
        self.op(op, &Ty::BOOL, &[value, limit])
    }

    /// Often a test of a loop counter, as peeling looks for, or an invariant one.
    pub(crate) fn condition(&mut self) -> Id {
        match (self.choices.below(6), self.counter()) {
            (1, _) => self.uniform_condition(),
            (2..4, Some(counter)) => {
                let value = self.counter_as(&counter, counter.scalar);
                let limit = self.choices.below(counter.max.unwrap_or(3) + 1);
                let limit = self.out.splat(&Ty::Basic(counter.scalar, 1), limit.into());
                self.compare(counter.scalar, 1, [value, limit])
            }
            (4, Some(counter)) => self.is_last_trip(&counter),
            _ => self.number(Scalar::Bool, 1, self.depth(1)),
        }
    }
}
