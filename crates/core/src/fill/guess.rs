//! The starting guess for one hole: the first of several patches that neither folds nor cuts.

use std::cell::OnceCell;

use super::fair::{fair, inflate};
use super::faults::{cuts, sharpest_bend};
use super::least_area::{MOST_CORNERS, span_in_space};
use super::projected::span_projected;
use super::remesh::Remesher;
use super::rim::Rim;
use super::web::Web;
use crate::Context;
use crate::geometry::{Point, Triangle};

/// Cosines of bends. A patch with none sharper than the first is taken at once, and one with a
/// bend sharper than the second never.
const GENTLE: f64 = -0.7;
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
const FOR_HOLES: &[Shape] = &[
    Shape::Plate(100.0),
    Shape::Plate(0.15),
    FILM,
    Shape::Dome(0.15),
    Shape::Dome(-0.15),
    Shape::Dome(0.5),
    Shape::Bare,
];
/// An outer border has no slope worth continuing, and its patch must clear the back of the scan.
const FOR_BORDERS: &[Shape] = &[FILM, Shape::Dome(0.15), Shape::Dome(0.5), Shape::Dome(1.0), Shape::Dome(-0.5)];

/// Fails with the reason, for a user.
pub fn guess<Faces: Iterator<Item = [Point; 3]>>(
    rim: &Rim,
    is_outer: bool,
    obstacles: impl Fn() -> Faces,
    context: &Context,
) -> Result<Guess, &'static str> {
    let spans = [const { OnceCell::new() }; 3];
    let span = |attempt: usize| {
        let triangles = match (attempt, rim.beside.len()) {
            (0, ..=SMALL_RIM) => Some(span_in_space(rim)),
            (0, ..=MOST_CORNERS) => span_projected(rim, 0),
            (1, ..=SMALL_RIM) | (2, ..=MOST_CORNERS) | (0, _) => span_projected(rim, UNTANGLING_ROUNDS),
            (1, _) => Some(span_in_space(rim)),
            _ => None,
        };
        Web::new(rim, triangles?)
    };
    let first = (!is_outer && rim.is_flat_cut()).then_some(&FILM);
    let mut best: Result<Guess, _> = Err("its rim is too tangled to span without a fold");
    for &shape in first.into_iter().chain(if is_outer { FOR_BORDERS } else { FOR_HOLES }) {
        for (attempt, cell) in spans.iter().enumerate().take_while(|_| !context.is_cancelled()) {
            let Some(Web { points, triangles, .. }) =
                cell.get_or_init(|| span(attempt)).clone().and_then(|web| shaped(web, shape))
            else {
                continue;
            };
            let bend = sharpest_bend(rim, &points, &triangles);
            if bend <= best.as_ref().map_or(FOLDED, |best| best.sharpest_bend) {
                continue;
            }
            if cuts(&points, &triangles, obstacles()) {
                best = best.or(Err("a patch would cut through the mesh"));
                continue;
            }
            best = Ok(Guess { points, triangles, sharpest_bend: bend });
            if bend > GENTLE {
                return best;
            }
        }
    }
    best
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
