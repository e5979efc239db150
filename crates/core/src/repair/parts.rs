//! The parts of a mesh, and which of them are debris.

use scanmend_geometry::{NONE, OrientedMesh, Point, bounds, corners};

/// Debris has less than this share of the largest part's area, and few faces.
const DEBRIS_AREA: f64 = 0.01;
/// Few is this share of the largest part's faces, within these limits: a mug in a scanned room has thousands.
const DEBRIS_FACES: f64 = 0.002;
const FEW_FACES: [f64; 2] = [200.0, 2000.0];
/// Fewer faces than this show no shape, so they are debris up to this share of the largest part's area.
const SHAPELESS: (usize, f64) = (20, 0.1);
/// If small parts have more than this share of all the area, they are the subject.
const MOST_DEBRIS: f64 = 0.25;

/// Faces that hang together by their edges.
#[derive(Debug, Clone, Copy)]
pub struct Part {
    /// 0 if all were removed.
    pub faces: usize,
    pub area: f64,
    pub is_open: bool,
    pub low: Point,
    pub high: Point,
}

/// By the mesh's numbering of its components.
pub fn parts_of(mesh: &OrientedMesh) -> Vec<Part> {
    let (low, high) = bounds([]);
    let mut parts: Vec<Part> =
        mesh.areas.iter().map(|&area| Part { faces: 0, area, is_open: false, low, high }).collect();
    for ((triangle, across), &part) in mesh.triangles.iter().zip(&mesh.across).zip(&mesh.component_of_face) {
        if triangle[0] != triangle[1] {
            let part = &mut parts[part as usize];
            part.faces += 1;
            part.is_open |= across.contains(&NONE);
            for point in corners(&mesh.points, triangle) {
                (part.low, part.high) = (part.low.inf(&point), part.high.sup(&point));
            }
        }
    }
    parts
}

/// By area.
pub fn largest(parts: &[Part]) -> Option<usize> {
    (0..parts.len())
        .rev()
        .filter(|&part| parts[part].faces > 0)
        .max_by(|&a, &b| parts[a].area.total_cmp(&parts[b].area))
}

/// Which parts would be debris, if the mesh were a scan.
pub fn debris(parts: &[Part]) -> Vec<bool> {
    let Some(main) = largest(parts).map(|main| parts[main]) else { return vec![false; parts.len()] };
    let few = (DEBRIS_FACES * main.faces as f64).clamp(FEW_FACES[0], FEW_FACES[1]) as usize;
    let is_small = |part: &&Part| match part.faces {
        0 => false,
        faces if faces < SHAPELESS.0 => part.area < SHAPELESS.1 * main.area,
        faces => faces <= few && part.area < DEBRIS_AREA * main.area,
    };
    let small: f64 = parts.iter().filter(is_small).map(|part| part.area).sum();
    let is_minor = small <= MOST_DEBRIS * parts.iter().map(|part| part.area).sum::<f64>();
    parts.iter().map(|part| is_minor && is_small(&part)).collect()
}
