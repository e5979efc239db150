//! The open borders of a surface.

use crate::Surface;
use crate::incident_edges::edges_at;

/// Counts holes and outer borders. Loops that touch at a vertex count as one.
pub fn count_borders(surface: &Surface) -> usize {
    let (mut unseen, mut incident, mut count) = (surface.on_border.clone(), Vec::new(), 0);
    for seed in 0..unseen.len() {
        count += usize::from(unseen[seed]);
        let mut front = vec![seed];
        while let Some(vertex) = front.pop() {
            if std::mem::take(&mut unseen[vertex]) {
                let edges = edges_at(vertex as u32, &surface.vertex_faces[vertex], &surface.triangles, &mut incident);
                front.extend(edges.filter(|edge| edge.len() == 1).map(|edge| edge[0].far_end as usize));
            }
        }
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tube_has_two_and_each_cap_closes_one() {
        let positions: Vec<_> = (0..6).map(|v| [f64::from(v % 3), f64::from(v % 3 == 1), f64::from(v / 3)]).collect();
        let mut triangles: Vec<_> =
            (0..3).flat_map(|a| [[a, (a + 1) % 3, a + 3], [(a + 1) % 3, (a + 1) % 3 + 3, a + 3]]).collect();
        triangles.extend([[0, 2, 1], [3, 4, 5]]);
        let borders = [6, 7, 8].map(|faces| count_borders(&Surface::new(&positions, &triangles[..faces]).unwrap()));
        assert_eq!(borders, [2, 1, 0]);
    }
}
