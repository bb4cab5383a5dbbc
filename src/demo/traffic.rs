//! Controllers, an autoscaler and a person on call, who between them cause all that the dashboards show.

use std::collections::HashMap;
use std::time::Duration;

use fieldwarden_client::{describe, is_outage};
use serde_json::{Value, json};
use tokio::time::{Instant, MissedTickBehavior};
use tonic::Status;

use crate::client::Client;
use crate::proto::propose_request::Observed;
use crate::proto::*;

const POLICIES: [&str; 2] = [include_str!("node-pool.policy.yaml"), include_str!("service.policy.yaml")];
const POOL: &str = "demo.NodePool";
const SERVICE: &str = "demo.Service";
const SCOPE: &str = "demo";
const ROUND: Duration = Duration::from_secs(1);
const INTERVENTION: crate::proto::Duration = crate::proto::Duration { seconds: 30, nanos: 0 };

/// Stands in for the API that the controllers write to.
struct World {
    remote: Client,
    live: HashMap<&'static str, Value>,
}

pub async fn run(remote: Client, length: Option<Duration>, note: fn(String)) -> anyhow::Result<()> {
    let files = POLICIES.map(|text| PolicyFile { text: text.to_owned(), ..Default::default() }).into();
    remote
        .policies()
        .apply_policies(ApplyPoliciesRequest { prune_scopes: Vec::new(), files, validate_only: false })
        .await?;
    note(format!("Playing controllers. To follow them: fieldwarden watch --scope {SCOPE}"));
    let (mut world, started) = (World { remote, live: HashMap::new() }, Instant::now());
    let mut ticks = tokio::time::interval(ROUND);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    for round in (0..).take_while(|_| length.is_none_or(|length| started.elapsed() < length)) {
        ticks.tick().await;
        match world.play(round).await {
            Err(status) if is_outage(&status) => note(describe(&status)),
            played => played?,
        }
    }
    Ok(())
}

fn resource(kind: &str, name: &str) -> Option<ResourceRef> {
    Some(ResourceRef { kind: kind.to_owned(), name: name.to_owned(), scope: SCOPE.to_owned() })
}

fn wish(kind: &str, manager: &str, desired: &Value) -> ProposeRequest {
    let (manager, desired_json) = (manager.to_owned(), desired.to_string());
    ProposeRequest { resource: resource(kind, ""), manager, desired_json, ..Default::default() }
}

impl World {
    async fn play(&mut self, round: u64) -> Result<(), Status> {
        let pool = wish(POOL, "terraform", &json!({"nodeCount": 3, "version": format!("1.{}", 30 + round / 60)}));
        let service =
            wish(SERVICE, "argo", &json!({"image": format!("shop:{}", round / 20), "timeout": "10s", "tier": "gold"}));
        for name in ["web", "batch"] {
            self.reconcile(name, &pool).await?;
            self.change(name, "nodeCount", json!(4 + round % 7));
        }
        for name in ["catalog", "search", "cart", "payments"] {
            self.reconcile(name, &service).await?;
        }
        // A script keeps undoing a release, and a second controller wants the first one's field.
        self.change("search", "image", json!("shop:hotfix"));
        self.reconcile("cart", &wish(SERVICE, "flux", &json!({"image": "shop:canary"}))).await?;

        let timeout = ["20s", "30s", "soon"][round as usize % 3];
        let annotations =
            [("demo/timeout", timeout), ("demo/tier", "bronze")].map(|(key, value)| (key.into(), value.into()));
        self.reconcile("checkout", &ProposeRequest { annotations: annotations.into(), ..service }).await?;
        self.resize_slowly(round).await?;
        if round % 60 < 10 && round % 2 == 1 { self.step_in().await } else { Ok(()) }
    }

    fn change(&mut self, name: &'static str, field: &str, value: Value) {
        self.live.entry(name).or_insert(json!({}))[field] = value;
    }

    async fn reconcile(&mut self, name: &'static str, wish: &ProposeRequest) -> Result<(), Status> {
        if let Some(patch) = self.ask(name, wish, WriteResult::Applied).await? {
            json_patch::merge(self.live.entry(name).or_insert(json!({})), &patch);
        }
        Ok(())
    }

    /// Proposes and, if there is a patch, confirms it with `result`.
    async fn ask(&self, name: &str, wish: &ProposeRequest, result: WriteResult) -> Result<Option<Value>, Status> {
        let resource = wish.resource.as_ref().and_then(|of| resource(&of.kind, name));
        let observed = self.live.get(name).map_or(Observed::Missing(true), |live| Observed::LiveJson(live.to_string()));
        let request = ProposeRequest { resource: resource.clone(), observed: Some(observed), ..wish.clone() };
        let ProposeResponse { patch_json, decision_id, .. } = self.remote.broker().propose(request).await?.into_inner();
        let Ok(patch) = serde_json::from_str(&patch_json) else { return Ok(None) };
        let (manager, result) = (wish.manager.clone(), result.into());
        self.remote
            .broker()
            .confirm(ConfirmRequest { resource, manager, decision_id, result, ..Default::default() })
            .await?;
        Ok(Some(patch))
    }

    /// The target accepts each new size, and shows it 20 rounds later.
    async fn resize_slowly(&mut self, round: u64) -> Result<(), Status> {
        let size = |step: u64| json!(100 + 10 * (step % 10));
        self.change("gpu", "diskGb", size(round / 20));
        let wish = wish(POOL, "terraform", &json!({"diskGb": size(round / 20 + 1)}));
        self.ask("gpu", &wish, WriteResult::Accepted).await.map(drop)
    }

    async fn step_in(&mut self) -> Result<(), Status> {
        let (duration, because) = (Some(INTERVENTION), "an incident".to_owned());
        let (resource, manager) = (resource(SERVICE, "payments"), "on-call".to_owned());
        let hold = HoldRequest { resource, manager, duration, because: because.clone(), ..Default::default() };
        self.remote.admin().hold(hold).await?;
        self.change("payments", "image", json!("shop:rolled-back"));
        let selector = Selector {
            kind: POOL.to_owned(),
            name: "batch".to_owned(),
            scope: Some(SCOPE.to_owned()),
            ..Default::default()
        };
        self.remote
            .admin()
            .pause(PauseRequest { selector: Some(selector), duration, because, ..Default::default() })
            .await
            .map(drop)
    }
}
