//! Finds a mesh's noise with the trained passes, at the quality that was asked for.

use scanmend_geometry::{Context, Error, Offset, Surface, rank};

use super::Quality;
use crate::dictionaries::DictionaryKind;
use crate::memory::costs::TILE_VERTICES;
use crate::model::gate::{self, Prediction};
use crate::model::{Cues, Model, NoiseEstimate, Run, in_tiles};
use crate::stored::Stored;

/// For the best quality: the sign of the coordinates, and whether the winding is turned.
const IMAGES: [(f32, bool); 4] = [(1.0, false), (-1.0, true), (1.0, true), (-1.0, false)];
/// Each image starts with this share of the earlier ones' move made.
const HEAD_START: f32 = 0.2;
/// A dictionary without levels takes a finished scan's grain for noise, by about these log odds.
const GRAIN_ODDS: f32 = 2.3;

pub struct Trained {
    pub dictionary: Model,
    quality: Quality,
}

impl Trained {
    /// With the user's dictionary, or else the built-in one for that quality.
    pub fn new(given: Option<&Stored>, quality: Quality) -> Result<Self, Error> {
        let kind = match quality {
            Quality::Fast => DictionaryKind::Fast,
            Quality::Normal => DictionaryKind::Meshes,
            Quality::Best => DictionaryKind::Best,
        };
        Ok(Self { dictionary: Model::chosen(given, kind)?, quality })
    }

    pub fn find(&self, surface: &Surface, cues: &Cues, context: &Context) -> Result<Vec<NoiseEstimate>, Error> {
        let hints = cues.hints;
        let predictions = if self.dictionary.has_levels() {
            self.read(surface, cues, TILE_VERTICES, context)?
        } else {
            // Such a dictionary has not learned to tell a model from a scan, so a built-in one does.
            let judge = Self::new(None, Quality::Fast)?.read(surface, cues, TILE_VERTICES, &context.span(0.0, 0.2))?;
            let own = self.read(surface, cues, TILE_VERTICES, &context.span(0.2, 1.0))?;
            let joined = |(own, judge): (Prediction, Prediction)| {
                let noisy_odds = judge.noisy_odds.max(own.noisy_odds - GRAIN_ODDS - 2.0 * judge.modelled_odds.max(0.0));
                Prediction { noisy_odds, modelled_odds: judge.modelled_odds, ..own }
            };
            own.into_iter().zip(judge).map(joined).collect()
        };
        Ok(gate::of_mesh(surface, &predictions, hints.is_hard == Some(true) || hints.stripes_are_noise == Some(true)))
    }

    /// What the passes say, when they see about `tile_vertices` at a time.
    pub fn read(
        &self,
        surface: &Surface,
        cues: &Cues,
        tile_vertices: usize,
        context: &Context,
    ) -> Result<Vec<Prediction>, Error> {
        in_tiles(surface, tile_vertices, context, |tile, members, context| {
            let cues = members.map_or_else(|| cues.clone(), |members| cues.of_part(members));
            match self.quality {
                Quality::Fast => self.once(tile, cues, self.dictionary.stop(0), context),
                Quality::Normal => self.once(tile, cues, self.dictionary.stop(1), context),
                Quality::Best => self.mean_of_images(tile, cues, context),
            }
        })
    }

    fn once(&self, surface: &Surface, cues: Cues, passes: usize, context: &Context) -> Result<Vec<Prediction>, Error> {
        let mut run = Run::with_cues(surface, self.dictionary.has_levels().then_some(cues));
        run.advance(&self.dictionary.passes, 0..passes, |done| context.report(done))?;
        Ok(run.predictions())
    }

    /// The passes err differently on a surface's mirror image, on its inside, and with other coarse levels.
    fn mean_of_images(&self, surface: &Surface, mut cues: Cues, context: &Context) -> Result<Vec<Prediction>, Error> {
        let mut mean = vec![Prediction::default(); surface.points.len()];
        for (index, (sign, is_turned)) in IMAGES.into_iter().enumerate() {
            let head_start: Vec<Offset> = mean.iter().map(|mean| mean.moved * HEAD_START).collect();
            let mut image = Surface { points: surface.moved_points(&head_start), ..surface.clone() };
            image.points.iter_mut().for_each(|point| *point *= f64::from(sign));
            image.triangles.iter_mut().filter(|_| is_turned).for_each(|triangle| triangle.swap(1, 2));
            let share = |done: usize| done as f64 / IMAGES.len() as f64;
            let predictions = self.once(
                &image,
                cues.clone(),
                self.dictionary.passes.len(),
                &context.span(share(index), share(index + 1)),
            )?;
            for ((mean, prediction), ahead) in mean.iter_mut().zip(predictions).zip(head_start) {
                let moved = mean.moved.lerp(&(ahead + prediction.moved * sign), 1.0 / (index + 1) as f32);
                // Only the first image has all of the noise.
                *mean = Prediction { moved, ..if index == 0 { prediction } else { *mean } };
            }
            cues.ranks.iter_mut().for_each(|own| *own = rank(!*own));
        }
        Ok(mean)
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::model::Hints;
    use scanmend_geometry::terrain;

    #[test]
    fn tiles_leave_no_seam() {
        let mut rng = rand::rngs::ChaCha8Rng::seed_from_u64(0);
        let (positions, triangles) =
            terrain(140, |x, y| 3.0 * (x / 6.0).sin() * (y / 8.0).cos() + rng.random_range(-0.4..0.4));
        let surface = Surface::new(&positions, &triangles).unwrap();
        let (trained, context) = (Trained::new(None, Quality::Normal).unwrap(), Context::new(None).unwrap());
        let cues = Cues::new(&surface, Hints::default());
        let [whole, tiled] = [usize::MAX, 5000].map(|size| trained.read(&surface, &cues, size, &context).unwrap());
        let worst = whole.iter().zip(&tiled).map(|(a, b)| (a.moved - b.moved).norm()).fold(0.0, f32::max);
        assert_eq!(surface.tiles(5000).len(), 4);
        assert!(worst > 0.0 && worst < 0.03, "{worst}");
    }
}
