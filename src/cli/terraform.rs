//! `terraform`.

use std::path::PathBuf;

use anyhow::bail;
use fieldwarden_terraform::{Action, Invocation, Settings};

use super::{Client, Dial, Exit, Outcome, Usage, output};
use crate::document::check_name;
use crate::policy::TERRAFORM_PREFIX;
use crate::proto::{ListResourcesRequest, ResourceRef, Selector};
use crate::show;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  fieldwarden terraform -- tofu apply
  fieldwarden terraform --scope prod -- terraform plan -out tfplan
  fieldwarden terraform --stand-in ./tofu-wrapped -- tofu

The exit code is that of the command.")]
pub struct Terraform {
    /// The account or environment in which the resources' names are unique
    #[arg(long)]
    scope: Option<String>,
    /// The name under which the configuration's wishes and writes are recorded
    #[arg(long = "as", value_name = "MANAGER", default_value = "terraform")]
    manager: String,
    /// Who is running it: their own holds, and the pauses that except them, let it through
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// Send the configured value of one field that would be kept; it can be repeated
    #[arg(long = "send", value_name = "NAME:PATH", value_parser = parse_send)]
    sends: Vec<String>,
    /// For this run, take the attributes that a rule always keeps out of every ignore_changes
    #[arg(long)]
    lift_ignores: bool,
    /// Run nothing, and write a script that stands in for the program, as for Terragrunt's --tf-path
    #[arg(long, value_name = "FILE", conflicts_with = "sends")]
    stand_in: Option<PathBuf>,
    /// `tofu` or `terraform`, with its arguments
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<String>,
}

fn parse_send(text: &str) -> Result<String, &'static str> {
    text.contains(':')
        .then(|| text.to_owned())
        .ok_or("give a resource's name and a path, as the plan's warning has them")
}

/// A scope that is mistyped or left out has none of the holds that were meant. A caller who may not read is not told.
async fn check_scope(client: &Client, given: Option<&str>) -> anyhow::Result<()> {
    let one_in = async |scope| {
        let (selector, search) = (Some(Selector { scope, ..Selector::default() }), TERRAFORM_PREFIX.to_owned());
        let request = ListResourcesRequest { selector, search, page_size: 1, ..Default::default() };
        client.history().list_resources(request).await.ok()?.into_inner().resources.pop()?.resource
    };
    if one_in(Some(given.unwrap_or_default().to_owned())).await.is_some() {
        return Ok(());
    }
    let Some(ResourceRef { scope: other, .. }) = one_in(None).await else { return Ok(()) };
    let Some(scope) = given else {
        bail!(
            "Terraform's resources are known only in other scopes, such as {other}; pass one as --scope, or --scope '' for none"
        );
    };
    output::note(format_args!(
        "warning: no Terraform resource is known in the scope {}, but some are in {}, whose holds and pauses do not bind \
         this run; check --scope",
        show::scope(scope),
        show::scope(&other)
    ));
    Ok(())
}

impl Terraform {
    pub async fn run(self, dial: &Dial) -> Outcome {
        check_name(&self.manager).map_err(|problem| Usage(format!("--as {problem}")))?;
        self.user.as_deref().map(check_name).transpose().map_err(|problem| Usage(format!("--user {problem}")))?;
        if let Some(file) = &self.stand_in {
            fieldwarden_terraform::stand_in(file, &self.words_of_stand_in(dial)?)?;
            return output::say(format_args!("wrote {}", std::path::absolute(file)?.display())).map(|()| Exit::Done);
        }
        let invocation = Invocation::parse(&self.command, |name| std::env::var(name).ok());
        let invocation = invocation.map_err(|mistake| Usage(mistake.to_string()))?;
        if invocation.action == Action::Other {
            return Err(invocation.exec());
        }
        let Self { scope, manager, user, sends, lift_ignores, .. } = self;
        let client = dial.connect().await?;
        // A saved plan is found only in its own scope.
        if !matches!(invocation.action, Action::Apply(Some(_))) {
            check_scope(&client, scope.as_deref()).await?;
        }
        let settings = Settings { scope: scope.unwrap_or_default(), manager, user, sends, lifts_ignores: lift_ignores };
        let ended = fieldwarden_terraform::run(&invocation, settings, client).await?;
        ended.summary.iter().for_each(output::note);
        Ok(Exit::OfCommand(ended.exit_code))
    }

    /// It runs in other folders, so its paths are absolute.
    fn words_of_stand_in(&self, dial: &Dial) -> anyhow::Result<Vec<String>> {
        let [program] = &self.command[..] else {
            return Err(Usage("with --stand-in, give only the program, as in `-- tofu`".to_owned()).into());
        };
        let program =
            if program.contains('/') { std::path::absolute(program)?.display().to_string() } else { program.clone() };
        let mut words = vec![std::env::current_exe()?.display().to_string(), "terraform".to_owned()];
        words.extend(dial.options()?);
        words.extend(self.scope.iter().map(|scope| format!("--scope={scope}")));
        words.push(format!("--as={}", self.manager));
        words.extend(self.user.iter().map(|user| format!("--user={user}")));
        words.extend(self.lift_ignores.then(|| "--lift-ignores".to_owned()));
        words.extend(["--".to_owned(), program]);
        Ok(words)
    }
}
