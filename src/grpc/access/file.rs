//! Reads an access file. Taking something out of one is never an error: a file that fails to
//! reload leaves the old one in force, and with it whatever was meant to be revoked.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, anyhow};

use super::caller::{Grant, Permission};
use super::issuer::{Expectations, Issuer};
use super::keys::Source;
use super::{Rules, TokenHash};
use crate::document::yaml::{self, Mistake, Node};
use crate::document::{Text, check_name};
use crate::store::{Area, Names};

type Read<T> = Result<T, Mistake>;

impl Rules {
    /// `path` names the file in messages, and is where relative paths start.
    pub fn read(path: &Path, bytes: &[u8]) -> anyhow::Result<Self> {
        let text = str::from_utf8(bytes)
            .ok()
            .with_context(|| format!("{} is not UTF-8 text; save it as UTF-8", path.display()))?;
        let locate = |mistake: &Mistake| format!("{}:{mistake}", path.display());
        let (rules, warnings) =
            read(text, path.parent().unwrap_or(path)).map_err(|mistake| anyhow!(locate(&mistake)))?;
        Ok(Self { warnings: warnings.iter().map(locate).collect(), ..rules })
    }
}

fn read(text: &str, folder: &Path) -> Read<(Rules, Vec<Mistake>)> {
    let revision = uuid::Uuid::new_v4();
    let mut rules =
        Rules { revision, tokens: HashMap::new(), issuers: Vec::new(), grants: Vec::new(), warnings: Vec::new() };
    if yaml::parse(text)?.is_empty() {
        return Ok((rules, Vec::new()));
    }
    let file = yaml::parse_one(text, "set of rules")?;
    only(&file, &["tokens", "issuers", "grants"])?;
    let section =
        |key| file.get(key).map_or(Ok(&[][..]), |node| node.items().map_err(|_| node.mistake("expected a list")));
    for node in section("tokens")? {
        let (hash, name) = token(node)?;
        if let Some(other) = rules.tokens.insert(hash, name) {
            return Err(node.mistake(format!("this is the same token as {other}")));
        }
    }
    for node in section("issuers")? {
        let terms = issuer(node, folder)?;
        if rules.issuers.iter().any(|other| other.terms.name == terms.name) {
            return Err(node.mistake(format!("another issuer is named {} too", terms.name)));
        }
        rules.issuers.push(Arc::new(Issuer::new(terms)));
    }
    let mut warnings = Vec::new();
    for node in section("grants")? {
        let grant = grant(node)?;
        warnings.extend(idle_parts(node, &grant));
        rules.grants.push(Arc::new(grant));
        for caller in node.required("callers")?.one_or_many() {
            warnings.extend(nobody_is(caller, &rules)?);
        }
    }
    Ok((rules, warnings))
}

fn only(node: &Node, keys: &[&str]) -> Read<()> {
    // The usual message would quote what is there, which may be a token.
    node.members().map_err(|_| node.mistake(format!("expected a map with {}", keys.join(", "))))?;
    node.unknown_keys(keys).into_iter().next().map_or(Ok(()), Err)
}

fn own_name(entry: &Node) -> Read<Text> {
    let node = entry.required("name")?;
    let name = node.text()?;
    check_name(name).map_err(|problem| node.mistake(format!("a name {problem}")))?;
    if name.contains([':', '*']) { Err(node.mistake("a name cannot have `:` or `*`")) } else { Ok(name.into()) }
}

fn token(entry: &Node) -> Read<(TokenHash, Text)> {
    only(entry, &["name", "sha256"])?;
    let (node, mut hash) = (entry.required("sha256")?, TokenHash::default());
    node.text().ok().and_then(|digits| hex::decode_to_slice(digits.trim(), &mut hash).ok()).ok_or_else(|| {
        node.mistake("expected the token's hash: 64 hex digits, as `fieldwarden access token` gives them")
    })?;
    if hash == super::hash_token("") {
        return Err(node.mistake("this is the hash of an empty token"));
    }
    Ok((hash, format!("token:{}", own_name(entry)?).into()))
}

fn issuer(node: &Node, folder: &Path) -> Read<Expectations> {
    only(node, &["name", "issuer", "audience", "keysUrl", "keysFile", "caFile", "tokenFile"])?;
    let file = |key| node.get(key).map(|path| path.text().map(|path| folder.join(path))).transpose();
    let keys = match (node.get("keysUrl"), file("keysFile")?, file("caFile")?, file("tokenFile")?) {
        (Some(url), None, ca_file, token_file) => {
            Source::url(url.text()?, ca_file, token_file).ok_or_else(|| url.mistake("expected an https:// URL"))?
        }
        (None, Some(path), None, None) => Source::File(path),
        _ => {
            return Err(node
                .mistake("an issuer needs either `keysUrl`, which may have `caFile` and `tokenFile`, or `keysFile`"));
        }
    };
    let text = |key| node.required(key)?.text().map(Text::from);
    Ok(Expectations { name: own_name(node)?, issuer: text("issuer")?, audience: text("audience")?, keys })
}

fn names(node: &Node) -> Read<Names> {
    let name = |node: &Node| match node.text()? {
        name if name.strip_suffix('*').unwrap_or(name).contains('*') => Err(node.mistake("`*` can only end a name")),
        name => Ok(name.into()),
    };
    node.one_or_many().iter().map(name).collect::<Read<_>>().map(Names)
}

fn grant(node: &Node) -> Read<Grant> {
    only(node, &["callers", "allow", "managers", "kinds", "scopes", "names"])?;
    let allow = node.required("allow")?.one_or_many().iter().map(|word| word.choice(&Permission::NAMED));
    let allow = allow.collect::<Read<Vec<_>>>()?;
    let managers = match node.get("managers") {
        Some(managers) => names(managers)?,
        None if !allow.iter().any(|permission| permission.is_as_manager()) => Names::default(),
        None => {
            return Err(node.mistake("`propose`, `force` and `hold` need `managers`: the names to act as, or \"*\""));
        }
    };
    let or_all = |key| node.get(key).map_or(Ok(Names::all()), names);
    let area = Area { kinds: or_all("kinds")?, scopes: or_all("scopes")?, names: or_all("names")? };
    Ok(Grant { callers: names(node.required("callers")?)?, allow, managers, area })
}

/// Parts of a grant that look as if they did something.
fn idle_parts(node: &Node, grant: &Grant) -> impl Iterator<Item = Mistake> {
    let has_idle_managers = !grant.allow.iter().any(|permission| permission.is_as_manager());
    let managers = node.get("managers").filter(|_| has_idle_managers);
    managers.map(|managers| managers.mistake("`managers` narrows only `propose`, `force` and `hold`")).into_iter()
}

/// A warning if no token or issuer of the file can give this caller.
fn nobody_is(caller: &Node, rules: &Rules) -> Read<Option<Mistake>> {
    let name = caller.text()?;
    let is_possible = match name.split_once(':') {
        None if name == "*" => true,
        Some(("cert", _)) | Some(("jwt", "*")) => true,
        Some(("token", _)) => rules.tokens.values().any(|token| Names(vec![name.into()]).has(token)),
        Some(("jwt", rest)) if rest.contains(':') => {
            rules.issuers.iter().any(|issuer| rest.split(':').next() == Some(&issuer.terms.name))
        }
        _ => return Err(caller.mistake("a caller is token:NAME, cert:NAME or jwt:ISSUER:SUBJECT")),
    };
    Ok((!is_possible).then(|| caller.mistake("no token or issuer here gives this caller")))
}
