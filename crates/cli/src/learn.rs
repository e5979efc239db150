//! `scanmend learn`.

pub fn command() -> clap::Command {
    clap::Command::new("learn")
}

pub fn run(
    _: &clap::ArgMatches,
    _: &scanmend_core::Context,
    _: &crate::terminal::Terminal,
) -> anyhow::Result<crate::terminal::Closing> {
    todo!()
}
