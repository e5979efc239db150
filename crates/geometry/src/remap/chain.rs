//! Operations in a row, each on the result of the one before.

use super::{Remap, RemappedFaces};
use crate::depth::Grid;
use crate::{Attribute, Input, Map, NONE, Polygons, normals};

/// Holds the latest result as the next step's input, and one [`Remap`] back to the first.
pub struct Chain<'a> {
    first: Input<'a>,
    positions: Option<Vec<[f64; 3]>>,
    normals: Option<Vec<[f32; 3]>>,
    /// `None` while the vertices have only moved.
    remapped: Option<Remapped>,
}

struct Remapped {
    remap: Remap,
    weights: Option<Vec<f32>>,
    wedges: Option<Vec<u32>>,
    polygons: Option<Vec<u32>>,
    grid: Option<Grid>,
    stored_normals: Option<Vec<[f32; 3]>>,
}

impl<'a> Chain<'a> {
    pub fn new(input: Input<'a>) -> Self {
        Self { first: input, positions: None, normals: None, remapped: None }
    }

    /// What the next step is to run on.
    pub fn input(&self) -> Input<'_> {
        let positions = self.positions.as_deref().unwrap_or(self.first.positions);
        let Some(now) = &self.remapped else {
            return Input { positions, normals: self.normals.as_deref().or(self.first.normals), ..self.first };
        };
        Input {
            positions,
            triangles: &now.remap.triangles,
            weights: now.weights.as_deref(),
            grid: now.grid.as_ref(),
            wedges: now.wedges.as_deref(),
            polygons: now.polygons.as_deref(),
            normals: self.normals.as_deref().or(now.stored_normals.as_deref()),
            viewpoint: self.first.viewpoint,
            has_several_stations: self.first.has_several_stations,
        }
    }

    /// Takes the result of a step that ran on [`Chain::input`].
    pub fn push(&mut self, positions: Vec<[f64; 3]>, remap: Option<Remap>, normals: Option<Vec<[f32; 3]>>) {
        let input = self.input();
        let normals =
            normals.or_else(|| Some(normals_after(self.normals.as_ref()?, &input, &positions, remap.as_ref())));
        if let Some(remap) = remap {
            let weights = input.weights.map(|old| remap.source_vertices.iter().map(|&v| old[v as usize]).collect());
            let stored_normals =
                input.normals.map(|old| remap.source_vertices.iter().map(|&v| old[v as usize]).collect());
            let wedges = input.wedges.and_then(|wedges| wedges_after(wedges, &input, &remap));
            let (polygons, grid) = (polygons_after(&input, &remap), remap.grid_after(input.grid));
            let remap = match self.remapped.take() {
                Some(earlier) => earlier.remap.then(self.first.triangles, remap),
                None => remap,
            };
            self.remapped = Some(Remapped { remap, weights, wedges, polygons, grid, stored_normals });
        }
        (self.positions, self.normals) = (Some(positions), normals);
    }

    /// The positions, the map if any step gave one, and the normals if any step did.
    #[expect(clippy::type_complexity, reason = "they are what `push` takes")]
    pub fn finish(self) -> (Vec<[f64; 3]>, Option<Remap>, Option<Vec<[f32; 3]>>) {
        (self.positions.unwrap_or_else(|| self.first.positions.into()), self.remapped.map(|it| it.remap), self.normals)
    }
}

fn normals_after(old: &[[f32; 3]], input: &Input, positions: &[[f64; 3]], remap: Option<&Remap>) -> Vec<[f32; 3]> {
    let stored = Attribute::per_vertex(old.iter().map(|normal| normal.map(f64::from)).collect());
    let polygons = Polygons::from_triangles(input.triangles);
    let fresh = match remap {
        None => normals::refresh(&stored, &polygons, input.positions, positions).normals,
        Some(remap) => {
            let faces = RemappedFaces::new(&polygons, input.positions, input.triangles, remap);
            normals::follow(&stored, &faces, positions)
        }
    };
    fresh.values.iter().map(|normal| normal.map(|value| value as f32)).collect()
}

/// Added surface is a wedge of its own, as it gets its own chart, unless there are no seams at all.
fn wedges_after(old: &[u32], input: &Input, remap: &Remap) -> Option<Vec<u32>> {
    let highest = old.iter().copied().max().filter(|_| !remap.is_from_points())?;
    let (mut wedges, mut mixed) = (Vec::with_capacity(3 * remap.triangles.len()), Map::default());
    for place in (0..remap.first_added()).filter_map(|triangle| remap.places_of(input.triangles, triangle)).flatten() {
        let (mut key, count) = ([NONE; 3], mixed.len() as u32);
        key.iter_mut().zip(place.parts()).for_each(|(slot, (corner, _))| *slot = old[corner]);
        key.sort_unstable();
        let is_one = key.iter().all(|&wedge| wedge == key[0] || wedge == NONE);
        wedges.push(if is_one { key[0] } else { *mixed.entry(key).or_insert(highest.wrapping_add(2 + count)) });
    }
    let has_seams = old.iter().any(|&wedge| wedge != highest);
    wedges.resize(3 * remap.triangles.len(), highest.wrapping_add(u32::from(has_seams)));
    Some(wedges)
}

fn polygons_after(input: &Input, remap: &Remap) -> Option<Vec<u32>> {
    (input.polygons.is_some() || !remap.quads.is_empty()).then_some(())?;
    let mut continues = vec![false; remap.triangles.len()];
    remap.quads.iter().for_each(|&quad| continues[quad as usize + 1] = true);
    let (sources, mut old, mut new) = (&remap.source_faces[..remap.first_added()], 0..0, 0..0);
    for polygon in input.polygons.unwrap_or_default().chunk_by(|a, b| a == b) {
        old = old.end..old.end + polygon.len();
        new = new.end..new.end + sources[new.end..].iter().take_while(|&&source| (source as usize) < old.end).count();
        if remap.as_whole(input.triangles, old.clone(), new.clone()).is_some() {
            continues[new.start + 1..new.end].fill(true);
        }
    }
    let number = |count: &mut u32, &continues: &bool| {
        *count += u32::from(!continues);
        Some(*count - 1)
    };
    continues.contains(&true).then(|| continues.iter().scan(0, number).collect())
}
