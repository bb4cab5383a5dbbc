//! Tells the shipped policies from those that someone has written.

use super::PolicyFile;
use crate::policy::SHIPPED;
use crate::store::PolicyRevision;
use sha2::{Digest, Sha256};

pub fn shipped_policies() -> Vec<PolicyFile> {
    let policies = SHIPPED.iter().filter(|(name, _)| name.ends_with(".policy.yaml"));
    policies
        .map(|(name, text)| PolicyFile { name: (*name).to_owned(), text: (*text).to_owned(), expected_revision: None })
        .collect()
}

/// Stands for the caller in a revision that has a shipped text, so that a later release knows it for one.
pub const SHIPPED_CALLER: &str = "(shipped)";

/// The starts of the SHA-256 digests of the texts that were shipped with formats 1 and 2, whose revisions do not say so.
const SHIPPED_EARLIER: &[&str] = &[
    "00490c7a2b116fb5",
    "02a979eca7c06000",
    "0c73ca09fcf03530",
    "0ccd280aad86742d",
    "1c83dabdcfb2fcd2",
    "26370d228511dbcb",
    "275290f7b0d6684d",
    "2769161fa786d103",
    "36543e4d17ae34c2",
    "395d3cf82d68de81",
    "3ff800d3312d8473",
    "630c3d6170df2b75",
    "78cfefa9664630f9",
    "81e5fe03617fad33",
    "867524af0f266654",
    "9c05adeb4529241c",
    "a1102b9cfda0ecd9",
    "bfa99050aa2b4e8a",
    "cabf80f869d07ce7",
    "ce553e1b95e7d8cd",
    "de13d8c01be123c4",
    "f415f25c8439d3d1",
    "f433cf2c3d4f5b26",
];

/// Whether a release shipped this text, and nobody has edited it.
pub fn was_shipped(revision: &PolicyRevision) -> bool {
    let digest = hex::encode(Sha256::digest(revision.text.as_deref().unwrap_or_default()));
    revision.caller == SHIPPED_CALLER || SHIPPED_EARLIER.iter().any(|start| digest.starts_with(start))
}
