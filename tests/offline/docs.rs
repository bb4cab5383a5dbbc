//! The examples in the docs are run, and what the docs list is compared with the code.

use fieldwarden_core::policy::BUILTIN;
use std::collections::HashMap;
use std::path::Path;

use fieldwarden::internal::grpc::Rules;
use fieldwarden_core::engine::{Outcome, Reason, WarningCode};
use fieldwarden_core::policy::Policy;
use fieldwarden_core::scenario::{self, MemoryBroker};

use crate::support::{files, repository};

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
    let page = std::fs::read_to_string(repository("docs/reference/reasons.md")).unwrap();
    let names = Outcome::NAMED
        .iter()
        .map(|named| named.0)
        .chain(Reason::NAMED.iter().map(|named| named.0))
        .chain(WarningCode::NAMED.iter().map(|named| named.0));
    assert_eq!(names.filter(|name| !page.contains(&format!("`{name}`"))).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_example_access_file_is_valid() {
    let page = std::fs::read_to_string(repository("docs/install.md")).unwrap();
    let example = page.split("```access\n").nth(1).unwrap().split("```").next().unwrap();
    let rules = Rules::read("install.md".as_ref(), example.as_bytes()).unwrap();
    assert_eq!((rules.counts(), rules.warnings), ([1, 1, 3], Vec::new()));
}

fn leads_somewhere(target: &Path, heading: Option<regex::Match>) -> bool {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    let has_heading = |wanted: regex::Match| {
        let text = std::fs::read_to_string(target).unwrap();
        text.lines().any(|line| line.starts_with('#') && anchor(line) == wanted.as_str())
    };
    target.exists() && heading.is_none_or(has_heading)
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let (links, mut broken) = (regex::Regex::new(r"\]\(([^):#]*)(?:#([^)]*))?\)").unwrap(), Vec::new());
    let beside_docs =
        ["README.md", "ARCHITECTURE.md", "CHANGELOG.md", "CONTRIBUTING.md", "SECURITY.md", "clients/go/README.md"]
            .map(repository);
    for page in files("docs", ".md").into_iter().chain(beside_docs) {
        let text = std::fs::read_to_string(&page).unwrap();
        let prose = String::from_iter(text.split("```").step_by(2));
        for link in links.captures_iter(&prose) {
            let target = if link[1].is_empty() { page.clone() } else { page.parent().unwrap().join(&link[1]) };
            if !leads_somewhere(&target, link.get(2)) {
                broken.push(format!("{}: {}", page.display(), &link[0]));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn every_page_and_heading_that_an_alert_a_dashboard_or_the_chart_names_exists() {
    let (names, mut found) = (regex::Regex::new(r"docs/[a-z/-]+\.md(#([a-z-]+))?").unwrap(), 0);
    for file in [".json", ".yaml", ".txt"].into_iter().flat_map(|ending| files("deploy", ending)) {
        for name in names.captures_iter(&std::fs::read_to_string(&file).unwrap()) {
            let page = repository(name[0].split('#').next().unwrap());
            assert!(leads_somewhere(&page, name.get(2)), "{}: {}", file.display(), &name[0]);
            found += 1;
        }
    }
    assert!(found > 20);
}

#[test]
fn the_manual_stays_short() {
    let pages = files("docs", ".md").into_iter().filter(|page| page.parent() == Some(&repository("docs")));
    let words = pages
        .chain([repository("README.md")])
        .map(|page| std::fs::read_to_string(page).unwrap().split_whitespace().count());
    let words: usize = words.sum();
    assert!((10_000..=28_000).contains(&words), "{words}");
}
