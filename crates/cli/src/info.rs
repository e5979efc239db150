//! `scanmend info`.

#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_: &Arguments, _: &scanmend_core::Context) -> anyhow::Result<crate::terminal::Closing> {
    todo!()
}
