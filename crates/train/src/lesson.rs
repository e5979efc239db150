//! A noisy surface with its truth, and the loss that measures a result against it.

use scanmend_core::Error;
use scanmend_core::geometry::{NONE, Offset, Point, Pose, Surface, corners, normal_softness};
use scanmend_core::passes::{Note, Stage};
use scanmend_core::patch::Neighbourhoods;

use crate::backward::{PoseGradient, through_normalising};

/// Errors below these (radians; mean edges) are not worth more effort. The loss is the logarithm
/// of each error, so light noise counts as much as heavy.
const ANGLE_FLOOR: f32 = 0.015;
const DISTANCE_FLOOR: f32 = 0.01;
/// Rounds off the absolute value's kink.
const KINK: f32 = 0.004;
/// Sliding along the surface costs no accuracy, but it does smear textures.
const SLIDE_WEIGHT: f32 = 0.08;
/// The verdict already keeps clean meshes still, so their geometry need not weigh much.
const CLEAN_WEIGHT: f32 = 0.25;
const VERDICT_WEIGHT: f32 = 0.15;
/// Clean examples are rare, and harming a good mesh is worse than missing faint noise.
const CLEAN_VERDICT_WEIGHT: f32 = 3.0 * VERDICT_WEIGHT;
const LEVEL_WEIGHT: f32 = 0.15;

pub struct Lesson {
    pub surface: Surface,
    pub neighbourhoods: Neighbourhoods,
    pub noisy: bool,
    /// From each vertex to its true place.
    true_moves: Vec<Offset>,
    /// Each face's true normal, and its weight; the weights sum to 1.
    true_normals: Vec<(Offset, f32)>,
    /// The noise round each vertex, in [`Note::LEVEL_UNIT`]s.
    true_levels: Vec<f32>,
}

/// How far a pose is from the truth.
#[derive(Debug, Clone, Copy, Default)]
pub struct Errors {
    /// Mean face-normal error, in radians.
    pub angle: f32,
    /// Mean distance from the true faces' planes, in mean edge lengths.
    pub distance: f32,
    pub loss: f32,
}

impl Lesson {
    pub fn new(noisy: &[Point], clean: &[Point], triangles: &[[u32; 3]]) -> Result<Self, Error> {
        let positions: Vec<[f64; 3]> = noisy.iter().map(|&point| point.into()).collect();
        let surface = Surface::new(&positions, triangles)?;
        let mut true_moves = vec![Offset::zeros(); surface.points.len()];
        for (input, &vertex) in surface.index_of_input.iter().enumerate().filter(|(_, vertex)| **vertex != NONE) {
            true_moves[vertex as usize] = ((clean[input] - noisy[input]) / surface.unit).cast();
        }
        // A sliver's normal is too easily upset to learn from.
        let weigh = |(normal, triangle): (&Offset, &[u32; 3])| {
            let weight = (normal.norm() / (0.2 * surface.spacing[triangle[0] as usize].powi(2))).min(1.0);
            (normal.try_normalize(0.0).unwrap_or_default(), weight)
        };
        let truth = Pose::new(&surface, &true_moves);
        let mut true_normals: Vec<_> = truth.area_normals.iter().zip(&surface.triangles).map(weigh).collect();
        let total = true_normals.iter().map(|(_, weight)| weight).sum::<f32>().max(1.0);
        true_normals.iter_mut().for_each(|(_, weight)| *weight /= total);

        let squares = true_moves.iter().map(Offset::norm_squared).collect();
        let squares = (0..8).fold(squares, |squares: Vec<f32>, _| surface.ring_mean(&squares));
        let true_levels = squares
            .iter()
            .zip(&surface.spacing)
            .map(|(square, spacing)| square.sqrt() / spacing / Note::LEVEL_UNIT)
            .collect();
        let neighbourhoods = Neighbourhoods::new(&surface, &Pose::at_rest(&surface));
        Ok(Self { surface, neighbourhoods, noisy: noisy != clean, true_moves, true_normals, true_levels })
    }

    /// Measures `pose`, and adds `weight` times the loss's gradient to `gradient`.
    pub fn shape_loss(&self, pose: &Pose, weight: f32, gradient: &mut PoseGradient) -> Errors {
        let surface = &self.surface;
        let misses: Vec<Offset> =
            pose.nodes.iter().zip(&self.true_moves).map(|(node, goal)| node.moved - goal).collect();
        let mut by_normal = vec![Offset::zeros(); surface.triangles.len()];
        let mut by_move = vec![Offset::zeros(); misses.len()];
        let (mut angle, mut distance, mut slide) = (0.0, 0.0, 0.0);
        for (face, (triangle, &(truth, share))) in surface.triangles.iter().zip(&self.true_normals).enumerate() {
            // Far less softness than patches use, or shortened normals would count as errors.
            let softness = 0.02 * normal_softness(surface.spacing[triangle[0] as usize]);
            let area_normal = pose.area_normals[face];
            let gap = area_normal / (area_normal.norm_squared() + softness).sqrt() - truth;
            let size = (gap.norm_squared() + KINK * KINK).sqrt();
            angle += share * size;
            by_normal[face] = through_normalising(area_normal, softness, gap * (share / size));
            for (&vertex, miss) in triangle.iter().zip(corners(&misses, triangle)) {
                let height = miss.dot(&truth);
                let size = (height * height + KINK * KINK).sqrt();
                distance += share / 3.0 * size;
                by_move[vertex as usize] += truth * (share / 3.0 * height / size);
            }
        }
        for (miss, by_move) in misses.iter().zip(&mut by_move) {
            let (size, share) = ((miss.norm_squared() + KINK * KINK).sqrt(), SLIDE_WEIGHT / misses.len() as f32);
            slide += share * size;
            *by_move += miss * (share / size);
        }
        let weight = if self.noisy { weight } else { weight * CLEAN_WEIGHT };
        let (angle_term, distance_term) = (angle + ANGLE_FLOOR, distance + slide + DISTANCE_FLOOR);
        gradient.area_normals.iter_mut().zip(by_normal).for_each(|(sum, term)| *sum += term * (weight / angle_term));
        gradient.moved.iter_mut().zip(by_move).for_each(|(sum, term)| *sum += term * (weight / distance_term));
        Errors {
            angle,
            distance,
            loss: weight * ((angle_term / ANGLE_FLOOR).ln() + (distance_term / DISTANCE_FLOOR).ln()),
        }
    }

    /// The loss of the last notes' verdict on the noise, and its gradient.
    pub fn verdict_loss(&self, stage: &Stage) -> (f32, Vec<Note>) {
        let (share, mut loss) = ((stage.notes.len() as f32).recip(), 0.0);
        let mut gradient = vec![Note::default(); stage.notes.len()];
        for ((note, level), gradient) in stage.notes.iter().zip(&self.true_levels).zip(&mut gradient) {
            let scalars = note.unpack().scalars;
            let (sign, weight) = if self.noisy { (1.0, VERDICT_WEIGHT) } else { (-1.0, CLEAN_VERDICT_WEIGHT) };
            let wrong_odds = (-sign * scalars[Note::NOISY_ODDS]).exp();
            let miss = scalars[Note::NOISE_LEVEL] - level;
            let size = (miss * miss + 0.01).sqrt();
            loss += share * (weight * wrong_odds.ln_1p() + LEVEL_WEIGHT * size);
            gradient.scalars[Note::NOISY_ODDS] = -share * weight * sign * wrong_odds / (1.0 + wrong_odds);
            gradient.scalars[Note::NOISE_LEVEL] = share * LEVEL_WEIGHT * miss / size;
        }
        (loss, gradient)
    }
}
