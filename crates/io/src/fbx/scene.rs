//! A file's objects, how they are connected, and where its nodes stand.

use bstr::ByteSlice;
use foldhash::HashMap;
use nalgebra::{Matrix3, Matrix4, Rotation3, Vector3};

use super::node::Node;
use crate::{
    conventions::{Frame, Up},
    error::{Fault, printable},
    vector::Vector,
};

/// The axes that each `RotationOrder` turns about, first to last.
const ORDERS: [[usize; 3]; 6] = [[0, 1, 2], [0, 2, 1], [1, 2, 0], [1, 0, 2], [2, 0, 1], [2, 1, 0]];

/// An object is known by its place in the list.
pub(super) struct Scene<'n> {
    pub objects: &'n [Node<'n>],
    /// For each object, those that are connected to it, each with the setting that it drives, if any.
    pub links: Vec<Vec<(usize, &'n [u8])>>,
    root: &'n Node<'n>,
}

/// The numbers of a setting in an object's own list.
pub(super) fn setting<const N: usize>(object: &Node, name: &str) -> Option<[f64; N]> {
    let found = object.child("Properties70")?.children.iter().find(|setting| setting.bytes(0) == name.as_bytes())?;
    let values: Option<Vec<f64>> = (4..4 + N).map(|at| found.number(at).filter(|it| it.is_finite())).collect();
    values?.try_into().ok()
}

/// Without its class.
pub(super) fn name_of(object: &Node) -> String {
    let name = object.bytes(1);
    printable(name.split_once_str("\0\x01").map_or(name, |parts| parts.0))
}

pub(super) fn is_mesh(object: &Node) -> bool {
    object.is("Geometry") && object.bytes(2) == b"Mesh"
}

impl<'n> Scene<'n> {
    pub fn new(root: &'n Node<'n>) -> Self {
        let objects = root.child("Objects").map_or(&[][..], |all| &all.children);
        let places: HashMap<_, usize> = objects.iter().map(|object| object.id(0)).zip(0..).collect();
        let mut links = vec![Vec::new(); objects.len()];
        for connection in root.all("Connections").flat_map(|all| &all.children) {
            let [from, to] = [1, 2].map(|end| places.get(&Some(connection.id(end)?)));
            if let Some((&from, &to)) = from.zip(to) {
                links[to].push((from, connection.bytes(3)));
            }
        }
        Self { objects, links, root }
    }

    /// The objects of this kind that are connected to `object`, in their order.
    pub fn linked(&self, object: usize, kind: &str) -> impl Iterator<Item = usize> {
        self.links[object].iter().map(|link| link.0).filter(move |&linked| self.objects[linked].is(kind))
    }

    /// The file's frame, and the turn that brings unusual axes into it.
    pub fn frame(&self) -> (Frame, Matrix4<f64>) {
        let global = |name: &str| setting(self.root.child("GlobalSettings")?, name).map(|[value]| value);
        let axis = |name: &str, usual: f64| {
            let (axis, sign) = (global(name).unwrap_or(usual), global(&format!("{name}Sign")).unwrap_or(1.0));
            Vector3::from_fn(|at, _| if at as f64 == axis { sign.signum() } else { 0.0 })
        };
        let [right, up, front] = [axis("CoordAxis", 0.0), axis("UpAxis", 1.0), axis("FrontAxis", 2.0)];
        let (up, rows) = if up == Vector3::z() { (Up::Z, [right, -front, up]) } else { (Up::Y, [right, up, front]) };
        let turn = Some(Matrix3::from_columns(&rows).transpose()).filter(|turn| turn.determinant() != 0.0);
        let centimetres = global("UnitScaleFactor").filter(|&unit| unit > 0.0).unwrap_or(1.0);
        (
            Frame { up: Some(up), unit: Some(centimetres / 100.0) },
            turn.unwrap_or_else(Matrix3::identity).to_homogeneous(),
        )
    }

    /// For each object that is a node, what places its mesh. The coarser levels of a LOD group have none.
    pub fn matrices(&self) -> Result<Vec<Option<Matrix4<f64>>>, Fault> {
        let nodes = || (0..self.objects.len()).filter(|&object| self.objects[object].is("Model"));
        let mut parents = vec![None; self.objects.len()];
        for parent in nodes() {
            self.linked(parent, "Model").for_each(|child| _ = parents[child].get_or_insert(parent));
        }
        let types = self.root.all("Definitions").flat_map(|all| all.all("ObjectType"));
        let template = types.filter(|it| it.bytes(0) == b"Model").find_map(|it| it.child("PropertyTemplate"));
        let (mut matrices, mut is_reached) = (vec![None; parents.len()], vec![false; parents.len()]);
        let turn = self.frame().1;
        let mut pending: Vec<_> = nodes().filter(|&node| parents[node].is_none()).map(|it| (it, turn, true)).collect();
        while let Some((node, above, is_drawn)) = pending.pop() {
            if std::mem::replace(&mut is_reached[node], true) {
                continue;
            }
            let [own, geometric] = transforms(&self.objects[node], template);
            matrices[node] = is_drawn.then(|| above * own * geometric);
            let has_levels = self.objects[node].bytes(2) == b"LodGroup";
            let children = self.linked(node, "Model").filter(|&child| parents[child] == Some(node)).enumerate();
            pending.extend(children.map(|(level, child)| (child, above * own, is_drawn && !(has_levels && level > 0))));
        }
        match nodes().find(|&node| !is_reached[node]).map(|node| name_of(&self.objects[node])) {
            Some(name) => Err(Fault(format!("node {name:?} is its own ancestor, or below one that is"))),
            None => Ok(matrices),
        }
    }
}

/// A node's transform, and the further one of its mesh, which its children do not inherit.
fn transforms(node: &Node, template: Option<&Node>) -> [Matrix4<f64>; 2] {
    let vector = |name: &str| setting::<3>(node, name).or_else(|| setting(template?, name));
    let number = |name: &str| setting::<1>(node, name).or_else(|| setting(template?, name)).map_or(0.0, |[it]| it);
    let shift =
        |name: &str, sign: f64| Matrix4::new_translation(&(sign * Vector3::from(vector(name).unwrap_or_default())));
    let stretch = |name: &str| Matrix4::new_nonuniform_scaling(&Vector3::from(vector(name).unwrap_or([1.0; 3])));
    let turn = |degrees: Option<Vector>, order: [usize; 3]| {
        let angle = |axis: usize| degrees.unwrap_or_default()[axis].to_radians();
        let about = |axis: usize| Rotation3::from_axis_angle(&Vector3::ith_axis(axis), angle(axis));
        (about(order[2]) * about(order[1]) * about(order[0])).to_homogeneous()
    };
    let is_active = number("RotationActive") != 0.0;
    let order = *ORDERS.get(number("RotationOrder") as usize).filter(|_| is_active).unwrap_or(&ORDERS[0]);
    let [before, after] = ["PreRotation", "PostRotation"].map(|it| turn(vector(it).filter(|_| is_active), ORDERS[0]));
    let about = |pivot: &str, matrix: Matrix4<f64>| shift(pivot, 1.0) * matrix * shift(pivot, -1.0);
    [
        shift("Lcl Translation", 1.0)
            * shift("RotationOffset", 1.0)
            * about("RotationPivot", before * turn(vector("Lcl Rotation"), order) * after.transpose())
            * shift("ScalingOffset", 1.0)
            * about("ScalingPivot", stretch("Lcl Scaling")),
        shift("GeometricTranslation", 1.0) * turn(vector("GeometricRotation"), ORDERS[0]) * stretch("GeometricScaling"),
    ]
}
