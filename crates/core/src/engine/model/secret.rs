//! Keyed digests, which are all that is kept of a sensitive value.

use std::fmt;

use hmac::{Hmac, KeyInit as _, Mac as _};
use sha2::{Digest as _, Sha256};

use super::resource::ResourceKey;
use crate::document::{Text, Value, json};
use chacha20poly1305::ChaCha20Poly1305;
use chacha20poly1305::aead::Aead;
use std::sync::Arc;

/// What stands in for a sensitive value wherever one would be shown.
pub const REDACTED: &str = "(sensitive)";

/// The key of all digests in one database.
#[derive(Clone)]
pub struct DigestKey {
    hmac: Hmac<Sha256>,
    cipher: ChaCha20Poly1305,
    fingerprint: [u8; 16],
}

/// A sensitive value. Its exact form survives a change of `compare`; its canonical form makes
/// other spellings equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Digest {
    pub exact: [u8; 16],
    pub canonical: [u8; 16],
    /// The value is only hidden, so the start of this may be shown.
    pub is_hidden: bool,
}

/// A hidden value that a later decision may need back, encrypted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kept {
    /// The `exact` of its digest.
    pub of: [u8; 16],
    pub encrypted: Arc<[u8]>,
}

/// Whether `value` is what is shown for a sensitive or hidden one.
pub fn is_stand_in(value: &Value) -> bool {
    let is_short_digest = |text: &str| text.len() == 8 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let short =
        |text: &str| text.strip_prefix("(hidden ").and_then(|rest| rest.strip_suffix(')')).is_some_and(is_short_digest);
    value.as_str().is_some_and(|text| text == REDACTED || short(text))
}

impl Digest {
    /// What stands in for the value. Equal hidden values of one resource look alike.
    pub fn shown(&self) -> Text {
        let start = u32::from_be_bytes(std::array::from_fn(|at| self.canonical[at]));
        if self.is_hidden { format!("(hidden {start:08x})").into() } else { REDACTED.into() }
    }

    pub fn matches(&self, other: &Self) -> bool {
        self.exact == other.exact || self.canonical == other.canonical
    }
}

impl DigestKey {
    pub fn new(secret: &[u8]) -> Self {
        let mut block = [0; 64];
        block[..32].copy_from_slice(&Sha256::digest(secret));
        let hmac = Hmac::<Sha256>::new(&block.into());
        let cipher = ChaCha20Poly1305::new(&hmac.clone().chain_update("cipher").finalize().into_bytes());
        let key = Self { hmac, cipher, fingerprint: [0; 16] };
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
        Digest { exact: digest, canonical: if canonical == exact { digest } else { of(canonical) }, is_hidden: false }
    }

    /// The nonce is a keyed digest of the text, so two texts never share one, and no randomness is needed.
    pub fn keep(&self, digest: &Digest, value: &Value) -> Option<Kept> {
        let text = value.to_string();
        let mac = self.mac(&["nonce", &format!("{:?}", digest.exact), &text]);
        let nonce: [u8; 12] = std::array::from_fn(|at| mac[at]);
        let encrypted = self.cipher.encrypt(&nonce.into(), text.as_bytes()).ok()?;
        Some(Kept { of: digest.exact, encrypted: [&nonce[..], &encrypted].concat().into() })
    }

    /// `None` if it was kept under another key.
    pub fn open(&self, kept: &Kept) -> Option<Value> {
        let (nonce, encrypted) = kept.encrypted.split_first_chunk::<12>()?;
        json::parse_value(str::from_utf8(&self.cipher.decrypt(nonce.into(), encrypted).ok()?).ok()?).ok()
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
