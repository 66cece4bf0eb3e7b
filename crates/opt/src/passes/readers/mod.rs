//! Forms for the tools that read a module next: SPIRV-Cross, naga and drivers.
//!
//! Each of these would be valid without. `docs/readers.md` says which reader needs what.

mod back_edges;
mod blocks;
mod constants;
mod defaults;
mod empty_cases;
mod packed;
mod plain_for;
mod records;
mod scopes;
mod signs;
mod stale_loads;
mod switch_breaks;
mod undefined;

pub use packed::has_packed_vector;
pub use plain_for::keep_loops_plain;
pub use records::load_used_members;

use crate::prelude::*;
use spirula_analysis::Legality;

/// Rewrites the forms that would be misread. Any pass can make them, so this runs before each export.
pub fn avoid_misreadings(f: &mut Function, g: &mut Globals, legality: &Legality) {
    // Only shaders are translated, and a kernel's integer types have no signedness.
    if legality.features.structured {
        signs::match_signedness(f, g, legality);
        signs::subtract_from_zero(f, g);
        blocks::separate_loop_headers(f);
        // Before the numbering, which keeps a fall-through that naga cannot write as WGSL.
        empty_cases::skip_empty_cases(f, g, legality);
        defaults::number_falling_defaults(f, g);
        switch_breaks::continue_from_switches(f, g);
        back_edges::test_in_headers(f);
        stale_loads::copy_overwritten_loads(f, g, legality);
        back_edges::order_loop_phis(f, g);
        scopes::keep_pointers_in_scope(f, g);
        undefined::define_values(f, g, legality);
        // Last: an undefined divisor has become zero, and each copy of a chain needs its index.
        constants::hide_refused_constants(f, g);
    }
}
