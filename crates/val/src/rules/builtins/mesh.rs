//! The built-in outputs of a mesh shader, which have one element for each primitive.

use super::held_by;
use super::table::vuid;
use crate::operation::*;

/// The VUIDs for the decoration `PerPrimitiveEXT`, the length of an array of the built-in, and the
/// length of an array of blocks that hold it.
fn per_primitive_vuids(builtin: BuiltIn) -> Option<[&'static str; 3]> {
    macro_rules! rows {
        ($($name:ident: $($number:literal)*;)*) => {
            match builtin {
                $(BuiltIn::$name => Some([$(vuid!($name $number)),*]),)*
                _ => None,
            }
        };
    }
    rows! {
        PrimitiveId: "07040" "10596" "10597";
        Layer: "07039" "10593" "10594";
        ViewportIndex: "07060" "10602" "10603";
        PrimitiveShadingRateKHR: "07059" "10599" "10600";
        CullPrimitiveEXT: "07038" "10589" "10590";
    }
}

pub(super) fn is_per_primitive(builtin: BuiltIn) -> bool {
    per_primitive_vuids(builtin).is_some()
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

pub(super) fn check(cx: &Cx, entry: &EntryPoint) -> Check {
    let primitives = cx.mode(entry, ExecutionMode::OutputPrimitivesEXT).map(|mode| mode.arg(2));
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
            } else if let Some([decoration_vuid, alone, in_block]) = per_primitive_vuids(builtin) {
                let marker = Decoration::PerPrimitiveEXT;
                let on_member = |member| cx.member_decoration(decorated.target, member, marker);
                ensure!(
                    cx.is_decorated(id, marker) || decorated.member.and_then(on_member).is_some(),
                    [decoration_vuid] "{builtin} in %{id} must be decorated with {marker}"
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
