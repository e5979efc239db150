//! One pass over a batch of patches: cut, pool into vectors, code, and project back.

use std::ops::Range;

use scanmend_geometry::{COARSE_SPACING, Surface, prefetch};
use scanmend_sparse::lanes::{LANES, Lanes, Vectors, barrier, vectorised};
use scanmend_sparse::{Arithmetic, Codes, Kernel, Matrix, Precision};

use super::pooling::{Filters, FixedScratch, pool, pool_in_fixed_point};
use super::{Latent, ModelPass, State};
use crate::patch::{Estimates, FEATURES, Gathered, MEMBERS, Neighbourhoods, Patch, Terms};

/// Patches coded at once. Their buffers and one pass's matrices share the second-level cache.
pub const BATCH: usize = 48;
/// Patches cut and pooled at once, within the first-level cache.
pub const GROUP: usize = LANES;
/// How many of the pooled latent's vectors a patch sees: as many as fill one row of lanes.
pub const REGIONAL_VECTORS: usize = 5;
/// A decoded move of 1 is this many local edge lengths of the finest level.
const MOVE_UNIT: f32 = 0.1;
/// Beyond this, turning a confidence into a weight would cancel in single precision.
pub const MOST_CONFIDENCE: f32 = 30.0;

/// What is coded: a patch of any shape as a vector of fixed length, in the patch's frame.
#[derive(Debug, Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct PatchVector {
    pub own: Latent,
    /// The members' responses, summed with each of the [pooling weights](super::pooling_weights).
    pub pooled: [Latent; 3],
    pub regional_scalars: Lanes,
    /// The cues, or without them the x, y and z of each pooled vector in turn. Last, a constant 1.
    pub context: Lanes,
}

/// What the atoms are made of.
#[derive(Debug, Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Decoded {
    /// Added to the centre's latent.
    pub latent: Latent,
    /// Four fields over the patch, each a mix of its features: the move's x, y and z, and its
    /// confidence. So an atom can say "flatten these heights" as well as "be this shape".
    pub fields: [[f32; FEATURES]; 4],
}

impl PatchVector {
    pub const WIDTH: usize = size_of::<Self>() / size_of::<f32>();
}

impl Decoded {
    pub const WIDTH: usize = size_of::<Self>() / size_of::<f32>();

    /// The four fields at each member.
    #[inline(always)]
    pub fn sample(&self, patch: &Patch) -> [Lanes; 4] {
        let mut samples = [Lanes::ZERO; 4];
        for (index, &feature) in patch.features.iter().enumerate() {
            for (sample, field) in samples.iter_mut().zip(&self.fields) {
                *sample += feature * field[index];
            }
        }
        samples
    }
}

/// Turns samples of the fields into moves in world axes, and weights for the merge.
#[inline(always)]
pub fn reproject(patch: &Patch, [x, y, z, confidence]: [Lanes; 4]) -> Estimates {
    // Positive and smooth like an exponential, but it cannot overflow.
    let confidence = confidence.within(MOST_CONFIDENCE);
    let root = confidence + (confidence * confidence + 1.0).sqrt();
    Estimates {
        members: patch.members,
        moves: patch.frame.to_world(Vectors { x, y, z }) * patch.move_unit,
        weights: patch.window * root * root,
    }
}

/// One pass at work, with reusable buffers. Training reads them to propagate errors back.
pub struct Batch<'a> {
    pass: &'a ModelPass,
    /// An edge of the finest level, in those of the pass.
    fineness: f32,
    gathered: [Gathered; GROUP],
    scratch: [Lanes; FEATURES],
    fixed_scratch: FixedScratch,
    pub patches: Vec<Patch>,
    /// Each member's rectified response to its features and its latent: in each patch, or only in the last.
    pub responses: Vec<[Latent; MEMBERS]>,
    /// A [`PatchVector`] in each row.
    pub vectors: Matrix,
    pub codes: Codes,
}

impl<'a> Batch<'a> {
    pub fn new(pass: &'a ModelPass) -> Self {
        Self {
            pass,
            fineness: COARSE_SPACING.powi(pass.level as i32).recip(),
            gathered: Default::default(),
            scratch: Default::default(),
            fixed_scratch: Default::default(),
            patches: Vec::new(),
            responses: vec![Default::default()],
            vectors: Matrix::zeros(0, PatchVector::WIDTH),
            codes: Codes::of(pass.coder.clone()),
        }
    }

    /// For training, which needs each patch's responses.
    pub fn keeping_responses(pass: &'a ModelPass) -> Self {
        Self { responses: vec![Default::default(); BATCH], ..Self::new(pass) }
    }

