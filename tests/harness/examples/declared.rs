//! Prints what the Rust source declares, for `plugin/tools/generate.py`.

use std::path::Path;

use scanmend_harness::{Library, built_library};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let plugin = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../plugin");
    match std::env::args().nth(1).as_deref() {
        Some("operations") => println!("{}", Library::load(&built_library())?.description()),
        Some("header") => {
            let builder =
                cbindgen::Builder::new().with_config(cbindgen::Config::from_file(plugin.join("cbindgen.toml"))?);
            builder.with_src(plugin.join("src/lib.rs")).generate()?.write(std::io::stdout());
        }
        _ => return Err("usage: declared operations|header".into()),
    }
    Ok(())
}
