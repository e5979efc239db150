//! One operation and its settings.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use scanmend_core::dictionaries::DictionaryKind;
use scanmend_core::memory::{self, Size, costs};
use scanmend_core::operation::{DepthOutcome, Operation, Outcome, Task};
use scanmend_core::parameters::{Kind, Parameter, Parameters, Value};
use scanmend_core::registry;
use scanmend_geometry::depth::{Camera, DepthImage};
use scanmend_geometry::{Context, Input, InputKind};
use serde_json::json;
use xxhash_rust::xxh3::xxh3_128;

use crate::Error;

pub struct Job {
    operation: &'static Operation,
    task: Box<dyn Task>,
    /// The values that are not the defaults.
    changed: BTreeMap<String, Kept>,
    /// The files that its settings came from, which no output may replace.
    sources: Vec<PathBuf>,
}

enum Kept {
    Number(f64),
    Numbers(Vec<f64>),
    Text(String),
    File(Vec<u8>),
}

impl Kept {
    fn value(&self) -> Value<'_> {
        match self {
            Self::Number(number) => Value::Number(*number),
            Self::Numbers(numbers) => Value::Numbers(numbers),
            Self::Text(text) => Value::Text(text),
            Self::File(bytes) => Value::File(bytes),
        }
    }
}

/// The parameter called `name`, or an error that lists the names.
pub fn parameter<'a>(declared: &'a [Parameter], name: &str) -> Result<&'a Parameter, scanmend_geometry::Error> {
    let unknown = || scanmend_geometry::Error::unknown("parameter", name, declared.iter().map(|each| each.name));
    declared.iter().find(|each| each.name == name).ok_or_else(unknown)
}

/// Reads the file now, and gives its contents to `options`.
pub fn set_file(options: &mut dyn Parameters, parameter: &Parameter, path: &Path) -> Result<(), Error> {
    if parameter.kind != Kind::File {
        return Err(parameter.wrong_kind().into());
    }
    let bytes = std::fs::read(path).map_err(|cause| Error::Unreadable { path: path.into(), cause })?;
    options.set(parameter.name, Value::File(&bytes)).map_err(|cause| Error::Content { path: path.into(), cause })
}

impl Parameters for Job {
    fn set(&mut self, name: &str, value: Value) -> Result<(), scanmend_geometry::Error> {
        self.task.set(name, value)?;
        let default = match parameter(self.parameters(), name)?.kind {
            Kind::Number { default, .. } => Some(Value::Number(default)),
            Kind::Flag => Some(Value::Number(0.0)),
            Kind::Choice { choices } => Some(Value::Text(choices[0])),
            _ => None,
        };
        match value {
            _ if default == Some(value) => self.changed.remove(name),
            Value::Number(number) => self.changed.insert(name.into(), Kept::Number(number)),
            Value::Numbers(numbers) => self.changed.insert(name.into(), Kept::Numbers(numbers.into())),
            Value::Text(text) => self.changed.insert(name.into(), Kept::Text(text.into())),
            Value::File(bytes) => self.changed.insert(name.into(), Kept::File(bytes.into())),
        };
        Ok(())
    }
}

impl Job {
    pub fn new(operation: &str) -> Result<Self, Error> {
        let operation = registry::operation(operation)?;
        Ok(Self { operation, task: (operation.new_task)(), changed: BTreeMap::new(), sources: Vec::new() })
    }

    /// Tells it of a file that its settings came from, such as a dictionary or a recipe.
    pub fn add_source(&mut self, path: &Path) {
        // The working folder may change before the run.
        self.sources.push(std::path::absolute(path).unwrap_or_else(|_| path.into()));
    }

    pub fn sources(&self) -> &[PathBuf] {
        &self.sources
    }

    /// Whether it makes a mesh of points.
    pub fn makes_faces(&self) -> bool {
        self.task.makes_faces()
    }

