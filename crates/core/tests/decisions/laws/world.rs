//! A random history: several managers with two replicas each, a target that others change, reads that lag, and
//! writes that get lost.

use std::collections::{BTreeSet, HashMap};

use chrono::TimeDelta;
use fieldwarden_core::document::{Pattern, Value, json};
use fieldwarden_core::engine::{
    self, Admission, Confirmation, Decided, Decision, EventKind, Hold, Intent, Observation, Outcome, Proposal,
    ResourceKey, Review, WriteResult,
};
use fieldwarden_core::policy::Policy;
use fieldwarden_core::scenario::{Broker, MemoryBroker};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::generate::{HOLDS, MANAGERS, MEMBERS, Recipe, Variety, WRITERS, number, pick, vary, vary_member};

use super::spelling;
use super::target::{Deafness, Read, Target};

pub const STEPS_PER_HISTORY: u64 = 25;
const REMOVALS: &[&str] = &["a", "obj", "obj.x", "items", "items[k=1]", "probe"];

#[derive(Clone)]
pub struct World {
    pub broker: MemoryBroker,
    pub recipe: Recipe,
    pub target: Target,
    /// All that each manager has declared, the latest last.
    pub declared: HashMap<&'static str, Vec<Value>>,
    /// The policies that were in force before this one.
    pub earlier_recipes: Vec<Recipe>,
    /// The item that was second in its list at the first read after the hold on `items[1]`.
    pub held_item: Option<Value>,
    log: Vec<String>,
}

/// A request, before it is made.
#[derive(Clone)]
pub struct Step {
    pub proposal: Proposal,
    pub read: Read,
}

impl Step {
    pub fn is_edit(&self) -> bool {
        self.proposal.intent == Intent::Edit
    }
}

pub type Checked = Result<(), String>;
pub type Law = fn(&World, &Step, &mut StdRng) -> Checked;

/// A document as the service hands it to the engine.
fn as_sent(document: &Value) -> Value {
    json::parse_document(&document.to_string()).unwrap()
}

fn is_write(decision: &Decision) -> bool {
    decision.patch.is_some() || decision.outcome == Outcome::Delete
}

impl World {
    fn random(random: &mut StdRng, variety: Variety) -> Self {
        let recipe = Recipe::random(random, variety);
        let deaf = pick(random, &["a", "size", "obj", "items", "tags", "class"]);
        let deafness = [Deafness::None, Deafness::None, Deafness::ToWrites(deaf), Deafness::ToRemovals(deaf)];
        let mut target = Target::new(recipe.policy(), pick(random, &deafness));
        if random.random_bool(0.6) {
            target.change(Some(vary(random, &Value::empty_object(), 8)));
        }
        let mut broker = MemoryBroker::default();
        broker.policy = Some(target.policy.clone());
        let log = vec![format!("{}\ndeafness: {:?}", recipe.text(), target.deafness)];
        let mut world = Self {
            broker,
            recipe,
            target,
            declared: HashMap::new(),
            earlier_recipes: Vec::new(),
            held_item: None,
            log,
        };
        world.wait(TimeDelta::hours(1));
        world
    }

    pub fn policy(&self) -> &Policy {
        &self.target.policy
    }

    pub fn set_policy(&mut self, recipe: Recipe) {
        self.log.push(recipe.text());
        self.target.policy = recipe.policy();
        self.broker.policy = Some(self.target.policy.clone());
        self.earlier_recipes.push(std::mem::replace(&mut self.recipe, recipe));
    }

    pub fn wait(&mut self, length: TimeDelta) {
        self.broker.now += length;
        self.target.set_time(self.broker.now);
    }

    /// `manager`'s latest wish, with a fresh read.
    pub fn latest_wish(&self, manager: &str) -> Step {
        let desired =
            self.declared.get(manager).and_then(|all| all.last()).cloned().unwrap_or_else(Value::empty_object);
        self.step(Proposal { manager: manager.into(), desired, explain_all: true, ..Proposal::default() }, 0)
    }

