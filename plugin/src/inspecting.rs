//! The jobs "info" and "compare", and what they find.

use std::path::{Path, PathBuf};

use scanmend_core::inspect::Faults;
use scanmend_core::parameters::Value;
use scanmend_core::report::{Report, counted};
use scanmend_geometry::{Context, Error, Input, three_digits};
use scanmend_job::{Compared, Info, Scan};
use serde_json::json;

use crate::outputs::Output;
use crate::status::Failure;

pub const INFO: &str = "info";
pub const COMPARE: &str = "compare";

pub enum Inspecting {
    Info { no_noise: bool },
    Compare { heatmap: Option<PathBuf> },
}

pub struct Findings {
    /// As the command prints them with `--json`.
    pub figures: serde_json::Value,
    outputs: Vec<(String, Output<'static>)>,
}

impl Inspecting {
    /// How many scans it takes.
    pub fn scans(&self) -> usize {
        if let Self::Info { .. } = self { 1 } else { 2 }
    }

    pub fn set(&mut self, name: &str, value: Value) -> Result<(), Failure> {
        match (self, name, value) {
            (Self::Info { no_noise }, "no_noise", Value::Number(flag @ (0.0 | 1.0))) => *no_noise = flag == 1.0,
            _ => return Err(Self::refuse(name)),
        }
        Ok(())
    }

    pub fn set_file(&mut self, name: &str, path: &Path) -> Result<(), Failure> {
        let (Self::Compare { heatmap }, "heatmap") = (self, name) else { return Err(Self::refuse(name)) };
        *heatmap = Some(path.into());
        Ok(())
    }

    fn refuse(name: &str) -> Failure {
        Failure::argument(format!("{name}: info takes only the flag no_noise, and compare only the file heatmap"))
    }

    pub fn run(&self, scans: &[Scan], context: &Context) -> Result<(Findings, Report), Failure> {
        match (self, scans) {
            (&Self::Info { no_noise }, [scan]) => Ok(of_info(scanmend_job::info(scan, no_noise, context)?, scan)),
            (Self::Compare { heatmap }, [a, b]) => {
                let (compared, heatmap) = scanmend_job::compare([a, b], heatmap.as_deref(), context)?;
                let (findings, mut report) = of_comparison(compared);
                report.remarks.extend(heatmap.map(|heatmap| heatmap.save(context)).transpose()?);
                Ok((findings, report))
            }
            _ => Err(Failure::argument(format!("it takes {}, not {}", counted(self.scans(), "scan"), scans.len()))),
        }
    }
}

fn of_info(Info { mut figures, note, inspection, document }: Info, scan: &Scan) -> (Findings, Report) {
    let read = document.as_ref().map(|document| document.input()).unwrap_or_default();
    let input = if let Scan::Geometry(input) = scan { input } else { &read };
    let surface = inspection.and_then(|inspection| inspection.surface);
    let outputs = surface.as_ref().map_or(Vec::new(), |surface| located(&surface.faults, input));
    let summary = match surface {
        Some(surface) => surface.next.unwrap_or_else(|| "a mesh without faults".into()),
        None => format!("a {}", figures["kind"].as_str().unwrap_or_default()),
    };
    if let Scan::Geometry(input) = scan {
        figures["faces"] =
            input.polygons.and_then(<[u32]>::last).map_or(input.triangles.len(), |&last| last as usize + 1).into();
    }
    (Findings { figures, outputs }, Report { summary, remarks: Vec::from_iter(note), ..Report::default() })
}

/// The vertices, edges and faces of each kind of fault. A fault on an edge has the faces that meet its ends.
fn located(faults: &Faults, input: &Input) -> Vec<(String, Output<'static>)> {
    let kinds = [
        ("holes", faults.holes.concat(), &[][..], &[][..]),
        ("debris", Vec::new(), &[], &faults.debris),
        ("non_manifold", faults.non_manifold_edges.clone(), &faults.non_manifold_vertices, &[]),
        ("self_intersections", Vec::new(), &[], &faults.self_intersections),
    ];
    let sorted = |mut indices: Vec<u32>| {
        indices.sort_unstable();
        indices.dedup();
        indices
    };
    let outputs = kinds.into_iter().flat_map(|(kind, edges, vertices, triangles)| {
        let marked = sorted([edges.as_flattened(), vertices].concat());
        let is_marked = |vertex: &u32| marked.binary_search(vertex).is_ok();
        let touching = input.triangles.iter().zip(0..).filter(|(triangle, _)| triangle.iter().any(is_marked));
        let faces = touching.map(|(_, triangle)| triangle).chain(triangles.iter().copied());
        let faces = faces.map(|triangle| input.polygons.map_or(triangle, |polygons| polygons[triangle as usize]));
        let faces = sorted(faces.collect());
        let corners = triangles.iter().flat_map(|&triangle| input.triangles[triangle as usize]);
        let vertices = sorted(corners.chain(marked).collect());
        [("vertices", vertices, 1), ("edges", edges.into_flattened(), 2), ("faces", faces, 1)]
            .map(|(part, indices, width)| (format!("{kind}.{part}"), Output::Indices(indices.into(), width)))
    });
    outputs.collect()
}

fn of_comparison(compared: Compared) -> (Findings, Report) {
    let figures = json!(compared);
    let (gaps, distances, hint) = match compared {
        Compared::Geometry(comparison) => (comparison.a_to_b, comparison.per_vertex, comparison.hint),
        Compared::Depth { difference, .. } => (difference, Vec::new(), None),
    };
    let [mean, largest] = [gaps.mean, gaps.largest].map(three_digits);
    let summary = format!("A lies {mean} from B on average, and {largest} at most");
    let outputs = vec![("distances".into(), Output::Reals(distances.into(), 1))];
    (Findings { figures, outputs }, Report { summary, remarks: Vec::from_iter(hint), ..Report::default() })
}

impl Findings {
    pub fn output(&self, name: &str) -> Result<Output<'_>, Failure> {
        let unknown = || Error::unknown("output", name, self.outputs.iter().map(|(name, _)| &**name));
        Ok(match &self.outputs.iter().find(|output| output.0 == name).ok_or_else(unknown)?.1 {
            Output::Reals(values, width) => Output::Reals(values[..].into(), *width),
            Output::Indices(values, width) => Output::Indices(values[..].into(), *width),
        })
    }

    /// A dot leads into an object or a list, and a yes or no is 1 or 0.
    pub fn figure(&self, name: &str) -> Result<f64, Failure> {
        let found = self.figures.pointer(&format!("/{}", name.replace('.', "/")));
        let number = found.and_then(|found| found.as_f64().or(found.as_bool().map(f64::from)));
        number.ok_or_else(|| Failure::argument(format!("the last run has no number called {name:?}")))
    }
}
