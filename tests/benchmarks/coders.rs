//! Times the sparse coders for `coders.py`.
//!
//! `coders FOLDER LENGTH THREADS omp|masked|lasso L EPSILON_OR_LAMBDA` reads `atoms`, `signals` and
//! `known` from the folder as rows of little-endian floats, writes `codes` likewise, and prints the
//! best time in seconds.

use std::path::Path;
use std::time::Instant;

use scanmend_geometry::Context;
use scanmend_sparse::lanes::LANES;
use scanmend_sparse::{Atoms, Matrix, Stop};

const RUNS: usize = 3;

fn main() -> anyhow::Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [folder, length, threads, coder, most, setting] = &arguments[..] else {
        anyhow::bail!("it takes six arguments")
    };
    let (folder, length, most, setting): (_, usize, usize, f32) =
        (Path::new(folder), length.parse()?, most.parse()?, setting.parse()?);
    let read = |name: &str| {
        let values: Vec<f32> =
            std::fs::read(folder.join(name))?.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
        let value = |row: usize, place: usize| if place < length { values[row * length + place] } else { 0.0 };
        anyhow::Ok(Matrix::from_fn(values.len() / length, length.next_multiple_of(LANES), value))
    };
    let (atoms, signals) = (read("atoms")?, read("signals")?);
    let known = (coder == "masked").then(|| read("known")).transpose()?;
    let stop = Stop { atoms: most, error: setting / length as f32, ..Stop::default() };
    let context = Context::new(Some(threads.parse()?))?;
    let (mut best, mut codes) = (f64::INFINITY, Vec::new());
    for _ in 0..RUNS {
        let began = Instant::now();
        codes = context.install(|| {
            let atoms = Atoms::new(atoms.clone());
            if coder == "lasso" {
                atoms.lasso(&signals, setting, most)
            } else {
                atoms.pursue(&signals, known.as_ref(), length, stop)
            }
        });
        best = best.min(began.elapsed().as_secs_f64());
    }
    let mut dense = vec![[0; 4]; codes.len() * atoms.rows()];
    for (row, code) in dense.chunks_mut(atoms.rows()).zip(codes) {
        code.into_iter().for_each(|(atom, weight)| row[atom] = weight.to_le_bytes());
    }
    std::fs::write(folder.join("codes"), dense.as_flattened())?;
    println!("{best}");
    Ok(())
}
