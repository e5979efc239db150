//! Materials for the faces that a result added: copies of their neighbours', with new images.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::{
    contents::{Contents, MATERIAL},
    materials::texture,
    scanner::Scanner,
};
use crate::{
    attributes::{ABSENT, Attribute, Texture},
    change::Change,
    folder::{Folder, Found},
    output::Output,
    painting::{Painting, SUFFIX, paint},
};

/// Maps of slopes and heights, which hold only for the UVs that they were baked on.
const RELIEF: [&[u8]; 7] = [b"bump", b"map_bump", b"norm", b"map_norm", b"map_kn", b"disp", b"map_disp"];

#[derive(Default)]
pub(super) struct Painted {
    /// The material of each painted face.
    pub names: HashMap<usize, Vec<u8>>,
    /// For a library, the text to add to a copy of it.
    pub additions: HashMap<PathBuf, Vec<u8>>,
}

/// A `newmtl` statement and those after it.
struct Definition {
    library: PathBuf,
    name: Vec<u8>,
    /// The lines that name no image.
    settings: Vec<u8>,
    /// Each keyword, and its image unless options move or scale that.
    maps: Vec<(Vec<u8>, Option<Texture>)>,
}

impl Definition {
    fn map(&self, keyword: &[u8]) -> Option<&Texture> {
        self.maps.iter().rfind(|map| map.0.eq_ignore_ascii_case(keyword))?.1.as_ref()
    }
}

/// Also gives the painted faces their `uvs`.
pub(super) fn paint_faces(
    contents: &Contents,
    uvs: &mut Attribute<[f64; 2]>,
    change: &Change,
    folder: &Folder,
    output: &mut Output,
) -> Option<Painted> {
    (change.first_appended() < change.polygons().len() && uvs.of_corner.is_some()).then_some(())?;
    let all: Vec<Definition> =
        contents.libraries.iter().filter_map(|name| definitions(name, folder)).flatten().collect();
    let numbers: HashMap<&[u8], u32> = all.iter().map(|it| &it.name[..]).zip(0..).collect();
    let number = |&state: &u32| contents.states[state as usize][MATERIAL].and_then(|name| numbers.get(name).copied());
    let of_face: Vec<u32> = contents.state_of_face.iter().map(|state| number(state).unwrap_or(ABSENT)).collect();
    let of_face = change.carry_faces(&of_face, ABSENT);
    let painting = Painting::new(change, uvs, &of_face, |it| all[it as usize].map(b"map_Kd"), folder, output)?;
    painting.place(uvs, change);

    let (mut painted, mut images, mut names) = (Painted::default(), HashMap::default(), HashMap::default());
    for material in painting.materials(&of_face) {
        let Definition { library, name, settings, maps } = &all[material as usize];
        let mut name = [name, SUFFIX.as_bytes()].concat();
        while numbers.contains_key(&name[..]) || names.values().any(|taken| *taken == name) {
            name.push(b'_');
        }
        let text = painted.additions.entry(library.clone()).or_default();
        text.extend([b"\nnewmtl ", &name[..], b"\n", settings].concat());
        for (keyword, _) in maps {
            let image = images.entry(keyword.to_ascii_lowercase()).or_insert_with_key(|keyword| {
                let (bytes, kind) = match all.iter().all(|it| it.map(keyword) == it.map(b"map_Kd")) {
                    true => (painting.colour.clone(), String::new()),
                    false if RELIEF.contains(&&keyword[..]) => return None,
                    false => {
                        let kind =
                            keyword.iter().filter(|byte| byte.is_ascii_alphanumeric()).map(|&byte| char::from(byte));
                        (
                            paint(&painting.atlas, |it| all[it as usize].map(keyword), folder)?,
                            "_".chars().chain(kind).collect(),
                        )
                    }
                };
                Some(output.place(Path::new(&format!("{}{SUFFIX}{kind}.png", output.stem)), &bytes))
            });
            text.extend(image.iter().flat_map(|image| [&keyword[..], b" ", image, b"\n"].concat()));
        }
        names.insert(material, name);
    }
    painted.names = painting.atlas.faces.iter().map(|&(face, _)| (face, names[&of_face[face]].clone())).collect();
    Some(painted)
}

fn definitions(library: &[u8], folder: &Folder) -> Option<Vec<Definition>> {
    let Found::Own(library) = folder.find(Path::new(""), library, &["mtl"])? else { return None };
    let (text, base) = (folder.load(&library).ok()?, library.parent()?);
    let (mut scanner, mut found) = (Scanner::new(&text), Vec::<Definition>::new());
    while let Some(keyword) = scanner.statement() {
        let start = scanner.at;
        if keyword == b"newmtl" {
            let name = text[scanner.name().unwrap_or_default()].to_vec();
            found.push(Definition { library: library.clone(), name, settings: Vec::new(), maps: Vec::new() });
        } else if let Some(current) = found.last_mut() {
            if let Some(name) = texture(keyword, &mut scanner) {
                let image = || Texture::Named { base: base.into(), name: text[name.clone()].into() };
                current.maps.push((keyword.into(), (!is_transformed(&text[start..name.start])).then(image)));
            } else {
                scanner.finish();
                current.settings.extend([keyword, text[start..scanner.at].trim_ascii_end(), b"\n"].concat());
            }
        }
    }
    Some(found)
}

/// Whether a map's options shift or scale its UVs.
fn is_transformed(options: &[u8]) -> bool {
    let mut neutral = None;
    options.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).any(|word| {
        match crate::numbers::parse(word) {
            Some(value) => neutral.is_some_and(|neutral| value != neutral),
            None => {
                neutral =
                    [(b"-o", 0.0), (b"-s", 1.0)].into_iter().find(|option| option.0 == word).map(|option| option.1);
                false
            }
        }
    })
}
