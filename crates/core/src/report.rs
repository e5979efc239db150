//! What an operation found and did, for users and for programs.

macro_rules! figures {
    ($($(#[$help:meta])* $variant:ident = $name:literal,)+) => {
        /// A number that a run gives. Lengths are in the input's units.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Figure {
            $($(#[$help])* $variant,)+
        }

        impl Figure {
            /// In JSON, C and Python.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }
        }
    };
}

figures! {
    /// The mean of the noise's local RMS size.
    Noise = "noise",
    /// The mean edge length, or the spacing of a cloud.
    MeanEdge = "mean_edge",
    MeanMove = "mean_move",
    LargestMove = "largest_move",
    /// Points that lie on no surface.
    Outliers = "outliers",
    HolesFilled = "holes_filled",
    /// Holes that stay open; outer borders are none.
    HolesLeft = "holes_left",
    /// Debris, fins and whatever else went whole.
    PartsRemoved = "parts_removed",
    FacesRemoved = "faces_removed",
    FacesTurned = "faces_turned",
    VerticesSplit = "vertices_split",
    /// Faces that crossed another and no longer do.
    IntersectionsUndone = "self_intersections_undone",
    /// Those that still do.
    IntersectionsLeft = "self_intersections",
    /// Of a solid.
    Volume = "volume",
    /// To a mesh.
    VerticesAdded = "vertices_added",
    /// To a cloud.
    AddedPoints = "added_points",
    /// Points that a reconstruction does not stand for.
    UnusedPoints = "unused_points",
    /// Of learning.
    Rounds = "rounds",
    FirstEnergy = "first_energy",
    Energy = "energy",
    /// The mean distance from the points to the mesh, before learning.
    FirstError = "first_error",
    /// The same afterwards.
    Error = "error",
    /// Of a simplified mesh.
    Triangles = "triangles",
    Tolerance = "tolerance",
    /// That a dictionary was learned from.
    Patches = "patches",
    FirstObjective = "first_objective",
    LastObjective = "last_objective",
    /// The mean error of the normals before teaching, in degrees, on patches that were held out.
    AngleBefore = "angle_before",
    AngleAfter = "angle_after",
    /// The same of the surface, in percent of an edge.
    DistanceBefore = "distance_before",
    DistanceAfter = "distance_after",
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Report {
    /// One line for a user.
    pub summary: String,
    /// A chain of steps may give one several times, in their order.
    pub figures: Vec<(Figure, f64)>,
    /// A line for each thing that was asked for and not done, such as a hole that could not be filled.
    pub undone: Vec<String>,
    /// What else a user should know, such as a setting that had no effect.
    pub remarks: Vec<String>,
}

impl Report {
    pub fn new(summary: String, figures: impl IntoIterator<Item = (Figure, f64)>) -> Self {
        Self { summary, figures: figures.into_iter().collect(), ..Self::default() }
    }

    /// What each step gave for a figure.
    pub fn values(&self, figure: Figure) -> impl DoubleEndedIterator<Item = f64> {
        self.figures.iter().filter(move |(own, _)| *own == figure).map(|&(_, value)| value)
    }

    /// What was left undone, and then the remarks.
    pub fn notes(&self) -> Vec<String> {
        [&self.undone[..], &self.remarks].concat()
    }

    /// That of this step and the next together.
    pub fn then(mut self, next: Self) -> Self {
        self.summary = format!("{}; then {}", self.summary, next.summary);
        self.figures.extend(next.figures);
        self.undone.extend(next.undone);
        self.remarks.extend(next.remarks);
        self
    }
}

/// Such as "1 hole" or "3 holes".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
