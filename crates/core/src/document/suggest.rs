//! Finds the name that someone probably meant.

/// The candidates that resemble `word`, the closest first.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let word = word.to_lowercase();
    let score = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let part = word.len() > 2 && candidate.len() > 2 && (candidate.contains(&word) || word.contains(&candidate));
        strsim::normalized_damerau_levenshtein(&word, &candidate).max(if part { 0.55 } else { 0.0 })
    };
    // Scoring is quadratic, and nothing this long is a typo.
    let candidates = candidates.into_iter().filter(|candidate| word.len() * candidate.len() < 50_000);
    let mut scored: Vec<_> = candidates.map(|c| (score(c), c)).filter(|(score, _)| *score >= 0.5).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    scored.into_iter().map(|(_, candidate)| candidate).collect()
}

/// A suggestion for an unknown `word`: the nearest known one, or else all of them.
pub fn did_you_mean(word: &str, known: &[&str]) -> String {
    match nearest(word, known.iter().copied()).first() {
        Some(near) => format!("did you mean `{near}`?"),
        None if known.is_empty() => "none is defined".to_owned(),
        None => format!("expected one of {}", known.join(", ")),
    }
}
