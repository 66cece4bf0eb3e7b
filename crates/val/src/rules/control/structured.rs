//! Structured control flow, in time linear in the number of edges.
//!
//! The structural graph adds edges from each header to its merge block and continue target. In its
//! dominator tree those blocks, and a switch's cases, are children of their header, so one walk down
//! the tree gives every block its innermost construct. Each edge is then judged from that construct
//! alone. Blocks that the structural graph does not reach are free of most rules.

use super::{Flow, selections, switches};
use crate::prelude::*;
use crate::rules::limits;
use spirula_graph::{Digraph, Dominators, EntitySet};

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    Function,
    Selection,
    Switch,
    Case,
    Loop,
    Continue,
}

#[derive(Clone, Copy)]
struct Construct {
    sort: Sort,
    /// The block with the merge instruction; for a case or a continue construct, that of its parent.
    header: u32,
    /// The block that dominates the rest of it.
    entry: u32,
    /// The header of the innermost loop that it is or is in.
    in_loop: Option<u32>,
    /// The header of the innermost switch that it is or is in, within that loop.
    in_switch: Option<u32>,
    /// The header of the innermost loop whose continue construct it is or is in.
    in_continue: Option<u32>,
    depth: u32,
}

struct Structure<'a> {
    cx: &'a Cx<'a>,
    flow: &'a Flow,
    tree: Dominators<u32>,
    constructs: Vec<Construct>,
    /// By node: the innermost construct that a branch to it arrives in.
    outer: Vec<u32>,
    /// By node: the construct that it heads, or else `outer`.
    inner: Vec<u32>,
    /// By loop header: its back-edge block.
    latches: Vec<Option<u32>>,
    /// By case target: the case that it falls through to.
    falls_to: Vec<Option<u32>>,
}

pub(super) fn check(cx: &Cx, flow: &Flow) -> Check {
    let count = flow.nodes().len();
    let graph = Digraph::build(count, |node: u32, successors| {
        let header = flow.headers[node as usize];
        successors.extend(flow.graph.successors(node));
        successors.extend(header.continue_target.into_iter().chain(header.merge));
    });
    let mut structure = Structure {
        cx,
        flow,
        tree: Dominators::new(&graph, 0),
        constructs: Vec::new(),
        outer: vec![0; count],
        inner: vec![0; count],
        latches: vec![None; count],
        falls_to: vec![None; count],
    };
    structure.find_back_edges()?;
    if !cx.is_strict() && structure.continues_at_the_start() {
        return Ok(());
    }
    structure.unreachable_cycles(&graph)?;
    structure.for_each_block(Structure::header)?;
    structure.nest()?;
    structure.for_each_block(Structure::exits)?;
    selections::check(cx, flow, &graph, &structure.tree)?;
    let switches = flow.nodes().filter(|&node| structure.is_switch(node));
    switches.into_iter().try_for_each(|node| switches::check(cx, flow, node, &structure.falls_to))
}

