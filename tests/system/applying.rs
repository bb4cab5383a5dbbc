//! `kube apply` and `kube delete`, with Helm's output and a real autoscaler.

use crate::cluster::Cluster;
use crate::postgres::Postgres;
use crate::support::*;
use crate::watching::{BELL, changes};

const COUNT_AND_IMAGE: &str = "-o jsonpath={.spec.replicas},{.spec.template.spec.containers[0].image}";

/// How many objects had each result.
fn results(ran: &Ran) -> String {
    let mut counts = std::collections::BTreeMap::<_, usize>::new();
    for line in ran.stdout.lines().filter(|line| !line.starts_with(' ')) {
        *counts.entry(line.split(": ").nth(1).unwrap()).or_default() += 1;
    }
    Vec::from_iter(counts.iter().map(|(result, count)| format!("{count} {result}"))).join(", ")
}

#[tokio::test]
#[ignore = "needs Postgres and Kubernetes"]
async fn a_chart_is_installed_upgraded_pruned_and_deleted() {
    let (postgres, cluster) = (Postgres::start(), Cluster::start("horizontal-pod-autoscaler-controller"));
    let server = Server::start(&["--database-url", &postgres.url]);
    let rendered = |values: &str| {
        let chart = cluster.helm("template", &format!("-n shop --set doors=true {values}")).success();
        format!("{chart}\n---\n{{apiVersion: v1, kind: Namespace, metadata: {{name: shop}}}}")
    };
    let deploy = |values: &str, flags: &str, code, expected: &str| {
        let ran = cluster.apply(&server, &format!("--as web -n shop --prune {flags}"), &rendered(values));
        assert_eq!((ran.code, results(&ran).as_str()), (code, expected), "{}{}", ran.stdout, ran.stderr);
        assert!(!format!("{ran:?}").contains("hunter2") && !ran.stdout.contains("aHVudGVyMi"), "{}", ran.stdout);
        println!("{}{}", ran.stdout, ran.stderr);
        ran
    };
    let web = || cluster.ask(&format!("get -n shop deployment/web {COUNT_AND_IMAGE}"));
    let stored = || postgres.sql("SELECT count(*) FROM fieldwarden.commits");

    deploy("", "--dry-run", 0, "17 created (dry run)");
    assert_eq!(stored(), "0");
    assert!(deploy("", "", 0, "17 created").stderr.contains("skipping core.Pod shop/web-test"));
    eventually("5,web:1", async || web()).await;
    let _agent = cluster.agent(&server.url, "--kinds default,core.Secret").await;
    deploy("", "", 0, "17 unchanged");

    let upgrade = "--set image=web:2,password=hunter2-second";
    let before = stored();
    let diff = deploy(upgrade, "--dry-run", 0, "15 unchanged (dry run), 2 updated (dry run)").stdout;
    assert!(diff.contains(r#"image: "web:1" -> "web:2""#) && stored() == before);
    assert!(deploy(upgrade, "", 0, "15 unchanged, 2 updated").stdout.contains("spec.replicas (INITIAL_ONLY)"));
    assert_eq!(web(), "5,web:2");

    cluster.ask("set image -n shop deployment/web web=web:hotfix");
    server.run("hold apps.Deployment shop/web --as alice --for 1h --because outage", "").success();
    assert!(deploy(upgrade, "", 3, "1 blocked, 16 unchanged").stdout.contains("outage"));
    server.run("lift apps.Deployment shop/web --as alice", "").success();
    assert!(deploy(upgrade, "", 0, "16 unchanged, 1 updated").stdout.contains("kubectl-set"));
    let edits = changes(&server, "apps.Deployment shop/web --path spec.template");
    assert_eq!(edits, ["kubectl-set spec.template.spec.containers[name=web].image web:hotfix"]);

    let smaller = format!("{upgrade},extras=false");
    let warnings = deploy(&smaller, "", 0, "1 deleted, 14 unchanged").stderr;
    assert!(warnings.contains("shop/uploads is no longer") && warnings.contains("web-nodes is no longer"));
    deploy(&smaller, "--prune-all", 0, "2 deleted, 14 unchanged");
    assert!(!postgres.dump().contains("hunter2") && !postgres.dump().contains("aHVudGVyMi"));

    let deleted = run(&mut cluster.fieldwarden(&server.url, "delete -f - --as web -n shop"), &rendered(&smaller));
    assert_eq!((deleted.code, results(&deleted).as_str()), (0, "14 deleted"), "{deleted:?}");
    assert_eq!(cluster.ask("get -n shop deployments,services,secrets,roles -o name"), "");
}

fn map(name: &str, data: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n  {data}\n")
}

#[test]
#[ignore = "needs Postgres and Kubernetes"]
fn nothing_is_lost_to_bad_input_a_failure_or_another_manager() {
    let (postgres, cluster) = (Postgres::start(), Cluster::start(""));
    let server = postgres.serve(&[]);
    let apply = |flags: &str, manifests: &[&str]| cluster.apply(&server, flags, &manifests.join("---\n"));
    let names = || cluster.ask("get cm -o jsonpath={.items[*].metadata.name}");
    let (a, b) = (map("a", "key: x"), map("b", "key: x"));
    apply("--as web", &[&a]).success();

    let old = "{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, metadata: {name: h}}\n";
    apply("--as web --prune", &[&b, old]).fails_with(1, "write `apiVersion: autoscaling/v2`");
    apply("--as web --prune", &[&b, &b]).fails_with(1, "is also in stdin, object 1");
    apply("--as web --prune", &[&b, &a.replace("ConfigMap", "Configmap")]).fails_with(1, "did you mean core.ConfigMap");
    apply("--as web --prune", &["# nothing\n", ""]).fails_with(1, "the input has no objects");
    assert_eq!(names(), "a");
    apply("--as web --prune", &[&b, &map("c", "key: x").replace("\ndata", "\ndate")])
        .fails_with(1, "nothing was pruned");
    assert_eq!(names(), "a b");

    apply("--as other", &[&map("a", "key: theirs")]).fails_with(3, "OWNED_BY_OTHER");
    apply("--as other", &[&map("a", "own: theirs")]).success();
    // Neither is what `web` declared: it failed to create the one, and the other has been made anew.
    apply("--as web", &[&map("d", "key: x")]).success();
    apply("--as web --scope elsewhere", &[&map("e", "key: x")]).success();
    for words in ["create configmap c", "delete configmap d", "create configmap d --from-literal=key=x"] {
        cluster.ask(words);
    }
    apply("--as web", &["{apiVersion: v1, kind: ServiceAccount, metadata: {name: bare}}"]).success();
    let pruned = apply("--as web --prune", &[&b]).success();
    assert!(pruned.contains("/a: left to its other managers") && pruned.contains("/bare: deleted"), "{pruned}");
    assert_eq!(
        (names(), cluster.ask("get cm/a -o jsonpath={.data}")),
        ("a b c d e".to_owned(), r#"{"own":"theirs"}"#.to_owned())
    );
}

#[test]
#[ignore = "needs Postgres and Kubernetes"]
fn a_file_as_people_save_it_means_what_kubectl_makes_of_it() {
    let (postgres, cluster) = (Postgres::start(), Cluster::start(""));
    let server = postgres.serve(&[]);
    let clean = cluster.helm("template", "--no-hooks").success();
    cluster.kubectl(&["create", "-f", "-"], &clean);
    let objects = cluster.kubectl(&["create", "-f", "-", "--dry-run=client", "-o", "json"], &clean);
    let items: Result<Vec<serde_json::Value>, _> = serde_json::Deserializer::from_str(&objects).into_iter().collect();
    let list = serde_json::json!({"apiVersion": "v1", "kind": "List", "items": items.unwrap()}).to_string();
    let saved: [(_, Vec<u8>); 4] = [
        ("windows.YML", format!("\u{feff}{}", clean.replace('\n', "\r\n")).into()),
        ("padded.yaml", format!("---\n\n---  \n# empty\n{clean}\n---\n...\n").into()),
        ("stream.json", objects.into()),
        ("list.json", list.into()),
    ];
    for (name, bytes) in saved {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(name), bytes).unwrap();
        let ran = run(cluster.fieldwarden(&server.url, "apply --as web").arg("-f").arg(folder.path()), "");
        assert_eq!((ran.code, results(&ran).as_str()), (0, "14 unchanged"), "{name}: {}{}", ran.stdout, ran.stderr);
    }
    let wide = Vec::from_iter([0xfeff].into_iter().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes));
    std::fs::write(cluster.path("powershell.yaml"), wide).unwrap();
    run(cluster.fieldwarden(&server.url, "apply --as web").arg("-f").arg(cluster.path("powershell.yaml")), "")
        .fails_with(1, "save it as UTF-8");
}

#[test]
#[ignore = "needs Postgres and Kubernetes"]
fn what_is_still_needed_is_not_pruned_or_deleted() {
    let (postgres, cluster) = (Postgres::start(), Cluster::start(""));
    let server = postgres.serve(&[]);
    let apply = |flags: &str, manifests: &[&str]| cluster.apply(&server, flags, &manifests.join("\n---\n"));
    let delete = |manifests: &[&str]| {
        run(&mut cluster.fieldwarden(&server.url, "delete -f - --as web -n shop"), &manifests.join("\n---\n"))
    };
    let (own, prune) = ("--as web -n shop", "--as web -n shop --prune --prune-all");
    let shop = "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}";
    let bell = |name| format!("{{apiVersion: example.com/v1, kind: Bell, metadata: {{name: {name}}}}}");
    let user = |used| map("user", &format!("uses: {used}"));
    apply(own, &[shop, BELL, &bell("own"), &user("old"), &map("old", "key: x")]).success();

    server.run("hold core.ConfigMap shop/user --as alice --for 1h --because outage", "").success();
    apply(prune, &[&user("new"), &map("new", "key: x")]).fails_with(3, "nothing was pruned");
    server.run("lift core.ConfigMap shop/user --as alice", "").success();

    cluster.kubectl(&["create", "-f", "-"], &bell("theirs"));
    let pruned = apply(prune, &[&user("none")]).success();
    for line in ["bells.example.com: kept, as it would take example.com.Bell theirs", "shop: kept, as it would take"] {
        assert!(pruned.contains(line) && pruned.contains("shop/old: deleted"), "{pruned}");
    }

    let kept = map("kept", "key: x").replace("\ndata", "\n  annotations: {helm.sh/resource-policy: keep}\ndata");
    apply(own, &[&kept]).success();
    delete(&[shop, &kept, &user("none")]).fails_with(3, "it would take core.ConfigMap shop/kept along");
    cluster.ask("annotate -n shop cm/kept helm.sh/resource-policy-");
    apply("--as other -n shop", &[&map("theirs", "key: x")]).success();
    delete(&[shop, &kept]).fails_with(3, "it would take core.ConfigMap shop/theirs along");
    assert_eq!(cluster.ask("get namespace/shop -o jsonpath={.status.phase}"), "Active");
}

#[tokio::test]
#[ignore = "needs Postgres and Kubernetes"]
async fn what_a_manifest_leaves_for_others_to_fill_in_stays() {
    let (postgres, cluster) = (Postgres::start(), Cluster::start("clusterrole-aggregation-controller"));
    let server = postgres.serve(&[]);
    let manifests = "
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: viewer}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {rbac.authorization.k8s.io/aggregate-to-view: 'true'}}]}
rules: []
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: checks}
webhooks:
  - name: checks.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {caBundle: '', service: {namespace: default, name: checks}}
";
    cluster.apply(&server, "--as web", manifests).success();
    eventually(true, async || cluster.ask("get clusterrole/viewer -o jsonpath={.rules}").contains("pods")).await;
    let injection = r#"[{"op":"add","path":"/webhooks/0/clientConfig/caBundle","value":"Y2E="}]"#;
    cluster.ask(&format!("patch validatingwebhookconfiguration/checks --type=json -p {injection}"));
    assert_eq!(results(&cluster.apply(&server, "--as web", manifests)), "2 unchanged");
}
