//! The global variables that the call tree of an entry point uses.
//!
//! Many entry points may share a large tree. Most trees use few variables, so a function keeps the
//! list of its own tree if that is short, and a walk stops there.

use crate::prelude::*;
use crate::rules::ids::Uses;
use spirula_graph::{Digraph, EntitySet};

/// Each caller of a function reads its list, so long ones would cost more than they save.
const MAX_LISTED: usize = 64;

pub(super) struct Reach<'a> {
    cx: &'a Cx<'a>,
    uses: &'a Uses,
    /// By function: the variables of its tree, as instruction indices. Empty with one entry point.
    lists: Vec<Option<Vec<u32>>>,
    /// The calls of the functions that have no list.
    open_calls: Option<Digraph<u32>>,
}

impl<'a> Reach<'a> {
    pub fn new(cx: &'a Cx<'a>, uses: &'a Uses) -> Reach<'a> {
        let mut reach = Reach { cx, uses, lists: Vec::new(), open_calls: None };
        if cx.entry_points.len() <= 1 {
            return reach;
        }
        let count = cx.functions.len();
        let (mut seen, mut callees_first) = (EntitySet::sized(count), Vec::new());
        (0..count as u32)
            .for_each(|at| cx.calls.extend_post_order(at, &mut seen, &mut callees_first));
        reach.lists.resize(count, None);
        for function in callees_first {
            reach.lists[function as usize] = reach.short_list(function);
        }
        let is_open = |&(caller, _): &(u32, u32)| reach.lists[caller as usize].is_none();
        reach.open_calls = Some(Digraph::from_edges(count, cx.calls.edges().filter(is_open)));
        reach
    }

    /// `None` if there are too many, or if a callee has no list, as in a recursion.
    fn short_list(&self, function: u32) -> Option<Vec<u32>> {
        let mut list = Vec::new();
        let mut add = |variable: u32| {
            if !list.contains(&variable) {
                list.push(variable);
            }
            if list.len() > MAX_LISTED { None } else { Some(()) }
        };
        for &callee in self.cx.calls.successors(function) {
            self.lists[callee as usize].as_ref()?.iter().copied().try_for_each(&mut add)?;
        }
        self.own(function).try_for_each(add)?;
        Some(list)
    }

    fn own(&self, function: u32) -> impl Iterator<Item = u32> {
        self.uses.by(&self.cx.functions[function as usize]).iter().map(|it| it.variable)
    }

    /// Each variable once, those of callees first.
    pub fn variables(&self, entry: &EntryPoint) -> Vec<Variable<'a>> {
        let (cx, mut functions) = (self.cx, Vec::new());
        if let Some(root) = cx.function_index(entry.function) {
            let calls = self.open_calls.as_ref().unwrap_or(&cx.calls);
            calls.extend_post_order(root, &mut EntitySet::default(), &mut functions);
        }
        let (mut is_used, mut used) = (EntitySet::<u32>::default(), Vec::new());
        let mut add = |variable: u32| {
            if is_used.insert(variable) {
                used.extend(Variable::new(cx, cx.module.inst(variable as usize)));
            }
        };
        for function in functions {
            match self.lists.get(function as usize) {
                Some(Some(list)) => list.iter().copied().for_each(&mut add),
                _ => self.own(function).for_each(&mut add),
            }
        }
        used
    }
}
