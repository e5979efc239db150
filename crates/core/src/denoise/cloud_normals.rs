//! Turns a cloud's normals so that they agree, and face out of closed objects.

use rayon::prelude::*;
use scanmend_geometry::{Context, Error, Input, KdTree, NONE, Offset, Point};

use crate::cloud::passes::Restored;
use crate::cloud::prepared::{FARTHEST, PreparedCloud};
use crate::cloud::samples::Samples;
use crate::cloud::side::Evidence;
use crate::meshing;
use crate::parameters::Side;

/// The share of the points that is oriented directly. The others follow their neighbours.
const LEADING_SHARE: f64 = 0.4;

fn oriented(points: &[Point], normals: &[Offset], context: &Context) -> Result<Vec<Offset>, Error> {
    let samples = Samples::new(points, normals, &context.span(0.0, 0.3))?;
    let leaders = samples.poisson_disk(LEADING_SHARE);
    let mut signs = vec![0.0; points.len()];
    let of_leaders = meshing::outward_signs(&samples.subset(&leaders), &context.span(0.3, 1.0))?;
    leaders.iter().zip(of_leaders).for_each(|(&leader, sign)| signs[leader as usize] = sign);
    let tree = KdTree::new(leaders.iter().map(|&leader| points[leader as usize]));
    let follow = |(own, normal): (&Point, &Offset)| {
        // The normal mirrored in the plane between two points is the other's normal: exactly so on a
        // sphere, and nearly so across a crease or a thin wall.
        let vote = |leader: usize| {
            let (offset, spacing) = ((points[leader] - own).cast::<f32>(), samples.all[leader].spacing);
            let apart = offset.norm_squared() + 0.25 * spacing * spacing;
            let mirrored = normal - offset * (2.0 * normal.dot(&offset) / apart);
            let nearness = spacing * spacing / (apart + 10.0 * normal.dot(&offset).powi(2));
            signs[leader] * mirrored.dot(&normals[leader]) * nearness
        };
        let votes: f32 = tree.nearest(own, 6).map(|found| vote(leaders[found as usize] as usize)).sum();
        if votes < 0.0 { -normal } else { *normal }
    };
    Ok(points.par_iter().zip(normals).map(follow).collect())
}

/// One for each input point, from those of the sifted points. An outlier takes the nearest one's.
pub fn of_input(
    positions: &[[f64; 3]],
    cloud: &PreparedCloud,
    restored: &Restored,
    context: &Context,
) -> Result<Vec<[f32; 3]>, Error> {
    let normals = oriented(&restored.points, &restored.normals, context)?;
    let tree = cloud.index_of_input.contains(&NONE).then(|| KdTree::new(cloud.points.iter().copied()));
    let normal = |(&position, &index): (&[f64; 3], &u32)| {
        let point = (Point::from(position) - cloud.origin) / cloud.unit;
        let nearest = || tree.as_ref().filter(|_| point.norm() < FARTHEST)?.nearest(&point, 1).next();
        let source = if index == NONE { nearest() } else { Some(index) };
        source.map_or(Offset::z(), |source| normals[source as usize]).into()
    };
    Ok(positions.par_iter().zip(&cloud.index_of_input).map(normal).collect())
}

/// Stored normals and a scanner's place hold for each point. A guess can only turn all of them.
pub fn turn_to_front(input: &Input, side: &Side, station: Option<Point>, normals: &mut [[f32; 3]]) {
    let evidence = Evidence::of(input, side, station);
    let agreement =
        |(point, normal): (usize, &[f32; 3])| evidence.agreement(input, point, &normal.map(f64::from).into());
    let agreements: Vec<f64> = normals.par_iter().enumerate().map(agreement).collect();
    let votes: f64 = agreements.iter().filter(|&&own| own != 0.0).map(|own| own.signum()).sum();
    let turns_all = evidence.turns(votes / normals.len() as f64);
    normals.par_iter_mut().zip(agreements).for_each(|(normal, own)| {
        let is_backwards = if matches!(evidence, Evidence::Guess(_)) || own == 0.0 { turns_all } else { own < 0.0 };
        if is_backwards != side.flip {
            *normal = normal.map(|x| -x);
        }
    });
}
