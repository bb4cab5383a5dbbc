//! Reads scenario files.

use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::{DateTime, TimeDelta};

use crate::document::yaml::{self, Content, Mistake, Node, Position};
use crate::document::{Path, Pattern, Text, Value, check_name, did_you_mean};
use crate::engine::{
    Custody, Exemption, FightStage, Intent, Outcome, Reason, Review, Round, Time, WarningCode, WriteResult,
};
use crate::policy::{Bases, Policy};

const SCENARIO_KEYS: &[&str] = &["scenario", "policy", "target", "steps", "name", "scope", "start", "source"];
const EXPECT_KEYS: &[&str] = &[
    "outcome",
    "patch",
    "document",
    "reasons",
    "owners",
    "warnings",
    "says",
    "hides",
    "target",
    "requeueAfter",
    "done",
    "updateGroup",
    "fights",
    "heldOff",
];
/// Each kind of step, and the keys that may go with it.
const STEPS: &[(&str, &[&str])] = &[
    (
        "propose",
        &[
            "desired",
            "change",
            "annotations",
            "context",
            "uid",
            "edit",
            "leave",
            "delete",
            "custody",
            "updateOnly",
            "partial",
            "force",
            "allOrNothing",
            "remove",
            "seen",
            "write",
            "stored",
        ],
    ),
    ("confirm", &["result"]),
    ("outside", &[]),
    ("observe", &["change", "delete", "uid"]),
    ("admit", &["change", "delete", "user", "context", "scale", "reconciler", "dryRun", "round"]),
    ("replace", &[]),
    ("wait", &[]),
    ("hold", &["paths", "for", "because"]),
    ("lift", &[]),
    ("release", &["paths"]),
    ("transfer", &["to"]),
    ("policy", &[]),
];
const DEFAULT_START: Time = DateTime::from_timestamp(1_894_017_600, 0).expect("2030-01-07T12:00:00Z is in range");

pub struct Scenario {
    pub title: String,
    pub at: Position,
    pub name: Text,
    pub scope: Text,
    pub start: Time,
    pub policy: LoadedPolicy,
    pub target: Option<Value>,
    pub steps: Vec<Step>,
}

#[derive(Clone)]
pub struct LoadedPolicy {
    pub policy: Arc<Policy>,
    /// With all that it inherits.
    pub text: String,
    /// The file that it is in, if not the scenario's own.
    pub file: Option<String>,
    pub at: Position,
}

pub struct Step {
    pub at: Position,
    /// How the step starts, such as `propose: helm`.
    pub label: String,
    pub action: Action,
    pub expect: Vec<(Position, Expectation)>,
}

/// Values to set, or with `null` to remove, in order.
pub type Changes = Vec<(Path, Value)>;

pub enum Action {
    Propose(Box<Propose>),
    Confirm(Text, WriteResult),
    Outside(Changes),
    /// A write that the broker is told of. Without changes, a deletion.
    Observe {
        writer: Text,
        changes: Option<Changes>,
        uid: Option<Text>,
    },
    /// The same, if the broker lets it through first. The review has no documents yet.
    Admit(Box<Review>, Option<Changes>),
    Replace(Option<Value>),
    Wait(TimeDelta),
    Hold {
        manager: Text,
        paths: Vec<Pattern>,
        length: TimeDelta,
        because: Text,
    },
    Lift(Text),
    Release(Text, Vec<Pattern>),
    Transfer(Text, Text),
    Policy(LoadedPolicy),
}

pub struct Propose {
    pub manager: Text,
    pub desired: Option<Value>,
    pub change: Option<Changes>,
    pub annotations: Option<BTreeMap<Text, Text>>,
    pub context: Option<Value>,
    pub uid: Option<Text>,
    pub intent: Intent,
    pub update_only: bool,
    pub is_partial: bool,
    pub force: bool,
    pub all_or_nothing: bool,
    pub remove: Vec<Path>,
    pub custody: Option<Custody>,
    /// `Some(None)` reads the target as missing.
    pub seen: Option<Option<Changes>>,
    pub write: Delivery,
    pub stored: Changes,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Delivery {
    Applied,
    Unconfirmed,
    Lost,
    Failed,
    Accepted,
}

pub enum Expectation {
    Outcome(Outcome),
    Patch(Value),
    Document(Value),
    Reason(Path, Reason),
    Owner(Path, Text),
    Warnings(Vec<WarningCode>),
    Says(String),
    Hides(String),
    Target(Path, Value),
    RequeueAfter(TimeDelta),
    Done(bool),
    UpdateGroup(String),
    Recorded(Vec<Path>),
    Fights(FightStage, Vec<Path>),
    Refused(bool),
}

/// A mistake in a scenario file, or in the policy file that it names.
#[derive(Debug)]
pub struct Problem {
    pub policy_file: Option<String>,
    pub mistake: Mistake,
}

impl From<Mistake> for Problems {
    fn from(mistake: Mistake) -> Self {
        Self(vec![Problem { policy_file: None, mistake }])
    }
}

struct Problems(Vec<Problem>);

/// Where a scenario's policies come from.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    /// Gives the text of a file beside the scenario's.
    pub read_file: &'a dyn Fn(&str) -> Result<String, String>,
    pub bases: &'a Bases,
}

