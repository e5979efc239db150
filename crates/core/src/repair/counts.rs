//! What repairing did, and what it left.

use crate::report::{Figure, Report, counted};

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Counts {
    /// Removed parts that were no fins.
    pub parts: usize,
    pub fins: usize,
    /// The faces of both.
    pub debris_faces: usize,
    /// Duplicate and collapsed ones, and those that no cut could part from a non-manifold edge.
    pub broken_faces: usize,
    pub ground_faces: usize,
    pub trimmed_faces: usize,
    pub non_manifold_edges: usize,
    pub split_vertices: usize,
    pub turned_faces: usize,
    /// Faces that crossed, and no longer do.
    pub uncrossed_faces: usize,
    /// What was cut out for that.
    pub cut_faces: usize,
    /// Its share of the area.
    pub cut_share: f64,
    pub lacks_ground: bool,
    /// This and the rest tell the state after a pass.
    pub small_parts_kept: usize,
    pub pinches_left: usize,
    /// Whether crossing faces were looked for.
    pub has_searched: bool,
    pub crossing_faces: usize,
    /// Whether the search for crossing faces was given up.
    pub is_heap: bool,
    pub open_edges: usize,
}

impl Counts {
    /// Those of this pass and the next together.
    pub fn then(self, next: Self) -> Self {
        let searched = if next.has_searched { next } else { self };
        Self {
            parts: self.parts + next.parts,
            fins: self.fins + next.fins,
            debris_faces: self.debris_faces + next.debris_faces,
            broken_faces: self.broken_faces + next.broken_faces,
            ground_faces: self.ground_faces + next.ground_faces,
            trimmed_faces: self.trimmed_faces + next.trimmed_faces,
            non_manifold_edges: self.non_manifold_edges + next.non_manifold_edges,
            split_vertices: self.split_vertices + next.split_vertices,
            turned_faces: self.turned_faces + next.turned_faces,
            uncrossed_faces: self.uncrossed_faces + next.uncrossed_faces,
            cut_faces: self.cut_faces + next.cut_faces,
            cut_share: self.cut_share + next.cut_share,
            lacks_ground: self.lacks_ground || next.lacks_ground,
            crossing_faces: searched.crossing_faces,
            is_heap: searched.is_heap,
            ..next
        }
    }

    pub fn report(&self, is_scanned: bool) -> Report {
        let said = |count: usize, before: &str, noun: &str, after: &str| {
            (count > 0).then(|| format!("{before}{}{after}", counted(count, noun)))
        };
        let joined =
            |clauses: &[Option<String>], by: &str| clauses.iter().flatten().cloned().collect::<Vec<_>>().join(by);
        let removed = [
            said(self.parts, "", "loose part", ""),
            said(self.fins, "", "fin", ""),
            said(self.broken_faces, "", "duplicate or broken face", ""),
            said(self.ground_faces, "", "face", " of ground"),
            said(self.trimmed_faces, "", "face", " from borders"),
        ];
        let done = [
            Some(joined(&removed, ", ")).filter(|list| !list.is_empty()).map(|list| format!("removed {list}")),
            said(self.non_manifold_edges, "mended ", "non-manifold edge", ""),
            said(self.split_vertices, "parted the surface at ", "point", ""),
            said(self.turned_faces, "turned ", "face", " over"),
            said(self.uncrossed_faces, "untangled ", "self-intersecting face", ""),
        ];
        let summary = Some(joined(&done, "; ")).filter(|line| !line.is_empty());
        let figures = [
            (Figure::PartsRemoved, self.parts + self.fins),
            (
                Figure::FacesRemoved,
                self.debris_faces + self.broken_faces + self.ground_faces + self.trimmed_faces + self.cut_faces,
            ),
            (Figure::VerticesSplit, self.split_vertices),
            (Figure::FacesTurned, self.turned_faces),
            (Figure::IntersectionsUndone, self.uncrossed_faces),
            (Figure::IntersectionsLeft, self.crossing_faces),
        ];
        let mut report = Report::new(
            summary.unwrap_or_else(|| "found nothing to remove".into()),
            figures.map(|(figure, count)| (figure, count as f64)),
        );
        let why = if is_scanned { ", where whole shapes overlap" } else { ", as the mesh is modelled" };
        let crossing = said(self.crossing_faces, "left ", "self-intersecting face", why);
        let crossing = crossing.map(|line| line + "; clean with solid merges them");
        if is_scanned {
            report.undone.extend(crossing)
        } else {
            report.remarks.extend(crossing)
        }
        let kept = ", as the mesh is modelled; set treat_as to scanned if it is not";
        report.remarks.extend(said(self.small_parts_kept, "kept ", "small part", kept));
        report.undone.extend(self.lacks_ground.then(|| "found no flat ground with something standing on it".into()));
        report.undone.extend(self.is_heap.then(|| "too many faces overlap to look for self-intersections".into()));
        report
    }
}
