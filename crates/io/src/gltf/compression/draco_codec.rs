//! Arrays to and from a Draco stream.

use draco_core::{
    AttributeValueIndex, DataType, DecodeLimits, DecoderBuffer, DracoError, EncoderBuffer, EncoderOptions,
    GeometryAttributeType, Mesh, MeshDecoder, MeshEncoder, PointAttribute, PointCloudEncoder, PointIndex,
};
use foldhash::HashMap;

use super::precision::Lattice;
use crate::{
    error::{Fault, printable},
    gltf::accessor::Array,
    limits,
    scalar::Scalar,
};

const TYPES: [(DataType, Scalar); 8] = [
    (DataType::Int8, Scalar::I8),
    (DataType::Uint8, Scalar::U8),
    (DataType::Int16, Scalar::I16),
    (DataType::Uint16, Scalar::U16),
    (DataType::Int32, Scalar::I32),
    (DataType::Uint32, Scalar::U32),
    (DataType::Float32, Scalar::F32),
    (DataType::Float64, Scalar::F64),
];
/// What decoding takes for each point or face.
const BYTES_EACH: usize = 160;
/// The method that keeps the order of points and faces, and packs less well.
const SEQUENTIAL: i32 = 0;

/// How an array's floats are rounded.
pub(super) enum Rounding {
    None,
    Lattice(Lattice),
    /// Unit normals, in so many bits.
    Octahedral(i32),
}

fn fault(cause: DracoError) -> Fault {
    Fault(format!("its Draco data is damaged: {}", printable(cause.to_string())))
}

/// A stream may hold more than its accessors declare, but not much: that is what memory is checked for.
pub(super) fn decode(stream: &[u8], declared: usize) -> Result<Mesh, Fault> {
    let most = 2 * declared as u64 + 1024;
    limits::check_vertices(declared as u64, BYTES_EACH)?;
    let limits = DecodeLimits::default().with_max_points(most).with_max_faces(most);
    let (limits, mut mesh) = (limits.with_max_decoded_bytes(most * 1024), Mesh::new());
    MeshDecoder::new().decode(&mut DecoderBuffer::new(stream).with_limits(limits), &mut mesh).map_err(fault)?;
    Ok(mesh)
}

/// The attribute `id`, in the type and width of `like`.
pub(super) fn array(mesh: &Mesh, id: usize, like: Array) -> Option<Array> {
    let attribute = mesh.attribute_by_unique_id(id as u32)?;
    let scalar = TYPES.iter().find(|entry| entry.0 == attribute.data_type())?.1;
    let (data, stride, width) =
        (attribute.buffer().data(), attribute.byte_stride() as usize, attribute.num_components());
    let full = match scalar.is_float() {
        false if like.scalar.is_float() && attribute.normalized() => scalar.narrow(f64::INFINITY),
        false => like.full(),
        true => 1.0,
    };
    let mut values = Vec::with_capacity(mesh.num_points() * like.width);
    for point in (0..mesh.num_points() as u32).map(PointIndex) {
        let element =
            data.get(attribute.mapped_index(point).0 as usize * stride..)?.get(..usize::from(width) * scalar.size())?;
        let end = values.len() + like.width;
        scalar.get_all(&element[..element.len().min(like.width * scalar.size())], &mut values, |part| part / full);
        values.resize(end, 1.0);
    }
    Some(Array { values, ..like })
}

fn attribute(name: &str, mut array: Array, rounding: &Rounding) -> PointAttribute {
    let kind = match name.split('_').next() {
        Some("POSITION") => GeometryAttributeType::Position,
        Some("NORMAL") if array.scalar.is_float() && array.width == 3 => GeometryAttributeType::Normal,
        Some("COLOR") => GeometryAttributeType::Color,
        Some("TEXCOORD") => GeometryAttributeType::TexCoord,
        _ => GeometryAttributeType::Generic,
    };
    // Points that share a position are joined across their seam, which packs far better.
    let places = if name == "POSITION" { join_equal(&mut array) } else { Vec::from_iter(0..array.len() as u32) };
    if let Rounding::Lattice(Lattice { origin, range, .. }) = rounding {
        // The encoder spreads its steps over the values, even those that no point has.
        array.values.reserve_exact(2 * origin.len());
        array.values.extend(origin.iter().copied().chain(origin.iter().map(|low| low + range)));
    }
    let (mut attribute, size) = (PointAttribute::new(), array.width * array.scalar.size());
    let data_type = TYPES.iter().find(|entry| entry.1 == array.scalar).expect("they include glTF's").0;
    attribute.init(kind, array.width as u8, data_type, array.is_normalised, array.len());
    array.put(attribute.buffer_mut().data_mut(), 0, size);
    attribute.set_explicit_mapping_from(&Vec::from_iter(places.into_iter().map(AttributeValueIndex)));
    attribute
}

/// Keeps the first of equal elements, and gives the new place of each.
fn join_equal(array: &mut Array) -> Vec<u32> {
    let (mut known, width, count) = (HashMap::default(), array.width, array.len());
    let place = |point: usize| {
        // Single precision holds every type that positions may have.
        let (next, bits) = (known.len(), array.first::<4>(point).map(|value| (value as f32 + 0.0).to_bits()));
        *known.entry(bits).or_insert_with(|| {
            array.values.copy_within(point * width..(point + 1) * width, next * width);
            next as u32
        })
    };
    let places = (0..count).map(place).collect();
    array.values.truncate(known.len() * width);
    places
}

/// The stream, and how many points it unpacks to. The attributes' ids count from 0.
pub(super) fn encode(
    attributes: Vec<(&str, Array, Rounding)>,
    indices: Option<Vec<u32>>,
    keeps_order: bool,
) -> Result<(Vec<u8>, usize), Fault> {
    let (mut mesh, mut options, mut buffer) = (Mesh::new(), EncoderOptions::new(), EncoderBuffer::new());
    let mut points = attributes.first().map_or(0, |first| first.1.len());
    mesh.set_num_points(points);
    for (name, array, rounding) in attributes {
        let id = mesh.add_attribute(attribute(name, array, &rounding));
        if let Rounding::Lattice(Lattice { bits, .. }) | Rounding::Octahedral(bits) = rounding {
            options.set_attribute_quantization(id, bits);
        }
    }
    if keeps_order || indices.is_none() {
        options.set_encoding_method(SEQUENTIAL);
    }
    let fault = |cause: DracoError| Fault(format!("it cannot be packed with Draco: {}", printable(cause.to_string())));
    if let Some(indices) = indices {
        mesh.set_num_faces(indices.len() / 3);
        mesh.set_faces_from_flat_indices(&indices);
        drop(indices);
        let mut encoder = MeshEncoder::new();
        encoder.set_mesh(mesh);
        points = encoder.encode_with_info(&options, &mut buffer).map_err(fault)?.num_encoded_points;
    } else {
        let mut encoder = PointCloudEncoder::new();
        encoder.set_point_cloud(mesh.into_point_cloud());
        encoder.encode(&options, &mut buffer).map_err(fault)?;
    }
    Ok((buffer.data().into(), points))
}
