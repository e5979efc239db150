//! The volume that a closed surface encloses.

use crate::{Point, Surface, area_normal, corners};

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
    let (regions, mut parts) = (&surface.regions, Vec::new());
    let mut unseen = vec![true; regions.count()];
    for seed in 0..regions.count() {
        if !unseen[seed] {
            continue;
        }
        let apex = surface.points[regions.vertices(seed).start];
        let (mut part, mut front) = (Part { signed_volume: 0.0, low: apex, high: apex }, vec![seed]);
        while let Some(region) = front.pop() {
            if !std::mem::take(&mut unseen[region]) {
                continue;
            }
            front.extend(regions.around[region].iter().map(|&other| other as usize));
            for vertex in regions.vertices(region) {
                let point = surface.points[vertex];
                let normal = |&face: &u32| area_normal(corners(&surface.points, &surface.triangles[face as usize]));
                // Each face's cone is met at all three of its corners.
                part.signed_volume +=
                    surface.vertex_faces[vertex].iter().map(normal).sum::<Point>().dot(&(point - apex)) / 18.0;
                (part.low, part.high) = (part.low.inf(&point), part.high.sup(&point));
            }
        }
        parts.push(part);
    }
    parts
}
