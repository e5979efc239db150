//! `scanmend convert`.

#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(
    _: &Arguments,
    _: &scanmend_core::Context,
    _: &crate::terminal::Terminal,
) -> anyhow::Result<crate::terminal::Closing> {
    todo!()
}
