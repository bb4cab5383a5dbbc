//! Plays the shipped stories through a real broker, beside a naive controller.

use anyhow::{Context, anyhow, ensure};

use crate::cli::output::{self, paragraph, say};
use crate::cli::{Exit, Outcome};
use crate::demo::{self, RemoteBroker};
use crate::document::{Path, Segment, Value};
use crate::engine::{self, Reason};
use crate::policy::{BUILTIN, SHIPPED};
use crate::scenario::{self, Action, Reconcile, Scenario};

/// Each story's heading, its file, and the place of its scenario in that file.
const STORIES: [(&str, &str, usize); 7] = [
    ("Helm upgrades a Deployment that an autoscaler has grown", "k8s-deployment.scenario.yaml", 0),
    ("A backend's capacity is tuned by hand", "gce-backend-service.scenario.yaml", 0),
    ("A database is sized by its autoscaler", "atlas-cluster.scenario.yaml", 0),
    ("A node pool has scaled down", "gke-node-pool.scenario.yaml", 1),
    ("An annotation overrides a pod reaper's setting", "pod-reaper.scenario.yaml", 2),
    ("A node group's maximum is raised", "eks-nodegroup.scenario.yaml", 0),
    ("`tofu apply` edits a node group that an autoscaler has grown", "terraform-aws.scenario.yaml", 0),
];

pub async fn run() -> Outcome {
    output::note("Starting a broker on a temporary database…");
    demo::on_temporary_broker(|broker| (1..).zip(STORIES).try_for_each(|(number, story)| tell(number, story, broker)))
        .await?;
    say("\nNext: run `fieldwarden serve`, and try the command that it prints.").map(|()| Exit::Done)
}

fn shipped(name: &str) -> Result<String, String> {
    SHIPPED
        .iter()
        .find(|(file, _)| *file == name)
        .map(|(_, text)| (*text).to_owned())
        .ok_or(format!("{name} is not shipped"))
}

fn tell(number: usize, (heading, file, place): (&str, &str, usize), broker: &mut RemoteBroker) -> anyhow::Result<()> {
    let scenario = scenario::parse(
        &shipped(file).map_err(|error| anyhow!(error))?,
        scenario::Sources { read_file: &shipped, bases: &BUILTIN },
    )
    .into_iter()
    .nth(place);
    let scenario: Scenario = scenario.and_then(Result::ok).with_context(|| format!("{file} cannot be read"))?;
    let played = scenario::play(&scenario, broker);
    ensure!(played.failures.is_empty(), "the story in {file} did not go as it should: {:?}", played.failures);

    say("")?;
    paragraph(&format!("{number}. "), &format!("{heading} ({})", scenario.policy.policy.kind))?;
    for (step_number, step) in (1..).zip(&scenario.steps) {
        let reconcile = played.reconciles.iter().find(|reconcile| reconcile.step == step_number);
        match (&step.action, reconcile) {
            (Action::Outside(changes), _) => {
                say("\n   Someone else changes the resource:")?;
                changes
                    .iter()
                    .try_for_each(|(path, value)| paragraph("     ", &format!("{} = {}", tail(path), value.brief())))?;
            }
            (_, Some(reconcile)) => tell_reconcile(reconcile)?,
            _ => {}
        }
    }
    Ok(())
}

fn tell_reconcile(Reconcile { policy, proposal, decision, .. }: &Reconcile) -> anyhow::Result<()> {
    let annotations: String =
        proposal.annotations.iter().map(|(name, value)| format!(", with the annotation {name}: {value}")).collect();
    say("")?;
    paragraph(
        "   ",
        &format!(
            "{} {}{annotations}.",
            proposal.manager,
            if proposal.intent == engine::Intent::Edit { "makes an edit" } else { "reconciles" }
        ),
    )?;

    // A naive controller sends all that it wants, and takes an annotation at its word.
    let mut naive = proposal.desired.clone();
    for entry in &*policy.policy.overrides {
        if let Some((path, text)) = entry.path.as_ref().zip(proposal.annotations.get(&entry.annotation)) {
            naive.set(path, Value::Text(text.clone()))?;
        }
    }
    let effect_of = |patch: Option<&Value>| {
        let mut lines = Vec::new();
        differences(
            &Path::default(),
            proposal.live.as_ref(),
            patch
                .map(|patch| crate::document::merged(proposal.live.as_ref(), patch))
                .as_ref()
                .or(proposal.live.as_ref()),
            &mut lines,
        );
        if lines.is_empty() { vec!["nothing".to_owned()] } else { lines }
    };
    let mut sent = effect_of(decision.patch.as_ref());
    if decision.outcome != engine::Outcome::Update {
        sent[0] += &format!(" ({})", decision.outcome);
    }
    for (sender, lines) in [("naive would send", effect_of(Some(&naive))), ("fieldwarden sends", sent)] {
        let leads = [sender].into_iter().chain(std::iter::repeat(""));
        lines.iter().zip(leads).try_for_each(|(line, lead)| paragraph(&format!("     {lead:20}"), line))?;
    }
    for field in decision
        .fields
        .iter()
        .filter(|field| !matches!(field.reason, Reason::InSync | Reason::Created | Reason::Changed))
    {
        paragraph("       ", &format!("{} {}: {}", field.reason, tail(&field.path), field.message))?;
    }
    decision
        .warnings
        .iter()
        .try_for_each(|warning| paragraph("       ", &format!("{}: {}", warning.code, warning.message)))
}

/// The part of a path after its last list item, which is enough to follow a story.
fn tail(path: &Path) -> String {
    let segments = path.segments();
    let start = segments.iter().rposition(Segment::is_item).map_or(0, |item| item + 1);
    if start == segments.len() {
        path.to_string()
    } else {
        segments[start..].iter().cloned().collect::<Path>().to_string()
    }
}

fn differences(path: &Path, before: Option<&Value>, after: Option<&Value>, lines: &mut Vec<String>) {
    match (before, after) {
        _ if before == after => {}
        (Some(Value::Object(old)), Some(Value::Object(new))) => {
            let keys: std::collections::BTreeSet<_> = old.iter().chain(new.iter()).map(|(key, _)| key).collect();
            keys.into_iter()
                .for_each(|key| differences(&path.child(Segment::Key(key.clone())), old.get(key), new.get(key), lines));
        }
        (Some(Value::List(old)), Some(Value::List(new))) => {
            (0..old.len().max(new.len()))
                .for_each(|at| differences(&path.child(Segment::Index(at)), old.get(at), new.get(at), lines));
        }
        (None, Some(_)) if path.is_root() => lines.push("the whole resource".to_owned()),
        _ => {
            let show = |value: Option<&Value>| value.map_or("(none)".to_owned(), Value::brief);
            lines.push(format!("{}: {} → {}", tail(path), show(before), show(after)));
        }
    }
}