    /// Cuts and codes the patches round `centres`.
    pub fn run(&mut self, surface: &Surface, neighbourhoods: &Neighbourhoods, state: &State, centres: Range<usize>) {
        self.patches.resize_with(centres.len(), Patch::default);
        self.vectors.set_rows(centres.len());
        if self.responses.len() > 1 {
            self.responses.resize_with(centres.len().max(BATCH), Default::default);
        }
        for first in (0..centres.len()).step_by(GROUP) {
            let rows = first..centres.len().min(first + GROUP);
            self.cut(surface, neighbourhoods, state, rows.clone(), centres.start + first);
            self.pool(surface, state, rows);
        }
        self.codes.run(&self.vectors);
    }

    /// Starts a group of `patches`, from the one round `first` on.
    pub fn cut(&mut self, surface: &Surface, around: &Neighbourhoods, state: &State, rows: Range<usize>, first: usize) {
        vectorised(
            #[inline(always)]
            || {
                let (later, count) = (first + 2 * GROUP, surface.points.len());
                prefetch(surface.spacing.as_ptr().wrapping_add(later));
                for centre in later..count.min(later + GROUP) {
                    prefetch(around.members(self.pass.reach, centre));
                    prefetch(around.faces(self.pass.reach, centre));
                }
                for ahead in first + GROUP..count.min(later) {
                    for &member in &around.members(self.pass.reach, ahead)[MEMBERS / 2..] {
                        prefetch(state.deformed.nodes.as_ptr().wrapping_add(member as usize));
                    }
                }
                let source = (surface, around, &state.deformed);
                let patches = &mut self.patches[rows];
                Patch::cut(patches, &mut self.gathered, source, self.pass.reach, first);
                patches.iter_mut().for_each(|patch| patch.move_unit = MOVE_UNIT * patch.spacing * self.fineness);
            },
        );
    }

    /// Describes the group that was last cut, and turns it into `vectors`.
    pub fn pool(&mut self, surface: &Surface, state: &State, rows: Range<usize>) {
        let precision = match &self.pass.filters {
            Filters::Dense(filters) => filters.precision(),
            Filters::Bytes(_) => Precision::SixteenBits,
        };
        precision.dispatch(Pooling { batch: self, surface, state, rows });
    }

    pub fn decoded(&self) -> &[Decoded] {
        bytemuck::cast_slice(self.codes.decoded.lanes())
    }

    /// Writes each patch's estimates and its centre's new latent.
    pub fn read_out(&self, state: &State, terms: &mut [Terms], latents: &mut [super::PackedLatent]) {
        vectorised(
            #[inline(always)]
            || {
                for (row, (patch, decoded)) in self.patches.iter().zip(self.decoded()).enumerate() {
                    terms[row].set(&reproject(patch, decoded.sample(patch)));
                    latents[row] = (state.latents[patch.members[0] as usize].unpack()
                        + decoded.latent.to_world(&patch.frame))
                    .pack();
                }
            },
        );
    }
}

struct Pooling<'a, 'b> {
    batch: &'a mut Batch<'b>,
    surface: &'a Surface,
    state: &'a State,
    rows: Range<usize>,
}

impl Kernel for Pooling<'_, '_> {
    #[inline(always)]
    fn run<A: Arithmetic>(self, arithmetic: A) {
        let Self {
            batch: Batch { pass, fineness, gathered, scratch, fixed_scratch, patches, responses, vectors, .. },
            surface,
            state,
            rows,
        } = self;
        let (vectors, last) = (bytemuck::cast_slice_mut::<_, PatchVector>(vectors.lanes_mut()), responses.len() - 1);
        for (row, gathered) in rows.clone().zip(gathered) {
            for &member in &patches[(row + 1).min(rows.end - 1)].members {
                let latent = state.latents.as_ptr().wrapping_add(member as usize);
                prefetch(latent);
                prefetch(latent.wrapping_byte_add(64));
            }
            let (patch, vector) = (&mut patches[row], &mut vectors[row]);
            barrier(&mut *patch).describe(gathered, pass.reach);
            let patch = barrier(&*patch);
            let (centre, responses) = (patch.members[0] as usize, &mut responses[row.min(last)]);
            let members = (patch, &state.latents[..]);
            match &pass.filters {
                Filters::Bytes(filters) => pool_in_fixed_point(members, (filters, fixed_scratch), &mut vector.pooled),
                Filters::Dense(filters) => pool(arithmetic, members, (filters, scratch), responses, &mut vector.pooled),
            }
            vector.own = state.latents[centre].unpack().to_local(&patch.frame);
            let pooled = &state.pooled[surface.regions.of_vertex[centre] as usize];
            vector.regional_scalars = pooled.scalars;
            if let Some(cues) = &state.cues {
                vector.context = cues.lanes(centre, patch.spacing * *fineness);
            } else {
                let vectors = patch.frame.to_local(pooled.vectors);
                for k in 0..REGIONAL_VECTORS {
                    vector.context.0[3 * k..][..3].copy_from_slice(vectors.get(k).as_slice());
                }
            }
            vector.context[LANES - 1] = 1.0;
        }
    }
}
