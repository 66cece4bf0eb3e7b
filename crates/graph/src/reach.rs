//! What each of many roots reaches, where they share most of a graph.
//!
//! Nodes own items, as functions use variables. Most nodes reach few items, so a node keeps the list
//! of all that it reaches if that is short, and a walk stops there.

use crate::{Digraph, Entity, EntitySet};

/// Each predecessor of a node reads its list, so long ones would cost more than they save.
const MAX_LISTED: usize = 64;

pub struct Reach<N, T> {
    /// By node: all the items that it reaches, or else its own.
    items: Vec<Vec<T>>,
    /// The edges of the nodes that list only their own.
    open: Digraph<N>,
}

impl<N: Entity, T: Entity> Reach<N, T> {
    /// `own` gives the items of one node, and may repeat them.
    pub fn new<I: IntoIterator<Item = T>>(graph: &Digraph<N>, own: impl Fn(N) -> I) -> Self {
        let count = graph.node_count();
        let (mut seen, mut successors_first) = (EntitySet::sized(count), Vec::new());
        for node in (0..count).map(N::new) {
            graph.extend_post_order(node, &mut seen, &mut successors_first);
        }
        let (mut items, mut closed) = (vec![Vec::new(); count], EntitySet::sized(count));
        for node in successors_first {
            let successors = graph.successors(node);
            // On a cycle, some successor has not had its turn.
            let is_known = successors.iter().all(|&next| closed.contains(next));
            let reached = successors.iter().flat_map(|next| &items[next.index()]).copied();
            let list = if is_known { short_list(reached.chain(own(node))) } else { None };
            if list.is_some() {
                closed.insert(node);
            }
            items[node.index()] = list.unwrap_or_else(|| own(node).into_iter().collect());
        }
        let open = Digraph::from_edges(count, graph.edges().filter(|it| !closed.contains(it.0)));
        Reach { items, open }
    }

    /// Each item that `roots` reach once, those of a node's successors before its own.
    pub fn items(&self, roots: impl IntoIterator<Item = N>) -> Vec<T> {
        let (mut nodes, mut visited) = (Vec::new(), EntitySet::default());
        for root in roots.into_iter().filter(|root| root.index() < self.items.len()) {
            self.open.extend_post_order(root, &mut visited, &mut nodes);
        }
        let mut seen = EntitySet::default();
        let items = nodes.iter().flat_map(|node| &self.items[node.index()]).copied();
        items.filter(|&item| seen.insert(item)).collect()
    }
}

/// Each item once; `None` if there are too many.
fn short_list<T: PartialEq>(items: impl Iterator<Item = T>) -> Option<Vec<T>> {
    let mut list = Vec::new();
    for item in items {
        if !list.contains(&item) {
            list.push(item);
        }
        if list.len() > MAX_LISTED {
            return None;
        }
    }
    Some(list)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_agree_with_a_plain_walk() {
        // A chain with shortcuts that is longer than a list may be, and a cycle near its start.
        let edges = (0..199).flat_map(|at| [(at, at + 1), (at, (at + 7).min(199))]);
        let graph = Digraph::<u32>::from_edges(200, edges.chain([(20, 10)]));
        let reach = Reach::new(&graph, |node| [node / 2, node / 2]);
        for root in 0..200 {
            let mut items = reach.items([root]);
            items.sort_unstable();
            let first = if (10..=20).contains(&root) { 10 } else { root };
            assert_eq!(items, Vec::from_iter(first / 2..100), "{root}");
        }
        assert_eq!(reach.items([196]), [99, 98]);
        assert!(reach.items([u32::MAX - 1]).is_empty());
    }

    #[test]
    fn a_walk_stops_at_a_short_list() {
        let graph = Digraph::<u32>::from_edges(1000, (1..1000).map(|at| (at - 1, at)));
        assert_eq!(Reach::new(&graph, |node| [node % 3]).open.edges().count(), 0);
    }
}
