//! Says in the user's terms which array has a bad length, and which constants gave it.

use crate::prelude::*;
use std::collections::BTreeMap;

/// What each specialization constant was, since freezing drops its `SpecId` and folding its operands.
pub(super) struct Origins(BTreeMap<Global, Origin>);

enum Origin {
    Settable(Option<u32>),
    Computed(Vec<Global>),
}

impl Origins {
    pub fn record(g: &Globals) -> Origins {
        let open = g.iter().filter(|(_, data)| data.op.is_spec_constant());
        let origin = |(global, data): (Global, &spirula_ir::GlobalData)| {
            let operands: Vec<Global> = data.args.iter().filter_map(|arg| arg.global()).collect();
            match operands.is_empty() {
                true => (global, Origin::Settable(g.decoration_value(global, Decoration::SpecId))),
                false => (global, Origin::Computed(operands)),
            }
        };
        Origins(open.map(origin).collect())
    }

    /// For example "`lights` (type %12), from `COUNT` (SpecId 1) = 0".
    pub fn describe(&self, module: &Module, array: Type, length: Global) -> String {
        let g = &module.globals;
        let mut text = match array_name(module, array) {
            Some(name) => format!("`{name}` (type %{})", g[array].id),
            None => format!("type %{}", g[array].id),
        };
        let (mut pending, mut seen, mut sources) = (vec![length], EntitySet::default(), Vec::new());
        while let Some(global) = pending.pop() {
            match self.0.get(&global) {
                _ if !seen.insert(global) => {}
                Some(Origin::Computed(operands)) => pending.extend(operands.iter().rev()),
                Some(&Origin::Settable(id)) => sources.push(constant(g, global, id)),
                // An earlier pass may have frozen it.
                None if !g[global].name.is_empty() => sources.push(constant(g, global, None)),
                None => {}
            }
        }
        if !sources.is_empty() {
            text += &format!(", from {}", sources.join(" and "));
        }
        text
    }
}

fn name(g: &Globals, global: Global) -> Option<String> {
    g.text(g[global].name).filter(|name| !name.is_empty())
}

fn constant(g: &Globals, global: Global, spec_id: Option<u32>) -> String {
    let label = match (name(g, global), spec_id) {
        (Some(name), Some(id)) => format!("`{name}` (SpecId {id})"),
        (Some(name), None) => format!("`{name}`"),
        (None, Some(id)) => format!("SpecId {id}"),
        (None, None) => format!("%{}", g[global].id),
    };
    let is_signed =
        g[global].ty.is_some_and(|ty| matches!(g.shape(ty), Shape::Int { signed: true, .. }));
    let value = Value::from(global);
    match (g.bool_value(value), g.signed_value(value), g.int_value(value)) {
        (Some(truth), ..) => format!("{label} = {truth}"),
        (_, Some(number), _) if is_signed => format!("{label} = {number}"),
        (.., Some(number)) => format!("{label} = {number}"),
        _ => label,
    }
}

/// Array types seldom have names, so this is mostly that of a variable or a member.
fn array_name(module: &Module, array: Type) -> Option<String> {
    let g = &module.globals;
    let inner = |&ty: &Type| match g[ty].op {
        Op::TypeArray | Op::TypeRuntimeArray => g[ty].as_type_any_array().element_type(),
        _ => None,
    };
    let holds = |ty: Option<Type>| std::iter::successors(ty, inner).any(|ty| ty == array);
    let points_to = |ty: Option<Type>| holds(ty.and_then(|ty| g.pointee(ty)));
    for (global, data) in g.iter() {
        let mut members = data.member_names.iter();
        let member =
            members.find(|row| holds(data.args.get(row.0 as usize).and_then(|&it| g.as_type(it))));
        let found = match member {
            Some(&(_, member)) => g.text(member),
            None if global == array.global() || points_to(data.ty) => name(g, global),
            None => None,
        };
        if found.is_some() {
            return found;
        }
    }
    module.functions.iter().find_map(|f| {
        f.all_insts().filter(|&inst| points_to(f.ty(inst))).find_map(|inst| g.text(f.name(inst)))
    })
}
