//! Turns an edited draft into a candidate.
//!
//! Each step mends only what the edits broke, and removes only what they left unused. A fault or a
//! piece of dead code that was there before may be the very thing that the test looks for.

mod blocks;
mod sweep;
mod values;

pub use sweep::{Cleanup, is_declaration};

use crate::draft::Draft;
use crate::editor::Editor;

pub fn finish(mut editor: Editor, cleanup: Cleanup) -> Draft {
    for step in [blocks::drop_cut_off, blocks::follow_edges, values::fill_lost] {
        editor.commit();
        step(&mut editor);
    }
    editor.commit();
    sweep::remove_unused(&mut editor, cleanup);
    values::drop_mentions(&mut editor);
    editor.commit();
    editor.draft
}
