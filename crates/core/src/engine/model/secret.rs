//! Keyed digests, which are all that is kept of a sensitive value.

use std::fmt;

use hmac::{Hmac, KeyInit as _, Mac as _};
use sha2::{Digest as _, Sha256};

use super::resource::ResourceKey;
use crate::document::Value;

/// What stands in for a sensitive value wherever one would be shown.
pub const REDACTED: &str = "(sensitive)";

/// The key of all digests in one database.
#[derive(Clone)]
pub struct DigestKey {
    hmac: Hmac<Sha256>,
    fingerprint: [u8; 16],
}

/// A sensitive value. Its exact form survives a change of `compare`; its canonical form makes
/// other spellings equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Digest {
    pub exact: [u8; 16],
    pub canonical: [u8; 16],
}

impl Digest {
    pub fn matches(&self, other: &Self) -> bool {
        self.exact == other.exact || self.canonical == other.canonical
    }
}

impl DigestKey {
    pub fn new(secret: &[u8]) -> Self {
        let mut block = [0; 64];
        block[..32].copy_from_slice(&Sha256::digest(secret));
        let key = Self { hmac: Hmac::new(&block.into()), fingerprint: [0; 16] };
        Self { fingerprint: key.mac(&["fingerprint"]), ..key }
    }

    /// Tells two keys apart without revealing either.
    pub fn fingerprint(&self) -> [u8; 16] {
        self.fingerprint
    }

    pub fn id(&self) -> u32 {
        u32::from_be_bytes(std::array::from_fn(|at| self.fingerprint[at]))
    }

    /// The resource is part of the digest, so that a reader of the database cannot tell which
    /// resources share a secret.
    pub fn digest(&self, resource: &ResourceKey, exact: &Value, canonical: &Value) -> Digest {
        let of = |value: &Value| self.mac(&[&resource.scope, &resource.kind, &resource.name, &value.to_string()]);
        let digest = of(exact);
        Digest { exact: digest, canonical: if canonical == exact { digest } else { of(canonical) } }
    }

    /// Neither names nor JSON text hold a NUL, so it separates the parts unambiguously.
    fn mac(&self, parts: &[&str]) -> [u8; 16] {
        let mac = parts.iter().fold(self.hmac.clone(), |mac, part| mac.chain_update(part).chain_update([0]));
        let bytes = mac.finalize().into_bytes();
        std::array::from_fn(|at| bytes[at])
    }
}

impl fmt::Debug for DigestKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("DigestKey")
    }
}
