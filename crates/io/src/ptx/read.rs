//! Finds each scan's pose and points.

use std::ops::Range;

use nalgebra::Matrix4;

use crate::{
    error::Fault,
    lines::{Blanks, Lines},
    mesh::Mesh,
    numbers::{self, DecimalsSample},
    placing::Placing,
    text_rows::TextRows,
};

const NAMES: [&str; 7] = ["x", "y", "z", "intensity", "red", "green", "blue"];
/// A few programs add a normal.
const MOST_COLUMNS: usize = 16;

pub(crate) struct Layout {
    pub(super) scans: Vec<Scan>,
    /// Only the rows that have a point: one at 0 0 0 is a ray that hit nothing.
    pub(super) rows: TextRows,
}

pub(super) struct Scan {
    pub pose: Placing,
    /// The eight lines that give it.
    pub pose_lines: Range<usize>,
    pub vertices: Range<usize>,
}

impl Lines<'_, Blanks> {
    /// The first numbers of the line.
    fn numbers<const N: usize>(&self) -> Result<[f64; N], Fault> {
        let mut values = [0.0; N];
        for (value, cell) in values.iter_mut().zip(&self.cells) {
            let word = &self.text[cell.clone()];
            *value = numbers::parse(word).ok_or_else(|| self.fault(numbers::complaint(word)))?;
        }
        Ok(values)
    }

    /// A line of a scan's header, which gives `what`.
    fn header<const N: usize>(&self, what: &str) -> Result<[f64; N], Fault> {
        match self.cells.len() {
            0 => Err(self.fault("the file is cut short: it ends within a scan's header")),
            found if found == N => self.numbers(),
            found => Err(self.fault(format!("expected {what}, but the line has {found} values"))),
        }
    }

    fn count(&self, what: &str) -> Result<usize, Fault> {
        let [count] = self.header(what)?;
        Some(count as u32 as usize)
            .filter(|&it| it as f64 == count)
            .ok_or_else(|| self.fault(format!("expected {what}")))
    }

    /// The scanner's place and axes repeat the matrix, which is written for row vectors.
    fn pose(&mut self) -> Result<Placing, Fault> {
        for _ in 0..4 {
            self.advance();
            self.header::<3>("the scanner's position or one of its axes")?;
        }
        let mut matrix = [[0.0; 4]; 4];
        for row in &mut matrix {
            self.advance();
            *row = self.header("a row of the scan's matrix")?;
        }
        let is_finite = matrix.as_flattened().iter().all(|value| value.is_finite());
        let pose = Placing::new(Matrix4::from(matrix)).filter(|_| is_finite);
        pose.ok_or_else(|| self.fault("the scan's matrix is no pose"))
    }
}

pub(crate) fn read(text: &[u8]) -> Result<(Mesh, Layout), Fault> {
    let mut lines = Lines::new(text, Blanks);
    let (mut mesh, mut scans, mut sample) = (Mesh::default(), Vec::new(), DecimalsSample::default());
    let (mut rows, mut widest) = (TextRows { axes: [0, 1, 2], ..TextRows::default() }, 3);
    while lines.advance() {
        let columns = lines.count("a scan's number of columns")?;
        lines.advance();
        let count = columns.saturating_mul(lines.count("a scan's number of rows")?);
        let (start, pose) = (lines.next, lines.pose()?);
        let (pose_lines, first, mut width) = (start..lines.next, mesh.positions.len(), None);
        for row in 0..count {
            if !lines.advance() {
                return Err(lines.fault(format!("the scan has {row} of its {count} rows; the file is cut short")));
            }
            let (local, found) = (lines.numbers::<3>()?, lines.cells.len());
            if !(3..=MOST_COLUMNS).contains(&found) {
                return Err(lines.fault(format!("expected a point, but the line has {found} values")));
            }
            // Rays that hit nothing often have no colour either.
            if local == [0.0; 3] || !local.iter().all(|value| value.is_finite()) {
                continue;
            }
            let expected = *width.get_or_insert(found);
            if found != expected {
                return Err(lines.fault(format!("the row has {found} values, and others {expected}")));
            }
            sample.observe(rows.starts.len(), &text[lines.cells[row % 3].clone()]);
            mesh.positions.push(pose.position(local));
            rows.starts.push(lines.start);
        }
        widest = widest.max(width.unwrap_or(0));
        scans.push(Scan { pose, pose_lines, vertices: first..mesh.positions.len() });
    }
    let name = |index: usize| NAMES.get(index).map_or_else(|| format!("column {}", index + 1), |&name| name.into());
    (rows.names, rows.decimals) = ((0..widest).map(name).collect(), sample.typical());
    Ok((mesh, Layout { scans, rows }))
}
