//! The records round the meshes of a new file: its header, settings, materials and connections.

use foldhash::HashSet;

use super::{
    binary::File,
    node::{Node, Property},
    textures::name_for,
};
use crate::{
    attributes::{Material, Texture},
    conventions::{Frame, Up},
    error::Fault,
    folder::{Folder, Found, PICTURES},
    output::{Output, portable},
};

/// FBX 2014, which every program reads.
const VERSION: u32 = 7400;
/// The id of the scene's root.
pub(super) const ROOT: i64 = 0;
const FIRST_ID: i64 = 1_000_000;

pub(super) fn whole(name: &'static str, value: usize) -> Node<'static> {
    Node::new(name, [Property::number(b'I', value as f64)])
}

pub(super) fn text(name: &'static str, value: impl AsRef<[u8]>) -> Node<'static> {
    Node::new(name, [Property::text(value)])
}

/// A list of settings: each has a name, a type, a label, flags and values.
pub(super) fn settings<'a>(all: impl IntoIterator<Item = ([&'a str; 4], &'a [f64])>) -> Node<'static> {
    let setting = |(words, values): ([&str; 4], &[f64])| {
        let letter = if ["int", "enum"].contains(&words[1]) { b'I' } else { b'D' };
        Node::new(
            "P",
            words.map(Property::text).into_iter().chain(values.iter().map(|&it| Property::number(letter, it))),
        )
    };
    Node::new("Properties70", []).with(all.into_iter().map(setting))
}

/// Objects and connections for a new file, or to add to one.
#[derive(Default)]
pub(super) struct Objects<'a> {
    objects: Vec<Node<'a>>,
    connections: Vec<Node<'a>>,
    taken_ids: HashSet<i64>,
}

impl<'a> Objects<'a> {
    /// Their ids will differ from those of the `others`.
    pub fn beside(others: &[Node]) -> Self {
        Self { taken_ids: others.iter().filter_map(|object| object.id(0)).collect(), ..Self::default() }
    }

    /// Returns its id.
    pub fn add(&mut self, kind: &'static str, name: &str, class: &str, children: Vec<Node<'a>>) -> i64 {
        let mut id = self.objects.last().and_then(|last| last.id(0)).unwrap_or(FIRST_ID);
        while !self.taken_ids.insert(id) {
            id += 1;
        }
        let name = Property::text(format!("{}\0\x01{kind}", name.replace('\0', "")));
        self.objects.push(Node::new(kind, [Property::id(id), name, Property::text(class)]).with(children));
        id
    }

    /// Lets a texture drive a material's setting.
    pub fn drive(&mut self, texture: i64, material: i64, setting: &[u8]) {
        let link = [Property::text("OP"), Property::id(texture), Property::id(material), Property::text(setting)];
        self.connections.push(Node::new("C", link));
    }

    pub fn connect(&mut self, from: i64, to: i64) {
        self.connections.push(Node::new("C", [Property::text("OO"), Property::id(from), Property::id(to)]));
    }

    /// Returns its id. A picture that is the model's own is embedded, once.
    pub fn add_material(&mut self, material: &Material, folder: &Folder, output: &mut Output) -> i64 {
        let [red, green, blue, opacity] = material.colour.map(|channel| if channel.is_nan() { 1.0 } else { channel });
        // Programs write any colour beside a texture, even black, and show only the texture.
        let colour = if material.texture.is_some() { [1.0; 3] } else { [red, green, blue] };
        let settings = settings([
            (["DiffuseColor", "Color", "", "A"], &colour[..]),
            (["DiffuseFactor", "Number", "", "A"], &[1.0]),
            (["TransparentColor", "Color", "", "A"], &[1.0 - opacity; 3]),
            (["TransparencyFactor", "Number", "", "A"], &[1.0 - opacity]),
            (["Opacity", "double", "Number", ""], &[opacity]),
            (["Shininess", "double", "Number", ""], &[0.0]),
        ]);
        let children = vec![whole("Version", 102), text("ShadingModel", "lambert"), whole("MultiLayer", 0), settings];
        let id = self.add("Material", &material.name, "", children);
        let Some(texture) = &material.texture else { return id };
        let (name, content) = match texture {
            Texture::Embedded { bytes, extension } => (name_for(bytes, extension, output), Some(bytes.clone())),
            Texture::Named { base, name } => match folder.find(base, name, PICTURES) {
                Some(Found::Own(file)) => (portable(&file), folder.load(&file).ok().map(Vec::from)),
                Some(Found::Other(file)) => (output.refer_to(&file), None),
                None => (name.clone(), None),
            },
        };
        let texture = self.add_texture(&material.name, &name, content);
        self.drive(texture, id, b"DiffuseColor");
        id
    }

