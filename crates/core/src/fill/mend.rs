//! Works the folds and cuts out of a patch that is sound elsewhere.

use std::f64::consts::PI;

use parry3d_f64::bounding_volume::{Aabb, BoundingVolume};
use scanmend_geometry::intersections::{Face, box_around, cross, facing, tree_of};
use scanmend_geometry::{Context, Point, area_normal, sides};

use super::fair::displace;
use super::faults::{NO_AREA, Obstacles, find_cuts};
use super::remesh::Remesher;
use super::web::Web;

const ROUNDS: usize = 16;
/// More faults than these, and one for every other rim edge, are no local matter. Nor are they if
/// their number does not fall.
const FEW_FAULTS: usize = 30;
/// Directions tried for each point in each round.
const DIRECTIONS: usize = 12;
/// How far past a face that it cut a point is pushed, as a share of its edges' length.
const CLEARANCE: f64 = 0.5;
/// A patch that pushes have made so many times larger is ballooning through a tangle. A dome is twice its base.
const MOST_SWELLING: usize = 8;

/// Moves points and flips edges wherever the patch cuts or bends more sharply than the cosine `sharpest`.
pub fn mend(web: &mut Web, obstacles: Obstacles, sharpest: f64, context: &Context) {
    let mut faulty = faulty_faces(web, obstacles, sharpest);
    if faulty.is_empty() || faulty.len() > FEW_FAULTS + web.rim.count / 2 {
        return;
    }
    let troubles = tree_of(&faulty.iter().map(|&face| around(web, face, 3.0)).collect::<Vec<_>>());
    let walls: Vec<Face> =
        obstacles().filter(|&face| troubles.intersect_aabb(&box_around(face)).next().is_some()).collect();
    let wall_tree = tree_of(&walls.iter().map(|&face| box_around(face)).collect::<Vec<_>>());
    let mut most = faulty.len() + FEW_FAULTS;
    for round in 0..ROUNDS {
        let own_tree = tree_of(&(0..web.triangles.len() as u32).map(|face| around(web, face, 0.0)).collect::<Vec<_>>());
        for &face in faulty.iter().take_while(|_| !context.is_cancelled()) {
            let reach = around(web, face, 1.0);
            let walls = wall_tree.intersect_aabb(&reach).map(|wall| walls[wall as usize]);
            let walls = walls.map(|wall| (wall, box_around(wall))).collect();
            Scene { walls, own: own_tree.intersect_aabb(&reach).collect(), sharpest }.improve(web, face, round);
        }
        faulty = faulty_faces(web, &|| Box::new(walls.iter().copied()), sharpest);
        if faulty.is_empty() || faulty.len() > most {
            return;
        }
        most = (most * 2 / 3).max(FEW_FAULTS);
        // What is stuck gets more points to move.
        if round % 4 == 2 {
            let inner =
                |face: u32| sides(web.triangles[face as usize]).into_iter().filter(|&side| web.wings(side).is_some());
            let longest = |&face: &u32| inner(face).max_by(|&a, &b| web.length(a).total_cmp(&web.length(b)));
            for edge in faulty.iter().filter_map(longest).collect::<Vec<_>>() {
                web.wings(edge).into_iter().for_each(|wings| web.split(edge, wings));
            }
            faulty = faulty_faces(web, &|| Box::new(walls.iter().copied()), sharpest);
        }
    }
}

