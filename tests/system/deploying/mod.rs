//! With default settings, `kube apply` and `kube delete` lose nothing of anybody's.

mod clusters;
mod counts;
mod pruning;
mod takeover;

use crate::cluster::Cluster;
use crate::postgres::Postgres;
use crate::support::*;

/// A broker and a cluster.
pub struct Site {
    pub server: Server,
    pub cluster: Cluster,
    pub postgres: Postgres,
}

impl Site {
    pub fn start(controllers: &str) -> Self {
        let (postgres, cluster) = (Postgres::start(), Cluster::start(controllers));
        Self { server: postgres.serve(&[]), cluster, postgres }
    }

    pub fn apply(&self, flags: &str, manifests: &[&str]) -> Ran {
        self.cluster.apply(&self.server, flags, &joined(manifests))
    }

    pub fn delete(&self, flags: &str, manifests: &[&str]) -> Ran {
        run(&mut self.cluster.fieldwarden(&self.server.url, &format!("delete -f - {flags}")), &joined(manifests))
    }

    pub fn kubectl(&self, words: &str, manifests: &[&str]) {
        self.cluster.kubectl(&Vec::from_iter(words.split(' ').chain(["-f", "-"])), &joined(manifests));
    }

    /// The names of what `kubectl get` finds.
    pub fn names(&self, words: &str) -> String {
        self.cluster.ask(&format!("get {words} -o jsonpath={{.items[*].metadata.name}}"))
    }

    pub fn field(&self, object: &str, path: &str) -> String {
        self.cluster.ask(&format!("get {object} -o jsonpath={{{path}}}"))
    }

    /// Runs Helm on a chart with this one template, as the release `app`.
    pub fn helm(&self, words: &str, manifests: &[&str]) -> String {
        std::fs::create_dir_all(self.cluster.path("chart/templates")).unwrap();
        self.cluster.file("chart/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}");
        self.cluster.file("chart/templates/all.yaml", &joined(manifests));
        run(self.cluster.tool("helm").args(words.split(' ')).arg("app").arg(self.cluster.path("chart")), "").success()
    }
}

fn joined(manifests: &[&str]) -> String {
    manifests.join("\n---\n")
}

/// `metadata` is what follows `name: `.
pub fn config_map(metadata: &str, data: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: {metadata} }}\ndata: {{ {data} }}")
}

/// `more` has further members of the spec, each with a comma.
pub fn deployment(metadata: &str, more: &str, containers: &str) -> String {
    format!(
        "apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: {metadata} }}\nspec: {{ {more} selector: {{matchLabels: {{app: web}} }},
           template: {{metadata: {{labels: {{app: web}} }}, spec: {{containers: [{containers}] }} }} }}"
    )
}

pub const WEB: &str = "{name: web, image: 'web:1'}";

/// A definition without a schema.
pub fn definition(group: &str, kind: &str, version: &str) -> String {
    let plural = format!("{}s", kind.to_lowercase());
    format!(
        "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: {plural}.{group}}},
          spec: {{group: {group}, scope: Namespaced, names: {{kind: {kind}, plural: {plural}}}, versions: [{{name: {version}, served: true,
          storage: true, schema: {{openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}}}}}]}}}}"
    )
}
