//! A document and an operation's result as the content of a file. Nothing is written here.

use std::path::Path;
use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use scanmend_geometry::Remap;
use scanmend_geometry::depth::{Camera, DepthImage, to_mesh};

use crate::{
    attributes::{Attributes, Field},
    change::Change,
    colour::ColourSpace,
    conventions::{Frame, Reframing, idle_notes},
    depth,
    document::{Content, Document},
    error::{Error, Fault},
    folder::Folder,
    format::{Format, Holds},
    layout::{self, Model},
    movement::Movement,
    output::{Encoded, Output},
    polygons::Polygons,
    set_aside::Reason,
    vector::Vector,
};

/// What became of a document's vertices and faces.
#[derive(Debug, Clone, Default)]
pub struct Edited {
    pub positions: Vec<[f64; 3]>,
    /// `None` if the vertices only moved.
    pub remap: Option<Remap>,
    /// A unit normal for each vertex, if any were found.
    pub normals: Option<Vec<[f32; 3]>>,
}

fn unfit(target: &Path) -> impl Fn(Fault) -> Error {
    move |Fault(fault)| Error::Unfit { path: target.into(), fault }
}

impl Document {
    /// Refuses a target whose format cannot hold the result, before any work is done. `makes_faces`
    /// says whether a mesh will be made from the points.
    pub fn check_output(&self, target: &Path, makes_faces: bool, camera: &Camera) -> Result<(), Error> {
        let format = Format::of(target)?;
        let (name, has_faces) = (format.name(), makes_faces || !self.triangles().is_empty());
        let fault = match (&self.content, format.holds()) {
            (Content::Depth(picture), Holds::Depth) => {
                return picture.check_fit(self.format(), format).map_err(unfit(target));
            }
            (Content::Depth(_), _) if camera.intrinsics.is_none() => {
                format!("a depth image becomes {name} only with its camera's intrinsics: FX,FY,CX,CY")
            }
            (Content::Shape(_), Holds::Depth) => {
                format!("{name} holds depth images, not meshes or points; write a .ply")
            }
            (_, Holds::Points) if makes_faces => format!("{name} cannot hold faces; write a .ply, .obj, .stl or .glb"),
            (Content::Shape(_), _) if format.needs_faces() && !has_faces => {
                format!("{name} holds only triangles, and the input has none; write a .ply, or reconstruct a mesh")
            }
            _ => return Ok(()),
        };
        Err(Error::Unfit { path: target.into(), fault })
    }

    /// The file with its vertices at `positions`, in the format that `target`'s extension names.
    /// `target`'s folder decides how materials and textures are referred to.
    pub fn encode(&self, positions: &[[f64; 3]], target: &Path) -> Result<Encoded, Error> {
        self.encode_result(positions, None, None, Frame::default(), target, Arc::default())
    }

    /// The same, with the result's own vertices, faces and normals. What is new gets attributes.
    pub fn encode_outcome(&self, outcome: &Edited, target: &Path) -> Result<Encoded, Error> {
        self.encode_outcome_until(outcome, target, Arc::default())
    }

    /// The same, but it gives up painting and fails once `cancel` is set.
    pub fn encode_outcome_until(
        &self,
        outcome: &Edited,
        target: &Path,
        cancel: Arc<AtomicBool>,
    ) -> Result<Encoded, Error> {
        let Edited { positions, remap, normals } = outcome;
        self.encode_result(positions, remap.as_ref(), normals.as_deref(), Frame::default(), target, cancel)
    }

    /// A restored depth image as an image, or as a mesh or points. Its outline moved right and down by
    /// `offset` of the input's pixels.
    pub fn encode_depth(
        &self,
        image: &DepthImage,
        offset: f64,
        camera: &Camera,
        target: &Path,
    ) -> Result<Encoded, Error> {
        self.encode_image(image, offset, camera, Frame::default(), target)
    }

    /// The unchanged content in `target`'s format. Only a depth image needs the camera.
    pub fn convert(&self, camera: &Camera, target: &Path) -> Result<Encoded, Error> {
        self.convert_stating(camera, Frame::default(), target)
    }

