//! Runs the passes on one tile after another, which bounds their memory.

use scanmend_geometry::{Context, Error, Surface, memory};

/// A tile reaches this many edges beyond its own vertices, so that its cut does not show.
const HALO: usize = 28;

/// What `run` gives for each vertex, when it sees about `size` of them at a time.
/// It gets each tile with its vertices' indices in the whole, or the whole alone.
pub fn in_tiles<T: Copy + Default>(
    surface: &Surface,
    size: usize,
    context: &Context,
    run: impl Fn(&Surface, Option<&[u32]>, &Context) -> Result<Vec<T>, Error>,
) -> Result<Vec<T>, Error> {
    if surface.points.len() <= size {
        return run(surface, None, context);
    }
    memory::release_freed();
    let (mut all, tiles) = (vec![T::default(); surface.points.len()], surface.tiles(size));
    for (index, own) in tiles.iter().enumerate() {
        let (tile, share) = (surface.tile(own, HALO), |done: usize| done as f64 / tiles.len() as f64);
        let found = run(&tile.surface, Some(&tile.members), &context.span(share(index), share(index + 1)))?;
        tile.own.iter().for_each(|&vertex| all[tile.members[vertex as usize] as usize] = found[vertex as usize]);
    }
    memory::release_freed();
    Ok(all)
}
