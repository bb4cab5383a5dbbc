//! Holds and pauses.

use super::time::Time;
use crate::document::{Path, Pattern, PatternSet, Text};

/// Keeps everyone but its holder away from some paths. A pause has no holder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hold {
    pub holder: Option<Text>,
    pub paths: Vec<Pattern>,
    pub because: Text,
    pub since: Time,
    pub until: Time,
    pub pins: Vec<Pin>,
    /// For a pause: the managers and users that it does not bind.
    pub exceptions: Vec<Text>,
}

/// An item that one of a hold's paths was found to mean, under the name that paths give it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pin {
    pub of: Pattern,
    pub at: Pattern,
    /// The path named the item by its place. From now on it means this item, wherever that moves.
    pub is_fixed: bool,
}

impl Hold {
    pub fn new(holder: Option<Text>, paths: Vec<Pattern>, because: Text, since: Time, until: Time) -> Self {
        Self { holder, paths, because, since, until, pins: Vec::new(), exceptions: Vec::new() }
    }

    /// What it covers.
    pub fn patterns(&self) -> impl Iterator<Item = &Pattern> {
        let is_replaced = |path: &Pattern| self.pins.iter().any(|pin| pin.is_fixed && pin.of == *path);
        self.paths.iter().filter(move |path| !is_replaced(path)).chain(self.pins.iter().map(|pin| &pin.at))
    }

    /// Takes out the paths that `ends` picks, by themselves or by the item that they are pinned to, and gives them.
    pub fn end(&mut self, ends: impl Fn(&Pattern) -> bool) -> Vec<Pattern> {
        let pins_of = |path: &Pattern| self.pins.iter().filter(|pin| pin.of == *path).collect::<Vec<_>>();
        let is_ended =
            |path: &mut Pattern| ends(path) || matches!(pins_of(path)[..], [only] if only.is_fixed && ends(&only.at));
        let ended: Vec<_> = self.paths.extract_if(.., is_ended).collect();
        self.pins.retain(|pin| !ended.contains(&pin.of));
        ended
    }

    /// Hands `paths` over to a new hold, and gives their pins.
    pub fn renew(&mut self, paths: &[Pattern]) -> Vec<Pin> {
        self.paths.retain(|path| !paths.contains(path));
        self.pins.extract_if(.., |pin| paths.contains(&pin.of)).collect()
    }

    /// Whether it covers `path`, or something inside it.
    pub fn touches(&self, path: &Path) -> bool {
        path.is_root() || self.patterns().any(|pattern| pattern.touches(path))
    }

    pub fn is_active(&self, now: Time) -> bool {
        now < self.until
    }
}

/// Finds the hold on each of many fields, from the stored state alone.
pub struct Holds<'h>(Vec<(&'h Hold, PatternSet)>);

impl<'h> Holds<'h> {
    pub fn new(holds: impl IntoIterator<Item = &'h Hold>) -> Self {
        Self(holds.into_iter().map(|hold| (hold, hold.patterns().collect())).collect())
    }

    /// The one that ends last, with its place among them.
    pub fn over(&self, path: &Path) -> Option<(usize, &'h Hold)> {
        let covering = self.0.iter().enumerate().filter(|(_, (_, paths))| paths.covers(path));
        covering.map(|(place, (hold, _))| (place, *hold)).max_by_key(|(_, hold)| hold.until)
    }
}
