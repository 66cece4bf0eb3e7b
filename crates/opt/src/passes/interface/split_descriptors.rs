//! Gives each element of an array or struct of descriptors a variable and a binding of its own.
//!
//! ```text
//! binding 4: struct { Texture t[2]; Sampler s; } m      binding 5: Texture m.t[1]
//! use(m.t[1], m.s)                                  =>  binding 6: Sampler m.s
//! ```
//!
//! Bindings are counted over all elements, but only the elements in use get a variable.

use super::whole_loads::load_members;
use crate::prelude::*;
use crate::tools::global_pointers::{Pointer, Pointers, load_descriptors_singly};
use crate::tools::variables::{self, describe};
use std::collections::BTreeMap;

/// The most variables that one resource becomes when its unused elements must be kept. An array
/// states its length in one word, so a tiny module could ask for billions.
const MAX_PRESERVED: usize = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Splitting {
    Arrays,
    /// Structs, and the arrays that hold them.
    Structs,
    /// As `Structs`, but only where an image, a sampler or the like is inside.
    StructsOfHandles,
    Both,
}

/// Whether a struct groups descriptors, as opposed to laying out a buffer.
pub fn is_descriptor_struct(g: &Globals, ty: Type) -> bool {
    use Decoration as D;
    let lays_out = |found: &Annotation| matches!(found.kind, D::Block | D::BufferBlock | D::Offset);
    g[ty].op == Op::TypeStruct && !g[ty].annotations.iter().any(lays_out)
}

/// Whether a type is a struct of handles, or an array of such structs: Vulkan has neither.
pub fn groups_handles(g: &Globals, ty: Type) -> bool {
    g.traits(ty).has(Traits::OPAQUE) && is_descriptor_struct(g, g.without_arrays(ty))
}

impl Splitting {
    fn splits(self, g: &Globals, ty: Type) -> bool {
        let is_array = g[ty].op == Op::TypeArray;
        g.member_count(ty).is_some()
            && match self {
                Splitting::Arrays => is_array,
                Splitting::Structs => is_descriptor_struct(g, g.without_arrays(ty)),
                Splitting::StructsOfHandles => groups_handles(g, ty),
                Splitting::Both => is_array || is_descriptor_struct(g, ty),
            }
    }
}

struct Splitter {
    splitting: Splitting,
    /// How many bindings each type takes.
    sizes: SideMap<Type, u32>,
    /// The new variables, by the old one and the indices into it.
    parts: BTreeMap<(Global, Vec<u32>), Global>,
}

pub fn split_descriptors(
    module: &mut Module,
    context: &mut Context,
    splitting: Splitting,
) -> Result<(), Refusal> {
    let g = &mut module.globals;
    let chosen = variables::resources(g).filter(|&(_, ty)| splitting.splits(g, ty));
    let chosen: BTreeMap<Global, Type> = chosen.collect();
    if chosen.is_empty() {
        return Ok(());
    }
    variables::ensure_only_code_uses(g, |variable| chosen.contains_key(&variable))?;
    let mut splitter = Splitter { splitting, sizes: binding_counts(g), parts: BTreeMap::new() };
    for f in &mut module.functions {
        load_descriptors_singly(f, g, context);
        let find = |f: &Function| Pointers::find(f, |variable| chosen.contains_key(&variable));
        let mut pointers = find(f);
        let loads = splitter.whole_loads(f, g, &chosen, &pointers);
        if !loads.is_empty() {
            load_members(f, g, &mut context.budget, loads, |g, ty| splitting.splits(g, ty));
            pointers = find(f);
        }
        for (pointer, user) in &pointers.used {
            let ty = chosen[&pointer.root];
            let indices = splitter.leading_indices(g, ty, pointer, f.op(*user))?;
            let rest = &pointer.path[indices.len()..];
            let part = splitter.part(g, pointer.root, ty, indices)?;
            pointer.redirect(f, g, part, rest);
        }
        pointers.sweep(f);
    }
    if context.options.preserve_bindings {
        chosen.iter().try_for_each(|(&root, &ty)| splitter.add_all_parts(g, root, ty))?;
    }
    let mut successors: FxHashMap<_, _> = chosen.keys().map(|&old| (old, Vec::new())).collect();
    for ((old, _), new) in splitter.parts {
        successors.entry(old).or_default().push(new);
    }
    for parts in successors.values().filter(|parts| parts.len() > 1) {
        parts.iter().for_each(|&part| drop_restrict(g, part));
    }
    variables::replace(g, &successors);
    Ok(())
}

/// `Restrict` on the whole let its elements be one buffer or image. On each part it would not.
fn drop_restrict(g: &mut Globals, part: Global) {
    let block = variables::content(g, part).map(|ty| g.without_arrays(ty));
    for global in block.map(Type::global).into_iter().chain([part]) {
        g[global].annotations.retain(|annotation| annotation.kind != Decoration::Restrict);
    }
}

fn binding_counts(g: &Globals) -> SideMap<Type, u32> {
    let mut sizes = SideMap::filled(g.limit(), 1u32);
    for (ty, _) in g.types() {
        sizes[ty] = match g.shape(ty) {
            Shape::Array { element, .. } => {
                sizes[element].saturating_mul(g.member_count(ty).unwrap_or(1))
            }
            _ if is_descriptor_struct(g, ty) => {
                g.part_types(ty).map(|member| sizes[member]).fold(0, u32::saturating_add)
            }
            _ => 1,
        };
    }
    sizes
}

