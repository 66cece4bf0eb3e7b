//! Keeps what `Aliased` on a parameter says when its function is inlined, by decorating the
//! declaration that the argument points into.

use crate::prelude::*;
use spirula_analysis::{Address, Root};

/// Call before `call` is replaced by `callee`.
pub(super) fn pass_on(f: &mut Function, g: &mut Globals, call: Inst, callee: &Function) {
    use StorageClass as S;
    for (&param, at) in callee.params().iter().zip(1..) {
        if !g.decor_has(callee.decor(param), Decoration::Aliased) {
            continue;
        }
        // Only an application can make two variables overlap, by what it binds.
        let Address { root, class, .. } = Address::of(f, g, f.arg(call, at));
        if !matches!(class, S::Uniform | S::StorageBuffer | S::UniformConstant) {
            continue;
        }
        let variables: Vec<Global> = match root {
            Root::Global(variable) => vec![variable],
            Root::Parameter(outer) => {
                mark_parameter(f, g, outer);
                continue;
            }
            // It may turn out to be any.
            _ => {
                g.iter().map(|it| it.0).filter(|&it| g.variable_class(it) == Some(class)).collect()
            }
        };
        for variable in variables {
            if !is_decided(|kind| g.has_decoration(variable, kind)) {
                g.set_decoration(variable, Decoration::Aliased, &[]);
            }
        }
    }
}

/// No declaration may be both `Aliased` and `Restrict`.
fn is_decided(has: impl Fn(Decoration) -> bool) -> bool {
    has(Decoration::Aliased) || has(Decoration::Restrict)
}

fn mark_parameter(f: &mut Function, g: &mut Globals, param: Inst) {
    if !is_decided(|kind| g.decor_has(f.decor(param), kind)) {
        let aliased = Annotation::new(None, Decoration::Aliased, &[]);
        let all: Vec<Annotation> = g.decor_annotations(f.decor(param)).chain([aliased]).collect();
        f.set_decor(param, g.make_decor(all));
    }
}