    /// The same wish, with a fresh read.
    pub fn again(&self, step: &Step) -> Step {
        self.step(step.proposal.clone(), 0)
    }

    fn step(&self, proposal: Proposal, lag: usize) -> Step {
        let read = self.target.read(lag);
        Step {
            proposal: Proposal {
                desired: as_sent(&proposal.desired),
                live: read.live.as_ref().map(as_sent),
                ..proposal
            },
            read,
        }
    }

    /// Records nothing.
    pub fn decide(&self, proposal: &Proposal) -> Decided {
        let key = ResourceKey::default();
        let mut decided =
            engine::propose(&self.broker.state, self.policy(), &self.spelled(proposal), self.broker.environment(&key))
                .unwrap();
        decided.decision.document = decided.decision.document.map(|document| spelling::plain(self.policy(), &document));
        decided
    }

    fn spelled(&self, proposal: &Proposal) -> Proposal {
        Proposal {
            desired: spelling::declared(self.policy(), &proposal.manager, &proposal.desired),
            live: proposal.live.as_ref().map(|live| spelling::written(self.policy(), live)),
            ..proposal.clone()
        }
    }

    pub fn propose(&mut self, step: &Step) -> Decision {
        self.note_read(step.read.live.clone());
        let known = self.broker.history.len();
        let decision = self.broker.propose(&ResourceKey::default(), &self.spelled(&step.proposal)).unwrap();
        self.note_landed(known, &step.read);
        decision
    }

    /// `known` is how long the history was before `read`.
    fn note_landed(&mut self, known: usize, read: &Read) {
        let landed = self.broker.history[known..].iter().filter(|event| event.kind == EventKind::Landed);
        self.target.note_noticed(
            landed
                .flat_map(|event| &event.changes)
                .filter_map(|change| change.path.to_string().split(['.', '[']).next().map(Into::into))
                .collect(),
            read,
        );
    }

    /// Tells the broker of the oldest write that it has not been told of, merged with up to `more` after it.
    pub fn observe(&mut self, writer: &str, more: usize) -> Option<Observation> {
        let Observation { before, mut after, mut version, .. } = self.target.unobserved.pop_front()?;
        for _ in 0..more {
            if let Some(next) =
                self.target.unobserved.pop_front_if(|next| next.before.is_some() && next.after.is_some())
            {
                (after, version) = (next.after, next.version);
            }
        }
        let written = |plain: &Value| spelling::written(self.policy(), &as_sent(plain));
        let observation = Observation {
            version,
            before: before.as_ref().map(written),
            after: after.as_ref().map(written),
            writer: writer.into(),
            ..Observation::default()
        };
        let known = self.broker.history.len();
        self.note_read(after.and(before));
        self.broker.observe(&ResourceKey::default(), &observation).unwrap();
        self.note_landed(known, &self.target.read(self.target.unobserved.len()));
        Some(observation)
    }

    fn note_read(&mut self, live: Option<Value>) {
        let is_held = self.broker.state.head.holds.iter().any(|hold| hold.paths[0].to_string() == "items[1]");
        let is_named = self.policy().root().key("items").key_fields().iter().any(|key| key == "k");
        if is_held && is_named && self.held_item.is_none() {
            self.held_item = live.and_then(|live| live.at(&"items[1]".parse().unwrap()).cloned());
        }
    }

    pub fn confirm(&mut self, step: &Step, decision: &Decision, result: WriteResult) {
        let live = self.target.document.as_ref().filter(|_| result == WriteResult::Applied).map(as_sent);
        self.note_read(live.clone());
        let live = live.map(|live| spelling::written(self.policy(), &live));
        let (manager, decision_id) = (step.proposal.manager.clone(), decision.id);
        let confirmation = Confirmation { manager, decision_id, result, live, error: String::new() };
        self.broker.confirm(&ResourceKey::default(), &confirmation).unwrap();
    }