    /// The same, with the up axis and unit of whichever of the two files leaves them open.
    pub fn convert_stating(&self, camera: &Camera, stated: Frame, target: &Path) -> Result<Encoded, Error> {
        self.check_output(target, false, camera)?;
        let mut encoded = match self.depth() {
            Some(image) => self.encode_image(image, 0.0, camera, stated, target),
            None => self.encode_result(self.positions(), None, None, stated, target, Arc::default()),
        }?;
        if self.is_in_degrees() && !self.format().is_kin_of(Format::of(target)?) {
            encoded.notes.push("x and y are still degrees; project them before restoring the result".into());
        }
        Ok(encoded)
    }

    /// A PLY of the bare vertices and faces, with a colour (0 to 1) and a `quality` for each vertex.
    pub fn encode_coloured(&self, colours: Vec<[f64; 3]>, quality: &[f64]) -> Vec<u8> {
        let values = quality.iter().map(|&value| f64::from(value as f32)).collect();
        let fields = vec![Field { name: "quality".into(), values }];
        let attributes = Attributes { colours: Some(colours), fields, ..Attributes::default() };
        let mut output = Output::new(Format::Ply, &self.path);
        write_still(self.positions(), &self.mesh.polygons, attributes, Frame::default(), &mut output)
            .expect("PLY holds any mesh")
    }

    /// Points that were set aside come back, where the target can tell them from the others.
    fn encode_result(
        &self,
        positions: &[Vector],
        remap: Option<&Remap>,
        normals: Option<&[[f32; 3]]>,
        stated: Frame,
        target: &Path,
        cancel: Arc<AtomicBool>,
    ) -> Result<Encoded, Error> {
        let whole = &self.mesh;
        let (Some(remainder), Content::Shape(layout)) = (&self.remainder, &self.content) else {
            return self.encode_change(Change::new(whole, positions, remap, normals), stated, target, cancel);
        };
        if !(positions.is_empty() && self.positions().is_empty()) {
            Change::new(&remainder.mesh, positions, remap, normals)
                .map_err(|fault| Error::Positions { path: target.into(), fault })?;
        }
        let without = remainder.renumbered(Edited {
            positions: positions.into(),
            remap: remap.cloned(),
            normals: normals.map(Into::into),
        });
        if remap.is_none_or(|remap| remap.triangles.is_empty()) {
            let (with, is_kin) = (remainder.rejoined(whole, &without), self.format().is_kin_of(Format::of(target)?));
            let change = Change::of(whole, &with);
            if remainder.reason == Reason::Withheld || is_kin && change.as_ref().is_ok_and(|it| layout.can_rewrite(it))
            {
                return self.encode_change(change, stated, target, cancel);
            }
        }
        let mut encoded = self.encode_change(Change::of(whole, &without), stated, target, cancel)?;
        let why = if remainder.reason == Reason::Unmeasured { "NaN" } else { "withheld or not drawn" };
        encoded.notes.push(format!("left out: {} points that are {why}", self.set_aside()));
        Ok(encoded)
    }

    fn encode_change(
        &self,
        change: Result<Change, String>,
        stated: Frame,
        target: &Path,
        cancel: Arc<AtomicBool>,
    ) -> Result<Encoded, Error> {
        let (mut output, source) = (Output::new(Format::of(target)?, target), self.source()?);
        output.cancel = cancel;
        let Content::Shape(layout) = &self.content else {
            return Err(unfit(target)(Fault("the input is a depth image, which has no vertices".into())));
        };
        let change = change.map_err(|fault| Error::Positions { path: target.into(), fault })?;
        let has_faces = change.polygons().spans().any(|span| span.len() >= 3);
        self.check_output(target, has_faces && output.format.holds() == Holds::Mesh, &Camera::default())?;
        let loses_faces = has_faces && output.format.holds() == Holds::Points;
        let bytes = if self.format().is_kin_of(output.format) && !change.is_remeshed() && layout.can_rewrite(&change) {
            output
                .notes
                .extend(loses_faces.then(|| format!("left out, as {} cannot hold them: faces", output.format.name())));
            output.notes.extend(idle_notes(self.frame(), stated, None));
            layout.rewrite(source, &change, &mut output).map_err(|fault| self.damaged(fault))?
        } else {
            let mut attributes = layout.attributes(source).map_err(|fault| self.damaged(fault))?;
            attributes.recode_colours(layout.conventions().colours, ColourSpace::Srgb);
            let mut attributes = attributes.follow(&change);
            if output.format.holds() == Holds::Mesh && !matches!(output.format, Format::Stl | Format::Off) {
                attributes.paint(&change, source.folder, &mut output);
            }
            let (movement, polygons, grid) = (change.movement(), change.polygons(), change.grid());
            let model = Model { movement, polygons, grid: grid.as_deref(), attributes, folder: source.folder };
            write(model, self.frame(), stated, &mut output).map_err(unfit(target))?
        };
        match output.failure.take() {
            _ if output.cancel.load(Relaxed) => Err(Error::Cancelled { path: target.into() }),
            Some(fault) => Err(Error::Unfit { path: target.into(), fault }),
            None => Ok(output.finish(bytes)),
        }
    }

