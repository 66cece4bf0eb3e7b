//! Which imports, strings, types, constants, variables and debug records are the same.
//!
//! Two are the same if their words and decorations are, and all that they refer to. Types may refer
//! to themselves through pointers, so all pointers are first taken to be the same, and each round
//! tells more of them apart by what the round before it found.

use crate::program::{Definitions, Inst, Item, Program, Section, Word, is_pointer_type};
use crate::{Error, Result};
use rustc_hash::FxHashMap;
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

/// Whether other names keep a struct, a variable or a specialization constant apart.
#[derive(Clone, Copy, PartialEq)]
pub enum Names {
    Ignored,
    Compared,
}

pub fn classify(program: &Program, names: Names) -> Result<Classes> {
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
            let key = key(program, &definitions, item, names, class_of);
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
    names: Names,
    class_of: impl Fn(Id) -> Id,
) -> Vec<u32> {
    let (head, facts) = (&item.head, program.facts(item.head.id));
    // An entry point may have each built-in once, whatever the modules call it.
    let is_built_in = is_built_in(program, definitions, head);
    // Merging reconciles the others.
    let decorations = facts.decorations.iter().filter(|inst| match inst.any_decoration() {
        _ if must_be_unique(head.op) => false,
        Some(Decoration::LinkageAttributes) => head.variable_class().is_none(),
        Some(Decoration::RelaxedPrecision | Decoration::Invariant | Decoration::Volatile) => {
            !is_built_in
        }
        _ => true,
    });
    let is_reflected =
        head.op == Op::TypeStruct || head.op.is_spec_constant() || head.variable_class().is_some();
    let has_names = names == Names::Compared && is_reflected && !is_built_in;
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
pub fn is_built_in(program: &Program, definitions: &Definitions, inst: &Inst) -> bool {
    let is_varying =
        matches!(inst.variable_class(), Some(StorageClass::Input | StorageClass::Output));
    let block = if is_varying { block_of(definitions, inst) } else { inst.id };
    program.facts(inst.id).decoration(Decoration::BuiltIn).is_some()
        || (definitions.def(block).is_some()
            && program.facts(block).decorations.iter().any(Inst::marks_built_in_member))
}

/// What a variable holds, without the array over vertices. It is any word if the module is broken.
pub fn block_of(definitions: &Definitions, variable: &Inst) -> Id {
    let pointee = match variable.op {
        Op::UntypedVariableKHR => variable.arg(1),
        _ => definitions.def(variable.ty).map_or(0, |pointer| pointer.arg(1)),
    };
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
pub fn is_provided_from_outside(
    program: &Program,
    definitions: &Definitions,
    variable: &Inst,
) -> bool {
    use StorageClass as S;
    let has = |kind| program.facts(variable.id).decoration(kind).is_some();
    match StorageClass(variable.arg(0)) {
        class if is_one_for_each_entry_point(class) => true,
        S::Input | S::Output => {
            // In a block, or in an array of one for each vertex, the members have the decorations.
            let block = block_of(definitions, variable);
            let is_block = definitions.def(block).is_some()
                && program.facts(block).decoration(Decoration::Block).is_some();
            has(Decoration::BuiltIn) || has(Decoration::Location) || is_block
        }
        S::Uniform | S::StorageBuffer => has(Decoration::Binding),
        // OpenGL's plain uniforms have locations.
        S::UniformConstant => has(Decoration::Binding) || has(Decoration::Location),
        _ => false,
    }
}

pub fn is_one_for_each_entry_point(class: StorageClass) -> bool {
    use StorageClass as S;
    matches!(
        class,
        S::PushConstant
            | S::IncomingRayPayloadKHR
            | S::IncomingCallableDataKHR
            | S::HitAttributeKHR
            | S::ShaderRecordBufferKHR
            | S::TaskPayloadWorkgroupEXT
    )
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
