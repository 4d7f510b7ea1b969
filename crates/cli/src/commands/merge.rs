//! `merge`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use pathcomb_model::{Finding, RunResult, Shard, ShardPart};
use pathcomb_report::json;
use pathcomb_rules::Rules;

use crate::arguments::{MergedBaseline, Search};
use crate::failure::{Failure, Status};
use crate::gather::{self, Distinct, is_same_finding, sighting};
use crate::notes::remark;
use crate::outputs::Reports;
use crate::silence::Silencer;
use crate::subjects::{self, Census};
use crate::{shard, tree};

/// Of the numbers of missing shards, in a message.
const MOST_NAMED: usize = 12;

struct Piece<'a> {
    path: &'a Path,
    result: RunResult,
    shard: Shard,
}

pub fn merge(paths: &[PathBuf], baseline: MergedBaseline, reports: &Reports) -> Result<Status, Failure> {
    let mut pieces: Vec<Piece<'_>> = paths.iter().map(|path| read(path)).collect::<Result<_, _>>()?;
    pieces.sort_by_key(|piece| piece.shard.number);
    refuse_foreign(&pieces)?;
    refuse_gaps(&pieces)?;
    let first = pieces[0].shard.clone();
    // In a checkout of the same sources, the result is as if it had been made here.
    let is_here =
        |(file, digest): &(&String, &String)| shard::digest(Path::new(file)).as_ref() == Some(digest);
    let is_unit = |file: &str| first.units.iter().any(|unit| unit.split("::").next() == Some(file));
    let absent = first.sources.iter().find(|it| !is_here(it) && is_unit(it.0)).map(|(file, _)| &**file);
    let directory = match absent {
        None => std::env::current_dir().unwrap_or_default().display().to_string(),
        Some(_) => pieces[0].result.directory.clone(),
    };
    let silencer = silencer(baseline, &pieces[0], absent)?;
    let outputs = reports.claim()?;
    pieces.iter_mut().try_for_each(|piece| piece.move_to(&directory))?;

    let mut status = troubles(&pieces).worse(audit(&pieces)?);
    let mut result = join(pieces, silencer.is_some())?;
    if let Some(silencer) = silencer {
        status = status.worse(silencer.apply(&mut result));
    }
    if !reports.need_trees() {
        result.trees.clear();
    } else if result.trees.is_empty() && result.files.iter().any(|file| file.error.is_none()) {
        remark("the shards have drawn no execution trees; they do with --html or --dot");
    }
    if absent.is_none() {
        result.sources.clear();
    }
    outputs.write(&mut result, Vec::new())?;
    gather::conclude(&result, first.options.get("--changed").map(String::as_str), status)
}

fn read(path: &Path) -> Result<Piece<'_>, Failure> {
    let unreadable = |cause: String| Failure::Setup(format!("cannot read {}: {cause}", path.display()));
    let bytes = std::fs::read(path).map_err(|error| unreadable(error.to_string()))?;
    let mut result = json::read(&bytes).map_err(unreadable)?;
    let whole = || format!("{} is not the result of a shard: it was made without --shard", path.display());
    let shard = result.shard.take().ok_or_else(|| Failure::Setup(whole()))?;
    let total =
        |count: fn(&ShardPart) -> usize| shard.parts.iter().map(count).try_fold(0, usize::checked_add);
    let is_sound = (1..=shard.count).contains(&shard.number)
        && total(|part| part.targets) == Some(result.targets.len())
        && total(|part| part.files) == Some(result.files.len())
        && total(|part| part.incidents) == Some(result.incidents.len())
        && total(|part| part.trees) == Some(result.trees.len())
        && shard.parts.is_sorted_by_key(|part| part.unit);
    if is_sound { Ok(Piece { path, result, shard }) } else { Err(damaged(path)) }
}

fn damaged(path: &Path) -> Failure {
    Failure::Setup(format!("{} is damaged: its lists do not fit its field `shard`", path.display()))
}

