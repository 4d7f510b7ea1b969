//! What tells a finding from the others, and stays the same when lines move.

use std::collections::HashMap;
use std::path::Path;

use pathcomb_model::Finding;

use crate::paths::relative;

/// A fingerprint for each finding, in their order, such as `9c1d3f0a7b52e846:1`.
///
/// It holds the kind, the file as named from `root`, the target and the text of the line. Findings that agree in all
/// of these are numbered from the top of the file, so give all the findings of a result, the silenced ones too.
/// Relative file names start from `directory`.
pub fn fingerprints<'a>(
    findings: impl IntoIterator<Item = &'a Finding>,
    directory: &Path,
    root: &Path,
) -> Vec<String> {
    let digest = |finding: &Finding| {
        let (kind, file) = (finding.kind.to_string(), relative(&finding.file, directory, root));
        hash(&[&kind, &file.to_string_lossy(), &finding.target, finding.source.trim()])
    };
    let mut places: Vec<(u32, usize, u64)> =
        findings.into_iter().enumerate().map(|(index, found)| (found.line, index, digest(found))).collect();
    places.sort_unstable();
    let mut prints = vec![String::new(); places.len()];
    let mut occurrences: HashMap<u64, usize> = HashMap::new();
    for (_, index, digest) in places {
        let occurrence = occurrences.entry(digest).or_default();
        *occurrence += 1;
        prints[index] = format!("{digest:016x}:{occurrence}");
    }
    prints
}

/// FNV-1a. Users keep fingerprints in their repositories, so it must stay the same in every release.
fn hash(parts: &[&str]) -> u64 {
    // No text holds the byte that ends a part.
    let bytes = parts.iter().flat_map(|part| part.bytes().chain([0xff]));
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3))
}
