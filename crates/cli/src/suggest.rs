//! Suggestions for misspelt names.

/// `; did you mean ...?` with the name nearest to `word`, or nothing if none is near.
pub fn hint<'a>(word: &str, names: impl Iterator<Item = &'a str>) -> String {
    let word = word.trim_start_matches('-');
    let allowed = (word.len() / 3).clamp(1, 5);
    let scored = names.filter_map(|name| {
        let bare = name.trim_start_matches('-');
        let near = (bare.len().abs_diff(word.len()) <= allowed).then(|| distance(word, bare));
        let near = near.filter(|&edits| edits <= allowed && edits < bare.len());
        let is_part = word.len() >= 4 && bare.contains(word);
        // `optimize` for `opt`, and `statistics` for `stats`. The longest such name is the best.
        let stem = bare.strip_suffix('s').filter(|stem| stem.len() >= 4).unwrap_or(bare);
        let is_spelt_out = stem.len() >= 2 && word.starts_with(stem);
        let rank = near.or(is_part.then_some(allowed + bare.len()));
        Some((rank.or(is_spelt_out.then_some(usize::MAX - stem.len()))?, name))
    });
    scored.min().map_or(String::new(), |(_, name)| format!("; did you mean `{name}`?"))
}

/// The fewest insertions, deletions, replacements and swaps of neighbours from `a` to `b`.
fn distance(a: &str, b: &str) -> usize {
    let (a, b) = (a.as_bytes(), b.as_bytes());
    let mut rows = vec![Vec::from_iter(0..=b.len())];
    for i in 0..a.len() {
        let mut row = vec![i + 1];
        for j in 0..b.len() {
            let replace = rows[i][j] + usize::from(!a[i].eq_ignore_ascii_case(&b[j]));
            let swapped = i > 0 && j > 0 && a[i] == b[j - 1] && a[i - 1] == b[j];
            let swap = if swapped { rows[i - 1][j - 1] + 1 } else { usize::MAX };
            row.push(replace.min(swap).min(rows[i][j + 1] + 1).min(row[j] + 1));
        }
        rows.push(row);
    }
    rows[a.len()][b.len()]
}
