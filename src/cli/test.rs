//! `test`.

use crate::policy::BUILTIN;
use crate::policy::Bases;
use crate::scenario::Sources;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use serde::Serialize;

use super::{Exit, Outcome, files, output};
use crate::document::Text;
use crate::scenario::{self, LoadedPolicy, MemoryBroker, Problem, Scenario};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  fieldwarden test policies/
  fieldwarden test policies/ --filter autoscaler -o junit > report.xml")]
pub struct Test {
    /// Files, or folders with *.scenario.yaml
    #[arg(required = true, value_name = "FILE-OR-FOLDER")]
    paths: Vec<PathBuf>,
    /// Only scenarios whose title has this text, in any case
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// How to print the results
    #[arg(short, long, default_value = "text")]
    output: Printing,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Printing {
    #[value(alias = "table")]
    Text,
    Json,
    Junit,
}

/// The JSON output. Its names are promised.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    passed: usize,
    failed: usize,
    scenarios: Vec<Played>,
    unreached_rules: Vec<UnreachedRule>,
}

#[derive(Serialize)]
struct Played {
    file: String,
    line: u64,
    /// Empty if it could not be read.
    title: String,
    failures: Vec<Failure>,
}

#[derive(Serialize)]
struct Failure {
    file: String,
    line: u64,
    column: u64,
    /// From 1; none if no step was played.
    step: Option<usize>,
    message: String,
}

#[derive(Serialize)]
struct UnreachedRule {
    /// Its file, with the line if the policy is inside a scenario.
    policy: String,
    rule: Text,
}

/// For each policy's text, where it first stands and the rules that no decision has named.
type Unreached = IndexMap<String, (String, Vec<Text>)>;

impl Test {
    pub fn run(self) -> Outcome {
        let (mut report, mut unreached) = (Report::default(), Unreached::new());
        let paths = files::find(&self.paths, "scenario")?;
        let bases = bases_beside(&paths);
        for path in paths {
            let beside =
                |name: &str| files::read(&sibling(&path, name)).map_err(|error| error.root_cause().to_string());
            let parsed =
                files::read(&path).map(|text| scenario::parse(&text, Sources { read_file: &beside, bases: &bases }));
            match parsed {
                Err(error) => report.scenarios.push(unreadable(
                    &path,
                    vec![Failure {
                        file: path.display().to_string(),
                        line: 1,
                        column: 1,
                        step: None,
                        message: format!("{error:#}"),
                    }],
                )),
                Ok(parsed) => report.scenarios.extend(parsed.into_iter().filter_map(|parsed| match parsed {
                    Ok(scenario) => self.is_wanted(&scenario).then(|| play(&path, &scenario, &mut unreached)),
                    Err(problems) => Some(unreadable(
                        &path,
                        problems.into_iter().map(|problem| failure_of(&path, problem)).collect(),
                    )),
                })),
            }
        }
        report.failed = report.scenarios.iter().filter(|played| !played.failures.is_empty()).count();
        report.passed = report.scenarios.len() - report.failed;
        // A filter leaves rules unreached on purpose.
        for (policy, rules) in unreached.into_values().filter(|_| self.filter.is_none()) {
            report.unreached_rules.extend(rules.into_iter().map(|rule| UnreachedRule { policy: policy.clone(), rule }));
        }
        if report.scenarios.is_empty() {
            output::note("error: nothing was checked, as no scenario's title matches the filter");
        }
        let exit = if report.failed == 0 && report.passed > 0 { Exit::Done } else { Exit::Failed };
        let printed = match self.output {
            Printing::Text => print_text(&report),
            Printing::Json => output::json(&report),
            Printing::Junit => output::raw(junit(&report).to_string()?.as_bytes()),
        };
        // A reader that has gone must not turn a failure into a success.
        printed.or_else(|error| if error.is::<output::ReaderGone>() { Ok(()) } else { Err(error) }).map(|()| exit)
    }

    fn is_wanted(&self, scenario: &Scenario) -> bool {
        self.filter.as_ref().is_none_or(|filter| scenario.title.to_lowercase().contains(&filter.to_lowercase()))
    }
}

/// The shipped policies, and those in the scenarios' folders. One that cannot be read is reported where it is named.
fn bases_beside(scenarios: &[PathBuf]) -> Bases {
    let folders: BTreeSet<_> = scenarios.iter().filter(|path| path.is_file()).map(|path| sibling(path, ".")).collect();
    let files = folders.iter().flat_map(|folder| files::directly_in(folder, "policy"));
    let policies: Vec<_> = files.flat_map(|path| files::policies_in(&path).unwrap_or_default()).collect();
    BUILTIN.clone().with(policies.iter().map(|policy| policy.text.as_str()))
}

