//! `serve` and `demo` on the embedded database.

use crate::support::{Server, claims_survive_a_kill, fieldwarden};

#[tokio::test]
async fn one_data_folder_keeps_its_claims_and_has_one_broker() {
    let folder = tempfile::tempdir().unwrap();
    // Deeper than a Unix socket's path can be.
    let data = folder.path().join("a folder with spaces ".repeat(6)).display().to_string();
    claims_survive_a_kill(|| Server::start(&["--data-dir", &data])).await;

    let server = Server::start(&["--data-dir", &data]);
    let second = fieldwarden(&["serve", "--listen", "127.0.0.1:0", "--data-dir", &data]);
    second.fails_with(1, "is in use by another fieldwarden");
    assert_eq!(second.stderr.lines().count(), 1);

    let printed = server.run("propose gke.NodePool web --as me --desired - --missing", "nodeCount: 3").success();
    assert!(printed.starts_with("CREATE: sends nodeCount\npatch: {\"nodeCount\":3}\n"), "{printed}");
    server.run("policy delete eks.Nodegroup", "").success();
    server.run("policy apply -", "kind: gke.NodePool").success();
    assert!(server.terminate().success());

    // The shipped policies fill only kinds that have never had one.
    let server = Server::start(&["--data-dir", &data]);
    assert_eq!(server.run("policy get gke.NodePool", "").success(), "kind: gke.NodePool");
    server.run("policy get eks.Nodegroup", "").fails_with(1, "NOT_FOUND");
}

#[test]
fn the_demo_tells_seven_stories_in_which_the_broker_stops_a_harmful_write() {
    let told = fieldwarden(&["demo"]).success();
    assert!(told.lines().all(|line| line.chars().count() <= 100) && told.starts_with("\n1. Helm"), "{told}");
    for line in [
        "naive would send    spec.replicas: 12 → 2",
        "naive would send    capacityScaler: 0.75 → 0.5\n     fieldwarden sends   nothing",
        "naive would send    diskSizeGB: 64 → 40",
        "naive would send    nodeCount: 0 → 4\n     fieldwarden sends   nothing",
        "OVERRIDE_INVALID",
        "raise scalingConfig.maxSize to 30",
        "7. `tofu apply` edits a node group",
    ] {
        assert!(told.contains(line), "{line} is not in\n{told}");
    }
}
