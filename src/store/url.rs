//! Reads a database URL as libpq does, where the driver does not.

use reqwest::Url;

use super::ConnectError;

/// Each may be a list, with an item for each host.
const LISTS: [&str; 3] = ["host", "hostaddr", "port"];
const KNOWN: &str = "sslmode ssl-mode sslrootcert ssl-root-cert ssl-ca sslcert ssl-cert sslkey ssl-key host hostaddr \
    port dbname user password application_name options statement-cache-capacity target_session_attrs";
/// Checks that the driver cannot make: the parameter, its variable, and the values that do not insist on one.
const SAFEGUARDS: [(&str, &str, &[&str]); 9] = [
    ("channel_binding", "PGCHANNELBINDING", &["prefer", "disable"]),
    ("gssencmode", "PGGSSENCMODE", &["prefer", "disable"]),
    ("require_auth", "PGREQUIREAUTH", &[]),
    ("requirepeer", "PGREQUIREPEER", &[]),
    ("requiressl", "PGREQUIRESSL", &["0"]),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION", &["TLSv1", "TLSv1.1", "TLSv1.2"]),
    ("sslcertmode", "PGSSLCERTMODE", &["allow"]),
    ("sslcrl", "PGSSLCRL", &[]),
    ("sslcrldir", "PGSSLCRLDIR", &[]),
];

/// One URL for each host, in their order.
pub(super) fn by_host(text: &str) -> Result<Vec<Url>, ConnectError> {
    let (scheme, rest) = text.split_once("://").ok_or(ConnectError::BadUrl)?;
    let (authority, tail) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
    let (user, hosts) = authority.split_at(authority.rfind('@').map_or(0, |at| at + 1));
    // libpq takes a user without a host, where the parameter `host` follows. The driver needs one to be overruled.
    let hosts = if hosts.is_empty() && !user.is_empty() && tail.contains("host=") { "localhost" } else { hosts };
    let parse = |host| Url::parse(&format!("{scheme}://{user}{host}{tail}")).ok();
    let urls: Option<Vec<_>> = hosts.split(',').map(parse).collect();
    let urls = urls.filter(|_| ["postgres", "postgresql"].contains(&scheme)).ok_or(ConnectError::BadUrl)?;

    let pairs = Vec::from_iter(urls[0].query_pairs().into_owned());
    let lists = pairs.iter().filter(|(name, _)| LISTS.contains(&name.as_str()));
    let lengths = Vec::from_iter(lists.map(|(_, list)| list.split(',').count()).chain([urls.len()]));
    let count = lengths.iter().copied().max().unwrap_or(1);
    if lengths.iter().any(|length| ![1, count].contains(length)) {
        return Err(ConnectError::Setting("lists more hosts than ports, or more ports than hosts".to_owned()));
    }
    let one = |place: usize| {
        let mut url = urls[place % urls.len()].clone();
        let own = pairs.iter().map(|(name, value)| match LISTS.contains(&name.as_str()) {
            true => (name, value.split(',').nth(place).unwrap_or(value)),
            false => (name, value.as_str()),
        });
        url.query_pairs_mut().clear().extend_pairs(own);
        url
    };
    Ok((0..count).map(one).collect())
}

/// The last of `names` in the URL, or else the variable.
pub(super) fn setting(url: &Url, names: &[&str], variable: &str) -> Option<String> {
    let given = url.query_pairs().filter(|(name, _)| names.contains(&&**name)).last();
    given.map(|(_, value)| value.into_owned()).or_else(|| std::env::var(variable).ok()).filter(|v| !v.is_empty())
}

/// Whether a primary that is read-only must be passed over.
pub(super) fn needs_writes(url: &Url) -> Result<bool, ConnectError> {
    match setting(url, &["target_session_attrs"], "PGTARGETSESSIONATTRS").as_deref() {
        None | Some("any" | "primary") => Ok(false),
        Some("read-write") => Ok(true),
        Some(_) => Err(ConnectError::Setting(
            "has a target_session_attrs other than read-write, primary or any; a broker needs the primary".to_owned(),
        )),
    }
}

/// A misspelt `sslmode` would otherwise go unnoticed. Values are not shown, as one may be a password.
pub(super) fn check_parameters(url: &Url) -> Result<(), ConnectError> {
    for (name, variable, harmless) in SAFEGUARDS {
        if setting(url, &[name], variable).is_some_and(|value| !harmless.contains(&value.as_str())) {
            return Err(ConnectError::Setting(format!(
                "or {variable} sets {name}, which cannot be enforced; \
                remove it, and use sslmode=verify-full so that nobody can stand in for the database"
            )));
        }
    }
    let known = || KNOWN.split(' ').chain(SAFEGUARDS.map(|(name, ..)| name));
    let mut follows_password = false;
    for (name, _) in url.query_pairs() {
        if name != "sslmode" && ["ssl", "sslmode"].iter().any(|meant| name.eq_ignore_ascii_case(meant)) {
            return Err(ConnectError::Setting(format!(
                "has the parameter {name}; write sslmode, as in sslmode=verify-full"
            )));
        }
        if !known().any(|known| name.split('[').next() == Some(known)) {
            // It may be the rest of a password with an `&`.
            let name = if follows_password { "one after the password" } else { &name };
            tracing::warn!(?name, "the database URL has a parameter that is not supported, and is ignored");
        }
        follows_password |= name == "password";
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hosts(text: &str) -> Vec<String> {
        Vec::from_iter(by_host(text).unwrap().iter().map(|url| url.as_str().trim_end_matches('?').to_owned()))
    }

    #[test]
    fn each_host_gets_its_own_port_and_all_else() {
        assert_eq!(
            hosts("postgresql://me:a,b@one:1,[::1]:2,three/db?password=c,d"),
            ["one:1", "[::1]:2", "three"].map(|host| format!("postgresql://me:a,b@{host}/db?password=c%2Cd"))
        );
        assert_eq!(
            hosts("postgres:///db?host=a,b&port=1,2"),
            ["postgres:///db?host=a&port=1", "postgres:///db?host=b&port=2"]
        );
        assert_eq!(hosts("postgres://a,b/db?port=7"), ["postgres://a/db?port=7", "postgres://b/db?port=7"]);
        assert_eq!(hosts("postgres://me:pw@/db?host=a,b")[1], "postgres://me:pw@localhost/db?host=b");
        for wrong in ["postgres:///db?host=a,b,c&port=1,2", "postgres://a:x,b/db", "mysql://a/db", "host=a"] {
            assert!(by_host(wrong).is_err(), "{wrong}");
        }
    }
}
