//! Zip files that hold a model and its textures: USDZ and 3MF.

use std::{
    fmt::Display,
    io::{Cursor, Read, Write},
};

use foldhash::HashMap;
use zip::{CompressionMethod, ZipArchive, ZipWriter, result::ZipResult, write::SimpleFileOptions};

use crate::{
    error::{Fault, printable},
    limits,
};

pub(crate) const SIGNATURE: &[u8] = b"PK\x03\x04";
/// Deflate makes nothing smaller by more than this.
const BEST_RATIO: u64 = 1032;
/// Higher levels take several times as long, and save a tenth on numbers as text.
const LEVEL: i64 = 2;

pub(crate) struct Package<'a> {
    archive: ZipArchive<Cursor<&'a [u8]>>,
    /// Of all entries, in their order.
    pub names: Vec<String>,
    by_lower_name: HashMap<String, usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Packing {
    /// Uncompressed and on multiples of 64 bytes, as USDZ demands.
    Aligned,
    Deflated,
}

fn damaged(cause: impl Display) -> Fault {
    Fault(format!("the zip package is damaged or cut short: {}", printable(cause.to_string())))
}

impl<'a> Package<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, Fault> {
        if !bytes.starts_with(SIGNATURE) {
            return Err(Fault("this is no zip package, as a file of this format must be".into()));
        }
        let (mut archive, mut names, mut packed) =
            (ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?, Vec::new(), 0u64);
        for index in 0..archive.len() {
            let entry = archive.by_index_raw(index).map_err(damaged)?;
            let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
            // Entries that overlap could unpack to any size.
            packed = packed.saturating_add(entry.compressed_size());
            if packed > bytes.len() as u64 || entry.size() / BEST_RATIO > entry.compressed_size() {
                return Err(damaged(format!("{name} declares {} bytes, which it cannot hold", entry.size())));
            }
            names.push(name);
        }
        let by_lower_name = names.iter().enumerate().map(|(index, name)| (name.to_lowercase(), index)).collect();
        Ok(Self { archive, names, by_lower_name })
    }

    /// The entry that `name` leads to from the entry `from`. Letter case counts only between two that match.
    pub fn find(&self, from: &str, name: &str) -> Option<usize> {
        let mut parts: Vec<&str> = if name.starts_with('/') { Vec::new() } else { from.split('/').collect() };
        parts.pop();
        for part in name.split(['/', '\\']).filter(|part| !["", "."].contains(part)) {
            if part == ".." { _ = parts.pop()? } else { parts.push(part) }
        }
        let name = parts.join("/");
        self.archive.index_for_name(&name).or_else(|| self.by_lower_name.get(&name.to_lowercase()).copied())
    }

    pub fn read(&mut self, index: usize) -> Result<Vec<u8>, Fault> {
        let within = |cause: &dyn Display| damaged(format!("{}: {cause}", self.names[index]));
        let entry = self.archive.by_index(index).map_err(|cause| within(&cause))?;
        let size = entry.size();
        limits::check_bytes(size)?;
        let mut bytes = Vec::with_capacity(size as usize + 1);
        // Reading on to its end checks its checksum.
        entry.take(size + 1).read_to_end(&mut bytes).map_err(|cause| within(&cause))?;
        if bytes.len() as u64 == size { Ok(bytes) } else { Err(within(&"it has not the size that it declares")) }
    }

    /// The package with other content in some entries, and with `added` ones.
    pub fn rewrite(
        &mut self,
        replaced: &HashMap<usize, Vec<u8>>,
        added: &[(String, Vec<u8>)],
        packing: Packing,
    ) -> Result<Vec<u8>, Fault> {
        let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
        for index in 0..self.names.len() {
            let read = (packing == Packing::Aligned && !replaced.contains_key(&index)).then(|| self.read(index));
            let (read, entry) = (read.transpose()?, self.archive.by_index_raw(index).map_err(damaged)?);
            let dated = SimpleFileOptions::default().last_modified_time(entry.last_modified().unwrap_or_default());
            match read.as_ref().or(replaced.get(&index)) {
                Some(bytes) => add(&mut writer, &self.names[index], bytes, dated, packing),
                None => writer.raw_copy_file(entry),
            }
            .map_err(damaged)?;
        }
        for (name, bytes) in added {
            add(&mut writer, name, bytes, Default::default(), packing).map_err(damaged)?;
        }
        Ok(writer.finish().map_err(damaged)?.into_inner())
    }
}

/// A new package.
pub(crate) fn pack(entries: &[(String, Vec<u8>)], packing: Packing) -> Result<Vec<u8>, Fault> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    let added = entries.iter().try_for_each(|(name, bytes)| add(&mut writer, name, bytes, Default::default(), packing));
    let finished = added.and_then(|()| writer.finish());
    finished.map(Cursor::into_inner).map_err(|cause| Fault(format!("cannot pack it: {}", printable(cause.to_string()))))
}

fn add(
    writer: &mut ZipWriter<Cursor<Vec<u8>>>,
    name: &str,
    bytes: &[u8],
    options: SimpleFileOptions,
    packing: Packing,
) -> ZipResult<()> {
    let options = match packing {
        Packing::Aligned => options.compression_method(CompressionMethod::Stored).with_alignment(64),
        Packing::Deflated => options.compression_method(CompressionMethod::Deflated).compression_level(Some(LEVEL)),
    };
    writer.start_file(name, options.large_file(bytes.len() >= u32::MAX as usize))?;
    Ok(writer.write_all(bytes)?)
}
