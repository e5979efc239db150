//! The initial fill of one hole: the first of several caps that neither folds nor intersects.
//!
//! Each is triangulated, refined and faired, as in Liepa (2003).

use std::cell::OnceCell;

use scanmend_geometry::Context;
use scanmend_geometry::folds::FOLDED;

use super::base::{extruded, press};
use super::boundary::Boundary;
use super::cap_mesh::CapMesh;
use super::closure::{Closure, Plane};
use super::collisions::{push_clear, resolve};
use super::least_area::{MOST_CORNERS, triangulate_in_space};
use super::projected::{UNTANGLING_ROUNDS, triangulate_shadow};
use super::soundness::{Obstacles, SoundCap};

/// Cosines of bends: the sharpest that is left as it is, and that a cap may have if there is no better one.
const GENTLE: f64 = -0.7;
const DOUBLED_BACK: f64 = -0.985;
/// Up to so many edges, a hole may need no new vertex, and its bends alone choose the triangles.
const SMALL_BOUNDARY: usize = 10;
/// Each fit changes the triangles' shapes, and so the weights of the next.
const FITS: usize = 3;

#[derive(Clone, Copy)]
enum Shape {
    /// The surroundings' slope lasts for this share of the hole's radius.
    ThinPlate(f64),
    /// The boundary's own vertices alone.
    Unrefined,
    /// A membrane pressed onto a plane, with sides of this slope.
    Pressed(Plane, f64),
    Extruded(Plane),
}

const MEMBRANE: Shape = Shape::ThinPlate(0.0);

/// The shapes to try, each with whether it is [final](SoundCap::is_final).
fn shapes(boundary: &Boundary, closure: &Closure) -> Vec<(Shape, bool)> {
    let mut shapes = Vec::from_iter(boundary.is_crack().then_some((Shape::Unrefined, true)));
    shapes.extend(closure.flat.iter().flat_map(|&plane| [(Shape::Pressed(plane, 2.0), true), (MEMBRANE, true)]));
    if let Some(&best) = closure.bases.first() {
        // An outer border has no slope worth continuing, and its cap must clear the back of the scan.
        shapes.extend(closure.bases.iter().map(|&plane| (Shape::Extruded(plane), true)));
        shapes.extend([Shape::Pressed(best, 1.5), MEMBRANE].map(|shape| (shape, true)));
    } else {
        shapes.extend(
            [Shape::ThinPlate(100.0), Shape::ThinPlate(0.15), MEMBRANE, Shape::Unrefined].map(|shape| (shape, false)),
        );
        let beyond = |down| {
            Plane::under(down, boundary.points[..boundary.count].iter().copied()).lowered(0.3 * boundary.radius())
        };
        shapes.extend(boundary.facing.try_normalize(0.0).map(|down| (Shape::Pressed(beyond(down), 1.0), false)));
    }
    shapes
}

/// The likeliest to be sound is attempt 0.
fn triangulation(boundary: &Boundary, attempt: usize) -> Option<CapMesh<'_>> {
    let of_shadow = |rounds| {
        Some(triangulate_shadow(&boundary.points[..boundary.count], &boundary.loops, &boundary.facing, rounds)?.1)
    };
    let triangles = match (attempt, boundary.beside.len()) {
        (0, edges) if edges <= SMALL_BOUNDARY || boundary.is_crack() => triangulate_in_space(boundary),
        (0, ..=MOST_CORNERS) => of_shadow(0)?,
        (1, ..=SMALL_BOUNDARY) | (2, ..=MOST_CORNERS) | (0, _) => of_shadow(UNTANGLING_ROUNDS)?,
        (1, _) => triangulate_in_space(boundary),
        _ => return None,
    };
    CapMesh::new(boundary, triangles, &[])
}

fn shaped(mut cap: CapMesh, shape: Shape) -> Option<CapMesh> {
    match shape {
        Shape::Unrefined => (!cap.has_barred_edge()).then_some(())?,
        Shape::ThinPlate(_) if !cap.needs_remeshing() => (),
        Shape::ThinPlate(share) => {
            for _ in 0..FITS {
                cap.remesh();
                cap.fair((share * cap.boundary.radius()).powi(2))?;
            }
        }
        Shape::Pressed(plane, slope) => {
            cap = shaped(cap, MEMBRANE)?;
            press(&mut cap, plane, slope);
        }
        Shape::Extruded(_) => return None,
    }
    Some(cap)
}

