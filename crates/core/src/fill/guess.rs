//! The starting guess for one hole: the first of several patches that neither folds nor cuts.

use std::cell::OnceCell;

use scanmend_geometry::{Context, Point, Triangle};

use super::fair::{fair, inflate};
use super::faults::{Obstacles, cuts, sharpest_bend};
use super::least_area::{MOST_CORNERS, span_in_space};
use super::mend::{mend, push_clear};
use super::projected::span_projected;
use super::remesh::Remesher;
use super::rim::Rim;
use super::web::Web;

/// Cosines of bends: the sharpest that needs no mending, that counts as a crease, and that a patch
/// may have if there is no better one.
const GENTLE: f64 = -0.7;
pub const SHARPEST_CREASE: f64 = -0.87;
const FOLDED: f64 = -0.985;
/// Up to so many edges, a hole may need no new point, and its bends alone choose the triangles.
const SMALL_RIM: usize = 10;
const UNTANGLING_ROUNDS: usize = 24;
/// Each fit changes the triangles' shapes, and so the weights of the next.
const FITS: usize = 3;

/// In the rim's numbering and units; its points come first.
pub struct Guess {
    pub points: Vec<Point>,
    pub triangles: Vec<Triangle>,
    pub sharpest_bend: f64,
}

#[derive(Clone, Copy)]
enum Shape {
    /// The surroundings' slope lasts for this share of the hole's radius.
    Plate(f64),
    /// The rim's own points alone.
    Bare,
    /// As high as this share of the radius.
    Dome(f64),
}

const FILM: Shape = Shape::Plate(0.0);
const FOR_HOLES: &[Shape] = &[Shape::Plate(100.0), Shape::Plate(0.15), FILM, Shape::Bare, Shape::Dome(0.3)];
/// An outer border has no slope worth continuing, and its patch must clear the back of the scan.
const FOR_BORDERS: &[Shape] = &[FILM, Shape::Dome(0.15), Shape::Dome(0.5), Shape::Dome(1.0)];

/// Fails with the reason, for a user.
pub fn guess(rim: &Rim, is_outer: bool, obstacles: Obstacles, context: &Context) -> Result<Guess, &'static str> {
    // The caller drops what a cancelled search gives.
    let obstacles: Obstacles = &|| Box::new(obstacles().take_while(|_| !context.is_cancelled()));
    let spans = [const { OnceCell::new() }; 3];
    let span = |attempt: usize| {
        let triangles = match (attempt, rim.beside.len()) {
            (0, edges) if edges <= SMALL_RIM || rim.is_crack() => Some(span_in_space(rim)),
            (0, ..=MOST_CORNERS) => span_projected(rim, 0),
            (1, ..=SMALL_RIM) | (2, ..=MOST_CORNERS) | (0, _) => span_projected(rim, UNTANGLING_ROUNDS),
            (1, _) => Some(span_in_space(rim)),
            _ => None,
        };
        Web::new(rim, triangles?)
    };
    let first = if rim.is_crack() { Some(&Shape::Bare) } else { (!is_outer && rim.is_flat_cut()).then_some(&FILM) };
    let mut best: Result<Guess, _> = Err("its rim is too tangled to span without a fold");
    for &shape in first.into_iter().chain(if is_outer { FOR_BORDERS } else { FOR_HOLES }) {
        for (attempt, cell) in spans.iter().enumerate().take_while(|_| !context.is_cancelled()) {
            let Some(start) = cell.get_or_init(|| span(attempt)).clone().and_then(|web| shaped(web, shape)) else {
                continue;
            };
            // Three edges have one natural answer, however it lies.
            let sharpest = if start.triangles.len() == 1 && !is_outer { f64::NEG_INFINITY } else { GENTLE };
            if let Some(sound) = Guess::of(&start, sharpest, obstacles) {
                return Ok(sound);
            }

            // The back of a scan lies behind it; a hole's patch may have to pass on either side.
            for side in [None, Some(-1.0), Some(1.0)].into_iter().take(if is_outer { 2 } else { 3 }) {
                if context.is_cancelled() {
                    break;
                }
                let mut web = start.clone();
                if side.is_some_and(|side| push_clear(&mut web, obstacles, side, context).is_none()) {
                    break;
                }
                mend(&mut web, obstacles, GENTLE, context);
                match Guess::of(&web, best.as_ref().map_or(FOLDED, |best| best.sharpest_bend), obstacles) {
                    Some(mended) if mended.sharpest_bend > SHARPEST_CREASE => return Ok(mended),
                    Some(mended) => best = Ok(mended),
                    None if sharpest_bend(rim, &web.points, &web.triangles) > FOLDED => {
                        best = best.or(Err("a patch would cut through the mesh"))
                    }
                    None => (),
                }
            }
        }
    }
    best
}

impl Guess {
    /// `None` if the patch cuts, or bends as sharply as the cosine `sharpest`.
    pub fn of(web: &Web, sharpest: f64, obstacles: Obstacles) -> Option<Self> {
        let Web { rim, points, triangles, .. } = web;
        let bend = sharpest_bend(rim, points, triangles);
        let is_sound = bend > sharpest && rim.reaches(points) && !cuts(points, triangles, obstacles());
        is_sound.then(|| Self { points: points.clone(), triangles: triangles.clone(), sharpest_bend: bend })
    }
}

fn shaped(mut web: Web, shape: Shape) -> Option<Web> {
    let rim = web.rim;
    let mut remesher = Remesher::new(&web);
    let radius = (rim.facing.norm() / std::f64::consts::PI).sqrt().max(1.0);
    match shape {
        Shape::Bare => web.edges().all(|[a, b]| web.wings([a, b]).is_none() || !rim.bars(a, b)).then_some(())?,
        Shape::Plate(_) if !remesher.is_needed(&web) => (),
        Shape::Plate(share) => {
            for _ in 0..FITS {
                remesher.run(&mut web);
                fair(&mut web, (share * radius).powi(2))?;
            }
        }
        Shape::Dome(share) => {
            web = shaped(web, FILM)?;
            inflate(&mut web, rim.facing.try_normalize(0.0)? * share * radius)?;
            remesher.run(&mut web);
        }
    }
    Some(web)
}
