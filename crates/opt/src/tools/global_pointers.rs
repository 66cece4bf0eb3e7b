//! The pointers into chosen module-scope variables, for passes that change those variables' types.
//!
//! A pass finds them, redirects each one that is used, and sweeps the access chains in between.

use super::emit::Emit;
use crate::prelude::*;

/// A pointer as a variable and all the indices that lead from it.
#[derive(Clone)]
pub struct Pointer {
    pub value: Value,
    pub root: Global,
    pub path: Args,
    /// What it inherits from the steps on the way.
    pub decor: Decor,
}

pub struct Pointers {
    /// Those that something other than an access chain or a copy uses, each with one such user.
    pub used: Vec<(Pointer, Inst)>,
    /// The access chains and copies, definitions first.
    derived: Vec<Inst>,
}

pub fn derives_pointer(op: Op) -> bool {
    crate::tools::pointers::is_chain(op) || op == Op::CopyObject
}

/// The reachable instructions, each after those that dominate it.
pub fn in_order(f: &Function) -> Vec<Inst> {
    if !f.has_body() {
        return Vec::new();
    }
    f.dominators().reverse_post_order().iter().flat_map(|&block| f.insts(block)).collect()
}

/// Gives each use in another block a copy of `inst`, which goes if it has no other.
pub fn copy_to_far_users(f: &mut Function, inst: Inst) {
    let far: Vec<Use> = f.uses(inst).filter(|&it| f.use_block(it) != f.block_of(inst)).collect();
    copy_to_uses(f, inst, &far);
}

/// Gives each of `uses` a copy of `inst` right before it. `inst` goes if it has no other.
pub fn copy_to_uses(f: &mut Function, inst: Inst, uses: &[Use]) {
    let args = f.args(inst).to_vec();
    for &found in uses {
        let is_phi = f.op(found.user) == Op::Phi;
        let at = if is_phi { At::End(f.use_block(found)) } else { At::Before(found.user) };
        let copy = f.insert(at, f.op(inst), f.ty(inst), &args);
        f.set_decor(copy, f.decor(inst));
        f.set_arg(found.user, found.index, copy);
    }
    if !uses.is_empty() && !f.is_used(inst) {
        f.remove(inst);
    }
}

impl Pointers {
    pub fn find(f: &Function, is_root: impl Fn(Global) -> bool) -> Pointers {
        let mut known: FxHashMap<Inst, Pointer> = FxHashMap::default();
        let mut pointers = Pointers { used: Vec::new(), derived: Vec::new() };
        let whole = |value: Value| {
            let root = value.global().filter(|&root| is_root(root))?;
            Some(Pointer { value, root, path: Args::new(), decor: Decor::NONE })
        };
        for inst in in_order(f) {
            let (true, [base, indices @ ..]) = (derives_pointer(f.op(inst)), f.args(inst)) else {
                let variables = f.args(inst).iter().filter_map(|&arg| whole(arg));
                pointers.used.extend(variables.map(|pointer| (pointer, inst)));
                continue;
            };
            let Some(mut pointer) = whole(*base).or_else(|| known.get(&base.local()?).cloned())
            else {
                continue;
            };
            pointer.value = inst.into();
            pointer.path.extend_from_slice(indices);
            pointer.decor = pointer.decor.inheriting(f.decor(inst));
            let user = f.users(inst).find(|&user| !derives_pointer(f.op(user)));
            pointers.used.extend(user.map(|user| (pointer.clone(), user)));
            pointers.derived.push(inst);
            known.insert(inst, pointer);
        }
        pointers
    }

    /// Removes the access chains and copies that nothing uses.
    pub fn sweep(self, f: &mut Function) {
        for inst in self.derived.into_iter().rev() {
            if !f.is_used(inst) {
                f.remove(inst);
            }
        }
    }
}

impl Pointer {
    /// Makes an access chain or a copy start from `root`. Its type stays.
    pub fn redirect(&self, f: &mut Function, g: &Globals, root: Global, path: &[Value]) {
        let Value::Local(inst) = self.value else { return };
        // Equal pointer types may be declared twice, and a call tells them apart.
        let is_call = |user| f.op(user) == Op::FunctionCall;
        let is_twin =
            |ty: Type| g[root].ty.is_some_and(|own| own != ty && g[own].args == g[ty].args);
        if path.is_empty() && !(f.ty(inst).is_some_and(is_twin) && f.users(inst).any(is_call)) {
            return f.replace_uses(inst, root);
        }
        let op = if f.op(inst) == Op::CopyObject { Op::AccessChain } else { f.op(inst) };
        f.rewrite(inst, op, &[&[root.into()], path].concat());
        f.inherit(inst, self.decor);
    }
}

/// Turns each extract from a loaded array or struct of descriptors into a load of just that member.
pub fn load_descriptors_singly(f: &mut Function, g: &mut Globals, _: &mut Context) {
    for extract in in_order(f) {
        let (Op::CompositeExtract, Some(ty)) = (f.op(extract), f.ty(extract)) else { continue };
        let Some(load) = f.def(f.as_composite_extract(extract).composite(), Op::Load) else {
            continue;
        };
        let whole = f.as_load(load).pointer();
        let class = f.type_of(g, whole).and_then(|pointer| g.storage_class(pointer));
        let holds_descriptors = f.ty(load).is_some_and(|ty| g.traits(ty).has(Traits::OPAQUE));
        if class != Some(StorageClass::UniformConstant) || !holds_descriptors {
            continue;
        }
        let indices = f.as_composite_extract(extract).indexes().iter();
        let path: Args = indices.map(|index| g.u32_constant(index.word())).collect();
        let member = Emit::before(f, g, extract).chain(ty, whole, &path);
        f.inherit(member, f.decor(load));
        f.rewrite(extract, Op::Load, &[member]);
        if !f.is_used(load) {
            f.remove(load);
        }
    }
}
