//! Writes a new PTX file: one scan of one row, from the origin.

use crate::{
    attributes::{intensity_range, whole_channel},
    error::Fault,
    layout::Model,
    numbers::{COLOUR_DECIMALS, Coordinates, print_integer, print_rounded},
};

/// PTX counts intensities from 0 to 1, and has this for none.
const NO_INTENSITY: f64 = 0.5;

pub(crate) fn write(model: &mut Model) -> Result<Vec<u8>, Fault> {
    let (points, coordinates) = (model.placed_vertices()?, Coordinates::new(model.movement));
    let (colours, intensities) = (model.attributes.colours.take(), model.attributes.take_field("intensity"));
    let [low, high] = intensity_range(intensities.as_deref().unwrap_or_default());
    let axes = "0 0 0\n1 0 0\n0 1 0\n0 0 1\n1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n";
    let mut text = format!("{}\n1\n{axes}", points.len()).into_bytes();
    for point in points {
        let start = text.len();
        coordinates.print(&mut text, point, b' ');
        if text[start..].iter().all(|byte| b"-0. ".contains(byte)) {
            // It would be read as a ray that hit nothing.
            text.truncate(start);
            text.extend(b"0 0 1e-15");
        }
        let intensity = intensities.as_ref().map(|all| (all[point] - low) / (high - low));
        text.push(b' ');
        print_rounded(&mut text, intensity.filter(|it| it.is_finite()).unwrap_or(NO_INTENSITY), COLOUR_DECIMALS);
        for channel in colours.iter().flat_map(|colours| colours[point]) {
            text.push(b' ');
            print_integer(&mut text, whole_channel(channel, 255));
        }
        text.push(b'\n');
    }
    Ok(text)
}
