//! Finds the positions, faces and normals, and checks every index.

use super::blocks::{Block, cut};
use super::scanner::{self, Scanner};
use crate::{
    attributes::{ABSENT, Attribute},
    blocks,
    error::{Fault, quoted},
    limits::MOST_CORNERS,
    mesh::Mesh,
    numbers::DecimalsSample,
    polygons,
    vector::Vector,
};

/// What a rewrite needs to know of an OBJ file.
pub(crate) struct Layout {
    /// The `vn` values, if faces or vertices use them.
    pub(super) normals: Option<Attribute<Vector>>,
    /// Decimals of the coordinates.
    pub(super) decimals: i32,
    pub(super) blocks: Vec<Block>,
}

/// One of the three lists that corners refer to. References may run ahead of the list, so they
/// are checked at the end.
#[derive(Default)]
pub(super) struct Pool {
    pub count: usize,
    /// The highest number used, and where.
    highest: (i64, usize),
}

impl Pool {
    /// Those of positions, UVs and normals.
    pub fn before(Block { before, .. }: &Block) -> [Self; 3] {
        [before.vertices, before.uvs, before.normals].map(|count| Self { count, ..Self::default() })
    }

    /// The index that a corner's number means at this point of the file.
    #[inline]
    pub fn index(&mut self, number: i64, at: usize) -> Option<u32> {
        if number > self.highest.0 {
            self.highest = (number, at);
        }
        let index = if number < 0 { self.count as i64 + number } else { number - 1 };
        (0..MOST_CORNERS as i64).contains(&index).then_some(index as u32)
    }

    /// Takes in the pool as a later block left it.
    fn join(&mut self, later: &Self) {
        self.count = later.count;
        if later.highest.0 > self.highest.0 {
            self.highest = later.highest;
        }
    }

    fn check(&self, text: &[u8], kind: &str) -> Result<(), Fault> {
        let (number, at) = self.highest;
        if number > self.count as i64 {
            let cause = format!("{kind} index {number} is out of range: the file has {}", self.count);
            return Err(Fault::on_line(text, at, cause));
        }
        Ok(())
    }
}

#[derive(Default)]
struct Reader {
    mesh: Mesh,
    normals: Vec<Vector>,
    /// Stays short of the corners while they have no normals.
    normal_of_corner: Vec<u32>,
    vertex_pool: Pool,
    uv_pool: Pool,
    normal_pool: Pool,
    sample: DecimalsSample,
}

pub(crate) fn read(text: &[u8]) -> Result<(Mesh, Layout), Fault> {
    // A NUL at the very end is a C string's; elsewhere it is a hole in a download, or not text.
    let content = text.strip_suffix(b"\0").unwrap_or(text);
    if let Some(at) = memchr::memchr(0, content) {
        return Err(Fault::on_line(
            text,
            at,
            "binary data where OBJ text is expected; the file is incomplete or not an OBJ",
        ));
    }
    let ((all, counts), mut reader) = (cut(text), Reader::default());
    reader.mesh.positions.reserve(counts.vertices);
    reader.mesh.polygons.corners.reserve(3 * counts.faces);
    reader.normals.reserve(counts.normals);
    for some in all.chunks(blocks::at_once()) {
        reader.join(blocks::map(some, |block| Reader::of_block(text, block)).into_iter().collect::<Result<_, _>>()?);
    }
    reader.finish(text, all)
}

impl Reader {
    fn of_block(text: &[u8], block: &Block) -> Result<Self, Fault> {
        let [vertex_pool, uv_pool, normal_pool] = Pool::before(block);
        let mut reader = Self { vertex_pool, uv_pool, normal_pool, ..Self::default() };
        let mut scanner = Scanner::of_part(text, block.span(text));
        while let Some(keyword) = scanner.statement() {
            match keyword {
                b"v" => reader.vertex(&mut scanner)?,
                b"f" => reader.face(&mut scanner)?,
                b"vn" => reader.normal(&mut scanner)?,
                b"vt" => reader.uv_pool.count += 1,
                // Skipping a garbled vertex or face would shift every index, or leave a hole.
                [b'v' | b'f', b'0'..=b'9' | b'-' | b',' | b';' | 0x80.., ..] | b"V" | b"F" => {
                    return Err(
                        scanner.fault(format_args!("expected v or f and then a blank, found {}", quoted(keyword)))
                    );
                }
                _ => {}
            }
        }
        Ok(reader)
    }