    /// Proposes, and sends and confirms the patch.
    pub fn reconcile(&mut self, step: &Step) -> Decision {
        let decision = self.propose(step);
        if is_write(&decision) {
            let is_taken = self.target.write(&decision, &step.read, true);
            self.confirm(step, &decision, if is_taken { WriteResult::Applied } else { WriteResult::Failed });
        }
        decision
    }

    /// Reconciles the same wish with a fresh read.
    pub fn retry(&mut self, step: &Step) -> Decision {
        self.reconcile(&self.again(step))
    }

    fn random_step(&mut self, manager: &'static str, random: &mut StdRng) -> Step {
        let mut proposal = self.latest_wish(manager).proposal;
        (proposal.force, proposal.all_or_nothing) = (random.random_bool(0.1), random.random_bool(0.05));
        proposal.include_document = random.random_bool(0.2);
        proposal.update_only = random.random_bool(0.05);
        if random.random_bool(0.05) {
            (proposal.intent, proposal.desired) =
                (pick(random, &[Intent::Leave, Intent::Delete]), Value::empty_object());
        } else if random.random_bool(0.1) {
            (proposal.intent, proposal.desired) = (Intent::Edit, vary(random, &Value::empty_object(), 1));
            proposal.remove.extend(random.random_bool(0.4).then(|| pick(random, REMOVALS).parse().unwrap()));
        } else {
            let declared = self.declared.entry(manager).or_default();
            proposal.desired = match (declared.as_slice(), random.random_range(0..20)) {
                ([], _) => vary(random, &proposal.desired, 6),
                // The other replica is a step behind.
                ([.., earlier, _], 0) => earlier.clone(),
                (_, draw) => vary(random, &proposal.desired, draw % 3),
            };
            declared.push(proposal.desired.clone());
        }
        self.step(proposal, pick(random, &[0, 0, 0, 1, 1, 2, 3]))
    }

