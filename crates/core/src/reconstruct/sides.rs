//! Turns each piece of a new mesh to the side that was seen.

use scanmend_geometry::{Blend, Components, Input, Point, Triangle, area_normal, corners};

use crate::cloud::side::Evidence;

/// `blends` give each vertex's nearest input point.
pub fn turn_to_front(
    input: &Input,
    (evidence, flip): (&Evidence, bool),
    (positions, blends): (&[[f64; 3]], &[Blend]),
    triangles: &mut [Triangle],
) {
    let parts = Components::of_faces(positions.len(), triangles);
    let mut votes = vec![(0.0, 0.0); parts.count];
    for (face, &part) in triangles.iter().zip(&parts.labels) {
        let normal = area_normal(corners(positions, face).map(Point::from)).normalize();
        let agreement = evidence.agreement(input, blends[face[0] as usize].vertices[0] as usize, &normal);
        let (sum, count) = &mut votes[part as usize];
        (*sum, *count) = (*sum + if agreement == 0.0 { 0.0 } else { agreement.signum() }, *count + 1.0);
    }
    for (face, &part) in triangles.iter_mut().zip(&parts.labels) {
        let (sum, count) = votes[part as usize];
        if evidence.turns(sum / count) != flip {
            face.swap(1, 2);
        }
    }
}
