use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::document::json::MAX_DEPTH;

fn read(format: &TextFormat, text: &str) -> Result<Written, String> {
    format.read(text, MAX_DEPTH).map(Option::unwrap)
}

#[test]
fn a_document_is_written_as_it_was_read() {
    let yaml = "on: yes\nmode: 0644\nid: '012'\nz:\n  - 1.10\n  - {b: ~, a: [1e3, \"x\"]}\n  - k: 0x1F\n    j: 12:30\nrun: |\n  a\n\n    b\n";
    let json = "{\n  \"z\": [1.10,\"\\u00e9\"],\n  \"a\": {\n    \"n\": 1e3\n  }\n}";
    for (format, text) in [(TextFormat::Yaml, yaml), (TextFormat::Json, json), (TextFormat::Json, r#"{"b":1,"a":[]}"#)]
    {
        assert_eq!(format.write(&read(&format, text).unwrap()), text);
    }
}

#[test]
fn a_mark_and_windows_line_ends_change_nothing() {
    for (format, text) in [(TextFormat::Yaml, "a: 1\nb:\n  - x\n"), (TextFormat::Json, "{\n\"a\": 1}\n")] {
        let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(read(&format, &saved).unwrap().value, read(&format, text).unwrap().value);
    }
}

#[test]
fn what_could_not_be_written_back_is_refused_without_quoting_it() {
    let deep = format!("{}hunter2{}", "[".repeat(101), "]".repeat(101));
    for (format, text, cause) in [
        (TextFormat::Yaml, "a: &hunter2 1\nb: *hunter2", "anchor or tag, on line 1"),
        (TextFormat::Yaml, "a: !hunter2 1", "anchor or tag"),
        (TextFormat::Yaml, "a: 1\n---\nhunter2: 2", "several"),
        (TextFormat::Yaml, "hunter2: 1\nhunter2: 2", "a key twice"),
        (TextFormat::Yaml, "[hunter2]: 1", "no scalar"),
        (TextFormat::Yaml, "a: [hunter2", "not valid YAML"),
        (TextFormat::Yaml, "just hunter2", "neither"),
        (TextFormat::Yaml, &deep, "limit of 100"),
        (TextFormat::Json, &deep, "limit of 100"),
        (TextFormat::Json, r#"{"hunter2":1,"hunter2":2}"#, "a key twice"),
        (TextFormat::Json, r#"{"hunter2":1,"#, "not valid JSON at line 1"),
    ] {
        let problem = read(&format, text).unwrap_err();
        assert!(problem.contains(cause) && !problem.contains("hunter2"), "{text}: {problem}");
    }
}

fn any_document() -> impl Strategy<Value = Value> {
    let text = || prop_oneof![3 => "[ab01 :#,\\[{?'\"\n\t.~é\u{85}-]{0,6}", 1 => "on|null|1e3|0x1|---", 1 => "k{1100}"];
    let scalar =
        prop_oneof![4 => text().prop_map(Value::from), 1 => Just(Value::Null), 1 => (-9..9i64).prop_map(Value::Int)];
    let nested = scalar.prop_recursive(4, 24, 4, move |inner| {
        let members = prop::collection::vec((text(), inner.clone()), 0..4).prop_map(Value::object);
        prop_oneof![prop::collection::vec(inner, 0..4).prop_map(Value::list), members]
    });
    nested.prop_map(|value| Value::list([value]))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn what_is_written_reads_back_the_same(document in any_document(), is_inline: bool) {
        for format in [TextFormat::Json, TextFormat::Yaml] {
            let text = format.write(&Written::from(&document));
            let by_another_reader = match format {
                TextFormat::Json => crate::document::json::parse_value(&text).unwrap(),
                _ => crate::document::yaml::parse_one(&text, "document").unwrap().value(),
            };
            prop_assert_eq!(&by_another_reader, &document, "{}", text);
            let again = format.write(&Written { is_inline, ..read(&format, &text).unwrap() });
            prop_assert_eq!(&read(&format, &again).unwrap().value, &document, "{}", again);
        }
    }
}
