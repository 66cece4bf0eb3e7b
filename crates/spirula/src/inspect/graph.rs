//! The control-flow graph in Graphviz's language, with constructs as nested boxes.

use crate::error::printable;
use crate::{Binary, Result};
use spirula_analysis::{Analyses, Constructs};
use spirula_ir::{Block, Function, Globals};
use spirula_spirv::Op;
use spirula_spirv::text::Names;
use std::sync::Arc;

/// How many literals one edge of a switch shows.
const MAX_CASES_SHOWN: usize = 8;

const PREAMBLE: &str = r#"digraph {
graph [fontname="sans-serif", fontsize=11, labeljust=l, style="rounded,filled", color=gray60];
node [fontname="monospace", fontsize=10, shape=box, style=filled, fillcolor=white];
edge [fontname="sans-serif", fontsize=9];
label="dashed: merge    dotted: continue target    bold: back edge";
"#;

/// The control flow of a module in Graphviz's language, with constructs as nested boxes. Each node is
/// named by the id of its label. The module need not be valid.
///
/// ```
/// # let spv = include_bytes!("../../../../examples/lights.spv");
/// assert!(spirula::control_flow_graph(spv)?.starts_with("digraph {"));
/// # Ok::<(), spirula::Error>(())
/// ```
pub fn control_flow_graph(module: &(impl Binary + ?Sized)) -> Result<String> {
    super::inspect(module, |module, names| {
        let mut out = String::from(PREAMBLE);
        for f in module.functions.iter().filter(|f| f.has_body()) {
            let constructs = f.constructs();
            Drawing { f, g: &module.globals, names, constructs, out: &mut out }.function();
        }
        out + "}\n"
    })
}

/// `text` inside a quoted label, where nothing in it is markup.
fn escape(text: &str) -> String {
    printable(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}

struct Drawing<'a> {
    f: &'a Function,
    g: &'a Globals,
    names: &'a Names,
    constructs: Arc<Constructs>,
    out: &'a mut String,
}

impl Drawing<'_> {
    fn id(&self, block: Block) -> u32 {
        self.f.block_input_id(block).unwrap_or(0)
    }

    fn open(&mut self, name: String, label: &str, fill: &str) {
        *self.out += &format!(
            "subgraph cluster_{name} {{\nlabel=\"{}\"; fillcolor=\"{fill}\";\n",
            escape(label)
        );
    }

    fn function(&mut self) {
        let (f, data) = (self.f, &self.g[self.f.global]);
        let name = self.g.text(data.name).unwrap_or_else(|| self.names.format(data.id));
        self.open(format!("function_{}", data.id), &name, "#fafafa");
        // The position in structured order at which each open box ends.
        let mut ends: Vec<u32> = Vec::new();
        for (position, &block) in (0..).zip(f.structured_order().iter()) {
            while ends.pop_if(|end| *end <= position).is_some() {
                *self.out += "}\n";
            }
            let continued = f.continue_of(block).filter(|&header| header != block);
            if let Some(merge) = continued.and_then(|header| f.merge(header)) {
                self.open(format!("continue_{}", self.id(block)), "continue", "#c9dcf5");
                ends.push(self.constructs.position(merge.block));
            }
            if let Some(merge) = f.merge(block) {
                let (kind, fill) = match f.op(f.terminator(block)) {
                    _ if merge.is_loop() => ("loop", "#e3eefc"),
                    Op::Switch => ("switch", "#e6f5e1"),
                    _ => ("selection", "#fdf3dc"),
                };
                self.open(format!("{kind}_{}", self.id(block)), kind, fill);
                ends.push(self.constructs.position(merge.block));
            }
            self.node(block);
        }
        *self.out += &"}\n".repeat(ends.len());
        for block in f.blocks() {
            if self.constructs.position(block) == u32::MAX {
                self.node(block);
            }
        }
        *self.out += "}\n";
        f.blocks().for_each(|block| self.edges(block));
    }

    fn node(&mut self, block: Block) {
        let (f, id) = (self.f, self.id(block));
        let mut lines = vec![self.names.format(id)];
        let count = f.insts(block).count();
        lines.push(format!("{count} instruction{}", if count == 1 { "" } else { "s" }));
        let source = f.insts(block).find_map(|inst| self.g.source_line(f.loc(inst)));
        lines.extend(source.map(|(file, line)| format!("{file}:{line}")));
        lines.extend(f.succs(block).is_empty().then(|| f.op(f.terminator(block)).name().into()));
        let label = lines.iter().map(|line| escape(line)).collect::<Vec<_>>().join("\\n");
        let faint = if f.dominators().is_reachable(block) { "" } else { ", fontcolor=gray50" };
        *self.out += &format!("{id} [label=\"{label}\"{faint}];\n");
    }

    fn edges(&mut self, block: Block) {
        let f = self.f;
        let succs = f.succs(block);
        let mut choices: Vec<(Block, String)> = match f.op(f.terminator(block)) {
            Op::Switch => std::iter::once((succs[0], "default".into()))
                .chain(f.switch_cases(block).map(|(literal, to)| (to, literal.to_string())))
                .collect(),
            Op::BranchConditional => vec![(succs[0], "true".into()), (succs[1], "false".into())],
            _ => succs.iter().map(|&to| (to, String::new())).collect(),
        };
        choices.sort_by_key(|choice| choice.0);
        for same in choices.chunk_by(|a, b| a.0 == b.0) {
            let mut labels: Vec<&str> = same.iter().map(|choice| choice.1.as_str()).collect();
            if labels.len() > MAX_CASES_SHOWN {
                labels.splice(MAX_CASES_SHOWN.., ["..."]);
            }
            let back = f.dominators().dominates(same[0].0, block);
            let style = if back { ", style=bold, constraint=false" } else { "" };
            self.edge(block, same[0].0, &format!("label=\"{}\"{style}", labels.join(", ")));
        }
        if let Some(merge) = f.merge(block) {
            self.edge(block, merge.block, "style=dashed, color=gray50");
            if let Some(target) = merge.continue_target {
                self.edge(block, target, "style=dotted, color=gray50");
            }
        }
    }

    fn edge(&mut self, from: Block, to: Block, attributes: &str) {
        *self.out += &format!("{} -> {} [{attributes}];\n", self.id(from), self.id(to));
    }
}
