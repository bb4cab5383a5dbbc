//! The URL of each view. Alerts, dashboards and people keep them, so they stay as they are.

use maud::{Markup, html};
use tonic::Status;

use super::visitor::Visitor;
use crate::proto::{EventFilter, ListFightsRequest, ResourceFights, ResourceRef, Selector};
use crate::show;

/// Relative, so that a proxy can put the page under any path. Empty parameters are left out.
pub fn url(view: &str, parameters: &[(&str, &str)]) -> String {
    let given = parameters.iter().filter(|(_, value)| !value.is_empty());
    format!("{view}?{}", form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish())
}

/// A resource, to link to or ask about.
pub struct Address(pub ResourceRef);

impl Address {
    pub fn of(resource: &Option<ResourceRef>) -> Self {
        Self(resource.clone().unwrap_or_default())
    }

    pub fn asked_by(visitor: &Visitor) -> Self {
        let [kind, name, scope] = ["kind", "name", "scope"].map(|part| visitor.asked(part).to_owned());
        Self(ResourceRef { kind, name, scope })
    }

    pub fn parameters(&self) -> [(&'static str, &str); 3] {
        [("kind", &self.0.kind), ("name", &self.0.name), ("scope", &self.0.scope)]
    }

    pub fn url(&self, view: &str, more: &[(&str, &str)]) -> String {
        url(view, &[&self.parameters(), more].concat())
    }

    pub fn name(&self) -> String {
        show::resource_name(Some(&self.0))
    }

    pub fn link(&self) -> Markup {
        html! { a href=(self.url("resource", &[])) { (self.name()) } }
    }

    pub fn field_link(&self, path: &str, label: &str) -> Markup {
        html! { a.path href=(self.url("field", &[("path", path)])) { (super::layout::path(label)) } }
    }

    pub fn events(&self) -> EventFilter {
        let ResourceRef { kind, name, scope } = self.0.clone();
        EventFilter { kind, name, scope: Some(scope), ..EventFilter::default() }
    }

    pub async fn fights(&self, visitor: &Visitor) -> Result<ResourceFights, Status> {
        let ResourceRef { kind, name, scope } = self.0.clone();
        let selector = Some(Selector { kind, name, scope: Some(scope), manager: String::new() });
        let found =
            visitor.history().list_fights(ListFightsRequest { selector, ..Default::default() }).await?.into_inner();
        Ok(found.resources.into_iter().find(|found| found.resource.as_ref() == Some(&self.0)).unwrap_or_default())
    }
}
