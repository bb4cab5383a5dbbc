//! The URL of each view. Alerts, dashboards and people keep them, so they stay as they are.

use maud::{Markup, html};
use tonic::Status;

use super::moment::{self, Moment};
use super::visitor::Visitor;
use crate::proto::{EventFilter, ListFightsRequest, ResourceFights, ResourceRef, Selector, Timestamp};
use crate::show;

/// Relative, so that a proxy can put the page under any path. Empty parameters are left out.
pub fn url(view: &str, parameters: &[(&str, &str)]) -> String {
    let given = parameters.iter().filter(|(_, value)| !value.is_empty());
    format!("{view}?{}", form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish())
}

/// With a `path`, the view has only that field.
pub fn event_url(id: &str, time: Option<&Timestamp>, path: &str) -> String {
    url("event", &[("at", &moment::exactly(time)), ("id", id), ("path", path)])
}

/// A resource at one moment, to link to or ask about.
pub struct Address {
    pub resource: ResourceRef,
    pub moment: Moment,
}

impl Address {
    /// As it is now.
    pub fn of(resource: &Option<ResourceRef>) -> Self {
        Self { resource: resource.clone().unwrap_or_default(), moment: Moment::default() }
    }

    pub fn asked_by(visitor: &Visitor, moment: Moment) -> Self {
        let [kind, name, scope] = ["kind", "name", "scope"].map(|part| visitor.asked(part).to_owned());
        Self { resource: ResourceRef { kind, name, scope }, moment }
    }

    pub fn at(&self, moment: Moment) -> Self {
        Self { resource: self.resource.clone(), moment }
    }

    pub fn url(&self, view: &str, more: &[(&str, &str)]) -> String {
        let ResourceRef { kind, name, scope } = &self.resource;
        url(
            view,
            &[&[("kind", &**kind), ("name", name), ("scope", scope)], more, &[("at", &self.moment.text())]].concat(),
        )
    }

    pub fn name(&self) -> String {
        show::resource_name(Some(&self.resource))
    }

    pub fn link(&self) -> Markup {
        html! { a href=(self.url("resource", &[])) { (self.name()) } }
    }

    pub fn field_link(&self, path: &str, label: &str) -> Markup {
        html! { a.path href=(self.url("field", &[("path", path)])) { (super::layout::path(label)) } }
    }

    /// Up to its moment, and with those at it.
    pub fn events(&self) -> EventFilter {
        let ResourceRef { kind, name, scope } = self.resource.clone();
        let end_time = self.moment.just_after();
        EventFilter {
            kind,
            name,
            exact_name: true,
            scope: Some(scope),
            end_time,
            include_pauses: true,
            ..EventFilter::default()
        }
    }

    /// Only the present ones are known.
    pub async fn fights(&self, visitor: &Visitor) -> Result<ResourceFights, Status> {
        if !self.moment.is_now() {
            return Ok(ResourceFights::default());
        }
        let ResourceRef { kind, name, scope } = self.resource.clone();
        let selector = Some(Selector { kind, name, scope: Some(scope), manager: String::new() });
        let request = ListFightsRequest { selector, whole_values: true, ..Default::default() };
        let found = visitor.history().list_fights(request).await?.into_inner().resources;
        Ok(found.into_iter().find(|found| found.resource.as_ref() == Some(&self.resource)).unwrap_or_default())
    }
}
