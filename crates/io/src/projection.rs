//! What the name or description of a coordinate system says about the coordinates.

use crate::{movement::bounds, vector::Vector};

/// GeoTIFF's keys, which LAS uses too, and the values of the first.
pub(crate) const MODEL_TYPE: u16 = 1024;
pub(crate) const GEOGRAPHIC_SYSTEM: u16 = 2048;
pub(crate) const PROJECTED_SYSTEM: u16 = 3072;
pub(crate) const PROJECTED: u16 = 1;
pub(crate) const GEOGRAPHIC: u16 = 2;

/// A key's value in a GeoTIFF key directory, if it stands in the directory itself.
pub(crate) fn geo_key(directory: &[u16], key: u16) -> Option<u16> {
    directory.as_chunks::<4>().0.iter().skip(1).find(|entry| entry[..2] == [key, 0]).map(|entry| entry[3])
}

pub(crate) fn are_geographic(keys: &[u16]) -> bool {
    let has = |key: u16| geo_key(keys, key).is_some();
    geo_key(keys, MODEL_TYPE).map_or(has(GEOGRAPHIC_SYSTEM) && !has(PROJECTED_SYSTEM), |kind| kind == GEOGRAPHIC)
}

/// The number in a name such as `EPSG:32633`.
pub(crate) fn epsg_code(text: &str) -> Option<u16> {
    let (authority, code) = text.trim().split_once(':')?;
    code.trim().parse().ok().filter(|_| authority.eq_ignore_ascii_case("EPSG"))
}

/// Whether it has the form of well-known text: a keyword, and all else in brackets.
pub(crate) fn is_well_known_text(text: &str) -> bool {
    let keyword = text.split(['[', '(']).next().unwrap_or_default().trim().to_ascii_uppercase();
    (keyword.ends_with("CS") || keyword.ends_with("CRS")) && text.trim_end().ends_with([']', ')'])
}

/// Whether well-known text or an EPSG name gives longitude and latitude.
pub(crate) fn is_geographic(text: &str) -> bool {
    if let Some(code) = epsg_code(text) {
        // The registry's block for them. The few others in it have coordinates beyond any angle.
        return (4000..5000).contains(&code);
    }
    let text = text.to_ascii_uppercase().replace(char::is_whitespace, "").replace('(', "[");
    let has = |words: &[&str]| words.iter().any(|word| text.contains(word));
    // A projected system holds the geographic one that it is based on.
    has(&["GEOGCS[", "GEOGCRS[", "GEOGRAPHICCRS[", "CS[ELLIPSOIDAL"]) && !has(&["PROJCS[", "PROJCRS[", "PROJECTEDCRS["])
}

/// Projected points often keep the label of the geographic system that they came from.
pub(crate) fn may_be_degrees(positions: &[Vector]) -> bool {
    bounds(positions).iter().all(|[x, y, _]| x.abs() <= 360.0 && y.abs() <= 360.0)
}