fn cannot_split(g: &Globals, root: Global, why: &str) -> Refusal {
    Refusal(format!("cannot split {}: {why}", describe(g, root)))
}

impl Splitter {
    /// The loads that take in several of the new variables.
    fn whole_loads(
        &self,
        f: &Function,
        g: &Globals,
        chosen: &BTreeMap<Global, Type>,
        pointers: &Pointers,
    ) -> Vec<Inst> {
        let splits = |&ty: &Type| self.splitting.splits(g, ty);
        let step = |ty, &index: &Value| {
            g.member_type(ty, g.int_value(index).unwrap_or(0) as u32).filter(splits)
        };
        let mut loads = Vec::new();
        for (pointer, user) in &pointers.used {
            if pointer.path.iter().try_fold(chosen[&pointer.root], step).is_some() {
                match pointer.value {
                    Value::Local(chain) => loads.extend(f.users(chain)),
                    _ => loads.push(*user),
                }
            }
        }
        loads.retain(|&user| f.op(user) == Op::Load);
        loads
    }

    /// The indices of a pointer that choose one of the new variables.
    fn leading_indices(
        &self,
        g: &Globals,
        mut ty: Type,
        pointer: &Pointer,
        user: Op,
    ) -> Result<Vec<u32>, Refusal> {
        let refuse = |why: &str| cannot_split(g, pointer.root, why);
        let mut indices = Vec::new();
        while self.splitting.splits(g, ty) {
            let index = pointer.path.get(indices.len());
            let index = index.ok_or_else(|| refuse(&format!("an {user} takes it as a whole")))?;
            let index = g.int_value(*index).ok_or_else(|| {
                refuse("an index is not constant; run --replace-desc-array-access-using-var-index")
            })?;
            // An access out of range is undefined if it runs, but must not name a foreign binding.
            let last = g.member_count(ty).unwrap_or(0).saturating_sub(1);
            let index = index.min(last.into()) as u32;
            ty = g.member_type(ty, index).ok_or_else(|| refuse("it has no such member"))?;
            indices.push(index);
        }
        Ok(indices)
    }

    /// The variable for one element of `root`, which holds a `ty`.
    fn part(
        &mut self,
        g: &mut Globals,
        root: Global,
        mut ty: Type,
        indices: Vec<u32>,
    ) -> Result<Global, Refusal> {
        let key = (root, indices);
        if let Some(&part) = self.parts.get(&key) {
            return Ok(part);
        }
        // How many descriptors of `root` come before it.
        let mut before = 0;
        let (mut suffix, mut inherited) = (String::new(), Vec::new());
        for &index in &key.1 {
            let size = |at| g.member_type(ty, at).map_or(0, |ty| u64::from(self.sizes[ty]));
            if g[ty].op == Op::TypeStruct {
                before = (0..index).map(size).fold(before, u64::saturating_add);
                let name = g[ty].member_names.iter().find(|named| named.0 == index);
                let name = name.and_then(|named| g.text(named.1));
                suffix += &format!(".{}", name.unwrap_or_else(|| index.to_string()));
                let own = g[ty].annotations.iter().filter(|found| found.member == Some(index));
                inherited.extend(own.map(|found| found.for_member(None)));
            } else {
                before = before.saturating_add(u64::from(index) * size(0));
                suffix += &format!("[{index}]");
            }
            ty = g.member_type(ty, index).unwrap_or(ty);
        }
        let part = variables::derive(g, root, ty, &suffix);
        for kind in [Decoration::Binding, Decoration::InputAttachmentIndex, Decoration::Location] {
            let default = (kind == Decoration::Binding).then_some(0);
            let Some(first) = g.decoration_value(root, kind).or(default) else { continue };
            let number = u32::try_from(before.saturating_add(first.into()))
                .map_err(|_| cannot_split(g, root, "its bindings would not fit 32 bits"))?;
            g.set_decoration(part, kind, &[number]);
        }
        for annotation in inherited {
            if !g.has_decoration(part, annotation.kind) {
                g[part].annotations.push(annotation);
            }
        }
        self.parts.insert(key, part);
        Ok(part)
    }

    fn add_all_parts(&mut self, g: &mut Globals, root: Global, whole: Type) -> Result<(), Refusal> {
        let (mut pending, mut count) = (vec![(whole, Vec::new())], 0);
        while let Some((ty, indices)) = pending.pop() {
            if !self.splitting.splits(g, ty) {
                self.part(g, root, whole, indices)?;
                continue;
            }
            let members = g.member_count(ty).unwrap_or(0);
            count += members as usize;
            if count > MAX_PRESERVED {
                let why = format!("it has over {MAX_PRESERVED} elements, all to be preserved");
                return Err(cannot_split(g, root, &why));
            }
            let member = |at| Some((g.member_type(ty, at)?, [&indices[..], &[at]].concat()));
            pending.extend((0..members).rev().filter_map(member));
        }
        Ok(())
    }
}
