//! The volume that a closed surface encloses.

use crate::{Point, Surface, area_normal, bounds, corners};

/// Only this many of the largest parts are tried as the walls round a cavity.
const MOST_HOSTS: usize = 64;

struct Part {
    signed_volume: f64,
    low: Point,
    high: Point,
}

/// In the input's units; `None` if the surface is open or empty. Parts add up whichever way they
/// are wound, except that one within another's box and wound against it is a cavity.
pub fn enclosed_volume(surface: &Surface) -> Option<f64> {
    if surface.triangles.is_empty() || surface.on_border.contains(&true) {
        return None;
    }
    let mut parts = parts(surface);
    parts.sort_by(|a, b| b.signed_volume.abs().total_cmp(&a.signed_volume.abs()));
    let contribution = |(index, part): (usize, &Part)| {
        let host = parts[..index.min(MOST_HOSTS)].iter().find(|host| host.low <= part.low && part.high <= host.high);
        part.signed_volume * host.unwrap_or(part).signed_volume.signum()
    };
    Some(parts.iter().enumerate().map(contribution).sum::<f64>() * surface.unit.powi(3))
}

fn parts(surface: &Surface) -> Vec<Part> {
    let (mut parts, mut apexes) = (Vec::new(), Vec::new());
    for (region, label) in surface.regions.parts().into_iter().map(|label| label as usize).enumerate() {
        for vertex in surface.regions.vertices(region) {
            let point = surface.points[vertex];
            if label == parts.len() {
                parts.push(Part { signed_volume: 0.0, low: point, high: point });
                apexes.push(point);
            }
            let normal = |&face: &u32| area_normal(corners(&surface.points, &surface.triangles[face as usize]));
            let (part, normals) = (&mut parts[label], surface.vertex_faces[vertex].iter().map(normal));
            // Each face's cone is met at all three of its corners.
            part.signed_volume += normals.sum::<Point>().dot(&(point - apexes[label])) / 18.0;
            (part.low, part.high) = bounds([part.low, part.high, point]);
        }
    }
    parts
}