/// Bends the patch until it passes behind the faces that it cuts, or with a positive `side` before them.
/// `None` if there is nothing to push.
pub fn push_clear(web: &mut Web, obstacles: Obstacles, side: f64, context: &Context) -> Option<()> {
    let (mut remesher, most_points) = (Remesher::new(web), MOST_SWELLING * web.points.len());
    for round in (0..ROUNDS).take_while(|_| !context.is_cancelled()) {
        // No such patch is accepted, and each further round would take longer than the last.
        if web.points.len() > most_points || !web.rim.reaches(&web.points) {
            break;
        }
        let mut pushes = vec![Point::zeros(); web.points.len()];
        for (face, wall) in find_cuts(&web.points, &web.triangles, obstacles(), usize::MAX) {
            let triangle = web.triangles[face as usize];
            let Some(wall) = wall.filter(|_| triangle.iter().all(|&vertex| vertex as usize >= web.fixed())) else {
                continue;
            };
            let away = facing(wall) * side;
            for edge in sides(triangle) {
                let vertex = edge[0] as usize;
                let depth = CLEARANCE * web.length(edge) - (web.points[vertex] - wall[0]).dot(&away).min(0.0);
                if depth > pushes[vertex].norm() {
                    pushes[vertex] = away * depth;
                }
            }
        }
        if pushes.iter().all(|push| *push == Point::zeros()) {
            return (round > 0).then_some(());
        }
        displace(web, &pushes)?;
        remesher.run(web);
    }
    Some(())
}

/// The face's box, widened by `margin` times its diagonal.
fn around(web: &Web, face: u32, margin: f64) -> Aabb {
    let tight = box_around(web.corners(face));
    tight.loosened(margin * tight.extents().length())
}

/// The cosine of the bend at each side of a face.
fn bends(web: &Web, face: u32) -> [f64; 3] {
    let own = facing(web.corners(face));
    if own == Point::zeros() {
        return [NO_AREA; 3];
    }
    sides(web.triangles[face as usize]).map(|[a, b]| match web.face([b, a]) {
        Some(other) => own.dot(&facing(web.corners(other))),
        None => own.dot(&web.rim.beside[&[a, b]]),
    })
}

fn faulty_faces(web: &Web, obstacles: Obstacles, sharpest: f64) -> Vec<u32> {
    let folded = (0..web.triangles.len() as u32).filter(|&face| bends(web, face).iter().any(|&bend| bend <= sharpest));
    let cutting = find_cuts(&web.points, &web.triangles, obstacles(), usize::MAX).into_iter().map(|(face, _)| face);
    let mut faces: Vec<u32> = folded.chain(cutting).collect();
    faces.sort_unstable();
    faces.dedup();
    faces
}

/// What lies round one faulty face.
struct Scene {
    walls: Vec<(Face, Aabb)>,
    own: Vec<u32>,
    sharpest: f64,
}

impl Scene {
    /// Counts cuts, and adds for folds and slivers, but stops once it has reached `enough`.
    fn cost(&self, web: &Web, faces: &[u32], enough: f64) -> f64 {
        let mut cost = 0.0;
        for &face in faces {
            let at = web.corners(face);
            let squares: f64 = (0..3).map(|k| (at[k] - at[(k + 1) % 3]).norm_squared()).sum();
            cost += 40.0 * (0.04 - area_normal(at).norm() / squares).max(0.0);
            cost += bends(web, face).iter().map(|bend| 2.0 * (self.sharpest + 0.1 - bend).max(0.0)).sum::<f64>();
        }
        for &face in faces {
            if cost >= enough {
                break;
            }
            let at = web.corners(face);
            let tight = box_around(at);
            let own = self.own.iter().filter(|&&other| other != face).map(|&other| web.corners(other));
            let others = self.walls.iter().copied().chain(own.map(|other| (other, box_around(other))));
            cost +=
                3.0 * others.filter(|(other, around)| around.intersects(&tight) && cross(&at, other)).count() as f64;
        }
        cost
    }

    fn improve(&self, web: &mut Web, face: u32, round: usize) {
        if self.cost(web, &[face], f64::INFINITY) == 0.0 {
            return;
        }
        for [a, b] in sides(web.triangles[face as usize]) {
            let Some([left, right]) = web.wings([a, b]).filter(|&[left, right]| web.can_join(left, right)) else {
                continue;
            };
            let pair: Vec<u32> = [[a, b], [b, a]].into_iter().filter_map(|edge| web.face(edge)).collect();
            let before = self.cost(web, &pair, f64::INFINITY);
            web.flip([a, b], [left, right]);
            if self.cost(web, &pair, before) >= before {
                web.flip([left, right], [b, a]);
            }
        }
        for [vertex, next] in sides(web.triangles[face as usize]) {
            if vertex as usize >= web.fixed() {
                self.place(web, vertex, &web.ring(vertex, next), round);
            }
        }
    }

