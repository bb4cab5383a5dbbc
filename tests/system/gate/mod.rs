//! The gate, as the chart registers it with a real API server.

mod binding;
mod cures;
mod failing;
mod holds;
mod night;
mod reconcilers;
mod recording;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::certificates::Keys;
use crate::cluster::Cluster;
use crate::postgres::free_port;
use crate::support::*;

pub struct Gated {
    pub cluster: Cluster,
    pub address: String,
    _agent: Process,
    keys: Keys,
    metrics: String,
}

impl Gated {
    /// No pod runs here, so only the webhook's address and authority differ from the chart's.
    pub async fn start(cluster: Cluster, server: &Server, flags: &str) -> Self {
        let (keys, [address, metrics]) = (Keys::new(), [(); 2].map(|()| format!("127.0.0.1:{}", free_port())));
        let [certificate, key] = ["server.crt", "server.key"].map(|name| keys.path(name));
        let flags = format!("{flags} --gate-listen {address} --gate-cert-file {certificate} --gate-key-file {key}");
        let agent = cluster.agent(&server.url, &format!("{flags} --metrics-listen {metrics}")).await;

        let mut helm = cluster.tool("helm");
        helm.args(["template", "warden", "-n", "warden", "--show-only", "templates/agent/webhook.yaml"]);
        let rendered = run(helm.arg(repository("deploy/helm/fieldwarden")).args(CHART_FLAGS.split(' ')), "").success();
        let objects = fieldwarden_core::document::yaml::parse_manifests(&rendered).unwrap();
        let objects = objects.iter().map(|object| serde_json::from_str::<Value>(&object.to_string()).unwrap());
        for mut webhooks in objects.filter(|object| object["kind"].as_str().unwrap().ends_with("WebhookConfiguration"))
        {
            for webhook in webhooks["webhooks"].as_array_mut().unwrap() {
                let url = format!("https://{address}{}", webhook["clientConfig"]["service"]["path"].as_str().unwrap());
                webhook["clientConfig"] = json!({"url": url, "caBundle": BASE64_STANDARD.encode(keys.read("ca.crt"))});
            }
            cluster.kubectl(&["create", "-f", "-"], &webhooks.to_string());
        }

        let gated = Self { cluster, address, _agent: agent, keys, metrics };
        eventually(true, async || {
            gated.cluster.ask("create configmap probe --dry-run=server");
            gated.reviews("passed") > 0
        })
        .await;
        eventually(true, async || server.run("agents -o json", "").stdout.contains(r#""last": true"#)).await;
        gated
    }

    pub fn reviews(&self, result: &str) -> u32 {
        let mut curl = std::process::Command::new("curl");
        let text = run(curl.args(["-sS", "--noproxy", "*", &format!("http://{}/metrics", self.metrics)]), "").success();
        let is_wanted = |line: &&str| line.starts_with("fieldwarden_gate_reviews_total") && line.contains(result);
        text.lines().find(is_wanted).unwrap().rsplit(' ').next().unwrap().parse().unwrap()
    }

    /// Runs kubectl as a user who may do everything.
    pub fn by(&self, user: &str, words: &str) -> Ran {
        let mut kubectl = self.cluster.tool("kubectl");
        run(kubectl.args(["--as", user, "--as-group", "system:masters"]).args(words.split(' ')), "")
    }
}

const CHART_FLAGS: &str = "--set agent.enabled=true,gate.enabled=true,access.enabled=false,insecure=true";

/// Each event of a type, the oldest first, as its user and its first field.
pub fn events(server: &Server, resource: &str, kind: &str) -> Vec<String> {
    let ran = server.run(&format!("history {resource} --type {kind} --limit 0 -o json"), "");
    let history: Value = serde_json::from_str(&ran.stdout).unwrap_or_default();
    let line = |event: &Value| {
        [&event["user"], &event["changes"][0]["path"]].map(|text| text.as_str().unwrap_or("-")).join(" ")
    };
    history["events"].as_array().into_iter().flatten().rev().map(line).collect()
}
