//! Which values are kept out of storage and messages.

use sha2::{Digest, Sha256};

use super::expression::{Origin, Variable};
use super::{Alias, FieldTraits, Policy};
use crate::document::{Pattern, Segment, Step, Text};

/// How much of a value may be shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secrecy {
    #[default]
    Plain,
    /// Only a short digest.
    Hidden,
    /// Nothing.
    Sensitive,
}

/// The trait `hidden`. Each extends downwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hiding {
    /// `false`. Only `true` overrules it further down, so that it reveals all that a base hides there.
    Revealed,
    /// The strings at or below a member whose name suggests a credential, and those that may have one inside.
    Credentials,
    Strings,
    Values,
    /// `true`.
    Always,
}

/// Parts of names, without case or punctuation.
const CREDENTIALS: [&str; 30] = [
    "accesskey",
    "accountkey",
    "apikey",
    "appkey",
    "authkey",
    "authorization",
    "bearer",
    "clientkey",
    "connectionstring",
    "cookie",
    "credential",
    "encryptionkey",
    "keydata",
    "keystore",
    "kubeconfig",
    "licensekey",
    "masterkey",
    "passcode",
    "passphrase",
    "passwd",
    "password",
    "privatekey",
    "secret",
    "sharedkey",
    "signingkey",
    "sshkey",
    "tlskey",
    "token",
    "userdata",
    "webhookurl",
];

/// These are also parts of harmless words, so they count only as a name's last word.
const LAST_WORDS: [&str; 11] = ["auth", "creds", "dsn", "jwt", "key", "pass", "pem", "pin", "psk", "pwd", "salt"];

/// People type these as numbers too.
const PASSWORDS: [&str; 7] = ["pass", "passcode", "passphrase", "passwd", "password", "pin", "pwd"];

pub(super) fn suggests_credential(name: &str) -> bool {
    let letters = String::from_iter(name.chars().filter(char::is_ascii_alphanumeric)).to_ascii_lowercase();
    CREDENTIALS.iter().any(|part| letters.contains(part)) || ends_in(name, &LAST_WORDS)
}

pub(super) fn is_password(name: &str) -> bool {
    ends_in(name, &PASSWORDS)
}

pub(super) fn suggests_variables(name: &str) -> bool {
    ends_in(name, &["env", "environment", "envs", "variables", "vars"])
}

