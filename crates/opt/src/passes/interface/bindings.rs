//! Renumbers descriptor sets and bindings.

use crate::prelude::*;
use crate::tools::variables::{self, StaticUses, describe};

/// Reads pairs of numbers such as `0:1 2:3`.
pub fn parse_pairs(text: &str) -> Result<Vec<(u32, u32)>, String> {
    let pair = |word: &str| {
        let (first, second) = word.split_once(':')?;
        Some((first.parse().ok()?, second.parse().ok()?))
    };
    let complain = |word| format!("expected two numbers around a colon, not {word:?}");
    text.split_whitespace().map(|word| pair(word).ok_or_else(|| complain(word))).collect()
}

pub fn parse_pair(text: &str) -> Result<(u32, u32), String> {
    match parse_pairs(text)?[..] {
        [pair] => Ok(pair),
        _ => Err("expected two numbers around a colon".into()),
    }
}

pub fn switch_descriptor_set(module: &mut Module, context: &mut Context) -> Result<(), Refusal> {
    let (from, to) = parse_pair(context.argument.as_deref().unwrap_or("")).map_err(Refusal)?;
    let g = &mut module.globals;
    for variable in variables::all(g) {
        if g.decoration_value(variable, Decoration::DescriptorSet) == Some(from) {
            g.set_decoration(variable, Decoration::DescriptorSet, &[to]);
        }
    }
    Ok(())
}

/// Raises bindings until no two resources of one entry point share one. The resources of a set keep
/// their order, and of those that shared a binding the samplers come last.
pub fn resolve_conflicts(module: &mut Module, _: &mut Context) -> Result<(), Refusal> {
    let uses = StaticUses::new(module);
    let g = &mut module.globals;
    let reach = uses.variables(g, |variable| variables::binding(g, variable).is_some());
    // For each resource, the positions of the entry points that use it.
    let mut users = SideMap::<Global, Vec<usize>>::default();
    for (position, entry) in g.entry_points.iter().enumerate() {
        reach
            .items([entry.function])
            .into_iter()
            .for_each(|variable| users[variable].push(position));
    }
    let is_sampler = |variable| {
        variables::content(g, variable)
            .is_some_and(|ty| g[g.without_arrays(ty)].op == Op::TypeSampler)
    };
    let mut resources: Vec<((u32, u32), bool, Global)> = g
        .iter()
        .filter_map(|(at, _)| Some((variables::binding(g, at)?, is_sampler(at), at)))
        .collect();
    resources.sort_unstable();
    // For each entry point, the set and binding of the last resource that it uses.
    let mut last: Vec<Option<(u32, u32)>> = vec![None; g.entry_points.len()];
    for ((set, binding), _, variable) in resources {
        let entries = || users[variable].iter().copied();
        let taken = entries().filter_map(|entry| last[entry]).filter(|slot| slot.0 == set).max();
        let free = taken.map_or(Some(0), |slot| slot.1.checked_add(1)).ok_or_else(|| {
            Refusal(format!("there is no higher binding for {}", describe(g, variable)))
        })?;
        if free > binding {
            g.set_decoration(variable, Decoration::Binding, &[free]);
        }
        entries().for_each(|entry| last[entry] = Some((set, free.max(binding))));
    }
    Ok(())
}
