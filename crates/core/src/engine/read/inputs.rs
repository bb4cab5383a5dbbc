//! The documents and the state of one call, in the terms of the policy in force.

use std::borrow::Cow;

use super::overrides;
use super::overrides::Overridden;
use super::pins::pinned;
use crate::document::Text;
use crate::engine::learn::{Incarnation, check_missing, check_uid};
use crate::engine::model::{Environment, Head, Hold, Proposal, State};
use crate::engine::reshape;
use crate::policy::Policy;

pub struct Inputs<'a> {
    pub policy: &'a Policy,
    pub environment: Environment<'a>,
    pub proposal: &'a Proposal,
    /// What is stored, under this policy's names.
    pub stored: Cow<'a, State>,
    /// It has values in the clear that the policy now calls secret, so it must be stored again.
    pub has_bare_secrets: bool,
    /// Its holds, pinned to the items that live shows.
    pub holds: Vec<Hold>,
    pub incarnation: Incarnation,
    pub overridden: Overridden<'a>,
}

impl<'a> Inputs<'a> {
    pub fn new(stored: &'a State, policy: &'a Policy, proposal: &'a Proposal, environment: Environment<'a>) -> Self {
        let (stored, has_bare_secrets) = reshape::for_policy(stored, policy, environment, proposal);
        let uid = if proposal.live.is_some() { &proposal.uid } else { &Text::default() };
        let incarnation = check_uid(&stored, uid, &proposal.manager);
        let overridden = overrides::apply(policy, environment, proposal);
        let holds = pinned(&stored, policy, overridden.variables.live.as_ref());
        Self { policy, environment, proposal, stored, has_bare_secrets, holds, incarnation, overridden }
    }

    /// For a proposal, in which no `live` means that the resource is missing. A confirmation may just not have one.
    pub fn noticing_deletion(mut self) -> Self {
        if self.proposal.live.is_none() {
            self.incarnation = check_missing(&self.stored, self.policy, self.environment);
        }
        self
    }

    /// The head to go on from.
    pub fn head(&self) -> Head {
        Head { holds: self.holds.clone(), ..self.state().head.clone() }
    }

    /// The state to go on from.
    pub fn state(&self) -> &State {
        match &self.incarnation {
            Incarnation::New(fresh, _) => fresh,
            Incarnation::Same | Incarnation::Replaced => &self.stored,
        }
    }
}
