//! Two values of `compare: version`, separated by a space.
#![no_main]

use fieldwarden_core::document::Comparison;

mod ordering;

libfuzzer_sys::fuzz_target!(|text: &str| ordering::check(&Comparison::Version, text));
