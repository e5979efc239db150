//! The file formats, and the things that get saved under their names by mistake.

use std::path::Path;

use crate::{error::Error, text::BYTE_ORDER_MARK};

/// A file format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Obj,
    Ply,
    Stl,
    Off,
    Gltf,
    Glb,
    Xyz,
    Pts,
    Csv,
    Las,
    Laz,
    E57,
    Png,
    Tiff,
    Pfm,
    Usd,
    Usda,
    Usdc,
    Usdz,
    ThreeMf,
    Exr,
    Txt,
    Pcd,
    Ptx,
    Fbx,
}

/// The most that a format holds. One for meshes holds bare points too, but for STL and 3MF.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    Mesh,
    Points,
    Depth,
}

const FORMATS: &[(Format, &str, &[&str], Holds)] = &[
    (Format::Obj, "OBJ", &["obj"], Holds::Mesh),
    (Format::Ply, "PLY", &["ply"], Holds::Mesh),
    (Format::Stl, "STL", &["stl"], Holds::Mesh),
    (Format::Off, "OFF", &["off"], Holds::Mesh),
    (Format::Gltf, "glTF", &["gltf"], Holds::Mesh),
    (Format::Glb, "GLB", &["glb"], Holds::Mesh),
    (Format::Xyz, "XYZ", &["xyz"], Holds::Points),
    (Format::Pts, "PTS", &["pts"], Holds::Points),
    (Format::Csv, "CSV", &["csv"], Holds::Points),
    (Format::Las, "LAS", &["las"], Holds::Points),
    (Format::Laz, "LAZ", &["laz"], Holds::Points),
    (Format::E57, "E57", &["e57"], Holds::Points),
    (Format::Png, "PNG", &["png"], Holds::Depth),
    (Format::Tiff, "TIFF", &["tif", "tiff"], Holds::Depth),
    (Format::Pfm, "PFM", &["pfm"], Holds::Depth),
    (Format::Usd, "USD", &["usd"], Holds::Mesh),
    (Format::Usda, "USDA", &["usda"], Holds::Mesh),
    (Format::Usdc, "USDC", &["usdc"], Holds::Mesh),
    (Format::Usdz, "USDZ", &["usdz"], Holds::Mesh),
    (Format::ThreeMf, "3MF", &["3mf"], Holds::Mesh),
    (Format::Exr, "EXR", &["exr"], Holds::Depth),
    (Format::Txt, "TXT", &["txt", "asc"], Holds::Points),
    (Format::Pcd, "PCD", &["pcd"], Holds::Points),
    (Format::Ptx, "PTX", &["ptx"], Holds::Points),
    (Format::Fbx, "FBX", &["fbx"], Holds::Mesh),
];

const THROUGH_BLENDER: &str = "use the Blender add-on, or convert it to or from GLB or OBJ in Blender";

/// Formats that users have and we do not read: extensions, name, and a way in.
const FOREIGN: &[(&[&str], &str, &str)] = &[
    (&["abc"], "Alembic", THROUGH_BLENDER),
    (&["blend"], "Blender's own format", THROUGH_BLENDER),
    (&["dae"], "Collada", "convert it to or from OBJ in MeshLab"),
    (&["3ds", "wrl", "x3d"], "this mesh format", "convert it to or from OBJ or PLY in MeshLab"),
    (&["drc"], "Draco", "unpack it to PLY with draco_decoder"),
    (&["step", "stp", "iges", "igs"], "CAD geometry", "export a mesh as STL or OBJ from the CAD program"),
    (&["rcp", "rcs", "fls"], "this scanner format", "export E57 from the program that made it"),
    (&["jpg", "jpeg"], "JPEG", "it cannot hold depth, so use the camera's 16-bit PNG or TIFF"),
    (&["zip", "gz", "7z"], "an archive", "unpack it first"),
];

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|extension| found.eq_ignore_ascii_case(extension)))
}

