//! New textures for the faces that a result added. The model's own are only read.

use std::{borrow::Cow, io::Cursor};

use scanmend_geometry::texture::{Atlas, Image};
use zune_jpeg::{
    JpegDecoder,
    zune_core::{bytestream::ZCursor, options::DecoderOptions},
};

use crate::{
    attributes::{Attribute, Attributes, Material, Shared, Texture},
    change::Change,
    folder::{Folder, Found, PICTURES},
    limits,
    output::Output,
};

/// The places of the added faces in a new image, and that image as a PNG.
pub(crate) struct Painting {
    pub atlas: Atlas,
    pub colour: Vec<u8>,
}

impl Painting {
    /// `uvs` and `materials` are the result's, and `textures` has each material's colour.
    /// `None` if there is nothing to paint, or nothing to paint it from.
    pub fn new<'a>(
        change: &Change,
        uvs: &Attribute<[f64; 2]>,
        materials: &[u32],
        textures: impl Fn(u32) -> Option<&'a Texture>,
        folder: &Folder,
        output: &mut Output,
    ) -> Option<Self> {
        let mut is_unread = false;
        let size_of = |material: u32| {
            let size = load(textures(material)?, folder).and_then(|bytes| decode(&bytes, false));
            is_unread |= size.is_none();
            Some(size?.size)
        };
        let atlas =
            Atlas::new(change.faces.as_ref()?, change.positions, uvs, materials, size_of, output.cancel.clone());
        let atlas = atlas.map_err(|cause| output.failure = Some(cause.to_string())).ok()?;
        let colour = atlas.as_ref().and_then(|atlas| paint(atlas, &textures, folder));
        if is_unread || atlas.is_some() && colour.is_none() {
            output.notes.push(
                "new faces were not painted where a texture is damaged, is not in the model's folder, or is neither PNG nor JPEG"
                    .into(),
            );
        }
        Some(Self { atlas: atlas?, colour: colour? })
    }

    /// Gives the painted faces their new UVs.
    pub fn place(&self, uvs: &mut Attribute<[f64; 2]>, change: &Change) {
        let (polygons, mut known) = (change.polygons(), foldhash::HashMap::default());
        let of_corner = uvs.of_corner.get_or_insert_with(|| polygons.corners.clone());
        for (corner, uv) in self.atlas.faces.iter().flat_map(|(face, uvs)| polygons.span(*face).zip(uvs)) {
            of_corner[corner] = *known.entry(crate::vector::key(*uv)).or_insert_with(|| {
                uvs.values.push(*uv);
                uvs.values.len() as u32 - 1
            });
        }
    }

    /// The materials of the painted faces, in order.
    pub fn materials(&self, of_face: &[u32]) -> Vec<u32> {
        let mut materials: Vec<u32> = self.atlas.faces.iter().map(|(face, _)| of_face[*face]).collect();
        materials.sort_unstable();
        materials.dedup();
        materials
    }
}

impl Attributes {
    /// Gives the added faces of a result copies of their materials, with a new texture.
    pub fn paint(&mut self, change: &Change, folder: &Folder, output: &mut Output) {
        let (Some(uvs), Some(Shared { items, of_face })) = (&mut self.uvs, &mut self.materials) else { return };
        let textures = |material: u32| items[material as usize].texture.as_ref();
        let Some(painting) = Painting::new(change, uvs, of_face, textures, folder, output) else { return };
        painting.place(uvs, change);
        uvs.prune(|_| false);
        let (first, sources) = (items.len(), painting.materials(of_face));
        for &source in &sources {
            let Material { name, colour, .. } = &items[source as usize];
            let texture = Some(Texture::Embedded { bytes: painting.colour.clone(), extension: "png" });
            items.push(Material { name: format!("{name}{SUFFIX}"), colour: *colour, texture });
        }
        for &(face, _) in &painting.atlas.faces {
            of_face[face] = (first + sources.partition_point(|&source| source < of_face[face])) as u32;
        }
    }
}

/// What the names of the new materials and images end in.
pub(crate) const SUFFIX: &str = "_filled";

/// One map of the added faces as a PNG, from that map of each material. `None` if none can be read.
pub(crate) fn paint<'a>(
    atlas: &Atlas,
    textures: impl Fn(u32) -> Option<&'a Texture>,
    folder: &Folder,
) -> Option<Vec<u8>> {
    let mut has_any = false;
    let image =
        atlas.paint(|material| decode(&load(textures(material)?, folder)?, true).inspect(|_| has_any = true)).ok()?;
    has_any.then_some(())?;
    let (mut bytes, is_opaque) = (Vec::new(), image.pixels.iter().all(|pixel| pixel[3] == u8::MAX));
    let mut encoder = png::Encoder::new(&mut bytes, image.size[0] as u32, image.size[1] as u32);
    encoder.set_color(if is_opaque { png::ColorType::Rgb } else { png::ColorType::Rgba });
    encoder.set_compression(png::Compression::Fast);
    let channels = if is_opaque { 3 } else { 4 };
    let data: Vec<u8> = image.pixels.iter().flat_map(|pixel| &pixel[..channels]).copied().collect();
    encoder.write_header().and_then(|mut writer| writer.write_image_data(&data)).ok()?;
    Some(bytes)
}

fn load<'a>(texture: &'a Texture, folder: &'a Folder) -> Option<Cow<'a, [u8]>> {
    match texture {
        Texture::Embedded { bytes, .. } => Some(bytes.into()),
        Texture::Named { base, name } => match folder.find(base, name, PICTURES)? {
            Found::Own(file) => folder.load(&file).ok(),
            Found::Other(_) => None,
        },
    }
}

/// A PNG or a JPEG. Without `has_pixels` only its size is read.
fn decode(bytes: &[u8], has_pixels: bool) -> Option<Image<'static>> {
    let checked = |size: [usize; 2]| {
        (size[0] * size[1] > 0 && limits::check_pixels((size[0] * size[1]) as u64, 8).is_ok()).then_some(size)
    };
    let (size, data) = if bytes.starts_with(b"\x89PNG") {
        let mut decoder = png::Decoder::new(Cursor::new(bytes));
        decoder.set_transformations(png::Transformations::normalize_to_color8());
        let mut reader = decoder.read_info().ok()?;
        let size = checked([reader.info().width, reader.info().height].map(|length| length as usize))?;
        let mut data = Vec::new();
        if has_pixels {
            data.resize(reader.output_buffer_size()?, 0);
            reader.next_frame(&mut data).ok()?;
        }
        (size, data)
    } else {
        let options =
            DecoderOptions::default().set_max_width(usize::from(u16::MAX)).set_max_height(usize::from(u16::MAX));
        let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), options);
        decoder.decode_headers().ok()?;
        let size = checked(decoder.info().map(|info| [info.width, info.height].map(usize::from))?)?;
        (size, if has_pixels { decoder.decode().ok()? } else { Vec::new() })
    };
    let pixel = |channels: &[u8]| match *channels {
        [red, green, blue] => [red, green, blue, u8::MAX],
        [red, green, blue, opacity] => [red, green, blue, opacity],
        [grey, opacity] => [grey, grey, grey, opacity],
        _ => [channels[0], channels[0], channels[0], u8::MAX],
    };
    Some(Image { size, pixels: data.chunks_exact((data.len() / (size[0] * size[1])).max(1)).map(pixel).collect() })
}
