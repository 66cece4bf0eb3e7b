//! Keeps the header of a loop from being the merge block of another construct.
//!
//! naga would place what follows the loop one construct too far out.

use crate::prelude::*;
use crate::tools::graph::edges::insert_preheader;

pub fn separate_loop_headers(f: &mut Function, loops: &[Block]) {
    let is_shared = |&block: &Block| f.merge_of(block).is_some();
    let headers: Vec<Block> = loops.iter().copied().filter(is_shared).collect();
    if headers.is_empty() {
        return;
    }
    let constructs = f.constructs();
    for header in headers {
        let is_back = |pred| constructs.position(pred) >= constructs.position(header);
        insert_preheader(f, header, is_back);
    }
}
