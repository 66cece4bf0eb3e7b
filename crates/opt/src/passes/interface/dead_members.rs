//! Removes the struct members that no code reads.
//!
//! ```text
//! uniform { float a @0; float b @4; } u;  use(u.b)   =>   uniform { float b @4; } u;  use(u.b)
//! ```
//!
//! The others keep their offsets. A struct stays whole where its members are matched by position, as
//! between stages, where it is a storage buffer, whose stride tools read from the type, and where any
//! instruction that is not modelled here touches it.

use crate::prelude::*;
use crate::tools::variables;
use spirula_spirv::{Capability, ShaderDebug};

#[derive(Default)]
struct Liveness {
    members: FxHashSet<(Type, u32)>,
    whole: EntitySet<Type>,
}

/// For each struct that loses members, the new index of each old member.
type Renumbering = FxHashMap<Type, Vec<Option<u32>>>;

pub fn remove_dead_members(module: &mut Module, context: &mut Context) -> Result<(), Refusal> {
    let g = &mut module.globals;
    let features = &context.legality.features;
    if !features.structured || features.physical_addressing || g.has_capability(Capability::Linkage)
    {
        return Ok(());
    }
    let mut live = Liveness::default();
    g.iter().for_each(|(global, _)| live.mark_global(g, global));
    for f in &module.functions {
        f.all_insts().for_each(|inst| live.mark_inst(f, g, inst));
    }
    let renumbering = live.renumbering(g);
    if renumbering.is_empty() {
        return Ok(());
    }
    hide_from_debugger(&mut module.functions, g, &renumbering);
    for f in &mut module.functions {
        for inst in f.all_insts().collect::<Vec<_>>() {
            renumber_inst(f, g, inst, &renumbering);
        }
    }
    // Paths are followed through the old structs, so those change last.
    for global in variables::all(g) {
        for (position, ty, old) in members_in_constant(g, global).unwrap_or_default() {
            let new = renumbering.get(&ty).and_then(|numbers| numbers[old as usize]);
            g[global].args[position] = Value::Literal(new.unwrap_or(old));
        }
    }
    for global in variables::all(g) {
        renumber_global(g, global, &renumbering);
    }
    Ok(())
}

/// A debugger matches members by position, and so would show one under the name of another.
fn hide_from_debugger(functions: &mut [Function], g: &mut Globals, renumbering: &Renumbering) {
    let mut changed: EntitySet<Type> = EntitySet::default();
    for (ty, _) in g.types() {
        if renumbering.contains_key(&ty) || g.part_types(ty).any(|part| changed.contains(part)) {
            changed.insert(ty);
        }
    }
    functions.iter_mut().for_each(|f| f.hide_types(g, |ty| changed.contains(ty)));
    for described in variables::all(g) {
        let is_changed = |arg: &Value| {
            arg.global().and_then(|it| g[it].ty).is_some_and(|ty| changed.contains(ty))
        };
        if g.debug_kind(described) == Some(ShaderDebug::DebugGlobalVariable)
            && let Some(position) = g[described].args.iter().position(is_changed)
        {
            let none =
                [g[described].as_ext_inst().set(), Value::Literal(ShaderDebug::DebugInfoNone.0)];
            let none = g.intern(Op::ExtInst, g[described].ty, &none);
            g[described].args[position] = none.into();
        }
    }
}

/// The type that an instruction indexes, and the position of its first index.
fn indexing(f: &Function, g: &Globals, inst: Inst) -> Option<(Type, usize)> {
    let operand = || f.type_of(g, f.arg(inst, 0));
    match f.op(inst) {
        Op::AccessChain | Op::InBoundsAccessChain => {
            Some((g.pointee(operand()?)?, view::AccessChain::INDEXES))
        }
        Op::ArrayLength => Some((g.pointee(operand()?)?, view::ArrayLength::ARRAY_MEMBER)),
        Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
            Some((g.pointee(operand()?)?, view::PtrAccessChain::INDEXES))
        }
        Op::CompositeExtract => Some((operand()?, view::CompositeExtract::INDEXES)),
        Op::CompositeInsert => Some((f.ty(inst)?, view::CompositeInsert::INDEXES)),
        _ => None,
    }
}

