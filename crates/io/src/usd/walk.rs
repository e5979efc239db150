//! Which meshes and points a viewer draws, and where.

use std::collections::BTreeSet;

use super::{
    layer::{DEEPEST, Kind},
    stage::{Prim, Stage},
    transform::Matrix,
    value::Word,
};
use crate::{error::Fault, limits};

/// About what one placed mesh takes in memory, besides its vertices and faces.
const INSTANCE_BYTES: usize = 600;
const ANIMATED: &str = "meshes with animated points or primvars";
const HIDDEN: &str = "prims that are invisible, guides or proxies";
pub(super) const OTHER_LAYERS: &str = "what comes from other layers";

/// A mesh or a set of points.
pub(super) struct Shape {
    pub prim: Prim,
    pub path: String,
    /// The spec of its points.
    pub points: usize,
    pub has_faces: bool,
    /// The path of the material that it or an ancestor is bound to.
    pub material: Option<Word>,
}

#[derive(Default)]
pub(super) struct Drawn {
    pub shapes: Vec<Shape>,
    /// What no operation works on.
    pub passed_over: BTreeSet<&'static str>,
    /// The types of all prims.
    pub types: BTreeSet<String>,
    pub has_transforms: bool,
}

/// What a prim has from its parent.
#[derive(Clone, Copy)]
struct Parent<'a> {
    path: &'a str,
    matrix: Matrix,
    material: Option<&'a str>,
    depth: usize,
}

struct Walk<'a> {
    stage: &'a Stage<'a>,
    drawn: Drawn,
    placed: Vec<(usize, Matrix)>,
}

/// Also each shape's number and matrix, as often as it is drawn.
pub(super) fn walk(stage: &Stage) -> Result<(Drawn, Vec<(usize, Matrix)>), Fault> {
    let mut walk = Walk { stage, drawn: Drawn::default(), placed: Vec::new() };
    let top = Parent { path: "", matrix: Matrix::identity(), material: None, depth: 0 };
    walk.children(&stage.root(), top)?;
    let Walk { mut drawn, placed, .. } = walk;
    drawn.passed_over.extend(stage.is_incomplete.get().then_some(OTHER_LAYERS));
    Ok((drawn, placed))
}

impl<'a> Stage<'a> {
    pub fn binding(&self, prim: &Prim) -> Option<&'a str> {
        let purposes = ["material:binding", "material:binding:preview", "material:binding:full"];
        purposes.into_iter().find_map(|name| self.targets(prim, name).first().copied())
    }

    /// Whether an array that goes with its vertices or faces has several times.
    fn is_animated(&self, prim: &Prim) -> bool {
        let is_bound = |name: &&str| {
            let is_constant =
                self.interpolation(prim, name.trim_end_matches(":indices")).is_none_or(|it| it == "constant");
            ["points", "faceVertexCounts", "faceVertexIndices"].contains(name) || !is_constant
        };
        let mut bound = self.names(prim, Kind::Attribute).into_iter().filter(is_bound);
        bound.any(|name| self.attribute(prim, name).is_some_and(|(spec, _)| self.layer.specs[spec].is_animated()))
    }
}

impl Walk<'_> {
    fn children(&mut self, prim: &Prim, own: Parent) -> Result<(), Fault> {
        let stage = self.stage;
        for name in stage.names(prim, Kind::Prim) {
            let child = stage.child(prim, name)?;
            if stage.is_defined(&child) {
                self.prim(&child, Parent { path: &format!("{}/{name}", own.path), ..own })?;
            }
        }
        Ok(())
    }

    /// The path in `parent` is already the prim's own.
    fn prim(&mut self, prim: &Prim, parent: Parent) -> Result<(), Fault> {
        let stage = self.stage;
        if parent.depth > DEEPEST {
            return Err(Fault("a prim refers to one that holds it, without end".into()));
        }
        if stage.word(prim, "visibility") == Some("invisible")
            || matches!(stage.word(prim, "purpose"), Some("guide" | "proxy"))
        {
            self.drawn.passed_over.insert(HIDDEN);
            return Ok(());
        }
        let (matrix, material) = (stage.matrix(prim, parent.matrix), stage.binding(prim).or(parent.material));
        let (own, type_name) = (Parent { matrix, material, depth: parent.depth + 1, ..parent }, stage.type_name(prim));
        self.drawn.types.insert(type_name.into());
        self.drawn.has_transforms |= matrix != Matrix::identity();
        match (type_name, stage.numbers(prim, "points", 3).filter(|(_, points)| points.is_array && points.len() > 0)) {
            ("PointInstancer", _) => return self.instancer(prim, own),
            ("Mesh" | "Points", _) if stage.is_animated(prim) => _ = self.drawn.passed_over.insert(ANIMATED),
            ("Mesh" | "Points", Some((points, _))) => {
                let counts = stage.numbers(prim, "faceVertexCounts", 1).filter(|_| type_name == "Mesh");
                // Its faces may be in the other layer.
                if type_name == "Points" || counts.is_some() || !stage.is_incomplete.get() {
                    let has_faces = counts.is_some_and(|(_, counts)| counts.len() > 0);
                    self.placed.push((self.drawn.shapes.len(), matrix));
                    let (prim, path, material) = (prim.clone(), own.path.into(), material.map(Word::from));
                    self.drawn.shapes.push(Shape { prim, path, points, has_faces, material });
                }
            }
            _ => {}
        }
        self.children(prim, own)
    }

    fn instancer(&mut self, prim: &Prim, own: Parent) -> Result<(), Fault> {
        let stage = self.stage;
        let mut prototypes = Vec::new();
        for path in stage.targets(prim, "prototypes") {
            let first = self.placed.len();
            self.prim(&stage.at(path)?, Parent { path, matrix: Matrix::identity(), ..own })?;
            prototypes.push(self.placed.split_off(first));
        }
        let shapes = |prototype: usize| prototypes.get(prototype).map_or(&[][..], Vec::as_slice);
        let count: u64 = stage.copies(prim).map(|(prototype, _)| shapes(prototype).len() as u64).sum();
        limits::check_vertices(self.placed.len() as u64 + count, INSTANCE_BYTES)?;
        for (prototype, copy) in stage.copies(prim) {
            self.placed.extend(shapes(prototype).iter().map(|&(shape, inner)| (shape, own.matrix * copy * inner)));
        }
        self.drawn.has_transforms = true;
        Ok(())
    }
}
