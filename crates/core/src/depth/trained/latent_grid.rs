//! Grids of latents over an image, and the patches that are cut from them.

use std::ops::Range;

use scanmend_geometry::depth::DepthImage;
use scanmend_sparse::Matrix;
use scanmend_sparse::lanes::{LANES, Lanes};

/// Pixels along a cell of the finest sheet. Each scale after it has cells twice as wide.
pub const CELL: usize = 2;
pub const SCALES: usize = 3;
/// Numbers in a cell.
pub const NOTES: usize = 32;
const RUNS: usize = NOTES / LANES;
/// The patches of a batch stay in the second-level cache.
const BATCH: usize = 96;

#[derive(Debug, Clone)]
pub struct LatentGrid {
    pub columns: usize,
    pub rows: usize,
    /// A row for each cell.
    pub latents: Matrix,
}

impl LatentGrid {
    /// Blank, and large enough that the coarsest sheet has whole cells.
    pub fn covering(image: &DepthImage, scale: usize) -> Self {
        let cells = |pixels: usize| pixels.div_ceil(CELL << (SCALES - 1)) << (SCALES - 1 - scale);
        let (columns, rows) = (cells(image.width), cells(image.height));
        Self { columns, rows, latents: Matrix::zeros(columns * rows, NOTES) }
    }

    /// The number of the finest cell that holds a pixel.
    #[inline(always)]
    pub fn cell(&self, x: usize, y: usize) -> usize {
        y / CELL * self.columns + x / CELL
    }

    /// The number of a pixel within that cell.
    #[inline(always)]
    pub fn place(x: usize, y: usize) -> usize {
        y % CELL * CELL + x % CELL
    }
}

/// Which cells make up a patch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Window {
    /// Each cell alone.
    Cell,
    /// Each cell with the eight round it.
    Around,
    /// The four cells under each cell of the next scale.
    Block,
}

impl Window {
    /// Cells along the patch, and from one patch to the next.
    const fn side_and_stride(self) -> (usize, usize) {
        match self {
            Self::Cell => (1, 1),
            Self::Around => (3, 1),
            Self::Block => (2, 2),
        }
    }

    pub const fn width(self) -> usize {
        self.side_and_stride().0.pow(2) * NOTES
    }

    /// The numbers of all patches, a batch at a time.
    pub fn batches(self, sheet: &LatentGrid) -> Vec<Range<usize>> {
        let count = sheet.columns * sheet.rows / self.side_and_stride().1.pow(2);
        (0..count).step_by(BATCH).map(|first| first..(first + BATCH).min(count)).collect()
    }

    /// Gives `visit` the patch's row in the batch, a cell's place in the patch, and that cell if the sheet has it.
    #[inline(always)]
    fn walk(
        self,
        [columns, rows]: [usize; 2],
        batch: Range<usize>,
        mut visit: impl FnMut(usize, usize, Option<usize>),
    ) {
        let (side, stride) = self.side_and_stride();
        let (across, before) = (columns / stride, (side - stride) / 2);
        for (row, patch) in batch.enumerate() {
            let (left, top) = (patch % across * stride, patch / across * stride);
            for down in 0..side {
                for along in 0..side {
                    let (x, y) = ((left + along).wrapping_sub(before), (top + down).wrapping_sub(before));
                    visit(row, down * side + along, (x < columns && y < rows).then(|| y * columns + x));
                }
            }
        }
    }

    /// Copies a batch into the rows of `patches`. A run of columns beyond the window's width gets the constant 1.
    pub fn cut(self, sheet: &LatentGrid, batch: Range<usize>, patches: &mut Matrix) {
        patches.set_rows(batch.len());
        let (width, latents) = (patches.columns() / LANES, sheet.latents.lanes().as_chunks::<RUNS>().0);
        let lanes = patches.lanes_mut();
        self.walk([sheet.columns, sheet.rows], batch, |row, place, cell| {
            let from = cell.map_or(&[Lanes::ZERO; RUNS], |cell| &latents[cell]);
            lanes[row * width + place * RUNS..][..RUNS].copy_from_slice(from);
        });
        if width * LANES > self.width() {
            lanes.chunks_mut(width).for_each(|row| row[width - 1][0] = 1.0);
        }
    }

    /// Adds the rows of `patches` to the cells that they cover.
    pub fn merge(self, sheet: &mut LatentGrid, batch: Range<usize>, patches: &Matrix) {
        let (width, latents) = (patches.columns() / LANES, sheet.latents.lanes_mut().as_chunks_mut::<RUNS>().0);
        self.walk([sheet.columns, sheet.rows], batch, |row, place, cell| {
            if let Some(cell) = cell {
                let from = &patches.lanes()[row * width + place * RUNS..][..RUNS];
                latents[cell].iter_mut().zip(from).for_each(|(latent, &part)| *latent += part);
            }
        });
    }
}
