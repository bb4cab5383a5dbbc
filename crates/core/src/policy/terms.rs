//! Tells the rules that cover one field from those of another revision.

use sha2::{Digest, Sha256};

use super::Shape;

/// Stored, so its recipe must not change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Terms(pub u32);

impl Terms {
    /// For a state from a release that stored none.
    pub const UNRECORDED: Self = Self(0);
}

impl Shape<'_> {
    /// All that decides `manager`'s mode here, and whether the field follows another.
    pub fn terms(&self, manager: &str) -> Terms {
        let rules = self
            .rules()
            .flat_map(|(_, rule)| [rule.mode_for(manager).name(), rule.when.as_ref().map_or("", |when| when.source())]);
        let parts = rules.chain(self.follows().map(|follows| follows.source()));
        let digest = parts.fold(Sha256::new(), |digest, part| digest.chain_update(part).chain_update([0])).finalize();
        Terms(u32::from_be_bytes(std::array::from_fn(|at| digest[at])).max(1))
    }

    /// Whether a new revision lies between `earlier` and now, and not just a condition that has flipped.
    pub fn is_revised_since(&self, earlier: Terms, manager: &str) -> bool {
        let may_flip = || self.follows().is_some() || self.rules().any(|(_, rule)| rule.when.is_some());
        if earlier == Terms::UNRECORDED { !may_flip() } else { earlier != self.terms(manager) }
    }
}
