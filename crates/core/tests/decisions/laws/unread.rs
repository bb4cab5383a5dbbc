//! What lets the broker repeat an answer although live has changed.

use fieldwarden_core::document::Value;
use fieldwarden_core::engine::{Proposal, UnreadMembers};
use rand::rngs::StdRng;

use super::ensure;
use super::generate::{pick, vary};
use super::world::{Checked, Step, World};

/// `live` with something else in place of all that is unread.
fn scrambled(live: &Value, unread: &UnreadMembers, random: &mut StdRng) -> Value {
    let Some(object) = live.as_object() else { return live.clone() };
    let changes = unread.0.iter().filter_map(|(key, parts)| {
        let member = object.get(key).filter(|member| !member.is_null())?;
        let others = [Value::Int(7), "text".into(), Value::list([]), vary(random, &Value::empty_object(), 4)];
        let other =
            parts.as_ref().map_or(pick(random, &others.each_ref()).clone(), |parts| scrambled(member, parts, random));
        Some((key.clone(), Some(other)))
    });
    Value::Object(object.with_changes(changes.collect()))
}

pub fn a_read_with_the_same_digest_gets_the_same_decision(world: &World, step: &Step, random: &mut StdRng) -> Checked {
    // Few steps of a history are at rest, and most are when they are repeated.
    let mut world = world.clone();
    let proposal = Proposal { include_document: false, ..step.proposal.clone() };
    if let Some(commit) = world.decide(&proposal).commit {
        world.broker.state = commit.state;
    }
    let (decided, Some(live)) = (world.decide(&proposal), &proposal.live) else { return Ok(()) };
    let (unread, digest) = (&decided.unread, decided.unread.digest(live));
    let alike = scrambled(live, &unread.members, random);
    ensure((unread.digest(&alike) == digest) != unread.is_outdated(&alike), || {
        format!("{unread:?} tells {live} from {alike}")
    })?;
    for other in [vary(random, &alike, 1), alike].into_iter().filter(|other| unread.digest(other) == digest) {
        let again = world.decide(&Proposal { live: Some(other.clone()), ..proposal.clone() });
        ensure((&again.decision, &again.commit) == (&decided.decision, &decided.commit), || {
            format!("{other} is decided otherwise than {live}, although {unread:?}")
        })?;
    }
    Ok(())
}
