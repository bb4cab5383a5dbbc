//! Long values, made short for people and for the history.

use super::Value;

/// Limit (answers): A value in a reason, an event or blame: {:bytes}. It becomes a JSON string that ends in `…`. A
/// patch or a document is never cut.
pub const SHOWN_BYTES: usize = 4 << 10;

impl Value {
    /// At most the length of its JSON, and about that unless it has many numbers or escapes.
    pub fn least_bytes(&self) -> usize {
        match self {
            Self::Text(text) | Self::Decimal(text) => text.len(),
            Self::List(items) => 1 + items.iter().map(|item| 1 + item.least_bytes()).sum::<usize>(),
            Self::Object(object) => 1 + object.iter().map(|(key, v)| key.len() + 4 + v.least_bytes()).sum::<usize>(),
            Self::Null | Self::Bool(_) | Self::Int(_) | Self::Uint(_) => 1,
        }
    }

    /// A value of the same build whose JSON starts with the same `bytes` bytes, and does not go on for long.
    pub fn abridged(&self, bytes: usize) -> Self {
        let mut left = Some(bytes);
        let mut next = |key: usize, part: &Self| {
            let kept = part.abridged(left?);
            left = left?.checked_sub(key + 1 + kept.least_bytes());
            Some(kept)
        };
        match self {
            _ if self.least_bytes() <= bytes => self.clone(),
            Self::Text(text) => text[..text.ceil_char_boundary(bytes + 1)].into(),
            Self::List(items) => Self::list(items.iter().map_while(|item| next(0, item))),
            Self::Object(object) => {
                Self::object(object.iter().map_while(|(key, member)| Some((key.clone(), next(key.len(), member)?))))
            }
            other => other.clone(),
        }
    }

    /// Itself, or if its JSON is longer, the start of that as a string. What has been cut so is not cut again.
    pub fn cut_short(&self, bytes: usize) -> Self {
        let is_cut = self.as_str().and_then(|text| text.strip_suffix('…')).is_some_and(|start| start.len() <= bytes);
        match self.abridged(bytes).to_string() {
            text if is_cut || text.len() <= bytes => self.clone(),
            text => format!("{}…", &text[..text.floor_char_boundary(bytes)]).into(),
        }
    }

    /// The JSON text, cut short for a sentence.
    pub fn brief(&self) -> String {
        const MOST_CHARS: usize = 80;
        // Two images of one registry differ at their ends.
        if let Some(text) = self.as_str().filter(|text| text.chars().nth(MOST_CHARS).is_some()) {
            let tail = text.char_indices().nth_back(MOST_CHARS / 2 - 1).map_or(text, |(start, _)| &text[start..]);
            return Self::from(format!("{}…{tail}", String::from_iter(text.chars().take(MOST_CHARS / 2)))).to_string();
        }
        let mut text = self.abridged(4 * (MOST_CHARS + 1)).to_string();
        if let Some((end, _)) = text.char_indices().nth(MOST_CHARS) {
            text.truncate(end);
            text.push('…');
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use crate::document::json::parse_value;

    #[test]
    fn an_abridged_value_is_shown_like_the_whole() {
        let long = r#"{"a":[1,2.50,[],{},"é\"éé",[null,true]],"bb":{"c":"twenty bytes of text","d":[[[7]]]},"e":""}"#;
        for text in [long, r#""ééééé\n""#, "[1,1,1,1,1,1,1,1]", "[[],[],[],[]]"] {
            let value = parse_value(text).unwrap();
            for bytes in 0..text.len() + 2 {
                let start = format!("{}…", &text[..text.floor_char_boundary(bytes)]);
                let expected = if text.len() <= bytes { value.clone() } else { start.into() };
                assert_eq!(value.cut_short(bytes), expected, "{bytes}");
                assert_eq!(value.abridged(bytes).cut_short(bytes), expected, "{bytes}");
                assert_eq!(expected.cut_short(bytes), expected, "{bytes}");
            }
        }
        assert_eq!(parse_value(long).unwrap().abridged(3).to_string(), r#"{"a":[1,2.50]}"#);
    }
}
