//! Finds the repository's files and scenarios, for the tests of both crates.

use std::path::{Path, PathBuf};

use fieldwarden_core::policy::BUILTIN;
use fieldwarden_core::scenario::{self, Scenario};

pub fn repository(path: &str) -> PathBuf {
    let mut folders = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    folders.find(|folder| folder.join("deploy").is_dir()).unwrap().join(path)
}

/// The files under `folder` whose names end so, in order.
pub fn files(folder: &str, ending: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(repository(folder))
        .sort_by_file_name()
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    entries.filter(|path| path.to_string_lossy().ends_with(ending)).collect()
}

/// The shipped scenarios and the project's own, each with its file's name.
pub fn all_scenarios() -> Vec<(String, Scenario)> {
    let read = |path: PathBuf| {
        let beside = |name: &str| std::fs::read_to_string(path.with_file_name(name)).map_err(|error| error.to_string());
        let name = path.strip_prefix(repository("")).unwrap().display().to_string();
        let parsed = scenario::parse(
            &std::fs::read_to_string(&path).unwrap(),
            scenario::Sources { read_file: &beside, bases: &BUILTIN },
        );
        parsed
            .into_iter()
            .map(|scenario| (name.clone(), scenario.unwrap_or_else(|problems| panic!("{name}: {problems:?}"))))
            .collect::<Vec<_>>()
    };
    ["deploy/policies", "tests/scenarios"]
        .iter()
        .flat_map(|folder| files(folder, ".scenario.yaml"))
        .flat_map(read)
        .collect()
}
