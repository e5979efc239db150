//! The dictionaries that ship with scanmend. `docs/training.md` gives their recipes.

pub static MESH: &[u8] = include_bytes!("../dictionaries/mesh.safetensors");
pub static FAST: &[u8] = include_bytes!("../dictionaries/fast.safetensors");
pub static CLOUD: &[u8] = include_bytes!("../dictionaries/cloud.safetensors");
pub static HOLES: &[u8] = include_bytes!("../dictionaries/holes.safetensors");
pub static UPSAMPLING: &[u8] = include_bytes!("../dictionaries/upsampling.safetensors");
pub static DEPTH: &[u8] = include_bytes!("../dictionaries/depth.safetensors");

/// Each one with the name that users know it by.
pub static ALL: [(&str, &[u8]); 7] = [
    ("meshes", MESH),
    ("fast", FAST),
    ("best", MESH),
    ("clouds", CLOUD),
    ("holes", HOLES),
    ("upsampling", UPSAMPLING),
    ("depth", DEPTH),
];
