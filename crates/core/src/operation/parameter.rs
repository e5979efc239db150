//! The one declaration of an operation's parameters.
//!
//! The command's flags, Python's keywords, the hosts' panels and the reference page are all made
//! from what [`parameters!`] declares.

use serde::Serialize;

use crate::Error;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Parameter {
    pub name: &'static str,
    pub label: &'static str,
    pub help: &'static str,
    #[serde(flatten)]
    pub kind: Kind,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Kind {
    /// Sliders stop at `usual_most`; larger values can be typed.
    Number { default: f64, least: f64, most: f64, usual_most: f64 },
    /// The contents of a file that the user may name.
    File,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Value<'a> {
    Number(f64),
    File(&'a [u8]),
}

/// A type that an options struct can hold.
pub trait Setting: Sized {
    fn default_of(kind: Kind) -> Self;
    fn from_value(parameter: &Parameter, value: Value) -> Result<Self, Error>;
    /// Refuses a value that is out of range.
    fn check(&self, _parameter: &Parameter) -> Result<(), Error> {
        Ok(())
    }
}

impl Parameter {
    pub fn wrong_kind(&self) -> Error {
        let expected = match self.kind {
            Kind::Number { .. } => "a number",
            Kind::File => "a file's path",
        };
        Error::WrongKind { name: self.name, expected }
    }
}

impl Setting for f64 {
    fn default_of(kind: Kind) -> Self {
        let Kind::Number { default, .. } = kind else { unreachable!("an f64 is declared as a number") };
        default
    }

    fn from_value(parameter: &Parameter, value: Value) -> Result<Self, Error> {
        let Value::Number(number) = value else { return Err(parameter.wrong_kind()) };
        number.check(parameter).map(|()| number)
    }

    fn check(&self, parameter: &Parameter) -> Result<(), Error> {
        match parameter.kind {
            Kind::Number { least, most, .. } if !(least..=most).contains(self) => {
                Err(Error::out_of_range(parameter.name, format!("from {least} to {most}"), *self))
            }
            _ => Ok(()),
        }
    }
}

/// An options struct, seen by name. [`parameters!`] implements it.
pub trait Parameters {
    fn set(&mut self, name: &str, value: Value) -> Result<(), Error>;
}

/// Declares an options struct with its defaults, its range check and its `PARAMETERS`.
/// Each field's doc comment is the help that users see.
macro_rules! parameters {
    (
        $(#[$meta:meta])*
        pub struct $options:ident { $($(#[doc = $help:literal])+ $name:ident($label:literal): $type:ty = $kind:expr,)* }
    ) => {
        $(#[$meta])*
        pub struct $options {
            $($(#[doc = $help])+ pub $name: $type,)*
        }

        const _: () = {
            use $crate::operation::{Parameter, Parameters, Setting, Value};

            // Each field's declaration, under the field's own name.
            $(#[expect(non_upper_case_globals)]
            const $name: Parameter =
                Parameter { name: stringify!($name), label: $label, help: concat!($($help),+).trim_ascii(), kind: $kind };)*

            impl $options {
                pub const PARAMETERS: &[Parameter] = &[$($name),*];

                /// Refuses values that are out of range.
                pub fn check(&self) -> Result<(), $crate::Error> {
                    $(Setting::check(&self.$name, &$name)?;)*
                    Ok(())
                }
            }

            impl Default for $options {
                fn default() -> Self {
                    Self { $($name: Setting::default_of($name.kind),)* }
                }
            }

            impl Parameters for $options {
                fn set(&mut self, name: &str, value: Value) -> Result<(), $crate::Error> {
                    match name {
                        $(stringify!($name) => self.$name = Setting::from_value(&$name, value)?,)*
                        _ => return Err($crate::Error::unknown("parameter", name, [$(stringify!($name)),*])),
                    }
                    Ok(())
                }
            }
        };
    };
}
pub(crate) use parameters;
