//! A random history: several managers, a target that others change, and writes that get lost.

use std::collections::{BTreeSet, HashMap};

use chrono::TimeDelta;
use fieldwarden_core::document::{Pattern, Value};
use fieldwarden_core::engine::{
    self, Confirmation, Decided, Decision, Hold, Proposal, Reason, ResourceKey, WriteResult,
};
use fieldwarden_core::policy::Policy;
use fieldwarden_core::scenario::{Broker, MemoryBroker, merged};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::generate::{HOLDS, MANAGERS, Recipe, Variety, empty, vary};

pub const STEPS_PER_HISTORY: u64 = 25;

#[derive(Clone)]
pub struct World {
    pub broker: MemoryBroker,
    pub recipe: Recipe,
    pub target: Option<Value>,
    /// All that each manager has declared, the latest last.
    pub declared: HashMap<&'static str, Vec<Value>>,
    /// Patches that the target has accepted and not yet carried out.
    accepted: Vec<(&'static str, Decision)>,
    pub log: Vec<String>,
}

/// A law, asked before each proposal is made.
pub type Law = fn(&World, &Proposal, &mut StdRng) -> Result<(), String>;

impl World {
    pub fn policy(&self) -> &Policy {
        self.broker.policy.as_ref().unwrap()
    }

    pub fn set_policy(&mut self, recipe: Recipe) {
        self.log.push(recipe.text());
        (self.broker.policy, self.recipe) = (Some(recipe.policy()), recipe);
    }

    pub fn decide(&self, proposal: &Proposal) -> Decided {
        engine::propose(&self.broker.state, self.policy(), proposal, self.broker.occasion(&ResourceKey::default()))
            .unwrap()
    }

    /// The same wish, with a fresh read.
    pub fn propose(&mut self, proposal: &Proposal) -> Decision {
        self.broker
            .propose(&ResourceKey::default(), &Proposal { live: self.target.clone(), ..proposal.clone() })
            .unwrap()
    }

    pub fn latest_wish(&self, manager: &str) -> Proposal {
        let desired = self.declared.get(manager).and_then(|all| all.last()).cloned().unwrap_or_else(empty);
        Proposal {
            manager: manager.into(),
            desired,
            live: self.target.clone(),
            include_document: true,
            explain_all: true,
            ..Proposal::default()
        }
    }

    /// The target takes the patch, which cancels what it had queued for that field, and masks a write-only secret.
    pub fn take(&mut self, decision: &Decision) {
        let Some(patch) = &decision.patch else { return };
        let mut target = merged(self.target.as_ref(), patch);
        if patch.get("class").is_some() {
            target.unset(&"queued".parse().unwrap());
        }
        self.set_target(target);
    }

    fn set_target(&mut self, mut target: Value) {
        if self.policy().root().key("secret").is_write_only() && target.get("secret").is_some() {
            target.set(&"secret".parse().unwrap(), "***".into()).unwrap();
        }
        target.set(&"etag".parse().unwrap(), Value::Int(7)).unwrap();
        self.target = Some(target);
    }

    pub fn confirm(&mut self, manager: &str, decision: &Decision, result: WriteResult) {
        if decision.patch.is_some() {
            let confirmation = Confirmation {
                manager: manager.into(),
                decision_id: decision.id,
                result,
                live: self.target.clone(),
                error: String::new(),
            };
            self.broker.confirm(&ResourceKey::default(), &confirmation).unwrap();
        }
    }

    /// Proposes, and sends and confirms the patch.
    pub fn reconcile(&mut self, proposal: &Proposal) -> Decision {
        let decision = self.propose(proposal);
        self.take(&decision);
        self.confirm(&proposal.manager, &decision, WriteResult::Applied);
        decision
    }

    pub fn wait(&mut self, length: TimeDelta) {
        self.broker.now += length;
    }

    fn proposal(&mut self, manager: &'static str, random: &mut StdRng) -> Proposal {
        let mut proposal = self.latest_wish(manager);
        (proposal.force, proposal.all_or_nothing, proposal.is_edit) =
            (random.random_bool(0.1), random.random_bool(0.05), random.random_bool(0.1));
        if proposal.is_edit {
            proposal.desired = vary(random, &empty(), 1);
            proposal.remove.extend(
                random
                    .random_bool(0.4)
                    .then(|| ["a", "obj", "obj.x", "items", "probe"].choose(random).unwrap().parse().unwrap()),
            );
        } else {
            let changes = if self.declared.contains_key(manager) { random.random_range(0..3) } else { 6 };
            proposal.desired = vary(random, &proposal.desired, changes);
            self.declared.entry(manager).or_default().push(proposal.desired.clone());
        }
        proposal
    }

