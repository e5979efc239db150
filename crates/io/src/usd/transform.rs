//! Where prims, and the copies of a point instancer, stand in their parents.

use foldhash::HashSet;
use nalgebra::{Matrix4, Quaternion, Rotation3, UnitQuaternion, Vector3};

use super::{
    numbers::Numbers,
    stage::{Prim, Stage},
    value::Value,
};

pub(super) type Matrix = Matrix4<f64>;

fn orientation(parts: [f64; 4]) -> Matrix {
    UnitQuaternion::try_new(Quaternion::from(parts), 0.0).unwrap_or_default().to_homogeneous()
}

/// The matrix of an operation such as `rotateXYZ`, or `None` if its value is unfit.
fn operation(kind: &str, value: &Numbers) -> Option<Matrix> {
    let numbers: Vec<f64> = value.all().take(17).collect();
    let name = kind.trim_end_matches(['X', 'Y', 'Z']);
    let axes = || kind[name.len()..].bytes().map(|letter| usize::from(letter - b'X'));
    let vector = |others: f64| match (axes().next(), &numbers[..]) {
        (Some(axis), &[number]) => Some(Vector3::from_fn(|at, _| if at == axis { number } else { others })),
        _ => (numbers.len() == 3).then(|| Vector3::from_column_slice(&numbers)),
    };
    Some(match name {
        "translate" => Matrix::new_translation(&vector(0.0)?),
        "scale" => Matrix::new_nonuniform_scaling(&vector(1.0)?),
        "rotate" => {
            let degrees = vector(0.0)?;
            let turn = |axis| Rotation3::from_axis_angle(&Vector3::ith_axis(axis), degrees[axis].to_radians());
            axes().fold(Matrix::identity(), |earlier, axis| turn(axis).to_homogeneous() * earlier)
        }
        "orient" => orientation(numbers.try_into().ok()?),
        // USD's matrices act on rows.
        "transform" if numbers.len() == 16 => Matrix::from_column_slice(&numbers),
        _ => return None,
    })
}

impl Stage<'_> {
    /// A prim's matrix, given its parent's.
    pub fn matrix(&self, prim: &Prim, mut matrix: Matrix) -> Matrix {
        for entry in self.attribute(prim, "xformOpOrder").map_or(&[][..], |order| order.1.words()) {
            let name = entry.strip_prefix("!invert!").unwrap_or(entry);
            let value = self.attribute(prim, name).and_then(|(_, value)| value.numbers());
            match name.split(':').nth(1).zip(value).and_then(|(kind, value)| operation(kind, value)) {
                Some(own) if name.len() < entry.len() => matrix *= own.try_inverse().unwrap_or_default(),
                Some(own) => matrix *= own,
                None if name == "!resetXformStack!" => matrix = Matrix::identity(),
                None => {}
            }
        }
        matrix
    }

    /// The prototype and the matrix of each copy that a point instancer draws.
    pub fn copies(&self, prim: &Prim) -> impl Iterator<Item = (usize, Matrix)> {
        let prototypes = self.indices(prim, "protoIndices").map_or(Vec::new(), |found| found.1);
        let count = prototypes.len();
        let array = |name, width| self.numbers(prim, name, width).map(|it| it.1).filter(|array| array.len() == count);
        let (positions, scales, ids) = (array("positions", 3), array("scales", 3), array("ids", 1));
        let turns = array("orientationsf", 4).or(array("orientations", 4));
        let inactive = self.metadatum(prim, "inactiveIds").into_iter().flat_map(Value::items);
        let mut hidden: HashSet<i64> = inactive.filter_map(|item| item.word.parse().ok()).collect();
        hidden.extend(self.numbers(prim, "invisibleIds", 1).iter().flat_map(|it| it.1.all()).map(|id| id as i64));
        let is_drawn = move |at: usize| !hidden.contains(&ids.map_or(at as i64, |ids| ids.number(at) as i64));
        prototypes.into_iter().enumerate().filter(move |&(at, _)| is_drawn(at)).map(move |(at, prototype)| {
            let shift = Matrix::new_translation(&positions.map_or([0.0; 3], |all| all.element(at)).into());
            let scale = Matrix::new_nonuniform_scaling(&scales.map_or([1.0; 3], |all| all.element(at)).into());
            (prototype as usize, shift * orientation(turns.map_or([0.0; 4], |all| all.element(at))) * scale)
        })
    }
}
