//! The passes over a depth image, and their matrices.

use scanmend_geometry::Error;
use scanmend_sparse::lanes::LANES;
use scanmend_sparse::{Lista, Matrix};

use super::features::FEATURES;
use super::latent_grid::Window::{self, Around, Block, Cell};
use super::latent_grid::{CELL, LatentGrid, NOTES, SCALES};
use super::upsampling::CHOICES;
use crate::dictionaries::DictionaryKind;
use crate::stored::Stored;

/// The sheet that the last pass writes its corrections to. Its cells are the finest.
pub const ANSWERS: usize = SCALES;

/// Where a pass cuts its patches, and where it adds what they decode to: a sheet, and a window on it.
#[derive(Debug, Clone, Copy)]
pub struct Route {
    pub from: (usize, Window),
    pub to: (usize, Window),
    atoms: usize,
}

/// From fine to coarse and back.
pub const ROUTES: [Route; 11] = [
    Route { from: (0, Around), to: (0, Cell), atoms: 48 },
    Route { from: (0, Block), to: (1, Cell), atoms: 80 },
    Route { from: (1, Around), to: (1, Cell), atoms: 64 },
    Route { from: (1, Block), to: (2, Cell), atoms: 96 },
    Route { from: (2, Around), to: (2, Cell), atoms: 96 },
    Route { from: (2, Around), to: (2, Cell), atoms: 96 },
    Route { from: (2, Around), to: (1, Block), atoms: 96 },
    Route { from: (1, Around), to: (1, Cell), atoms: 64 },
    Route { from: (1, Around), to: (0, Block), atoms: 80 },
    Route { from: (0, Around), to: (0, Cell), atoms: 48 },
    Route { from: (0, Cell), to: (ANSWERS, Cell), atoms: 32 },
];
const ENLARGING_ATOMS: usize = 64;

#[derive(Debug, Clone, PartialEq)]
pub struct Dictionary {
    /// One for each of [`ROUTES`].
    pub passes: Vec<Lista>,
    /// From the finest sheet's last latents, with [`Around`], to each pixel's choices.
    pub enlarging: Lista,
}

impl Dictionary {
    /// The user's dictionary, or without one the built-in.
    pub fn chosen(given: Option<&Stored>) -> Result<Self, Error> {
        DictionaryKind::Depth.load(given, Self::from_stored)
    }

    pub fn zeros() -> Self {
        let coder = |from: Window, atoms, width| Lista {
            analysis: Matrix::zeros(from.width() + LANES, atoms),
            inhibition: vec![Matrix::zeros(atoms, atoms)],
            atoms: Matrix::zeros(atoms, width),
        };
        Self {
            passes: ROUTES.iter().map(|route| coder(route.from.1, route.atoms, route.to.1.width())).collect(),
            enlarging: coder(Around, ENLARGING_ATOMS, CELL * CELL * CHOICES * LANES),
        }
    }

    pub fn matrices(&self) -> impl Iterator<Item = &Matrix> {
        let coders = self.passes.iter().chain([&self.enlarging]);
        coders.flat_map(|coder| [&coder.analysis, &coder.inhibition[0], &coder.atoms])
    }

    pub fn matrices_mut(&mut self) -> impl Iterator<Item = &mut Matrix> {
        let coders = self.passes.iter_mut().chain([&mut self.enlarging]);
        coders.flat_map(|coder| [&mut coder.analysis, &mut coder.inhibition[0], &mut coder.atoms])
    }

    /// The height patch that each of the first pass's atoms answers to most, if its differences are
    /// small. Later passes see only latents.
    pub fn first_filters(&self) -> Vec<Vec<f32>> {
        const SIDE: usize = 3 * CELL + 2;
        let analysis = &self.passes[0].analysis;
        let filter = |atom: usize| {
            let mut heights = vec![0.0; SIDE * SIDE];
            for (x, y) in (0..3 * CELL).flat_map(|y| (0..3 * CELL).map(move |x| (x, y))) {
                let first = (y / CELL * 3 + x / CELL) * NOTES + LatentGrid::place(x, y) * FEATURES;
                let weight = |feature: usize| analysis.values()[(first + feature) * analysis.columns() + atom];
                let pixel = (y + 1) * SIDE + x + 1;
                for (step, rise, bend) in [(1, weight(0), weight(2)), (SIDE, weight(1), weight(3))] {
                    heights[pixel - step] += bend / 2.0;
                    heights[pixel] -= rise + bend;
                    heights[pixel + step] += rise + bend / 2.0;
                }
            }
            heights
        };
        (0..analysis.columns()).map(filter).collect()
    }

    /// What each matrix is called in a file.
    fn names() -> impl Iterator<Item = String> {
        let coders = (0..ROUTES.len()).map(|pass| format!("pass{pass}")).chain(["enlarging".into()]);
        coders.flat_map(|coder| ["analysis", "inhibition0", "atoms"].map(|matrix| format!("{coder}.{matrix}")))
    }

    pub fn to_stored(&self) -> Stored {
        let matrices = self.matrices().map(|matrix| ([matrix.rows(), matrix.columns()], matrix.values().to_vec()));
        Stored {
            purpose: DictionaryKind::Depth.purpose().into(),
            matrices: Self::names().zip(matrices).collect(),
            ..Stored::default()
        }
    }

    pub fn from_stored(stored: &Stored) -> Result<Self, Error> {
        stored.layout_for::<()>(DictionaryKind::Depth.purpose())?;
        let mut dictionary = Self::zeros();
        for (name, matrix) in Self::names().zip(dictionary.matrices_mut()) {
            let values = stored.matrix(&name, [matrix.rows(), matrix.columns()])?;
            matrix.values_mut().copy_from_slice(values);
        }
        Ok(dictionary)
    }
}
