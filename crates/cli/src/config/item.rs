//! The values of a TOML file, each of which knows its key and its place.

use clap::ValueEnum;
use pathcomb_rules::suggestion;
use toml::Spanned;
use toml::de::DeValue;

/// An offset in the file, and what is wrong there.
pub struct Problem(pub usize, pub String);

pub type Parsed<T> = Result<T, Problem>;

#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub key: &'a str,
    pub key_offset: usize,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Item<'a> {
    pub fn document(value: &'a Spanned<DeValue<'a>>) -> Item<'a> {
        Item { key: "", key_offset: 0, value }
    }

    pub fn offset(&self) -> usize {
        self.value.span().start
    }

    pub fn problem<T>(&self, cause: impl Into<String>) -> Parsed<T> {
        Err(Problem(self.offset(), cause.into()))
    }

    pub fn must_be<T>(&self, wanted: &str) -> Parsed<T> {
        self.problem(format!("`{}` must be {wanted}", self.key))
    }

    pub fn unknown<T>(&self, advice: &str) -> Parsed<T> {
        Err(Problem(self.key_offset, format!("unknown key `{}`{advice}", self.key)))
    }

    /// Those of a table, in the order of the file.
    pub fn entries(&self) -> Option<Vec<Item<'a>>> {
        let DeValue::Table(table) = self.value.get_ref() else { return None };
        let mut entries: Vec<Item<'a>> = table
            .iter()
            .map(|(key, value)| Item { key: key.get_ref(), key_offset: key.span().start, value })
            .collect();
        entries.sort_by_key(|entry| entry.key_offset);
        Some(entries)
    }

    pub fn get(&self, key: &str) -> Option<Item<'a>> {
        self.entries()?.into_iter().find(|entry| entry.key == key)
    }

    pub fn elements(&self) -> Option<Vec<Item<'a>>> {
        let DeValue::Array(values) = self.value.get_ref() else { return None };
        Some(values.iter().map(|value| Item { value, ..*self }).collect())
    }

    pub fn as_text(&self) -> Option<&'a str> {
        let DeValue::String(text) = self.value.get_ref() else { return None };
        Some(text)
    }

    pub fn as_integer(&self) -> Option<i64> {
        let DeValue::Integer(number) = self.value.get_ref() else { return None };
        i64::from_str_radix(number.as_str(), number.radix()).ok()
    }

    pub fn text(&self) -> Parsed<&'a str> {
        let text = self.as_text().filter(|text| !text.is_empty() && !text.contains('\0'));
        text.map_or_else(|| self.must_be("a string in quotes, and not an empty one"), Ok)
    }

    /// A list of strings, or one alone.
    pub fn list<T>(&self, read: impl Fn(&Item<'a>) -> Parsed<T>) -> Parsed<Vec<T>> {
        let elements = self.elements().unwrap_or_else(|| vec![*self]);
        match elements.iter().find(|element| element.as_text().is_none()) {
            Some(wrong) => wrong.must_be("a list of strings, such as [\"a\", \"b\"]"),
            None => elements.iter().map(read).collect(),
        }
    }

    pub fn flag(&self) -> Parsed<bool> {
        let DeValue::Boolean(flag) = self.value.get_ref() else { return self.must_be("true or false") };
        Ok(*flag)
    }

    pub fn whole<T: TryFrom<usize>>(&self, least: usize) -> Parsed<T> {
        let number = self.as_integer().and_then(|number| usize::try_from(number).ok());
        let number = number.filter(|&number| number >= least).and_then(|number| T::try_from(number).ok());
        let advice = if self.as_text().is_some() { ", without quotes" } else { "" };
        number.map_or_else(|| self.must_be(&format!("a whole number, {least} or more{advice}")), Ok)
    }

    /// A number, as the option of the same name takes it.
    pub fn number<T>(&self, parse: fn(&str) -> Result<T, &'static str>) -> Parsed<T> {
        let text = match self.value.get_ref() {
            DeValue::Float(number) => number.as_str().to_owned(),
            _ => self.as_integer().map_or_else(|| self.must_be("a number, without quotes"), Ok)?.to_string(),
        };
        parse(&text).or_else(|advice| self.problem(format!("for `{}`, {advice}", self.key)))
    }

    pub fn choice<T: ValueEnum>(&self) -> Parsed<T> {
        let text = self.text()?;
        T::from_str(text, false).or_else(|_| {
            let known = T::value_variants().iter().filter_map(T::to_possible_value);
            let advice = suggestion(text, known.map(|value| value.get_name().to_owned()));
            self.problem(format!("`{}` cannot be `{text}`{advice}", self.key))
        })
    }
}
