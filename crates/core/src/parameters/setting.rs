//! The types that an options struct can hold, one for each kind of parameter.

use scanmend_geometry::Error;

use super::{Kind, Parameter, Value};
use crate::stored::Stored;

const LONGEST_NAME: usize = 60;

pub trait Setting: Sized {
    fn default_of(kind: Kind) -> Self;
    fn from_value(parameter: &Parameter, value: Value) -> Result<Self, Error>;
    /// Refuses a value that is out of range.
    fn check(&self, _parameter: &Parameter) -> Result<(), Error> {
        Ok(())
    }
}

impl Setting for f64 {
    fn default_of(kind: Kind) -> Self {
        let Kind::Number { default, .. } = kind else { unreachable!("only a number has a numeric default") };
        default
    }

    fn from_value(parameter: &Parameter, value: Value) -> Result<Self, Error> {
        if let Value::Number(number) = value { Ok(number) } else { Err(parameter.wrong_kind()) }
    }

    fn check(&self, parameter: &Parameter) -> Result<(), Error> {
        match parameter.kind {
            Kind::Number { least, most, .. } | Kind::Automatic { least, most, .. }
                if !(least..=most).contains(self) =>
            {
                Err(Error::out_of_range(parameter.name, format!("from {least} to {most}"), *self))
            }
            Kind::Length if !(*self > 0.0 && self.is_finite()) => {
                Err(Error::out_of_range(parameter.name, "a length above 0", *self))
            }
            _ => Ok(()),
        }
    }
}

impl Setting for usize {
    fn default_of(kind: Kind) -> Self {
        f64::default_of(kind) as usize
    }

    fn from_value(parameter: &Parameter, value: Value) -> Result<Self, Error> {
        let number = f64::from_value(parameter, value)?;
        number.check(parameter)?;
        if number.fract() == 0.0 { Ok(number as usize) } else { Err(parameter.wrong_kind()) }
    }

    fn check(&self, parameter: &Parameter) -> Result<(), Error> {
        (*self as f64).check(parameter)
    }
}

impl Setting for bool {
    fn default_of(_: Kind) -> Self {
        false
    }

    fn from_value(parameter: &Parameter, value: Value) -> Result<Self, Error> {
        match value {
            Value::Number(0.0) => Ok(false),
            Value::Number(1.0) => Ok(true),
            _ => Err(parameter.wrong_kind()),
        }
    }
}

impl<const COUNT: usize> Setting for [f64; COUNT] {
    fn default_of(_: Kind) -> Self {
        [0.0; COUNT]
    }

    fn from_value(parameter: &Parameter, value: Value) -> Result<Self, Error> {
        let Value::Numbers(numbers) = value else { return Err(parameter.wrong_kind()) };
        numbers.try_into().map_err(|_| parameter.wrong_kind())
    }

    fn check(&self, parameter: &Parameter) -> Result<(), Error> {
        if self.iter().all(|number| number.is_finite()) { Ok(()) } else { Err(parameter.wrong_kind()) }
    }
}

impl Setting for String {
    fn default_of(_: Kind) -> Self {
        Self::new()
    }

    fn from_value(parameter: &Parameter, value: Value) -> Result<Self, Error> {
        if let Value::Text(text) = value { Ok(text.into()) } else { Err(parameter.wrong_kind()) }
    }

    fn check(&self, parameter: &Parameter) -> Result<(), Error> {
        let plain = self.len() <= LONGEST_NAME
            && self.starts_with(|first: char| first.is_ascii_alphabetic())
            && self.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if plain { Ok(()) } else { Err(parameter.wrong_kind()) }
    }
}

impl Setting for Stored {
    fn default_of(_: Kind) -> Self {
        Self::default()
    }

    fn from_value(parameter: &Parameter, value: Value) -> Result<Self, Error> {
        if let Value::File(bytes) = value { Self::from_bytes(bytes) } else { Err(parameter.wrong_kind()) }
    }
}

impl<T: Setting> Setting for Option<T> {
    fn default_of(_: Kind) -> Self {
        None
    }

    fn from_value(parameter: &Parameter, value: Value) -> Result<Self, Error> {
        T::from_value(parameter, value).map(Some)
    }

    fn check(&self, parameter: &Parameter) -> Result<(), Error> {
        self.as_ref().map_or(Ok(()), |setting| setting.check(parameter))
    }
}

/// Declares an enum that a parameter chooses from by name, and its `KIND`. The first is the default.
macro_rules! choices {
    ($(#[$meta:meta])* pub enum $name:ident { $($(#[$inner:meta])* $variant:ident = $text:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum $name {
            $($(#[$inner])* $variant,)+
        }

        impl $name {
            pub const KIND: $crate::parameters::Kind = $crate::parameters::Kind::Choice { choices: &[$($text),+] };
        }

        impl $crate::parameters::Setting for $name {
            fn default_of(_: $crate::parameters::Kind) -> Self {
                [$(Self::$variant),+][0]
            }

            fn from_value(
                parameter: &$crate::parameters::Parameter,
                value: $crate::parameters::Value,
            ) -> Result<Self, scanmend_geometry::Error> {
                match value {
                    $($crate::parameters::Value::Text($text) => Ok(Self::$variant),)+
                    _ => Err(parameter.wrong_kind()),
                }
            }
        }
    };
}
pub(crate) use choices;
