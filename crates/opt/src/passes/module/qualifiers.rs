//! Which accesses the `Coherent` and `Volatile` decorations apply to.
//!
//! A decoration on a variable, a parameter or a member flows to every pointer and image that may be
//! derived from it, through calls and through memory. Where paths meet the answer errs towards yes.

use crate::prelude::*;

const HANDLES: Traits = Traits::POINTER.or(Traits::ADDRESS).or(Traits::OPAQUE);

/// Something that holds a pointer or an image.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    /// A value of the function with this global.
    Local(Global, Inst),
    /// A variable, or what a function returns.
    Global(Global),
    /// Anything that a pointer is stored in.
    Memory,
}

/// What one decoration reaches.
pub struct Qualified {
    holders: FxHashSet<Holder>,
    /// Types with a decorated member at any depth.
    types: EntitySet<Global>,
}

fn holder(f: &Function, value: Value) -> Option<Holder> {
    value.local().map(|inst| Holder::Local(f.global, inst)).or(value.global().map(Holder::Global))
}

fn is_handle(f: &Function, g: &Globals, value: Value) -> bool {
    f.type_of(g, value).is_some_and(|ty| g.traits(ty).has(HANDLES))
}

fn holds_handle(f: &Function, g: &Globals, pointer: Value) -> bool {
    let content = f.type_of(g, pointer).and_then(|ty| g.pointee(ty));
    content.is_some_and(|ty| g.traits(ty).has(HANDLES))
}

/// From each holder to those that may get its pointer.
fn flows(module: &Module) -> FxHashMap<Holder, Vec<Holder>> {
    let (g, positions) = (&module.globals, module.function_positions());
    let mut flows: FxHashMap<Holder, Vec<Holder>> = FxHashMap::default();
    let mut add =
        |from: Option<Holder>, to| from.map(|from| flows.entry(from).or_default().push(to));
    for (_, data) in g.iter().filter(|(_, data)| data.op == Op::Variable) {
        add(
            data.as_variable().initializer().and_then(Value::global).map(Holder::Global),
            Holder::Memory,
        );
    }
    for f in &module.functions {
        for inst in f.all_insts() {
            let (own, args) = (Holder::Local(f.global, inst), f.args(inst));
            let handle = |&arg: &Value| holder(f, arg).filter(|_| is_handle(f, g, arg));
            match f.op(inst) {
                Op::Store => _ = add(handle(&f.as_store(inst).object()), Holder::Memory),
                Op::Variable => {
                    _ = add(
                        f.as_variable(inst).initializer().as_ref().and_then(handle),
                        Holder::Memory,
                    )
                }
                Op::CopyMemory if holds_handle(f, g, f.as_copy_memory(inst).source()) => {
                    add(handle(&f.as_copy_memory(inst).source()), Holder::Memory);
                }
                Op::ReturnValue => _ = add(handle(&args[0]), Holder::Global(f.global)),
                Op::FunctionCall => {
                    let call = f.as_function_call(inst);
                    add(handle(&call.function()), own);
                    let Some(position) = call.function().global().and_then(|at| positions[at])
                    else {
                        continue;
                    };
                    let callee = &module.functions[position as usize];
                    for (arg, &param) in call.arguments().iter().zip(callee.params()) {
                        add(handle(arg), Holder::Local(callee.global, param));
                    }
                }
                op if is_handle(f, g, inst.into()) => {
                    args.iter().for_each(|arg| _ = add(handle(arg), own));
                    let class = args.first().and_then(|&arg| g.storage_class(f.type_of(g, arg)?));
                    let reloads = op == Op::Load && class != Some(StorageClass::UniformConstant);
                    add(reloads.then_some(Holder::Memory), own);
                }
                _ => {}
            }
        }
    }
    flows
}

