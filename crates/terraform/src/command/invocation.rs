//! What a Terraform command line is going to do.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{anyhow, bail, ensure};
use serde::{Deserialize, Serialize};

/// They run Terraform themselves, and their `init` would skip the providers that are proxied.
const RUNNERS: [&str; 3] = ["terragrunt", "terramate", "terraspace"];

#[rustfmt::skip]
const OTHER_SUBCOMMANDS: [&str; 26] = [
    "console", "env", "fmt", "force-unlock", "get", "graph", "help", "import", "init", "login", "logout", "metadata",
    "modules", "output", "providers", "push", "query", "show", "stacks", "state", "taint", "test", "untaint", "validate",
    "version", "workspace",
];

/// Their value may be the next argument.
#[rustfmt::skip]
const WITH_VALUE: [&str; 17] = [
    "backup", "deprecation", "exclude", "exclude-file", "generate-config-out", "invoke", "json-into", "lock-timeout",
    "out", "parallelism", "replace", "state", "state-out", "target", "target-file", "var",
    "var-file",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// With the file that it saves the plan to, if any.
    Plan(Option<PathBuf>),
    /// With the saved plan that it applies, if any.
    Apply(Option<PathBuf>),
    /// It neither plans nor applies.
    Other,
}

/// How much of its plan a command means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Intent {
    #[default]
    All,
    /// A destroy first refreshes, by planning what it will never apply.
    Deletions,
    /// `refresh` does only that.
    Nothing,
}

#[derive(Debug)]
pub struct Invocation {
    pub program: String,
    pub arguments: Vec<String>,
    /// From `-chdir`. Empty for the present one.
    pub folder: PathBuf,
    pub action: Action,
    pub intent: Intent,
    pub has_replace: bool,
    /// Its `-var` and `-var-file` options.
    pub variables: Vec<String>,
}

impl Invocation {
    /// `variable` reads the environment.
    pub fn parse(words: &[String], variable: impl Fn(&str) -> Option<String>) -> anyhow::Result<Self> {
        let Some((program, arguments)) = words.split_first() else { bail!("give a command, as in `-- tofu plan`") };
        let name = Path::new(program).file_stem().unwrap_or_default().to_string_lossy();
        ensure!(
            !RUNNERS.contains(&&*name),
            "{name} runs Terraform itself, so wrap that instead: `fieldwarden terraform --stand-in ./tofu-wrapped -- tofu`, \
             then give {name} the full path of ./tofu-wrapped as its program, which for Terragrunt is --tf-path"
        );
        let place = arguments.iter().position(|word| !word.starts_with('-')).unwrap_or(arguments.len());
        let (global, rest) = arguments.split_at(place);
        let mut invocation = Self {
            program: program.clone(),
            arguments: arguments.to_vec(),
            folder: global.iter().find_map(|word| word.strip_prefix("-chdir=")).unwrap_or_default().into(),
            action: Action::Other,
            intent: Intent::All,
            has_replace: false,
            variables: Vec::new(),
        };
        let is_question = |word: &String| ["h", "help", "v", "version"].contains(&word.trim_start_matches('-'));
        if arguments.iter().filter(|word| word.starts_with('-')).any(is_question) {
            return Ok(invocation);
        }
        match rest.split_first() {
            None => bail!("give a subcommand, as in `-- tofu plan`. {}", not_terraform(program)),
            Some((subcommand, _)) if OTHER_SUBCOMMANDS.contains(&subcommand.as_str()) => {}
            Some((subcommand, options)) if ["plan", "apply", "destroy", "refresh"].contains(&subcommand.as_str()) => {
                let added = [format!("TF_CLI_ARGS_{subcommand}"), "TF_CLI_ARGS".to_owned()];
                let added = added.iter().filter_map(|name| shlex::split(&variable(name)?)).flatten();
                invocation.read_options(subcommand, added.chain(options.iter().cloned()));
            }
            Some((subcommand, _)) => bail!("`{subcommand}` is no subcommand of Terraform. {}", not_terraform(program)),
        }
        Ok(invocation)
    }

