//! Finds what legalization could not resolve, and says which resource it is and why.

use super::interpolants::wrong_interpolant;
use crate::prelude::*;
use crate::tools::global_pointers::in_order;
use crate::tools::variables::holds_descriptor;
use crate::tools::variables::{binding, content, describe};
use spirula_analysis::{Address, Features};
use spirula_spirv::Capability;
use std::collections::BTreeSet;

pub fn check(module: &Module, context: &Context) -> Result<(), Refusal> {
    let (g, features) = (&module.globals, &context.legality.features);
    // In kernels and with bindless textures, handles are ordinary values.
    if !features.structured
        || features.physical_addressing
        || g.has_capability(Capability::BindlessTextureNV)
    {
        return Ok(());
    }
    for f in &module.functions {
        for inst in in_order(f) {
            let message = if wrong_interpolant(f, g, inst).is_some() {
                "cannot interpolate a value that is not simply an input of the shader".into()
            } else if loads_whole_buffer(f, g, inst) {
                "cannot legalize a buffer that is copied by value, as glslang does with one that is \
                 returned; pass it as a parameter, or use it where it is chosen"
                    .into()
            } else if is_illegal(f, g, features, inst) {
                Trace::from(f, g, inst).explain(g)
            } else {
                continue;
            };
            let place = match g.source_line(f.loc(inst)) {
                Some((file, line)) => format!("{file}:{line}"),
                None => format!("in {}", describe(g, f.global)),
            };
            return Err(Refusal(format!("{place}: {message}")));
        }
    }
    Ok(())
}

/// A global struct may have had data beside its handles, which has no buffer to live in.
pub fn check_descriptors(g: &Globals, context: &Context) -> Result<(), Refusal> {
    let is_loose_data = |&(variable, data): &(Global, &GlobalData)| {
        data.op == Op::Variable
            && g.variable_class(variable) == Some(StorageClass::UniformConstant)
            && content(g, variable).is_some_and(|ty| !g.traits(ty).has(Traits::OPAQUE))
    };
    match g.iter().find(is_loose_data).filter(|_| context.options.env.is_vulkan()) {
        Some((variable, _)) => Err(Refusal(format!(
            "cannot legalize {}: it is data outside any buffer; move it into a cbuffer",
            describe(g, variable)
        ))),
        None => Ok(()),
    }
}

/// A runtime array has no value. glslang leaves out the stores of such a copy, so the module no
/// longer says which buffer is meant.
fn loads_whole_buffer(f: &Function, g: &Globals, inst: Inst) -> bool {
    f.op(inst) == Op::Load && f.ty(inst).is_some_and(|ty| g.traits(ty).has(Traits::RUNTIME_ARRAY))
}

/// Whether an instruction keeps a descriptor or a pointer in a variable, or chooses between two.
fn is_illegal(f: &Function, g: &Globals, features: &Features, inst: Inst) -> bool {
    let is_bound = |ty: Type| {
        let is_pointer = g.traits(ty).has(Traits::POINTER);
        holds_descriptor(g, ty) || (is_pointer && !features.variable_pointers_storage_buffer)
    };
    match (f.op(inst), f.ty(inst)) {
        (Op::Store, _) => f.type_of(g, f.as_store(inst).object()).is_some_and(is_bound),
        (Op::ImageTexelPointer, _) => {
            let image = f.as_image_access(inst).image();
            Address::of(f, g, image).is_private()
                || f.type_of(g, image).is_some_and(|ty| g[ty].op == Op::TypeImage)
        }
        (Op::Phi, Some(ty)) if g[ty].op == Op::TypeAccelerationStructureKHR => false,
        (Op::Phi | Op::Select | Op::CompositeConstruct | Op::CompositeInsert, Some(ty)) => {
            is_bound(ty)
        }
        (Op::Load, Some(ty)) => {
            let address = Address::of(f, g, f.as_load(inst).pointer());
            is_bound(ty)
                && address.is_private()
                && f.def(address.root.value(), Op::FunctionParameter).is_none()
        }
        _ => false,
    }
}

/// What the handles around an illegal instruction are connected to.
#[derive(Default)]
struct Trace {
    resources: BTreeSet<Global>,
    /// A function that one is passed to, or a `Private` variable that one is kept in.
    callee: Option<Global>,
    private: Option<Global>,
    has_variable_index: bool,
}

impl Trace {
    fn from(f: &Function, g: &Globals, start: Inst) -> Trace {
        let is_handle = |value| {
            f.type_of(g, value)
                .is_some_and(|ty| g.traits(ty).has(Traits::OPAQUE.or(Traits::POINTER)))
        };
        let (mut trace, mut pending) = (Trace::default(), vec![start]);
        let mut seen = EntitySet::default();
        while let Some(inst) = pending.pop() {
            if !seen.insert(inst) {
                continue;
            }
            let class = f.ty(inst).and_then(|ty| g.storage_class(ty));
            if matches!(class, Some(StorageClass::Function | StorageClass::Private)) {
                let path = Address::of(f, g, inst.into()).path;
                trace.has_variable_index |= path.iter().any(|&index| g.int_value(index).is_none());
                pending.extend(f.users(inst));
            }
            if matches!(f.op(inst), Op::CompositeConstruct | Op::CompositeInsert) {
                pending.extend(f.users(inst));
            }
            if f.op(inst) == Op::FunctionCall {
                trace.callee = f.as_function_call(inst).function().global();
                continue;
            }
            for &arg in f.args(inst).iter().filter(|&&arg| is_handle(arg)) {
                match arg {
                    Value::Global(at) if binding(g, at).is_some() => _ = trace.resources.insert(at),
                    Value::Global(at) if g.variable_class(at) == Some(StorageClass::Private) => {
                        trace.private = Some(at)
                    }
                    _ => pending.extend(arg.local()),
                }
            }
        }
        trace
    }

    fn explain(&self, g: &Globals) -> String {
        let names: Vec<String> = self.resources.iter().map(|&at| describe(g, at)).collect();
        let what = if names.is_empty() { "a resource".into() } else { names.join(" or ") };
        let why = match (self.callee, self.private) {
            (Some(callee), _) => format!("it is passed to {}, which cannot be inlined", describe(g, callee)),
            (_, Some(variable)) => {
                format!("it is kept in {}, across calls that cannot be inlined", describe(g, variable))
            }
            _ if self.has_variable_index => "it is in a local array whose index is known only at run \
                time; index with the counter of a loop that can be unrolled, or use an array of descriptors"
                .into(),
            _ if names.is_empty() => "it is used but never assigned".into(),
            _ => "which descriptor is meant is known only at run time; use each in its own branch, or \
                index an array of descriptors"
                .into(),
        };
        format!("cannot legalize {what}: {why}")
    }
}
