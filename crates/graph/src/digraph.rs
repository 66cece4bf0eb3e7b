//! An immutable directed graph in two flat arrays.

use crate::{Entity, EntitySet};

#[derive(Clone, Debug)]
pub struct Digraph<N> {
    /// Node `n` has the successors `targets[starts[n]..starts[n + 1]]`.
    starts: Vec<u32>,
    targets: Vec<N>,
}

impl<N: Entity> Digraph<N> {
    /// A graph of `count` nodes; `successors` appends those of one node to the vector.
    pub fn build(count: usize, mut successors: impl FnMut(N, &mut Vec<N>)) -> Self {
        let mut starts = Vec::with_capacity(count + 1);
        let mut targets = Vec::with_capacity(count * 3 / 2);
        for node in 0..count {
            starts.push(targets.len() as u32);
            successors(N::new(node), &mut targets);
        }
        starts.push(targets.len() as u32);
        Digraph { starts, targets }
    }

    /// A graph of `count` nodes. The successors of a node keep the order of `edges`.
    pub fn from_edges(count: usize, edges: impl Iterator<Item = (N, N)> + Clone) -> Self {
        let mut starts = vec![0u32; count + 2];
        edges.clone().for_each(|(from, _)| starts[from.index() + 2] += 1);
        for node in 2..starts.len() {
            starts[node] += starts[node - 1];
        }
        let mut targets = vec![N::new(0); starts[count + 1] as usize];
        edges.for_each(|(from, to)| {
            let next = &mut starts[from.index() + 1];
            targets[*next as usize] = to;
            *next += 1;
        });
        starts.pop();
        Digraph { starts, targets }
    }

    pub fn node_count(&self) -> usize {
        self.starts.len() - 1
    }

    /// Empty for a node that the graph does not have.
    #[inline]
    pub fn successors(&self, node: N) -> &[N] {
        match self.starts.get(node.index()..node.index() + 2) {
            Some(&[start, end]) => &self.targets[start as usize..end as usize],
            _ => &[],
        }
    }

    pub fn edges(&self) -> impl Iterator<Item = (N, N)> + Clone + '_ {
        let mut from = 0;
        self.targets.iter().enumerate().map(move |(at, &to)| {
            while self.starts[from + 1] as usize <= at {
                from += 1;
            }
            (N::new(from), to)
        })
    }

    pub fn reversed(&self) -> Self {
        Self::from_edges(self.node_count(), self.edges().map(|(from, to)| (to, from)))
    }

    /// The nodes that `root` reaches, in depth-first post-order; successors are visited in order.
    pub fn post_order(&self, root: N) -> Vec<N> {
        let mut order = Vec::with_capacity(self.node_count());
        self.extend_post_order(root, &mut EntitySet::sized(self.node_count()), &mut order);
        order
    }

    /// Appends the post-order of the nodes that `root` reaches and `seen` lacks.
    pub fn extend_post_order(&self, root: N, seen: &mut EntitySet<N>, order: &mut Vec<N>) {
        if !seen.insert(root) {
            return;
        }
        let mut stack = vec![(root, self.successors(root).iter())];
        while let Some((node, rest)) = stack.last_mut() {
            if let Some(&next) = rest.find(|&&next| seen.insert(next)) {
                stack.push((next, self.successors(next).iter()));
            } else {
                order.push(*node);
                stack.pop();
            }
        }
    }
}
