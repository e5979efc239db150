//! Connected components, by union-find.

use crate::Triangle;

/// Components are numbered in the order of their first members.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Components {
    /// The component of each member.
    pub labels: Vec<u32>,
    pub count: usize,
}

impl Components {
    /// Of the graph with so many `nodes`. A node without a link is a component of its own.
    pub fn of_links(nodes: usize, links: impl IntoIterator<Item = [u32; 2]>) -> Self {
        let mut parents: Vec<u32> = (0..nodes as u32).collect();
        links.into_iter().for_each(|link| {
            let [a, b] = link.map(|node| root(&mut parents, node));
            parents[a.max(b) as usize] = a.min(b);
        });
        // A parent comes before its children, so it has its label by the time that they ask.
        let mut count = 0;
        for node in 0..nodes {
            let parent = parents[node] as usize;
            parents[node] = if parent == node { count as u32 } else { parents[parent] };
            count += usize::from(parent == node);
        }
        Self { labels: parents, count }
    }

    /// Of the `triangles`, which hang together if they share a vertex.
    pub fn of_faces(vertices: usize, triangles: &[Triangle]) -> Self {
        let mut first_faces = vec![u32::MAX; vertices];
        let corners = triangles.iter().zip(0..).flat_map(|(triangle, face)| triangle.map(|vertex| (vertex, face)));
        let links = corners.map(|(vertex, face): (u32, u32)| {
            let first = &mut first_faces[vertex as usize];
            *first = face.min(*first);
            [*first, face]
        });
        Self::of_links(triangles.len(), links)
    }

    /// The members of each component, in rising order.
    pub fn members(&self) -> Vec<Vec<u32>> {
        let mut members = vec![Vec::new(); self.count];
        self.labels.iter().zip(0..).for_each(|(&label, member)| members[label as usize].push(member));
        members
    }
}

fn root(parents: &mut [u32], mut node: u32) -> u32 {
    while parents[node as usize] != node {
        parents[node as usize] = parents[parents[node as usize] as usize];
        node = parents[node as usize];
    }
    node
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn components_are_numbered_by_their_first_members() {
        let found = Components::of_links(6, [[5, 3], [4, 1], [3, 0]]);
        assert_eq!(found.members(), [vec![0, 3, 5], vec![1, 4], vec![2]]);
    }

    #[test]
    fn one_shared_vertex_joins_faces_and_an_unused_one_counts_for_nothing() {
        let found = Components::of_faces(10, &[[0, 1, 2], [6, 7, 8], [4, 3, 2]]);
        assert_eq!((found.labels, found.count), (vec![0, 1, 0], 2));
    }
}