/// The scenarios in a file. One that has mistakes does not hide the others.
pub fn parse(text: &str, sources: Sources<'_>) -> Vec<Result<Scenario, Vec<Problem>>> {
    let documents = yaml::parse(text).and_then(|documents| match documents.is_empty() {
        true => Err(Mistake { at: Position::START, message: "the file holds no scenario".to_owned() }),
        false => Ok(documents),
    });
    match documents {
        Ok(documents) => documents.iter().map(|node| scenario(node, sources).map_err(|problems| problems.0)).collect(),
        Err(mistake) => vec![Err(Problems::from(mistake).0)],
    }
}

fn known_keys(node: &Node, known: &[&str]) -> Result<(), Problems> {
    let unknown: Vec<_> =
        node.unknown_keys(known).into_iter().map(|mistake| Problem { policy_file: None, mistake }).collect();
    if unknown.is_empty() { Ok(()) } else { Err(Problems(unknown)) }
}

fn optional<'n, T>(
    node: &'n Node,
    key: &str,
    read: impl FnOnce(&'n Node) -> Result<T, Mistake>,
) -> Result<Option<T>, Mistake> {
    node.get(key).map(read).transpose()
}

fn scenario(node: &Node, sources: Sources<'_>) -> Result<Scenario, Problems> {
    known_keys(node, SCENARIO_KEYS)?;
    let start = |start: &Node| {
        DateTime::parse_from_rfc3339(start.text()?)
            .map_err(|_| start.mistake("expected a time such as 2030-01-07T12:00:00Z"))
    };
    let unprotected = Node { at: node.at, content: yaml::parse_one("kind: example", "policy")?.content };
    let scenario = Scenario {
        title: node.required("scenario")?.text()?.to_owned(),
        at: node.at,
        name: optional(node, "name", name)?.unwrap_or("example".into()),
        scope: optional(node, "scope", name)?.unwrap_or_default(),
        start: optional(node, "start", start)?.map_or(DEFAULT_START, |start| start.to_utc()),
        policy: policy(node.get("policy").unwrap_or(&unprotected), sources)?,
        target: optional(node, "target", document_or_null)?.flatten(),
        steps: node.required("steps")?.items()?.iter().map(|node| step(node, sources)).collect::<Result<_, _>>()?,
    };
    if scenario.steps.iter().all(|step| step.expect.is_empty()) {
        return Err(node.mistake("this scenario checks nothing; give a step an `expect`").into());
    }
    Ok(scenario)
}

fn policy(node: &Node, sources: Sources<'_>) -> Result<LoadedPolicy, Problems> {
    let file = node.text().ok().map(str::to_owned);
    let (text, (policy, findings)) = match &file {
        Some(file) => {
            let text = (sources.read_file)(file)
                .map_err(|error| node.mistake(format!("cannot read the policy {file}: {error}")))?;
            let loaded = Policy::load_with(&text, sources.bases);
            (text, loaded)
        }
        None => (node.value().to_string(), Policy::from_node(node, sources.bases)),
    };
    let problems = || {
        Problems(findings.errors.into_iter().map(|mistake| Problem { policy_file: file.clone(), mistake }).collect())
    };
    let policy = policy.ok_or_else(problems)?;
    Ok(LoadedPolicy { text: policy.resolved.clone().unwrap_or(text), policy: Arc::new(policy), file, at: node.at })
}

