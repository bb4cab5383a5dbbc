//! Access files and the flags that go with them, with no broker.

use crate::support::*;

const HASH: &str = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08";

fn check(text: &str) -> Ran {
    run(command().args(["access", "check", "-"]), text)
}

#[test]
fn a_mistake_in_an_access_file_is_named_without_quoting_a_token() {
    let issuer = |keys: &str| format!("issuers: [{{name: a, issuer: b, audience: c, {keys}}}]");
    let cases = [
        (
            "grants: [{callers: '*', allow: read, kind: k}]".to_owned(),
            "1:38: unknown key `kind`; did you mean `kinds`?",
        ),
        ("grants: [{callers: '*', allow: reed}]".to_owned(), "did you mean `read`?"),
        ("grants: [{callers: '*', allow: propose}]".to_owned(), "need `managers`"),
        ("grants: [{allow: read}]".to_owned(), "`callers` is missing"),
        ("grants: [{callers: ci, allow: read}]".to_owned(), "a caller is token:NAME"),
        ("grants: [{callers: '*', allow: read, scopes: '*-prod'}]".to_owned(), "`*` can only end a name"),
        ("tokens: [{name: ci, sha256: fw_hunter2}]".to_owned(), "expected the token's hash"),
        ("tokens: [fw_hunter2]".to_owned(), "expected a map"),
        ("tokens: fw_hunter2".to_owned(), "expected a list"),
        ("fw_hunter2".to_owned(), "expected a map"),
        (format!("tokens: [{{name: 'a:b', sha256: {HASH}}}]"), "cannot have `:`"),
        (format!("tokens: [{{name: a, sha256: {HASH}}}, {{name: b, sha256: {HASH}}}]"), "the same token as token:a"),
        (issuer("keysUrl: 'http://issuer.test/keys'"), "expected an https:// URL"),
        (issuer("keysFile: f, keysUrl: 'https://issuer.test'"), "either `keysUrl`"),
    ];
    for (text, cause) in cases {
        let ran = check(&text);
        ran.fails_with(1, cause);
        assert!(!ran.stderr.contains("hunter2"), "{ran:?}");
    }
}

#[test]
fn taking_things_out_of_an_access_file_leaves_it_valid() {
    for text in ["", "# nobody\n", "tokens:\ngrants:\n", "grants: [{callers: [], allow: [], kinds: []}]"] {
        assert!(check(text).success().contains("is valid: 0 tokens"));
    }
    let ran = check("grants: [{callers: ['token:gone', 'jwt:gone:me'], allow: policies, managers: me, scopes: prod}]");
    assert_eq!((ran.code, ran.stderr.matches("warning: ").count()), (0, 3));
}

#[test]
fn flags_that_would_protect_nothing_are_refused() {
    fieldwarden(&["serve", "--token-file", "token"]).fails_with(2, "is for callers");
    fieldwarden(&["serve", "--tls-cert-file", "tls.crt"]).fails_with(2, "--tls-key-file");
    fieldwarden(&["serve", "--tls-cert-file", "a", "--tls-key-file", "b", "--tls-client-ca-file", "c"])
        .fails_with(2, "--access-file");
    fieldwarden(&["serve", "--listen", "127.0.0.1:0", "--access-file", "/nowhere"])
        .fails_with(1, "cannot read /nowhere");
    fieldwarden(&["list", "--cert-file", "me.crt"]).fails_with(2, "go together");
    let mistaken = fieldwarden(&["list", "--token-file", "fw_hunter2"]);
    assert!(
        mistaken.stderr.contains("cannot read the token file") && !mistaken.stderr.contains("hunter2"),
        "{mistaken:?}"
    );
}
