//! Keeps a resized GeoTIFF in its place on the map.

use tiff::tags::Tag;

use super::Reader;
use crate::projection::geo_key;

/// The key that says whether raster coordinates count from a pixel's corner or, as a point, its centre.
const RASTER_TYPE: u16 = 1025;
const PIXEL_IS_POINT: u16 = 2;

/// In old pixels.
#[derive(Clone, Copy)]
pub(crate) struct Resizing {
    /// How wide and high a new pixel is.
    pub pixel: [f64; 2],
    /// How far the outline moved to the right and down.
    pub offset: f64,
}

pub(super) struct Georeference {
    is_point: bool,
    /// How far a column and a row lead on the map, if the file says.
    steps: Option<[f64; 2]>,
}

impl Georeference {
    pub fn read(reader: &mut Reader) -> Self {
        let keys = reader.get_tag_u16_vec(Tag::GeoKeyDirectoryTag).unwrap_or_default();
        let scale = reader.get_tag_f64_vec(Tag::ModelPixelScaleTag).unwrap_or_default();
        Self {
            is_point: geo_key(&keys, RASTER_TYPE) == Some(PIXEL_IS_POINT),
            steps: scale.first_chunk().map(|&[x, y]| [x, -y]),
        }
    }

    /// Changes the values of a tag, if it is one that places the image.
    pub fn adjust(&self, tag: Tag, values: &mut [f64], Resizing { pixel, offset }: Resizing) {
        // The new raster's origin, in the old one's coordinates.
        let origin = pixel.map(|size| offset + if self.is_point { (size - 1.0) / 2.0 } else { 0.0 });
        match tag {
            Tag::ModelPixelScaleTag => values.iter_mut().zip(pixel).for_each(|(scale, size)| *scale *= size),
            Tag::ModelTiepointTag => {
                for tie in values.as_chunks_mut::<6>().0 {
                    for axis in 0..2 {
                        // Many programs take a lone tie point to be at the origin, so it stays there.
                        match self.steps {
                            Some(steps) => tie[3 + axis] += origin[axis] * steps[axis],
                            None => tie[axis] -= origin[axis],
                        }
                        tie[axis] /= pixel[axis];
                    }
                }
            }
            Tag::ModelTransformationTag => {
                for [x, y, _, shift] in values.as_chunks_mut::<4>().0 {
                    *shift += *x * origin[0] + *y * origin[1];
                    (*x, *y) = (*x * pixel[0], *y * pixel[1]);
                }
            }
            _ => {}
        }
    }
}
