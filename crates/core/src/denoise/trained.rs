//! Finds a mesh's noise with the trained passes, at the quality that was asked for.

use super::finding::Finding;
use super::stripes::Stripes;
use super::{Quality, unstriping};
use crate::geometry::{Offset, Surface};
use crate::passes::{Dictionary, Run, TILE_VERTICES, in_tiles, later_shares, unsettled};
use crate::{Context, Error};

/// In degrees: a region has settled if no face is farther from a corner's normal.
const SETTLED_BEND: f32 = 5.0;
/// For the best quality: the sign of the coordinates, and whether the winding is turned.
const IMAGES: [(f32, bool); 4] = [(1.0, false), (-1.0, true), (1.0, true), (-1.0, false)];
/// Each image starts with this share of the earlier ones' move made.
const HEAD_START: f32 = 0.2;
/// The share of the progress that is kept for stripes, which few scans have.
const STRIPES_SHARE: f64 = 0.03;

/// Each vertex's move, and the mean size of the noise. `surface` is changed on the way, and put back unless this fails.
pub fn find(
    surface: &mut Surface,
    dictionary: &Dictionary,
    quality: Quality,
    context: &Context,
) -> Result<(Vec<Offset>, f64), Error> {
    let run = |surface: &Surface, context: &Context| {
        in_tiles(surface, TILE_VERTICES, context, |tile, context| at_once(tile, dictionary, quality, context))
    };
    let mut found = run(surface, &context.span(0.0, 1.0 - STRIPES_SHARE))?;
    let noise = found.iter().map(|found| f64::from(found.noise)).sum::<f64>() / found.len() as f64;
    if quality != Quality::Fast
        && let Some(stripes) = Stripes::find(surface, &found)
    {
        found = unstriping::unstripe(surface, &stripes, found, &context.span(1.0 - STRIPES_SHARE, 1.0), run)?;
    }
    Ok((Finding::moves(&found), noise))
}

fn at_once(
    surface: &Surface,
    dictionary: &Dictionary,
    quality: Quality,
    context: &Context,
) -> Result<Vec<Finding>, Error> {
    let (passes, early) = (&dictionary.passes, dictionary.stop(0));
    let last = match quality {
        Quality::Fast => early,
        Quality::Normal => dictionary.stop(1),
        Quality::Best => return mean_of_images(surface, dictionary, context),
    };
    let (mut run, share) = (Run::new(surface), early as f64 / last as f64);
    run.advance(passes, 0..early, |done| context.report(done * share))?;
    if early == last {
        return Ok(Finding::all(surface, &run.stage));
    }
    let rest = context.span(share, 1.0);
    finish(surface, run, |run| run.advance(passes, early..last, |done| rest.report(done)))
}

/// Runs `later` where the surface has not settled.
fn finish(
    surface: &Surface,
    mut run: Run,
    later: impl FnOnce(&mut Run) -> Result<(), Error>,
) -> Result<Vec<Finding>, Error> {
    let Some(tile) = unsettled(surface, &run.stage, SETTLED_BEND) else {
        later(&mut run)?;
        return Ok(Finding::all(surface, &run.stage));
    };
    let mut all = Finding::all(surface, &run.stage);
    // What a smooth surface has lost is all of its noise, which the early notes only guess at.
    let squares = surface.regions.means_around(|vertex| all[vertex].moved.norm_squared());
    for (found, &region) in all.iter_mut().zip(&surface.regions.of_vertex) {
        found.noise = found.trust * squares[region as usize].sqrt();
    }
    if !tile.own.is_empty() {
        let mut part = run.on_part(&tile.surface, &tile.members);
        later(&mut part)?;
        for ((vertex, share), late) in later_shares(&tile).zip(Finding::all(&tile.surface, &part.stage)) {
            all[vertex].blend(&late, share);
        }
    }
    Ok(all)
}

/// The passes err differently on a surface's mirror image, and on its inside.
fn mean_of_images(surface: &Surface, dictionary: &Dictionary, context: &Context) -> Result<Vec<Finding>, Error> {
    let mut mean = vec![Finding::default(); surface.points.len()];
    for (index, (sign, is_turned)) in IMAGES.into_iter().enumerate() {
        let head_start: Vec<Offset> = mean.iter().map(|mean| mean.moved * HEAD_START).collect();
        let mut image = Surface { points: surface.moved_points(&head_start), ..surface.clone() };
        image.points.iter_mut().for_each(|point| *point *= f64::from(sign));
        image.triangles.iter_mut().filter(|_| is_turned).for_each(|triangle| triangle.swap(1, 2));
        let report = |done: f64| context.report((index as f64 + done) / IMAGES.len() as f64);
        let stage = dictionary.run(&image, report)?;
        for ((mean, found), ahead) in mean.iter_mut().zip(Finding::all(&image, &stage)).zip(head_start) {
            let noise = if index == 0 { found.noise } else { mean.noise };
            mean.blend(&Finding { moved: ahead + found.moved * sign, noise, ..found }, 1.0 / (index + 1) as f32);
        }
    }
    Ok(mean)
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::geometry::terrain;
    use crate::passes::Purpose;

    #[test]
    fn tiles_leave_no_seam() {
        let mut rng = rand::rngs::ChaCha8Rng::seed_from_u64(0);
        let (positions, triangles) =
            terrain(140, |x, y| 3.0 * (x / 6.0).sin() * (y / 8.0).cos() + rng.random_range(-0.4..0.4));
        let surface = Surface::new(&positions, &triangles).unwrap();
        let (dictionary, context) = (Dictionary::chosen(None, Purpose::Meshes).unwrap(), Context::new(None).unwrap());
        let run = |tile: &Surface, context: &Context| at_once(tile, &dictionary, Quality::Normal, context);
        let [whole, tiled] = [usize::MAX, 5000].map(|size| in_tiles(&surface, size, &context, run).unwrap());
        let worst = whole.iter().zip(&tiled).map(|(a, b)| (a.moved - b.moved).norm()).fold(0.0, f32::max);
        assert_eq!(surface.tiles(5000).len(), 4);
        assert!(worst > 0.0 && worst < 0.03, "{worst}");
    }
}
