//! Mistakes with the traits that change how a document is read or written: `text`, keys by expression, `members`,
//! `aliasOf`, `nullable` and `clearWith`.

use super::Lint;
use crate::document::yaml::{Node, Position};
use crate::document::{Pattern, Segment, Step, TextFormat};
use crate::policy::{Alias, FieldTraits, ListKind, Shape};

impl Lint<'_> {
    pub(super) fn conversions(&mut self, field: &FieldTraits, node: &Node, at: Position) {
        let (steps, shape) = (&field.pattern.0, self.shape(&field.pattern.0));
        if let Some(format) = &field.text {
            self.text(format, field, &shape, at);
        }
        let is_in_text = (1..=steps.len()).any(|length| self.shape(&steps[..length]).text().is_some());
        if field.write_only == Some(true) && is_in_text || field.text.is_some() && shape.is_write_only() {
            self.error(
                at,
                "`writeOnly` cannot work with `text`, as live's mask would be written back; use `sensitive`",
            );
        }
        if let Some(ListKind::Computed(keys)) = &field.list {
            let reads = keys.iter().flat_map(|key| key.expression.places().iter().map(move |read| (key, read)));
            for (key, read) in reads {
                let inner = read.keys.iter().map(|key| Step::Literal(Segment::Key(key.clone())));
                if self.has_secret(&Pattern(steps.iter().cloned().chain([Step::AnyItem]).chain(inner).collect())) {
                    self.error(at, format!("the key `{}` reads a secret, which would appear in paths", key.name));
                }
            }
        }
        self.traits_of_alias(&field.pattern, node);
        if let Some(alias) = &field.alias {
            self.alias(alias, at);
        }
        if field.caseless == Some(true)
            && steps.last().is_some_and(Step::is_item)
            && !self.shape(&steps[..steps.len() - 1]).key_fields().is_empty()
        {
            self.error(
                at,
                "`members: caseless` cannot apply to an item with key fields; give the list keys by expression",
            );
        }
        if let Some(value) = &field.clear_with {
            let has_items = value.as_list().is_some_and(|items| !items.is_empty());
            if steps.last().is_some_and(Step::is_item) {
                self.warn(
                    at,
                    "`clearWith` has no effect on an item, which always goes; put it on the list or on a member",
                );
            } else if has_items && *shape.list_kind() != ListKind::Atomic {
                self.error(at, "a list with items of its own can be cleared only with an empty value, such as []");
            } else if field.text.is_some() && !value.is_container() {
                self.error(at, "beside `text`, `clearWith` is a document; write [] or {} for an empty one");
            }
        }
    }

    fn text(&mut self, format: &TextFormat, field: &FieldTraits, shape: &Shape<'_>, at: Position) {
        if field.pattern.0.last() == Some(&Step::AnyDepth) {
            self.error(at, "`text` cannot apply at every depth; name the strings that hold documents");
        }
        if !matches!(format, TextFormat::Split(_)) {
            return;
        }
        if shape.any_item().is_sensitive() {
            self.error(at, "the items of a `split` cannot be sensitive, as they appear in paths");
        }
        if matches!(field.list, Some(ListKind::Keyed(_))) || field.one_of.is_some() || field.caseless == Some(true) {
            self.error(at, "a `split` gives a list of strings, which have no members; for keys, write an expression");
        }
    }

    fn traits_of_alias(&mut self, pattern: &Pattern, node: &Node) {
        const OF_AN_ALIAS: [&str; 5] = ["aliasOf", "encode", "sensitive", "nullable", "text"];
        let Some(alias) = self.policy.aliases.iter().find(|alias| alias.source().includes(pattern)) else { return };
        for other in
            node.members().unwrap_or_default().iter().filter(|other| !OF_AN_ALIAS.contains(&other.key.as_str()))
        {
            self.warn(other.at, format!("`{}` has no effect on an alias; give it to `{}`", other.key, alias.target()));
        }
    }

    fn alias(&mut self, alias: &Alias, at: Position) {
        let (source, target) = (alias.source(), alias.target());
        let mut others = self.policy.aliases.iter().filter(|other| *other != alias).map(Alias::source);
        if let Some(other) = others.find(|other| other.overlaps(&target) || other.overlaps(&source)) {
            self.error(at, format!("this overlaps the alias `{other}`; let each alias name a real path of its own"));
        }
        let enters_text = |path: &Pattern| {
            (alias.within.0.len() + 1..path.0.len()).any(|length| self.shape(&path.0[..length]).text().is_some())
        };
        let is_text_inside = |field: &FieldTraits| {
            field.text.is_some() && (source.includes(&field.pattern) || target.includes(&field.pattern))
        };
        let encodes_text =
            alias.encodes && (self.shape(&target.0).text().is_some() || self.policy.fields.iter().any(is_text_inside));
        if enters_text(&source) || encodes_text {
            self.error(
                at,
                "an alias cannot lead out of a `text` string, and one with `encode` cannot have `text` on either side",
            );
        }
    }

    /// Whether anything at or below `place` is sensitive.
    fn has_secret(&self, place: &Pattern) -> bool {
        let is_inside = |field: &FieldTraits| field.is_secret() && place.includes(&field.pattern);
        self.shape(&place.0).is_sensitive() || self.policy.fields.iter().any(is_inside)
    }

    /// The version field and an override's `path` name one place in the document as it is sent.
    pub(super) fn places_in_conversions(&mut self, root: &Node) {
        let above = |path| {
            let steps = Pattern::from(path).0;
            Vec::from_iter((1..steps.len()).map(|length| self.shape(&steps[..length])))
        };
        let is_in_text = self.policy.version_field.iter().flat_map(above).any(|shape| shape.text().is_some());
        let is_computed = |shape: &Shape<'_>| matches!(shape.list_kind(), ListKind::Computed(_));
        let unplaceable: Vec<_> = self
            .policy
            .overrides
            .iter()
            .filter(|entry| entry.path.iter().flat_map(above).any(|s| is_computed(&s)))
            .collect();
        if let Some(node) = root.get("versionField").filter(|_| is_in_text) {
            self.error(node.at, "the version field cannot be inside a `text` string");
        }
        for node in unplaceable.into_iter().filter_map(|entry| root.get("overrides")?.get(&entry.name)) {
            self.error(node.at, "an override's `path` cannot lead into a list with keys by expression");
        }
    }
}
