//! Jobs in a row, and the TOML file that lists them.

use std::collections::BTreeMap;
use std::path::Path;

use scanmend_core::parameters::{Kind, Parameters, Value};
use serde::Deserialize;
use xxhash_rust::xxh3::xxh3_128;

use crate::{Error, Job, parameter, set_file};

const FORMAT_VERSION: u32 = 1;

/// An operation and its parameters, as a recipe file or a request gives them.
#[derive(Debug, Deserialize)]
pub struct Step {
    /// Optional only so that a misspelling of it can be named.
    operation: Option<String>,
    #[serde(flatten)]
    parameters: BTreeMap<String, Given>,
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
enum Given {
    Number(f64),
    Flag(bool),
    Numbers(Vec<f64>),
    Text(String),
    Other(serde::de::IgnoredAny),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RecipeFile {
    version: Option<u32>,
    #[serde(default)]
    step: Vec<Step>,
}

/// At least one job.
pub struct Recipe {
    jobs: Vec<Job>,
}

impl Step {
    /// Relative paths start from `folder`.
    pub fn job(&self, folder: &Path) -> Result<Job, Error> {
        let keys = || self.parameters.keys().cloned().collect::<Vec<_>>().join(", ");
        let mut job = Job::new(self.operation.as_ref().ok_or_else(|| Error::NoOperation { keys: keys() })?)?;
        for (key, value) in &self.parameters {
            // People type a key as they know it from the flag.
            let parameter = parameter(job.parameters(), &key.replace('-', "_"))?;
            match (value, parameter.kind) {
                (Given::Text(path), Kind::File) => {
                    set_file(&mut job, parameter, &folder.join(path))?;
                    job.add_source(&folder.join(path));
                }
                (Given::Text(text), _) => job.set(parameter.name, Value::Text(text))?,
                (Given::Flag(on), Kind::Flag) => job.set(parameter.name, Value::Number(f64::from(*on)))?,
                (Given::Number(number), _) => job.set(parameter.name, Value::Number(*number))?,
                (Given::Numbers(numbers), _) => job.set(parameter.name, Value::Numbers(numbers))?,
                (Given::Flag(_) | Given::Other(_), _) => return Err(parameter.wrong_kind().into()),
            }
        }
        Ok(job)
    }
}

impl From<Job> for Recipe {
    fn from(job: Job) -> Self {
        Self { jobs: vec![job] }
    }
}

impl Recipe {
    /// Reads a TOML file of `[[step]]` tables. Its paths start from its own folder.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let refuse = |fault: String| Error::Recipe { path: path.into(), fault };
        let text = std::fs::read_to_string(path).map_err(|cause| Error::Unreadable { path: path.into(), cause })?;
        let file: RecipeFile = toml::from_str(&text).map_err(|fault| {
            let line =
                1 + text.bytes().take(fault.span().map_or(0, |span| span.start)).filter(|&byte| byte == b'\n').count();
            refuse(format!(
                "line {line}: {}, in {:?}",
                fault.message(),
                text.lines().nth(line - 1).unwrap_or_default().trim()
            ))
        })?;
        if let Some(version) = file.version.filter(|&version| version != FORMAT_VERSION) {
            return Err(refuse(format!("its version is {version}, and this scanmend reads version {FORMAT_VERSION}")));
        }
        if file.step.is_empty() {
            return Err(refuse("it has no [[step]]".into()));
        }
        let folder = path.parent().unwrap_or(Path::new(""));
        let job = |(step, number): (&Step, usize)| {
            step.job(folder).map_err(|fault| refuse(format!("step {number}: {fault}")))
        };
        let mut jobs: Vec<Job> = file.step.iter().zip(1..).map(job).collect::<Result<_, _>>()?;
        jobs[0].add_source(path);
        Ok(Self { jobs })
    }

    /// Covers the operations, their settings, their dictionaries and scanmend's version.
    pub fn fingerprint(&self) -> String {
        format!("{:032x}", xxh3_128(self.jobs.iter().map(Job::identity).collect::<Vec<_>>().join("\n").as_bytes()))
    }

    pub fn jobs(&self) -> &[Job] {
        &self.jobs
    }
}
