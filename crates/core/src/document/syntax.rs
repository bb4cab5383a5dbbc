//! Parses paths and patterns.

use std::str::FromStr;

use indexmap::IndexMap;

use super::json::MAX_DEPTH;
use super::path::{continues_bare, starts_bare};
use super::{Path, Pattern, Segment, Selector, Step, Text, Value};

/// Why a text is not a path or a pattern.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("bad path {}: {problem}", Value::from(text.as_str()).brief())]
pub struct SyntaxError {
    text: String,
    problem: String,
}

const EXAMPLES: &str = r#"paths look like spec.replicas, labels["app.io/name"] or ports[port=53].name"#;

impl FromStr for Pattern {
    type Err = SyntaxError;

    fn from_str(text: &str) -> Result<Self, SyntaxError> {
        let mut parser = Parser { rest: text.trim() };
        parser.steps().map(Pattern).map_err(|expected| {
            let column = text.trim_end().chars().count() - parser.rest.chars().count() + 1;
            SyntaxError {
                text: text.to_owned(),
                problem: format!("expected {expected} at character {column}; {EXAMPLES}"),
            }
        })
    }
}

impl FromStr for Path {
    type Err = SyntaxError;

    fn from_str(text: &str) -> Result<Self, SyntaxError> {
        let literal = |step| match step {
            Step::Literal(segment) => Ok(segment),
            _ => Err(SyntaxError {
                text: text.to_owned(),
                problem: "it must name one place, with no wildcard".to_owned(),
            }),
        };
        text.parse::<Pattern>()?.0.into_iter().map(literal).collect()
    }
}

struct Parser<'a> {
    rest: &'a str,
}

/// What the parser expected and did not find.
type Expected = &'static str;

