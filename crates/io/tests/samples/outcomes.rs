//! Results as each kind of operation gives them. New vertices lie where their blends say, but for z.

use rand::{RngExt, rngs::ChaCha8Rng};
use scanmend_geometry::{Blend, NONE, Remap};
use scanmend_geometry::{Place, RemapBuilder};
use scanmend_io::{Document, Edited};

use super::Vector;

pub fn outcome(document: &Document, random: &mut ChaCha8Rng) -> Edited {
    let (old, triangles) = (document.positions(), document.triangles());
    if old.is_empty() {
        return Edited::default();
    }
    let is_finite = |position: &Vector| position.iter().all(|value| value.is_finite());
    let lift = if random.random_bool(0.6) { 0.01 } else { 0.0 };
    let lifted = |at: Vector| if is_finite(&at) { [at[0], at[1], at[2] + lift * (at[0] % 3.0)] } else { at };
    let mut remap = Remap::unchanged(old.len(), triangles);
    let add = |remap: &mut Remap, vertices: [u32; 3]| {
        remap.blends.push(Blend { vertices, weights: [0.5, 0.25, 0.25] });
        remap.source_vertices.push(vertices[0]);
        remap.source_vertices.len() as u32 - 1
    };
    let last = old.len() as u32 - 1;
    let near = |k: u32| [k.min(last), (k + 1).min(last), (k + 2).min(last)];
    match (random.random_range(0..if triangles.is_empty() { 3 } else { 5 }), triangles.is_empty()) {
        (0, _) => {}
        (1, false) => {
            for _ in 0..random.random_range(1..4) {
                let source = random.random_range(0..triangles.len());
                let ([a, b, _], new) = (triangles[source], add(&mut remap, triangles[source]));
                remap.triangles.push([b, a, new]);
                remap.source_faces.push(source as u32);
                remap.added_triangles += 1;
            }
            remap.group = random.random_bool(0.3).then(|| "new\nfaces".into());
        }
        (3.., false) => remap = edited(document, random),
        (_, false) => {
            (remap.triangles, remap.source_faces) = (Vec::new(), Vec::new());
            for (&[a, b, c], source) in triangles.iter().zip(0..) {
                let new = random.random_bool(0.6).then(|| add(&mut remap, [a, b, c]));
                remap.triangles.extend(new.map_or(vec![[a, b, c]], |new| vec![[a, b, new], [b, c, new], [c, a, new]]));
                remap.source_faces.resize(remap.triangles.len(), source);
            }
        }
        (1, true) => {
            remap.source_vertices.retain(|&vertex| vertex == last || random.random_bool(0.8));
            remap.old_vertices = remap.source_vertices.len();
            (0..random.random_range(0..3)).for_each(|k| _ = add(&mut remap, near(k)));
        }
        (_, true) => {
            (remap.source_vertices, remap.old_vertices) = (Vec::new(), 0);
            (0..4).for_each(|k| _ = add(&mut remap, near(k)));
            (remap.triangles, remap.source_faces) = (vec![[0, 1, 2], [2, 1, 3]], vec![NONE; 2]);
        }
    }
    let positions: Vec<Vector> =
        remap.transfer_to_vertices(old.as_flattened(), 3).as_chunks().0.iter().copied().map(lifted).collect();
    let normals = (triangles.is_empty() && random.random_bool(0.3)).then(|| vec![[0.6, 0.0, 0.8]; positions.len()]);
    Edited { positions, remap: Some(remap), normals }
}

/// Drops faces, turns them over, gives them copies of their vertices, and cuts them down.
fn edited(document: &Document, random: &mut ChaCha8Rng) -> Remap {
    let (mut builder, last) = (RemapBuilder::new(&document.input()), document.triangles().len() as u32 - 1);
    for (triangle, &[a, b, c]) in (0..).zip(document.triangles()) {
        match random.random_range(u32::from(triangle == last) * 2..6) {
            0 | 1 => {}
            2 => builder.keep(triangle),
            3 => builder.relink(triangle, [a, b, c], true),
            4 => {
                let copy = builder.copy_vertex(b, [0.0; 3]);
                builder.relink(triangle, [a, copy, c], false);
            }
            _ => {
                let places =
                    [[0.5, 0.5, 0.0], [0.0, 0.5, 0.5], [0.25, 0.0, 0.75]].map(|weights| Place { triangle, weights });
                let vertices = places.map(|place| builder.add_vertex([0.0; 3], place));
                builder.replace(triangle, vertices, places);
            }
        }
    }
    builder.finish().1
}
