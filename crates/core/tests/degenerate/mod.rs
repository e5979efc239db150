//! Small inputs that are wrong in the ways that scans are, and settings for them, all from one seed.

use std::f64::consts::TAU;

use rand::rngs::ChaCha8Rng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use scanmend_core::operation::Operation;
use scanmend_core::parameters::{Kind, Parameter};
use scanmend_core::registry::OPERATIONS;
use scanmend_geometry::depth::{DepthImage, Grid};
use scanmend_geometry::{NONE, Triangle};

/// Counts beyond this only cost time.
const LARGEST_COUNT: f64 = 5.0;

pub struct Case {
    pub operation: &'static Operation,
    pub settings: Vec<(&'static str, Given)>,
    pub scan: Scan,
}

#[derive(Debug)]
pub enum Given {
    Number(f64),
    Numbers(Vec<f64>),
    Text(&'static str),
}

pub enum Scan {
    Shape(Shape),
    Depth(DepthImage),
}

#[derive(Default)]
pub struct Shape {
    pub positions: Vec<[f64; 3]>,
    pub triangles: Vec<Triangle>,
    pub weights: Option<Vec<f32>>,
    pub grid: Option<Grid>,
}

impl Case {
    /// Seeds in a row go through every operation with every kind of input.
    pub fn new(seed: u64) -> Self {
        let (dice, count) = (&mut Dice(ChaCha8Rng::seed_from_u64(seed)), OPERATIONS.len() as u64);
        let operation = &OPERATIONS[(seed % count) as usize];
        let unit = dice.pick(&[1.0, 1.0, 1.0, 1.0, 1e-3, 1e3, 1e-12, 1e12, 1e-30, 1e25]);
        let (scan, unit) = match seed / count % 4 {
            0 => (Scan::Shape(mesh(dice).placed(unit, dice)), unit),
            1 => (Scan::Shape(cloud(dice).placed(unit, dice)), unit),
            2 => (Scan::Shape(range_scan(dice).placed(unit, dice)), unit),
            _ => (Scan::Depth(image(unit, dice)), 1.0),
        };
        let chance = dice.pick(&[0.0, 0.1, 0.3]);
        let vary = |parameter: &Parameter| {
            // A choice or a flag opens a whole other path.
            let forks = matches!(parameter.kind, Kind::Choice { .. } | Kind::Flag);
            let is_set = dice.chance(if forks { 2.0 * chance } else { chance });
            Some((parameter.name, value(parameter.kind, unit, dice).filter(|_| is_set)?))
        };
        Self { operation, settings: operation.parameters.iter().filter_map(vary).collect(), scan }
    }
}

struct Dice(ChaCha8Rng);

impl Dice {
    fn pick<T: Copy>(&mut self, among: &[T]) -> T {
        *among.choose(&mut self.0).unwrap()
    }

    fn below(&mut self, count: usize) -> usize {
        self.0.random_range(0..count)
    }

    fn chance(&mut self, share: f64) -> bool {
        self.0.random_bool(share)
    }

