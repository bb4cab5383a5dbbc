//! What parses prints as text that parses to the same, and so does a path of any one key.
#![no_main]

use fieldwarden_core::document::{Path, Pattern, Segment};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(pattern) = text.parse::<Pattern>() {
        assert_eq!(pattern.to_string().parse(), Ok(pattern.clone()));
        assert!(pattern.includes(&pattern) && pattern.overlaps(&pattern));
    }
    let path = Path::default().child(Segment::Key(text.into()));
    assert_eq!(path.to_string().parse(), Ok(path));
});
