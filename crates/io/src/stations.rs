//! What a file tells of the side that its points were seen from.

use crate::{
    document::{Content, Document},
    error::Error,
    layout::Station,
    vector::Vector,
};

impl Document {
    fn stations(&self) -> Vec<Station> {
        match &self.content {
            Content::Shape(layout) => layout.stations(),
            Content::Depth(_) => Vec::new(),
        }
    }

    /// That of all the scans, if they have one.
    pub(crate) fn viewpoint(&self) -> Option<Vector> {
        let stations = self.stations();
        Some(stations.first()?.0).filter(|first| stations.iter().all(|(place, _)| place == first))
    }

    pub(crate) fn has_several_stations(&self) -> bool {
        !self.stations().is_empty() && self.viewpoint().is_none()
    }

    /// For each point of a cloud, its normal or else, if there are several scanners, the way to its own.
    pub fn front_sides(&self) -> Result<Option<Vec<[f32; 3]>>, Error> {
        let (Content::Shape(layout), true) = (&self.content, self.triangles().is_empty()) else { return Ok(None) };
        let (source, stations) = (self.source()?, self.stations());
        let stored = layout.attributes(source).map_err(|fault| self.damaged(fault))?.normals;
        let mut sides = stored.filter(|normals| normals.of_corner.is_none()).map(|normals| normals.values);
        if sides.is_none() && self.has_several_stations() {
            let ways = sides.insert(vec![[0.0; 3]; source.mesh.positions.len()]);
            for (place, points) in stations {
                points.for_each(|point| ways[point] = [0, 1, 2].map(|k| place[k] - source.mesh.positions[point][k]));
            }
        }
        let Some(sides) = sides.filter(|sides| sides.len() == source.mesh.positions.len()) else { return Ok(None) };
        let in_file = |point: usize| self.remainder.as_ref().map_or(point, |rest| rest.sources[point] as usize);
        Ok(Some((0..self.positions().len()).map(|point| sides[in_file(point)].map(|x| x as f32)).collect()))
    }
}
