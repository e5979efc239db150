//! Plane outlines with corners, chamfers and fillets. All run anticlockwise, in units of edges.

use std::f64::consts::TAU;

use rand::RngExt;
use rand::rngs::ChaCha8Rng;

pub type Point = nalgebra::Vector2<f64>;

fn polar(radius: f64, turns: f64) -> Point {
    Point::new((TAU * turns).cos(), (TAU * turns).sin()) * radius
}

pub fn circle(radius: f64) -> Vec<Point> {
    let count = (TAU * radius).round().max(5.0);
    (0..count as usize).map(|i| polar(radius, i as f64 / count)).collect()
}

/// A polygon, star, gear or lobed curve, all of which is visible from the origin.
pub fn section(radius: f64, rng: &mut ChaCha8Rng) -> Vec<Point> {
    let sides: usize = rng.random_range(3..9);
    let inner = rng.random_range(0.5..0.85);
    let around = |count: usize, scale: &mut dyn FnMut(usize) -> f64| -> Vec<Point> {
        (0..count).map(|i| polar(radius * scale(i), i as f64 / count as f64)).collect()
    };
    let corners = match rng.random_range(0..9) {
        0 => return circle(radius),
        1 => {
            let count = circle(radius).len();
            return around(count, &mut |i| 1.0 + 0.4 * (1.0 - inner) * (TAU * (i * sides) as f64 / count as f64).sin());
        }
        2 => around(2 * sides, &mut |i| if i % 2 == 0 { 1.2 } else { inner }),
        3 => around(4 * sides, &mut |i| if i % 4 < 2 { 1.0 } else { inner }),
        4 => around(sides + 2, &mut |_| rng.random_range(0.6..1.2)),
        5 => around(sides + 8, &mut |_| 1.0),
        6 => around(4, &mut |_| 1.0),
        _ => around(sides, &mut |_| 1.0),
    };
    sample(&corners, rng)
}

/// The outline of a turned part, with x as the radius: steps and tapers outside, and inside a
/// bore, a thin wall or the axis.
pub fn turned(radius: f64, rng: &mut ChaCha8Rng) -> Vec<Point> {
    let mut corners = vec![Point::new(radius * rng.random_range(0.6..1.2), 0.0)];
    let thin = rng.random_bool(0.25);
    for _ in 0..rng.random_range(1..5) {
        let last = corners[corners.len() - 1];
        let top = last.y + radius * rng.random_range(0.25..0.9);
        let next = radius * rng.random_range(0.5..1.3);
        if thin || rng.random_bool(0.35) {
            corners.push(Point::new(last.x + (next - last.x).clamp(last.y - top, top - last.y), top));
        } else if corners.len() > 1 && (next - last.x).abs() > 0.7 {
            corners.extend([Point::new(next, last.y), Point::new(next, top)]);
        } else {
            corners.push(Point::new(last.x, top));
        }
    }
    if thin {
        let wall = Point::x() * rng.random_range(0.5..3.0_f64).min(0.4 * radius);
        corners.extend(corners.clone().iter().rev().map(|p| p - wall));
    } else {
        let bore = if rng.random() { 0.0 } else { radius * rng.random_range(0.15..0.4) };
        corners.extend([Point::new(bore, corners[corners.len() - 1].y), Point::new(bore, 0.0)]);
    }
    sample(&corners, rng)
}

/// Points along a closed polygon, about a unit apart, with some of its corners cut or rounded.
fn sample(corners: &[Point], rng: &mut ChaCha8Rng) -> Vec<Point> {
    let softened = if rng.random() { 0.0 } else { rng.random_range(0.3..1.0) };
    let mut knots = Vec::new();
    for (i, &corner) in corners.iter().enumerate() {
        let [back, ahead] = [corners.len() - 1, 1].map(|by| corners[(i + by) % corners.len()] - corner);
        let cut = rng.random_range(1.0..6.0_f64).min(0.4 * back.norm().min(ahead.norm()));
        // A corner at x = 0 may be on the axis of a turned part, and must stay there.
        if cut < 0.7 || corner.x == 0.0 || !rng.random_bool(softened) {
            knots.push(corner);
            continue;
        }
        let steps = if rng.random_bool(0.4) { 1 } else { (1.8 * cut).ceil() as usize };
        knots.extend((0..=steps).map(|step| {
            let t = step as f64 / steps as f64;
            corner + (back.normalize() * (1.0 - t).powi(2) + ahead.normalize() * t * t) * cut
        }));
    }
    let mut points = Vec::new();
    for (i, from) in knots.iter().enumerate() {
        let side = knots[(i + 1) % knots.len()] - from;
        let count = side.norm().round().max(1.0);
        points.extend((0..count as usize).map(|step| from + side * (step as f64 / count)));
    }
    points
}

#[cfg(test)]
mod tests {
    use super::super::test_rng;
    use super::*;

    #[test]
    fn sections_wind_once_around_the_origin() {
        for seed in 0..100 {
            let points = section(10.0, &mut test_rng(seed));
            let turns = points.iter().zip(points.iter().cycle().skip(1)).map(|(a, b)| a.perp(b).atan2(a.dot(b)).abs());
            assert!((turns.sum::<f64>() - TAU).abs() < 1e-9);
        }
    }
}