    /// Takes in what the next blocks hold.
    fn join(&mut self, mut later: Vec<Self>) {
        if later.iter().any(|block| !block.normal_of_corner.is_empty()) {
            for reader in later.iter_mut().chain([&mut *self]) {
                reader.normal_of_corner.resize(reader.mesh.polygons.corners.len(), ABSENT);
            }
            blocks::append(&mut self.normal_of_corner, later.iter().map(|block| &block.normal_of_corner));
        }
        blocks::append(&mut self.mesh.positions, later.iter().map(|block| &block.mesh.positions));
        blocks::append(&mut self.normals, later.iter().map(|block| &block.normals));
        polygons::append(&mut self.mesh.polygons, later.iter().map(|block| &block.mesh.polygons));
        for block in later {
            self.vertex_pool.join(&block.vertex_pool);
            self.uv_pool.join(&block.uv_pool);
            self.normal_pool.join(&block.normal_pool);
            self.sample.join(block.sample);
        }
    }

    fn vertex(&mut self, scanner: &mut Scanner) -> Result<(), Fault> {
        let mut position = [0.0; 3];
        for coordinate in &mut position {
            let (value, word) = scanner
                .number()?
                .ok_or_else(|| scanner.fault("a vertex has too few coordinates; expected x, y and z"))?;
            self.sample.observe(self.vertex_pool.count, word);
            *coordinate = value;
        }
        self.mesh.positions.push(position);
        self.vertex_pool.count += 1;
        Ok(())
    }

    fn normal(&mut self, scanner: &mut Scanner) -> Result<(), Fault> {
        let mut normal = [0.0; 3];
        for component in &mut normal {
            *component =
                scanner.number()?.ok_or_else(|| scanner.fault("a normal has too few values; expected three"))?.0;
        }
        self.normals.push(normal);
        self.normal_pool.count += 1;
        Ok(())
    }

    fn face(&mut self, scanner: &mut Scanner) -> Result<(), Fault> {
        let corners = &mut self.mesh.polygons.corners;
        let first = corners.len();
        while let Some(span) = scanner.word() {
            let (at, word) = (span.start, &scanner.text[span]);
            let [vertex, uv, normal] = scanner::corner(word)
                .ok_or_else(|| scanner.fault(format_args!("{} is not a valid face index", quoted(word))))?;
            let index = self.vertex_pool.index(vertex, at).ok_or_else(|| match vertex {
                0 => scanner.fault("vertex index 0 is out of range: OBJ counts from 1"),
                _ => scanner.fault(format_args!("vertex index {vertex} is out of range")),
            })?;
            self.uv_pool.index(uv, at);
            if let Some(index) = self.normal_pool.index(normal, at) {
                self.normal_of_corner.resize(corners.len(), ABSENT);
                self.normal_of_corner.push(index);
            } else if normal < 0 && self.normal_pool.count > 0 {
                return Err(scanner.fault(format_args!("normal index {normal} is out of range")));
            }
            corners.push(index);
        }
        // Within a file such a face is only dirt, which is kept.
        if corners.len() - first < 3 && scanner.is_cut_short() {
            return Err(scanner.fault("a face has too few corners"));
        }
        self.mesh.polygons.close_face();
        Ok(())
    }

    fn finish(mut self, text: &[u8], blocks: Vec<Block>) -> Result<(Mesh, Layout), Fault> {
        self.vertex_pool.check(text, "vertex")?;
        // Some exporters write 1/1/1 with no UVs or normals at all, which harms nothing.
        for (pool, kind) in [(&self.uv_pool, "UV"), (&self.normal_pool, "normal")] {
            if pool.count > 0 {
                pool.check(text, kind)?;
            }
        }
        if let Some(vertex) = self.mesh.unusable_vertex() {
            let cause = format!("vertex {} is NaN or infinite, and a face uses it", vertex + 1);
            return Err(Fault::on_line(text, find_vertex(text, vertex), cause));
        }
        let normals = if self.normals.is_empty() {
            None
        } else if self.normal_of_corner.is_empty() {
            // Point clouds pair normals with vertices by order.
            (self.normals.len() == self.mesh.positions.len()).then(|| Attribute::per_vertex(self.normals))
        } else {
            self.normal_of_corner.resize(self.mesh.polygons.corners.len(), ABSENT);
            Some(Attribute { values: self.normals, of_corner: Some(self.normal_of_corner) })
        };
        Ok((self.mesh, Layout { normals, decimals: self.sample.typical(), blocks }))
    }
}

/// Where a vertex is written.
fn find_vertex(text: &[u8], vertex: usize) -> usize {
    let mut scanner = Scanner::new(text);
    std::iter::from_fn(|| scanner.statement()).filter(|&keyword| keyword == b"v").nth(vertex);
    scanner.at
}
