//! Reads the directives of a file test. A misspelt one would check nothing, so whatever looks like a
//! directive must be one.

/// Those that may repeat, and then those that may not. All but the last take a text.
const REPEATABLE: [&str; 6] = ["check", "next", "not", "count", "remark", "warning"];
const SINGLE: [&str; 6] = ["flags", "prelude", "error", "unverified", "unswept", "unchanged"];

pub struct Directives<'a>(pub Vec<(&'a str, &'a str)>);

impl<'a> Directives<'a> {
    pub fn parse(source: &'a str) -> Result<Directives<'a>, String> {
        let mut found = Directives(Vec::new());
        for line in source.lines().map(str::trim) {
            let Some(directive) = parse_line(line).map_err(|why| format!("`{line}`: {why}"))?
            else {
                continue;
            };
            if SINGLE.contains(&directive.0) && found.has(directive.0) {
                return Err(format!("`{line}`: there is such a line already"));
            }
            found.0.push(directive);
        }
        if found.has("error") && REPEATABLE.iter().any(|key| found.has(key)) {
            return Err("a run that ends in an error has no output to check".into());
        }
        Ok(found)
    }

    pub fn get(&self, key: &str) -> Option<&'a str> {
        self.0.iter().find(|directive| directive.0 == key).map(|directive| directive.1)
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }
}

fn is_key(word: &str) -> bool {
    REPEATABLE.contains(&word) || SINGLE.contains(&word)
}

/// `None` for code and for prose.
fn parse_line(line: &str) -> Result<Option<(&str, &str)>, &'static str> {
    let Some((code, comment)) = line.split_once(';') else { return Ok(None) };
    let comment = comment.trim_start_matches([';', ' ', '\t']);
    let end = comment.find(|it: char| !it.is_alphabetic() && it != '-').unwrap_or(comment.len());
    let (word, rest) = comment.split_at(end);
    if !code.is_empty() {
        let is_directive = is_key(word) && rest.starts_with(':');
        return if is_directive { Err("a directive needs a line of its own") } else { Ok(None) };
    }
    match (word, rest.strip_prefix(": ")) {
        ("", _) => Ok(None),
        ("unchanged", _) if rest.is_empty() => Ok(Some((word, ""))),
        ("unchanged", _) => Err("`unchanged` stands alone"),
        (_, Some(text)) if is_key(word) => Ok(Some((word, text))),
        _ if is_key(word) => Err("expected a colon, a space and a text; or rewrap this comment"),
        _ if rest.is_empty() || rest.trim_start().starts_with(':') => {
            Err("there is no such directive; if this is prose, reword it")
        }
        _ => Ok(None),
    }
}

#[test]
fn whatever_looks_like_a_directive_must_be_one() {
    let faulty = [
        "; chekc: OpNop",
        "; Check: OpNop",
        "; check-not: OpNop",
        "; check OpNop",
        "; check:OpNop",
        "; check : OpNop",
        "; not:",
        "; unchaged",
        "; unchanged: yes",
        "OpNop ; check: OpNop",
        "; flags: -O\n; flags: -Os",
        "; error: bad\n; check: OpNop",
    ];
    for source in faulty {
        assert!(Directives::parse(source).is_err(), "{source}");
    }
    let source = "; Prose has a colon: here.\n;\n; so.\n;check: a: b\nOpNop ; why\n  ; unchanged";
    assert_eq!(Directives::parse(source).unwrap().0, [("check", "a: b"), ("unchanged", "")]);
}
