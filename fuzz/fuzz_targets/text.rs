//! A document that is read from a string is written so that it reads the same.
#![no_main]

use fieldwarden_core::document::TextFormat;
use fieldwarden_core::document::json::MAX_DEPTH;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for format in [TextFormat::Json, TextFormat::Yaml] {
        if let Ok(Some(document)) = format.read(text, MAX_DEPTH) {
            let written = format.write(&document);
            assert_eq!(format.read(&written, MAX_DEPTH).unwrap().unwrap().value, document.value, "{written}");
        }
    }
});
