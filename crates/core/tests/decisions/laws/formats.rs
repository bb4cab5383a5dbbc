//! Law 6: every format does the same to the real target.

use fieldwarden_core::document::Value;
use fieldwarden_core::engine::{Decision, Outcome, Proposal, Reason};
use fieldwarden_core::policy::PatchFormat;
use rand::rngs::StdRng;

use super::ensure;
use super::oracle::{Impact, is_told};
use super::target::differing_members;
use super::world::{Checked, Step, World};

pub fn every_format_gives_the_same_document(world: &World, step: &Step, _: &mut StdRng) -> Checked {
    let decide = |format, include_document| {
        world.decide(&Proposal { format: Some(format), include_document, ..step.proposal.clone() }).decision
    };
    let (merge, json) = (decide(PatchFormat::Merge, false), decide(PatchFormat::JsonPatch, false));
    let whole = decide(PatchFormat::Merge, true);
    if merge.fields.iter().any(|field| field.reason == Reason::PolicyError && field.desired == Some(Value::Null)) {
        // A merge patch cannot say it.
        return Ok(());
    }
    let (target, finished) = (&world.target, world.target.finished());
    // `None` if the target refuses the patch, which only a read that is behind may cause.
    let result = |decision: &Decision| match &decision.patch {
        Some(_) => Impact::of(world, step, decision).map(|impact| impact.after),
        None => finished.as_ref().map(|document| target.unqueued(document)),
    };
    let is_behind = step.read.live != finished;
    ensure(is_behind || json.patch.is_none() || result(&json).is_some(), || {
        "the JSON Patch does not apply".to_owned()
    })?;

    // A format that would have to carry a secret in flight waits for it.
    let pending = |decision: &Decision| decision.fields.iter().filter(|field| field.reason == Reason::Pending).count();
    let waits_for_secret = |decision: &Decision| world.policy().has_secrets && pending(decision) > pending(&merge);
    let document = whole.document.as_ref().filter(|_| whole.outcome != Outcome::Create || finished.is_none());
    let others = [
        ("the JSON Patch", result(&json).filter(|_| !waits_for_secret(&json))),
        // It writes every field, which cancels what is queued.
        ("the full document", document.map(|document| target.without_queues(document, |_| true))),
    ];
    // Live's mask stays under a patch, and is never in a document.
    let comparable = |document: &Value| world.policy().root().without_write_only(document);
    let meaning = |document: &Value, member: &str| {
        document.get(member).or(world.policy().root().key(member).missing_means()).cloned()
    };
    for (name, other) in others {
        let Some((by_merge, other)) = result(&merge).zip(other) else { continue };
        let differing = differing_members(comparable(&by_merge).as_ref(), comparable(&other).as_ref());

        // A removal in flight takes along what it empties, unless the one who sent it declares that.
        let is_emptied = |member: &str| {
            is_behind
                && [&by_merge, &other].iter().all(|document| document.get(member).is_none_or(Value::is_empty_container))
        };
        let differs = |member: &&str| {
            is_told(step, member) && meaning(&by_merge, member) != meaning(&other, member) && !is_emptied(member)
        };
        let member = differing.iter().map(|member| member.as_str()).find(differs);
        ensure(member.is_none(), || format!("at {member:?} the merge patch gives {by_merge}, and {name} {other}"))?;
    }
    Ok(())
}
