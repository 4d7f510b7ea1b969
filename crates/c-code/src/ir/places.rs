//! Where in the user's sources something is.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::Node;
use crate::module::absolute;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// An index into [`Places::files`].
    pub file: u32,
    pub line: u32,
    pub lead: Lead,
}

/// What the source says at a place. The IR alone does not tell a `break` from the end of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lead {
    ClosingBrace,
    Jump,
    Other,
}

pub struct Places<'a> {
    /// The user's files. The first is the source.
    pub files: Vec<PathBuf>,
    /// For each file node that was met, its index unless it is the system's.
    pub indices: FxHashMap<u32, Option<u32>>,
    directory: &'a Path,
    headers: &'a [PathBuf],
    lines: FxHashMap<u32, Vec<Vec<u8>>>,
    scopes: FxHashMap<u32, Option<u32>>,
}

/// The lines of a source as clang counts them: each ends in LF, CRLF or CR.
pub fn source_lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let lines = text.split(|&byte| byte == b'\n');
    lines.flat_map(|line| line.strip_suffix(b"\r").unwrap_or(line).split(|&byte| byte == b'\r'))
}

impl<'a> Places<'a> {
    pub fn new(source: PathBuf, directory: &'a Path, headers: &'a [PathBuf]) -> Places<'a> {
        let (indices, lines, scopes) = Default::default();
        Places { files: vec![source], indices, directory, headers, lines, scopes }
    }

    pub fn file(&mut self, node: Node) -> Option<u32> {
        if let Some(&known) = self.indices.get(&node.id) {
            return known;
        }
        let part = |name| PathBuf::from(OsString::from_vec(node.bytes(name)));
        let path = absolute(self.directory, &part("directory").join(part("filename")));
        // Clang resolves links in its working directory, and the user's spelling should stay.
        let real = path.canonicalize().ok();
        let is_same = |known: &&PathBuf| {
            **known == path
                || known.file_name() == path.file_name()
                    && real.is_some()
                    && known.canonicalize().ok() == real
        };
        let known = self.files.iter().chain(self.headers).find(is_same).cloned();
        // What a `#line` names is the user's too, such as a grammar.
        let is_header = path.extension().is_none_or(|extension| extension == "h");
        let index = known.or((!is_header).then_some(path)).map(|path| {
            self.files.iter().position(|known| *known == path).unwrap_or_else(|| {
                self.files.push(path);
                self.files.len() - 1
            }) as u32
        });
        self.indices.insert(node.id, index);
        index
    }

    /// Where a function or a variable is declared.
    pub fn declaration(&mut self, node: Node) -> Option<Place> {
        let node = node.child("var").unwrap_or(node);
        Some(Place {
            file: self.file(node.child("file")?)?,
            line: node.number("line")? as u32,
            lead: Lead::Other,
        })
    }

    pub fn location(&mut self, node: Node) -> Option<Place> {
        let node = node.child("inlinedAt").unwrap_or(node);
        let line = node.number("line").filter(|&line| line > 0)? as u32;
        let scope = node.child("scope")?;
        let file = match self.scopes.get(&scope.id) {
            Some(&file) => file,
            None => scope.child("file").and_then(|file| self.file(file)),
        };
        self.scopes.insert(scope.id, file);
        let lead = self.lead(file?, line, node.number("column").unwrap_or(0)).unwrap_or(Lead::Other);
        Some(Place { file: file?, line, lead })
    }

    fn lead(&mut self, file: u32, line: u32, column: u64) -> Option<Lead> {
        let lines = self.lines.entry(file).or_insert_with(|| {
            let path = &self.files[file as usize];
            let text = if path.is_file() { fs::read(path).unwrap_or_default() } else { Vec::new() };
            source_lines(&text).map(<[u8]>::to_vec).collect()
        });
        let rest = lines.get((line as usize).checked_sub(1)?)?.get((column as usize).checked_sub(1)?..)?;
        match rest.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_').next()? {
            b"break" | b"continue" | b"goto" | b"return" => Some(Lead::Jump),
            _ => rest.starts_with(b"}").then_some(Lead::ClosingBrace),
        }
    }
}
