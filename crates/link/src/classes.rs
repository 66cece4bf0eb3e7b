//! Which imports, strings, types, constants, variables and debug records are the same.
//!
//! Two are the same if their words and decorations are, and all that they refer to. Types may refer
//! to themselves through pointers, so all pointers are first taken to be the same, and each round
//! tells more of them apart by what the round before it found.

use crate::program::{Definitions, Inst, Item, Program, Section, Word, is_pointer_type};
use crate::symbols::Binding;
use crate::{Error, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use spirula_spirv::{Decoration, ExtSet, Id, Op, ShaderDebug, StorageClass};

/// A round looks through one more level of pointers and costs a walk over all globals. The limit
/// keeps the time linear, and is the depth to which the specification lets structs nest.
const MAX_ROUNDS: usize = 255;

/// For each id, the first one that is the same.
#[derive(Clone, PartialEq)]
pub struct Classes(Vec<Id>);

impl Classes {
    pub fn of(&self, id: Id) -> Id {
        self.0.get(id as usize).copied().unwrap_or(id)
    }

    /// Each id that is not the first of its class, with that first.
    pub fn repeats(&self) -> Vec<(Id, Id)> {
        (0..).zip(self.0.iter().copied()).filter(|(id, first)| id != first).collect()
    }
}

/// `names_count` says whether other names keep a struct, a variable or a specialization constant apart.
pub fn classify(program: &Program, names_count: impl Fn(Id) -> bool) -> Result<Classes> {
    let definitions = program.definitions();
    let sections = [Section::Imports, Section::Strings, Section::Globals];
    let items = sections.iter().flat_map(|&section| &program[section]);
    let items: Vec<&Item> = items.filter(|it| can_merge(program, &definitions, &it.head)).collect();
    let has_cycles =
        program[Section::Globals].iter().any(|it| it.head.op == Op::TypeForwardPointer);
    let is_assumed =
        |id| has_cycles && definitions.def(id).is_some_and(|it| is_pointer_type(it.op));

    let mut assumed = Classes(vec![0; program.facts.len()]);
    for _ in 0..MAX_ROUNDS {
        let mut classes = Classes((0..).take(program.facts.len()).collect());
        let mut firsts = FxHashMap::default();
        for item in &items {
            let class_of = |id| if is_assumed(id) { assumed.of(id) } else { classes.of(id) };
            let key = key(program, &definitions, item, names_count(item.head.id), class_of);
            classes.0[item.head.id as usize] = *firsts.entry(key).or_insert(item.head.id);
        }
        if !has_cycles || classes == assumed {
            return Ok(classes);
        }
        assumed = classes;
    }
    Err(Error::Unsupported(format!("types differ only behind {MAX_ROUNDS} levels of pointers")))
}

/// All that must be equal for two items to be the same.
fn key(
    program: &Program,
    definitions: &Definitions,
    item: &Item,
    names_count: bool,
    class_of: impl Fn(Id) -> Id,
) -> Vec<u32> {
    let (head, facts) = (&item.head, program.facts(item.head.id));
    let decorations = if must_be_unique(head.op) { &[] } else { &facts.decorations[..] };
    let is_reflected =
        head.op == Op::TypeStruct || head.op.is_spec_constant() || head.variable_class().is_some();
    // An entry point may have each built-in once, whatever the modules call it.
    let has_names = names_count && is_reflected && !is_built_in(program, definitions, head);
    let names = if has_names { &facts.names[..] } else { &[] };
    let array = with_literal_length(definitions, head);
    let insts = [array.as_ref().unwrap_or(head)].into_iter().chain(&item.rest);
    let mut key = Vec::new();
    for inst in insts.chain(decorations).chain(names) {
        key.extend([inst.op as u32, inst.args.len() as u32, class_of(inst.ty)]);
        key.extend(inst.args.iter().map(|&word| match word {
            Word::Id(id) => class_of(id),
            Word::Literal(literal) => literal,
        }));
    }
    key
}

/// Whether it is a built-in, a block of them, or a variable of such a block.
fn is_built_in(program: &Program, definitions: &Definitions, inst: &Inst) -> bool {
    let is_varying =
        matches!(inst.variable_class(), Some(StorageClass::Input | StorageClass::Output));
    let block = if is_varying { block_of(definitions, inst) } else { inst.id };
    let marks_member =
        |it: &Inst| it.op == Op::MemberDecorate && it.arg(2) == Decoration::BuiltIn.0;
    program.facts(inst.id).decoration(Decoration::BuiltIn).is_some()
        || (definitions.def(block).is_some()
            && program.facts(block).decorations.iter().any(marks_member))
}

/// What a variable holds, without the array over vertices. It is any word if the module is broken.
fn block_of(definitions: &Definitions, variable: &Inst) -> Id {
    let pointee = definitions.def(variable.ty).map_or(0, |pointer| pointer.arg(1));
    let array = definitions.def(pointee).filter(|ty| ty.op == Op::TypeArray);
    array.map_or(pointee, |array| array.arg(0))
}

/// An array type with the number for its length: compilers give that constant different types.
fn with_literal_length(definitions: &Definitions, inst: &Inst) -> Option<Inst> {
    let (Op::TypeArray, &[element, length]) = (inst.op, &inst.args[..]) else { return None };
    let length = definitions.def(length.value()).filter(|it| it.op == Op::Constant)?;
    let [low, high] = [0, 1].map(|at| Word::Literal(length.arg(at)));
    Some(Inst::new(Op::TypeArray, [element, low, high]))
}

/// Whether it is a type that a module cannot declare twice, even with other decorations.
pub fn must_be_unique(op: Op) -> bool {
    use Op::*;
    let may_repeat =
        matches!(op, TypeStruct | TypeArray | TypeRuntimeArray | TypeNodePayloadArrayAMDX);
    op.is_type() && !may_repeat && !is_pointer_type(op)
}

fn can_merge(program: &Program, definitions: &Definitions, inst: &Inst) -> bool {
    match inst.op {
        Op::ExtInstImport | Op::String | Op::Undef => true,
        // Each one is a pipe of its own.
        Op::ConstantPipeStorage => false,
        Op::Variable | Op::UntypedVariableKHR => {
            is_provided_from_outside(program, definitions, inst)
        }
        Op::ExtInst => {
            let set =
                definitions.def(inst.arg(0)).map(|import| ExtSet::from_name(&import.string(0)));
            set.is_some_and(ExtSet::is_debug_info) && is_debug_description(ShaderDebug(inst.arg(1)))
        }
        op => op.is_type() || op.is_constant(),
    }
}

/// Whether its decorations say which memory it is, so that an equal variable is the same memory.
fn is_provided_from_outside(program: &Program, definitions: &Definitions, variable: &Inst) -> bool {
    use StorageClass as S;
    let has = |kind| program.facts(variable.id).decoration(kind).is_some();
    match StorageClass(variable.arg(0)) {
        // An entry point has at most one of each.
        S::PushConstant
        | S::IncomingRayPayloadKHR
        | S::IncomingCallableDataKHR
        | S::HitAttributeKHR
        | S::ShaderRecordBufferKHR
        | S::TaskPayloadWorkgroupEXT => true,
        S::Input | S::Output => {
            // In a block, or in an array of one for each vertex, the members have the decorations.
            let block = block_of(definitions, variable);
            let is_block = definitions.def(block).is_some()
                && program.facts(block).decoration(Decoration::Block).is_some();
            has(Decoration::BuiltIn) || has(Decoration::Location) || is_block
        }
        S::Uniform | S::UniformConstant | S::StorageBuffer => has(Decoration::Binding),
        _ => false,
    }
}

/// Functions, blocks, local variables and inlined calls are left out: two of those are distinct even
/// if they have the same name and place. The three debug sets number these instructions alike.
fn is_debug_description(number: ShaderDebug) -> bool {
    use ShaderDebug as D;
    (D::DebugInfoNone..=D::DebugGlobalVariable).contains(&number)
        || matches!(
            number,
            D::DebugOperation | D::DebugExpression | D::DebugSource | D::DebugTypeMatrix
        )
}

/// The classes of all that the types of linked symbols are made of.
pub fn shared_by(program: &Program, classes: &Classes, bindings: &[Binding]) -> FxHashSet<Id> {
    let definitions = program.definitions();
    let symbols = bindings.iter().flat_map(|binding| [binding.dropped, binding.kept]);
    let mut pending: Vec<Id> =
        symbols.filter_map(|id| definitions.def(id)).flat_map(|symbol| symbol.uses()).collect();
    let mut shared = FxHashSet::default();
    while let Some(id) = pending.pop() {
        if let Some(item) = definitions.item(id)
            && (item.head.op.is_type() || item.head.op.is_constant())
            && shared.insert(classes.of(id))
        {
            pending.extend(item.insts().chain(&program.facts(id).decorations).flat_map(Inst::uses));
        }
    }
    shared
}