impl Format {
    /// The format that the extension of `path` names, in any letter case.
    pub fn of(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let found = FORMATS.iter().find(|entry| has_extension(path, entry.2));
        found.map(|entry| entry.0).ok_or_else(|| Error::UnknownFormat { path: path.into() })
    }

    pub fn name(self) -> &'static str {
        FORMATS[self as usize].1
    }

    /// The usual one, without its dot.
    pub fn extension(self) -> &'static str {
        FORMATS[self as usize].2[0]
    }

    pub fn holds(self) -> Holds {
        FORMATS[self as usize].3
    }

    /// Whether a file of this format can be written as `other` by changing only how it is packed.
    pub(crate) fn is_kin_of(self, other: Self) -> bool {
        use Format::{Glb, Gltf, Las, Laz};
        self == other
            || self.is_usd() && other.is_usd()
            || matches!((self, other), (Gltf, Glb) | (Glb, Gltf) | (Las, Laz) | (Laz, Las))
    }

    pub fn is_usd(self) -> bool {
        matches!(self, Self::Usd | Self::Usda | Self::Usdc | Self::Usdz)
    }

    pub(crate) fn needs_faces(self) -> bool {
        matches!(self, Self::Stl | Self::ThreeMf)
    }
}

/// Why `path` names no format of ours, and what to do.
pub(crate) fn unsupported(path: &Path) -> String {
    if let Some((_, name, way)) = FOREIGN.iter().find(|entry| has_extension(path, entry.0)) {
        return format!("{name} is not supported; {way}");
    }
    let known: Vec<_> = FORMATS.iter().map(|entry| entry.2[0]).collect();
    format!("unsupported format; the name must end in .{}", known.join(", ."))
}

/// What an unreadable file really is, where that says more than the reader's own complaint.
pub(crate) fn mistaken_content(bytes: &[u8], format: Format) -> Option<String> {
    let text = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes).trim_ascii_start();
    let said = match text {
        [] => "the file is empty",
        [b'<', ..] => "this is a web page (HTML or XML), not a model; download the raw file again",
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] if format.holds() == Holds::Mesh => "this is UTF-16 text; save it as UTF-8",
        [b'P', b'K', 3, 4, ..] if format.is_usd() || format == Format::ThreeMf => return None,
        [0x1f, 0x8b, ..] | [b'P', b'K', 3, 4, ..] => "this is a compressed archive; unpack it first",
        [0xff, 0xd8, 0xff, ..] => "this is a JPEG colour photo, which holds neither depth nor a model",
        _ if text.starts_with(b"version https://git-lfs") => {
            "this is a Git LFS pointer, not a model; fetch the file with `git lfs pull`"
        }
        _ if text.starts_with(b"Ptex") => "this is a Ptex texture, not a scan",
        _ => {
            let real = signed_as(text).filter(|real| !real.is_kin_of(format))?;
            return Some(format!("the content is {}; rename the file to end in .{}", real.name(), real.extension()));
        }
    };
    Some(said.into())
}

/// The format whose signature a file starts with.
fn signed_as(bytes: &[u8]) -> Option<Format> {
    Some(match bytes {
        [b'p', b'l', b'y', b'\r' | b'\n', ..] => Format::Ply,
        [b'g', b'l', b'T', b'F', ..] => Format::Glb,
        [b'L', b'A', b'S', b'F', ..] => Format::Las,
        _ if bytes.starts_with(b"#usda ") || bytes.starts_with(b"PXR-USDC") => Format::Usd,
        _ if bytes.starts_with(b"ASTM-E57") => Format::E57,
        _ if bytes.starts_with(b"Kaydara FBX") || bytes.starts_with(b"; FBX ") => Format::Fbx,
        _ if bytes.starts_with(b"# .PCD") => Format::Pcd,
        [0x76, 0x2f, 0x31, 0x01, ..] => Format::Exr,
        [0x89, b'P', b'N', b'G', ..] => Format::Png,
        [b'I', b'I', 42, 0, ..] | [b'M', b'M', 0, 42, ..] => Format::Tiff,
        _ => return None,
    })
}