    /// Says what became of the patch.
    fn send(&mut self, step: &Step, decision: &Decision, random: &mut StdRng) -> &'static str {
        let fates = ["applied", "applied", "applied", "applied", "rewritten", "undone", "accepted", "accepted"];
        let mishaps =
            ["unconfirmed", "lost", "failed", "applied after a twin failed", "unconfirmed after a twin failed"];
        let fate = pick(random, &[&fates[..], &mishaps].concat());
        if fate.ends_with("twin failed") {
            let twin = self.propose(step);
            self.confirm(step, &twin, WriteResult::Failed);
        }
        let result = match fate {
            "lost" => None,
            "failed" => Some(WriteResult::Failed),
            "accepted" if self.target.accept(decision, &step.read) => Some(WriteResult::Accepted),
            "accepted" => Some(WriteResult::Failed),
            _ if !self.target.write(decision, &step.read, !fate.starts_with("unconfirmed")) => {
                Some(WriteResult::Failed)
            }
            _ => Some(WriteResult::Applied).filter(|_| !fate.starts_with("unconfirmed")),
        };
        if let Some(document) = self.target.document.clone().filter(|_| fate == "rewritten") {
            self.target.change(Some(vary(random, &document, 2)));
        }
        if fate == "undone" && result == Some(WriteResult::Applied) {
            self.confirm(step, decision, WriteResult::Applied);
            self.target.change(step.read.live.clone());
        }
        if fate == "lost" && random.random_bool(0.5) {
            self.disturb_what_is_sent(decision, random);
        }
        result.inspect(|result| self.confirm(step, decision, *result));
        if result == Some(WriteResult::Failed) { "failed" } else { fate }
    }

    pub fn disturb_what_is_sent(&mut self, decision: &Decision, random: &mut StdRng) {
        let member = decision.update_mask.first().and_then(|path| path.segments()[0].key());
        if let Some((document, member)) = self.target.document.as_ref().zip(member) {
            self.target.change(Some(vary_member(random, document, member)));
        }
    }

    fn disturb(&mut self, manager: &'static str, random: &mut StdRng) -> String {
        let (key, name, other) = (ResourceKey::default(), manager.into(), pick(random, &MANAGERS));
        match (random.random_range(0..28), self.target.document.clone()) {
            (0..4, Some(document)) => self.target.change(Some(vary(random, &document, 2))),
            (4..8, Some(document)) => self.write_through_gate(&vary(random, &document, 2), random),
            (8..10, Some(mut document)) => {
                let queue =
                    if document.at(&"items[0]".parse().unwrap()).is_some() { "items[0].queued" } else { "queued" };
                document.set(&pick(random, &[queue, "queued"]).parse().unwrap(), number(random)).unwrap();
                self.target.change(Some(document));
            }
            (10, Some(mut document)) => {
                document.set(&pick(random, MEMBERS).parse().unwrap(), Value::Null).unwrap();
                self.target.change(Some(document));
            }
            (11, _) => self.target.change(None),
            (12..16, _) => self.target.finish_one(),
            (16..18, _) => return self.hold(manager, pick(random, HOLDS)),
            (18, _) => {
                return format!("release {manager}: {:?}", self.broker.release(&key, &name, &[Pattern::everything()]));
            }
            (19, _) if other != manager => {
                let inherited = self.declared.get(manager).cloned().unwrap_or_default();
                self.declared.entry(other).or_default().splice(0..0, inherited);
                return format!(
                    "transfer {manager} to {other}: {:?}",
                    self.broker.transfer(&key, &name, &other.into())
                );
            }
            (20, _) => self.set_policy(self.recipe.with_another_layout(random)),
            (21, _) => self.set_policy(self.recipe.with_other_rules(random)),
            (22, _) => return format!("lift {manager}: {:?}", self.broker.lift(&key, &name)),
            _ => self.wait(TimeDelta::seconds(pick(random, &[10, 60, 1_000]))),
        }
        format!("at {} the target is {}", self.broker.now, self.target.document.clone().unwrap_or_default())
    }

    /// The target may reject what the gate lets through.
    fn write_through_gate(&mut self, after: &Value, random: &mut StdRng) {
        let review =
            Review { is_reconciler: random.random_bool(0.3), ..self.review(pick(random, &WRITERS), Some(after)) };
        let (admission, _) = self.broker.admit(&ResourceKey::default(), &review).unwrap();
        self.log.push(format!("{} writes {after}: {admission:?}", review.writer));
        if admission != Admission::Refused && random.random_bool(0.85) {
            self.target.change(self.stored(&review, &admission));
        }
    }

    /// Of a write to the target as it is.
    pub fn review(&self, writer: &str, after: Option<&Value>) -> Review {
        let written = |plain: &Value| spelling::written(self.policy(), &as_sent(plain));
        let (before, after) = (self.target.document.as_ref().map(written), after.map(written));
        let version = before.as_ref().and_then(|before| self.policy().version_in(before)).unwrap_or_default();
        Review { before, after, version, writer: writer.into(), user: "someone".into(), ..Review::default() }
    }

    /// What the target has once the gate has answered.
    pub fn stored(&self, review: &Review, admission: &Admission) -> Option<Value> {
        let written = match admission {
            Admission::Passes => review.after.as_ref(),
            Admission::Amended(document) => Some(document),
            Admission::Refused => review.before.as_ref(),
        };
        written.map(|written| spelling::plain(self.policy(), written))
    }

    fn hold(&mut self, manager: &str, path: &str) -> String {
        let (since, paths) = (self.broker.now, vec![path.parse().unwrap()]);
        let until = since + TimeDelta::minutes(10);
        let hold = Hold::new(Some(manager.into()), paths, "test".into(), since, until);
        let held = self.broker.hold(&ResourceKey::default(), hold);
        self.held_item.take_if(|_| held.is_ok() && path == "items[1]");
        format!("{manager} holds {path}: {held:?}")
    }

    /// Plays some `steps` of one history, asking `law` before each proposal. Notes the reasons and warnings that come up.
    fn play(seed: u64, steps: &[u64], variety: Variety, law: Law, reached: &mut BTreeSet<&'static str>) -> Checked {
        // Each step has generators of its own, so a history is the same under each law, and steps can be left out.
        let generator = |number: u64| StdRng::seed_from_u64(seed << 8 | number);
        let mut world = Self::random(&mut generator(255), variety);
        let mut log = Vec::new();
        for number in steps {
            let random = &mut generator(2 * number);
            log.append(&mut world.log);
            world.wait(TimeDelta::milliseconds(1));
            let manager = pick(random, &MANAGERS);
            // An observer can be told from a stale read only by the version.
            while world.recipe.has("versionField")
                && random.random_bool(0.5)
                && let Some(told) = world.observe(pick(random, &["", "w1", "w2"]), pick(random, &[0, 0, 0, 2]))
            {
                log.push(format!("observed version {}", told.version));
            }
            if random.random_bool(0.35) {
                log.push(world.disturb(manager, random));
                continue;
            }
            let step = world.random_step(manager, random);
            log.push(format!("{step}"));
            if let Err(broken) = law(&world, &step, &mut generator(2 * number + 1)) {
                let Decision { summary, patch, .. } = world.decide(&step.proposal).decision;
                let (log, target) = (log.join("\n"), world.target.finished().unwrap_or_default());
                return Err(format!(
                    "seed {seed}: {broken}\n{log}\n   {summary} {}\n   really {target}",
                    patch.unwrap_or_default()
                ));
            }
            let decision = world.propose(&step);
            reached.extend(decision.fields.iter().map(|field| field.reason.name()));
            reached.extend(decision.warnings.iter().map(|warning| warning.code.name()));
            let fate = if is_write(&decision) { world.send(&step, &decision, random) } else { "no patch" };
            log.push(format!("   {} {} ({fate})", decision.summary, decision.patch.unwrap_or_default()));
            world.broker.history.clear();
        }
        Ok(())
    }
}

