//! What to change in a loser's own configuration, where it is a tool that is known.

use super::Ending;
use crate::document::{Path, Segment, Selector, Value};
use crate::engine::known_writers::{Deployer, is_autoscaler};
use crate::engine::{ResourceKey, Side};

/// Each is a sentence, and perhaps lines of YAML after it.
pub fn fixes(key: &ResourceKey, ending: &Ending<'_>, loser: &Side) -> Vec<String> {
    let (path, last) = (ending.path(), &loser.last);
    if is_autoscaler(&last.writer) && last.is_scaling {
        return vec!["Delete the autoscaler, or set its minimum and maximum to the count that you want.".to_owned()];
    }
    let Some(tool) = Deployer::with_field_manager(&last.writer) else { return Vec::new() };
    let whose = name(tool, &last.deployer);
    if last.writer == ending.winner.last.writer {
        return vec![format!("Take the object out of {whose}, after making sure that this does not prune it.")];
    }
    if last.shown.is_none() {
        let what = if path.is_root() { "the object".to_owned() } else { path.to_string() };
        return vec![format!("Add {what} to {whose}, so that it is no longer removed.")];
    }
    if path.is_root() {
        return vec![format!("Take the object out of {whose}.")];
    }
    if tool == Deployer::Kustomization && ending.winner.last.writer.starts_with("kubectl") {
        return vec![format!("Give {path} kubectl's value in {whose}. Flux removes what only kubectl has set.")];
    }
    let keys = Vec::from_iter(path.segments().iter().map(|segment| segment.key().map_or("", |key| key.as_str())));
    let edit = match keys[..] {
        ["spec", "replicas"] => format!("Take {path} out of {whose}. The count may fall to 1 once."),
        [.., "containers" | "initContainers", "", "image"] => {
            format!("Have the winner change {path} in {whose} instead, as a container cannot be without an image.")
        }
        ["metadata" | "data", ..] => format!("Take {path} out of {whose}."),
        _ => format!("Take {path} out of {whose}. If the API requires it, have the winner change it there instead."),
    };
    [edit].into_iter().chain(ignore_rule(tool, key, path)).collect()
}

fn name(tool: Deployer, stamp: &str) -> String {
    let what = match tool {
        Deployer::Kustomization => "the manifests of the Kustomization",
        Deployer::HelmRelease => "the chart of the HelmRelease",
        Deployer::ArgoApplication => "the manifests of the Application",
        Deployer::Helm => "the chart of the release",
        Deployer::KubectlApply => "the manifest that `kubectl apply` is given",
    };
    format!("{what} {stamp}").trim_end().to_owned()
}

fn ignore_rule(tool: Deployer, key: &ResourceKey, path: &Path) -> Option<String> {
    let (group, kind) = key.kind.rsplit_once('.')?;
    let group = if group == "core" { "" } else { group };
    let name = key.name.split_once('/').map_or(key.name.as_str(), |(_, name)| name);
    let target = |spell: fn(&str) -> String| {
        let parts =
            [("group", group), ("kind", kind), ("namespace", key.namespace().unwrap_or_default()), ("name", name)];
        let given = parts.into_iter().filter(|(_, value)| !value.is_empty());
        Vec::from_iter(given.map(|(key, value)| format!("{key}: {}", Value::from(spell(value)))))
    };
    // Flux reads each as a regular expression.
    let of_flux = || target(|text| text.replace('.', "[.]")).join(", ");
    Some(match tool {
        Deployer::Kustomization => format!(
            "Or have the Kustomization ignore it, from kustomize-controller 1.9:\nspec:\n  ignore:\n    - paths: [{}]\n      target: {{{}}}",
            pointer(path)?,
            of_flux()
        ),
        Deployer::HelmRelease => format!(
            "Or have the HelmRelease ignore its drift. An upgrade still sets it:\nspec:\n  driftDetection:\n    mode: enabled\n    ignore:\n      - paths: [{}]\n        target: {{{}}}",
            pointer(path)?,
            of_flux()
        ),
        Deployer::ArgoApplication => {
            let place = pointer(path).map(|pointer| format!("jsonPointers: [{pointer}]"));
            let place = place.unwrap_or_else(|| format!("jqPathExpressions: [{}]", jq_path(path)));
            format!(
                "Or have the Application ignore it:\nspec:\n  ignoreDifferences:\n    - {}\n      {place}\n  syncPolicy:\n    syncOptions: [RespectIgnoreDifferences=true]",
                target(str::to_owned).join("\n      ")
            )
        }
        Deployer::Helm | Deployer::KubectlApply => return None,
    })
}

/// `None` within a list, where a pointer needs an index that is not known.
fn pointer(path: &Path) -> Option<Value> {
    let step = |segment: &Segment| Some(format!("/{}", segment.key()?.replace('~', "~0").replace('/', "~1")));
    path.segments().iter().map(step).collect::<Option<String>>().map(Value::from)
}

fn jq_path(path: &Path) -> Value {
    let member = |key: &str| format!(".{}", Value::from(key));
    let step = |segment: &Segment| match segment {
        Segment::Key(key) => member(key),
        Segment::Index(index) => format!(".[{index}]"),
        Segment::Item { selector: Selector::Keys(keys), .. } => {
            let tests = Vec::from_iter(keys.iter().map(|(key, value)| format!("{} == {value}", member(key))));
            format!(".[] | select({})", tests.join(" and "))
        }
        Segment::Item { selector: Selector::Value(value), .. } => format!(".[] | select(. == {value})"),
    };
    Vec::from_iter(path.segments().iter().map(step)).join(" | ").into()
}
