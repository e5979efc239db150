//! Moves a cloud's points onto their surface with the trained passes.

use std::ops::Range;

use rayon::prelude::*;
use scanmend_geometry::{Context, Error, NONE, Offset, Point, Ring, Surface, bounds, kd_order};

use crate::dictionaries::DictionaryKind;
use crate::model::{Dictionary, gate};
use crate::stored::Stored;

/// Leaves of the k-d tree that are restored at once, which bounds memory: up to a million points.
const LEAVES_PER_TILE: usize = 4096;
const LEAST_LEAF: usize = 128;
/// A tile takes in the leaves within this many of their own diagonals, so that its edge does not show.
const HALO: f64 = 1.2;
/// Noise above this many local edge lengths is thicker than a patch can see through.
const THICK_NOISE: f64 = 1.0;
/// A thick cloud is dealt into so many sparser ones, whose patches are twice as wide.
const HANDS: usize = 4;
const LEAST_HAND: usize = 500;

/// In the input's order and units.
#[derive(Debug, Clone, Default)]
pub struct Restored {
    pub points: Vec<Point>,
    /// Of unit length and either sign.
    pub normals: Vec<Offset>,
    /// The local distance between points.
    pub spacing: Vec<f64>,
    /// The mean of the noise's local RMS size. If it is 0, nothing moved.
    pub noise: f64,
}

#[derive(Clone, Copy, Default)]
struct Sample {
    point: Point,
    normal: Offset,
    spacing: f64,
    noise: f64,
}

/// The points must be finite and distinct, and there must be at least two. `rings` may be empty.
pub fn restore(
    points: &[Point],
    rings: &[Ring],
    dictionary: Option<&Stored>,
    context: &Context,
) -> Result<Restored, Error> {
    let dictionary = Dictionary::chosen(dictionary, DictionaryKind::Clouds)?;
    let samples = context.install(|| at_its_own_scale(points, rings, &dictionary, context))?;
    Ok(Restored {
        points: samples.iter().map(|sample| sample.point).collect(),
        normals: samples.iter().map(|sample| sample.normal).collect(),
        spacing: samples.iter().map(|sample| sample.spacing).collect(),
        noise: samples.iter().map(|sample| sample.noise).sum::<f64>() / points.len() as f64,
    })
}

