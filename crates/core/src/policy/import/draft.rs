//! A policy as it is gathered, and its text.

use std::collections::BTreeMap;
use std::fmt::Write;

use indexmap::IndexMap;

use crate::document::Value;

const MOST_PLACES_NAMED: usize = 3;

/// In the order of the rules: what is never sent cannot be refused as immutable.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Section {
    SetByServer,
    Identity,
    /// Once this condition, if any, holds.
    Immutable(Option<String>),
}

#[derive(Default)]
pub(super) struct Draft {
    kind: String,
    pub base: Option<String>,
    pub name_field: Option<String>,
    pub target_version: Option<String>,
    pub version_field: Option<String>,
    pub reads_managed_fields: bool,
    traits: IndexMap<String, Vec<String>>,
    rules: BTreeMap<Section, Vec<String>>,
    notes: IndexMap<&'static str, Vec<String>>,
}

/// Quoted unless YAML is sure to read it as this text. `marks` may appear besides letters and digits.
fn scalar(text: &str, marks: &str) -> String {
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
        && !["true", "false", "null"].contains(&text.to_lowercase().as_str());
    match text {
        _ if is_plain => text.to_owned(),
        _ if text.chars().all(|c| c.is_ascii_graphic() && c != '\'') => format!("'{text}'"),
        _ => Value::from(text).to_string(),
    }
}

fn pattern(text: &str) -> String {
    scalar(text, "._-[]*")
}

pub(super) fn flow_list(names: &[&str]) -> String {
    format!("[{}]", names.iter().map(|name| scalar(name, "._-")).collect::<Vec<_>>().join(", "))
}

impl Draft {
    pub fn new(kind: String) -> Self {
        Self { kind, ..Self::default() }
    }

    pub fn add_trait(&mut self, place: &str, text: &str) {
        self.traits.entry(place.to_owned()).or_default().push(text.to_owned());
    }

    /// It takes the place of what was said before.
    pub fn hide(&mut self, place: &str, how: &str) {
        self.traits.entry(place.to_owned()).or_default().retain(|text| !text.starts_with("hidden:"));
        self.add_trait(place, &format!("hidden: {how}"));
    }

    pub fn hide_unless_said(&mut self, place: &str, how: &str) {
        if !self.traits.get(place).is_some_and(|traits| traits.iter().any(|text| text.starts_with("hidden:"))) {
            self.hide(place, how);
        }
    }

    pub fn require(&mut self, place: &str) {
        self.traits.entry(place.to_owned()).or_default().retain(|text| !text.starts_with("required:"));
        self.add_trait(place, "required: true");
    }

    pub fn add_rule(&mut self, section: Section, place: &str) {
        self.rules.entry(section).or_default().push(place.to_owned());
    }

    /// `place` is empty for the resource as a whole.
    pub fn add_note(&mut self, problem: &'static str, place: &str) {
        self.notes.entry(problem).or_default().extend((!place.is_empty()).then(|| place.to_owned()));
    }

    pub fn notes(&self) -> Vec<String> {
        let note = |(problem, places): (&&str, &Vec<String>)| match places.split_at(places.len().min(MOST_PLACES_NAMED))
        {
            ([], _) => (*problem).to_owned(),
            (named, []) => format!("{problem}: {}", named.join(", ")),
            (named, rest) => format!("{problem}: {} and {} more", named.join(", "), rest.len()),
        };
        self.notes.iter().map(note).collect()
    }

    pub fn text(&self) -> String {
        let mut text = String::new();
        // Writing to a string cannot fail.
        let _ = self.write(&mut text);
        text
    }

    fn write(&self, out: &mut String) -> std::fmt::Result {
        writeln!(out, "kind: {}", pattern(&self.kind))?;
        if let Some(base) = &self.base {
            writeln!(out, "extends: {}", scalar(base, "._-/"))?;
        }
        if let Some(path) = &self.name_field {
            writeln!(out, "nameField: {}", pattern(path))?;
        }
        if let Some(version) = &self.target_version {
            writeln!(out, "targetVersion: {}", pattern(version))?;
        }
        if let Some(path) = &self.version_field {
            writeln!(out, "versionField: {}", pattern(path))?;
        }
        if self.reads_managed_fields {
            writeln!(out, "attribution: managedFields")?;
        }
        if !self.traits.is_empty() {
            writeln!(out, "fields:")?;
        }
        for (place, traits) in &self.traits {
            writeln!(out, "  {}: {{{}}}", pattern(place), traits.join(", "))?;
        }
        if !self.rules.is_empty() {
            writeln!(out, "rules:")?;
        }
        let mut immutables = 0;
        for (section, places) in &self.rules {
            match section {
                Section::SetByServer => {
                    writeln!(out, "  - name: read-only\n    mode: never\n    because: the target sets it")?
                }
                Section::Identity => {
                    writeln!(out, "  - name: identity\n    onDrop: keep\n    because: it names the object")?
                }
                Section::Immutable(when) => {
                    immutables += 1;
                    let number = if immutables == 1 { String::new() } else { format!("-{immutables}") };
                    writeln!(
                        out,
                        "  - name: immutable{number}\n    mode: immutable\n    because: the target refuses to change it"
                    )?;
                    when.iter().try_for_each(|when| writeln!(out, "    when: {}", scalar(when, " !=")))?;
                }
            }
            writeln!(out, "    path:")?;
            places.iter().try_for_each(|place| writeln!(out, "      - {}", pattern(place)))?;
        }
        Ok(())
    }
}
