//! One operation and its settings.

use std::collections::BTreeMap;
use std::path::Path;

use scanmend_core::Context;
use scanmend_core::operation::{Input, Kind, Operation, Outcome, Parameter, Task, Value};
use xxhash_rust::xxh3::xxh3_128;

use crate::Error;

pub struct Job {
    operation: &'static Operation,
    task: Box<dyn Task>,
    /// The values that are not the defaults: a number's bits, or the hash of a file's contents.
    changed: BTreeMap<String, u128>,
}

impl Job {
    pub fn new(operation: &str) -> Result<Self, Error> {
        let operation = Operation::named(operation)?;
        Ok(Self { operation, task: (operation.new_task)(), changed: BTreeMap::new() })
    }

    fn parameter(&self, name: &str) -> Option<&Parameter> {
        self.operation.parameters.iter().find(|parameter| parameter.name == name)
    }

    fn kind(&self, name: &str) -> Option<Kind> {
        self.parameter(name).map(|parameter| parameter.kind)
    }

    pub fn set_number(&mut self, name: &str, value: f64) -> Result<(), Error> {
        self.task.set(name, Value::Number(value))?;
        match self.kind(name) {
            Some(Kind::Number { default, .. }) if default == value => self.changed.remove(name),
            _ => self.changed.insert(name.into(), value.to_bits().into()),
        };
        Ok(())
    }

    /// Reads and checks the file now.
    pub fn set_file(&mut self, name: &str, path: &Path) -> Result<(), Error> {
        if self.kind(name) != Some(Kind::File) {
            return self.refuse(name);
        }
        let bytes = std::fs::read(path).map_err(|cause| Error::Unreadable { path: path.into(), cause })?;
        self.task.set(name, Value::File(&bytes)).map_err(|cause| Error::Content { path: path.into(), cause })?;
        self.changed.insert(name.into(), xxh3_128(&bytes));
        Ok(())
    }

    /// Fails for a value that does not suit `name`, with what would, or with the names that exist.
    pub(crate) fn refuse(&self, name: &str) -> Result<(), Error> {
        let known = self.operation.parameters.iter().map(|parameter| parameter.name);
        let unknown = || scanmend_core::Error::unknown("parameter", name, known);
        Err(self.parameter(name).map_or_else(unknown, Parameter::wrong_kind).into())
    }

    pub fn run(&self, input: &Input, context: &Context) -> Result<Outcome, scanmend_core::Error> {
        self.task.run(input, context)
    }

    /// Differs between two jobs whenever their results might.
    pub(crate) fn identity(&self) -> String {
        let (name, built_in) = (self.operation.name, scanmend_core::built_in::ALL.map(|(_, bytes)| xxh3_128(bytes)));
        format!("{} {name} {built_in:x?} {:?}", env!("CARGO_PKG_VERSION"), self.changed)
    }
}
