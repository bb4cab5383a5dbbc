//! The modules depend on each other in one direction, and the pure ones on nothing of the world.

use std::process::Command;

use crate::support::{files, repository, run};

/// Each folder's modules, of which none may import a later one.
const LAYERS: &[(&str, &[&str])] = &[
    ("src", &["telemetry", "store", "broker", "grpc", "ui", "server", "bench", "demo", "cli"]),
    ("crates/core/src", &["document", "policy", "engine", "format", "scenario"]),
    ("crates/core/src/engine", &["model", "tree", "reshape", "learn", "read", "decide", "patch", "explain", "record"]),
];

fn mentions(folder: &str, words: &[String]) -> Vec<String> {
    let sources = files(folder, ".rs");
    assert!(!sources.is_empty(), "{folder}");
    let in_file = |path: &std::path::PathBuf| {
        let source = std::fs::read_to_string(path).unwrap();
        words
            .iter()
            .filter(|word| source.contains(*word))
            .map(|word| format!("{}: {word}", path.display()))
            .collect::<Vec<_>>()
    };
    sources.iter().flat_map(in_file).collect()
}

/// The libraries that a package is built from.
fn dependencies(arguments: &[&str]) -> Vec<String> {
    let tree = ["tree", "--offline", "--edges", "normal", "--prefix", "none", "--format", "{lib}"];
    let tree = run(Command::new(env!("CARGO")).current_dir(repository("")).args(tree).args(arguments), "").success();
    tree.lines().map(str::to_owned).collect()
}

#[test]
fn no_module_imports_a_later_one() {
    for (folder, modules) in LAYERS {
        let parent = if folder.ends_with("engine") { "crate::engine" } else { "crate" };
        for (place, module) in modules.iter().enumerate() {
            let later =
                modules[place + 1..].iter().flat_map(|later| ["::", ";"].map(|end| format!("{parent}::{later}{end}")));
            let later: Vec<_> = later.chain([format!("{parent}::{{")]).collect();
            assert_eq!(mentions(&format!("{folder}/{module}"), &later), [""; 0]);
        }
    }
}

#[test]
fn the_core_has_no_network_database_clock_or_randomness() {
    let mut impure = dependencies(&["--package", "fieldwarden-core"]);
    assert!(impure.contains(&"cel".to_owned()), "{impure:?}");
    impure.retain(|name| ["prost", "tokio", "tonic", "sqlx", "rand", "getrandom"].contains(&name.as_str()));
    assert_eq!(impure, [""; 0]);
    // The standard library and chrono have these too.
    let calls = ["::now()", "SystemTime", "std::fs", "std::env", "std::net"];
    assert_eq!(mentions("crates/core/src", &calls.map(str::to_owned)), [""; 0]);
}

#[test]
fn the_client_alone_brings_no_database_or_expression_language() {
    let crates = |features: &str| {
        let all = dependencies(&["--package", "fieldwarden", "--no-default-features", "--features", features]);
        ["sqlx", "sqlx_postgres", "cel", "clap"].map(|name| all.iter().any(|line| line == name))
    };
    assert_eq!((crates(""), crates("server")), ([false; 4], [true; 4]));
}
