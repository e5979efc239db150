//! Meshes, point clouds and depth images as lossless documents.
//!
//! A [`Document`] keeps the bytes it was read from. Encoding it in the same format replaces what an
//! operation changed and copies everything else. Another format gets what it can hold, and a note
//! names the rest.
//!
//! ```no_run
//! use std::path::Path;
//! use scanmend_io::Document;
//!
//! let document = Document::read(Path::new("scan.ply"))?;
//! let lifted: Vec<_> = document.positions().iter().map(|&[x, y, z]| [x, y, z + 1.0]).collect();
//! let target = Path::new("lifted.ply");
//! document.encode(&lifted, target)?.save(target, &|| false)?;
//! # Ok::<(), scanmend_io::Error>(())
//! ```

#![forbid(unsafe_code)]

mod attributes;
mod blocks;
mod change;
mod colour;
mod conventions;
mod depth;
mod document;
mod e57;
mod encode;
mod error;
mod fbx;
mod file_bytes;
mod folder;
mod format;
mod gltf;
mod las;
mod layout;
mod limits;
mod lines;
mod mesh;
mod movement;
mod normals;
mod numbers;
mod obj;
mod off;
mod output;
mod package;
mod painting;
mod pcd;
mod pieces;
mod placing;
mod ply;
mod polygons;
mod projection;
mod ptx;
mod replace;
mod scalar;
mod set_aside;
mod splice;
mod stations;
mod stl;
mod table;
mod text;
mod text_rows;
mod three_mf;
mod usd;
mod vector;

pub use conventions::{Frame, Up};
pub use document::Document;
pub use encode::{Edited, encode_mesh};
pub use error::Error;
pub use format::{Format, Holds};
pub use output::{Encoded, SideFile};
pub use replace::{check_target, is_draft, replace_file};
pub use table::why_no_points;
pub use usd::usd_tokens;