/// The struct members on a path of indices: the operand's position, the struct and the member.
type Members = SmallVec<[(usize, Type, u32); 4]>;

fn members_on_path(f: &Function, g: &Globals, inst: Inst) -> Members {
    indexing(f, g, inst).map_or(Members::new(), |start| follow(g, f.args(inst), start))
}

/// `None` unless the global is a specialization constant that extracts or inserts.
fn members_in_constant(g: &Globals, global: Global) -> Option<Members> {
    let data = &g[global];
    if data.op != Op::SpecConstantOp {
        return None;
    }
    // The opcode comes before the operands of its operation.
    let shifted = |at: usize| at + 1;
    let start = match Op::lookup(data.as_spec_constant_op().opcode())?.op {
        Op::CompositeExtract => (
            g[data.args.get(shifted(view::CompositeExtract::COMPOSITE))?.global()?].ty?,
            shifted(view::CompositeExtract::INDEXES),
        ),
        Op::CompositeInsert => (data.ty?, shifted(view::CompositeInsert::INDEXES)),
        _ => return None,
    };
    Some(follow(g, &data.args, start))
}

fn follow(g: &Globals, operands: &[Value], (mut ty, first): (Type, usize)) -> Members {
    let mut members = Members::new();
    for (position, &index) in operands.iter().enumerate().skip(first) {
        let index = index.literal().or(g.int_value(index).map(|index| index as u32)).unwrap_or(0);
        let Some(member) = g.member_type(ty, index) else { break };
        if g[ty].op == Op::TypeStruct {
            members.push((position, ty, index));
        }
        ty = member;
    }
    members
}

impl Liveness {
    fn mark_members(&mut self, members: Members) {
        self.members.extend(members.into_iter().map(|(_, ty, member)| (ty, member)));
    }

    /// Keeps all that a type holds or points to.
    fn mark_whole(&mut self, g: &Globals, ty: Option<Type>) {
        let mut pending: SmallVec<[Type; 8]> = ty.into_iter().collect();
        while let Some(ty) = pending.pop() {
            if self.whole.insert(ty) {
                pending.extend(g.part_types(ty));
            }
        }
    }

    /// Keeps the type of a value, or a type that is itself an operand.
    fn mark_operand(&mut self, g: &Globals, ty: Option<Type>, operand: Value) {
        self.mark_whole(g, ty.or_else(|| g.as_type(operand)));
    }

    fn mark_type(&mut self, g: &Globals, ty: Type) {
        use StorageClass as Class;
        let stays_whole = match g.shape(ty) {
            Shape::Pointer { class, pointee: Some(pointee) } => {
                let is = |kind| g.has_decoration(g.without_arrays(pointee), kind);
                match class {
                    Class::Function | Class::Private | Class::PushConstant => false,
                    Class::Uniform => is(Decoration::BufferBlock),
                    Class::StorageBuffer | Class::Workgroup => is(Decoration::Block),
                    _ => true,
                }
            }
            Shape::Struct { .. } => g.traits(ty).has(Traits::OPAQUE),
            _ => false,
        };
        if stays_whole {
            self.mark_whole(g, Some(ty));
        }
    }

    fn mark_global(&mut self, g: &Globals, global: Global) {
        if let Some(ty) = g.as_type(global) {
            return self.mark_type(g, ty);
        }
        if let Some(members) = members_in_constant(g, global) {
            return self.mark_members(members);
        }
        let data = &g[global];
        match data.op {
            Op::ConstantComposite | Op::SpecConstantComposite | Op::ConstantNull | Op::Undef => {}
            Op::Variable | Op::Function => {}
            _ if g.debug_kind(global).is_some() => {}
            _ => {
                self.mark_whole(g, data.ty);
                for operand in data.args.iter().filter_map(|arg| arg.global()) {
                    self.mark_operand(g, g[operand].ty, operand.into());
                }
            }
        }
    }