    fn read_options(&mut self, subcommand: &str, mut words: impl Iterator<Item = String>) {
        let (mut out, mut operand) = (None, None);
        let mut is_destroy = subcommand == "destroy";
        while let Some(word) = words.next() {
            let Some(option) = word.strip_prefix('-').map(|rest| rest.trim_start_matches('-')) else {
                operand = Some(self.folder.join(word));
                continue;
            };
            let (name, value) = match option.split_once('=') {
                Some((name, value)) => (name, value.to_owned()),
                None if WITH_VALUE.contains(&option) => (option, words.next().unwrap_or_default()),
                None => (option, "true".to_owned()),
            };
            match name {
                "out" => out = (!value.is_empty()).then(|| self.folder.join(value)),
                "destroy" => is_destroy = ["1", "t", "true"].contains(&value.to_lowercase().as_str()),
                "replace" => self.has_replace = true,
                "var" | "var-file" => self.variables.push(format!("-{name}={value}")),
                _ => {}
            }
        }
        self.intent = match subcommand {
            "refresh" => Intent::Nothing,
            _ if is_destroy => Intent::Deletions,
            _ => Intent::All,
        };
        self.action = if subcommand == "plan" { Action::Plan(out) } else { Action::Apply(operand) };
    }

    /// Becomes the command, with nothing proxied. It returns only if that fails.
    pub fn exec(&self) -> anyhow::Error {
        self.cannot_start(&Command::new(&self.program).args(&self.arguments).exec())
    }

    pub fn cannot_start(&self, error: &io::Error) -> anyhow::Error {
        match error.kind() {
            io::ErrorKind::NotFound => anyhow!("there is no program {}; install it, or give its path", self.program),
            _ => anyhow!("cannot run {}: {error}", self.program),
        }
    }
}

fn not_terraform(program: &str) -> String {
    format!(
        "What follows `--` must be `tofu` or `terraform` itself; if {program} runs it, put {program} before `fieldwarden`"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> anyhow::Result<Invocation> {
        let from_environment = |name: &str| (name == "TF_CLI_ARGS_plan").then(|| "-out='from env'".to_owned());
        Invocation::parse(&shlex::split(line).unwrap(), from_environment)
    }

    #[test]
    fn the_plan_file_is_found_however_it_is_given() {
        let file = |path: &str| Some(PathBuf::from(path));
        for (line, action) in [
            ("tofu plan", Action::Plan(file("from env"))),
            ("tofu -chdir=a plan -out p", Action::Plan(file("a/p"))),
            ("tofu -chdir=a plan --out=/p", Action::Plan(file("/p"))),
            ("tofu apply -var x=1 -target a.b -auto-approve", Action::Apply(None)),
            ("tofu -chdir=a apply -parallelism 3 p", Action::Apply(file("a/p"))),
            ("tofu apply -help", Action::Other),
            ("tofu -version", Action::Other),
            ("tofu state list", Action::Other),
        ] {
            assert_eq!(parse(line).unwrap().action, action, "{line}");
        }
    }

    #[test]
    fn a_destroy_is_known_in_each_spelling() {
        let lines = ["tofu destroy", "tofu apply -destroy", "tofu plan -destroy=true", "tofu plan -destroy=false"];
        assert_eq!(lines.map(|line| parse(line).unwrap().intent == Intent::Deletions), [true, true, true, false]);
    }

    #[test]
    fn a_program_that_would_run_terraform_unprotected_is_refused() {
        for line in ["/bin/terragrunt apply", "make deploy", "env A=b tofu apply", "sh -c 'tofu apply'", "./deploy.sh"]
        {
            assert!(parse(line).is_err(), "{line}");
        }
    }
}
