//! Finds the kinds that a file describes.

use super::schema::{Schema, items, members, text};
use crate::document::Value;

/// One version of one kind.
pub struct Kind<'d> {
    pub name: &'d str,
    pub(super) group: &'d str,
    /// Empty outside Kubernetes.
    pub(super) version: &'d str,
    /// It is the version that a custom resource is stored in.
    pub(super) is_stored: bool,
    /// Writes to the resource itself ignore its `status`.
    pub(super) has_status_apart: bool,
    pub(super) is_custom: bool,
    pub(super) schema: Schema<'d>,
}

impl Kind<'_> {
    pub(super) fn is_kubernetes(&self) -> bool {
        !self.version.is_empty()
    }

    pub(super) fn api_version(&self) -> String {
        if self.group.is_empty() { self.version.to_owned() } else { format!("{}/{}", self.group, self.version) }
    }

    pub fn has_version(&self, version: &str) -> bool {
        self.api_version() == version || self.version == version
    }

    /// Whether it is something to write, unlike a list of them, an option or an enum.
    pub(super) fn is_resource(&self) -> bool {
        let members = self.schema.properties();
        match members.get("metadata").map(|metadata| &metadata.references) {
            _ if !self.is_kubernetes() => !members.is_empty() || self.schema.has_broken_reference,
            Some(names) if !names.is_empty() => names.iter().any(|name| name.ends_with(".ObjectMeta")),
            _ => self.is_custom,
        }
    }

    /// Such as `apps.Deployment` or `core.Service`.
    pub fn policy_kind(&self) -> String {
        match self.group {
            _ if !self.is_kubernetes() => self.name.to_owned(),
            "" => format!("core.{}", self.name),
            group => format!("{group}.{}", self.name),
        }
    }
}

pub fn kinds(documents: &[Value]) -> Vec<Kind<'_>> {
    // `kubectl get crds` wraps them in a list.
    let all = documents.iter().flat_map(|document| std::iter::once(document).chain(items(document.get("items"))));
    all.flat_map(|document| match text(document, "kind") {
        "CustomResourceDefinition" => of_definition(document),
        _ => of_open_api(document),
    })
    .collect()
}

fn of_definition(definition: &Value) -> Vec<Kind<'_>> {
    let Some((spec, names)) = definition.get("spec").and_then(|spec| Some((spec, spec.get("names")?))) else {
        return Vec::new();
    };
    let kinds = items(spec.get("versions")).filter_map(|version| {
        Some(Kind {
            name: text(names, "kind"),
            group: text(spec, "group"),
            version: text(version, "name"),
            is_stored: version.get("storage") == Some(&Value::Bool(true)),
            has_status_apart: version.get("subresources").and_then(|all| all.get("status")).is_some(),
            is_custom: true,
            schema: Schema::new(definition, version.get("schema")?.get("openAPIV3Schema")?),
        })
    });
    kinds.collect()
}

fn of_open_api(document: &Value) -> Vec<Kind<'_>> {
    let listed = || members(document.get("components").and_then(|components| components.get("schemas")));
    let schemas = || listed().filter(|(name, _)| *name != "$ref");
    let has_status_path = |kind: &str| {
        let mut paths = members(document.get("paths")).filter(|(path, _)| path.ends_with("/status"));
        paths.any(|(_, methods)| {
            let named = methods.get("get").and_then(|get| get.get("x-kubernetes-group-version-kind"));
            named.is_some_and(|named| text(named, "kind") == kind)
        })
    };
    let plain = |name, schema| Kind {
        name,
        group: "",
        version: "",
        is_stored: false,
        has_status_apart: false,
        is_custom: false,
        schema: Schema::new(document, schema),
    };
    let of_kubernetes = schemas().filter_map(|(name, schema)| {
        let named = items(schema.get("x-kubernetes-group-version-kind")).next()?;
        Some(Kind {
            group: text(named, "group"),
            version: text(named, "version"),
            has_status_apart: has_status_path(text(named, "kind")),
            is_custom: !name.starts_with("io.k8s."),
            ..plain(text(named, "kind"), schema)
        })
    });
    match of_kubernetes.collect::<Vec<_>>() {
        none if none.is_empty() => schemas().map(|(name, schema)| plain(name, schema)).collect(),
        kinds => kinds,
    }
}
