//! Mesh files as lossless documents.
//!
//! A [`Document`] keeps the bytes it was read from. Encoding it in the same format replaces the
//! coordinates that moved and the normals that depend on them, and copies everything else.
//!
//! ```no_run
//! use std::path::Path;
//! use scanmend_io::{Document, replace_file};
//!
//! let document = Document::read(Path::new("scan.ply"))?;
//! let lifted: Vec<_> = document.positions().iter().map(|&[x, y, z]| [x, y, z + 1.0]).collect();
//! let target = Path::new("lifted.ply");
//! replace_file(target, &document.encode(&lifted, target)?.bytes, &|| false)?;
//! # Ok::<(), scanmend_io::Error>(())
//! ```

#![forbid(unsafe_code)]

mod attributes;
mod document;
mod error;
mod format;
mod movement;
mod normals;
mod numbers;
mod obj;
mod ply;
mod polygons;
mod references;
mod replace;
mod splice;
mod vector;

pub use document::{Document, Encoded, encode_mesh};
pub use error::Error;
pub use format::Format;
pub use polygons::triangulate;
pub use replace::{check_target, is_draft, replace_file};