/// Fails with the reason, for a user.
pub fn initial_cap(
    boundary: &Boundary,
    closure: &Closure,
    obstacles: Obstacles,
    context: &Context,
) -> Result<SoundCap, &'static str> {
    // The caller drops what a cancelled search gives.
    let obstacles: Obstacles = &|within| Box::new(obstacles(within).take_while(|_| !context.is_cancelled()));
    let (triangulations, is_outer) = ([const { OnceCell::new() }; 3], !closure.bases.is_empty());
    let (is_long, has_islands) = (boundary.beside.len() > MOST_CORNERS, boundary.loops.len() > 1);
    let with_attempts = |(shape, is_final)| (0..triangulations.len()).map(move |attempt| (shape, is_final, attempt));
    let mut tries: Vec<_> = shapes(boundary, closure).into_iter().flat_map(with_attempts).collect();
    // The back of a scan lies behind it; a hole's cap may have to pass on either side. Islands that a long
    // cap could reach only by such a detour are none.
    let sides = &[None, Some(-1.0), Some(1.0)][..if is_long && has_islands { 1 } else { 3 - usize::from(is_outer) }];
    if is_long {
        tries.retain(|&(shape, _, _)| boundary.is_crack() || !matches!(shape, Shape::Unrefined));
    }
    let mut tries: Vec<_> = tries.into_iter().map(|tried| (tried, sides)).collect();
    if is_long && is_outer {
        // Each try is slow, and a base without the shadow seldom does better.
        tries.sort_by_key(|&((_, _, attempt), _)| attempt);
    } else if is_long {
        // Pushing is slower still, so it waits until no cap fits without.
        let with_sides = |sides| tries.iter().map(move |&(tried, _)| (tried, sides));
        tries = with_sides(&sides[..1]).chain(with_sides(&sides[1..]).filter(|_| sides.len() > 1)).collect();
    }
    let mut best: Result<SoundCap, _> = Err("its rim is too tangled to span without a fold");
    for ((shape, is_final, attempt), sides) in tries.into_iter().take_while(|_| !context.is_cancelled()) {
        let sound = |cap: &CapMesh, sharpest| Some(SoundCap { is_final, ..SoundCap::of(cap, sharpest, obstacles)? });
        let triangulated = || triangulations[attempt].get_or_init(|| triangulation(boundary, attempt)).clone();
        let start = match shape {
            Shape::Extruded(plane) if attempt == 0 => extruded(boundary, plane),
            Shape::Extruded(_) => None,
            _ => triangulated().and_then(|cap| shaped(cap, shape)),
        };
        let Some(start) = start.filter(|cap| !cap.has_ballooned()) else { continue };
        // Three edges have one natural answer, however it lies.
        let sharpest = if start.sized.mesh.face_count() == 1 && !is_outer { f64::NEG_INFINITY } else { GENTLE };
        if let Some(sound) = sound(&start, sharpest) {
            return Ok(sound);
        }
        let is_last_resort = is_long && attempt > 0 && triangulations[0].get().is_some_and(Option::is_some);
        for side in sides.iter().take_while(|side| !context.is_cancelled() && (side.is_none() || !is_last_resort)) {
            let mut cap = start.clone();
            if side.is_some_and(|side| push_clear(&mut cap, obstacles, side, context).is_none()) {
                break;
            }
            resolve(&mut cap, obstacles, GENTLE, context);
            match sound(&cap, best.as_ref().map_or(DOUBLED_BACK, |best| best.sharpest_bend)) {
                // A flat base, or an end to a slow search, is worth a sharper bend.
                Some(found) if found.sharpest_bend > FOLDED || is_outer || is_long => return Ok(found),
                Some(found) => best = Ok(found),
                None if cap.sharpest_bend() > DOUBLED_BACK => best = best.or(Err("a patch would cut through the mesh")),
                None => (),
            }
        }
    }
    best
}
