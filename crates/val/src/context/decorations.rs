//! Decorations by target, with decoration groups expanded.

use super::{Cx, NONE, Role};
use spirula_spirv::*;

/// One decoration on one id or member.
#[derive(Clone, Copy)]
pub(crate) struct Decorated<'a> {
    pub target: Id,
    pub member: Option<u32>,
    pub kind: Decoration,
    /// The words of its parameters.
    pub args: &'a [u32],
    /// The index of the instruction that states it.
    pub inst: u32,
    /// In `Cx::decorations`: where the decorations of its target end.
    end: u32,
}

impl<'a> Decorated<'a> {
    #[inline]
    pub fn new(inst: Inst<'a>) -> Self {
        let on_id = matches!(inst.op(), Op::Decorate | Op::DecorateId | Op::DecorateString);
        let (target, member, at) = if on_id {
            (inst.as_decorate().target(), None, view::Decorate::DECORATION)
        } else {
            let on_member = inst.as_member_decorate();
            (on_member.structure_type(), Some(on_member.member()), view::MemberDecorate::DECORATION)
        };
        Decorated {
            target,
            member,
            kind: Decoration(inst.arg(at)),
            args: &inst.args()[at + 1..],
            inst: inst.index() as u32,
            end: 0,
        }
    }

    /// Its first parameter; 0 if it has none.
    pub fn value(&self) -> u32 {
        self.args.first().copied().unwrap_or(0)
    }
}

/// Prints its target.
impl std::fmt::Display for Decorated<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.member {
            Some(member) => write!(f, "member {member} of %{}", self.target),
            None => write!(f, "%{}", self.target),
        }
    }
}

impl<'a> Cx<'a> {
    pub(super) fn index_decorations(&mut self, groups: &[Inst<'a>]) {
        let key = |decorated: &Decorated| (decorated.target, decorated.member, decorated.kind);
        self.decorations.sort_by_key(key);
        let stated = self.decorations.len();
        for inst in groups {
            let group = inst.as_any_group_decorate().decoration_group();
            let start = self.decorations[..stated].partition_point(|other| other.target < group);
            let end = self.decorations[..stated].partition_point(|other| other.target <= group);
            let step = if inst.op() == Op::GroupDecorate { 1 } else { 2 };
            for target in inst.args()[view::GroupDecorate::TARGETS..].chunks(step) {
                for at in
                    start..end.min(start + MAX_DECORATIONS.saturating_sub(self.decorations.len()))
                {
                    let (target, member) = (target[0], target.get(1).copied());
                    self.decorations.push(Decorated { target, member, ..self.decorations[at] });
                }
            }
        }
        if !groups.is_empty() {
            self.decorations.sort_by_key(key);
        }
        let (mut target, mut end) = (None, 0);
        for (at, decorated) in self.decorations.iter_mut().enumerate().rev() {
            if target.replace(decorated.target) != Some(decorated.target) {
                end = at as u32 + 1;
            }
            decorated.end = end;
            if let Some(def) = self.module.def_index(decorated.target) {
                self.slots[def].decorations = at as u32;
                if (decorated.kind, decorated.value())
                    == (Decoration::BuiltIn, BuiltIn::WorkgroupSize.0)
                {
                    self.workgroup_size = Some(decorated.target);
                    self.slots[def].role = Role::Other;
                }
            }
        }
    }

    /// Every decoration, by target, member and kind. Those on groups are there too.
    pub fn all_decorations(&self) -> &[Decorated<'a>] {
        &self.decorations
    }

    /// Whether it is stated on its target, and does not come through a group.
    pub fn is_direct(&self, decorated: &Decorated) -> bool {
        self.module.inst(decorated.inst as usize).arg(view::Decorate::TARGET) == decorated.target
    }

    /// The decorations on `id` itself, then those on its members by member.
    #[inline]
    pub fn decorations_with_members(&self, id: Id) -> &[Decorated<'a>] {
        let first = self.slot_of(id).map_or(NONE, |slot| slot.decorations);
        match self.decorations.get(first as usize) {
            Some(decorated) => &self.decorations[first as usize..decorated.end as usize],
            None => &[],
        }
    }

    /// The decorations on `id` itself.
    #[inline]
    pub fn decorations(&self, id: Id) -> &[Decorated<'a>] {
        let all = self.decorations_with_members(id);
        if all.last().is_none_or(|last| last.member.is_none()) {
            return all;
        }
        &all[..all.partition_point(|other| other.member.is_none())]
    }

    pub fn member_decorations(&self, id: Id, member: u32) -> &[Decorated<'a>] {
        let all = self.decorations_with_members(id);
        let rest = &all[all.partition_point(|other| other.member < Some(member))..];
        &rest[..rest.partition_point(|other| other.member == Some(member))]
    }

    /// The first parameter of a decoration on `id`, or 0 if it has no parameter.
    pub fn decoration(&self, id: Id, kind: Decoration) -> Option<u32> {
        find(self.decorations(id), kind).map(Decorated::value)
    }

    pub fn member_decoration(&self, id: Id, member: u32, kind: Decoration) -> Option<u32> {
        find(self.member_decorations(id, member), kind).map(Decorated::value)
    }

    pub fn linkage(&self, id: Id) -> Option<LinkageType> {
        let linkage = find(self.decorations(id), Decoration::LinkageAttributes)?;
        linkage.args.last().copied().map(LinkageType)
    }

    pub fn is_decorated(&self, id: Id, kind: Decoration) -> bool {
        self.decoration(id, kind).is_some()
    }
}

/// `all` are on one id or member, and so sorted by kind.
fn find<'d, 'a>(all: &'d [Decorated<'a>], kind: Decoration) -> Option<&'d Decorated<'a>> {
    all.get(all.partition_point(|other| other.kind < kind)).filter(|other| other.kind == kind)
}
