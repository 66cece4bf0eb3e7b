//! The global variables that the call tree of an entry point uses.

use crate::prelude::*;
use crate::rules::ids::Uses;
use spirula_graph::EntitySet;

pub(super) struct Reach<'a> {
    cx: &'a Cx<'a>,
    uses: &'a Uses,
    /// From functions to the instruction indices of variables. One entry point shares nothing.
    shared: Option<spirula_graph::Reach<u32, u32>>,
}

impl<'a> Reach<'a> {
    pub fn new(cx: &'a Cx<'a>, uses: &'a Uses) -> Reach<'a> {
        let mut reach = Reach { cx, uses, shared: None };
        if cx.entry_points.len() > 1 {
            reach.shared = Some(spirula_graph::Reach::new(&cx.calls, |at| reach.own(at)));
        }
        reach
    }

    fn own(&self, function: u32) -> impl Iterator<Item = u32> {
        self.uses.by(&self.cx.functions[function as usize]).iter().map(|it| it.variable)
    }

    /// Each variable once, those of callees first.
    pub fn variables(&self, entry: &EntryPoint) -> Vec<Variable<'a>> {
        let cx = self.cx;
        let Some(root) = cx.function_index(entry.function) else { return Vec::new() };
        let variable = |index: u32| Variable::new(cx, cx.module.inst(index as usize));
        if let Some(shared) = &self.shared {
            return shared.items([root]).into_iter().filter_map(variable).collect();
        }
        let mut seen = EntitySet::default();
        let used = cx.calls.post_order(root).into_iter().flat_map(|function| self.own(function));
        used.filter(|&index| seen.insert(index)).filter_map(variable).collect()
    }
}