    fn mark_inst(&mut self, f: &Function, g: &Globals, inst: Inst) {
        let writes_own_memory = || {
            let class = f.type_of(g, f.as_store(inst).pointer()).and_then(|ty| g.storage_class(ty));
            matches!(class, Some(StorageClass::Function | StorageClass::Private))
        };
        let points_to =
            |ty| f.type_of(g, f.as_access(inst).pointer()).and_then(|ty| g.pointee(ty)) == ty;
        match f.op(inst) {
            Op::CompositeInsert | Op::CompositeConstruct | Op::CopyObject | Op::Undef => {}
            Op::Phi | Op::Select | Op::Variable => {}
            Op::FunctionCall | Op::FunctionParameter | Op::ReturnValue => {}
            Op::Load if points_to(f.ty(inst)) => {}
            Op::Store
                if points_to(f.type_of(g, f.as_store(inst).object())) && writes_own_memory() => {}
            _ if indexing(f, g, inst).is_some() => self.mark_members(members_on_path(f, g, inst)),
            _ => {
                self.mark_whole(g, f.ty(inst));
                f.args(inst).iter().for_each(|&arg| self.mark_operand(g, f.type_of(g, arg), arg));
            }
        }
    }

    fn renumbering(&self, g: &Globals) -> Renumbering {
        let structs =
            g.types().filter(|(ty, data)| data.op == Op::TypeStruct && !self.whole.contains(*ty));
        let numbered = structs.map(|(ty, data)| {
            let mut next = 0..;
            let kept = |old| if self.members.contains(&(ty, old)) { next.next() } else { None };
            (ty, (0..data.args.len() as u32).map(kept).collect::<Vec<_>>())
        });
        numbered.filter(|(_, numbers)| numbers.contains(&None)).collect()
    }
}

fn kept_operands(operands: &[Value], numbers: &[Option<u32>]) -> Args {
    operands.iter().zip(numbers).filter(|(_, new)| new.is_some()).map(|(&arg, _)| arg).collect()
}

fn renumber_inst(f: &mut Function, g: &mut Globals, inst: Inst, renumbering: &Renumbering) {
    if f.op(inst) == Op::CompositeConstruct
        && let Some(numbers) = f.ty(inst).and_then(|ty| renumbering.get(&ty))
    {
        return f.set_args(inst, &kept_operands(f.args(inst), numbers));
    }
    for (position, ty, old) in members_on_path(f, g, inst) {
        let index = f.arg(inst, position);
        match (renumbering.get(&ty).map(|numbers| numbers[old as usize]), f.type_of(g, index)) {
            (None, _) => {}
            (Some(Some(new)), Some(int)) => {
                f.set_arg(inst, position, g.scalar_constant(int, new.into()))
            }
            (Some(Some(new)), None) => f.set_arg(inst, position, Value::Literal(new)),
            // Only an insert can name a dead member.
            (Some(None), _) => return f.replace(inst, f.as_composite_insert(inst).composite()),
        }
    }
}

fn renumber_global(g: &mut Globals, global: Global, renumbering: &Renumbering) {
    let is_composite = matches!(g[global].op, Op::ConstantComposite | Op::SpecConstantComposite);
    let ty = if is_composite { g[global].ty } else { g.as_type(global) };
    let data = &mut g[global];
    if let Some(numbers) = ty.and_then(|ty| renumbering.get(&ty)) {
        data.args = SmallVec::from_slice(&kept_operands(&data.args, numbers));
        let renumber = |member: &mut u32| {
            numbers.get(*member as usize).copied().flatten().map(|new| *member = new).is_some()
        };
        data.member_names.retain_mut(|(member, _)| renumber(member));
        data.annotations.retain_mut(|annotation| annotation.member.as_mut().is_none_or(renumber));
    }
    g.register(global);
}
