//! What passes ask about module-scope variables, and how they replace them.

use crate::prelude::*;
use spirula_graph::Reach;

/// The descriptor set and binding of a resource variable.
pub fn binding(g: &Globals, variable: Global) -> Option<(u32, u32)> {
    g.variable_class(variable)?;
    let set = g.decoration_value(variable, Decoration::DescriptorSet)?;
    Some((set, g.decoration_value(variable, Decoration::Binding)?))
}

/// Whether it is shared memory whose initializer also sets the blocks that overlap it.
pub fn initializes_shared_blocks(g: &Globals, variable: Global) -> bool {
    let data = &g[variable];
    let is_block = |ty| g.has_decoration(ty, Decoration::Block);
    g.variable_class(variable) == Some(StorageClass::Workgroup)
        && match data.op {
            Op::UntypedVariableKHR => data.as_untyped_variable().initializer().is_some(),
            _ => {
                data.as_variable().initializer().is_some()
                    && content(g, variable).is_some_and(is_block)
            }
        }
}

/// What a typed variable holds.
pub fn content(g: &Globals, variable: Global) -> Option<Type> {
    g.pointee(g[variable].ty?).filter(|_| g[variable].op == Op::Variable)
}

/// Whether a value holds an image, a sampler or an acceleration structure, at any depth.
pub fn holds_descriptor(g: &Globals, ty: Type) -> bool {
    let (mut pending, mut seen) = (SmallVec::<[Type; 4]>::from_elem(ty, 1), FxHashSet::default());
    while let Some(ty) = pending.pop() {
        match g[ty].op {
            _ if !g.traits(ty).has(Traits::OPAQUE) || !seen.insert(ty) => {}
            Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage => return true,
            Op::TypeAccelerationStructureKHR => return true,
            _ => pending.extend(g.part_types(ty)),
        }
    }
    false
}

/// The typed resource variables, each with what it holds.
pub fn resources(g: &Globals) -> impl Iterator<Item = (Global, Type)> + '_ {
    let bound = g.iter().map(|(global, _)| global).filter(|&global| binding(g, global).is_some());
    bound.filter_map(|variable| Some((variable, content(g, variable)?)))
}

/// A global's name in quotes, or its id, for messages.
pub fn describe(g: &Globals, global: Global) -> String {
    match g.text(g[global].name).filter(|name| !name.is_empty()) {
        Some(name) => format!("{name:?}"),
        None => format!("%{}", g[global].id),
    }
}

/// The arrays around `ty`, with `element` inside them.
pub fn with_element(g: &mut Globals, mut ty: Type, element: Type) -> Type {
    let mut arrays = Vec::new();
    while let Shape::Array { element, .. } | Shape::RuntimeArray { element } = g.shape(ty) {
        arrays.push(std::mem::replace(&mut ty, element));
    }
    arrays.into_iter().rev().fold(element, |element, array| {
        let mut args = g[array].args.clone();
        args[view::TypeAnyArray::ELEMENT_TYPE] = element.operand();
        g.intern_type(g[array].op, &args)
    })
}

/// Makes a variable hold another type.
pub fn set_content(g: &mut Globals, variable: Global, content: Type) {
    if let Some(class) = g.variable_class(variable) {
        g[variable].ty = Some(g.pointer_type(class, content));
    }
}

/// A new variable with the class and decorations of `original`, and its name plus `suffix`.
pub fn derive(g: &mut Globals, original: Global, content: Type, suffix: &str) -> Global {
    let name = g.text(g[original].name).map_or(Span::EMPTY, |name| g.add_text(&(name + suffix)));
    let mut data = g[original].clone();
    data.name = name;
    data.args.truncate(1);
    let variable = g.add(data);
    set_content(g, variable, content);
    variable
}

/// Removes variables that no code uses any more; each one's successors take its place in the
/// entry points' interfaces.
pub fn replace(g: &mut Globals, successors: &FxHashMap<Global, Vec<Global>>) {
    for entry in &mut g.entry_points {
        let listed = entry.interface.iter();
        entry.interface = listed
            .flat_map(|old| successors.get(old).map_or(std::slice::from_ref(old), Vec::as_slice))
            .copied()
            .collect();
    }
    let is_gone = |arg: &Value| arg.global().is_some_and(|named| successors.contains_key(&named));
    for global in all(g) {
        g[global].annotations.retain(|annotation| !annotation.args.iter().any(is_gone));
        if successors.contains_key(&global) {
            g.remove(global);
        }
    }
}

/// Every global, in a list that does not borrow them.
pub fn all(g: &Globals) -> Vec<Global> {
    g.iter().map(|(global, _)| global).collect()
}

/// Refuses if another global, such as a pointer's initializer, depends on a chosen variable.
pub fn ensure_only_code_uses(g: &Globals, chosen: impl Fn(Global) -> bool) -> Result<(), Refusal> {
    let users = g.iter().filter(|&(user, _)| g.debug_kind(user).is_none());
    let mut operands = users.flat_map(|(user, data)| data.args.iter().map(move |&arg| (user, arg)));
    match operands.find_map(|(user, arg)| Some((user, arg.global().filter(|&arg| chosen(arg))?))) {
        Some((user, variable)) => Err(Refusal(format!(
            "cannot replace {}: a module-scope {} refers to it",
            describe(g, variable),
            g[user].op
        ))),
        None => Ok(()),
    }
}

/// What each entry point statically uses.
pub struct StaticUses {
    /// From each function or other value to the global values that it names.
    names: spirula_graph::Digraph<Global>,
}

impl StaticUses {
    pub fn new(module: &Module) -> StaticUses {
        let (g, positions) = (&module.globals, module.function_positions());
        let names = spirula_graph::Digraph::build(g.limit(), |global: Global, named| {
            let mut add = |value: Value| {
                named.extend(value.global().filter(|&to| g[to].ty.is_some() && !g.is_removed(to)))
            };
            g[global].args.iter().copied().for_each(&mut add);
            if let Some(position) = positions[global] {
                let f = &module.functions[position as usize];
                f.all_insts().flat_map(|inst| f.args(inst)).copied().for_each(&mut add);
                f.record_operands().flat_map(|(operands, _)| operands).for_each(add);
            }
        });
        StaticUses { names }
    }

    /// The functions, variables and constants that a function leads to, itself among them.
    pub fn of(&self, function: Global) -> EntitySet<Global> {
        self.of_all([function])
    }

    pub fn of_all(&self, functions: impl IntoIterator<Item = Global>) -> EntitySet<Global> {
        let (mut seen, mut order) = (EntitySet::default(), Vec::new());
        for function in functions {
            self.names.extend_post_order(function, &mut seen, &mut order);
        }
        seen
    }

    /// The variables that each function leads to, of those that `choose` picks. Asking this for each
    /// entry point does not walk the functions that they share again.
    pub fn variables(&self, g: &Globals, choose: impl Fn(Global) -> bool) -> Reach<Global, Global> {
        let is_chosen = |&global: &Global| g.variable_class(global).is_some() && choose(global);
        Reach::new(&self.names, |global| Some(global).filter(is_chosen))
    }

    /// What the entry points that `choose` picks lead to.
    pub fn of_entries(
        &self,
        g: &Globals,
        choose: impl Fn(&EntryPoint) -> bool,
    ) -> EntitySet<Global> {
        self.of_all(g.entry_points.iter().filter(|entry| choose(entry)).map(|entry| entry.function))
    }
}
