//! Moving over from Helm or kubectl.

use super::{Site, WEB, config_map, deployment};
use crate::support::*;

const CONTAINERS: &str = ".spec.template.spec.containers";

#[test]
#[ignore = "needs Postgres and Kubernetes"]
fn an_add_on_takes_only_its_variable_from_helms_container() {
    let site = Site::start("");
    site.helm("install", &[&deployment("web", "", &format!("{WEB}, {{name: proxy, image: 'proxy:1'}}"))]);
    let add_on = |spec| format!("{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: web}}, spec: {spec}}}");
    site.apply(
        "--as tracing",
        &[&add_on("{template: {spec: {containers: [{name: web, env: [{name: TRACE, value: '1'}]}]}}}")],
    )
    .success();
    assert!(site.apply("--as tracing", &[&add_on("{minReadySeconds: 1}")]).success().contains("LEFT_BEHIND"));
    assert_eq!(site.field("deployment/web", &format!("{CONTAINERS}[*].image")), "web:1 proxy:1");
    assert_eq!(site.field("deployment/web", &format!("{CONTAINERS}[*].env")), "");
}

/// Helm 3 patches, and so is credited with the server's defaults. Helm 4 applies on the server, and is not.
#[test]
#[ignore = "needs Postgres and Kubernetes"]
fn a_chart_that_was_taken_over_can_lose_its_parts_and_its_objects() {
    let site = Site::start("");
    let parts = "{name: web, image: 'web:1', ports: [{containerPort: 80}, {containerPort: 81, name: admin}],
        livenessProbe: {httpGet: {port: 80}}, readinessProbe: {exec: {command: [ok]}}}, {name: proxy, image: proxy}";
    let (whole, less) = (
        deployment("web", "", parts),
        deployment("web", "", "{name: web, image: 'web:1', ports: [{containerPort: 80}]}"),
    );
    site.helm("install", &[&whole]);
    let said = site.apply("--as web --prune", &[&site.helm("template --dry-run=server", &[&whole])]).success();
    assert_eq!(said.trim(), "apps.Deployment default/web: unchanged");
    site.apply("--as web --prune", &[&less]).success();
    let shown = ["[*].name", "[*].ports[*].containerPort", "[0].livenessProbe", "[0].readinessProbe"];
    assert_eq!(shown.map(|path| site.field("deployment/web", &format!("{CONTAINERS}{path}"))), ["web", "80", "", ""]);

    let anchor = config_map("anchor", "a: b");
    let samples =
        files("tests/fixtures/manifests", ".yaml").into_iter().map(|path| std::fs::read_to_string(path).unwrap());
    let samples = Vec::from_iter(samples).join("\n---\n");
    for (namespace, is_server_side) in [("three", false), ("four", true)] {
        site.cluster.ask(&format!("create namespace {namespace}"));
        site.cluster.helm("install", &format!("-n {namespace} --server-side={is_server_side}")).success();
        let chart = site.cluster.helm("template", &format!("-n {namespace} --dry-run=server")).success();
        let flags = format!("--as chart -n {namespace} --prune --prune-all");
        assert!(!site.apply(&flags, &[&anchor, &chart]).success().contains("UNDECLARED"));
        let said = site.apply(&flags, &[&anchor]).success();
        assert!(said.lines().skip(1).all(|line| line.ends_with(": deleted")) && said.lines().count() > 10, "{said}");
    }
    site.cluster.ask("delete deployment/web");
    site.kubectl("apply", &[&samples]);
    site.apply("--as samples", &[&samples]).success();
    let said = site.delete("--as samples", &[&samples]).success();
    assert!(said.lines().all(|line| line.ends_with(": deleted")), "{said}");
}

