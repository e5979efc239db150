//! What a scan holds, what is wrong with it and how noisy it is.

use scanmend_core::denoise;
use scanmend_core::inspect::{Inspection, inspect};
use scanmend_core::report::Figure;
use scanmend_geometry::depth::{Camera, DepthImage};
use scanmend_geometry::{Context, Input, Point, bounds};
use scanmend_io::Document;
use serde_json::{Value, json};

use crate::scan::Opened;
use crate::{Error, Job, Scan};

pub struct Info {
    /// An object, whose keys are those of `info --json`.
    pub figures: Value,
    /// Why the noise was not estimated, if it should have been.
    pub note: Option<String>,
    /// `None` for a depth image.
    pub inspection: Option<Inspection>,
    /// That of a file, whose vertices and triangles the inspection numbers.
    pub document: Option<Document>,
}

impl Info {
    /// All but the noise, which takes as long to estimate as to remove.
    fn of(scan: &Opened, context: &Context) -> Result<Self, scanmend_geometry::Error> {
        if let Some(image) = scan.depth() {
            return Ok(Self { figures: describe_image(image), note: None, inspection: None, document: None });
        }
        let inspection = inspect(&scan.input(), context)?;
        Ok(Self {
            figures: describe_shape(&scan.input(), &inspection),
            note: None,
            inspection: Some(inspection),
            document: None,
        })
    }

    fn add_noise(&mut self, scan: &Opened, context: &Context) -> Result<(), Error> {
        scan.check_measurable()?;
        let job = Job::new(denoise::OPERATION.name)?;
        let report = match scan.depth() {
            Some(image) => job.run_on_depth(image, Camera::default(), context)?.report,
            None => job.run(&scan.input(), context)?.report,
        };
        for figure in [Figure::Noise, Figure::MeanEdge] {
            report.values(figure).for_each(|value| self.figures[figure.name()] = value.into());
        }
        Ok(())
    }
}

pub fn info(scan: &Scan, no_noise: bool, context: &Context) -> Result<Info, Error> {
    let (opened, inspecting) = (scan.open(context)?, if no_noise { 1.0 } else { 0.3 });
    let mut info = Info::of(&opened, &context.span(0.0, inspecting)).map_err(|cause| scan.blame(cause))?;
    if let Some(document) = &opened.document {
        info.figures["format"] = document.format().name().into();
        info.figures["attributes"] = document.attribute_names()?.into();
        if info.inspection.is_some() {
            info.figures["faces"] = document.face_count().into();
        }
        if document.set_aside() > 0 {
            info.figures["points_set_aside"] = document.set_aside().into();
        }
    }
    info.figures["noise"] = Value::Null;
    let noise = match no_noise {
        true => opened.check_measurable().map_err(Error::from),
        false => info.add_noise(&opened, &context.span(inspecting, 1.0)),
    };
    info.note = noise.err().map(|cause| format!("the noise was not estimated: {cause}"));
    context.report(1.0)?;
    Ok(Info { document: opened.document, ..info })
}

fn describe_image(image: &DepthImage) -> Value {
    let known = || image.values.iter().copied().filter(|value| !value.is_nan());
    json!({
        "kind": "depth image",
        "width": image.width,
        "height": image.height,
        "valid_pixels": known().count(),
        "hole_pixels": image.values.len() - known().count(),
        "depth_range": known().reduce(f32::min).zip(known().reduce(f32::max)),
    })
}

fn describe_shape(input: &Input, found: &Inspection) -> Value {
    let mut json = json!(found);
    json["kind"] = match found.surface {
        Some(_) => "mesh",
        None if input.is_range_scan() => "range scan",
        None => "point cloud",
    }
    .into();
    let bounds = box_round_faces(input).or(found.bounds);
    json["bounds"] = json!(bounds);
    json["size"] = json!(bounds.map(|[low, high]| [0, 1, 2].map(|axis| high[axis] - low[axis])));
    json["grid"] = json!(input.grid.map(|grid| [grid.columns, grid.rows]));
    json
}

/// A vertex that no face uses is not seen, and may lie anywhere.
fn box_round_faces(input: &Input) -> Option<[[f64; 3]; 2]> {
    let corners = input.triangles.as_flattened().iter().map(|&vertex| Point::from(input.positions[vertex as usize]));
    let (low, high) = bounds(corners);
    (!input.triangles.is_empty()).then(|| [low.into(), high.into()])
}
