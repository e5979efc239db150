//! Divides a quad into a grid of quads.

use scanmend_geometry::{Input, Point};

/// Two consecutive triangles that were cut from one quad.
#[derive(Debug, Clone, Copy)]
pub struct Quad {
    /// Its four sides in turn, as numbered three to a triangle. Its diagonal joins the starts of sides 0 and 2.
    pub sides: [usize; 4],
}

impl Quad {
    /// The one that `face` is a half of.
    pub fn of(input: &Input, face: usize) -> Option<Self> {
        let polygons = input.polygons?;
        let is_own = |other: usize| polygons.get(other) == Some(&polygons[face]);
        let first = face - usize::from(is_own(face.wrapping_sub(1)));
        (is_own(first + 1) && !is_own(first + 2) && !is_own(first.wrapping_sub(1))).then_some(())?;
        let [one, other] = [input.triangles[first], input.triangles[first + 1]];
        let mut pairs = (0..3).flat_map(|k| (0..3).map(move |j| (k, j)));
        let (k, j) = pairs.find(|&(k, j)| one[k] == other[(j + 1) % 3] && one[(k + 1) % 3] == other[j])?;
        Some(Self { sides: [(k + 1) % 3, (k + 2) % 3, 3 + (j + 1) % 3, 3 + (j + 2) % 3].map(|side| 3 * first + side) })
    }

    /// The first of its triangles.
    pub fn first(&self) -> usize {
        self.sides[0] / 3
    }

    /// Finds the place at shares `u` along side 0 and `v` along side 1: a triangle and barycentric coordinates.
    ///
    /// The grid is bilinear in the quad as it lies unfolded, so its lines are straight and textures stay where they are.
    pub fn places(&self, input: &Input) -> impl Fn(f64, f64) -> (usize, [f64; 3]) + use<> {
        let sides = self.sides;
        let [a, b, c, d] =
            sides.map(|side| Point::from(input.positions[input.triangles.as_flattened()[side] as usize]));
        let [(along_b, height_b), (along_d, height_d)] =
            [b, d].map(|tip| ((tip - a).dot(&(c - a)) / (c - a).norm_squared(), (tip - a).cross(&(c - a)).norm()));
        // The diagonals cross at the share `s` from a to c, and `t` from b to d. In a concave quad they do not.
        let t = height_b / (height_b + height_d);
        let s = along_b + t * (along_d - along_b);
        let [s, t] = if [s, t].iter().all(|share| (0.02..0.98).contains(share)) { [s, t] } else { [0.5; 2] };
        move |u, v| {
            let [of_a, of_b, of_c, of_d] = [(1.0 - u) * (1.0 - v), u * (1.0 - v), u * v, (1.0 - u) * v];
            let crossing = (of_b / (1.0 - t)).min(of_d / t);
            let [of_a, of_c] = [of_a + crossing * (1.0 - s), of_c + crossing * s];
            let (side, mut weights) = match of_d / t <= crossing {
                true => (sides[0], [of_a, (1.0 - of_a - of_c).max(0.0), of_c]),
                false => (sides[2], [of_c, (1.0 - of_a - of_c).max(0.0), of_a]),
            };
            weights.rotate_right(side % 3);
            (side / 3, weights)
        }
    }
}
