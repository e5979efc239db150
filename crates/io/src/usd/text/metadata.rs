//! Text gives no types to metadata, so they have to be known.

use crate::usd::value::code::*;

/// The keyword, the field that holds it if that has another name, its type, and whether it is an array.
const METADATA: &[(&str, &str, u8, bool)] = &[
    ("active", "", BOOL, false),
    ("allowedTokens", "", TOKEN, true),
    ("apiSchemas", "", TOKEN_LIST, false),
    ("assetInfo", "", DICTIONARY, false),
    ("bindMaterialAs", "", TOKEN, false),
    ("clipSets", "", STRING_LIST, false),
    ("clips", "", DICTIONARY, false),
    ("colorConfiguration", "", ASSET, false),
    ("colorManagementSystem", "", TOKEN, false),
    ("colorSpace", "", TOKEN, false),
    ("comment", "", STRING, false),
    ("connectability", "", TOKEN, false),
    ("constraintTargetIdentifier", "", TOKEN, false),
    ("customData", "", DICTIONARY, false),
    ("customLayerData", "", DICTIONARY, false),
    ("defaultPrim", "", TOKEN, false),
    ("displayGroup", "", STRING, false),
    ("displayGroupOrder", "", STRING_VECTOR, false),
    ("displayName", "", STRING, false),
    ("doc", "documentation", STRING, false),
    ("elementSize", "", INT, false),
    ("endFrame", "", DOUBLE, false),
    ("endTimeCode", "", DOUBLE, false),
    ("expressionVariables", "", DICTIONARY, false),
    ("fallbackPrimTypes", "", DICTIONARY, false),
    ("framePrecision", "", INT, false),
    ("framesPerSecond", "", DOUBLE, false),
    ("hidden", "", BOOL, false),
    ("inactiveIds", "", INT64_LIST, false),
    ("inherits", "inheritPaths", PATH_LIST, false),
    ("instanceable", "", BOOL, false),
    ("interpolation", "", TOKEN, false),
    ("kilogramsPerUnit", "", DOUBLE, false),
    ("kind", "", TOKEN, false),
    ("limits", "", DICTIONARY, false),
    ("metersPerUnit", "", DOUBLE, false),
    ("outputName", "", TOKEN, false),
    ("owner", "", STRING, false),
    ("payload", "", PAYLOAD_LIST, false),
    ("payloadAssetDependencies", "", ASSET, true),
    ("references", "", REFERENCE_LIST, false),
    ("renderSettingsPrimPath", "", STRING, false),
    ("renderType", "", TOKEN, false),
    ("sdrMetadata", "", DICTIONARY, false),
    ("specializes", "", PATH_LIST, false),
    ("startFrame", "", DOUBLE, false),
    ("startTimeCode", "", DOUBLE, false),
    ("timeCodesPerSecond", "", DOUBLE, false),
    ("uiHints", "", DICTIONARY, false),
    ("unauthoredValuesIndex", "", INT, false),
    ("upAxis", "", TOKEN, false),
    ("variantSets", "variantSetNames", STRING_LIST, false),
    ("variants", "variantSelection", SELECTIONS, false),
    ("weight", "", FLOAT, false),
];

/// Metadata with a syntax of its own, which only stays in its own encoding.
pub(super) const SPECIAL: &[&str] =
    &["relocates", "permission", "symmetryFunction", "displayUnit", "prefixSubstitutions", "suffixSubstitutions"];

pub(super) struct Metadatum {
    pub keyword: &'static str,
    pub field: &'static str,
    pub code: u8,
    pub is_array: bool,
}

pub(super) fn known() -> impl Iterator<Item = Metadatum> {
    METADATA.iter().map(|&(keyword, field, code, is_array)| Metadatum {
        keyword,
        field: if field.is_empty() { keyword } else { field },
        code,
        is_array,
    })
}
