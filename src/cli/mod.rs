//! The command line.

mod access;
mod agents;
mod archive;
mod bench;
mod blame;
mod database;
mod demo;
mod dial;
mod events;
mod fights;
mod files;
mod history;
mod intervene;
mod kube;
mod list;
mod output;
mod pause;
mod policy;
mod propose;
mod scrub;
mod serve;
mod spelling;
mod sweep;
mod terraform;
mod test;
mod values;

use std::process::ExitCode;

use clap::parser::ValueSource;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use dial::Dial;
use fieldwarden_client::describe_error;
use fieldwarden_service::Usage;

use crate::client::Client;

/// Deeply nested documents are walked recursively, and a debug build's frames are large.
const STACK_BYTES: usize = 16 << 20;

/// Tells controllers which fields they may write, and why.
#[derive(Parser)]
#[command(
    name = "fieldwarden",
    version,
    max_term_width = 110,
    after_help = "\
Try it:
  fieldwarden demo
  fieldwarden serve --kube
  fieldwarden terraform -- tofu plan

Exit codes: 0 done, 1 failed, 2 bad usage, 3 blocked or rejected."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    dial: Dial,
}

#[derive(Subcommand)]
enum Command {
    /// Run a broker
    Serve(Box<serve::Serve>),
    /// Watch a Kubernetes cluster, or apply manifests to it
    #[command(subcommand)]
    Kube(kube::Command),
    /// Run Terraform or OpenTofu so that it keeps what autoscalers have set, and obeys holds
    Terraform(terraform::Terraform),
    /// Show the fields that writers keep setting back, and the policies that would end that
    Fights(fights::Fights),
    /// List the agents, what each watches and gates, and when it was last heard
    Agents(agents::Agents),
    /// Play seven stories through a temporary broker, beside what a naive controller would do
    Demo(demo::Demo),
    /// Play scenarios against their policies, with no broker
    ///
    /// With `-o json` it prints `passed`, `failed`, `unreachedRules` (`policy`, `rule`) and `scenarios` (`file`, `line`,
    /// `title`, `failures`). A failure has `file`, `line`, `column`, `step` and `message`.
    Test(test::Test),
    /// Check, apply and inspect policies
    #[command(subcommand)]
    Policy(policy::Command),
    /// Ask what may be written to a resource
    Propose(propose::Propose),
    /// Say what became of a patch
    Confirm(propose::Confirm),
    /// Show who owns each field of a resource, and who else wants it
    Blame(blame::Blame),
    /// Show past events, the latest first
    History(history::History),
    /// Show events as they happen
    Watch(history::Watch),
    /// List resources
    List(list::List),
    /// Keep every other manager away from a resource's fields for a time
    Hold(intervene::Hold),
    /// End a hold
    Lift(intervene::Lift),
    /// Keep managers away from all that a selector matches
    Pause(pause::Pause),
    /// End a pause
    Resume(pause::Resume),
    /// End the claims of a manager that is gone
    Release(sweep::Release),
    /// Pass a manager's claims and last-applied values to a new name
    Transfer(sweep::Transfer),
    /// Forget all about a resource but its history
    Forget(intervene::Forget),
    /// Erase the values that a policy now hides or calls sensitive from all that is stored
    Scrub(scrub::Scrub),
    /// Write all of a broker's data to a file
    Export(archive::Export),
    /// Load an export into a broker that has no resources
    Import(archive::Import),
    /// After a restore from backup, make every manager adopt again
    Recover(database::Recover),
    /// Bring a database's schema up to date, as `serve` does when it starts
    Migrate(database::Migrate),
    /// Make tokens, and check an access file
    #[command(subcommand)]
    Access(access::Command),
    /// Load a broker, and report its rate and latency
    Bench(bench::Bench),
    /// Print a completion script for a shell
    Completions {
        /// The shell that will read the script
        shell: clap_complete::Shell,
    },
}

/// How a command ends, if not with an error.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    Done,
    Failed,
    Blocked,
    /// That of a program which it has run.
    OfCommand(u8),
}

type Outcome = anyhow::Result<Exit>;

fn parse() -> Cli {
    let matches = Cli::command().get_matches();
    let is_typed = |flag: &&str| matches.value_source(flag) == Some(ValueSource::CommandLine);
    let conflict = match matches.subcommand() {
    Some(("serve", _)) => Dial::CREDENTIALS.into_iter().find(is_typed).map(|flag| {
        format!("--{} is for callers; `serve` takes --tls-cert-file, --tls-key-file, --tls-client-ca-file and --access-file", flag.replace('_', "-"))
    }),
    Some(("recover", own)) if is_typed(&"server") && own.contains_id("database_url") => {
        Some("give `recover` either --server or a database URL, which FIELDWARDEN_DATABASE_URL may be setting".to_owned())
    }
    _ => None,
};
    if let Some(message) = conflict {
        clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, message + "\n").exit();
    }
    Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
}

pub fn main() -> ExitCode {
    let cli = parse();
    fieldwarden_service::tls::choose_cryptography();
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().thread_stack_size(STACK_BYTES).build();
    let outcome = runtime.map_err(Into::into).and_then(|runtime| {
        let outcome = runtime.block_on(run(cli));
        // A read of stdin that never ends must not keep the process alive.
        runtime.shutdown_background();
        outcome
    });
    match outcome {
        Ok(Exit::Done) => ExitCode::SUCCESS,
        Ok(Exit::Failed) => ExitCode::FAILURE,
        Ok(Exit::Blocked) => ExitCode::from(3),
        Ok(Exit::OfCommand(code)) => ExitCode::from(code),
        Err(error) if error.is::<output::ReaderGone>() => ExitCode::SUCCESS,
        Err(error) => {
            output::note(format_args!("error: {}", describe_error(&*error)));
            ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
        }
    }
}

async fn run(Cli { command, dial }: Cli) -> Outcome {
    let remote = || dial.connect();
    match command {
        Command::Serve(command) => command.run().await,
        Command::Kube(command) => command.run(&dial).await,
        Command::Terraform(command) => command.run(&dial).await,
        Command::Agents(command) => command.run(&remote().await?).await,
        Command::Fights(command) => command.run(&remote().await?).await,
        Command::Demo(command) => command.run(&dial).await,
        Command::Test(command) => command.run(),
        Command::Policy(command) => command.run(&dial).await,
        Command::Propose(command) => command.run(&dial).await,
        Command::Confirm(command) => command.run(&remote().await?).await,
        Command::Blame(command) => command.run(&remote().await?).await,
        Command::History(command) => command.run(&remote().await?).await,
        Command::Watch(command) => command.run(&remote().await?).await,
        Command::List(command) => command.run(&remote().await?).await,
        Command::Hold(command) => command.run(&remote().await?).await,
        Command::Lift(command) => command.run(&remote().await?).await,
        Command::Pause(command) => command.run(&remote().await?).await,
        Command::Resume(command) => command.run(&remote().await?).await,
        Command::Release(command) => command.run(&remote().await?).await,
        Command::Transfer(command) => command.run(&remote().await?).await,
        Command::Forget(command) => command.run(&remote().await?).await,
        Command::Scrub(command) => command.run(&remote().await?).await,
        Command::Export(command) => command.run(&remote().await?).await,
        Command::Import(command) => command.run(&remote().await?).await,
        Command::Recover(command) => command.run(&dial).await,
        Command::Migrate(command) => command.run().await,
        Command::Access(command) => command.run(),
        Command::Bench(command) => command.run(&dial).await,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "fieldwarden", &mut script);
            output::raw(&script).map(|()| Exit::Done)
        }
    }
}
