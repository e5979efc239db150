//! PrusaSlicer and its kin divide an object into volumes by runs of triangles, in a part of their own.

use std::ops::Range;

use super::xml::{self, Step, Tag};
use crate::{
    error::Fault,
    numbers::print_integer,
    package::Package,
    splice::{Edit, Splice},
};

const SETTINGS: &str = "Metadata/Slic3r_PE_model.config";

struct Volume {
    object: u32,
    /// Its first and last triangle.
    run: [u32; 2],
    tag: Range<usize>,
    end: usize,
}

#[derive(Default)]
pub(super) struct Volumes {
    entry: usize,
    xml: String,
    all: Vec<Volume>,
    edits: Vec<Edit>,
}

impl Volumes {
    pub fn read(package: &mut Package) -> Result<Self, Fault> {
        let Some(entry) = package.find("", SETTINGS) else { return Ok(Self::default()) };
        let (xml, mut all, mut object) = (xml::text(package.read(entry)?)?, Vec::<Volume>::new(), 0);
        xml::scan(&xml, |step| {
            match step {
                Step::Open(tag) => {
                    match (tag.name(), tag.values(["id", "firstid", "lastid"]).map(|it| it?.parse().ok())) {
                        ("object", [Some(id), ..]) => object = id,
                        ("volume", [_, Some(first), Some(last)]) if all.last().is_none_or(|last| last.end > 0) => {
                            all.push(Volume { object, run: [first, last], tag: tag.span, end: 0 });
                        }
                        _ => {}
                    }
                }
                Step::Close("volume", span) => {
                    all.last_mut().filter(|it| it.end == 0).into_iter().for_each(|it| it.end = span.end)
                }
                Step::Close(..) => {}
            }
            Ok(())
        })?;
        Ok(Self { entry, xml, all, edits: Vec::new() })
    }

    /// Whether an object's triangles must stay in the order of their sources.
    pub fn divide(&self, object: u32) -> bool {
        self.all.iter().filter(|volume| volume.object == object).count() > 1
    }

    /// `sources` has the old triangle of each of the object's new ones.
    pub fn follow(&mut self, object: u32, sources: &[u32]) {
        for Volume { run: [first, last], tag, end, .. } in self.all.extract_if(.., |volume| volume.object == object) {
            let run =
                [sources.partition_point(|&source| source < first), sources.partition_point(|&source| source <= last)];
            let mut text = Vec::new();
            if run[0] < run[1] {
                Tag::at(&self.xml, tag.clone())
                    .put_with(&mut text, &["firstid", "lastid"], |text, at| print_integer(text, run[at] - at));
            }
            self.edits.push((if text.is_empty() { tag.start..end } else { tag }, text));
        }
    }

    /// The entry and its new content, if it changed.
    pub fn finish(self) -> Option<(usize, Vec<u8>)> {
        (!self.edits.is_empty()).then(|| {
            let mut splice = Splice::new(self.xml.as_bytes());
            splice.apply(self.edits);
            (self.entry, splice.finish())
        })
    }
}
