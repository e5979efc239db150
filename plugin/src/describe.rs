//! What `scanmend_describe` says.

use scanmend_core::depth::Camera;
use scanmend_core::operation::{OPERATIONS, Parameter, Section};
use scanmend_core::published::learn;
use serde_json::{Value, json};

pub const LEARN: &str = "learn";
pub const CONVERT: &str = "convert";

/// Whether a parameter, one of `all`, matters only to depth images and range scans.
fn is_depth_only(parameter: &Parameter, all: &[Parameter]) -> bool {
    let only_depth_has_a_method = all.iter().any(|other| other.name == "method" && other.section == Section::Depth);
    match parameter.section {
        Section::Depth => true,
        Section::Method => only_depth_has_a_method || parameter.name.starts_with("hole_"),
        Section::Main | Section::Cloud => false,
    }
}

fn entry(name: &str, label: &str, help: &str, parameters: &[Parameter]) -> Value {
    let described = |parameter: &Parameter| {
        let mut fields = json!(parameter);
        fields["depth_only"] = is_depth_only(parameter, parameters).into();
        fields
    };
    json!({ "name": name, "label": label, "help": help, "parameters": parameters.iter().map(described).collect::<Value>() })
}

pub fn description() -> Value {
    let operations: Value =
        OPERATIONS.iter().map(|each| entry(each.name, each.label, each.help, each.parameters)).collect();
    let tools = [
        entry(
            LEARN,
            "Learn",
            "Learn a dictionary from scans, for the local and global methods",
            learn::Options::PARAMETERS,
        ),
        entry(CONVERT, "Convert", "Write a scan in the format that the output's extension names", Camera::PARAMETERS),
    ];
    json!({ "version": env!("CARGO_PKG_VERSION"), "operations": operations, "tools": tools })
}
