//! What the command line shows to someone in a hurry.

use crate::postgres::Postgres;
use crate::support::*;

#[test]
#[ignore = "needs Postgres"]
fn a_deployment_fits_one_screen_with_its_trouble_first() {
    let postgres = Postgres::start();
    let server = postgres.serve(&[]);
    let [desired, live] = ["desired", "live"].map(|name| repository(&format!("src/bench/deployment.{name}.json")));
    let propose = |flags: &str, stdin| {
        server.run(&format!("propose apps.Deployment web --live {} {flags}", live.display()), stdin)
    };
    propose(&format!("--as helm --desired {} --source 3f9c2ab", desired.display()), "").success();
    let rival = "{spec: {replicas: 77}, metadata: {labels: {new: label}}}";
    propose("--as ci --desired - --dry-run", rival).fails_with(0, "UPDATE");
    propose("--as ci --desired - --fail-if-blocked", rival).fails_with(3, "UPDATE");
    assert!(server.run("history", "").success().contains("from 3f9c2ab\n"));

    let blame = |flags: &[&str]| {
        let mut command = command();
        run(
            command.env("COLUMNS", "80").args(["blame", "apps.Deployment", "web", "--server", &server.url]).args(flags),
            "",
        )
        .success()
    };
    let (short, whole) = (blame(&[]), blame(&["--all"]));
    println!("{short}");
    assert!(short.lines().count() <= 24 && short.lines().all(|line| line.chars().count() <= 80), "{short}");
    assert!(
        short.lines().take(6).any(|line| line.contains("ci wants 77: OWNED_BY_OTHER")) && !short.contains("helm wants"),
        "{short}"
    );
    assert!(whole.lines().count() > 48 && whole.contains("selector") && whole.contains(r#"[name="#), "{whole}");

    let without_writers = format!("propose apps.Deployment other --as ci --desired - --live {}", desired.display());
    assert!(server.run(&without_writers, "{}").stderr.contains("--show-managed-fields"));
}
