//! `scanmend compare`.

use std::path::PathBuf;

use anyhow::{bail, ensure};
use scanmend_core::compare::{Comparison, Distances, compare, summarise};
use scanmend_core::memory::{self, Size, Work, costs};
use scanmend_geometry::depth::DepthImage;
use scanmend_geometry::{Context, three_digits};
use scanmend_io::{Document, Format, check_target, replace_file};
use scanmend_job::{check_spares, read};
use scanmend_picture::Heat;

use crate::terminal::{Closing, Terminal};

/// Measure how far apart two meshes, clouds or depth images are
#[derive(clap::Args)]
#[command(after_help = "Example:\n  scanmend compare scan.ply scan.clean.ply --heatmap distance.ply")]
pub struct Arguments {
    /// A mesh, a point cloud or a depth image
    a: PathBuf,
    /// Another, in the same place and units
    b: PathBuf,
    /// Write A, coloured by its distance to B
    #[arg(long, value_name = "FILE.ply")]
    heatmap: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, context: &Context, terminal: &Terminal) -> anyhow::Result<Closing> {
    let paths = [&arguments.a, &arguments.b];
    if let Some(heatmap) = &arguments.heatmap {
        ensure!(
            matches!(Format::of(heatmap), Ok(Format::Ply)),
            "{}: a heat map's name must end in .ply",
            heatmap.display()
        );
        check_spares(heatmap, &paths)?;
        check_target(heatmap)?;
    }
    let documents = [read(paths[0], context)?, read(paths[1], context)?];
    documents.iter().try_for_each(Document::check_measurable)?;
    let size = |document: &Document| document.depth().map_or_else(|| Size::of(&document.input()), Size::of_image);
    let bytes: f64 = documents.iter().map(|document| Work::Compare.bytes(size(document))).sum();
    let named = |cause| anyhow::anyhow!("{} and {}: {cause}", paths[0].display(), paths[1].display());
    memory::check(costs::overhead(context.threads()) + bytes).map_err(named)?;
    match documents.each_ref().map(Document::depth) {
        [None, None] => {}
        [Some(_), Some(_)] if arguments.heatmap.is_some() => {
            bail!("depth images have no heat map; convert them to meshes first")
        }
        [Some(a), Some(b)] => return compare_depth(a, b),
        _ => bail!("compare takes two depth images or none; convert the depth image to a mesh first"),
    }
    let [a, mut b] = documents.each_ref().map(Document::input);
    let reframed = documents[1].positions_in(documents[0].frame());
    if let Some(positions) = &reframed {
        b.positions = positions;
        terminal.note("B is measured with the up axis and in the unit of A");
    }
    let comparison = compare(&a, &b, context).map_err(named)?;
    comparison.hint.iter().for_each(|hint| terminal.note(hint));

    let mut closing = Closing { text: table(&comparison), json: serde_json::json!(comparison), ..Closing::default() };
    if let Some(heatmap) = &arguments.heatmap {
        let heat = Heat::fitting(&comparison.per_vertex);
        let colours = comparison.per_vertex.iter().map(|&distance| heat.colour(distance)).collect();
        let bytes = documents[0].encode_coloured(colours, &comparison.per_vertex);
        terminal.begin_writing();
        replace_file(heatmap, &bytes, &|| context.is_cancelled())?;
        closing.line = Some(format!("{}: blue is 0, and red {} or more", heatmap.display(), three_digits(heat.top)));
    }
    Ok(closing)
}

/// Pixel by pixel, where both know the depth.
fn compare_depth(a: &DepthImage, b: &DepthImage) -> anyhow::Result<Closing> {
    let [size_a, size_b] = [a, b].map(|image| format!("{} by {}", image.width, image.height));
    ensure!(size_a == size_b, "the depth images differ in size: {size_a} pixels, and {size_b}");
    let gaps = a.values.iter().zip(&b.values).map(|(&a, &b)| (f64::from(a) - f64::from(b)).abs());
    let difference = summarise(&gaps.collect::<Vec<_>>());
    ensure!(!difference.mean.is_nan(), "no pixel has a depth in both images");
    let [holes_a, holes_b] = [a, b].map(|image| image.values.iter().filter(|depth| depth.is_nan()).count());
    let text = distances(&[("in depth", difference)]) + &format!("holes         {holes_a} to {holes_b} pixels\n");
    let json = serde_json::json!({ "difference": difference, "holes_a": holes_a, "holes_b": holes_b });
    Ok(Closing { text, json, ..Closing::default() })
}

fn distances(rows: &[(&str, Distances)]) -> String {
    let row = |label: &str, cells: [String; 3]| format!("{label:14}{:12}{:12}{}\n", cells[0], cells[1], cells[2]);
    let figures = |(label, of): &(&str, Distances)| row(label, [of.mean, of.rms, of.largest].map(three_digits));
    row("distance", ["mean", "RMS", "largest"].map(String::from)) + &rows.iter().map(figures).collect::<String>()
}

fn table(comparison: &Comparison) -> String {
    let normals = comparison.normal_error.map_or("none: both need faces".into(), |angle| format!("{angle:.2}°"));
    let volume = match (comparison.volume_a, comparison.volume_b, comparison.volume_change) {
        (Some(a), Some(b), Some(change)) => {
            format!("{} to {} ({:+.3}%)", three_digits(a), three_digits(b), 100.0 * change)
        }
        _ => "none: both must be closed".into(),
    };
    distances(&[("A to B", comparison.a_to_b), ("B to A", comparison.b_to_a)])
        + &format!("normal error  {normals}\nvolume        {volume}\n")
}
