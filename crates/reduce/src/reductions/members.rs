//! Removes the members of structs that no instruction selects, and renumbers the others.

use super::{Edit, Reduction};
use crate::prelude::*;

/// Some instructions need a struct of a certain shape, which is left to the validator.
pub static STRUCT_MEMBERS: Reduction = Reduction {
    guesses: true,
    tidies: true,
    ..Reduction::new("struct-members", find_unused, remove_members)
};

/// An argument that is the number of a member.
struct Selector {
    slot: usize,
    owner: Id,
    member: usize,
}

/// The members that an instruction selects on its way into a composite.
fn selectors(survey: &Survey, inst: &Inst) -> Vec<Selector> {
    let object = |slot| survey.type_of(inst.arg(slot));
    let pointee = || {
        survey
            .def(object(view::Chain::BASE))
            .map_or(0, |pointer| pointer.arg(view::TypePointer::POINTEE_TYPE))
    };
    let stated = || inst.arg(view::UntypedChain::BASE_TYPE);
    // A specialization constant has its opcode before the operands of that operation.
    let (op, skipped) = match inst.op {
        Op::SpecConstantOp => {
            match Op::lookup(inst.arg(view::SpecConstantOp::OPCODE)).map(|info| info.op) {
                Some(op @ (Op::CompositeExtract | Op::CompositeInsert)) => (op, 1),
                _ => return Vec::new(),
            }
        }
        op => (op, 0),
    };
    let (mut ty, first) = match op {
        Op::AccessChain | Op::InBoundsAccessChain | Op::ArrayLength => {
            (pointee(), view::AccessChain::INDEXES)
        }
        Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
            (pointee(), view::PtrAccessChain::INDEXES)
        }
        Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => {
            (stated(), view::UntypedAccessChain::INDEXES)
        }
        Op::UntypedArrayLengthKHR => (stated(), view::UntypedArrayLength::ARRAY_MEMBER),
        Op::UntypedPtrAccessChainKHR | Op::UntypedInBoundsPtrAccessChainKHR => {
            (stated(), view::UntypedPtrAccessChain::INDEXES)
        }
        Op::CompositeExtract => (
            object(skipped + view::CompositeExtract::COMPOSITE),
            skipped + view::CompositeExtract::INDEXES,
        ),
        Op::CompositeInsert => (
            object(skipped + view::CompositeInsert::COMPOSITE),
            skipped + view::CompositeInsert::INDEXES,
        ),
        _ => return Vec::new(),
    };
    let mut found = Vec::new();
    for (slot, &index) in inst.args.iter().enumerate().skip(first) {
        let Some(def) = survey.def(ty) else { break };
        let mut member = 0;
        if def.op == Op::TypeStruct {
            let constant = index.id().and_then(|id| survey.def(id));
            member = constant.map_or(index.word(), |constant| constant.arg(0)) as usize;
            found.push(Selector { slot, owner: ty, member });
        }
        ty = def.arg(member);
    }
    found
}

/// An edit's `slot` is the member's number.
fn find_unused(survey: &Survey) -> Vec<Edit> {
    let selected = survey.insts().flat_map(|(_, inst)| selectors(survey, inst));
    let selected: FxHashSet<_> = selected.map(|found| (found.owner, found.member)).collect();
    let mut edits = Vec::new();
    for (at, inst) in survey.globals().filter(|(_, inst)| inst.op == Op::TypeStruct) {
        let unused = (0..inst.args.len()).filter(|&slot| !selected.contains(&(inst.id, slot)));
        edits.extend(unused.map(|slot| Edit { slot, ..Edit::at(at) }));
    }
    edits
}

/// For each struct, the numbers of the members that go, in ascending order.
struct Doomed(FxHashMap<Id, Vec<usize>>);

impl Doomed {
    /// A member's new number; `None` if it goes.
    fn renumber(&self, owner: Id, member: usize) -> Option<u32> {
        let gone = self.0.get(&owner).map_or(&[][..], Vec::as_slice);
        gone.binary_search(&member).err().map(|before| (member - before) as u32)
    }

    /// Of arguments that stand for the members in order, those that stay.
    fn kept(&self, owner: Id, args: &[Arg]) -> Vec<Arg> {
        let kept = args.iter().enumerate().filter(|&(at, _)| self.renumber(owner, at).is_some());
        kept.map(|(_, &arg)| arg).collect()
    }
}

fn remove_members(editor: &mut Editor, edits: &[Edit]) {
    let base = editor.base;
    let mut doomed = Doomed(FxHashMap::default());
    edits.iter().for_each(|edit| doomed.0.entry(base[edit.at].id).or_default().push(edit.slot));
    for (at, inst) in base.insts() {
        match inst.op {
            Op::TypeStruct => editor.rewrite(at, inst.op, doomed.kept(inst.id, &inst.args)),
            Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite => {
                editor.rewrite(at, inst.op, doomed.kept(inst.ty, &inst.args))
            }
            Op::GroupMemberDecorate => {
                let pairs =
                    inst.args[view::GroupDecorate::TARGETS..].chunks_exact(2).filter_map(|pair| {
                        let member = doomed.renumber(pair[0].word(), pair[1].word() as usize)?;
                        Some([pair[0], Arg::Literal(member)])
                    });
                editor.rewrite(
                    at,
                    inst.op,
                    [inst.args[view::GroupDecorate::DECORATION_GROUP]]
                        .into_iter()
                        .chain(pairs.flatten()),
                );
            }
            _ if inst.op == Op::MemberName || inst.is_member_decoration() => {
                // A name has these two operands where a decoration has them.
                let (owner, slot) =
                    (inst.arg(view::MemberDecorate::STRUCTURE_TYPE), view::MemberDecorate::MEMBER);
                match doomed.renumber(owner, inst.arg(slot) as usize) {
                    Some(member) => editor[at].args[slot] = Arg::Literal(member),
                    None => editor.remove(at),
                }
            }
            _ => renumber_selectors(editor, at, &doomed),
        }
    }
}

fn renumber_selectors(editor: &mut Editor, at: usize, doomed: &Doomed) {
    let base = editor.base;
    for Selector { slot, owner, member } in selectors(base, &base[at]) {
        let Some(new) = doomed.renumber(owner, member).filter(|&new| new as usize != member) else {
            continue;
        };
        editor[at].args[slot] = match base[at].args[slot] {
            Arg::Id(index) => Arg::Id(editor.constant(base.type_of(index), new)),
            Arg::Literal(_) => Arg::Literal(new),
        };
    }
}