    fn signed(&mut self) -> f64 {
        self.0.random_range(-1.0..1.0)
    }
}

fn value(kind: Kind, unit: f64, dice: &mut Dice) -> Option<Given> {
    Some(match kind {
        Kind::Number { least, most, whole: true, .. } | Kind::Automatic { least, most, whole: true } => {
            Given::Number((least + dice.below(LARGEST_COUNT as usize) as f64).min(most))
        }
        Kind::Number { least, most, .. } | Kind::Automatic { least, most, .. } => {
            let usual = (1.0 + dice.signed()).clamp(least, most);
            Given::Number(dice.pick(&[least, most, usual]))
        }
        Kind::Length => Given::Number(unit * dice.pick(&[0.4, 1.0, 3.0, 1e6])),
        Kind::Flag => Given::Number(1.0),
        Kind::Choice { choices } => Given::Text(dice.pick(choices)),
        Kind::Numbers { parts } => {
            Given::Numbers(parts.iter().map(|_| dice.pick(&[0.0, 1.0, -1.0, 9.0, 500.0])).collect())
        }
        Kind::Name => Given::Text("new"),
        Kind::File => return None,
    })
}

/// A lattice of points about one unit apart, row by row, and its columns and rows.
fn lattice(dice: &mut Dice) -> (Vec<[f64; 3]>, [usize; 2]) {
    let [columns, rows] = [(); 2].map(|()| dice.pick(&[1, 2, 3, 4, 7, 10, 14, 18]));
    let (form, noise) = (dice.below(9), dice.pick(&[0.0, 0.0, 1e-9, 0.1, 0.1, 3.0]));
    let point = |index: usize| {
        let (x, y) = ((index % columns) as f64, (index / columns) as f64);
        let (radius, round, along) = (columns as f64 / TAU, TAU * x / columns as f64, TAU * y / rows as f64);
        let revolved = |distance: f64, height: f64| [distance * round.cos(), distance * round.sin(), height];
        let exact = match form {
            0 => [x, y, 0.0],
            1 => [x, y, (0.7 * x).sin() * (0.5 * y).cos()],
            2 => [x, y, if 2.0 * x < columns as f64 { 0.0 } else { 50.0 }],
            3 => revolved(radius, y),
            4 => revolved(radius * (along / 2.0).sin(), radius * (along / 2.0).cos()),
            5 => revolved(radius * (2.0 + along.cos()), radius * along.sin()),
            6 => [x, 1e-7 * y, 0.0],
            7 => [(x - 3.0).abs(), y, 0.0],
            _ => [x + y; 3].map(|value| value.min(5.0)),
        };
        exact.map(|value| value + noise * dice.signed())
    };
    ((0..columns * rows).map(point).collect(), [columns, rows])
}

fn mesh(dice: &mut Dice) -> Shape {
    let (mut positions, [columns, rows]) = lattice(dice);
    let ([across, down], missing) = ([(); 2].map(|()| dice.below(2)), dice.pick(&[0.0, 0.02, 0.1, 0.5]));
    let mut triangles = Vec::new();
    for (x, y) in (0..rows - down).flat_map(|y| (0..columns - across).map(move |x| (x, y))) {
        let [a, b, c, d] =
            [(0, 0), (1, 0), (1, 1), (0, 1)].map(|(i, j)| ((y + j) % rows * columns + (x + i) % columns) as u32);
        triangles.extend([[a, b, c], [a, c, d]].into_iter().filter(|_| !dice.chance(missing)));
    }
    for _ in 0..dice.pick(&[0, 0, 1, 4, 30]).min(triangles.len()) {
        let (face, other) = (dice.below(triangles.len()), dice.below(positions.len()) as u32);
        let [a, b, c] = triangles[face];
        match dice.below(6) {
            0 => triangles[face] = [a, c, b],
            1 => triangles[face] = [a, a, b],
            2 => triangles[face] = [a, b, other],
            3 => triangles.push([a, b, c]),
            4 => triangles.push([c, b, a]),
            _ => triangles.push([a, b, other]),
        }
    }
    if dice.chance(0.1) {
        positions = triangles.as_flattened().iter().map(|&vertex| positions[vertex as usize]).collect();
        triangles = (0..triangles.len() as u32).map(|face| [0, 1, 2].map(|corner| 3 * face + corner)).collect();
    }
    Shape { positions, triangles, ..Shape::default() }
}

fn cloud(dice: &mut Dice) -> Shape {
    let mut positions = lattice(dice).0;
    match dice.below(8) {
        0 => positions.extend_from_within(..),
        1 => positions.extend([positions[0]; 70]),
        2 => positions.shuffle(&mut dice.0),
        _ => {}
    }
    Shape { positions, ..Shape::default() }
}

fn range_scan(dice: &mut Dice) -> Shape {
    let ((positions, [columns, rows]), missing) = (lattice(dice), dice.pick(&[0.0, 0.05, 0.5, 1.0]));
    let mut vertices: Vec<_> =
        (0..positions.len() as u32).map(|vertex| if dice.chance(missing) { NONE } else { vertex }).collect();
    match dice.below(10) {
        0 => vertices.shuffle(&mut dice.0),
        1 => vertices[columns * rows / 2] = 0,
        _ => {}
    }
    Shape { positions, grid: Some(Grid { columns, rows, vertices }), ..Shape::default() }
}

fn image(unit: f64, dice: &mut Dice) -> DepthImage {
    let (points, [width, height]) = lattice(dice);
    let (distance, missing) =
        (dice.pick(&[0.0, -20.0, 100.0, 100.0, 1e7]), dice.pick(&[0.0, 0.05, 0.05, 0.5, 0.95, 1.0]));
    let depth = |point: &[f64; 3]| if dice.chance(missing) { f32::NAN } else { (unit * (distance + point[2])) as f32 };
    let mut values: Vec<f32> = points.iter().map(depth).collect();
    for _ in 0..dice.pick(&[0, 0, 0, 1, 5]) {
        values[dice.below(width * height)] = dice.pick(&[1e30, -1e30, 1e-40, 65535.0]);
    }
    DepthImage { width, height, values }
}

impl Shape {
    /// With some points out of place, in other units, perhaps far from the origin, and perhaps weighted.
    fn placed(mut self, unit: f64, dice: &mut Dice) -> Self {
        let count = self.positions.len();
        for _ in 0..dice.pick(&[0, 0, 1, 6]).min(count) {
            let (vertex, other) = (dice.below(count), self.positions[dice.below(count)]);
            self.positions[vertex] = other.map(|value| value + dice.pick(&[0.0, 0.0, 0.0, 1e-14, 1e4]));
        }
        let origin = dice.pick(&[0.0, 0.0, 0.0, 5e6, 1e15]);
        self.positions.as_flattened_mut().iter_mut().for_each(|value| *value = unit * (*value + origin));
        self.weights = dice.chance(0.2).then(|| (0..count).map(|_| dice.pick(&[0.0, 0.5, 1.0, 1.0])).collect());
        self
    }
}