fn at_its_own_scale(
    points: &[Point],
    rings: &[Ring],
    dictionary: &Dictionary,
    context: &Context,
) -> Result<Vec<Sample>, Error> {
    let first = in_tiles(points, rings, dictionary, LEAVES_PER_TILE, &context.span(0.0, 0.9))?;
    let thickness = first.iter().map(|sample| sample.noise / sample.spacing).sum::<f64>() / points.len() as f64;
    if thickness < THICK_NOISE || points.len() < HANDS * LEAST_HAND {
        return Ok(first);
    }
    // A hash deals them, as every fourth sample of a scanner's grid would make stripes.
    let hand_of = |index: usize| (((index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) * HANDS as u64) >> 32;
    let mut dealt = first;
    for hand in 0..HANDS as u64 {
        let cards: Vec<usize> = (0..points.len()).filter(|&index| hand_of(index) == hand).collect();
        let sparse: Vec<Point> = cards.iter().map(|&index| points[index]).collect();
        let restored = at_its_own_scale(&sparse, &[], dictionary, &context.span(0.9, 0.95))?;
        cards.iter().zip(restored).for_each(|(&index, sample)| dealt[index] = sample);
    }
    let thinned: Vec<Point> = dealt.iter().map(|sample| sample.point).collect();
    let joined = in_tiles(&thinned, &[], dictionary, LEAVES_PER_TILE, &context.span(0.95, 1.0))?;
    Ok(joined.into_iter().zip(dealt).map(|(joined, dealt)| Sample { noise: dealt.noise, ..joined }).collect())
}

fn in_tiles(
    points: &[Point],
    rings: &[Ring],
    dictionary: &Dictionary,
    size: usize,
    context: &Context,
) -> Result<Vec<Sample>, Error> {
    if points.len() <= size * LEAST_LEAF {
        return whole(points, rings, dictionary, |done| context.report(done));
    }
    let (order, starts) = kd_order(points);
    let leaves = starts.len() - 1;
    let of = |leaves: Range<usize>| &order[starts[leaves.start] as usize..starts[leaves.end] as usize];
    let place = |&index: &u32| points[index as usize];
    let boxes: Vec<_> = (0..leaves).into_par_iter().map(|leaf| bounds(of(leaf..leaf + 1).iter().map(place))).collect();
    let tiles = leaves.div_ceil(size).next_power_of_two();
    let mut samples = vec![Sample::default(); points.len()];
    for tile in 0..tiles {
        let own = tile * leaves / tiles..(tile + 1) * leaves / tiles;
        let (low, high) = bounds(boxes[own.clone()].iter().flat_map(|&(low, high)| [low, high]));
        let is_near = |&leaf: &usize| {
            let (from, to) = boxes[leaf];
            !own.contains(&leaf) && (from - high).sup(&(low - to)).max() <= HALO * (to - from).norm()
        };
        let halo = (0..leaves).filter(is_near).flat_map(|leaf| of(leaf..leaf + 1));
        let members: Vec<u32> = of(own.clone()).iter().chain(halo).copied().collect();
        let mut in_piece = vec![NONE; points.len()];
        members.iter().zip(0..).for_each(|(&index, new)| in_piece[index as usize] = new);
        let renumbered = |ring: &Ring| ring.map(|other| *in_piece.get(other as usize).unwrap_or(&NONE));
        let known: Vec<Ring> =
            members.par_iter().filter_map(|&index| rings.get(index as usize).map(renumbered)).collect();
        let piece: Vec<Point> = members.iter().map(place).collect();
        let restored = whole(&piece, &known, dictionary, |done| context.report((tile as f64 + done) / tiles as f64))?;
        of(own).iter().zip(restored).for_each(|(&index, sample)| samples[index as usize] = sample);
    }
    Ok(samples)
}

fn whole(
    points: &[Point],
    rings: &[Ring],
    dictionary: &Dictionary,
    report: impl Fn(f64) -> Result<(), Error>,
) -> Result<Vec<Sample>, Error> {
    let surface = Surface::of_cloud(points, rings);
    let run = dictionary.run(&surface, report)?;
    let found = gate::of_cloud(&surface, &run.predictions());
    let sample = |(point, &index): (&Point, &u32)| {
        let index = index as usize;
        let found = found[index];
        Sample {
            point: if found.blend_weight > 0.0 { point + found.moved.cast() * surface.unit } else { *point },
            normal: run.normal(index),
            spacing: f64::from(surface.spacing[index]) * surface.unit,
            noise: f64::from(found.noise) * surface.unit,
        }
    };
    Ok(points.par_iter().zip(&surface.index_of_input).map(sample).collect())
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::ChaCha8Rng;
    use rand_distr::{Distribution, StandardNormal};

    use super::*;

    /// On the unit sphere, with noise in units of the spacing.
    fn ball(count: usize, noise: f64) -> (Vec<Point>, f64) {
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let mut draw = || Point::from_fn(|_, _| StandardNormal.sample(&mut rng));
        let noise = noise * (4.0 * std::f64::consts::PI / count as f64).sqrt();
        ((0..count).map(|_| draw().normalize() + draw() * noise).collect(), noise)
    }

    fn error(points: impl ExactSizeIterator<Item = Point>) -> f64 {
        let count = points.len() as f64;
        points.map(|point| (point.norm() - 1.0).abs()).sum::<f64>() / count
    }

    #[test]
    fn tiles_leave_no_seam() {
        let ((points, noise), context) = (ball(16_000, 0.5), Context::new(None).unwrap());
        let dictionary = Dictionary::chosen(None, DictionaryKind::Clouds).unwrap();
        let [one, many] = [1000, 16].map(|size| in_tiles(&points, &[], &dictionary, size, &context).unwrap());
        assert!(one.iter().zip(&many).all(|(a, b)| (a.point.norm() - b.point.norm()).abs() < 0.25 * noise));
        assert!(error(many.iter().map(|sample| sample.point)) < 0.2 * noise);
    }

    #[test]
    fn noise_far_wider_than_the_spacing_is_removed_and_measured() {
        let (points, noise) = ball(40_000, 4.0);
        let restored = restore(&points, &[], None, &Context::new(None).unwrap()).unwrap();
        assert!(error(restored.points.iter().copied()) < 0.2 * noise);
        // A patch is narrower than such noise is thick, so the estimate reads low: 0.72 of the truth.
        assert!((restored.noise / noise - 1.0).abs() < 0.35, "{} for {noise}", restored.noise);
    }
}
