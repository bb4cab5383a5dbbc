//! Carries out the broker's answer on one object.

use fieldwarden_core::document::{Value, json};

use kube::api::PostParams;

use crate::calls::{Calls, Place, params, status};
use crate::object::{path, text_at};
use fieldwarden_client::proto::{Outcome, PatchFormat, ProposeResponse};

/// What became of a write.
pub enum Sent {
    /// With the object as the server returned it, unless it is gone.
    Done(Option<String>),
    /// A deleted object waits for its finalizers.
    Lingers,
    /// The object had changed since it was read.
    Overtaken,
}

impl Calls<'_> {
    pub async fn write(
        self,
        manager: &str,
        place: &Place<'_>,
        live: Option<&Value>,
        answer: &ProposeResponse,
    ) -> kube::Result<Sent> {
        let [uid, version] = ["metadata.uid", "metadata.resourceVersion"]
            .map(|keys| live.map(|live| text_at(live, keys)).unwrap_or_default());
        let sent = match answer.outcome() {
            Outcome::Delete => self.delete(place, uid, version).await,
            _ => self.send(&params(manager), place, version, answer).await,
        };
        let now = async |keys| {
            Ok::<_, kube::Error>(
                self.read(place)
                    .await?
                    .and_then(|text| json::parse_value(&text).ok())
                    .map(|now| text_at(&now, keys).to_owned())
                    .unwrap_or_default(),
            )
        };
        match sent {
            Ok(_) if answer.outcome() == Outcome::Delete => {
                Ok(if now("metadata.uid").await.is_ok_and(|now| now != uid) { Sent::Done(None) } else { Sent::Lingers })
            }
            Ok(returned) => Ok(Sent::Done(Some(returned))),
            // A failed test in a JSON Patch has the status of an invalid object, so only a new read tells them apart.
            Err(error)
                if status(&error).is_some_and(|status| [404, 409, 422].contains(&status.code))
                    && now("metadata.resourceVersion").await.is_ok_and(|now| now != version) =>
            {
                Ok(Sent::Overtaken)
            }
            Err(error) => Err(error),
        }
    }

    /// Sends a creation or a patch. A patch is locked to `version`, whether or not the policy has a `versionField`.
    pub async fn send(
        self,
        params: &PostParams,
        place: &Place<'_>,
        version: &str,
        answer: &ProposeResponse,
    ) -> kube::Result<String> {
        let mut patch = json::parse_value(&answer.patch_json).unwrap_or_default();
        match (answer.outcome(), answer.format()) {
            (Outcome::Create, _) => self.create(place, params, &answer.patch_json).await,
            (_, PatchFormat::JsonPatch) => {
                let lock = Value::object([
                    ("op", "test".into()),
                    ("path", "/metadata/resourceVersion".into()),
                    ("value", Value::from(version)),
                ]);
                let patch = Value::list([lock].into_iter().chain(patch.as_list().unwrap_or_default().iter().cloned()));
                self.patch(place, params, &patch.to_string(), "application/json-patch+json").await
            }
            _ => {
                // The way is only of keys, so there is always a place.
                let _ = patch.set(&path(&["metadata", "resourceVersion"]), version.into());
                self.patch(place, params, &patch.to_string(), "application/merge-patch+json").await
            }
        }
    }
}

/// Whether the write certainly did not happen.
pub fn is_refused(error: &kube::Error) -> bool {
    status(error).is_some_and(|status| (400..500).contains(&status.code))
}