impl Parser<'_> {
    fn steps(&mut self) -> Result<Vec<Step>, Expected> {
        let mut steps = Vec::new();
        while steps.is_empty() || !self.rest.is_empty() {
            if steps.len() == MAX_DEPTH {
                return Err("no more than 100 segments");
            }
            steps.push(if self.eat("[") {
                self.bracketed()?
            } else if steps.is_empty() || self.eat(".") {
                self.dotted()?
            } else {
                return Err("`.` or `[`");
            });
        }
        Ok(steps)
    }

    fn dotted(&mut self) -> Result<Step, Expected> {
        if self.eat("**") {
            Ok(Step::AnyDepth)
        } else if self.eat("*") {
            Ok(Step::AnyKey)
        } else {
            self.bare_key().map(|key| Step::Literal(Segment::Key(key))).ok_or("a key")
        }
    }

    fn bracketed(&mut self) -> Result<Step, Expected> {
        if self.eat_token("*") {
            return self.close(Step::AnyItem);
        }
        if let Some(index) = self.whole_number() {
            return self.close(Step::Literal(Segment::Index(index)));
        }
        let selector = if self.eat_token("=") {
            Selector::Value(self.value()?)
        } else {
            let quoted = self.rest.starts_with('"');
            let key = self.key()?;
            if quoted && self.eat_token("]") {
                return Ok(Step::Literal(Segment::Key(key)));
            }
            self.keys(key)?
        };
        self.close(())?;
        let mut nth = 1;
        if self.eat("[#") {
            nth = self.whole_number().filter(|nth| *nth > 0).ok_or("a count from 1")?;
            self.close(())?;
        }
        Ok(Step::Literal(Segment::Item { selector, nth }))
    }

    fn keys(&mut self, mut key: Text) -> Result<Selector, Expected> {
        let mut keys = IndexMap::new();
        loop {
            if !self.eat_token("=") {
                return Err("`=`");
            }
            keys.insert(key, self.value()?);
            if !self.eat_token(",") {
                return Ok(Selector::Keys(keys.into_iter().collect()));
            }
            let at_key = self.rest.trim_start();
            key = self.key()?;
            // No item has two values for a key, so a hold or rule on such a path would guard nothing.
            if keys.contains_key(&key) {
                self.rest = at_key;
                return Err("a key that this item does not name already");
            }
        }
    }

    fn key(&mut self) -> Result<Text, Expected> {
        self.rest = self.rest.trim_start();
        match self.bare_key() {
            Some(key) => Ok(key),
            None => self.json().ok_or("a key, an index or `*`"),
        }
    }

    fn value(&mut self) -> Result<Value, Expected> {
        self.json().ok_or("a JSON value (text goes in double quotes)")
    }

    fn json<T: serde::de::DeserializeOwned>(&mut self) -> Option<T> {
        let mut values = serde_json::Deserializer::from_str(self.rest).into_iter();
        let value = values.next()?.ok()?;
        self.rest = &self.rest[values.byte_offset()..];
        Some(value)
    }

    fn bare_key(&mut self) -> Option<Text> {
        self.rest.starts_with(starts_bare).then(|| self.take_while(continues_bare).into())
    }

    fn whole_number(&mut self) -> Option<usize> {
        let digits = self.rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(self.rest.len());
        let number = self.rest[..digits].parse::<u32>().ok()?;
        self.rest = &self.rest[digits..];
        Some(number as usize)
    }

    fn take_while(&mut self, wanted: fn(char) -> bool) -> &str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn close<T>(&mut self, parsed: T) -> Result<T, Expected> {
        if self.eat_token("]") { Ok(parsed) } else { Err("`]`") }
    }

    /// Like `eat`, inside brackets, where spaces do not matter.
    fn eat_token(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.eat(token)
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn every_form_prints_as_it_was_written() {
        for text in [
            "spec.replicas",
            r#"metadata.labels["app.kubernetes.io/name"]"#,
            r#"["a b"].c"#,
            r#"ports[port=53,protocol="UDP"][#2].name"#,
            r#"rules["odd key"=null]"#,
            r#"finalizers[="x]"]"#,
            "shards[0][1]",
            "**.a.*[*].**",
        ] {
            assert_eq!(text.parse::<Pattern>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn a_mistake_says_where_and_what_was_expected() {
        let problem = |text: &str| text.parse::<Path>().unwrap_err().problem;
        assert!(problem("a..b").starts_with("expected a key at character 3"));
        assert!(
            problem("env[name=x]").starts_with("expected a JSON value (text goes in double quotes) at character 10")
        );
        assert!(problem("").starts_with("expected a key at character 1"));
        assert!(problem("a.*").contains("no wildcard"));
        assert!(
            problem(r#"p[port=53, "port"=80]"#)
                .starts_with("expected a key that this item does not name already at character 12")
        );
    }

    fn segment() -> impl Strategy<Value = Segment> {
        let text = || any::<String>().prop_map(Text::from);
        let value = move || {
            let finite = any::<f64>().prop_filter("finite", |n| n.is_finite());
            prop_oneof![
                Just(Value::Null),
                any::<i64>().prop_map(Value::Int),
                finite.prop_map(|number| Value::from_double(number).unwrap()),
                text().prop_map(Value::Text)
            ]
        };
        let keys = prop::collection::btree_map(text(), value(), 1..3)
            .prop_map(|keys| Selector::Keys(keys.into_iter().collect()));
        let selector = prop_oneof![keys, value().prop_map(Selector::Value)];
        prop_oneof![
            text().prop_map(Segment::Key),
            "[a-z*.\\[\\]\"\\\\#= \\x00]{0,4}".prop_map(|key| Segment::Key(key.into())),
            (0..99usize).prop_map(Segment::Index),
            (selector, 1..4usize).prop_map(|(selector, nth)| Segment::Item { selector, nth }),
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn a_printed_path_parses_to_itself(segments in prop::collection::vec(segment(), 1..5)) {
            let path: Path = segments.into_iter().collect();
            prop_assert_eq!(path.to_string().parse::<Path>(), Ok(path));
        }
    }
}