fn step(node: &Node, sources: Sources<'_>) -> Result<Step, Problems> {
    let members = node.members()?;
    let Some((member, (kind, keys))) =
        members.iter().find_map(|member| Some((member, STEPS.iter().find(|(kind, _)| member.key == *kind)?)))
    else {
        let kinds: Vec<_> = STEPS.iter().map(|(kind, _)| *kind).collect();
        return Err(node
            .mistake(format!("unknown step; {}", did_you_mean(members.first().map_or("", |first| &first.key), &kinds)))
            .into());
    };
    known_keys(node, &[&[*kind, "expect"], *keys].concat())?;
    let argument = &member.node;
    let paths = || Ok::<_, Mistake>(optional(node, "paths", parse_all)?.unwrap_or(vec![Pattern::everything()]));
    let written = || match optional(node, "delete", Node::boolean)? {
        Some(true) => Ok(None),
        _ => changes(node.required("change")?).map(Some),
    };
    let action = match *kind {
        "admit" => {
            let is_scaling = optional(node, "scale", Node::boolean)? == Some(true);
            let review = Review {
                validate_only: optional(node, "dryRun", Node::boolean)? == Some(true),
                round: optional(node, "round", |round| {
                    round.choice(&[("early", Round::Early), ("last", Round::Last)])
                })?
                .unwrap_or_default(),
                is_reconciler: optional(node, "reconciler", Node::boolean)? == Some(true),
                writer: if argument.is_null() { Text::default() } else { name(argument)? },
                user: name(node.get("user").unwrap_or(argument))?,
                context: optional(node, "context", Node::document)?,
                exemption: if is_scaling { Exemption::AllButHolds } else { Exemption::None },
                ..Review::default()
            };
            Action::Admit(Box::new(review), written()?)
        }
        "propose" => Action::Propose(Box::new(propose(node, name(argument)?)?)),
        "confirm" => {
            let result = optional(node, "result", |result| {
                result.choice(&[("applied", WriteResult::Applied), ("failed", WriteResult::Failed)])
            })?;
            Action::Confirm(name(argument)?, result.unwrap_or(WriteResult::Applied))
        }
        "outside" => Action::Outside(changes(argument)?),
        "observe" => Action::Observe {
            writer: if argument.is_null() { Text::default() } else { name(argument)? },
            changes: written()?,
            uid: node.get("uid").map(|uid| as_text(uid).into()),
        },
        "replace" => Action::Replace(document_or_null(argument)?),
        "wait" => Action::Wait(argument.duration()?),
        "hold" => {
            let because = optional(node, "because", Node::text)?.unwrap_or("no reason was given").into();
            Action::Hold {
                manager: name(argument)?,
                paths: paths()?,
                length: node.required("for")?.duration()?,
                because,
            }
        }
        "lift" => Action::Lift(name(argument)?),
        "release" => Action::Release(name(argument)?, paths()?),
        "transfer" => Action::Transfer(name(argument)?, name(node.required("to")?)?),
        _ => Action::Policy(policy(argument, sources)?),
    };
    let mut expect = Vec::new();
    if let Some(expected) = node.get("expect") {
        let keys = match *kind {
            "propose" => EXPECT_KEYS,
            "observe" => &["target", "hides", "fights", "heldOff", "recorded"],
            "admit" => &["target", "hides", "fights", "heldOff", "recorded", "refused", "says"],
            _ => &["target", "hides", "fights", "heldOff"],
        };
        known_keys(expected, keys)?;
        for member in expected.members()? {
            expect.extend(expectations(&member.key, &member.node, member.at)?);
        }
    }
    let label = argument.text().map_or(kind.to_string(), |argument| format!("{kind}: {argument}"));
    Ok(Step { at: node.at, label, action, expect })
}

fn propose(node: &Node, manager: Text) -> Result<Propose, Mistake> {
    if let Some((_, change)) = node.get("desired").zip(node.get("change")) {
        return Err(change.mistake("give `desired` or `change`, not both"));
    }
    let flag = |key| optional(node, key, Node::boolean).map(Option::unwrap_or_default);
    let mut intent = Intent::Declare;
    for (key, other) in [("edit", Intent::Edit), ("leave", Intent::Leave), ("delete", Intent::Delete)] {
        if flag(key)? && std::mem::replace(&mut intent, other) != Intent::Declare {
            return Err(node.mistake("give only one of `edit`, `leave` and `delete`"));
        }
    }
    let writes = [
        ("applied", Delivery::Applied),
        ("unconfirmed", Delivery::Unconfirmed),
        ("lost", Delivery::Lost),
        ("failed", Delivery::Failed),
        ("accepted", Delivery::Accepted),
    ];
    let annotations = |map: &Node| {
        Ok(map.members()?.iter().map(|member| (member.key.clone(), as_text(&member.node).into())).collect())
    };
    Ok(Propose {
        manager,
        desired: optional(node, "desired", Node::document)?,
        change: optional(node, "change", changes)?,
        annotations: optional(node, "annotations", annotations)?,
        context: optional(node, "context", Node::document)?,
        uid: node.get("uid").map(|uid| as_text(uid).into()),
        intent,
        update_only: flag("updateOnly")?,
        is_partial: flag("partial")?,
        custody: optional(node, "custody", custody)?,
        force: flag("force")?,
        all_or_nothing: flag("allOrNothing")?,
        remove: optional(node, "remove", parse_all)?.unwrap_or_default(),
        seen: optional(node, "seen", |seen| (!seen.is_null()).then(|| changes(seen)).transpose())?,
        write: optional(node, "write", |write| write.choice(&writes))?.unwrap_or(Delivery::Applied),
        stored: optional(node, "stored", changes)?.unwrap_or_default(),
    })
}