    /// Moves a point to the best of a few places nearby.
    fn place(&self, web: &mut Web, vertex: u32, ring: &[u32], round: usize) {
        let fan: Vec<u32> = ring.iter().filter_map(|&other| web.face([vertex, other])).collect();
        let start = web.points[vertex as usize];
        let middle = ring.iter().map(|&other| web.points[other as usize]).sum::<Point>() / ring.len() as f64;
        let length = ring.iter().map(|&other| web.length([vertex, other])).sum::<f64>() / ring.len() as f64;
        // Directions on a spiral, which turns from round to round.
        let scattered = (0..DIRECTIONS).map(|k| {
            let height = 1.0 - (2 * k + 1) as f64 / DIRECTIONS as f64;
            let (sine, cosine) = (PI * (3.0 - 5f64.sqrt()) * (k + round) as f64).sin_cos();
            let direction = Point::new(cosine, sine, 0.0) * (1.0 - height * height).sqrt() + Point::z() * height;
            [start, middle][(k + round / 3) % 2] + direction * length * [0.15, 0.35, 0.7][(k + round) % 3]
        });
        let towards_ring = ring.iter().map(|&other| start.lerp(&web.points[other as usize], 0.5));
        let places: Vec<Point> =
            [start.lerp(&middle, 0.5), middle].into_iter().chain(scattered).chain(towards_ring).collect();
        let mut best = (self.cost(web, &fan, f64::INFINITY), start);
        for place in places {
            web.points[vertex as usize] = place;
            let cost = self.cost(web, &fan, best.0);
            if cost < best.0 {
                best = (cost, place);
            }
        }
        web.points[vertex as usize] = best.1;
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::fill::least_area::span_in_space;
    use crate::fill::openings::find_openings;
    use crate::fill::rim::Rim;
    use crate::fill::sheets::Sheets;
    use scanmend_geometry::Input;

    #[test]
    fn a_patch_that_no_push_can_free_is_given_up_before_it_balloons() {
        const EDGES: u32 = 24;
        let on_ring = |vertex: u32| {
            let ((sine, cosine), radius) =
                ((2.0 * PI * f64::from(vertex) / f64::from(EDGES)).sin_cos(), f64::from(4 + vertex / EDGES));
            [radius * cosine, radius * sine, 0.0]
        };
        let positions: Vec<_> = (0..2 * EDGES).map(on_ring).collect();
        let quad = |(a, b)| [[a, a + EDGES, b + EDGES], [a, b + EDGES, b]];
        let triangles: Vec<_> = (0..EDGES).map(|a| (a, (a + 1) % EDGES)).flat_map(quad).collect();
        let mut sheets = Sheets::new(&Input { positions: &positions, triangles: &triangles, ..Input::default() });
        let hole = find_openings(&mut sheets).0.into_iter().find(|opening| !opening.is_outer).unwrap();
        let rim = Rim::new(&sheets, &hole);
        let mut web = Web::new(&rim, span_in_space(&rim)).unwrap();
        Remesher::new(&web).run(&mut web);

        // Behind each of these sloping sheets lies another.
        let sheet = |level: i32| {
            [[-1e3, -1e3], [1e3, -1e3], [0.0, 1e3]].map(|[x, y]| Point::new(x, y, 0.3 * x + 0.7 * f64::from(level)))
        };
        let rounds = Cell::new(0);
        let obstacles = || {
            rounds.set(rounds.get() + 1);
            Box::new((-60..60).map(sheet)) as _
        };
        push_clear(&mut web, &obstacles, 1.0, &Context::new(Some(1)).unwrap()).unwrap();
        assert!((2..ROUNDS).contains(&rounds.get()), "{rounds:?}");
    }
}