    fn encode_image(
        &self,
        image: &DepthImage,
        offset: f64,
        camera: &Camera,
        stated: Frame,
        target: &Path,
    ) -> Result<Encoded, Error> {
        let Content::Depth(picture) = &self.content else {
            return Err(unfit(target)(Fault("the input is not a depth image".into())));
        };
        self.check_output(target, false, camera)?;
        let mut output = Output::new(Format::of(target)?, target);
        let bytes = if output.format.holds() == Holds::Depth {
            output.notes.extend(idle_notes(self.frame(), stated, Some(output.format)));
            depth::write(picture, self.source()?.bytes, self.format(), image, offset, &mut output)
        } else {
            let (positions, mut triangles) =
                to_mesh(image, camera).map_err(|cause| unfit(target)(Fault(cause.to_string())))?;
            if output.format.holds() == Holds::Points {
                triangles.clear();
            }
            let attributes =
                Attributes { left_out: picture.metadata.iter().cloned().collect(), ..Attributes::default() };
            write_still(&positions, &Polygons::from_triangles(&triangles), attributes, stated, &mut output)
        };
        Ok(output.finish(bytes.map_err(unfit(target))?))
    }
}

/// A new OBJ or PLY file that holds only these vertices and triangles, whose indices must be in range.
///
/// PLY is binary, in floats if they hold every coordinate exactly and in doubles otherwise. OBJ
/// has the shortest digits that read back the same, so round positions first for a small file.
pub fn encode_mesh(positions: &[[f64; 3]], triangles: &[[u32; 3]], format: Format) -> Vec<u8> {
    assert!(matches!(format, Format::Obj | Format::Ply), "only OBJ and PLY hold any mesh in one file");
    let mut output = Output::new(format, Path::new(""));
    write_still(positions, &Polygons::from_triangles(triangles), Attributes::default(), Frame::default(), &mut output)
        .expect("see above")
}

fn write_still(
    at: &[Vector],
    polygons: &Polygons,
    attributes: Attributes,
    stated: Frame,
    output: &mut Output,
) -> Result<Vec<u8>, Fault> {
    let movement = Movement { old: at, new: at };
    write(
        Model { movement, polygons, grid: None, attributes, folder: &Folder::default() },
        Frame::default(),
        stated,
        output,
    )
}

/// Writes a new file from a model in the frame `source` and in sRGB, and notes what it does not hold.
fn write(model: Model, source: Frame, stated: Frame, output: &mut Output) -> Result<Vec<u8>, Fault> {
    let (reframing, conventions) = Reframing::to_new_file(source, stated, output.format);
    let Movement { old, new } = model.movement;
    let reframed = (!reframing.is_nothing()).then(|| [old, new].map(|positions| reframing.positions(positions)));
    let mut model =
        Model { movement: reframed.as_ref().map_or(model.movement, |[old, new]| Movement { old, new }), ..model };
    if reframed.is_some() {
        reframing.adapt(&mut model.attributes);
        output.notes.push(reframing.note());
    }
    model.attributes.recode_colours(ColourSpace::Srgb, conventions.colours);
    output.notes.extend(idle_notes(source, stated, Some(output.format)));
    output.frame = conventions.frame;
    let bytes = layout::write(&mut model, output)?;
    let faces = (!model.polygons.is_empty() && output.format.holds() == Holds::Points).then(|| "faces".into());
    let grid = model.grid.map(|_| "the range grid".into());
    let left_out: Vec<String> = faces.into_iter().chain(grid).chain(model.attributes.names()).collect();
    if !left_out.is_empty() {
        output.notes.push(format!("left out in the conversion: {}", left_out.join(", ")));
    }
    Ok(bytes)
}
