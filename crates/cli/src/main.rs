//! The `scanmend` command.

mod operation;
mod terminal;
mod train;

use std::process::ExitCode;

use clap::{Arg, ArgMatches, Args, Command, FromArgMatches, value_parser};
use scanmend_core::operation::{OPERATIONS, Operation};

use terminal::{Terminal, say};

/// What shells report for a command that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

fn command() -> Command {
    let threads = Arg::new("threads").long("threads").value_name("N").value_parser(value_parser!(usize));
    Command::new("scanmend")
        .version(env!("CARGO_PKG_VERSION"))
        .about("Restores 3D scans with learned sparse dictionaries")
        .subcommand_required(true)
        .arg_required_else_help(true)
        .arg(threads.global(true).help("How many threads to use [default: one for each core]"))
        .subcommands(OPERATIONS.iter().map(operation::command))
        .subcommand(train::Arguments::augment_args(Command::new("train")))
}

/// Returns the closing line.
fn run(name: &str, flags: &ArgMatches, terminal: &Terminal) -> anyhow::Result<String> {
    let context = terminal.context(flags.get_one("threads").copied())?;
    match name {
        "train" => train::run(&train::Arguments::from_arg_matches(flags)?, &context, terminal),
        _ => operation::run(Operation::named(name)?, flags, &context, terminal),
    }
}

fn main() -> ExitCode {
    let matches = command().get_matches();
    let (name, flags) = matches.subcommand().expect("clap requires one");
    let terminal = Terminal::new(name);
    let outcome = run(name, flags, &terminal);
    terminal.clear();
    match outcome {
        Ok(closing_line) => {
            say(&closing_line);
            ExitCode::SUCCESS
        }
        Err(_) if terminal.was_interrupted() => {
            say("scanmend: interrupted; the output was not written");
            ExitCode::from(INTERRUPTED)
        }
        Err(error) => {
            say(&format!("scanmend: {error}"));
            ExitCode::FAILURE
        }
    }
}
