//! The documents and the state of one call, in the terms of the policy in force.

use std::borrow::Cow;

use super::incarnation::{Incarnation, check_uid};
use super::overrides::Overridden;
use super::{overrides, reshape};
use crate::document::Text;
use crate::engine::model::{Environment, Proposal, State};
use crate::policy::Policy;

pub struct Inputs<'a> {
    pub policy: &'a Policy,
    pub environment: Environment<'a>,
    pub proposal: &'a Proposal,
    /// What is stored, under this policy's names.
    pub stored: Cow<'a, State>,
    pub incarnation: Incarnation,
    pub overridden: Overridden<'a>,
}

impl<'a> Inputs<'a> {
    pub fn new(stored: &'a State, policy: &'a Policy, proposal: &'a Proposal, environment: Environment<'a>) -> Self {
        let stored = reshape::for_policy(stored, policy, environment);
        let uid = if proposal.live.is_some() { &proposal.uid } else { &Text::default() };
        let incarnation = check_uid(&stored, uid, &proposal.manager);
        let overridden = overrides::apply(policy, environment, proposal);
        Self { policy, environment, proposal, stored, incarnation, overridden }
    }

    /// The state to go on from.
    pub fn state(&self) -> &State {
        match &self.incarnation {
            Incarnation::New(fresh, _) => fresh,
            Incarnation::Same | Incarnation::Replaced => &self.stored,
        }
    }
}