    /// Returns its id. Textures of one `file` share its `content`.
    pub fn add_texture(&mut self, name: &str, file: &[u8], content: Option<Vec<u8>>) -> i64 {
        let is_known = |object: &&Node| object.is("Video") && object.text("Filename") == file;
        let video = self.objects.iter().find(is_known).and_then(|video| video.id(0)).unwrap_or_else(|| {
            let mut children = vec![text("Type", "Clip"), text("Filename", file), text("RelativeFilename", file)];
            children.extend(content.map(|bytes| Node::new("Content", [Property::Bytes(b'R', bytes.into())])));
            self.add("Video", name, "Clip", children)
        });
        let children = vec![
            text("Type", "TextureVideoClip"),
            whole("Version", 202),
            text("TextureName", format!("{name}\0\x01Texture")),
            text("FileName", file),
            text("RelativeFilename", file),
        ];
        let texture = self.add("Texture", name, "", children);
        self.connect(video, texture);
        texture
    }

    /// Adds them to a file's records, and to its counts of each kind.
    pub fn join(self, root: &mut Node<'a>) {
        let count = |record: &mut Node| {
            let old = record.child("Count").and_then(|count| count.number(0)).unwrap_or(0.0);
            record.set(whole("Count", (old as usize).saturating_add(1)));
        };
        for definitions in root.children.iter_mut().filter(|record| record.is("Definitions")) {
            for kind in self.objects.iter().map(|object| object.name) {
                count(definitions);
                match definitions.children.iter_mut().find(|known| known.bytes(0) == kind) {
                    Some(known) => count(known),
                    None => definitions.children.push(text("ObjectType", kind).with([whole("Count", 1)])),
                }
            }
        }
        for (name, new) in [("Objects", self.objects), ("Connections", self.connections)] {
            if let Some(list) = root.child_mut(name) {
                list.children.extend(new);
            }
        }
    }

    /// What is open in the `frame` is taken as Y up and metres, as other programs take it in an OBJ.
    pub fn print(self, frame: Frame) -> Result<Vec<u8>, Fault> {
        let header =
            [whole("FBXHeaderVersion", 1003), whole("FBXVersion", VERSION as usize), text("Creator", "scanmend")];
        let [up, front, front_sign] = if frame.up == Some(Up::Z) { [2.0, 1.0, -1.0] } else { [1.0, 2.0, 1.0] };
        let axes = [
            ("UpAxis", [up]),
            ("UpAxisSign", [1.0]),
            ("FrontAxis", [front]),
            ("FrontAxisSign", [front_sign]),
            ("CoordAxis", [0.0]),
            ("CoordAxisSign", [1.0]),
        ];
        let axes = axes.iter().map(|(name, value)| ([*name, "int", "Integer", ""], &value[..]));
        let centimetres = [100.0 * frame.unit.unwrap_or(1.0)];
        let units =
            ["UnitScaleFactor", "OriginalUnitScaleFactor"].map(|it| ([it, "double", "Number", ""], &centimetres[..]));
        let global = text("ObjectType", "GlobalSettings").with([whole("Count", 1)]);
        let document = Node::new("Document", [Property::id(1), Property::text("Scene"), Property::text("Scene")]);
        let document = document.with([Node::new("RootNode", [Property::id(ROOT)])]);
        let records = vec![
            Node::new("FBXHeaderExtension", []).with(header),
            text("Creator", "scanmend"),
            Node::new("GlobalSettings", []).with([whole("Version", 1000), settings(axes.chain(units))]),
            Node::new("Documents", []).with([whole("Count", 1), document]),
            Node::new("References", []).with([]),
            Node::new("Definitions", []).with([whole("Version", 100), whole("Count", 1), global]),
            Node::new("Objects", []).with([]),
            Node::new("Connections", []).with([]),
        ];
        let mut file = File::new(VERSION, records);
        self.join(&mut file.root);
        file.print()
    }
}
