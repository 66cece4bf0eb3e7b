//! Gives an instruction a simpler operand.

use super::{Edit, Reduction};
use crate::prelude::*;
use spirula_spirv::{Class, Decoration, ExtSet};

/// To one, or true, since removing a value tries zero. A composite becomes null.
pub static OPERAND_TO_CONSTANT: Reduction =
    Reduction::new("operand-to-constant", find_plain_operands, |editor, edits| {
        replace_each(editor, edits, |editor, ty| editor.constant(ty, 1))
    });

pub static OPERAND_TO_UNDEF: Reduction = Reduction::new(
    "operand-to-undef",
    |survey| if survey.options.keep_defined { Vec::new() } else { find_plain_operands(survey) },
    |editor, edits| replace_each(editor, edits, |editor, ty| editor.declare(Op::Undef, ty, [])),
);

/// To the earliest value of the same type that is available.
pub static OPERAND_TO_DOMINATING_ID: Reduction =
    Reduction::new("operand-to-dominating-id", find_dominating, |editor, edits| {
        edits.iter().for_each(|edit| editor[edit.at].args[edit.slot] = Arg::Id(edit.with))
    });

/// Replaces a constant by another of its type, so that one declaration goes.
pub static SHARED_CONSTANTS: Reduction =
    Reduction { guesses: true, ..Reduction::new("shared-constants", find_shared, share) };

/// The operands of an instruction that are local values, each with its slot.
fn local_operands<'a>(survey: &'a Survey, inst: &'a Inst) -> impl Iterator<Item = (usize, Id)> {
    inst.ids().filter(|&(_, id)| survey.is_local_value(id) && !survey.is_debug(inst))
}

fn find_plain_operands(survey: &Survey) -> Vec<Edit> {
    let edits = survey.code().flat_map(|(at, inst)| {
        let plain =
            local_operands(survey, inst).filter(|&(_, id)| survey.is_plain(survey.type_of(id)));
        plain.map(move |(slot, _)| Edit { slot, ..Edit::at(at) })
    });
    edits.collect()
}

fn replace_each(editor: &mut Editor, edits: &[Edit], value_of_type: fn(&mut Editor, Id) -> Id) {
    for &Edit { at, slot, .. } in edits {
        let ty = editor.base.type_of(editor[at].arg(slot));
        editor[at].args[slot] = Arg::Id(value_of_type(editor, ty));
    }
}

fn find_dominating(survey: &Survey) -> Vec<Edit> {
    let mut edits = Vec::new();
    for flow in survey.functions.iter().filter(|flow| flow.has_body()) {
        // In pre-order, a block that does not dominate this one dominates no later one either.
        let mut earliest: FxHashMap<Id, (Id, Block)> = FxHashMap::default();
        for &block in flow.dominators.pre_order() {
            let start = if block == 0 { flow.insts.start + 1 } else { flow[block].insts.start };
            for (at, inst) in survey.insts_in(start..flow[block].insts.end) {
                let available = |ty| {
                    let (id, definer) = *earliest.get(&ty)?;
                    flow.dominators.dominates(definer, block).then_some(id)
                };
                for (slot, id) in local_operands(survey, inst).filter(|_| inst.op != Op::Phi) {
                    let with = available(survey.type_of(id)).filter(|&with| with != id);
                    edits.extend(with.map(|with| Edit { at, slot, with }));
                }
                if is_interchangeable(survey, inst) && available(inst.ty).is_none() {
                    earliest.insert(inst.ty, (inst.id, block));
                }
            }
        }
    }
    edits
}

/// Whether its result can stand for any value of its type. Of pointers, a variable can.
fn is_interchangeable(survey: &Survey, inst: &Inst) -> bool {
    inst.op == Op::Variable || (survey.is_plain(inst.ty) && inst.op != Op::Undef)
}

/// Whether an instruction takes its constant operands as mere values, and not as scopes or sizes.
fn takes_any_constant(survey: &Survey, inst: &Inst) -> bool {
    use Class::*;
    matches!(inst.op.info().class, Arithmetic | Bit | RelationalAndLogical | Conversion)
        || matches!(inst.op.info().class, Composite | ControlFlow | Function)
        || matches!(inst.op, Op::Store | Op::Variable)
        || survey.ext_set(inst) == Some(ExtSet::Glsl)
}

/// The constants whose values matter to some instruction, and those that they are made of.
fn fixed_constants(survey: &Survey) -> FxHashSet<Id> {
    let mut fixed = FxHashSet::default();
    for (_, inst) in survey.insts().filter(|(_, inst)| inst.op != Op::ConstantComposite) {
        if inst.op == Op::Decorate && inst.as_decorate().decoration() == Decoration::BuiltIn {
            fixed.extend(survey.def(inst.as_decorate().target()).into_iter().flat_map(Inst::uses));
        } else if !takes_any_constant(survey, inst) {
            fixed.extend(inst.uses());
        }
    }
    for (_, inst) in survey.insts().rev() {
        if inst.op == Op::ConstantComposite && fixed.contains(&inst.id) {
            fixed.extend(inst.uses());
        }
    }
    fixed
}

/// The `slot` of an edit whose constant is an element of another.
const ELEMENT: usize = 1;

fn find_shared(survey: &Survey) -> Vec<Edit> {
    let fixed = fixed_constants(survey);
    let tables = survey.globals().filter(|(_, inst)| inst.op == Op::ConstantComposite);
    let elements: FxHashSet<Id> = tables.flat_map(|(_, inst)| inst.uses()).collect();
    let constants = || {
        survey.globals().filter(|(_, inst)| {
            let is_constant = inst.op.is_constant() || inst.op == Op::Undef;
            is_constant && survey.is_plain(inst.ty) && survey.use_count(inst.id) > 0
        })
    };
    // Of each type, the constant that is hardest to do without stays. A composite cannot move ahead
    // of its parts, so of those it is the first, which every table of them can name.
    let weight = |id| (fixed.contains(&id), survey.use_count(id));
    let mut keepers: FxHashMap<Id, Id> = FxHashMap::default();
    // A table cannot hold a specialization constant.
    let element_types: FxHashSet<Id> = elements.iter().map(|&id| survey.type_of(id)).collect();
    let may_stay = |inst: &Inst| {
        inst.op != Op::Undef && !(inst.op.is_spec_constant() && element_types.contains(&inst.ty))
    };
    for (_, inst) in constants().filter(|(_, inst)| may_stay(inst)) {
        let keeper = keepers.entry(inst.ty).or_insert(inst.id);
        if weight(inst.id) > weight(*keeper) && inst.op != Op::ConstantComposite {
            *keeper = inst.id;
        }
    }
    let edits =
        constants().filter(|(_, inst)| !fixed.contains(&inst.id)).filter_map(|(at, inst)| {
            let with = *keepers.get(&inst.ty).filter(|&&keeper| keeper != inst.id)?;
            Some(Edit { at, slot: if elements.contains(&inst.id) { ELEMENT } else { 0 }, with })
        });
    edits.collect()
}

fn share(editor: &mut Editor, edits: &[Edit]) {
    for &Edit { at, slot, with } in edits {
        // A table comes after its elements.
        if let Some(keeper) = editor.base.position(with).filter(|&keeper| keeper > at)
            && slot == ELEMENT
        {
            editor.move_before(keeper, at);
        }
        editor.replace(at, with);
    }
}