#[test]
#[ignore = "needs Postgres and Kubernetes"]
fn a_first_apply_drops_what_kubectl_applied_and_names_what_helm_did() {
    let site = Site::start("");
    let before = |name| {
        deployment(
            name,
            "minReadySeconds: 5,",
            "{name: web, image: 'web:1', env: [{name: OLD, value: a}]}, {name: proxy, image: proxy}",
        )
    };
    let after = |name| deployment(name, "", "{name: web, image: 'web:1'}, {name: proxy, image: proxy}");
    site.kubectl("apply", &[&before("a")]);
    site.helm("install", &[&before("b")]);
    site.cluster.ask("set env deployment/a -c web THEIRS=b");
    let said = site.apply("--as web", &[&after("a"), &after("b")]).success();
    assert_eq!(site.field("deployment/a", &format!("{CONTAINERS}[0].env[*].name")), "THEIRS");
    assert_eq!(site.field("deployment/a", ".spec.minReadySeconds"), "");
    assert_eq!(site.field("deployment/b", ".spec.minReadySeconds"), "5");
    let warning = said.lines().find(|line| line.contains("UNDECLARED")).unwrap_or_default();
    assert!(
        warning.contains(r#"stays: spec.minReadySeconds, spec.template.spec.containers[name="web"].env[name="OLD"]."#),
        "{said}"
    );
}

#[test]
#[ignore = "needs Postgres and Kubernetes"]
fn a_generated_password_survives_and_hooks_stop_the_run() {
    let site = Site::start("");
    let secret = r#"{{- $old := lookup "v1" "Secret" .Release.Namespace "db" }}
apiVersion: v1
kind: Secret
metadata: {name: db}
data:
  password: {{ if $old }}{{ $old.data.password }}{{ else }}{{ randAlphaNum 12 | b64enc }}{{ end }}"#;
    site.helm("install", &[secret]);
    let password = || site.field("secret/db", ".data.password");
    let first = password();
    for _ in 0..2 {
        let ran = site.apply("--as db", &[&site.helm("template", &[secret])]);
        assert!(ran.code == 3 && ran.stdout.contains("data.password") && ran.stdout.contains("--force"), "{ran:?}");
    }
    let readme = std::fs::read_to_string(repository("README.md")).unwrap();
    let pipeline = readme.lines().find(|line| line.starts_with("helm template")).unwrap();
    let path =
        format!("{}:{}", std::path::Path::new(BINARY).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let deploy = || {
        let mut shell = site.cluster.tool("bash");
        shell.current_dir(site.cluster.path("")).env("PATH", &path).env("FIELDWARDEN_SERVER", &site.server.url);
        run(shell.args(["-o", "pipefail", "-c", pipeline]), "").success();
    };
    deploy();
    assert_eq!(password(), first);
    // The same holds for a Secret that Helm has never seen.
    site.cluster.ask("delete secret/db");
    deploy();
    let first = password();
    deploy();
    assert_eq!(password(), first);
    site.kubectl("create", &["{apiVersion: v1, kind: Secret, metadata: {name: other}, stringData: {a: b}}"]);
    site.apply("--as db --force", &["{apiVersion: v1, kind: Secret, metadata: {name: other}, stringData: {a: c}}"])
        .success();
    assert_eq!(site.field("secret/other", ".data.a"), "Yw==");

    let [plain, hook] =
        [config_map("plain", "a: b"), config_map("migrate, annotations: {helm.sh/hook: 'test,pre-upgrade'}", "")];
    site.apply("--as app", &[&plain, &hook]).fails_with(1, "--skip-hooks");
    assert_eq!(site.names("configmaps"), "");
    site.apply("--as app --skip-hooks", &[&plain, &hook]).success();
    site.apply("--as app", &["{apiVersion: v1, kind: ConfigMapList, items: [{metadata: {name: typed}}]}"]).success();
    assert_eq!(site.names("configmaps"), "plain typed");
}

#[test]
#[ignore = "needs Postgres and Kubernetes"]
fn a_list_that_the_server_filled_in_can_be_dropped_after_a_takeover() {
    let site = Site::start("");
    let binding = |subjects| {
        format!(
            "{{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {{name: b}}, {subjects}
            roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: Role, name: a}} }}"
        )
    };
    let granted = binding("subjects: [{kind: User, name: bob}],");
    site.kubectl("apply", &[&granted]);
    for _ in 0..2 {
        assert!(!site.apply("--as web", &[&granted]).success().contains("NOT_APPLIED"));
    }
    site.apply("--as web", &[&binding("")]).success();
    assert_eq!(site.field("rolebinding/b", ".subjects"), "");

    let secret = |data| format!("{{apiVersion: v1, kind: Secret, metadata: {{name: s}}, stringData: {{ {data} }} }}");
    site.apply("--as web", &[&secret("own: a")]).success();
    site.cluster.ask(r#"patch secret/s -p {"stringData":{"theirs":"b"}}"#);
    assert_eq!(site.apply("--as web", &[&secret("own: a, theirs: c")]).code, 3);
    site.apply("--as web", &[&secret("own: rotated")]).success();
}
