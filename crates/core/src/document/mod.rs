//! JSON documents: reading them, naming places in them, comparing their values and patching them.

mod compare;
pub mod duration;
mod edit;
mod escape;
pub mod json;
mod matcher;
mod name;
mod number;
mod patching;
mod path;
mod pattern;
mod shorten;
mod suggest;
mod syntax;
mod value;
mod version;
mod written;
pub mod yaml;

pub use compare::Comparison;
pub use edit::EditError;
pub use escape::{escape, escape_lines, shell_word};
pub use matcher::{Matcher, PatternSet, States};
pub use name::{NameError, check_name};
pub use number::{number_as_json, parse_number, parse_quantity};
pub use patching::{json_patched, merged};
pub use path::{Listed, Path, Segment, Selector};
pub use pattern::{Pattern, Step};
pub use shorten::SHOWN_BYTES;
pub use suggest::{did_you_mean, nearest};
pub use syntax::SyntaxError;
pub use value::{Object, Text, Value};
pub use version::Version;

pub use written::{Key, TextFormat, Written};
