//! The writer refuses fields that the standard allows, such as a `returnIndex` alone or a name with a
//! dot. It gets them under other names, which the XML then has replaced.

use e57::{Extension, RecordName, RecordName::*};

use super::scan::Scan;

const PREFIX: &str = "alias";

/// The true names, as the XML spells them.
#[derive(Default)]
pub(super) struct Aliases(Vec<String>);

impl Aliases {
    pub fn extension() -> Extension {
        Extension::new(PREFIX, "urn:scanmend:alias")
    }

    pub fn disguise(&mut self, mut scan: Scan) -> Scan {
        for record in &mut scan.prototype {
            if let Some(tag) = tag(&record.name) {
                let number = self.0.iter().position(|known| *known == tag).unwrap_or(self.0.len());
                self.0.extend((number == self.0.len()).then_some(tag));
                record.name = Unknown { namespace: PREFIX.into(), name: format!("field{number}-") };
            }
        }
        scan
    }

    pub fn reveal(&self, xml: &str) -> String {
        let named =
            |xml: String, (number, tag): (usize, &String)| xml.replace(&format!("{PREFIX}:field{number}-"), tag);
        self.0.iter().enumerate().fold(xml.into(), named)
    }
}

/// `None` for the fields that the writer needs to know, or takes as they come.
fn tag(name: &RecordName) -> Option<String> {
    Some(match name {
        ReturnIndex => "returnIndex".into(),
        ReturnCount => "returnCount".into(),
        RowIndex => "rowIndex".into(),
        ColumnIndex => "columnIndex".into(),
        IsColorInvalid => "isColorInvalid".into(),
        IsIntensityInvalid => "isIntensityInvalid".into(),
        IsTimeStampInvalid => "isTimeStampInvalid".into(),
        Unknown { namespace, name } if namespace.is_empty() => name.clone(),
        Unknown { namespace, name } => format!("{namespace}:{name}"),
        _ => return None,
    })
}
