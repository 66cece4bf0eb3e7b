//! Queries and edits of decorations.

use crate::{Annotation, Decor, Global, Globals, Type};
use spirula_spirv::Decoration;

impl Globals {
    /// A decoration on the global itself, not on a member.
    pub fn decoration(&self, global: impl Into<Global>, kind: Decoration) -> Option<&Annotation> {
        self[global.into()]
            .annotations
            .iter()
            .find(|found| found.kind == kind && found.member.is_none())
    }

    pub fn has_decoration(&self, global: impl Into<Global>, kind: Decoration) -> bool {
        self.decoration(global, kind).is_some()
    }

    /// The first operand of a decoration such as `Binding`.
    pub fn decoration_value(&self, global: impl Into<Global>, kind: Decoration) -> Option<u32> {
        self.decoration(global, kind)?.literal()
    }

    pub fn member_decoration(
        &self,
        ty: Type,
        member: u32,
        kind: Decoration,
    ) -> Option<&Annotation> {
        let all = &self[ty].annotations;
        // Compilers decorate members in order, and a block may have thousands. Nothing relies on it.
        let first = all.partition_point(|found| found.member.is_some_and(|other| other < member));
        let (before, after) = all.split_at(first);
        after.iter().chain(before).find(|found| found.kind == kind && found.member == Some(member))
    }

    /// Adds a decoration with literal operands, in place of any of that kind.
    pub fn set_decoration(
        &mut self,
        global: impl Into<Global>,
        kind: Decoration,
        literals: &[u32],
    ) {
        let (annotations, new) =
            (&mut self[global.into()].annotations, Annotation::new(None, kind, literals));
        match annotations.iter_mut().find(|found| found.kind == kind && found.member.is_none()) {
            Some(old) => *old = new,
            None => annotations.push(new),
        }
    }

    /// An instruction's decorations that are not bits of `decor`.
    pub fn other_annotations(&self, decor: Decor) -> &[Annotation] {
        self.decor_lists.get(decor.list().wrapping_sub(1)).map_or(&[], Vec::as_slice)
    }

    /// All of an instruction's decorations.
    pub fn decor_annotations(&self, decor: Decor) -> impl Iterator<Item = Annotation> + '_ {
        let flags = decor.flag_kinds().map(|kind| Annotation::new(None, kind, &[]));
        flags.chain(self.other_annotations(decor).iter().cloned())
    }

    pub fn decor_has(&self, decor: Decor, kind: Decoration) -> bool {
        Decor::flag(kind).is_some_and(|flag| decor.has(flag))
            || self.other_annotations(decor).iter().any(|found| found.kind == kind)
    }

    /// Whether some instruction may have this decoration, which is not a bit of a [`Decor`].
    pub fn any_instruction_has(&self, kind: Decoration) -> bool {
        self.decor_lists.iter().flatten().any(|found| found.kind == kind)
    }

    /// The set of these decorations, for an instruction.
    pub fn make_decor(&mut self, annotations: impl IntoIterator<Item = Annotation>) -> Decor {
        let (mut decor, mut others) = (Decor::NONE, Vec::new());
        for annotation in annotations {
            match Decor::flag(annotation.kind) {
                Some(flag) => decor = decor.with(flag),
                None => others.push(annotation),
            }
        }
        if others.is_empty() {
            return decor;
        }
        others.sort();
        let list = *self.known_decor_lists.entry(others).or_insert_with_key(|others| {
            self.decor_lists.push(others.clone());
            self.decor_lists.len()
        });
        decor.with_list(list, self.decor_lists[list - 1].iter().map(|found| found.kind))
    }
}
