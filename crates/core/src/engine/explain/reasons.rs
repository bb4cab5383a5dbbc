//! The sentence for each reason.

use std::collections::BTreeSet;

use super::{Explainer, bound, name, rule, show, show_wish};
use crate::document::Path;
use crate::engine::decide::{Bound, Fault, Flaw, Gain, Release, Rival, Verdict, Why};
use crate::engine::model::{FOREVER, FieldValue, format_time, name_some};
use crate::engine::read::{Effect, ROOT, SiteId, writer};
use crate::policy::Mode;

impl Explainer<'_> {
    /// What happens to the field, then why.
    pub fn reason(&self, id: SiteId, verdict: &Verdict<'_>) -> String {
        let tree = self.tree;
        let (live, rule) = (|| self.live(id), || rule(verdict.ruling));
        let sent = || {
            verdict
                .effect
                .as_ref()
                .and_then(Effect::value)
                .map_or("nothing".to_owned(), |wish| show_wish(tree, id, wish))
        };
        let is_removal = verdict.effect == Some(Effect::Remove);
        match &verdict.why {
            Why::InSync if tree[id].shape.is_write_only() => {
                "Unchanged since it was last sent; live never shows it.".to_owned()
            }
            Why::Unverifiable => {
                "Unchanged, so it is not sent; live never shows whether the target has the same.".to_owned()
            }
            Why::InSync if tree[id].is_removed => "Already missing from live.".to_owned(),
            Why::InSync => format!("Live already shows {}.", self.desired(id)),
            Why::EchoedMask => {
                "Not sent: the value equals the mask that live shows. Pass the real secret to change it.".to_owned()
            }
            Why::Created if verdict.is_revert => {
                format!("Put back: it has been deleted{}, and {} enforces it.", self.by_writer(id), rule())
            }
            Why::Created if tree.is_in_existing_unit(id) => "Added: live does not have it yet.".to_owned(),
            Why::Created if tree[id].wish == Some(FieldValue::Exists) => {
                format!("Created with {}.", name(tree, tree[id].unit))
            }
            Why::Created => format!("Set to {}, as {} is being created.", sent(), name(tree, tree[id].unit)),
            Why::Changed if is_removal => format!("Removed, as the edit asks; live has {}.", live()),
            Why::Changed if matches!(verdict.ruling.mode, Mode::AtLeast | Mode::AtMost) => {
                format!(
                    "Set to {}: live has {}, and {} makes the declared value a {}.",
                    sent(),
                    live(),
                    rule(),
                    self.limit(verdict)
                )
            }
            Why::Changed if verdict.is_revert => {
                format!("Set to {} again: live has no value, which {} fills in.", sent(), rule())
            }
            Why::Changed => format!("Set to {}, as {} asks; live has {}.", sent(), self.proposal.manager, live()),
            Why::DriftReverted => format!(
                "Set back to {}: live has {}{}, and {} enforces the declared value. To keep such changes, give the field an `owner` or `mode: onChange`.",
                sent(),
                live(),
                self.by_writer(id),
                rule()
            ),
            Why::Taken => self.taken(id, verdict, &sent()),
            Why::Clamped(limit) => {
                let result =
                    if verdict.effect.is_some() { format!("Set to {}", sent()) } else { format!("Left at {}", live()) };
                let later = if verdict.ruling.mode == Mode::OnChange {
                    "To go further, move that bound and declare a new value"
                } else {
                    "It applies in full once that bound allows it"
                };
                format!("{result}: the wanted value is beyond {}. {later}.", bound(tree, id, limit))
            }
            Why::AdjustedToBound(limit) => {
                format!(
                    "Moved from {} to {}, as this patch moves {} past it. Its owner stays the same.",
                    live(),
                    sent(),
                    bound(tree, id, limit)
                )
            }
            Why::AdjustedToFollow => {
                format!("Set to {}, as it must follow `{}`; live has {}.", sent(), self.followed(id), live())
            }
            Why::AdjustedForMember(member) => {
                format!("Removed, as this patch writes {} and only one of the two may be set.", name(tree, *member))
            }
            Why::Dropped => format!(
                "Removed: {} no longer declares it, and nobody else does. To leave such fields behind, give them `onDrop: keep`.",
                self.proposal.manager
            ),
            Why::Restored if is_removal => format!(
                "Removed: it is no longer declared, and {} restores what was there before, which was nothing.",
                rule()
            ),
            Why::Restored => format!(
                "Set back to {}: it is no longer declared, and {} restores the value from before it was first written.",
                sent(),
                rule()
            ),
            Why::MustBeAbsent if is_removal => {
                format!("Removed: {} says that it must be absent, whoever sets it.", rule())
            }
            Why::Released(release) => self.released(id, verdict, release),
            Why::Forgotten => "No longer declared.".to_owned(),
            Why::OwnedByOther(_) if verdict.effect.is_some() => {
                format!("Created with {}, not {}. {}", sent(), self.desired(id), self.cause(id, verdict))
            }
            Why::OutOfRange(limit) => self.out_of_range(id, limit),
            Why::LiveOutOfRange(limit) => format!(
                "This request would move {} past the live value {}. Keep that bound at {} or {}, or set this field within it in the same request.",
                bound(tree, id, limit),
                live(),
                live(),
                if limit.is_max { "more" } else { "less" }
            ),
            Why::Invalid(flaw) => self.invalid(id, flaw),
            _ if tree[id].live.is_none() || id == ROOT => {
                format!("Not {}. {}", self.wanted_change(id), self.cause(id, verdict))
            }
            _ if tree[id].wish.is_none() => format!("Not removed. {}", self.cause(id, verdict)),
            _ => format!("Not {}; live keeps {}. {}", self.wanted_change(id), live(), self.cause(id, verdict)),
        }
    }

    /// Why nothing is sent for the field at `id`, and the way out.
    pub fn cause(&self, id: SiteId, verdict: &Verdict<'_>) -> String {
        let (tree, rule) = (self.tree, rule(verdict.ruling));
        let owner = verdict.ruling.rule.and_then(|rule| rule.owner.as_ref());
        let belongs = owner.map_or(format!("Under {rule}"), |owner| format!("It belongs to {owner} under {rule}, so"));
        let way_out = owner.map_or("change it at the target, or change the rule".to_owned(), |owner| {
            format!("go through {owner}, or change the rule")
        });
        match &verdict.why {
            Why::MustBeAbsent => format!("Under {rule} it must be absent. Stop declaring it, or change the rule."),
            Why::InitialOnly => format!("{belongs} it is sent only on creation. To change it now, {way_out}."),
            Why::DriftKept if tree[id].live.is_none() => {
                format!("Someone else deleted it. {belongs} it is sent only when what is declared changes; change something in it to bring it back.")
            }
            Why::DriftKept => format!("{belongs} it is sent only when the declared value changes; declare a new value to send one."),
            Why::Adopted => format!("{belongs} a first proposal adopts what is there; declare a new value to send one."),
            Why::Satisfied => format!("Under {rule} the declared value is only a {}, and live meets it.", self.limit(verdict)),
            Why::NeverSent if tree[id].is_version => "It is the target's version field, which nobody writes.".to_owned(),
            Why::NeverSent => format!("{belongs} it is never sent. To change it, {way_out}."),
            Why::Follows => format!("It follows `{}`, so its declared value is never sent. Change what it follows.", self.followed(id)),
            Why::Rewritten { was_ignored: true } => "The target took this value before and ignored it. It is sent again once desired or live changes.".to_owned(),
            Why::Rewritten { .. } => "That is what the target made of this value when it was sent. It is sent again once desired or live changes.".to_owned(),
            Why::InFlight(site) => self.in_flight(id, *site),
            Why::ListInFlight(site) => format!("Its list is sent whole, which would undo another write. {}", self.in_flight(id, *site)),
            Why::Queued => "The target has this value queued. Ask again later; nothing else is needed.".to_owned(),
            Why::Unseen(until) => format!("An unconfirmed write of it may not show yet. Confirm that write, or ask again after {}.", format_time(*until)),
Why::AwaitsNeighbour => "It is known by its place, and the item before it is not in live. Declare that one so that it is sent, or take it out.".to_owned(),
            Why::Held(hold) => self.held(*hold),
            Why::OwnedByOther(rivals) => self.owned(id, rivals),
            Why::NeedsReplacement if tree[id].queued_value().is_some() => format!("The target has another value queued, and under {rule} it is never written again. Cancel that change at the target."),
Why::NeedsReplacement if tree[id].shape.is_write_only() => format!("Under {rule} it cannot change once created. Recreate the resource, or declare the value from before."),
Why::NeedsReplacement => format!("Under {rule} it cannot change once created. Recreate the resource, or declare the live value."),
            Why::BackingOff(until) => format!(
                "It keeps being changed{}, so the policy's `fight` setting leaves it alone until {}. Stop the other writer, or give it the field with an `owner` rule.",
                self.by_writer(id), format_time(*until)
            ),
            Why::PolicyError(fault) => self.fault(id, fault, &rule),
            _ => self.reason(id, verdict),
        }
    }

    pub fn by_writer(&self, id: SiteId) -> String {
        let writer = writer(self.tree, id);
        if writer.is_empty() || writer == self.proposal.manager { String::new() } else { format!(" (by {writer})") }
    }

    fn limit(&self, verdict: &Verdict<'_>) -> &'static str {
        if verdict.ruling.mode == Mode::AtLeast { "floor" } else { "ceiling" }
    }

    fn followed(&self, id: SiteId) -> &str {
        self.tree[id].shape.follows().map_or("", |follows| follows.source())
    }

    fn taken(&self, id: SiteId, verdict: &Verdict<'_>, sent: &str) -> String {
        let how = if self.proposal.force {
            "by force".to_owned()
        } else {
            format!("by the precedence of {}", rule(verdict.ruling))
        };
        let change =
            if verdict.effect == Some(Effect::Remove) { "Removed".to_owned() } else { format!("Set to {sent}") };
        match &verdict.claim {
            Gain::Seize(rivals) => format!(
                "{change} {how}; live has {}. The claim passes from {} to {}.",
                self.live(id),
                holders(rivals),
                self.proposal.manager
            ),
            _ => format!(
                "{change} {how}; live has {}. Its holder keeps the claim and will set it back; take a hold to keep it away.",
                self.live(id)
            ),
        }
    }

    fn released(&self, id: SiteId, verdict: &Verdict<'_>, release: &Release) -> String {
        let why = match release {
            Release::DeclaredBy(other) => format!("{other} still declares it"),
            Release::NeverApplied => format!("{} never set it", self.proposal.manager),
            Release::ChangedSince if self.tree[id].live.is_none() => {
                return "No longer declared, and already missing from live.".to_owned();
            }
            Release::ChangedSince => {
                format!("live no longer shows what {} left there{}", self.proposal.manager, self.by_writer(id))
            }
            Release::Kept => format!("{} keeps dropped fields", rule(verdict.ruling)),
            Release::NothingToRestore => "there is no other value from before to restore".to_owned(),
            Release::ItemsFollow => {
                return "Not removed: the items after it would move into its place. Remove those first, or with it."
                    .to_owned();
            }
        };
        format!("No longer declared, but it stays, as {why}. To delete it anyway, name it in an edit's `remove`.")
    }

    fn in_flight(&self, id: SiteId, site: SiteId) -> String {
        let Some(write) = &self.tree[site].in_flight else { return String::new() };
        let what = match &write.value {
            None => "removal".to_owned(),
            Some(FieldValue::Exists) => "creation".to_owned(),
            Some(wish) => format!("write of {}", show_wish(self.tree, site, wish)),
        };
        let place = if site == id { String::new() } else { format!(" at {}", name(self.tree, site)) };
        let (manager, until) = (&write.manager, format_time(write.until));
        if write.is_stale_read {
            format!("This read may predate the {what}{place} by {manager}. Read again; reads may lag until {until}.")
        } else {
            format!("The {what}{place} by {manager} is still in flight. Ask again later; it is awaited until {until}.")
        }
    }

    fn held(&self, hold: usize) -> String {
        let hold = self.tree.holds[hold];
        let until = if hold.until == FOREVER { String::new() } else { format!(" until {}", format_time(hold.until)) };
        match &hold.holder {
            Some(holder) => format!("{holder} holds it{until}: {}. Wait, or ask them to lift the hold.", hold.because),
            None => format!("Writes are paused{until}: {}. Wait, or ask an operator to resume.", hold.because),
        }
    }

    fn owned(&self, id: SiteId, rivals: &[Rival]) -> String {
        let Some(first) = rivals.first() else { return String::new() };
        let place = if first.site == id { "it".to_owned() } else { name(self.tree, first.site) };
        let declared = self.tree[first.site].entry(&first.manager).and_then(|entry| entry.declared.as_ref());
        let value = declared
            .filter(|wish| **wish != FieldValue::Exists)
            .map(|wish| format!(" with {}", show_wish(self.tree, first.site, wish)))
            .unwrap_or_default();
        let verb = if rivals.iter().all(|rival| rival.manager == first.manager) { "claims" } else { "claim" };
        let ways_out = if self.proposal.force {
            "have them drop it, or release them if they are gone; force takes nothing here"
        } else {
            "have them drop it, release them if they are gone, or use force"
        };
        format!("{} {verb} {place}{value}. Agree on one value, {ways_out}.", holders(rivals))
    }

    fn fault(&self, id: SiteId, fault: &Fault, rule: &str) -> String {
        match fault {
            Fault::Expression(error) => format!("The policy cannot decide it: {error}. Correct the policy or the document."),
            Fault::Unsettled => "The policy's expressions on `next` never settle for it: each answer changes what they read. Make one read `live` or `desired`.".to_owned(),
            Fault::Unordered(a, b) => format!(
                "The policy cannot order {} and {}. Correct the value, or give the field a `compare` that knows both.",
                show(self.tree, id, a), show(self.tree, id, b)
            ),
            Fault::MaskInCreation => "The declared value is only the mask that live showed. Pass the real secret.".to_owned(),
Fault::NeverAdjusted => format!("Under {rule} it is never sent. Change it at the target first, or change the rule."),
            Fault::SecretInList(secret) => format!(
                "A merge patch sends the list whole, and would lose the write-only value at {}. Ask for a JSON Patch, or declare that value too.",
                name(self.tree, *secret)
            ),
        }
    }

    fn out_of_range(&self, id: SiteId, limit: &Bound) -> String {
        let (wanted, edge) = (self.desired(id), show(self.tree, id, &limit.value));
        let (side, within, widen) = if limit.is_max { ("above", "less", "raise") } else { ("below", "more", "lower") };
        let is_asked = |field: &Path| self.proposal.desired.at(field).is_some_and(|asked| *asked != limit.value);
        let other_way = match &limit.field {
            Some(field) if is_asked(field) => format!("; this request cannot move {field}, for the reason given there"),
            Some(field) => format!(", or {widen} {field} to {wanted} in the same request"),
            None => String::new(),
        };
        format!("Refused: {wanted} is {side} {}. Ask for {edge} or {within}{other_way}.", bound(self.tree, id, limit))
    }

    fn invalid(&self, id: SiteId, flaw: &Flaw) -> String {
        match flaw {
            Flaw::EditOfMissing => {
                "Refused: an edit cannot create a resource. Propose the whole document instead.".to_owned()
            }
            Flaw::RemovedAndDesired => "Refused: the edit both sets and removes it. Keep one of the two.".to_owned(),
            Flaw::BoundsCrossed(min, max) => {
                format!(
                    "Refused: {} would be above {}. Move both in the same request.",
                    bound(self.tree, id, min),
                    bound(self.tree, id, max)
                )
            }
            Flaw::TwoMembers(first, second) => {
                format!("Refused: it may have only one of `{first}` and `{second}`. Declare one.")
            }
        }
    }
}

fn holders(rivals: &[Rival]) -> String {
    let names: BTreeSet<_> = rivals.iter().map(|rival| rival.manager.as_str()).collect();
    name_some(names.into_iter())
}
