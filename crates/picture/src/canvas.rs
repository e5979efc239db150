//! Pixels, lettering and PNG.

use scanmend_geometry::Point;

const BACKGROUND: [f64; 3] = [1.0; 3];
const INK: [f64; 3] = [0.15; 3];
/// The font's letters are 8 pixels square, drawn this many times as large.
const LETTER_SCALE: usize = 2;

pub struct Canvas {
    width: usize,
    pixels: Vec<[u8; 3]>,
}

/// A square of a canvas.
#[derive(Clone, Copy)]
pub struct Panel {
    pub left: usize,
    pub top: usize,
    pub side: usize,
    /// Samples along each side of a pixel.
    pub oversampling: usize,
}

impl Panel {
    pub fn samples(self) -> usize {
        self.side * self.oversampling
    }

    /// This one and the next two to its right.
    pub fn row(self) -> [Self; 3] {
        [0, 1, 2].map(|place| Self { left: self.left + place * self.side, ..self })
    }
}

fn eight_bits(colour: [f64; 3]) -> [u8; 3] {
    colour.map(|channel| (channel * 255.0 + 0.5) as u8)
}

fn square(side: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..side).flat_map(move |y| (0..side).map(move |x| (x, y)))
}

/// A PNG of grey levels, row by row from the top.
pub fn grey_png(width: usize, levels: &[u8]) -> Vec<u8> {
    Canvas { width, pixels: levels.iter().map(|&level| [level; 3]).collect() }.png()
}

impl Canvas {
    pub fn new(width: usize, height: usize) -> Self {
        Self { width, pixels: vec![eight_bits(BACKGROUND); width * height] }
    }

    pub fn set(&mut self, x: usize, y: usize, colour: [f64; 3]) {
        self.pixels[y * self.width + x] = eight_bits(colour);
    }

    /// `colour` gives that of the sample in a column and a row from the top, or `None` for the background.
    pub fn paint(
        &mut self,
        Panel { left, top, side, oversampling }: Panel,
        colour: impl Fn(usize, usize) -> Option<Point>,
    ) {
        let (background, share) = (Point::from(BACKGROUND), 1.0 / oversampling.pow(2) as f64);
        for y in 0..side {
            let row = &mut self.pixels[(top + y) * self.width + left..][..side];
            for (x, pixel) in row.iter_mut().enumerate() {
                let mut sum = Point::zeros();
                for sample_y in oversampling * y..oversampling * (y + 1) {
                    for sample_x in oversampling * x..oversampling * (x + 1) {
                        sum += colour(sample_x, sample_y).unwrap_or(background);
                    }
                }
                *pixel = eight_bits((sum * share).into());
            }
        }
    }

    pub fn get(&self, x: usize, y: usize) -> Point {
        self.pixels[y * self.width + x].map(|channel| f64::from(channel) / 255.0).into()
    }

    /// `text` is ASCII, and must fit.
    pub fn write_centred(&mut self, text: &str, middle: usize, top: usize) {
        let size = 8 * LETTER_SCALE;
        for (place, letter) in text.bytes().enumerate() {
            let (left, rows) =
                (middle - text.len() * size / 2 + place * size, font8x8::legacy::BASIC_LEGACY[usize::from(letter)]);
            for (x, y) in square(size) {
                if rows[y / LETTER_SCALE] >> (x / LETTER_SCALE) & 1 == 1 {
                    self.set(left + x, top + y, INK);
                }
            }
        }
    }

    pub fn png(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.width as u32, (self.pixels.len() / self.width) as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(self.pixels.as_flattened()));
        written.expect("the pixels fit the header");
        bytes
    }
}
