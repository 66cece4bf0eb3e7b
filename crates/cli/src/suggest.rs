//! Suggestions for misspelt names.

/// `; did you mean ...?` with the name nearest to `word`, or nothing if none is near.
pub fn hint<'a>(word: &str, names: impl Iterator<Item = &'a str>) -> String {
    let word = word.trim_start_matches('-');
    // One slip for every three letters; more than five make another word.
    let allowed = (word.len() / 3).clamp(1, 5);
    let scored = names.filter_map(|name| {
        let bare = name.trim_start_matches('-');
        let edits = strsim::osa_distance(&word.to_ascii_lowercase(), &bare.to_ascii_lowercase());
        // Replacing every letter would turn any short word into a short name.
        let near = (edits <= allowed && edits < bare.len()).then_some(edits);
        let is_part = word.len() >= 4 && bare.contains(word);
        // `optimize` for `opt`, and `statistics` for `stats`. The longest such name is the best.
        let stem = bare.strip_suffix('s').filter(|stem| stem.len() >= 4).unwrap_or(bare);
        let is_spelt_out = stem.len() >= 2 && word.starts_with(stem);
        let rank = near.or(is_part.then_some(allowed + bare.len()));
        Some((rank.or(is_spelt_out.then_some(usize::MAX - stem.len()))?, name))
    });
    scored.min().map_or(String::new(), |(_, name)| format!("; did you mean `{name}`?"))
}