fn custody(node: &Node) -> Result<Custody, Mistake> {
    let known = ["noContent", "bookkeeping", "deployers", "set", "previous", "controller", "deleteShared", "shareable"];
    node.unknown_keys(&known).into_iter().next().map_or(Ok(()), Err)?;
    let flag = |key| optional(node, key, Node::boolean).map(Option::unwrap_or_default);
    let patterns = |key| optional(node, key, parse_all).map(Option::unwrap_or_default);
    Ok(Custody {
        no_content: patterns("noContent")?,
        bookkeeping: patterns("bookkeeping")?,
        deployers: node
            .get("deployers")
            .iter()
            .flat_map(|names| names.one_or_many())
            .map(|name| as_text(name).into())
            .collect(),
        set: node.get("set").map(|set| as_text(set).into()).unwrap_or_default(),
        previous: optional(node, "previous", Node::document)?,
        is_controller: flag("controller")?,
        deletes_shared: flag("deleteShared")?,
        is_shareable: flag("shareable")?,
        ..Custody::default()
    })
}

fn expectations(key: &str, node: &Node, at: Position) -> Result<Vec<(Position, Expectation)>, Mistake> {
    let each_path = |expect: &dyn Fn(Path, &Node) -> Result<Expectation, Mistake>| {
        node.members()?
            .iter()
            .map(|member| Ok((member.at, expect(parse_at(&member.key, member.at)?, &member.node)?)))
            .collect()
    };
    let each_text = |expect: fn(String) -> Expectation| {
        Ok(node.one_or_many().iter().map(|item| (item.at, expect(as_text(item)))).collect())
    };
    let only = match key {
        "reasons" => return each_path(&|path, reason| Ok(Expectation::Reason(path, reason.choice(Reason::NAMED)?))),
        "owners" => return each_path(&|path, owner| Ok(Expectation::Owner(path, name(owner)?))),
        "target" => return each_path(&|path, value| Ok(Expectation::Target(path, value.value()))),
        "says" => return each_text(Expectation::Says),
        "hides" => return each_text(Expectation::Hides),
        "outcome" => Expectation::Outcome(node.choice(Outcome::NAMED)?),
        "patch" => Expectation::Patch(node.value()),
        "document" => Expectation::Document(node.value()),
        "recorded" => Expectation::Recorded(parse_all(node)?),
        "fights" => Expectation::Fights(FightStage::GoingOn, fought_over(node)?),
        "heldOff" => Expectation::Fights(FightStage::HeldOff, fought_over(node)?),
        "refused" => Expectation::Refused(node.boolean()?),
        "done" => Expectation::Done(node.boolean()?),
        "updateGroup" => Expectation::UpdateGroup(as_text(node)),
        "warnings" => Expectation::Warnings(
            node.one_or_many().iter().map(|code| code.choice(WarningCode::NAMED)).collect::<Result<_, _>>()?,
        ),
        _ => Expectation::RequeueAfter(node.duration()?),
    };
    Ok(vec![(at, only)])
}

/// People leave the quotes off `true` and `30`, and write a JSON annotation as a map.
fn as_text(node: &Node) -> String {
    match &node.content {
        Content::Scalar(Value::Null) => String::new(),
        Content::Scalar(Value::Text(text)) => text.to_string(),
        _ => node.value().to_string(),
    }
}

fn name(node: &Node) -> Result<Text, Mistake> {
    let name = node.text()?;
    check_name(name).map(|()| name.into()).map_err(|problem| node.mistake(format!("this name {problem}")))
}

fn document_or_null(node: &Node) -> Result<Option<Value>, Mistake> {
    (!node.is_null()).then(|| node.document()).transpose()
}

fn changes(node: &Node) -> Result<Changes, Mistake> {
    node.members()?.iter().map(|member| Ok((parse_at(&member.key, member.at)?, member.node.value()))).collect()
}

/// The resource itself has the empty path.
fn fought_over(list: &Node) -> Result<Vec<Path>, Mistake> {
    let path =
        |item: &Node| if item.text()?.is_empty() { Ok(Path::default()) } else { parse_at(item.text()?, item.at) };
    list.one_or_many().iter().map(path).collect()
}

fn parse_at<T: std::str::FromStr<Err: std::fmt::Display>>(text: &str, at: Position) -> Result<T, Mistake> {
    text.parse().map_err(|error: T::Err| Mistake { at, message: error.to_string() })
}

fn parse_all<T: std::str::FromStr<Err: std::fmt::Display>>(list: &Node) -> Result<Vec<T>, Mistake> {
    list.one_or_many().iter().map(|item| parse_at(item.text()?, item.at)).collect()
}
