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
mod sites;
mod stale_loads;
mod switch_breaks;
mod undefined;

pub use packed::has_packed_vector;
pub use plain_for::keep_loops_plain;
pub use records::load_used_members;
pub use undefined::define_early;

use crate::prelude::*;
use sites::{Headers, Sites};
use spirula_analysis::Legality;
use spirula_spirv::Capability;

/// Rewrites the forms that would be misread. Any pass can make them, so this runs before each export.
pub fn avoid_misreadings(f: &mut Function, g: &mut Globals, legality: &Legality) {
    // Only shaders are translated, and with `Kernel`, which a shader may declare too, integer types
    // have no signedness.
    if !legality.features.structured || g.has_capability(Capability::Kernel) {
        return;
    }
    let (mut sites, Headers { loops, switches }) = (Sites::default(), Headers::of(f));
    signs::match_signedness(f, g, legality, &sites.update(f).new);
    signs::subtract_from_zero(f, g, &sites.update(f).negations);
    blocks::separate_loop_headers(f, &loops);
    // Before the numbering, which keeps a fall-through that naga cannot write as WGSL.
    empty_cases::skip_empty_cases(f, g, legality, &switches);
    defaults::number_falling_defaults(f, g, &switches);
    switch_breaks::continue_from_switches(f, g, &loops);
    back_edges::test_in_headers(f, &loops);
    if !loops.is_empty() {
        stale_loads::copy_overwritten_loads(f, g, legality, &sites.update(f).loads);
        back_edges::order_loop_phis(f, g, &loops);
    }
    scopes::keep_pointers_in_scope(f, g, &sites.update(f).chains_and_divisions);
    // It has a walk of its own: the steps above move undefined values to other instructions.
    undefined::define_values(f, g, legality);
    // Last: an undefined divisor has become zero, and each copy of a chain needs its index.
    constants::hide_refused_constants(f, g, &sites.update(f).chains_and_divisions);
}
