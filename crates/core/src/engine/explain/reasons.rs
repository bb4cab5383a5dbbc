//! The sentence for each reason.

use super::words;
use super::words::{Explainer, bound, name, show_wish};
use crate::engine::decide::{Ruling, Verdict, Via, Why};
use crate::engine::model::{FieldValue, format_time};
use crate::engine::tree::{Effect, ROOT, SiteId};
use crate::policy::Limit;

enum Sentence {
    /// What happens to the field, and why.
    Whole(String),
    /// Why nothing is sent, and the way out. What is not sent is said before it.
    Obstacle(String),
}

impl Explainer<'_> {
    pub fn sentence(&self, id: SiteId, verdict: &Verdict<'_>, annotation: &str) -> String {
        let mut text = match verdict.via {
            None => self.reason(id, verdict),
            Some((via, other)) => {
                let (wanted, other_name) = (self.wanted_change(id), name(self.tree, other));
                let link = match via {
                    Via::Displaces => format!("Not {wanted}, as that would also replace {other_name}"),
                    Via::Adjusts => format!("Not {wanted}, as {other_name} would have to be adjusted with it"),
                    Via::Within => format!("Not {wanted}, as {other_name} is not created"),
                    Via::CreatedWith => {
                        format!("Not {wanted}, as a creation is whole or not at all and {other_name} cannot be sent")
                    }
                    Via::Neighbour => format!("Not {wanted}, as items known by their place wait for {other_name}"),
                };
                let (Sentence::Whole(cause) | Sentence::Obstacle(cause)) = self.why(other, verdict);
                format!("{link}. {cause}")
            }
        };
        if self.is_rejected && verdict.effect.is_some() && !verdict.reason().rejects() {
            text = format!("Not sent, as the request is rejected. Otherwise: {text}");
        }
        if !annotation.is_empty() {
            text.push_str(&format!(" The value comes from the annotation {annotation}."));
        }
        text
    }

    /// What happens to the field, then why.
    fn reason(&self, id: SiteId, verdict: &Verdict<'_>) -> String {
        let site = &self.tree[id];
        match self.why(id, verdict) {
            Sentence::Whole(text) => text,
            Sentence::Obstacle(cause) if id == ROOT && (self.tree.exists() || self.proposal.is_leaving()) => cause,
            Sentence::Obstacle(cause) if verdict.effect.is_some() => {
                format!("Created with {}, not {}. {cause}", self.sent(id, verdict), self.desired(id))
            }
            Sentence::Obstacle(cause) if site.live.is_none() || id == ROOT => {
                format!("Not {}. {cause}", self.wanted_change(id))
            }
            Sentence::Obstacle(cause) if site.wish.is_none() || self.tree.is_unreadable(id) => {
                format!("Not {}. {cause}", self.wanted_change(id))
            }
            Sentence::Obstacle(cause) => {
                format!("Not {}; live keeps {}. {cause}", self.wanted_change(id), self.live(id))
            }
        }
    }

    fn sent(&self, id: SiteId, verdict: &Verdict<'_>) -> String {
        let value = verdict.effect.as_ref().and_then(Effect::value);
        value.map_or("nothing".to_owned(), |value| show_wish(self.tree, id, value))
    }

    /// One arm for each `Why`, so that a new one cannot be left without a sentence.
    fn why(&self, id: SiteId, verdict: &Verdict<'_>) -> Sentence {
        let (tree, is_removal) = (self.tree, verdict.effect == Some(Effect::Remove));
        let (live, sent, rule) = (|| self.live(id), || self.sent(id, verdict), words::rule(verdict.ruling));
        let owner = verdict.ruling.rule.and_then(|rule| rule.owner.as_ref());
        let belongs =
            || owner.map_or(format!("Under {rule}"), |owner| format!("It belongs to {owner} under {rule}, so"));
        let way_out = || owner.map_or("change it at the target".to_owned(), |owner| format!("go through {owner}"));
        Sentence::Whole(match &verdict.why {
            Why::InSync if !tree[id].is_visible => "Unchanged since it was last sent; live never shows it.".to_owned(),
            Why::Unverifiable => {
                "Unchanged, so it is not sent; live never shows whether the target has the same.".to_owned()
            }
            Why::InSync if tree[id].is_removed => "Already missing from live.".to_owned(),
            Why::InSync => format!("Live already shows {}.", self.desired(id)),
            Why::EchoedMask => {
                "Not sent: the value equals the mask that live shows. Pass the real secret to change it.".to_owned()
            }
            Why::Created if verdict.is_revert => {
                format!("Put back: it has been deleted{}, and {} enforces it.", self.by_writer(id), rule)
            }
            Why::Created if tree.is_in_existing_unit(id) => "Added: live does not have it yet.".to_owned(),
            Why::Created if tree[id].wish == Some(FieldValue::Exists) => {
                format!("Created with {}.", name(tree, tree[id].unit))
            }
            Why::Created => format!("Set to {}, as {} is being created.", sent(), name(tree, tree[id].unit)),
            Why::Changed if is_removal => format!("Removed, as the edit asks; live has {}.", live()),
            Why::Changed if verdict.ruling.mode.limit().is_some() => {
                format!(
                    "Set to {}: live has {}, and {} makes the declared value a {}.",
                    sent(),
                    live(),
                    rule,
                    limit(verdict.ruling)
                )
            }
            Why::Changed if verdict.is_revert => {
                format!("Set to {} again: live has no value, which {} fills in.", sent(), rule)
            }
            Why::Changed => format!("Set to {}, as {} asks; live has {}.", sent(), self.proposal.manager, live()),
            Why::DriftReverted => format!(
                "Set back to {}: live has {}{}, and {} enforces the declared value. To keep such \
                     changes, give the field an `owner` or `mode: onChange`.",
                sent(),
                live(),
                self.by_writer(id),
                rule
            ),
            Why::Taken => self.taken(id, verdict, &sent()),
            Why::Clamped(limit) => {
                let result =
                    if verdict.effect.is_some() { format!("Set to {}", sent()) } else { format!("Left at {}", live()) };
                let later = if verdict.ruling.mode.sends_only_changes() {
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
                format!("Set to {}, as it must follow {}; live has {}.", sent(), self.followed(id), live())
            }
            Why::AdjustedForMember(member) => {
                format!("Removed, as this patch writes {} and only one of the two may be set.", name(tree, *member))
            }
            Why::Dropped => format!(
                "Removed: {} no longer declares it, and nobody else does. To leave such fields behind, \
                     give them `onDrop: keep`.",
                self.proposal.manager
            ),
            Why::Deleted => format!(
                "Deleted: {} asks for that, and no other manager declares anything of it.",
                self.proposal.manager
            ),
            Why::Restored if is_removal => format!(
                "Removed: it is no longer declared, and {} restores what was there before, which was \
                     nothing.",
                rule
            ),
            Why::Restored => format!(
                "Set back to {}: it is no longer declared, and {} restores the value from before it \
                     was first written.",
                sent(),
                rule
            ),
            Why::MustBeAbsent if is_removal && verdict.ruling.prunes() => format!(
                "Removed: no manager declares it, and {rule} prunes what is not declared. To keep it, declare it or take a hold."
            ),
            Why::MustBeAbsent if is_removal => {
                format!("Removed: {} says that it must be absent, whoever sets it.", rule)
            }
            Why::Defaulted => format!(
                "Left at {}: under {rule} it must be absent, and that is what the target put in its place.",
                live()
            ),
            Why::RemovalIgnored if is_removal => format!(
                "Removed again, along with this patch: under {rule} it must be absent, but the target \
                     has kept it."
            ),
            Why::RemovalIgnored => format!(
                "Not removed: under {rule} it must be absent, but the target has kept it. The next \
                     patch tries again."
            ),
            Why::DropIgnored => "No longer declared, but the target kept it when it was removed. Remove it at the \
                     target, or release it."
                .to_owned(),
            Why::CannotCarry(site) => return Sentence::Obstacle(self.cannot_carry(id, *site)),
            Why::Blurred(until) => {
                return Sentence::Obstacle(format!(
                    "A whole list or document could undo a write that was in flight when the policy \
                     changed. Ask again after {}.",
                    format_time(*until)
                ));
            }
            Why::Overtaken { was_accepted: false } => {
                return Sentence::Obstacle(format!(
                    "Its patch was never confirmed, and live has moved on since. {} drift stays; if the patch was lost, set the value at the target.",
                    belongs()
                ));
            }
            Why::InOtherSet => {
                "Nothing is removed, as another set of these manifests still has the resource.".to_owned()
            }
            Why::Overtaken { .. } => {
                return Sentence::Obstacle(format!(
                    "The target accepted this value, and live has moved on since. {} drift stays; declare \
                     a new value to send one.",
                    belongs()
                ));
            }
            Why::Released(release) => self.released(id, verdict, release),
            Why::Forgotten if id == ROOT => {
                format!("The resource is missing, so {} has nothing to remove.", self.proposal.manager)
            }
            Why::AwaitsGroup(group) => {
                return Sentence::Obstacle(format!(
                    "The target takes one sort of change in a call, and this one is for {}. Ask again once it is done.",
                    self.group(*group)
                ));
            }
            Why::GroupInFlight(group, until) => {
                return Sentence::Obstacle(format!(
                    "A write to {} is still in flight. Ask again later; it is awaited until {}.",
                    self.group(*group),
                    format_time(*until)
                ));
            }
            Why::Missing => {
                return Sentence::Obstacle(
                    "The resource is missing, and this request only updates. Ask again once its owner has created it."
                        .to_owned(),
                );
            }
            Why::Forgotten => "No longer declared.".to_owned(),
            Why::OutOfRange(limit) => self.out_of_range(id, limit),
            Why::LiveOutOfRange(limit) => format!(
                "This request would move {} past the live value {}. Keep that bound at {} or {}, or \
                     set this field within it in the same request.",
                bound(tree, id, limit),
                live(),
                live(),
                if limit.is_max { "more" } else { "less" }
            ),
            Why::Invalid(flaw) => self.invalid(id, flaw),
            Why::MustBeAbsent => {
                return Sentence::Obstacle(format!(
                    "Under {rule} it must be absent. Stop declaring it, or change the rule."
                ));
            }
            Why::InitialOnly => {
                return Sentence::Obstacle(format!(
                    "{} it is sent only on creation. To change it now, {}, or change the rule.",
                    belongs(),
                    way_out()
                ));
            }
            Why::DriftKept | Why::Adopted if tree.replaced_member(id).is_some() => {
                return Sentence::Obstacle(format!(
                    "Live has another member of this `oneOf` instead. {} it is sent only when what is \
                     declared changes; change something in it to switch back.",
                    belongs()
                ));
            }
            Why::DriftKept if tree[id].live.is_none() => {
                return Sentence::Obstacle(format!(
                    "Someone else deleted it. {} it is sent only when what is declared changes; change \
                     something in it to bring it back.",
                    belongs()
                ));
            }
            Why::DriftKept => {
                return Sentence::Obstacle(format!(
                    "{} it is sent only when the declared value changes; declare a new value to send one.",
                    belongs()
                ));
            }
            Why::Adopted => {
                return Sentence::Obstacle(format!(
                    "{} a first proposal adopts what is there; declare a new value to send one.",
                    belongs()
                ));
            }
            Why::Satisfied => {
                return Sentence::Obstacle(format!(
                    "Under {rule} the declared value is only a {}, and live meets it.",
                    limit(verdict.ruling)
                ));
            }
            Why::NeverSent if tree[id].is_version => {
                return Sentence::Obstacle("It is the target's version field, which nobody writes.".to_owned());
            }
            Why::NeverSent => {
                return Sentence::Obstacle(format!(
                    "{} it is never sent. To change it, {}, or change the rule.",
                    belongs(),
                    way_out()
                ));
            }
            Why::Follows => {
                return Sentence::Obstacle(format!(
                    "It follows {}, so its declared value is never sent. Change what it follows.",
                    self.followed(id)
                ));
            }
            Why::Rewritten { was_ignored: true } => {
                return Sentence::Obstacle(
                    "The target took this value before and ignored it. It is sent again once desired or \
                     live changes."
                        .to_owned(),
                );
            }
            Why::Rewritten { .. } => {
                return Sentence::Obstacle(
                    "That is what the target made of this value when it was sent. It is sent again once \
                     desired or live changes."
                        .to_owned(),
                );
            }
            Why::InFlight(site) => return Sentence::Obstacle(self.in_flight(id, *site)),
            Why::ListInFlight(site) => {
                let is_text = tree[tree[id].list.unwrap_or(id)].shape.text().is_some();
                return Sentence::Obstacle(format!(
                    "Its {} is sent whole, which would undo another write. {}",
                    if is_text { "string" } else { "list" },
                    self.in_flight(id, *site)
                ));
            }
            Why::Queued => {
                return Sentence::Obstacle(
                    "The target has this value queued. Ask again later; nothing else is needed.".to_owned(),
                );
            }
            Why::Unseen(until) => {
                return Sentence::Obstacle(format!(
                    "An unconfirmed write of it may not show yet. Confirm that write, or ask again after {}.",
                    format_time(*until)
                ));
            }
            Why::AwaitsNeighbour => {
                return Sentence::Obstacle(
                    "It is known by its place, and the item before it is not in live. Declare that one so \
                     that it is sent, or take it out."
                        .to_owned(),
                );
            }
            Why::Held(hold) => return Sentence::Obstacle(self.held(*hold)),
            Why::OwnedByOther(rivals) => return Sentence::Obstacle(self.owned(id, rivals)),
            Why::NeedsReplacement if tree[id].queued_value().is_some() => {
                return Sentence::Obstacle(format!(
                    "The target has another value queued, and under {rule} it is never written again. \
                     Cancel that change at the target."
                ));
            }
            Why::NeedsReplacement if !tree[id].is_visible => {
                return Sentence::Obstacle(format!(
                    "Under {rule} it cannot change once created. Recreate the resource, or declare the \
                     value from before."
                ));
            }
            Why::NeedsReplacement => {
                return Sentence::Obstacle(format!(
                    "Under {rule} it cannot change once created. Recreate the resource, or declare the \
                     live value."
                ));
            }
            Why::BackingOff(until) => {
                return Sentence::Obstacle(format!(
                    "It keeps being changed{}, so it is left alone until {}. \
                     Stop the other writer, or give it the field with an `owner` rule.",
                    self.by_writer(id),
                    format_time(*until)
                ));
            }
            Why::PolicyError(fault) => return Sentence::Obstacle(self.fault(id, fault, &rule)),
        })
    }
}

fn limit(ruling: Ruling<'_>) -> &'static str {
    match ruling.mode.limit() {
        Some(Limit::Floor) => "floor",
        Some(Limit::Ceiling) => "ceiling",
        None => "limit",
    }
}
