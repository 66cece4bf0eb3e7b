//! Dominator trees, by the semi-NCA algorithm: near-linear on any graph.

use crate::{Digraph, Entity};

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
struct Place {
    /// The node's position in `order`; `NONE` if the root does not reach it.
    first: u32,
    /// The number of nodes that it dominates, itself included.
    size: u32,
    parent: u32,
    depth: u32,
}

const UNREACHED: Place = Place { first: NONE, size: 0, parent: NONE, depth: 0 };

/// The dominator tree of the nodes that a root reaches. Other nodes, and nodes added since, neither
/// dominate nor are dominated.
#[derive(Clone, Debug)]
pub struct Dominators<N> {
    places: Vec<Place>,
    order: Vec<N>,
    reverse_post_order: Vec<N>,
}

impl<N: Entity> Dominators<N> {
    pub fn new(graph: &Digraph<N>, root: N) -> Self {
        let search = Search::new(graph, root);
        let idom = search.immediate_dominators(&graph.reversed());
        let mut places = vec![UNREACHED; graph.node_count()];
        for (number, &node) in search.nodes.iter().enumerate().rev() {
            let place = &mut places[node.index()];
            place.size += 1;
            if number > 0 {
                let parent = search.nodes[idom[number] as usize].index();
                place.parent = parent as u32;
                places[parent].size += places[node.index()].size;
            }
        }
        let mut reverse_post_order = search.post_order;
        reverse_post_order.reverse();
        let mut order = vec![root; reverse_post_order.len()];
        let mut next_free = search.number;
        for &node in &reverse_post_order {
            let Place { parent, size, .. } = places[node.index()];
            let (mut first, mut depth) = (0, 0);
            if parent != NONE {
                (first, depth) = (next_free[parent as usize], places[parent as usize].depth + 1);
                next_free[parent as usize] += size;
            }
            next_free[node.index()] = first + 1;
            places[node.index()] = Place { first, size, parent, depth };
            order[first as usize] = node;
        }
        Dominators { places, order, reverse_post_order }
    }

    #[inline]
    fn place(&self, node: N) -> &Place {
        self.places.get(node.index()).unwrap_or(&UNREACHED)
    }

    #[inline]
    pub fn is_reachable(&self, node: N) -> bool {
        self.place(node).first != NONE
    }

    /// In constant time. A reachable node dominates itself.
    #[inline]
    pub fn dominates(&self, a: N, b: N) -> bool {
        let a = self.place(a);
        self.place(b).first.wrapping_sub(a.first) < a.size
    }

    #[inline]
    pub fn strictly_dominates(&self, a: N, b: N) -> bool {
        a != b && self.dominates(a, b)
    }

    /// The immediate dominator.
    #[inline]
    pub fn parent(&self, node: N) -> Option<N> {
        let parent = self.place(node).parent;
        (parent != NONE).then(|| N::new(parent as usize))
    }

    /// The root has depth 0.
    #[inline]
    pub fn depth(&self, node: N) -> u32 {
        self.place(node).depth
    }

    /// The tree in pre-order, with siblings in the graph's reverse post-order.
    pub fn pre_order(&self) -> &[N] {
        &self.order
    }

    /// The node's position in [`Dominators::pre_order`].
    #[inline]
    pub fn pre_order_index(&self, node: N) -> Option<usize> {
        self.is_reachable(node).then(|| self.place(node).first as usize)
    }

    /// The reachable nodes in the graph's reverse post-order.
    pub fn reverse_post_order(&self) -> &[N] {
        &self.reverse_post_order
    }

    /// The nodes that `node` dominates, in pre-order, starting with itself.
    pub fn subtree(&self, node: N) -> &[N] {
        let place = self.place(node);
        self.order.get(place.first as usize..).map_or(&[], |rest| &rest[..place.size as usize])
    }

    pub fn children(&self, node: N) -> impl Iterator<Item = N> + '_ {
        let mut rest = self.subtree(node).get(1..).unwrap_or(&[]);
        std::iter::from_fn(move || {
            let child = *rest.first()?;
            rest = &rest[self.place(child).size as usize..];
            Some(child)
        })
    }
}

/// A depth-first search, with nodes numbered in the order of discovery.
struct Search<N> {
    nodes: Vec<N>,
    number: Vec<u32>,
    parent: Vec<u32>,
    post_order: Vec<N>,
}

impl<N: Entity> Search<N> {
    fn new(graph: &Digraph<N>, root: N) -> Self {
        let count = graph.node_count();
        let (mut nodes, mut parent) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let (mut number, mut post_order) = (vec![NONE; count], Vec::with_capacity(count));
        number[root.index()] = 0;
        nodes.push(root);
        parent.push(0);
        // Last successor first, so that the reverse post-order has the first one first.
        let mut stack = vec![(root, graph.successors(root).iter())];
        while let Some((node, rest)) = stack.last_mut() {
            if let Some(&next) = rest.rfind(|next| number[next.index()] == NONE) {
                number[next.index()] = nodes.len() as u32;
                nodes.push(next);
                parent.push(number[node.index()]);
                stack.push((next, graph.successors(next).iter()));
            } else {
                post_order.push(*node);
                stack.pop();
            }
        }
        Search { nodes, number, parent, post_order }
    }

    /// By number, the number of each node's immediate dominator.
    fn immediate_dominators(&self, predecessors: &Digraph<N>) -> Vec<u32> {
        let count = self.nodes.len();
        let mut semi: Vec<u32> = (0..count as u32).collect();
        // The least semidominator on the compressed path from a node up to its `ancestor`.
        let mut least = semi.clone();
        let mut ancestor = self.parent.clone();
        let mut path = Vec::new();
        for node in (1..count).rev() {
            for predecessor in predecessors.successors(self.nodes[node]) {
                let from = self.number[predecessor.index()];
                if from == NONE {
                    continue;
                }
                let mut at = from as usize;
                while at > node && ancestor[at] as usize > node {
                    path.push(at);
                    at = ancestor[at] as usize;
                }
                while let Some(below) = path.pop() {
                    let above = ancestor[below] as usize;
                    least[below] = least[below].min(least[above]);
                    ancestor[below] = ancestor[above];
                }
                semi[node] = semi[node].min(least[from as usize]);
            }
            least[node] = semi[node];
        }
        let mut idom = self.parent.clone();
        for node in 1..count {
            while idom[node] > semi[node] {
                idom[node] = idom[idom[node] as usize];
            }
        }
        idom
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `a` dominates `b` exactly when removing `a` cuts `b` off from the root.
    #[test]
    fn agrees_with_the_definition_on_random_graphs() {
        let mut state = 1u64;
        let mut random = |below: u32| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (state >> 33) as u32 % below
        };
        for _ in 0..2000 {
            let count = 1 + random(12);
            let edges: Vec<_> =
                (0..random(3 * count)).map(|_| (random(count), random(count))).collect();
            let graph = Digraph::from_edges(count as usize, edges.iter().copied());
            let tree = Dominators::new(&graph, 0);
            let reached = graph.post_order(0);
            for a in 0..count {
                let cut = Digraph::from_edges(
                    count as usize,
                    edges.iter().copied().filter(|edge| edge.0 != a),
                );
                let without = cut.post_order(0);
                for b in 0..count {
                    let expected = reached.contains(&b) && (a == b || !without.contains(&b));
                    assert_eq!(tree.dominates(a, b), expected, "{a} over {b} in {edges:?}");
                }
            }
        }
    }
}