impl Structure<'_> {
    fn label(&self, node: u32) -> Id {
        self.flow.label(self.cx, node)
    }

    fn merge(&self, header: u32) -> Option<u32> {
        self.flow.headers[header as usize].merge
    }

    fn continue_target(&self, header: u32) -> Option<u32> {
        self.flow.headers[header as usize].continue_target
    }

    fn is_switch(&self, node: u32) -> bool {
        self.constructs[self.inner[node as usize] as usize].sort == Sort::Switch
            && self.inner[node as usize] != self.outer[node as usize]
    }

    /// Runs `rule` on the reachable blocks, and blames a fault on the block's terminator.
    fn for_each_block(&mut self, mut rule: impl FnMut(&mut Self, u32) -> Check) -> Check {
        for at in 0..self.tree.reverse_post_order().len() {
            let node = self.tree.reverse_post_order()[at];
            rule(self, node).map_err(|fault| fault.at(self.flow.terminator(self.cx, node)))?;
        }
        Ok(())
    }

    fn find_back_edges(&mut self) -> Check {
        let mut seen = vec![false; self.outer.len()];
        self.for_each_block(|this, from| {
            seen[from as usize] = true;
            for &to in this.flow.graph.successors(from).iter().filter(|&&to| seen[to as usize]) {
                let header = this.label(to);
                ensure!(
                    this.continue_target(to).is_some(),
                    "this branch goes back to %{header}, which is not a loop header"
                );
                let other = this.latches[to as usize].replace(from);
                ensure!(
                    other.is_none_or(|other| other == from),
                    "the loop %{header} has more than one block with a back edge"
                );
            }
            Ok(())
        })
    }

    /// A loop whose continue target is the function's first block, and to whose header only a dead
    /// block goes back. spirv-val accepts it, though such a function has no constructs to judge.
    fn continues_at_the_start(&self) -> bool {
        let dead = self.flow.nodes().filter(|&node| !self.tree.is_reachable(node));
        dead.flat_map(|node| self.flow.graph.successors(node)).any(|&header| {
            self.continue_target(header) == Some(0)
                && self.tree.is_reachable(header)
                && self.latches[header as usize].is_none()
        })
    }

    /// Even where nothing reaches it, a cycle goes through a loop header, and a loop owns its continue target.
    fn unreachable_cycles(&self, graph: &Digraph<u32>) -> Check {
        if self.tree.pre_order().len() == graph.node_count() {
            return Ok(());
        }
        let (mut seen, mut order) = (EntitySet::default(), Vec::new());
        let predecessors = graph.reversed();
        let sources = self.flow.nodes().filter(|&node| predecessors.successors(node).is_empty());
        sources
            .chain(self.flow.nodes())
            .for_each(|root| graph.extend_post_order(root, &mut seen, &mut order));
        seen.clear();
        for from in order {
            let goes_back = |&&to: &&u32| !seen.contains(to) && self.continue_target(to).is_none();
            if let Some(&to) = self.flow.graph.successors(from).iter().find(goes_back) {
                let fault = fault!(
                    "this branch goes back to %{}, which is not a loop header",
                    self.label(to)
                );
                return Err(fault.at(self.flow.terminator(self.cx, from)));
            }
            if let Some(target) = self.continue_target(from)
                && self.tree.is_reachable(target)
                && !self.tree.is_reachable(from)
            {
                let fault = fault!(
                    "the continue target %{} is reached from outside its loop",
                    self.label(target)
                );
                return Err(fault.at(self.flow.terminator(self.cx, from)));
            }
            seen.insert(from);
        }
        Ok(())
    }

    /// A header dominates the blocks that it declares.
    fn header(&mut self, node: u32) -> Check {
        let Some(merge) = self.merge(node) else { return Ok(()) };
        let dominates = |a: u32, b: u32, roles: [&str; 2]| -> Check {
            let ([first, second], ids) = (roles, [self.label(a), self.label(b)]);
            ensure!(
                self.tree.dominates(a, b),
                "the {first} %{} does not structurally dominate the {second} %{}",
                ids[0],
                ids[1]
            );
            Ok(())
        };
        ensure!(merge != node, "a header cannot be its own merge block");
        dominates(node, merge, ["header", "merge block"])?;
        if let Some(target) = self.continue_target(node) {
            let Some(latch) = self.latches[node as usize] else {
                bail!("the loop %{} has no back edge", self.label(node))
            };
            dominates(node, target, ["loop header", "continue target"])?;
            dominates(target, latch, ["continue target", "back-edge block"])?;
            ensure!(
                target != node || latch == node,
                "only a loop of one block may have its header as its continue target"
            );
        } else if self.flow.terminator(self.cx, node).op() == Op::Switch {
            for &case in self.flow.graph.successors(node) {
                dominates(node, case, ["switch header", "case"])?;
            }
        }
        Ok(())
    }

    /// Opens a construct inside `parent`.
    fn open(&mut self, parent: u32, sort: Sort, header: u32, entry: u32) -> u32 {
        let mut construct = Construct { sort, header, entry, ..self.constructs[parent as usize] };
        match sort {
            Sort::Loop => (construct.in_loop, construct.in_switch) = (Some(header), None),
            Sort::Switch => construct.in_switch = Some(header),
            Sort::Continue => construct.in_continue = Some(header),
            _ => {}
        }
        construct.depth += u32::from(header == entry);
        self.constructs.push(construct);
        self.constructs.len() as u32 - 1
    }

    fn nest(&mut self) -> Check {
        self.constructs.push(Construct {
            sort: Sort::Function,
            header: 0,
            entry: 0,
            in_loop: None,
            in_switch: None,
            in_continue: None,
            depth: 0,
        });
        let mut is_case = vec![false; self.outer.len()];
        self.for_each_block(|this, node| {
            let outer = this.tree.parent(node).map_or(0, |parent| {
                let inner = this.inner[parent as usize];
                if this.merge(parent) == Some(node) {
                    this.outer[parent as usize]
                } else if this.continue_target(parent) == Some(node) {
                    this.open(inner, Sort::Continue, parent, node)
                } else if is_case[node as usize] {
                    this.open(inner, Sort::Case, parent, node)
                } else {
                    inner
                }
            });
            let mut inner = outer;
            if this.continue_target(node).is_some() {
                inner = this.open(outer, Sort::Loop, node, node);
            } else if this.flow.terminator(this.cx, node).op() == Op::Switch {
                ensure!(this.merge(node).is_some(), "OpSwitch needs an OpSelectionMerge before it");
                inner = this.open(outer, Sort::Switch, node, node);
                this.flow.graph.successors(node).iter().for_each(|&to| is_case[to as usize] = true);
            } else if this.merge(node).is_some() {
                inner = this.open(outer, Sort::Selection, node, node);
            }
            (this.outer[node as usize], this.inner[node as usize]) = (outer, inner);
            let depth = this.constructs[outer as usize].depth as usize;
            let limit = this.cx.options.limits.control_flow_nesting_depth;
            limits::at_most(
                depth,
                limit,
                "the nesting of control flow",
                "control-flow-nesting-depth",
            )
        })
    }

    /// Every branch stays in its construct, or leaves it in one of the structured ways.
    fn exits(&mut self, from: u32) -> Check {
        let at = self.inner[from as usize];
        let construct = self.constructs[at as usize];
        let Construct { sort, header, entry, .. } = construct;
        let successors = self.flow.graph.successors(from);
        let is_latch = construct.in_loop.is_some_and(|at| self.latches[at as usize] == Some(from));
        if let Some(header) = construct.in_continue {
            let leaves = |&to| Some(to) == self.merge(header);
            ensure!(
                is_latch || !(successors.is_empty() || successors.iter().any(leaves)),
                "this leaves the continue construct of the loop %{} without passing its back-edge \
                 block, which must structurally post-dominate the continue target",
                self.label(header)
            );
        }
        for &to in successors {
            let arrival = self.constructs[self.outer[to as usize] as usize];
            let to_case =
                arrival.sort == Sort::Case && arrival.entry == to && arrival.header == header;
            let merges = |header: Option<u32>| header.is_some_and(|at| self.merge(at) == Some(to));
            let continues =
                construct.in_loop.is_some_and(|at| self.continue_target(at) == Some(to));
            let stays = self.outer[to as usize] == at;
            let breaks = merges(construct.in_loop) || merges(construct.in_switch) || continues;
            let (allowed, name) = match sort {
                Sort::Function => (stays, "function"),
                Sort::Selection => (stays || merges(Some(header)) || breaks, "selection"),
                Sort::Switch => (to_case || breaks, "switch"),
                Sort::Case => (stays || to_case || breaks, "case"),
                Sort::Loop => (stays || breaks, "loop"),
                Sort::Continue if is_latch => (to == header || merges(Some(header)), "continue"),
                Sort::Continue => (stays, "continue"),
            };
            ensure!(
                allowed,
                "the branch to %{} is not a structured exit from the {name} construct that starts at %{}",
                self.label(to),
                self.label(entry)
            );
            if sort == Sort::Case && to_case && to != entry {
                let other = self.falls_to[entry as usize].replace(to);
                ensure!(
                    other.is_none_or(|other| other == to),
                    "the case %{} falls through to two different cases",
                    self.label(entry)
                );
            }
        }
        Ok(())
    }
}
