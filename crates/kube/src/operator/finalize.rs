//! Keeps an owner until its children are dealt with.

use fieldwarden_client::proto::DeclaredResource;
use fieldwarden_core::document::Value;

use super::children::Wanted;
use super::located::Located;
use super::progress::Standing;
use super::sync::{NEEDED_BY_PODS, leftovers};
use super::{Child, Error, Reconciler};
use crate::calls::{self, Calls};
use crate::custody::NAMESPACE;
use crate::object::{Identity, metadata_list, text_at};

pub enum Owner {
    Lives(Vec<Wanted>),
    /// Or cannot be told to live. With what keeps it, if anything does.
    Goes(Vec<Child>),
}

impl Reconciler {
    /// What the broker has in `set` goes along with `given`.
    pub(super) async fn finalize_with(
        &self,
        owner: &Located,
        finalizer: &str,
        set: &'static str,
        given: Vec<Wanted>,
    ) -> Owner {
        let finalize = async {
            if let Some(current) = self.current(owner).await? {
                if !is_being_deleted(&current) {
                    return self.set_finalizer(owner, &current, finalizer, true).await.map(|()| Owner::Lives(given));
                }
                let results = self.leave(owner, &current, set, given).await?;
                if results.iter().any(|result| result.standing() != Standing::InSync) {
                    return Ok(Owner::Goes(results));
                }
                self.set_finalizer(owner, &current, finalizer, false).await?;
            }
            self.shared.owners.remove(&owner.identity);
            self.shared.blocked.forget(&self.manager(owner));
            Ok(Owner::Goes(Vec::new()))
        };
        finalize.await.unwrap_or_else(|error| Owner::Goes(vec![Child::failed(String::new(), error)]))
    }

    async fn leave(
        &self,
        owner: &Located,
        current: &Value,
        set: &'static str,
        mut all: Vec<Wanted>,
    ) -> Result<Vec<Child>, Error> {
        let (declared, given_count) = (self.declared(owner).await?, all.len());
        for gone in leftovers(set, &declared, &all) {
            all.push(self.leftover(set, gone).await);
        }
        // With `--cascade=orphan`, the garbage collector takes the references away and then its own finalizer.
        let orphans_all = metadata_list(current, "finalizers").contains(&"orphan".into());
        let (mut going, mut has_orphan) = (Vec::new(), false);
        for (place, mut next) in all.into_iter().enumerate() {
            let is_orphan = self.has_lost_reference(owner, &next).await.unwrap_or_else(|error| {
                next.located = Err(error);
                false
            });
            // One that was never applied never had the reference.
            has_orphan |= is_orphan && is_among(&next.identity, &declared);
            going.push((next, orphans_all || is_orphan || (has_orphan && place >= given_count)));
        }
        going.sort_by_key(|(next, _)| turn_to_go(&next.identity));
        let (mut results, mut last_turn) = (Vec::new(), u8::MAX);
        for (next, stays) in going {
            let (is_declared, turn) = (is_among(&next.identity, &declared), turn_to_go(&next.identity));
            let result = if stays {
                self.release(owner, next).await
            } else if turn <= last_turn {
                self.remove(owner, next).await
            } else {
                Child::put_off(next.identity.to_string())
            };
            // What could never be applied has nothing to clean up, and must not keep its owner.
            if !is_declared && [Standing::Invalid, Standing::NoPolicy, Standing::Forbidden].contains(&result.standing())
            {
                continue;
            }
            if result.standing() != Standing::InSync {
                last_turn = last_turn.min(turn);
            }
            results.push(result);
        }
        Ok(results)
    }

    async fn has_lost_reference(&self, owner: &Located, next: &Wanted) -> Result<bool, Error> {
        let Some(located) = next.located.as_ref().ok().filter(|located| owner.owns(&located.object)) else {
            return Ok(false);
        };
        Ok(self.read(located).await?.is_some_and(|live| !owner.owns(&live)))
    }

    /// The owner as it is now, unless it has gone or been replaced.
    async fn current(&self, owner: &Located) -> Result<Option<Value>, Error> {
        let uid = text_at(&owner.object, "metadata.uid");
        if uid.is_empty() {
            return Err(Error::Object("the owner has no uid; pass the object that the cluster gave".to_owned()));
        }
        Ok(self.read(owner).await?.filter(|current| text_at(current, "metadata.uid") == uid))
    }

    pub(super) async fn is_alive(&self, owner: &Located) -> Result<bool, Error> {
        Ok(self.current(owner).await?.is_some_and(|now| !is_being_deleted(&now)))
    }

    async fn set_finalizer(
        &self,
        owner: &Located,
        current: &Value,
        finalizer: &str,
        is_wanted: bool,
    ) -> Result<(), Error> {
        let (own, all) = (Value::from(finalizer), metadata_list(current, "finalizers"));
        if self.is_dry_run || all.contains(&own) == is_wanted {
            return Ok(());
        }
        let next = all.iter().filter(|other| **other != own).cloned().chain(is_wanted.then(|| own.clone()));
        let version = text_at(current, "metadata.resourceVersion");
        let patch = Value::object([(
            "metadata",
            Value::object([("finalizers", Value::list(next)), ("resourceVersion", version.into())]),
        )]);
        match Calls(&self.cluster)
            .patch(&owner.place(), &calls::params(&self.controller), &patch.to_string(), "application/merge-patch+json")
            .await
        {
            Err(kube::Error::Api(status)) if status.code == 404 && !is_wanted => Ok(()),
            patched => Ok(patched.map(drop)?),
        }
    }
}

/// Puts a child after those that may need it. It stays for as long as one of them does, as under a hold.
fn turn_to_go(child: &Identity) -> u8 {
    match child.kind.as_str() {
        NAMESPACE => 2,
        kind if NEEDED_BY_PODS.contains(&kind) => 1,
        _ => 0,
    }
}

fn is_being_deleted(object: &Value) -> bool {
    !text_at(object, "metadata.deletionTimestamp").is_empty()
}

/// A child that is invalid may not have got its namespace.
fn is_among(child: &Identity, declared: &[DeclaredResource]) -> bool {
    let mut known = declared.iter().filter_map(|found| found.resource.clone()).map(Identity::from);
    known.any(|known| known.kind == child.kind && known.name == child.name)
}
