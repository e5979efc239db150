//! Pixels, lettering and PNG.

pub const BACKGROUND: [f64; 3] = [1.0; 3];
const INK: [f64; 3] = [0.15; 3];
/// The font's letters are 8 pixels square, drawn this many times as large.
const LETTER_SCALE: usize = 2;

pub struct Canvas {
    width: usize,
    pixels: Vec<[u8; 3]>,
}

fn eight_bits(colour: [f64; 3]) -> [u8; 3] {
    colour.map(|channel| (channel * 255.0 + 0.5) as u8)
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

    /// `text` is ASCII, and must fit.
    pub fn write_centred(&mut self, text: &str, middle: usize, top: usize) {
        let size = 8 * LETTER_SCALE;
        for (place, letter) in text.bytes().enumerate() {
            let (left, rows) =
                (middle - text.len() * size / 2 + place * size, font8x8::legacy::BASIC_LEGACY[usize::from(letter)]);
            for (x, y) in (0..size).flat_map(|y| (0..size).map(move |x| (x, y))) {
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