impl Piece<'_> {
    fn name(&self) -> String {
        format!("{} (shard {}/{})", self.path.display(), self.shard.number, self.shard.count)
    }

    fn difference(&self, model: &Piece<'_>) -> Option<String> {
        shard::difference((&self.result, &self.shard), (&model.result, &model.shard))
    }

    /// Its absolute paths are those of the machine that it ran on.
    fn move_to(&mut self, directory: &str) -> Result<(), Failure> {
        if self.result.directory != directory {
            let text = serde_json::to_string(&(&self.result, &self.shard.parts)).unwrap_or_default();
            let text = tree::relocate(&text, &tree::quoted(&self.result.directory), &tree::quoted(directory));
            (self.result, self.shard.parts) = serde_json::from_str(&text).map_err(|_| damaged(self.path))?;
            directory.clone_into(&mut self.result.directory);
        }
        Ok(())
    }
}

/// What most of the pieces agree on is taken for the command that was meant.
fn refuse_foreign(pieces: &[Piece<'_>]) -> Result<(), Failure> {
    let mut kinds: Vec<(&Piece<'_>, usize)> = Vec::new();
    for piece in pieces {
        match kinds.iter_mut().find(|(model, _)| piece.difference(model).is_none()) {
            Some((_, count)) => *count += 1,
            None => kinds.push((piece, 1)),
        }
    }
    let Some((model, _)) = kinds.into_iter().rev().max_by_key(|(_, count)| *count) else { return Ok(()) };
    let complaint = |piece: &Piece<'_>| {
        Some(format!(
            "{} does not belong with {}: it {}",
            piece.name(),
            model.name(),
            piece.difference(model)?
        ))
    };
    let mut complaints: Vec<String> = pieces.iter().filter_map(complaint).collect();
    let version = env!("CARGO_PKG_VERSION");
    if complaints.is_empty() && model.shard.version != version {
        complaints
            .push(format!("the shards are from pathcomb {}, and this is {version}", model.shard.version));
    }
    refuse(&complaints)
}

/// The pieces are in order, and of one command.
fn refuse_gaps(pieces: &[Piece<'_>]) -> Result<(), Failure> {
    let (count, mut complaints) = (pieces[0].shard.count, Vec::new());
    for same in pieces.chunk_by(|a, b| a.shard.number == b.shard.number).filter(|same| same.len() > 1) {
        let names: Vec<String> = same.iter().map(|piece| piece.path.display().to_string()).collect();
        complaints.push(format!("shard {}/{count} is repeated: {}", same[0].shard.number, names.join(", ")));
    }
    let present: BTreeSet<u32> = pieces.iter().map(|piece| piece.shard.number).collect();
    let missing = (1..=count).filter(|number| !present.contains(number)).take(MOST_NAMED);
    let names = missing.map(|number| format!("{number}/{count}")).collect::<Vec<_>>().join(", ");
    match count as usize - present.len() {
        0 => {}
        1 => complaints.push(format!("shard {names} is missing")),
        2..=MOST_NAMED => complaints.push(format!("shards {names} are missing")),
        all => complaints.push(format!("shards {names} and {} more are missing", all - MOST_NAMED)),
    }
    let mut done: Vec<usize> =
        pieces.iter().flat_map(|piece| &piece.shard.parts).map(|part| part.unit).collect();
    done.sort_unstable();
    if complaints.is_empty() && !done.into_iter().eq(0..pieces[0].shard.units.len()) {
        complaints.push("the shards have not done each file once; run them again".to_owned());
    }
    refuse(&complaints)
}

fn refuse(complaints: &[String]) -> Result<(), Failure> {
    if complaints.is_empty() { Ok(()) } else { Err(Failure::Setup(complaints.join("\npathcomb: "))) }
}

/// None where what the shards have silenced stands. `absent` is a source that is not here as the shards saw it.
fn silencer(
    wish: MergedBaseline,
    first: &Piece<'_>,
    absent: Option<&str>,
) -> Result<Option<Silencer>, Failure> {
    if wish.baseline.is_none() && !wish.update_baseline {
        return Ok(None);
    } else if let Some(file) = absent {
        return Err(Failure::Setup(format!(
            "a baseline needs the sources, and {file} is not here as the shards saw it; merge in the same checkout"
        )));
    }
    let (_, mut search, _) = Search::recorded(&first.result.arguments).ok_or_else(|| damaged(first.path))?;
    search.baseline = wish.baseline.or(first.shard.baseline.as_ref().map(PathBuf::from));
    search.update_baseline = wish.update_baseline;
    Silencer::new(&search).map(Some)
}

/// Says again what went wrong in the shards, whose logs are elsewhere.
fn troubles(pieces: &[Piece<'_>]) -> Status {
    let mut status = Status::Done;
    for piece in pieces {
        for file in &piece.result.files {
            let cause = file.error.as_deref().and_then(|error| error.lines().next());
            cause.iter().for_each(|cause| remark(&format!("{} was not explored: {cause}", file.file)));
        }
        if piece.result.interrupted {
            remark(&format!("{} was interrupted", piece.name()));
        }
        if piece.shard.status != Status::Done as u8 {
            remark(&format!("{} has met an error, which its log shows", piece.name()));
            let is_fault = piece.shard.status == Status::Fault as u8;
            status = status.worse(if is_fault { Status::Fault } else { Status::Setup });
        }
    }
    status
}

/// A rule's subject need be in only one of the shards.
fn audit(pieces: &[Piece<'_>]) -> Result<Status, Failure> {
    let (census, mut rules) = (Census::default(), Rules::default());
    for piece in pieces {
        let Some(subjects) = &piece.shard.subjects else { return Ok(Status::Done) };
        census.add(subjects.clone());
    }
    for file in &pieces[0].result.rules {
        rules.add(&file.file, &file.text).map_err(|error| Failure::Setup(error.to_string()))?;
    }
    Ok(subjects::report_unknown(&rules, &census.subjects(), pieces[0].shard.units.len()))
}

/// Puts the units back in their order. If the findings are to be silenced `anew`, none is left so.
fn join(mut pieces: Vec<Piece<'_>>, anew: bool) -> Result<RunResult, Failure> {
    let mut parts: Vec<(ShardPart, usize)> = Vec::new();
    for (index, piece) in pieces.iter_mut().enumerate() {
        parts.extend(piece.shard.parts.drain(..).map(|part| (part, index)));
    }
    parts.sort_by_key(|(part, _)| part.unit);
    let RunResult { format, command, arguments, directory, seed, rules, .. } = pieces[0].result.clone();
    let mut whole = RunResult { format, command, arguments, directory, seed, rules, ..RunResult::default() };
    let mut findings = Distinct::default();
    for (part, index) in parts {
        let result = &mut pieces[index].result;
        whole.targets.extend(result.targets.drain(..part.targets));
        whole.files.extend(result.files.drain(..part.files));
        whole.incidents.extend(result.incidents.drain(..part.incidents));
        whole.trees.extend(result.trees.drain(..part.trees));
        part.sightings.into_iter().for_each(|sighting| findings.add(sighting, index));
    }
    // The finding that wins among all has won in its own shard too.
    for (wanted, index) in findings.0 {
        let Piece { path, result, .. } = &pieces[index];
        let find = |list: &[Finding]| list.iter().find(|it| is_same_finding(&sighting(it), &wanted)).cloned();
        match (find(&result.findings), find(&result.silenced)) {
            (None, Some(finding)) if !anew => whole.silenced.push(finding),
            (shown, silenced) => whole.findings.push(shown.or(silenced).ok_or_else(|| damaged(path))?),
        }
    }
    let results = || pieces.iter().map(|piece| &piece.result);
    let union = |list: fn(&RunResult) -> &Vec<String>| {
        results().flat_map(list).cloned().collect::<BTreeSet<_>>().into_iter().collect()
    };
    let sources: BTreeMap<_, _> = results().flat_map(|it| &it.sources).map(|it| (&it.file, it)).collect();
    Ok(RunResult {
        prune: results().map(|it| it.prune.clone()).max().unwrap_or_default(),
        reproducible: results().all(|it| it.reproducible),
        interrupted: results().any(|it| it.interrupted),
        unchanged: union(|it| &it.unchanged),
        incomparable: union(|it| &it.incomparable),
        sources: sources.into_values().cloned().collect(),
        ..whole
    })
}