/// Whether a typed access chain passes a member with the decoration.
fn passes_member(f: &Function, g: &Globals, inst: Inst, kind: Decoration) -> Option<bool> {
    let pointee = || g.pointee(f.type_of(g, f.as_chain(inst).base())?);
    let (mut ty, first) = match f.op(inst) {
        Op::AccessChain | Op::InBoundsAccessChain => (pointee()?, view::AccessChain::INDEXES),
        Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
            (pointee()?, view::PtrAccessChain::INDEXES)
        }
        _ => return None,
    };
    for &index in &f.args(inst)[first..] {
        let member = g.int_value(index).unwrap_or(0) as u32;
        if g.member_decoration(ty, member, kind).is_some() {
            return Some(true);
        }
        ty = g.member_type(ty, member)?;
    }
    Some(false)
}

/// A pointer whose own type does not show the members that it may reach, and the type that does.
fn hidden_content(f: &Function, g: &Globals, inst: Inst) -> Option<(Value, Type)> {
    let pointee = || g.pointee(f.type_of(g, f.arg(inst, 0))?);
    match f.op(inst) {
        Op::RawAccessChainNV => Some((inst.into(), pointee()?)),
        Op::Load if pointee().is_none() => Some((f.as_load(inst).pointer(), f.ty(inst)?)),
        Op::Store if pointee().is_none() => {
            let store = f.as_store(inst);
            Some((store.pointer(), f.type_of(g, store.object())?))
        }
        Op::CopyMemory => {
            let copy = f.as_copy_memory(inst);
            let source = g.pointee(f.type_of(g, copy.source())?);
            match (pointee(), source) {
                (None, Some(ty)) => Some((copy.target(), ty)),
                (Some(ty), None) => Some((copy.source(), ty)),
                _ => None,
            }
        }
        Op::UntypedAccessChainKHR
        | Op::UntypedInBoundsAccessChainKHR
        | Op::UntypedPtrAccessChainKHR
        | Op::UntypedInBoundsPtrAccessChainKHR => {
            Some((inst.into(), f.as_untyped_chain(inst).base_type()?))
        }
        _ => None,
    }
}

impl Qualified {
    pub fn new(module: &Module, kind: Decoration) -> Qualified {
        let g = &module.globals;
        let (mut pending, mut types) = (Vec::new(), EntitySet::default());
        for (global, data) in g.iter() {
            let is_decorated = data.annotations.iter().any(|found| found.kind == kind);
            let is_aggregate =
                matches!(data.op, Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray);
            if is_aggregate && (is_decorated || data.references().any(|part| types.contains(part)))
            {
                types.insert(global);
            }
            let hides_members =
                data.op == Op::UntypedVariableKHR && data.references().any(|it| types.contains(it));
            pending.extend((is_decorated || hides_members).then_some(Holder::Global(global)));
        }
        for f in &module.functions {
            let is_source = |&inst: &Inst| {
                g.decor_has(f.decor(inst), kind) || passes_member(f, g, inst, kind) == Some(true)
            };
            pending.extend(f.all_insts().filter(is_source).map(|at| Holder::Local(f.global, at)));
            let hidden = f.all_insts().filter_map(|inst| hidden_content(f, g, inst));
            pending.extend(
                hidden.filter(|it| types.contains(it.1.global())).filter_map(|it| holder(f, it.0)),
            );
        }
        let flows = if pending.is_empty() { FxHashMap::default() } else { flows(module) };
        let mut holders = FxHashSet::default();
        while let Some(holder) = pending.pop() {
            if holders.insert(holder) {
                pending.extend(flows.get(&holder).into_iter().flatten());
            }
        }
        Qualified { holders, types }
    }

    /// Whether it applies to an access through this pointer or image.
    pub fn applies(&self, f: &Function, g: &Globals, handle: Value) -> bool {
        let pointee = f.type_of(g, handle).and_then(|ty| g.pointee(ty));
        holder(f, handle).is_some_and(|holder| self.holders.contains(&holder))
            || pointee.is_some_and(|ty| self.types.contains(ty.global()))
    }
}
