//! The traits under which fields are not named as in the caller's document. A state keeps a list of them, because its
//! paths and values cannot be carried over to another policy without knowing how they came about.

use super::{FieldTraits, ListKind};
use crate::document::{Pattern, Text};
use crate::names::named_enum;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conversion {
    pub kind: ConversionKind,
    /// Where the fields are stored.
    pub at: Pattern,
    /// The pattern of an alias, or the expressions of the keys.
    pub detail: Text,
}

named_enum! {
    ConversionKind {
        Text = "text",
        Keys = "keys",
        Caseless = "caseless",
        Alias = "alias",
        Nullable = "nullable",
    }
}

impl FieldTraits {
    pub(super) fn conversions(&self) -> impl Iterator<Item = Conversion> {
        let here = |kind, detail| Conversion { kind, at: self.pattern.clone(), detail };
        let alias = self.alias.as_ref().map(|alias| Conversion {
            kind: ConversionKind::Alias,
            at: alias.target(),
            detail: format!("{}{}", alias.source(), if alias.encodes { " base64" } else { "" }).into(),
        });
        let text = self.text.as_ref().map(|_| here(ConversionKind::Text, Text::default()));
        let caseless = (self.caseless == Some(true)).then(|| here(ConversionKind::Caseless, Text::default()));
        let keys = self.list.as_ref().and_then(ListKind::recipe).map(|recipe| here(ConversionKind::Keys, recipe));
        let nullable = (self.nullable == Some(true)).then(|| here(ConversionKind::Nullable, Text::default()));
        [text, keys, caseless, alias, nullable].into_iter().flatten()
    }
}
