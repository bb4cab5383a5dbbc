//! The examples in the docs are run, and what the docs list is compared with the code.

use fieldwarden_core::policy::BUILTIN;
use std::collections::HashMap;

use fieldwarden::internal::grpc::Rules;
use fieldwarden_core::engine::{Outcome, Reason, WarningCode};
use fieldwarden_core::policy::Policy;
use fieldwarden_core::scenario::{self, MemoryBroker};

use crate::support::{fieldwarden, files, repository};

#[test]
fn every_yaml_example_is_a_clean_policy_or_a_passing_scenario() {
    let mut examples = 0;
    for page in files("docs", ".md").into_iter().chain([repository("README.md")]) {
        let text = std::fs::read_to_string(&page).unwrap();
        let blocks: Vec<_> = text.split("```yaml\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
        let named: HashMap<_, _> = blocks
            .iter()
            .filter_map(|block| Some((block.lines().next()?.strip_prefix("# ")?, block.to_string())))
            .collect();
        for block in blocks {
            examples += 1;
            if !block.lines().any(|line| line.starts_with("scenario:")) {
                let (_, findings) = Policy::load_with(block, &BUILTIN);
                assert!(findings.errors.is_empty() && findings.warnings.is_empty(), "{}: {findings:?}", page.display());
                continue;
            }
            let read_file = |name: &str| named.get(name).cloned().ok_or("it is not on this page".to_owned());
            for scenario in scenario::parse(block, scenario::Sources { read_file: &read_file, bases: &BUILTIN }) {
                let failures = scenario::play(&scenario.unwrap(), &mut MemoryBroker::default()).failures;
                assert!(failures.is_empty(), "{}: {failures:?}", page.display());
            }
        }
    }
    assert!(examples > 10);
}

#[test]
fn every_outcome_reason_and_warning_is_documented() {
    let page = std::fs::read_to_string(repository("docs/reasons.md")).unwrap();
    let names = Outcome::NAMED
        .iter()
        .map(|named| named.0)
        .chain(Reason::NAMED.iter().map(|named| named.0))
        .chain(WarningCode::NAMED.iter().map(|named| named.0));
    assert_eq!(names.filter(|name| !page.contains(&format!("`{name}`"))).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_example_access_file_is_valid() {
    let page = std::fs::read_to_string(repository("docs/access.md")).unwrap();
    let example = page.split("```access\n").nth(1).unwrap().split("```").next().unwrap();
    let rules = Rules::read("access.md".as_ref(), example.as_bytes()).unwrap();
    assert_eq!((rules.counts(), rules.warnings), ([1, 1, 3], Vec::new()));
}

#[test]
fn every_flag_of_serve_and_every_reason_for_an_error_is_documented() {
    let read = |path| std::fs::read_to_string(repository(path)).unwrap();
    let help = fieldwarden(&["serve", "--help"]).success();
    let lists = [
        (help.split("Reaching a broker").next().unwrap().to_owned(), r"(?m)^ +(--[a-z-]+)", "docs/server.md"),
        (read("src/grpc/status.rs"), r#"Code::\w+,\s+"(\w+)""#, "docs/api.md"),
    ];
    for (source, pattern, page) in lists {
        let (names, page) = (regex::Regex::new(pattern).unwrap(), read(page));
        let names = Vec::from_iter(names.captures_iter(&source).map(|found| found[1].to_owned()));
        assert!(names.len() > 20, "{names:?}");
        assert_eq!(Vec::from_iter(names.iter().filter(|name| !page.contains(&format!("`{name}")))), [""; 0]);
    }
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let (links, mut broken) = (regex::Regex::new(r"\]\(([^):#]*)(?:#([^)]*))?\)").unwrap(), Vec::new());
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    let beside_docs = ["README.md", "CONTRIBUTING.md", "SECURITY.md", "clients/go/README.md"].map(repository);
    for page in files("docs", ".md").into_iter().chain(beside_docs) {
        let text = std::fs::read_to_string(&page).unwrap();
        let prose = String::from_iter(text.split("```").step_by(2));
        for link in links.captures_iter(&prose) {
            let target = if link[1].is_empty() { page.clone() } else { page.parent().unwrap().join(&link[1]) };
            let has_heading = |wanted: regex::Match| {
                std::fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == wanted.as_str())
            };
            if !target.exists() || !link.get(2).is_none_or(has_heading) {
                broken.push(format!("{}: {}", page.display(), &link[0]));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}
