//! What a source says that its classes do not.

/// A licence is a few paragraphs at most.
const MAX_NOTICE: usize = 8 << 10;

/// The names, comments and signs, each with its offset. Literals are left out.
fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut start = 0;
    std::iter::from_fn(move || {
        loop {
            let rest = &text[start..];
            let first = rest.chars().next()?;
            let length = match first {
                '/' if rest.starts_with("//") => rest.find('\n').unwrap_or(rest.len()),
                '/' if rest.starts_with("/*") => rest[2..].find("*/").map_or(rest.len(), |at| at + 4),
                '"' if rest.starts_with("\"\"\"") => literal_length(rest, "\"\"\""),
                '"' | '\'' => literal_length(rest, &rest[..1]),
                _ if is_letter(first) => rest.find(|unit| !is_letter(unit)).unwrap_or(rest.len()),
                _ => first.len_utf8(),
            };
            start += length;
            if !first.is_whitespace() && !matches!(first, '"' | '\'' | '\u{feff}') {
                return Some((start - length, &rest[..length]));
            }
        }
    })
}

fn is_letter(unit: char) -> bool {
    unit.is_alphanumeric() || matches!(unit, '_' | '$')
}

fn is_comment(token: &str) -> bool {
    token.starts_with("//") || token.starts_with("/*")
}

fn literal_length(text: &str, quote: &str) -> usize {
    let mut is_escaped = false;
    for (at, unit) in text.char_indices().skip(quote.len()) {
        if !is_escaped && text[at..].starts_with(quote) || unit == '\n' && quote.len() == 1 {
            return at + quote.len();
        }
        is_escaped = unit == '\\' && !is_escaped;
    }
    text.len()
}

/// The names, semicolons and opening braces.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    tokens(text).map(|(_, token)| token).filter(|it| it.starts_with(is_letter) || matches!(*it, ";" | "{"))
}

/// With slashes.
pub fn package(text: &str) -> String {
    let name = words(text).take_while(|word| *word != ";").collect::<Vec<_>>();
    name.strip_prefix(&["package"]).map(|parts| parts.join("/")).unwrap_or_default()
}

/// The licence that a source starts with. Many builds refuse a file that lacks it.
pub fn licence(text: &str) -> Option<&str> {
    let (start, first) = tokens(text).next().filter(|(_, token)| is_comment(token))?;
    let mut end = start + first.len();
    for (at, token) in tokens(text).skip(1).take_while(|it| first.starts_with("//") && it.1.starts_with("//"))
    {
        if text[end..at].matches('\n').count() == 1 {
            end = at + token.len();
        }
    }
    let (notice, lower) = (&text[start..end], text[start..end].to_lowercase());
    let is_legal = ["licen", "copyright"].iter().any(|word| lower.contains(word));
    // A comment just above a class describes it. The compiler reads `\u` even in comments.
    let is_apart = !notice.starts_with("/**") || matches!(words(text).next(), Some("package" | "import"));
    (is_legal && is_apart && notice.len() <= MAX_NOTICE && !notice.contains("\\u")).then_some(notice)
}

/// The name and the line of each method and constructor that has a body, in order. Statements such as `if` are among
/// them.
pub fn definitions(text: &str) -> Vec<(&str, u32)> {
    let (mut found, mut open, mut closed) = (Vec::new(), Vec::new(), None);
    let (mut line, mut counted, mut previous, mut is_made) = (1, 0, ("", 0), false);
    for (at, token) in tokens(text).filter(|(_, token)| !is_comment(token)) {
        line += text[counted..at].matches('\n').count() as u32;
        match (token, closed.take()) {
            ("{" | "throws", Some(name)) => found.push(name),
            ("(", _) => open.push((!is_made).then_some(previous)),
            (")", _) => closed = open.pop().flatten(),
            _ => {}
        }
        is_made = previous.0 == "new" || previous.0 == ".";
        (counted, previous) = (at, (token, line));
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_package_is_read_past_comments() {
        assert_eq!(package("\u{feff}/* package no; */ // package no;\npackage a . /* ; */ é;"), "a/é");
        assert_eq!(package("import a.b; class C {}"), "");
        assert_eq!(package("/* never closed"), "");
    }

    #[test]
    fn only_a_leading_licence_is_taken() {
        assert_eq!(licence("\n/*\n * Licensed\n */\n/* more */ package a;"), Some("/*\n * Licensed\n */"));
        assert_eq!(licence("// Copyright\n// A\n\n// B\n// C\nclass C {}"), Some("// Copyright\n// A"));
        assert_eq!(licence("/** Checks a licence. */ class C {}"), None);
        assert_eq!(licence("// Copyright \\u000a package a;"), None);
        assert_eq!(licence("// Generated\npackage a; // Copyright"), None);
    }

    #[test]
    fn definitions_are_told_from_calls_and_literals() {
        let text = r#"class C {
            @Tag("f() {") C(@Size(1) int n,
                int m) throws E { f('"', "\") {"); new C(1) {}; }
            String s = """
                g() { \""" "
                """;
            int f(char c, String s) /* ; */
            { return f(c, s); }
        }"#;
        assert_eq!(definitions(text), [("C", 2), ("f", 7)]);
    }
}