impl std::fmt::Display for Step {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Proposal { manager, desired, force, include_document, remove, .. } = &self.proposal;
        write!(f, "{manager} wants {desired}")?;
        write!(f, " to {:?}", self.proposal.intent)?;
        let flags = [(&self.proposal.update_only, "updateOnly"), (force, "force"), (include_document, "document")];
        flags.into_iter().filter(|(is_set, _)| **is_set).try_for_each(|(_, name)| write!(f, " {name}"))?;
        remove.iter().try_for_each(|path| write!(f, " remove {path}"))?;
        write!(f, "\n   read {} untold {:?}", self.read.live.clone().unwrap_or_default(), self.read.untold)
    }
}

/// Plays the histories of `seeds`, and gives the reasons and warnings that came up. It fails with the first few that
/// break `law`, each without the steps that it does not need.
pub fn check(law: Law, variety: Variety, seeds: std::ops::Range<u64>) -> BTreeSet<&'static str> {
    const MOST_FAILURES: usize = 2;
    let mut reached = BTreeSet::new();
    let mut shortest_failure = |seed| {
        let mut steps = Vec::from_iter(0..STEPS_PER_HISTORY);
        let mut failure = World::play(seed, &steps, variety, law, &mut reached).err()?;
        for left_out in (0..STEPS_PER_HISTORY).rev().chain(0..STEPS_PER_HISTORY) {
            let fewer: Vec<_> = steps.iter().copied().filter(|step| *step != left_out).collect();
            if let Err(shorter) = World::play(seed, &fewer, variety, law, &mut reached) {
                (steps, failure) = (fewer, shorter);
            }
        }
        Some(failure)
    };
    let failures: Vec<_> = seeds.filter_map(&mut shortest_failure).take(MOST_FAILURES).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
    reached
}

pub fn holds_for(law: Law, seed: u64) -> bool {
    World::play(seed, &Vec::from_iter(0..STEPS_PER_HISTORY), Variety::Everything, law, &mut BTreeSet::new()).is_ok()
}
