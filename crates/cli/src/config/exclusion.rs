//! One entry of `exclude`.

use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};
use pathcomb_model::Program;

/// Far above real use, and below what the compiler of patterns refuses.
const MOST_BYTES: usize = 1024;

pub struct Exclusion {
    pub text: String,
    /// Its file, line and column.
    pub place: String,
    files: GlobMatcher,
    /// What follows `::`.
    name: Option<GlobMatcher>,
}

impl Exclusion {
    pub fn new(text: &str, place: String) -> Result<Exclusion, String> {
        if text.len() > MOST_BYTES || text.matches('{').count() > 16 {
            return Err(format!("a pattern may have at most {MOST_BYTES} bytes and 16 pairs of braces"));
        } else if text.starts_with('!') {
            return Err("`!` cannot take an exclusion back; name what to explore in `targets`".to_owned());
        }
        let glob = |pattern: &str| {
            let built = GlobBuilder::new(pattern).literal_separator(true).build();
            built
                .map(|it| it.compile_matcher())
                .map_err(|error| format!("`{text}` is no pattern: {}", error.kind()))
        };
        let (files, name) = text.rsplit_once("::").map_or((text, None), |(files, name)| (files, Some(name)));
        let files = match files.trim_end_matches('/') {
            "" => "**".to_owned(),
            files if files.contains('/') => files.trim_start_matches("./").trim_start_matches('/').to_owned(),
            files => format!("**/{files}"),
        };
        Ok(Exclusion {
            text: text.to_owned(),
            place,
            files: glob(&files)?,
            name: name.map(glob).transpose()?,
        })
    }

    pub fn is_for_whole_files(&self) -> bool {
        self.name.is_none()
    }

    /// Whether it names the file, or a folder above it. The path starts from the configuration's folder.
    pub fn applies_to(&self, file: &Path) -> bool {
        file.ancestors().filter(|path| path.file_name().is_some()).any(|path| self.files.is_match(path))
    }

    /// Whether it names the function, or its class.
    pub fn names(&self, function: &str) -> bool {
        let Some(pattern) = &self.name else { return false };
        let parts: Vec<&str> = function.split('(').next().unwrap_or(function).split('.').collect();
        let mut runs = (1..=parts.len()).flat_map(|length| parts.windows(length));
        pattern.is_match(function) || runs.any(|run| pattern.is_match(run.join(".")))
    }

    pub fn names_some_of(&self, program: &Program) -> bool {
        let skipped = program.skipped.iter().map(|skipped| &skipped.name);
        program.targets.iter().map(|target| &target.name).chain(skipped).any(|name| self.names(name))
    }

    pub fn reason(&self) -> String {
        let line = self.place.rsplit_once(':').map_or(&*self.place, |(line, _)| line);
        format!("`{}` excludes it ({line})", self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_of_files_mean_what_they_do_in_git() {
        let files = ["a.py", "src/a.py", "src/gen/b.py", "lib/src/c.py"];
        let expectations: [(&str, &[&str]); 6] = [
            ("a.py", &["a.py", "src/a.py"]),
            ("./a.py", &["a.py"]),
            ("gen/", &["src/gen/b.py"]),
            ("src/*.py", &["src/a.py"]),
            ("src/**/*.py", &["src/a.py", "src/gen/b.py"]),
            ("*::f", &files),
        ];
        for (pattern, expected) in expectations {
            let exclusion = Exclusion::new(pattern, String::new()).unwrap();
            let matched: Vec<_> =
                files.into_iter().filter(|file| exclusion.applies_to(Path::new(file))).collect();
            assert_eq!(matched, expected, "{pattern}");
        }
    }

    #[test]
    fn a_name_stands_for_a_function_a_method_or_a_class() {
        let names = |pattern: &str| Exclusion::new(pattern, String::new()).unwrap().names("Cart.add(int)");
        assert!(["a::Cart", "a::Cart.add", "a::add", "a::Cart.*", "a::ad*"].into_iter().all(names));
        assert!(!["a::Car", "a::Cart.addAll", "a"].into_iter().any(names));
    }
}
