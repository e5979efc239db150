//! The steps that restore a depth image, in their order, for each method.

use std::borrow::Cow;

use scanmend_geometry::depth::stripes::{without_stripes, without_stripes_up_to};
use scanmend_geometry::depth::{DepthImage, Lens, mesh, noise};
use scanmend_geometry::{Context, Deformed, Error, NONE, Surface};

use super::Request;
use super::holes::{choose, nearest_known};
use super::inpainting::inpainted;
use super::outliers::{relaxed, without_flying_pixels, without_mixed_bands, without_spikes};
use super::quantisation::without_quantisation_bumps;
use super::relief::with_stripes_of;
use super::report::Findings;
use super::trained::{Answer, Dictionary, Latents};
use super::upsampling::{self, Fine};
use super::waves::without_waves;
use crate::parameters::Method;
use crate::published;
use crate::published::image::Picture;

/// In noise units. A measured pixel that is nearer than this to a surface may be a rounded edge or a
/// thin ledge, and keeps its depth; a mesh still leaves it out if no sound face reaches it.
const SURELY_FLYING: f32 = 30.0;
const RELAXING_ROUNDS_PER_STRENGTH: f64 = 3.0;

/// `pixel` is a pixel's width in the units of the largest hole's size and of the noise's width.
pub fn restore(
    image: &DepthImage,
    lens: &impl Lens,
    pixel: f64,
    request: &Request,
    context: &Context,
) -> Result<(DepthImage, Findings), Error> {
    let fine = request.enlarge.map(|(factor, enlarging)| Fine::new(factor, enlarging));
    fine.iter().try_for_each(|fine| fine.check_room(image))?;
    context.report(0.0)?;
    let noise = noise::levels(image);
    let mean = |levels: &DepthImage| {
        let known = image.values.iter().zip(&levels.values).filter(|(depth, _)| !depth.is_nan());
        (known.clone().map(|(_, &level)| f64::from(level)).sum::<f64>() / known.count().max(1) as f64) as f32
    };
    let nearest = if request.fill.is_some() { nearest_known(image) } else { Vec::new() };
    let holes = request.fill.map(|holes| choose(image, &nearest, holes.max_size.map(|size| size / pixel), holes.all));
    let mut findings = Findings { noise: mean(&noise), holes };
    let holes = findings.holes.as_ref().map_or(&[][..], |choice| &choice.pixels);

    let mut given = match request.stripes_are_noise {
        None => without_stripes(image, &noise),
        Some(true) => without_stripes_up_to(f64::INFINITY, image, &noise),
        Some(false) => image.clone(),
    };
    // Outliers are moved far, which denoising alone does not do.
    let moves_outliers = request.fill.is_some() || fine.is_some();
    if moves_outliers {
        given = without_mixed_bands(&without_spikes(&given, &noise), &noise, SURELY_FLYING);
    }
    let bridge = |image: &DepthImage, context: Context| inpainted(image, &noise, holes, &nearest, &context);
    let method = request.chosen_method();
    let mut restored = if method == Method::Trained {
        let dictionary = Dictionary::chosen(request.dictionary)?;
        let (width, mut grain) = (request.noise_width.map(|width| width / pixel), Cow::Borrowed(&noise));
        if request.strength > 0.0
            && let Some(calmed) = without_waves(&given, &noise, width, &dictionary, &context.span(0.0, 0.1))?
        {
            (findings.noise, grain) = (mean(&calmed.sizes), Cow::Owned(noise::levels(&calmed.image)));
            given = calmed.image;
        }
        if let Some(fine) = fine {
            return Ok((upsampling::trained(&given, &grain, fine, &dictionary, &context.span(0.1, 1.0))?, findings));
        }
        let denoised = Latents::taken(&given, &grain, &dictionary, &context.span(0.1, 0.8))?.answer(Answer::Denoised);
        let mut denoised = without_quantisation_bumps(&given, denoised, &grain, &dictionary, &context.span(0.8, 0.85))?;
        if request.stripes_are_noise == Some(false) {
            denoised = with_stripes_of(&given, &denoised);
        }
        bridge(&denoised, context.span(0.85, 1.0))?
    } else {
        let is_denoised = request.strength > 0.0;
        let split = if holes.is_empty() { 0.0 } else { 1.0 - 0.6 * f64::from(is_denoised) };
        let end = if fine.is_some() { 0.2 } else { 1.0 };

        let mut restored = bridge(&given, context.span(0.0, 0.1 * split))?;
        if !holes.is_empty() {
            let is_known: Vec<bool> = given.values.iter().map(|depth| !depth.is_nan()).collect();
            let (guide, examples) = (Picture::new(&restored, &noise), Picture::new(&given, &noise));
            let (dictionary, context) = (request.dictionary.filter(|_| !is_denoised), context.span(0.1 * split, split));
            restored =
                published::image::fill(&guide, (&is_known, 1.0), &examples, dictionary, request.published, &context)?;
        }
        if is_denoised && method == Method::Local {
            restored = by_local_projections(&restored, lens, request, &context.span(split, end))?;
        } else if is_denoised {
            restored = published::image::denoise(
                &restored,
                &noise,
                request.dictionary,
                request.published,
                &context.span(split, end),
            )?;
        }
        if let Some(fine) = fine {
            return Ok((upsampling::published(&restored, &noise, fine, request, &context.span(end, 1.0))?, findings));
        }
        restored
    };
    if moves_outliers {
        restored = without_flying_pixels(&restored, &noise, SURELY_FLYING);
    }

    let rounds = (request.strength - 1.0) * RELAXING_ROUNDS_PER_STRENGTH;
    for round in 0..rounds.ceil() as usize {
        context.report(1.0)?;
        restored = relaxed(&restored, &noise, |_| (rounds - round as f64).min(1.0) as f32);
    }
    if request.strength < 1.0 {
        for (depth, &first) in restored.values.iter_mut().zip(&image.values).filter(|(_, first)| !first.is_nan()) {
            *depth = first + request.strength as f32 * (*depth - first);
        }
    }
    Ok((restored, findings))
}

/// Denoises the image as a mesh, and slides each pixel along its ray onto the result.
fn by_local_projections(
    image: &DepthImage,
    lens: &impl Lens,
    request: &Request,
    context: &Context,
) -> Result<DepthImage, Error> {
    /// A ray that only grazes the surface would carry a pixel far.
    const LEAST_COSINE: f64 = 0.2;
    let lift = |pixel: usize, depth| lens.lift([pixel % image.width, pixel / image.width].map(|k| k as f32), depth);
    let positions: Vec<[f64; 3]> =
        image.values.iter().enumerate().map(|(pixel, &depth)| lift(pixel, depth).into()).collect();
    let surface = Surface::new(&positions, &mesh::triangles(image, |depth| lens.pixel_width(depth)))?;
    let (moves, _) = published::moves(&surface, Method::Local, request.dictionary, request.published, context)?;
    let nodes = Deformed::new(&surface, &moves).nodes;
    Ok(DepthImage::from_fn(image.width, image.height, |x, y| {
        let (pixel, depth) = (y * image.width + x, image.at(x, y));
        if surface.index_of_input[pixel] == NONE {
            return depth;
        }
        let node = &nodes[surface.index_of_input[pixel] as usize];
        let facing = (lift(pixel, 1.0) - lift(pixel, 0.0)).dot(&node.normal.cast());
        depth
            + (surface.unit * f64::from(node.moved.dot(&node.normal)) / facing.abs().max(LEAST_COSINE).copysign(facing))
                as f32
    }))
}
