//! The job that teaches the denoiser a scanner's noise.

use std::path::{Path, PathBuf};

use scanmend_core::dictionaries::DictionaryKind;
use scanmend_core::model::Dictionary;
use scanmend_core::parameters::TeachingSettings;
use scanmend_core::report::{Figure, Report};
use scanmend_geometry::{Context, Error};
use scanmend_job::{Scan, TrainingFiles};
use scanmend_train::fine_tuning::{self, Recordings, Taught};
use scanmend_train::{Source, paired_paths};

use crate::status::Failure;

#[derive(Default)]
pub struct Teaching {
    pub settings: TeachingSettings,
    /// The file of the dictionary that it starts from.
    pub start: Option<PathBuf>,
}

/// Arrays are known by their `role` and their number, from 1.
fn source<'a>(scan: &Scan<'a>, role: &str, index: usize) -> Result<Source<'a>, Failure> {
    match *scan {
        Scan::File(path) => Ok(Source::File(path.into())),
        Scan::Geometry(input) => Ok(Source::Arrays(format!("{role} {}", index + 1).into(), input)),
        Scan::Depth(_) => Err(Error::Unsuitable("teaching needs meshes, and a depth image is none".into()).into()),
    }
}

/// Two folders give a pair for each mesh in the first.
fn pairs<'a>(scans: Vec<Source<'a>>, models: Vec<Source<'a>>) -> Result<Vec<[Source<'a>; 2]>, Failure> {
    let mut pairs = Vec::new();
    for pair in scans.into_iter().zip(models) {
        match pair {
            (Source::File(noisy), Source::File(clean)) if noisy.is_dir() => pairs.extend(paired_paths(&noisy, &clean)?),
            (scan, model) => pairs.push([scan, model]),
        }
    }
    Ok(pairs)
}

impl Teaching {
    /// Without `models` the scans are of flat boards.
    pub fn run(&self, scans: &[Scan], models: &[Scan], output: &Path, context: &Context) -> Result<Report, Failure> {
        if scans.is_empty() || !(models.is_empty() || models.len() == scans.len()) {
            return Err(Failure::argument("teaching takes scans of flat boards, or scans with one model for each"));
        }
        let [scans, models] = [(scans, "scan"), (models, "model")].map(|(given, role)| {
            given.iter().enumerate().map(|(index, scan)| source(scan, role, index)).collect::<Result<Vec<_>, _>>()
        });
        let (scans, models) = (scans?, models?);
        let (boards, pairs) = if models.is_empty() { (scans, Vec::new()) } else { (Vec::new(), pairs(scans, models)?) };
        let paths: Vec<&Path> = boards.iter().chain(pairs.iter().flatten()).filter_map(Source::file).collect();
        let files = TrainingFiles::prepare(output, &paths, self.start.as_deref(), context)?;
        let TeachingSettings { steps, seed, ref dictionary } = self.settings;
        let start = Dictionary::chosen(dictionary.as_ref(), DictionaryKind::Meshes)?;
        let recordings = context.install(|| match pairs.is_empty() {
            true => Recordings::of_boards(&boards, context),
            false => Recordings::of_pairs(&pairs, context),
        })?;
        let options = fine_tuning::Options { start, steps, seed: seed as u64 };
        let taught = fine_tuning::teach(&recordings, &[], &options, &files.checkpoint, context, drop)?;
        files.save(&taught.dictionary.to_stored(DictionaryKind::Meshes))?;
        let Taught { before, after, .. } = taught;
        let figures = [
            (Figure::AngleBefore, before.angle),
            (Figure::AngleAfter, after.angle),
            (Figure::DistanceBefore, before.distance),
            (Figure::DistanceAfter, after.distance),
        ];
        Ok(Report::new(taught.to_string(), figures.map(|(figure, value)| (figure, value.into()))))
    }
}
