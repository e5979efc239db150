//! A texture for the faces that a run added, from the host's images.

use scanmend_geometry::texture::{Atlas, Image};
use scanmend_geometry::{Attribute, Context, memory};

use crate::arrays::{HostArray, SCANMEND_FLOAT64, SCANMEND_INT32};
use crate::outputs::{Geometry, Output};
use crate::status::Failure;
use crate::{ScanmendJob, ScanmendStatus, with_state};

/// Red, green, blue and opacity in a byte each, packed row by row from the top. Null is no image.
#[repr(C)]
pub struct ScanmendImage {
    pub pixels: *const u8,
    pub columns: usize,
    pub rows: usize,
}

/// Paints the faces that the run added from the textures round them, in new images.
///
/// `uvs` has 2 values for each of the input's `corners`, from an image's lower left. `materials` has
/// a number below `material_count`, or -1, for each of its `faces`. `images` has one for each material,
/// for each of `map_count` maps in turn: first the colour, then any others, such as roughness.
///
/// It sets these outputs, which are empty if nothing borders on an image or the texture repeats:
/// - "painted_faces": the triangles that are to use the new images.
/// - "painted_uvs": 2 reals for each of their corners.
/// - "painted_size": the new images' columns, then their rows.
/// - "painted_pixels": 4 integers from 0 to 255 for each pixel, map after map.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scanmend_job_paint(
    job: *mut ScanmendJob,
    uvs: *const f64,
    corners: usize,
    materials: *const i32,
    faces: usize,
    images: *const ScanmendImage,
    material_count: usize,
    map_count: usize,
) -> ScanmendStatus {
    let array = |name, data, element_type, rows| HostArray { name, data, element_type, rows, stride: 0 };
    // SAFETY: the host's promise about all four pointers, of which the last three are only read.
    unsafe {
        with_state(job, |state| {
            let uvs = array("uvs", uvs.cast_mut().cast(), SCANMEND_FLOAT64, corners).read_reals(2)?;
            let materials =
                array("materials", materials.cast_mut().cast(), SCANMEND_INT32, faces).read_indices(1, true)?;
            let count =
                material_count.checked_mul(map_count).filter(|count| (1..1 << 24).contains(count) && !images.is_null());
            let count = count.ok_or_else(|| Failure::argument("there are no images, or impossibly many"))?;
            let given: Vec<ScanmendImage> = (0..count).map(|index| images.add(index).read_unaligned()).collect();
            let images = given.iter().map(|image| image.read()).collect::<Result<Vec<_>, _>>()?;
            let maps: Vec<_> = images.chunks(material_count).collect();
            (*job).until_cancelled(state, |state, context| {
                let made = state.geometry()?;
                made.painting = context.install(|| Painting::new(made, &uvs, &materials, &maps, context))?;
                Ok(())
            })
        })
    }
}

#[derive(Default)]
pub struct Painting {
    faces: Vec<u32>,
    uvs: Vec<f64>,
    size: Vec<u32>,
    /// Map after map.
    pixels: Vec<[u8; 4]>,
}

impl ScanmendImage {
    /// # Safety
    /// It must be as described, for as long as the result lives.
    pub unsafe fn read(&self) -> Result<Option<Image<'_>>, Failure> {
        if self.pixels.is_null() {
            return Ok(None);
        }
        let count = self.columns.checked_mul(self.rows).filter(|count| (1..=i32::MAX as usize).contains(count));
        let count = count.ok_or_else(|| Failure::argument("an image is empty or impossibly large"))?;
        // SAFETY: passed on from the caller. Bytes need no alignment.
        let pixels = unsafe { std::slice::from_raw_parts(self.pixels.cast::<[u8; 4]>(), count) };
        Ok(Some(Image { size: [self.columns, self.rows], pixels: pixels.into() }))
    }
}

impl Painting {
    /// `uvs` and `materials` are the input's. Each of `maps` has an image for each material; the first sets the scale.
    pub fn new(
        made: &Geometry,
        uvs: &[f64],
        materials: &[u32],
        maps: &[&[Option<Image>]],
        context: &Context,
    ) -> Result<Self, Failure> {
        let (faces, input) = (made.faces(), &made.input_faces.polygons);
        if [uvs.len(), materials.len()] != [2 * input.corners.len(), input.len()] {
            let (corners, faces) = (input.corners.len(), input.len());
            return Err(Failure::argument(format!(
                "the input has {corners} corners for UVs and {faces} faces for materials"
            )));
        }
        memory::check(150.0 * faces.polygons.corners.len() as f64)?;
        let uvs = Attribute::per_corner(faces.transfer_to_corners(uvs, 2).as_chunks().0.to_vec());
        let material = |face: usize| faces.origin(face).face.map_or(u32::MAX, |source| materials[source]);
        let materials: Vec<u32> = (0..faces.polygons.len()).map(material).collect();
        let image = |map: usize, material: u32| {
            let Image { size, pixels } = maps.get(map)?.get(material as usize)?.as_ref()?;
            Some(Image { size: *size, pixels: pixels[..].into() })
        };
        let size_of = |material: u32| Some(image(0, material)?.size);
        let Some(atlas) = Atlas::new(&faces, &made.positions, &uvs, &materials, size_of, context.cancel_flag())? else {
            return Ok(Self::default());
        };
        let mut pixels = Vec::new();
        for map in 0..maps.len() {
            pixels.extend_from_slice(&atlas.paint(|material| image(map, material))?.pixels);
        }
        Ok(Self {
            faces: atlas.faces.iter().map(|entry| entry.0 as u32).collect(),
            uvs: atlas.faces.iter().flat_map(|entry| entry.1.as_flattened()).copied().collect(),
            size: atlas.size.map(|length| length as u32).into(),
            pixels,
        })
    }

    pub fn output(&self, name: &str) -> Option<Output<'_>> {
        Some(match name {
            "painted_faces" => Output::Indices(self.faces[..].into(), 1),
            "painted_uvs" => Output::Reals(self.uvs[..].into(), 2),
            "painted_size" => Output::Indices(self.size[..].into(), 1),
            "painted_pixels" => Output::Indices(self.pixels.iter().flatten().map(|&byte| byte.into()).collect(), 4),
            _ => return None,
        })
    }
}
