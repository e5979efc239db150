//! The one declaration of an operation's parameters.
//!
//! The command's flags, Python's keywords, the hosts' panels and the reference page are all made
//! from what [`parameters!`] declares.

use scanmend_geometry::Error;
use serde::Serialize;

use super::Scope;

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Parameter {
    pub name: &'static str,
    pub label: &'static str,
    pub help: &'static str,
    pub section: Section,
    #[serde(skip)]
    pub scope: Scope,
    /// The parameters that take its place, if they are set.
    #[serde(skip)]
    pub unless: &'static [&'static str],
    #[serde(flatten)]
    pub kind: Kind,
}

/// Where a parameter stands in help and in panels.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Section {
    Main,
    /// For point clouds only.
    Cloud,
    /// The settings of a published algorithm, which few users need.
    Method,
    /// For depth images and range scans only, which the hosts do not hold.
    Depth,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Kind {
    /// An `f64`, or a `usize` if `whole`. Sliders stop at `usual_most`; larger values can be typed.
    Number { default: f64, least: f64, most: f64, usual_most: f64, whole: bool },
    /// The same in an `Option`, chosen by the operation unless it is set.
    Automatic { least: f64, most: f64, whole: bool },
    /// An `Option<f64>`: a positive length in the input's units.
    Length,
    /// A `bool`, off by default.
    Flag,
    /// An enum from [`choices!`]. The first choice is the default.
    Choice { choices: &'static [&'static str] },
    /// An `Option<[f64; N]>` of finite numbers, with a name for each.
    Numbers { parts: &'static [&'static str] },
    /// An `Option<String>`: a name of letters, digits and underscores, which every format can hold.
    Name,
    /// The contents of a file that the user may name.
    File,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Value<'a> {
    /// A flag takes 0 or 1.
    Number(f64),
    Numbers(&'a [f64]),
    /// A choice or a name.
    Text(&'a str),
    File(&'a [u8]),
}

impl Parameter {
    pub fn wrong_kind(&self) -> Error {
        let expected = match self.kind {
            Kind::Number { whole: true, .. } | Kind::Automatic { whole: true, .. } => "a whole number".into(),
            Kind::Number { .. } | Kind::Automatic { .. } | Kind::Length => "a number".into(),
            Kind::Flag => "true or false".into(),
            Kind::Choice { choices } => format!("one of: {}", choices.join(", ")),
            Kind::Numbers { parts } => format!("{} finite numbers: {}", parts.len(), parts.join(",")),
            Kind::Name => "a name of up to 60 letters, digits and underscores that starts with a letter".into(),
            Kind::File => "a file's path".into(),
        };
        Error::WrongKind { name: self.name, expected }
    }
}

/// An options struct, seen by name. [`parameters!`] implements it.
pub trait Parameters {
    fn set(&mut self, name: &str, value: Value) -> Result<(), Error>;
}

/// The lists end to end, each narrowed to its scope, and how many that makes. A name is declared by the first that has
/// it. `COUNT` must be their total length.
pub(crate) const fn joined<const COUNT: usize>(lists: &[(&[Parameter], Scope)]) -> ([Parameter; COUNT], usize) {
    let (section, scope, kind) = (Section::Main, Scope::ALL, Kind::Flag);
    let mut all = [Parameter { name: "", label: "", help: "", section, scope, unless: &[], kind }; COUNT];
    let (mut list, mut next, mut filled) = (0, 0, 0);
    while list < lists.len() {
        let (members, scope) = lists[list];
        if next < members.len() {
            all[filled] = Parameter { scope: members[next].scope.and(scope), ..members[next] };
            let mut first = 0;
            while !all[first].name.eq_ignore_ascii_case(members[next].name) {
                first += 1;
            }
            (next, filled) = (next + 1, filled + (first == filled) as usize);
        } else {
            (list, next) = (list + 1, 0);
        }
    }
    (all, filled)
}

/// Declares an options struct with its defaults, its range check and its `PARAMETERS`.
/// Each field's doc comment is the help that users see. `..name: Type` takes in another such struct.
/// `for SCOPE` says where a field, a group or the whole has an effect, and `unless name` what overrules a field.
macro_rules! parameters {
    (
        $(#[$meta:meta])*
        pub struct $options:ident in $section:ident $(for ($whole:expr))? {
            $($(#[doc = $help:literal])+ $name:ident($label:literal $(for $scope:expr)? $(, unless $unless:ident)?): $type:ty = $kind:expr,)*
            $(..$group:ident $(for ($narrowed:expr))?: $members:ty,)*
        }
    ) => {
        $(#[$meta])*
        pub struct $options {
            $($(#[doc = $help])+ pub $name: $type,)*
            $(pub $group: $members,)*
        }

        const _: () = {
            use $crate::parameters::{Parameter, Parameters, Scope, Value, joined};

            // Each field's declaration, under the field's own name.
            $(#[expect(non_upper_case_globals)]
            const $name: Parameter = Parameter {
                name: stringify!($name),
                label: $label,
                help: concat!($($help),+).trim_ascii(),
                section: $crate::parameters::Section::$section,
                scope: Scope::ALL $(.and($scope))?,
                unless: &[$(stringify!($unless))?],
                kind: $kind,
            };)*
            const OWN: &[Parameter] = &[$($name),*];

            const WHOLE: Scope = Scope::ALL $(.and($whole))?;

            const COUNT: usize = OWN.len() $(+ <$members>::PARAMETERS.len())*;
            const JOINED: &([Parameter; COUNT], usize) =
                &joined(&[(OWN, WHOLE) $(, (<$members>::PARAMETERS, WHOLE $(.and($narrowed))?))*]);

            impl $options {
                pub const PARAMETERS: &[Parameter] = JOINED.0.split_at(JOINED.1).0;

                /// Refuses values that are out of range.
                pub fn check(&self) -> Result<(), scanmend_geometry::Error> {
                    $($crate::parameters::Setting::check(&self.$name, &$name)?;)*
                    $(self.$group.check()?;)*
                    Ok(())
                }
            }

            impl Default for $options {
                fn default() -> Self {
                    Self { $($name: $crate::parameters::Setting::default_of($name.kind),)* $($group: Default::default(),)* }
                }
            }

            impl Parameters for $options {
                fn set(&mut self, name: &str, value: Value) -> Result<(), scanmend_geometry::Error> {
                    let names = |list: &'static [Parameter]| list.iter().map(|parameter| parameter.name);
                    match name {
                        $(stringify!($name) => {
                            let setting: $type = $crate::parameters::Setting::from_value(&$name, value)?;
                            $crate::parameters::Setting::check(&setting, &$name)?;
                            self.$name = setting;
                        })*
                        $(_ if names(<$members>::PARAMETERS).any(|known| known == name) => {
                            self.$group.set(name, value)?;
                        })*
                        _ => return Err(scanmend_geometry::Error::unknown("parameter", name, names(Self::PARAMETERS))),
                    }
                    Ok(())
                }
            }
        };
    };
}
pub(crate) use parameters;
