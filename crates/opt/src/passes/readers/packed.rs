//! Finds the tight packing of HLSL's constant buffers, which naga refuses even if nothing reads it.

use crate::prelude::*;

/// Whether a struct has a vector of three or four words that does not start at a multiple of 16.
pub fn has_packed_vector(g: &Globals) -> bool {
    g.types().filter(|(_, data)| data.op == Op::TypeStruct).any(|(ty, data)| {
        let is_wide = |member| {
            let (element, count) = g.components(member);
            count >= 3 && g.scalar_width(element) == Some(32)
        };
        data.annotations.iter().any(|it| {
            it.kind == Decoration::Offset
                && it.literal().is_some_and(|offset| offset % 16 != 0)
                && it.member.and_then(|member| g.member_type(ty, member)).is_some_and(is_wide)
        })
    })
}
