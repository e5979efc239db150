//! Maps from results to inputs, checked against values that are linear in the position.

use scanmend_geometry::remap::RemappedFaces;
use scanmend_geometry::{Attribute, Chain, Input, Place, Polygons, Remap, RemapBuilder, Triangle, normals, terrain};

type Positions = Vec<[f64; 3]>;

/// Three quads in a row. Vertices 0 to 3 are along the bottom, and 4 to 7 along the top.
fn strip() -> (Positions, Polygons, Vec<Triangle>, Vec<u32>) {
    let positions: Positions = (0..8).map(|vertex| [f64::from(vertex % 4), f64::from(vertex / 4), 0.0]).collect();
    let mut polygons = Polygons::default();
    (0..3).for_each(|quad| polygons.push(&[quad, quad + 1, quad + 5, quad + 4]));
    let (triangles, faces) = polygons.triangulate(&positions).unwrap();
    (positions, polygons, triangles, faces)
}

/// Gives every triangle a vertex in its middle.
fn split(input: &Input) -> (Positions, Remap) {
    let mut builder = RemapBuilder::new(input);
    for (triangle, vertices) in (0..).zip(input.triangles) {
        let middle = Place { triangle, weights: [0.5, 0.25, 0.25] };
        let [a, b, c] = vertices.map(|vertex| input.positions[vertex as usize]);
        let new = builder.add_vertex([0, 1, 2].map(|axis| a[axis] / 2.0 + (b[axis] + c[axis]) / 4.0), middle);
        for [from, to] in [[0, 1], [1, 2], [2, 0]] {
            let [start, end] = [from, to].map(|corner| Place::corner(3 * triangle as usize + corner));
            builder.replace(triangle, [vertices[from], vertices[to], new], [start, end, middle]);
        }
    }
    builder.finish()
}

/// Drops every third triangle, and turns the next one over.
fn thin(input: &Input) -> (Positions, Remap) {
    let mut builder = RemapBuilder::new(input);
    for (triangle, &vertices) in (0..).zip(input.triangles).filter(|(triangle, _)| triangle % 3 > 0) {
        builder.relink(triangle, vertices, triangle % 3 == 1);
    }
    builder.finish()
}

#[test]
fn a_polygon_stays_whole_when_it_is_turned_over_or_given_a_copy_of_a_vertex() {
    let (old, polygons, triangles, _) = strip();
    let mut builder = RemapBuilder::new(&Input { positions: &old, triangles: &triangles, ..Input::default() });
    let copy = builder.copy_vertex(6, old[6]);
    for triangle in [5, 4, 3, 2] {
        let own = triangles[triangle as usize];
        builder.relink(triangle, own.map(|it| if it == 6 && triangle >= 4 { copy } else { it }), triangle < 4);
    }
    let (positions, remap) = builder.finish();
    assert_eq!(remap.source_vertices, [1, 2, 3, 5, 6, 7, 6]);

    let faces = RemappedFaces::new(&polygons, &old, &triangles, &remap);
    assert_eq!(faces.polygons.corners, [0, 3, 4, 1, 1, 2, 5, 6]);
    assert!(faces.origin(0).is_whole && faces.origin(0).is_turned && faces.origin(1).is_kept());
    let numbers: Vec<f64> = (0..12).map(f64::from).collect();
    assert_eq!(faces.transfer_to_corners(&numbers, 1), [4.0, 7.0, 6.0, 5.0, 8.0, 9.0, 10.0, 11.0]);
    let edges: Vec<_> = faces.corners().filter_map(|(face, corner)| faces.source_edge(face, corner)).collect();
    assert_eq!(edges, [7, 6, 5, 4, 8, 9, 10, 11]);
    let fresh = normals::follow(&Attribute::per_corner(vec![[0.0, 0.0, 2.0]; 12]), &faces, &positions);
    let heights: Vec<f64> = (0..8).map(|corner| fresh.at(corner, &faces.polygons).unwrap()[2]).collect();
    assert_eq!(heights, [-2.0, -2.0, -2.0, -2.0, 2.0, 2.0, 2.0, 2.0]);
}

#[test]
fn a_chain_of_any_steps_leads_every_vertex_and_corner_back_to_where_it_lay() {
    let (old, triangles) = terrain(5, |x, y| 0.1 * x * y);
    for steps in 0..16 {
        let mut chain = Chain::new(Input { positions: &old, triangles: &triangles, ..Input::default() });
        for step in 0..4 {
            let (positions, remap) = if steps >> step & 1 == 0 { split(&chain.input()) } else { thin(&chain.input()) };
            chain.push(positions, Some(remap), None);
        }
        let (positions, Some(remap), _) = chain.finish() else { panic!("there were steps") };
        assert!(remap.fits(old.len(), triangles.len()));
        let at = |all: &[[f64; 3]], faces: &[Triangle]| -> Vec<f64> {
            faces.as_flattened().iter().flat_map(|&vertex| all[vertex as usize]).collect()
        };
        // Without its steps it has only the composed blends and places to go by.
        for remap in [Remap { steps: Vec::new(), ..remap.clone() }, remap] {
            let is_close =
                |a: &[f64], b: &[f64]| a.len() == b.len() && a.iter().zip(b).all(|(a, b)| (a - b).abs() < 1e-5);
            assert!(is_close(&remap.transfer_to_vertices(old.as_flattened(), 3), positions.as_flattened()));
            let corners = remap.transfer_to_corners(&triangles, &at(&old, &triangles), 3);
            assert!(is_close(&corners, &at(&positions, &remap.triangles)));
            for (triangle, vertices) in remap.triangles.iter().enumerate() {
                assert_eq!(remap.is_turned(triangle), scanmend_geometry::polygon_normal(vertices, &positions).z < 0.0);
            }
        }
    }
}

#[test]
fn a_chain_hands_on_seams_polygons_and_each_step_s_group() {
    let (old, _, triangles, faces) = strip();
    let wedges: Vec<u32> = faces.iter().flat_map(|&face| [u32::from(face == 2); 3]).collect();
    let (wedges, polygons) = (Some(&wedges[..]), Some(&faces[..]));
    let mut chain = Chain::new(Input { positions: &old, triangles: &triangles, wedges, polygons, ..Input::default() });
    for name in ["first", "second"] {
        let input = chain.input();
        let mut builder = RemapBuilder::new(&input);
        (1..input.triangles.len() as u32).for_each(|triangle| builder.keep(triangle));
        let ([a, b, _], tip) = (input.triangles[2], builder.add_vertex([1.0, -1.0, 0.0], Place::corner(6)));
        builder.add(2, [b, a, tip]);
        let (positions, remap) = builder.finish();
        chain.push(positions, Some(Remap { group: Some(name.into()), ..remap }), None);
    }
    let input = chain.input();
    assert_eq!(input.polygons.unwrap(), [0, 0, 1, 1, 2, 3]);
    assert_eq!((0..6).map(|triangle| input.wedge(3 * triangle)).collect::<Vec<_>>(), [0, 0, 1, 1, 2, 3]);
    assert_eq!(chain.finish().1.unwrap().groups(), [(4..5, "first"), (5..6, "second")]);
}
