//! Turns the images at chosen bindings into combined image samplers.
//!
//! ```text
//! binding 1: Texture t;  binding 1: Sampler s;        binding 1: SampledImage t;
//! sample(SampledImage(t, s), uv);  fetch(t, xy)   =>  sample(t, uv);  fetch(Image(t), xy)
//! ```

use super::bindings::parse_pairs;
use crate::prelude::*;
use crate::tools::global_pointers::{Pointers, load_descriptors_singly};
use crate::tools::variables::{self, binding, describe};
use spirula_analysis::Address;
use spirula_spirv::{Dim, Version};
use std::collections::BTreeMap;

pub fn combine_samplers(module: &mut Module, context: &mut Context) -> Result<(), Refusal> {
    let wanted = parse_pairs(context.argument.as_deref().unwrap_or("")).map_err(Refusal)?;
    let g = &mut module.globals;
    let is_wanted = |variable| binding(g, variable).is_some_and(|pair| wanted.contains(&pair));
    let named: Vec<_> = variables::resources(g).filter(|found| is_wanted(found.0)).collect();
    let mut images = BTreeMap::new();
    for &(variable, ty) in &named {
        let image = g.without_arrays(ty);
        if can_be_sampled(g, image) {
            images.insert(variable, (ty, g.intern_type(Op::TypeSampledImage, &[image.operand()])));
        }
    }
    let paired: FxHashSet<_> = images.keys().map(|&image| binding(g, image)).collect();
    for &(variable, ty) in named.iter().filter(|found| !paired.contains(&binding(g, found.0))) {
        if g[g.without_arrays(ty)].op != Op::TypeSampledImage {
            let name = describe(g, variable);
            context.warn(format!("{name} stays as it is: its binding has no image to sample"));
        }
    }
    if images.is_empty() {
        return Ok(());
    }
    variables::ensure_only_code_uses(g, |variable| images.contains_key(&variable))?;
    for f in &mut module.functions {
        load_descriptors_singly(f, g, context);
        load_combined(f, g, &images)?;
    }
    for (&variable, &(ty, combined)) in &images {
        let content = variables::with_element(g, ty, combined);
        variables::set_content(g, variable, content);
    }
    let is_absorbed = |&(variable, ty): &(Global, Type)| {
        g[g.without_arrays(ty)].op == Op::TypeSampler && paired.contains(&binding(g, variable))
    };
    let samplers = named.into_iter().filter(is_absorbed).map(|found| (found.0, Vec::new()));
    let samplers = samplers.collect();
    remove_unused(module, samplers);
    Ok(())
}

fn can_be_sampled(g: &Globals, image: Type) -> bool {
    let (Op::TypeImage, [_, dim, _, _, _, sampled, ..]) = (g[image].op, &g[image].args[..]) else {
        return false;
    };
    let is_texel_buffer = Dim(dim.word()) == Dim::Buffer && g.version >= Version::new(1, 6);
    sampled.word() != 2 && !is_texel_buffer
}

/// `images` has each variable's content, and the sampled image that its elements become.
fn load_combined(
    f: &mut Function,
    g: &mut Globals,
    images: &BTreeMap<Global, (Type, Type)>,
) -> Result<(), Refusal> {
    let pointers = Pointers::find(f, |variable| images.contains_key(&variable));
    for (pointer, user) in &pointers.used {
        let (content, combined) = images[&pointer.root];
        let users: Vec<Inst> = match pointer.value {
            Value::Local(chain) => f.users(chain).collect(),
            _ => vec![*user],
        };
        for user in users {
            if crate::tools::global_pointers::derives_pointer(f.op(user)) {
                continue;
            }
            if f.op(user) != Op::Load || f.ty(user) != Some(g.without_arrays(content)) {
                return Err(Refusal(format!(
                    "cannot convert {}: an {} takes it other than as one loaded image; inline first",
                    describe(g, pointer.root),
                    f.op(user)
                )));
            }
            let load = f.insert_copy(At::Before(user), user);
            f.set_type(load, combined);
            f.rewrite(user, Op::Image, &[load.into()]);
            drop_own_sampler(f, g, user, pointer.root, &pointer.path);
            if is_for_processing(g, pointer.root) && is_sampled_again(f, user) {
                return Err(Refusal(format!(
                    "cannot convert {}: it is for image processing, and meets another sampler",
                    describe(g, pointer.root)
                )));
            }
        }
        if let Value::Local(chain) = pointer.value {
            f.set_type(chain, g.pointer_type(StorageClass::UniformConstant, combined));
            pointer.redirect(f, g, pointer.root, &pointer.path);
        }
    }
    pointers.sweep(f);
    Ok(())
}

/// Such an image must come straight from its variable, so `OpImage` cannot stand in for its load.
fn is_for_processing(g: &Globals, variable: Global) -> bool {
    g.has_decoration(variable, Decoration::WeightTextureQCOM)
        || g.has_decoration(variable, Decoration::BlockMatchTextureQCOM)
}

fn is_sampled_again(f: &Function, image: Inst) -> bool {
    f.users(image).any(|user| f.op(user) == Op::SampledImage)
}

/// Where an image that was taken from a combined descriptor meets the sampler of the same
/// descriptor, uses the descriptor as it is.
fn drop_own_sampler(f: &mut Function, g: &Globals, image: Inst, root: Global, path: &[Value]) {
    let combined = f.arg(image, 0);
    let users: Vec<Inst> = f.users(image).filter(|&user| f.op(user) == Op::SampledImage).collect();
    for user in users {
        let Some(sampler) = f.def(f.as_sampled_image(user).sampler(), Op::Load) else { continue };
        let address = Address::of(f, g, f.as_load(sampler).pointer());
        let slot = address.root.value().global().and_then(|variable| binding(g, variable));
        if slot == binding(g, root)
            && address.path[..] == *path
            && f.ty(user) == f.type_of(g, combined)
        {
            f.replace(user, combined);
            if !f.is_used(sampler) {
                f.remove(sampler);
            }
        }
    }
    if !f.is_used(image) {
        f.remove(image);
    }
}

/// Removes those of `samplers` that nothing loads any more. Their bindings live on in the images.
fn remove_unused(module: &mut Module, mut samplers: FxHashMap<Global, Vec<Global>>) {
    for f in &mut module.functions {
        let pointers = Pointers::find(f, |variable| samplers.contains_key(&variable));
        pointers.used.iter().for_each(|(pointer, _)| _ = samplers.remove(&pointer.root));
        pointers.sweep(f);
    }
    let g = &mut module.globals;
    if variables::ensure_only_code_uses(g, |variable| samplers.contains_key(&variable)).is_ok() {
        variables::replace(g, &samplers);
    }
}
