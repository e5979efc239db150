//! Raises plateaus with upright or sloping walls and sharp edges, as lettering and ornament have.

use std::collections::HashMap;

use rand::RngExt;
use rand::rngs::ChaCha8Rng;

use super::field::{Field, log_uniform};
use super::shape::unit;
use super::{Shape, Vector};

/// Lengths are chosen for a scan with unit edges.
pub fn stamp(shape: &Shape, rng: &mut ChaCha8Rng) -> Shape {
    let width = log_uniform(4.0, 16.0, rng);
    let (field, kind) = (Field::new(2.5 * width, rng), rng.random_range(0..4));
    let outline = |&place: &Vector| match kind {
        0 => field.at(place),
        1 => field.at(0.7 * place).abs() - 0.55,
        _ => {
            let (first, second) = field.cell_distances(place);
            second * second - first * first - 0.27
        }
    };
    let sign = if rng.random() { 1.0 } else { -1.0 };
    let levels: Vec<f64> = shape.positions.iter().map(|place| sign * outline(place)).collect();
    let height = log_uniform(0.8, 5.0, rng).min(0.6 * width);
    if rng.random_bool(0.6) {
        return raised(shape, &levels, height);
    }
    // The levels change by about one over a width.
    let (run, mut sloped) = ((height * rng.random_range(0.6..2.0)).max(1.5) / width, shape.clone());
    let lifted = sloped.positions.iter_mut().zip(shape.smooth_normals()).zip(levels);
    lifted.for_each(|((place, normal), level)| *place += normal * height * (0.5 + level / run).clamp(0.0, 1.0));
    sloped
}

/// Cuts the faces where `levels` change sign, and lifts the positive side by `height`.
fn raised(shape: &Shape, levels: &[f64], height: f64) -> Shape {
    let (normals, mut out) =
        (shape.smooth_normals(), Shape { positions: shape.positions.clone(), triangles: Vec::new() });
    let is_high = |vertex: u32| levels[vertex as usize] > 0.0;
    (0..levels.len()).filter(|&v| is_high(v as u32)).for_each(|v| out.positions[v] += unit(normals[v]) * height);
    let mut feet = HashMap::new();
    for &face in &shape.triangles {
        let Some(alone) = (0..3).find(|&k| {
            is_high(face[k]) != is_high(face[(k + 1) % 3]) && is_high(face[k]) != is_high(face[(k + 2) % 3])
        }) else {
            out.triangles.push(face);
            continue;
        };
        let [a, b, c] = [0, 1, 2].map(|k| face[(alone + k) % 3]);
        // The wall's foot on an edge from `a`. Its top is the next vertex.
        let [ab, ac] = [b, c].map(|other| {
            *feet.entry((a.min(other), a.max(other))).or_insert_with(|| {
                let (from, to) = (a as usize, other as usize);
                let share = (levels[from] / (levels[from] - levels[to])).clamp(0.01, 0.99);
                let foot = shape.positions[from].lerp(&shape.positions[to], share);
                out.positions.extend([foot, foot + unit(normals[from].lerp(&normals[to], share)) * height]);
                out.positions.len() as u32 - 2
            })
        });
        let (own, other) = (u32::from(is_high(a)), u32::from(!is_high(a)));
        let ([p, q], [r, s]) = ([ab + own, ac + own], [ab + other, ac + other]);
        out.triangles.extend([[a, p, q], [p, r, s], [p, s, q], [r, b, c], [r, c, s]]);
    }
    out
}

#[cfg(test)]
mod tests {
    use super::super::polyhedra::sphere;
    use super::*;

    #[test]
    fn a_ball_with_one_half_raised_is_closed_and_has_both_halves_volumes() {
        let ball = sphere(4);
        let levels: Vec<f64> = ball.positions.iter().map(|p| p.z + 0.3 * p.x + 1e-3).collect();
        let expected = ball.closed_volume() * (1.0 + 1.2_f64.powi(3)) / 2.0;
        assert!((raised(&ball, &levels, 0.2).closed_volume() / expected - 1.0).abs() < 0.005);
    }
}