    pub fn operation(&self) -> &'static Operation {
        self.operation
    }

    pub fn parameters(&self) -> &'static [Parameter] {
        self.operation.parameters
    }

    pub fn camera(&self) -> Camera {
        self.task.camera()
    }

    pub fn uses_normals(&self) -> bool {
        self.task.uses_normals()
    }

    pub fn uses_wedges(&self) -> bool {
        self.task.uses_wedges()
    }

    pub fn growth(&self) -> Option<f64> {
        self.task.growth()
    }

    /// The bytes that a run takes, but for what only the input's shape can tell: the patches of holes,
    /// and the result at an edge length. The operations check those themselves.
    pub(crate) fn memory_needed(&self, size: Size) -> f64 {
        let size = self.treated_as(size);
        self.task.memory(size).max(self.task.result_memory(size))
    }

    fn treated_as(&self, size: Size) -> Size {
        Size { kind: self.task.case(size.kind).0, ..size }
    }

    /// What the result of a run is like.
    pub(crate) fn result_size(&self, size: Size) -> Size {
        match self.makes_faces() && matches!(size.kind, InputKind::Cloud | InputKind::RangeScan) {
            true => Size { kind: InputKind::Mesh, ..size.times(1.0 / 3.0) },
            false => size.times(self.growth().unwrap_or(1.0)),
        }
    }

    /// A line for each setting that has no effect on this kind of input.
    pub fn idle_settings(&self, kind: InputKind) -> Vec<String> {
        self.operation.idle_settings(&*self.task, kind, |name| self.changed.contains_key(name))
    }

    pub fn run(&self, input: &Input, context: &Context) -> Result<Outcome, scanmend_geometry::Error> {
        memory::check_run(input, context, |size| self.task.memory(self.treated_as(size)))?;
        self.task.run(input, context)
    }

    /// `earlier`, the camera of the step before, stands in for what this job does not say itself.
    pub fn run_on_depth(
        &self,
        image: &DepthImage,
        earlier: Camera,
        context: &Context,
    ) -> Result<DepthOutcome, scanmend_geometry::Error> {
        memory::check(costs::overhead(context.threads()) + self.memory_needed(Size::of_image(image)))?;
        let mut task = (self.operation.new_task)();
        if parameter(self.parameters(), "intrinsics").is_ok() {
            earlier.intrinsics.map(|known| task.set("intrinsics", Value::Numbers(&known))).transpose()?;
            task.set("depth_unit", Value::Number(earlier.depth_unit))?;
        }
        self.copy_settings(&mut *task)?;
        task.run_on_depth(image, context)
    }

    pub(crate) fn copy_settings(&self, options: &mut dyn Parameters) -> Result<(), scanmend_geometry::Error> {
        self.changed.iter().try_for_each(|(name, kept)| options.set(name, kept.value()))
    }

    /// Its `operation`, and the `settings` that are not at their defaults. A file is given by its name.
    pub fn described(&self) -> serde_json::Value {
        let shown = |kept: &Kept| match kept {
            Kept::Number(number) => json!(number),
            Kept::Numbers(numbers) => json!(numbers),
            Kept::Text(text) => json!(text),
            // An operation reads one file, which is the first source; a recipe is added after it.
            Kept::File(_) => json!(self.sources.first().and_then(|path| Some(path.file_name()?.to_string_lossy()))),
        };
        let is_flag = |name| parameter(self.parameters(), name).is_ok_and(|parameter| parameter.kind == Kind::Flag);
        let settings =
            self.changed.iter().map(|(name, kept)| (name, if is_flag(name) { json!(true) } else { shown(kept) }));
        json!({ "operation": self.operation.name, "settings": settings.collect::<serde_json::Value>() })
    }

    /// Differs between two jobs whenever their results might.
    pub(crate) fn identity(&self) -> String {
        let (name, built_in) = (self.operation.name, DictionaryKind::ALL.map(|kind| xxh3_128(kind.built_in())));
        let setting = |(name, kept): (&String, &Kept)| match kept.value() {
            Value::File(bytes) => format!(" {name}={:x}", xxh3_128(bytes)),
            value => format!(" {name}={value:?}"),
        };
        let settings: String = self.changed.iter().map(setting).collect();
        format!("{} {name} {built_in:x?}{settings}", env!("CARGO_PKG_VERSION"))
    }
}