fn ends_in(name: &str, words: &[&str]) -> bool {
    let after_lower =
        name.as_bytes().windows(2).rposition(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    let last_word = name[after_lower.map_or(0, |at| at + 1)..]
        .rsplit(|c: char| !c.is_ascii_alphanumeric())
        .next()
        .unwrap_or_default();
    words.iter().any(|word| word.eq_ignore_ascii_case(last_word))
}

/// Whether `text` has places of its own, of which no schema tells: it is a file, a setting with a credential's name, or
/// a URL with a user.
pub(super) fn may_embed_credential(text: &str) -> bool {
    let has_user = |rest: &str| rest.split(['/', ' ']).next().is_some_and(|authority| authority.contains('@'));
    let names_credential = |sign: &str| {
        let names = text.rsplit(sign).skip(1).filter_map(|before| before.rsplit([' ', ',', ';', '&', '?']).next());
        names.into_iter().any(suggests_credential)
    };
    text.contains('\n')
        || text.starts_with(['{', '['])
        || text.split("://").skip(1).any(has_user)
        || ["=", ": "].into_iter().any(names_credential)
}

/// What is secret under one of an alias's two names is secret under the other.
pub(super) fn share_with_aliases(fields: &mut Vec<FieldTraits>, aliases: &[Alias]) {
    let secrets = Vec::from_iter(fields.iter().map(|field| (field.pattern.clone(), field.secrecy())));
    for alias in aliases.iter().flat_map(|alias| [alias.clone(), alias.reversed()]) {
        for (secret, secrecy) in &secrets {
            alias.moved(secret).into_iter().for_each(|pattern| raise(fields, pattern, *secrecy));
        }
    }
}

/// The other places where a document has a secret: an annotation that overrides it, and where the target queues it.
pub(super) fn copies(policy: &Policy) -> Vec<(Pattern, Secrecy)> {
    let key = |name: &Text| Step::Literal(Segment::Key(name.clone()));
    let annotations = policy.overrides.iter().map(|entry| {
        (
            Pattern(vec![Step::AnyDepth, key(&"annotations".into()), key(&entry.annotation)]),
            policy.secrecy_of_override(entry),
        )
    });
    let queues = policy.fields.iter().flat_map(|field| {
        let (steps, secrecy) = (&field.pattern.0, policy.typical(&field.pattern).secrecy());
        let reads = field.pending.iter().flat_map(|pending| pending.places());
        reads.filter(|read| !read.only_presence && !read.keys.is_empty()).filter_map(move |read| {
            let mut items = (1..=steps.len()).rev().filter(|end| steps[end - 1].is_item());
            let start = match read.variable.source() {
                _ if read.variable == Variable::Desired => None,
                Origin::Document | Origin::Next => Some(0),
                Origin::Item => items.next(),
                Origin::OuterItem | Origin::LiveOuterItem => items.nth(1),
                Origin::Annotations | Origin::Other => None,
            };
            Some((Pattern(steps[..start?].iter().cloned().chain(read.keys.iter().map(key)).collect()), secrecy))
        })
    });
    // An item's key is in every path, and hiding it would only cost the list its keys.
    let is_key = |pattern: &Pattern| match pattern.0.as_slice() {
        [list @ .., item, Step::Literal(Segment::Key(name))] if item.is_item() => {
            policy.typical(&Pattern(list.to_vec())).key_fields().contains(name)
        }
        _ => false,
    };
    annotations.chain(queues).filter(|(pattern, secrecy)| *secrecy != Secrecy::Plain && !is_key(pattern)).collect()
}

pub(super) fn raise(fields: &mut Vec<FieldTraits>, pattern: Pattern, secrecy: Secrecy) {
    if secrecy == Secrecy::Plain {
        return;
    }
    let at = fields.iter().position(|field| field.pattern == pattern).unwrap_or_else(|| {
        fields.push(FieldTraits { pattern, ..FieldTraits::default() });
        fields.len() - 1
    });
    match secrecy {
        Secrecy::Sensitive => fields[at].sensitive = Some(true),
        Secrecy::Hidden | Secrecy::Plain => drop(fields[at].hidden.get_or_insert(Hiding::Values)),
    }
}

/// Empty if nothing is secret.
pub(super) fn digest(fields: &[FieldTraits]) -> Text {
    if fields.iter().all(|field| field.secrecy() == Secrecy::Plain) {
        return Text::default();
    }
    let telling = fields
        .iter()
        .filter(|field| field.secrecy() != Secrecy::Plain || field.sensitive.is_some() || field.hidden.is_some());
    let digest = telling.fold(Sha256::new(), |digest, field| {
        digest.chain_update(format!("{} {} {:?}\n", field.pattern, field.is_secret(), field.hidden))
    });
    digest.finalize()[..6].iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::{may_embed_credential, suggests_credential};

    #[test]
    fn a_credential_is_known_by_its_name_however_that_is_spelt() {
        for name in ["privateKey", "DB_PASSWORD", "tls.key", "api-token", "key", "basicAuth", "sentryDSN", "rootPass"] {
            assert!(suggests_credential(name), "{name}");
        }
        for name in ["replicas", "image", "author", "bypass", "monkey", "keyspace", "mapping", "caBundle"] {
            assert!(!suggests_credential(name), "{name}");
        }
    }

    #[test]
    fn a_text_may_have_a_credential_inside() {
        for text in ["a: b\n", "[{}]", "password: x", "postgres://u:x@h/d", "Host=h;Pwd=x", "https://h/?a=b&token=x"] {
            assert!(may_embed_credential(text), "{text}");
        }
        for text in ["ghcr.io/external-secrets:v1", "oci://r/web@sha256:1", "https://h/token?a=b", "a@b.c", "note: see"]
        {
            assert!(!may_embed_credential(text), "{text}");
        }
    }
}
