//! Brings a mesh down to a number of vertices, by the edge collapses that change it least.
//!
//! A mesh made directly on few vertices would join thin walls and close tunnels. This keeps its topology.

use rayon::prelude::*;
use scanmend_geometry::{Context, Error, area_normal};

use super::contact::{Contact, Rivals};
use crate::meshing::mesh::{Mesh, next, previous, quality, unit_normal};

/// What an edge's length costs beside the change of shape. It keeps triangles even on flat areas.
const EVENNESS: f64 = 0.01;
/// A collapse may turn a face by 60°, and leave it no thinner than this or than it was.
const TURN_COSINE: f64 = 0.5;
const LEAST_QUALITY: f64 = 0.15;

/// It stops short where no collapse would leave a manifold.
pub fn decimate(mesh: &mut Mesh, vertices: usize, context: &Context) -> Result<(), Error> {
    let surplus = mesh.vertices.len().saturating_sub(vertices);
    while mesh.vertices.len() > vertices {
        let left = mesh.vertices.len() - vertices;
        context.report(1.0 - left as f64 / surplus as f64)?;
        let rivals = Rivals::new(mesh);
        let contact = rivals.on(mesh);
        let mut offers: Vec<(f64, usize)> =
            mesh.exits().par_iter().filter_map(|&exit| cheapest_collapse(mesh, &contact, exit as usize)).collect();
        offers.par_sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut touched, mut keep) = (vec![false; mesh.vertices.len()], vec![true; mesh.triangles.len()]);
        let ends: Vec<[u32; 2]> = offers.iter().map(|&(_, edge)| [mesh.from(edge), mesh.to(edge)]).collect();
        let mut done = 0;
        for (&(_, edge), ends) in offers.iter().zip(ends).take(offers.len().div_ceil(3)) {
            if done < left && !ends.iter().any(|&end| touched[end as usize]) {
                mesh.ring(edge).chain(ends).for_each(|vertex| touched[vertex as usize] = true);
                collapse(mesh, edge, &mut keep);
                done += 1;
            }
        }
        if done == 0 {
            break;
        }
        mesh.retain(&keep);
    }
    Ok(())
}

/// Of those that remove the vertex which `exit` leaves: the cost and the edge.
fn cheapest_collapse(mesh: &Mesh, contact: &Contact, exit: usize) -> Option<(f64, usize)> {
    let border = mesh.fan(exit).find(|&edge| mesh.twin(edge).is_none());
    let mut quadric = nalgebra::Matrix3::zeros();
    for edge in mesh.fan(exit) {
        let normal = area_normal(mesh.corners(edge / 3));
        quadric += normal * normal.transpose() / normal.norm().max(f64::MIN_POSITIVE);
        if mesh.twin(previous(edge)).is_none() {
            let rim = mesh.along(previous(edge));
            quadric += nalgebra::Matrix3::identity() * rim.norm_squared() - rim * rim.transpose();
        }
    }
    let spacing = f64::from(mesh.vertices[mesh.from(exit) as usize].spacing);
    let offer = |edge: usize| {
        let step = mesh.along(edge);
        ((step.dot(&(quadric * step)) + EVENNESS * step.norm_squared().powi(2)) / spacing.powi(4), edge)
    };
    let mut offers: Vec<_> = mesh.fan(exit).filter(|&edge| border.is_none_or(|only| only == edge)).map(offer).collect();
    offers.sort_by(|a, b| a.0.total_cmp(&b.0));
    offers.into_iter().find(|&(_, edge)| stays_manifold(mesh, edge) && stays_sound(mesh, contact, edge))
}

fn stays_manifold(mesh: &Mesh, edge: usize) -> bool {
    let (own, other): (Vec<u32>, _) = (mesh.ring(edge).collect(), mesh.ring(next(edge)));
    let shared = other.clone().filter(|vertex| own.contains(vertex)).count();
    match mesh.twin(edge) {
        Some(_) => shared == 2 && own.len() + other.count() > 6,
        None => shared == 1 && own.len() + other.count() > 4,
    }
}

fn stays_sound(mesh: &Mesh, contact: &Contact, edge: usize) -> bool {
    let target = mesh.to(edge);
    mesh.fan(edge).filter(|side| !mesh.triangles[side / 3].contains(&target)).all(|side| {
        let (mut triangle, at) = (mesh.triangles[side / 3], |vertex: u32| mesh.at(vertex));
        let gone = std::mem::replace(&mut triangle[side % 3], target);
        let (before, after) = (mesh.corners(side / 3), triangle.map(at));
        unit_normal(before).dot(&unit_normal(after)) > TURN_COSINE
            && quality(after) >= quality(before).min(LEAST_QUALITY)
            && contact.cut_by(triangle, at).all(|face| mesh.triangles[face].contains(&gone))
    })
}

fn collapse(mesh: &mut Mesh, edge: usize, keep: &mut [bool]) {
    let target = mesh.to(edge);
    for side in mesh.fan(edge).collect::<Vec<_>>() {
        mesh.triangles.as_flattened_mut()[side] = target;
    }
    for gone in [Some(edge), mesh.twin(edge)].into_iter().flatten() {
        mesh.join(mesh.twin(next(gone)), mesh.twin(previous(gone)));
        keep[gone / 3] = false;
    }
}