    fn write(&mut self, manager: &'static str, decision: &Decision, random: &mut StdRng) -> &'static str {
        let fate =
            *["applied", "applied", "applied", "applied", "rewritten", "unconfirmed", "lost", "failed", "accepted"]
                .choose(random)
                .unwrap();
        if matches!(fate, "applied" | "rewritten" | "unconfirmed") {
            self.take(decision);
        }
        if let Some(target) = self.target.clone().filter(|_| fate == "rewritten" && decision.patch.is_some()) {
            self.set_target(vary(random, &target, 2));
        }
        match fate {
            "applied" | "rewritten" => self.confirm(manager, decision, WriteResult::Applied),
            "failed" => self.confirm(manager, decision, WriteResult::Failed),
            "accepted" => {
                self.confirm(manager, decision, WriteResult::Accepted);
                self.accepted.push((manager, decision.clone()));
            }
            _ => {}
        }
        fate
    }

    fn disturb(&mut self, manager: &'static str, variety: Variety, random: &mut StdRng) -> String {
        let (key, name, other) = (ResourceKey::default(), manager.into(), *MANAGERS.choose(random).unwrap());
        match (random.random_range(0..24), self.target.clone()) {
            (0..10, Some(target)) => self.set_target(vary(random, &target, 2)),
            (10, Some(target)) => self
                .set_target(merged(Some(&target), &Value::object([("queued", Value::Int(random.random_range(0..4)))]))),
            (11, _) => self.target = None,
            (12..15, _) if !self.accepted.is_empty() => {
                let (_, decision) = self.accepted.remove(0);
                self.take(&decision);
            }
            (15..17, _) => {
                let paths = vec![HOLDS.choose(random).unwrap().parse().unwrap()];
                let (since, until) = (self.broker.now, self.broker.now + TimeDelta::minutes(10));
                return format!(
                    "{manager} holds {paths:?}: {:?}",
                    self.broker.hold(
                        &key,
                        Hold { holder: Some(name), paths: paths.clone(), because: "test".into(), since, until }
                    )
                );
            }
            (17, _) => {
                return format!("release {manager}: {:?}", self.broker.release(&key, &name, &[Pattern::everything()]));
            }
            (18, _) if other != manager => {
                let inherited = self.declared.get(manager).cloned().unwrap_or_default();
                self.declared.entry(other).or_default().splice(0..0, inherited);
                return format!(
                    "transfer {manager} to {other}: {:?}",
                    self.broker.transfer(&key, &name, &other.into())
                );
            }
            (19, _) => self.set_policy(self.recipe.with_another_layout(random)),
            (20, _) if variety != Variety::OnlyClaims => {
                return format!("lift {manager}: {:?}", self.broker.lift(&key, &name));
            }
            _ => self.wait(TimeDelta::seconds(*[10, 60, 1_000].choose(random).unwrap())),
        }
        format!("at {} the target is {}", self.broker.now, self.target.clone().unwrap_or_default())
    }
}

/// Plays the histories of `seeds`, and gives the reasons that came up.
pub fn check(laws: &[Law], variety: Variety, seeds: std::ops::Range<u64>) -> BTreeSet<Reason> {
    let mut reasons = BTreeSet::new();
    for seed in seeds {
        // The laws have a generator of their own, so a seed is the same history under each of them.
        let (random, for_laws) = (&mut StdRng::seed_from_u64(seed), &mut StdRng::seed_from_u64(!seed));
        let recipe = Recipe::random(random, variety);
        let mut world = World {
            broker: MemoryBroker::default(),
            recipe: recipe.clone(),
            target: None,
            declared: HashMap::new(),
            accepted: Vec::new(),
            log: Vec::new(),
        };
        world.set_policy(recipe);
        if random.random_bool(0.5) {
            world.set_target(vary(random, &empty(), 8));
        }
        for _ in 0..STEPS_PER_HISTORY {
            let manager = *MANAGERS.choose(random).unwrap();
            if random.random_bool(0.35) {
                let line = world.disturb(manager, variety, random);
                world.log.push(line);
                continue;
            }
            let proposal = world.proposal(manager, random);
            let Proposal { desired, is_edit, force, remove, .. } = &proposal;
            let removed: Vec<_> = remove.iter().map(ToString::to_string).collect();
            world.log.push(format!(
                "{manager} wants {desired} edit={is_edit} force={force} remove={removed:?}\n   live {}",
                world.target.clone().unwrap_or_default()
            ));
            if let Err(broken) = laws.iter().try_for_each(|law| law(&world, &proposal, for_laws)) {
                panic!(
                    "seed {seed}:\n{}\n{}\n\n{broken}",
                    world.log.join("\n"),
                    world.decide(&proposal).decision.summary
                );
            }
            let decision = world.propose(&proposal);
            reasons.extend(decision.fields.iter().map(|field| field.reason));
            let fate = world.write(manager, &decision, random);
            world.log.push(format!("   {} {} ({fate})", decision.summary, decision.patch.unwrap_or_default()));
            world.broker.history.clear();
        }
    }
    reasons
}
