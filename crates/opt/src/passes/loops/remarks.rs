//! What `--explain` says about loops.

use crate::Remark;
use crate::prelude::*;
pub use crate::tools::context::function_name;

impl Context {
    /// Records what `pass` did to the loop at `header`, or why it did nothing. Call it while the
    /// header still exists. `message` runs only under `--explain`.
    ///
    /// A recipe looks at a loop several times, so a remark replaces the same pass's earlier refusal.
    pub(crate) fn remark(
        &mut self,
        f: &Function,
        g: &Globals,
        pass: &'static str,
        header: Block,
        applied: bool,
        message: impl FnOnce() -> String,
    ) {
        if !self.options.explain {
            return;
        }
        let new = Remark {
            pass,
            subject: "loop",
            function: function_name(f, g),
            header: f.block_origin_id(header),
            source: source_line(f, g, header),
            applied,
            message: message(),
        };
        let is_outdated = |old: &&mut Remark| {
            !old.applied
                && (old.header, old.pass, &old.function) == (new.header, pass, &new.function)
                && (new.header.is_some() || old.source == new.source)
        };
        match self.remarks.iter_mut().find(is_outdated) {
            Some(old) => *old = new,
            None => self.remarks.push(new),
        }
    }
}

/// Names a loop for a warning.
pub(super) fn describe_loop(f: &Function, g: &Globals, header: Block) -> String {
    match (source_line(f, g, header), f.block_origin_id(header)) {
        (Some((file, line)), _) => format!("the loop at {file}:{line}"),
        (None, Some(id)) => format!("the loop %{id} in {}", function_name(f, g)),
        (None, None) => format!("a loop in {}", function_name(f, g)),
    }
}

/// Front ends give the loop statement's line to the header's branch, or to the block after it.
pub fn source_line(f: &Function, g: &Globals, header: Block) -> Option<(String, u32)> {
    let following = f.succs(header).iter().take(1).flat_map(|&next| f.insts(next));
    f.insts_reversed(header).chain(following).find_map(|inst| g.source_line(f.loc(inst)))
}