fn sibling(path: &Path, name: &str) -> PathBuf {
    path.parent().unwrap_or(Path::new("")).join(name)
}

fn unreadable(path: &Path, failures: Vec<Failure>) -> Played {
    Played { file: path.display().to_string(), line: 1, title: String::new(), failures }
}

fn failure_of(path: &Path, Problem { policy_file, mistake }: Problem) -> Failure {
    let file = policy_file.map_or(path.to_owned(), |name| sibling(path, &name)).display().to_string();
    Failure { file, line: mistake.at.line, column: mistake.at.column, step: None, message: mistake.message }
}

fn play(path: &Path, scenario: &Scenario, unreached: &mut Unreached) -> Played {
    let played = scenario::play(scenario, &mut MemoryBroker::default());
    let mut note = |LoadedPolicy { policy, text, file, at }: &LoadedPolicy, reached: BTreeSet<&Text>| {
        let place = || {
            file.as_ref()
                .map_or(format!("{}:{}", path.display(), at.line), |name| sibling(path, name).display().to_string())
        };
        let (_, rules) = unreached.entry(text.clone()).or_insert_with(|| {
            (
                place(),
                policy.rules[..policy.own_rules]
                    .iter()
                    .filter(|rule| rule.decides)
                    .map(|rule| rule.name.clone())
                    .collect(),
            )
        });
        rules.retain(|rule| !reached.contains(rule));
    };
    note(&scenario.policy, BTreeSet::new());
    for reconcile in &played.reconciles {
        note(&reconcile.policy, reconcile.decision.fields.iter().map(|field| &field.rule).collect());
    }
    let file = path.display().to_string();
    let failure = |scenario::Failure { at, step: (step, label), message }| Failure {
        file: file.clone(),
        line: at.line,
        column: at.column,
        step: Some(step),
        message: format!("({label}): {message}"),
    };
    Played {
        failures: played.failures.into_iter().map(failure).collect(),
        file,
        line: scenario.at.line,
        title: scenario.title.clone(),
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let step = self.step.map(|step| format!("step {step} ")).unwrap_or_default();
        write!(f, "{}:{}:{}: {step}{}", self.file, self.line, self.column, self.message)
    }
}

fn print_text(report: &Report) -> anyhow::Result<()> {
    for played in report.scenarios.iter().filter(|played| !played.failures.is_empty()) {
        output::say(format_args!("FAILED {}", if played.title.is_empty() { &played.file } else { &played.title }))?;
        for failure in &played.failures {
            output::say(format_args!("  {}", failure.to_string().replace('\n', "\n    ")))?;
        }
        output::say("")?;
    }
    if report.scenarios.iter().flat_map(|played| &played.failures).any(|failure| failure.message.contains("\n-")) {
        output::say("Lines with - were expected; lines with + are what happened.\n")?;
    }
    if !report.unreached_rules.is_empty() {
        output::say("Rules that no scenario reached:")?;
        report
            .unreached_rules
            .iter()
            .try_for_each(|UnreachedRule { policy, rule }| output::say(format_args!("  {policy}: {rule}")))?;
        output::say("")?;
    }
    output::say(format_args!("{} passed, {} failed", report.passed, report.failed))
}

fn junit(report: &Report) -> quick_junit::Report {
    let mut junit = quick_junit::Report::new("fieldwarden");
    for in_file in report.scenarios.chunk_by(|a, b| a.file == b.file) {
        let mut suite = TestSuite::new(&in_file[0].file);
        for played in in_file {
            let mut status = TestCaseStatus::success();
            if let Some(first) = played.failures.first() {
                status = TestCaseStatus::non_success(if first.step.is_some() {
                    NonSuccessKind::Failure
                } else {
                    NonSuccessKind::Error
                });
                status.set_message(first.to_string().lines().next().unwrap_or_default());
                status.set_description(played.failures.iter().map(Failure::to_string).collect::<Vec<_>>().join("\n"));
            }
            let mut case = TestCase::new(if played.title.is_empty() { &played.file } else { &played.title }, status);
            case.set_classname(&played.file);
            suite.add_test_case(case);
        }
        junit.add_test_suite(suite);
    }
    junit
}
