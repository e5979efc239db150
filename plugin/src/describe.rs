//! What `scanmend_describe` says.

use scanmend_core::learn;
use scanmend_core::parameters::Conversion;
use scanmend_core::parameters::{Method, Parameter, Scope, TeachingSettings};
use scanmend_core::registry::OPERATIONS;
use scanmend_geometry::InputKind;
use serde_json::{Value, json};

pub const LEARN: &str = "learn";
pub const TEACH: &str = "teach";
pub const CONVERT: &str = "convert";

/// For each kind of input, the methods with which a parameter has an effect.
fn applies_to(scope: Scope) -> Value {
    let methods = |kind| Method::NAMED.into_iter().filter(move |&(method, _)| scope.meets(Scope::of(kind, method)));
    let of_kind = |kind: InputKind| (kind.name(), methods(kind).map(|(_, name)| name).collect::<Value>());
    InputKind::ALL.into_iter().map(of_kind).collect()
}

fn entry(name: &str, label: &str, help: &str, parameters: &[Parameter], steps: Scope) -> Value {
    let described = |parameter: &Parameter| {
        let mut fields = json!(parameter);
        fields["depth_only"] = (!parameter.scope.meets(Scope::MESHES.or(Scope::CLOUDS))).into();
        fields["applies_to"] = applies_to(parameter.scope.and(steps));
        fields
    };
    json!({ "name": name, "label": label, "help": help, "parameters": parameters.iter().map(described).collect::<Value>() })
}

pub fn description() -> Value {
    let operations: Value =
        OPERATIONS.iter().map(|each| entry(each.name, each.label, each.help, each.parameters, each.steps)).collect();
    let tools = [
        entry(
            LEARN,
            "Learn",
            "Learn a dictionary from scans, for the local and global methods",
            learn::Options::PARAMETERS,
            Scope::ALL,
        ),
        entry(
            TEACH,
            "Teach Scanner",
            "Teach the denoiser a scanner's noise, from scans of a flat board or of known objects",
            TeachingSettings::PARAMETERS,
            Scope::ALL,
        ),
        entry(
            CONVERT,
            "Convert",
            "Write a scan in the format that the output's extension names",
            Conversion::PARAMETERS,
            Scope::ALL,
        ),
    ];
    json!({ "version": env!("CARGO_PKG_VERSION"), "operations": operations, "tools": tools })
}
