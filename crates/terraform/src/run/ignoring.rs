//! `ignore_changes`. Terraform then hands the provider live's value as if it were configured. The configuration as it is
//! written comes only in the validation before, which does not say whose it is.

use std::collections::{HashMap, VecDeque};

use bytes::Bytes;
use fieldwarden_core::document::{Path, Value};
use fieldwarden_core::policy::{Policy, TERRAFORM_PREFIX};
use prost::Message;

use super::Run;
use super::kinds::{Kind, Resource};
use super::wishes::{Wish, value_in};
use crate::plugin::messages::{DynamicValue, ValidateRequest};
use crate::value;

/// Of one type. Far fewer than this are between their validation and their plan at once.
const MOST_CONFIGS: usize = 256;

/// By type: those that no plan has come with yet.
#[derive(Default)]
pub struct RawConfigs(HashMap<String, VecDeque<DynamicValue>>);

#[derive(Default)]
pub struct Ignored {
    /// The identities of the wishes that are live's values and not the configuration's.
    pub hidden: Vec<Path>,
    /// Others may be too.
    pub is_in_doubt: bool,
}

/// What a configuration may have been, before `ignore_changes`.
pub struct Candidates {
    documents: Vec<Value>,
    /// So many of the first need the least ignoring.
    likeliest: usize,
    /// If that is only one.
    pub own: Option<DynamicValue>,
}

impl Candidates {
    pub fn ignored(&self, resource: &Resource<'_>, wishes: &[Wish]) -> Ignored {
        let covered = Vec::from_iter(self.documents.iter().map(|document| resource.covered(document)));
        let differs = |wish: &Wish, fields| value_in(fields, &wish.identity) != wish.configured.as_ref();
        let is_hidden =
            |wish: &Wish| self.likeliest > 0 && covered[..self.likeliest].iter().all(|fields| differs(wish, fields));
        let is_doubted = |wish: &Wish| !is_hidden(wish) && covered.iter().any(|fields| differs(wish, fields));
        Ignored {
            hidden: wishes.iter().filter(|wish| is_hidden(wish)).map(|wish| wish.identity.clone()).collect(),
            is_in_doubt: covered.is_empty() || wishes.iter().any(is_doubted),
        }
    }
}

impl RawConfigs {
    /// Whether `config` was validated just as it is, so that nothing in it is ignored.
    pub fn take(&mut self, type_name: &str, config: Option<&DynamicValue>) -> bool {
        let Some(configs) = self.0.get_mut(type_name) else { return false };
        configs.iter().position(|raw| Some(raw) == config).and_then(|at| configs.remove(at)).is_some()
    }
}

impl Run {
    pub fn note_validation(&self, message: &Bytes) {
        let Ok(ValidateRequest { type_name, config: Some(config) }) = ValidateRequest::decode(&message[..]) else {
            return;
        };
        let mut state = self.state();
        let configs = state.raw_configs.0.entry(type_name).or_default();
        configs.truncate(MOST_CONFIGS);
        configs.push_front(config);
    }

    /// For a `config` that was not validated as it is. Any configuration that could have become it may be its own.
    pub(super) fn candidates(&self, kind: &Kind, type_name: &str, [prior, config]: [&Value; 2]) -> Candidates {
        let raws = self.state().raw_configs.0.get(type_name).cloned().unwrap_or_default();
        let candidate = |raw: DynamicValue| {
            let document = kind.document(&value::decode(Some(&raw)).ok()?);
            Some((differences([Some(&document), Some(config), Some(prior)])?, document, raw))
        };
        let mut all = Vec::from_iter(raws.into_iter().filter_map(candidate));
        all.sort_by_key(|(count, ..)| *count);
        let likeliest = all.iter().take_while(|(count, ..)| *count == all[0].0).count();
        let own = (likeliest == 1).then(|| all[0].2.clone());
        self.state().raw_configs.take(type_name, own.as_ref());
        Candidates { documents: all.into_iter().map(|(_, document, _)| document).collect(), likeliest, own }
    }

    /// The items of an `ignore_changes` that `--lift-ignores` leaves in it.
    pub async fn without_kept(&self, type_name: &str, ignored: &[String]) -> anyhow::Result<Vec<String>> {
        let policy = self.remote.policy_or_shipped(&format!("{TERRAFORM_PREFIX}{type_name}")).await?;
        let is_lifted =
            |item: &String| item.parse().is_ok_and(|path| is_always_kept(&policy, &path, &self.remote.manager));
        Ok(ignored.iter().filter(|item| !is_lifted(item)).cloned().collect())
    }
}

/// One `ignore_changes` serves every instance of its block. Those that a rule's condition leaves out would be set back.
pub fn is_always_kept(policy: &Policy, path: &Path, manager: &str) -> bool {
    let shape = policy.root().at(path);
    let mut rules = shape.rules().map(|(_, rule)| rule).filter(|rule| rule.decides && !rule.is_of_exception);
    rules
        .find(|rule| rule.when.is_none() || !value::keeps(rule, manager))
        .is_some_and(|rule| value::keeps(rule, manager))
}

/// In how many places ignoring would have to have changed `raw` into `config`. `None` if it cannot have.
fn differences([raw, config, prior]: [Option<&Value>; 3]) -> Option<usize> {
    let inner = match (raw, config) {
        _ if raw == config => return Some(0),
        (Some(Value::Object(one)), Some(Value::Object(other))) => {
            let keys = one.iter().chain(other.iter().filter(|(key, _)| one.get(key).is_none()));
            keys.map(|(key, _)| differences([raw, config, prior].map(|value| value?.get(key)))).sum()
        }
        (Some(Value::List(one)), Some(Value::List(other))) if one.len() == other.len() => {
            (0..one.len()).map(|at| differences([raw, config, prior].map(|value| value?.as_list()?.get(at)))).sum()
        }
        _ => None,
    };
    // `ignore_changes = all` leaves out what the provider may compute.
    inner.or((config == prior || config.is_none()).then_some(1))
}
