//! A scan from one station, meshed as its scanner saw it.
//!
//! Seen from the scanner, such a scan is an image, however its density varies and whether or not it comes in rings.
//! So its points are joined by their directions. That mesh faces the scanner and cannot cross itself, a thin part
//! is a sheet like any other, and shadows stay open.

mod faces;
mod layers;
mod margins;
mod outlines;
mod sites;

use rayon::prelude::*;
use scanmend_geometry::{Context, Error, Input, NONE, Point, Triangle};

use crate::cloud::side::Density;
use faces::Faces;
pub use margins::uncrossed;
use sites::Sites;

/// Below this share of its sites in faces, a cloud was not taken from one place.
const LEAST_MESHED: f64 = 0.8;
/// With so many points to a site, the scan has several frames.
const REPEATED: f64 = 2.5;

pub struct StationScan {
    pub viewpoint: Point,
    /// Each is the mean of the points in one direction.
    pub sites: Vec<[f64; 3]>,
    /// An oriented manifold over most of the sites.
    pub triangles: Vec<Triangle>,
    across_jumps: Vec<Triangle>,
    /// For each input point its site, or [`NONE`] if it is in no face.
    pub site_of_input: Vec<u32>,
}

impl StationScan {
    /// `None` unless the points were taken from the `stated` viewpoint. Without one, their density must show that they
    /// were taken from the file's own, or from the origin. Call it within [`Context::install`].
    pub fn find(input: &Input, stated: Option<[f64; 3]>, context: &Context) -> Result<Option<Self>, Error> {
        let viewpoint = Point::from(stated.or(input.viewpoint).unwrap_or_default());
        let is_likely = || Density::of(input.positions).is_some_and(|density| density.falls_from(&viewpoint));
        if stated.is_none() && (input.has_several_stations || !is_likely()) {
            return Ok(None);
        }
        context.report(0.1)?;
        let Some(Sites { offsets, mut of_input }) = Sites::new(input.positions, &viewpoint, &context.span(0.1, 0.5))?
        else {
            return Ok(None);
        };
        let Faces { on_surfaces: triangles, across_jumps } = faces::seen_faces(&offsets, &context.span(0.5, 1.0))?;
        let mut is_used = vec![false; offsets.len()];
        triangles.as_flattened().iter().for_each(|&site| is_used[site as usize] = true);
        let used = is_used.iter().filter(|&&is_used| is_used).count();
        // Every scanner has a blind spot. What closes round the origin is an object.
        let is_closed = triangles.len() + 4 >= 2 * used;
        if (used as f64) < LEAST_MESHED * offsets.len() as f64 || is_closed && stated.is_none() {
            return Ok(None);
        }
        of_input
            .par_iter_mut()
            .filter(|site| is_used.get(**site as usize) != Some(&true))
            .for_each(|site| *site = NONE);
        let sites = offsets.iter().map(|offset| (viewpoint + offset).into()).collect();
        Ok(Some(Self { viewpoint, sites, triangles, across_jumps, site_of_input: of_input }))
    }

    pub fn mesh(&self) -> Input<'_> {
        Input { positions: &self.sites, triangles: &self.triangles, ..Input::default() }
    }

    pub fn has_repeats(&self) -> bool {
        self.site_of_input.len() as f64 > REPEATED * self.sites.len() as f64
    }
}
