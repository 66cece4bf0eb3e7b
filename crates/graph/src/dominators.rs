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
        Self::of(graph.node_count(), root, |node| graph.successors(node))
    }

    /// For a graph of `count` nodes that is held in another form. Only the nodes that `root` reaches
    /// are asked for their successors.
    pub fn of<'a>(count: usize, root: N, successors: impl Fn(N) -> &'a [N]) -> Self
    where
        N: 'a,
    {
        let mut search = Search::new(count, root, successors);
        search.find_immediate_dominators();
        let Search { vertices, mut post_order, number: mut next_free, .. } = search;
        let mut places = vec![UNREACHED; count];
        for vertex in vertices[1..].iter().rev() {
            let parent = vertices[vertex.parent as usize].node.index();
            let place = &mut places[vertex.node.index()];
            (place.parent, place.size) = (parent as u32, place.size + 1);
            places[parent].size += places[vertex.node.index()].size;
        }
        places[root.index()].size += 1;
        post_order.reverse();
        let mut order = vec![root; post_order.len()];
        (places[root.index()].first, next_free[root.index()]) = (0, 1);
        for &node in &post_order[1..] {
            let Place { parent, size, .. } = places[node.index()];
            let (first, depth) = (next_free[parent as usize], places[parent as usize].depth + 1);
            next_free[parent as usize] += size;
            next_free[node.index()] = first + 1;
            places[node.index()] = Place { first, size, parent, depth };
            order[first as usize] = node;
        }
        Dominators { places, order, reverse_post_order: post_order }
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

/// A node that the search has found. The other fields are numbers in the order of discovery.
#[derive(Clone, Copy)]
struct Vertex<N> {
    node: N,
    /// In the search's tree, and in the end the immediate dominator.
    parent: u32,
    semidominator: u32,
    /// The least semidominator on the compressed path from here up to `ancestor`.
    least: u32,
    ancestor: u32,
    /// The head of the list, in `Search::edges`, of the edges into it but that from its parent.
    edges: u32,
    /// How many of its successors are still to be visited.
    unvisited: u32,
}

/// A depth-first search.
struct Search<N> {
    vertices: Vec<Vertex<N>>,
    /// By node: its position in `vertices`.
    number: Vec<u32>,
    /// The number of an edge's source, and the next edge of its list.
    edges: Vec<(u32, u32)>,
    post_order: Vec<N>,
}

impl<N: Entity> Search<N> {
    fn new<'a>(count: usize, root: N, successors: impl Fn(N) -> &'a [N]) -> Self
    where
        N: 'a,
    {
        let (mut vertices, mut post_order) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let (mut number, mut edges) = (vec![NONE; count], Vec::with_capacity(count / 2));
        let discover = |node, own, parent| Vertex {
            node,
            parent,
            semidominator: parent,
            least: own,
            ancestor: parent,
            edges: NONE,
            unvisited: successors(node).len() as u32,
        };
        number[root.index()] = 0;
        vertices.push(discover(root, 0, NONE));
        let mut at = 0;
        while let Some(vertex) = vertices.get_mut(at as usize) {
            if vertex.unvisited == 0 {
                post_order.push(vertex.node);
                at = vertex.parent;
                continue;
            }
            // Last successor first, so that the reverse post-order has the first one first.
            vertex.unvisited -= 1;
            let next = successors(vertex.node)[vertex.unvisited as usize];
            if let Some(known) = vertices.get_mut(number[next.index()] as usize) {
                edges.push((at, std::mem::replace(&mut known.edges, edges.len() as u32)));
            } else {
                let own = vertices.len() as u32;
                number[next.index()] = own;
                vertices.push(discover(next, own, at));
                at = own;
            }
        }
        Search { vertices, number, edges, post_order }
    }

    fn find_immediate_dominators(&mut self) {
        let vertices = self.vertices.as_mut_slice();
        let mut path = Vec::new();
        for node in (1..vertices.len()).rev() {
            let Vertex { mut semidominator, mut edges, .. } = vertices[node];
            while let Some(&(from, next)) = self.edges.get(edges as usize) {
                let mut at = from as usize;
                while at > node && vertices[at].ancestor as usize > node {
                    path.push(at);
                    at = vertices[at].ancestor as usize;
                }
                while let Some(below) = path.pop() {
                    let above = vertices[vertices[below].ancestor as usize];
                    vertices[below].least = vertices[below].least.min(above.least);
                    vertices[below].ancestor = above.ancestor;
                }
                semidominator = semidominator.min(vertices[from as usize].least);
                edges = next;
            }
            (vertices[node].semidominator, vertices[node].least) = (semidominator, semidominator);
        }
        for node in 1..vertices.len() {
            let Vertex { mut parent, semidominator, .. } = vertices[node];
            while parent > semidominator {
                parent = vertices[parent as usize].parent;
            }
            vertices[node].parent = parent;
        }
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
