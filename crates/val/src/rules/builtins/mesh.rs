//! The built-in outputs of a mesh shader, which have one element for each primitive.

use super::table::vuid;
use super::{has_also, held_by};
use crate::operation::*;
use spirula_graph::EntitySet;

/// The VUIDs for the decoration `PerPrimitiveEXT`, the length of an array of the built-in, the
/// length of an array of blocks that hold it, and for being one of these two.
fn per_primitive_vuids(builtin: BuiltIn) -> Option<[&'static str; 4]> {
    macro_rules! rows {
        ($($name:ident: $($number:literal)*;)*) => {
            match builtin {
                $(BuiltIn::$name => Some([$(vuid!($name $number)),*]),)*
                _ => None,
            }
        };
    }
    rows! {
        PrimitiveId: "07040" "10596" "10597" "10595";
        Layer: "07039" "10593" "10594" "10592";
        ViewportIndex: "07060" "10602" "10603" "10601";
        PrimitiveShadingRateKHR: "07059" "10599" "10600" "10598";
        CullPrimitiveEXT: "07038" "10589" "10590" "07036";
    }
}

/// For an array of indices: its topology, and the VUIDs for that and for its length.
fn topology(builtin: BuiltIn) -> Option<(ExecutionMode, &'static str, &'static str)> {
    macro_rules! rows {
        ($($name:ident: $mode:ident $a:literal $b:literal;)*) => {
            match builtin {
                $(BuiltIn::$name => Some((ExecutionMode::$mode, vuid!($name $a), vuid!($name $b))),)*
                _ => None,
            }
        };
    }
    rows! {
        PrimitivePointIndicesEXT: OutputPoints "07042" "07046";
        PrimitiveLineIndicesEXT: OutputLinesEXT "07048" "07052";
        PrimitiveTriangleIndicesEXT: OutputTrianglesEXT "07054" "07058";
    }
}

/// `used` has the indices of the variables that any function uses.
pub(super) fn check(cx: &Cx, entry: &EntryPoint, used: &EntitySet<u32>) -> Check {
    let primitives = cx
        .mode(entry, ExecutionMode::OutputPrimitivesEXT)
        .map(|mode| mode.arg(view::ExecutionMode::PARAMETERS));
    let mut culls = 0;
    let is_output = |id: &&Id| cx.type_of(**id).storage_class() == Some(StorageClass::Output);
    for variable in entry.interface.iter().filter(is_output).filter_map(|&id| cx.def(id)) {
        let id = variable.result_id();
        for decorated in held_by(cx, variable) {
            let builtin = BuiltIn(decorated.value());
            culls += usize::from(builtin == BuiltIn::CullPrimitiveEXT);
            ensure!(culls <= 1, [vuid!(CullPrimitiveEXT "10591")] "the interface has {builtin} twice");
            let length_vuid = if let Some((mode, mode_vuid, length_vuid)) = topology(builtin) {
                ensure!(cx.has_mode(entry, mode), [mode_vuid] "{builtin} needs the mode {mode}");
                length_vuid
            } else if let Some([marked, alone, in_block, form]) = per_primitive_vuids(builtin) {
                // spirv-val checks these only where they are used.
                if !used.contains(variable.index() as u32) && !cx.is_strict() {
                    continue;
                }
                let marker = Decoration::PerPrimitiveEXT;
                ensure!(
                    has_also(cx, decorated, marker),
                    [marked] "{builtin} in %{id} must be decorated with {marker}"
                );
                ensure!(
                    if decorated.member.is_some() { cx.ty(decorated.target).is_block() } else { cx.type_of(id).pointee().is_array() },
                    [form] "{builtin} must be an array, or a member of a Block"
                );
                if decorated.member.is_some() { in_block } else { alone }
            } else {
                continue;
            };
            let length = cx.result_type(variable).pointee().array_length();
            if let Some((length, primitives)) = length.zip(primitives) {
                ensure!(
                    length == primitives.into(),
                    [length_vuid] "%{id} has {length} elements, but OutputPrimitivesEXT is {primitives}"
                );
            }
        }
    }
    Ok(())
}
