//! The `scanmend` command.

mod allocator;
mod batch;
mod compare;
mod convert;
mod info;
mod learn;
mod operation;
mod terminal;
mod train;
mod wildcards;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};
use clap_complete::Shell;
use scanmend_core::registry;
use scanmend_core::registry::OPERATIONS;

use terminal::{Closing, INTERRUPTION, Terminal, answer, report_failure};

const FAILED: u8 = 1;
const SOME_FILES_FAILED: u8 = 3;
/// What shells report for a command that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

const AFTER_HELP: &str = "\
Examples:
  scanmend clean scan.obj -o scan.clean.obj
  scanmend clean scan.obj -o print.stl --solid
  scanmend denoise scan.ply -o scan.clean.ply --preview scan.preview.png
  scanmend restore holed.obj -o whole.obj
  scanmend reconstruct points.xyz -o mesh.ply
  scanmend simplify scan.obj -o light.glb --faces 20000
  scanmend batch denoise scans -o clean
  scanmend compare scan.ply scan.clean.ply

Exit status: 0 done, 1 failed, 2 wrong usage, 3 some files of a batch failed, 130 interrupted";

fn command() -> Command {
    let global = |name| Arg::new(name).long(name).global(true).help_heading("General");
    let threads = global("threads").value_name("N").value_parser(value_parser!(usize));
    let completions = Command::new("completions")
        .about("Print a shell's completion script")
        .after_help("Example:\n  source <(scanmend completions bash)")
        .arg(Arg::new("shell").required(true).value_parser(value_parser!(Shell)));
    Command::new("scanmend")
        .version(env!("CARGO_PKG_VERSION"))
        .about("Restores 3D scans with learned sparse dictionaries")
        .after_help(AFTER_HELP)
        .subcommand_required(true)
        .arg_required_else_help(true)
        .arg(threads.help("How many threads to use [default: one for each core]"))
        .arg(global("quiet").short('q').action(ArgAction::SetTrue).help("Print only errors, and what was asked for"))
        .arg(global("json").action(ArgAction::SetTrue).help("Print the result as JSON on standard output"))
        .subcommands(OPERATIONS.iter().map(operation::command))
        .subcommand(batch::command())
        .subcommand(compare::Arguments::augment_args(Command::new("compare")))
        .subcommand(convert::command())
        .subcommand(info::Arguments::augment_args(Command::new("info")))
        .subcommand(learn::command())
        .subcommand(train::Arguments::augment_args(Command::new("train")))
        .subcommand(completions)
}

fn run(name: &str, flags: &ArgMatches, terminal: &Terminal) -> anyhow::Result<Closing> {
    let context = terminal.context(flags.get_one("threads").copied())?;
    match name {
        "batch" => {
            terminal.begin_writing();
            batch::run(flags, &context, terminal)
        }
        "compare" => compare::run(&compare::Arguments::from_arg_matches(flags)?, &context, terminal),
        "convert" => convert::run(flags, &context, terminal),
        "info" => info::run(&info::Arguments::from_arg_matches(flags)?, &context),
        "learn" => learn::run(flags, &context, terminal),
        "train" => train::run(&train::Arguments::from_arg_matches(flags)?, &context, terminal),
        _ => operation::run(registry::operation(name)?, flags, &context, terminal),
    }
}

fn main() -> ExitCode {
    let matches = command().get_matches();
    let (name, flags) = matches.subcommand().expect("clap requires one");
    if name == "completions" {
        let mut script = Vec::new();
        clap_complete::generate(
            *flags.get_one::<Shell>("shell").expect("clap requires it"),
            &mut command(),
            "scanmend",
            &mut script,
        );
        answer(&String::from_utf8_lossy(&script));
        return ExitCode::SUCCESS;
    }
    let (given, as_json) = (flags.subcommand().map_or(flags, |(_, inner)| inner), flags.get_flag("json"));
    let input = ["input", "inputs", "a"].into_iter().find_map(|id| given.try_get_one::<PathBuf>(id).ok()?);
    allocator::prepare(&input.map_or(name.into(), |path| path.to_string_lossy()));
    let terminal = Terminal::new(name, flags.get_flag("quiet"), as_json);
    let outcome = run(name, flags, &terminal);
    // Work that wrote its output has succeeded, however late a signal came.
    let has_written = terminal.begin_writing();
    terminal.clear();
    let (error, status) = match outcome {
        Ok(closing) if has_written || !terminal.was_interrupted() => {
            closing.line.iter().for_each(|line| terminal.note(line));
            answer(&if as_json { format!("{:#}\n", closing.json) } else { closing.text });
            return ExitCode::from(if closing.some_failed { SOME_FILES_FAILED } else { 0 });
        }
        Err(error) if !terminal.was_interrupted() => (error.to_string(), FAILED),
        _ => (INTERRUPTION.into(), INTERRUPTED),
    };
    report_failure(&error, as_json);
    ExitCode::from(status)
}
