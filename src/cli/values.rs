//! Arguments that several commands take.

use chrono::Utc;

use super::{Client, Usage, output, spelling};
use crate::document::{did_you_mean, duration};
use crate::proto;

pub use crate::show::{
    event_type_name, owners, parse_duration, parse_time, path, reason_name, resource_name, time, value,
};

#[derive(clap::Args)]
pub struct Resource {
    /// The resource's kind, such as apps.Deployment or deploy, or with its name as deploy/web
    pub kind: String,
    /// Its name
    pub name: Option<String>,
    /// The cluster or account that it is in
    #[arg(long, default_value = "", hide_default_value = true)]
    pub scope: String,
    #[command(flatten)]
    namespace: Namespace,
}

#[derive(clap::Args, Clone, Default, PartialEq)]
pub struct Namespace {
    /// The Kubernetes namespace, with which names then start
    #[arg(short, long, value_parser = parse_namespace)]
    namespace: Option<String>,
}

fn parse_namespace(text: &str) -> Result<String, &'static str> {
    // An unset variable must not widen a pause to the whole cluster.
    let text = text.trim();
    if text.is_empty() || text.contains(['/', '*']) {
        Err("expected one namespace, such as shop")
    } else {
        Ok(text.to_owned())
    }
}

impl Namespace {
    pub fn is_given(&self) -> bool {
        self.namespace.is_some()
    }

    /// `name` in this namespace. No name stands for all.
    pub fn qualify(&self, name: &str) -> String {
        match self.namespace.as_ref().map(|namespace| format!("{namespace}/")) {
            Some(start) if name.is_empty() => start + "*",
            Some(start) if !name.starts_with(&start) => start + name,
            _ => name.to_owned(),
        }
    }
}

impl Resource {
    pub async fn to_proto(&self, remote: &Client) -> anyhow::Result<proto::ResourceRef> {
        let (kind, name) = spelling::resolve(remote, &self.kind, self.name.as_deref(), &self.namespace).await?;
        if self.name.is_none() && !self.kind.contains('/') {
            return Err(Usage(format!("give the resource's name after {}", self.kind)).into());
        }
        Ok(proto::ResourceRef { kind, name, scope: self.scope.clone() })
    }
}

/// Selects resources. What is left out matches all.
#[derive(clap::Args, Clone, Default, PartialEq)]
pub struct Selection {
    /// Only resources of this kind
    pub kind: Option<String>,
    /// Only those with this name or, if it ends in *, with names that start so
    pub name: Option<String>,
    /// Only those in this scope
    #[arg(long)]
    pub scope: Option<String>,
    #[command(flatten)]
    namespace: Namespace,
}

impl Selection {
    pub async fn with_manager(&self, remote: &Client, manager: Option<&str>) -> anyhow::Result<proto::Selector> {
        let kind = self.kind.as_deref().unwrap_or_default();
        let (kind, name) = spelling::resolve(remote, kind, self.name.as_deref(), &self.namespace).await?;
        Ok(proto::Selector { kind, name, scope: self.scope.clone(), manager: manager.unwrap_or_default().to_owned() })
    }
}

/// Finding nothing in a mistyped scope, or under a mistyped name, must not pass for all being well.
pub async fn note_if_unknown(remote: &Client, selector: proto::Selector) {
    let is_unknown = async |selector| {
        let request = proto::ListResourcesRequest {
            selector: Some(selector),
            page_size: 1,
            include_gone: true,
            ..Default::default()
        };
        let page = remote.history().list_resources(request).await.map(tonic::Response::into_inner);
        page.is_ok_and(|page| page.resources.is_empty() && page.next_page_token.is_empty())
    };
    let (name, of_scope) =
        (selector.name.clone(), proto::Selector { scope: selector.scope.clone(), ..Default::default() });
    if let Some(scope) = &selector.scope
        && is_unknown(of_scope).await
    {
        output::note(format_args!(
            "note: no resource is known in the scope {}; check its name",
            crate::show::scope(scope)
        ));
    } else if !name.is_empty() && is_unknown(proto::Selector { manager: String::new(), ..selector }).await {
        output::note(format_args!("note: nothing named {name} has been seen to change; check the name and namespace"));
    }
}

/// A bare duration is ahead here, not ago.
pub fn parse_start(text: &str) -> Result<proto::Timestamp, String> {
    let ahead = duration::parse(text.trim().trim_start_matches("in ").trim());
    ahead.map(|length| (Utc::now() + length).into()).or_else(|| parse_time(text).ok()).ok_or_else(|| {
        "expected a time such as 2030-01-07T18:00:00+01:00, a date such as 2030-01-07 (UTC), or how soon, such as 2h".to_owned()
    })
}

/// Reads a value of one of the API's enums by its short name, in either case.
pub fn parse_named<T: TryFrom<i32>>(text: &str, name_of: fn(T) -> String) -> Result<i32, String> {
    let names: Vec<_> = (1..).map_while(|number| T::try_from(number).ok()).map(name_of).collect();
    let wanted = text.trim().to_uppercase().replace('-', "_");
    let known: Vec<_> = names.iter().map(String::as_str).collect();
    (1..)
        .zip(&names)
        .find(|(_, name)| **name == wanted)
        .map(|(number, _)| number)
        .ok_or_else(|| did_you_mean(&wanted, &known))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_as_people_type_them() {
        for text in ["2030-01-07", " 2030-01-07T01:00:00+01:00", "2030-01-07 00:00", "2030-01-07 00:00:00Z"] {
            assert_eq!(time(Some(&parse_time(text).unwrap())), "2030-01-07T00:00:00Z", "{text}");
        }
        let ago = Utc::now().timestamp() - parse_time("2h ago").unwrap().seconds;
        assert!((7_199..7_260).contains(&ago));
        assert!(parse_time("01/02/2030").unwrap_err().contains("such as 2030-01-07T12:00:00Z"));
    }

    #[test]
    fn a_misspelt_reason_gets_a_suggestion() {
        assert_eq!(parse_named("drift-kept", reason_name), Ok(proto::Reason::DriftKept as i32));
        assert_eq!(parse_named("drift_revert", reason_name).unwrap_err(), "did you mean `DRIFT_REVERTED`?");
    }
}
