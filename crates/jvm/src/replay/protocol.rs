//! What the runtime's `Replay` is asked, and what it answers.

use std::time::Duration;

use pathcomb_jvm_class::{Damage, JavaType, Reader};
use pathcomb_jvm_follow::Aftermath;
use pathcomb_jvm_script::{Script, Variable, Writer};
use pathcomb_model::{FindingKind, FrontEndError};

use super::seen::{Seen, type_named};

/// How many surroundings the runtime has. All but the first have another locale, time zone and clock, and the second
/// has assertions disabled.
pub const VARIANTS: usize = 3;

/// Classes by their dotted names.
pub type Compiled = Vec<(String, Vec<u8>)>;

/// The user's classes, loaded afresh for some jobs.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stage<'a> {
    pub variant: usize,
    pub compiled: &'a [(String, Vec<u8>)],
    /// These are initialised first, and their static state is put back after each script.
    pub classes: &'a [String],
}

#[derive(Clone, Debug)]
pub enum Job<'a> {
    /// Runs a script, and describes some of its values and the static members of a class.
    Script { script: &'a Script, roots: &'a [Variable], statics: Option<&'a str> },
    /// Calls methods on one new instance of a compiled class.
    Test { class: &'a str, methods: Vec<&'a str> },
    /// Lists the classes that the stage has loaded.
    Loaded,
    /// Runs a script, and looks at what its last call has left behind.
    Look(&'a Script),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Ending {
    Returned,
    Threw(Thrown),
    /// It used up its processor time, here.
    Overran(Vec<StackFrame>),
    /// It slept or waited for as long.
    Waits,
    /// With the JVM's exit status.
    Died(String),
    /// It did or attempted what a test must not.
    Blocked(String),
    /// Its input cannot be built, or an assumption does not hold.
    Rejected,
    /// The deadline came first.
    #[default]
    NotRun,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Thrown {
    pub class: String,
    pub kind: FindingKind,
    pub message: Vec<u16>,
    /// Whether the user's code worded the message.
    pub is_own: bool,
    /// The frames outside the JDK, the innermost first.
    pub stack: Vec<StackFrame>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StackFrame {
    pub class: String,
    pub method: String,
    /// Without a folder.
    pub file: String,
    pub line: u32,
}

/// Static state that a script changed: a field, or the contents of what is in one.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    /// Cells are put back in this order.
    pub number: u32,
    /// Classes and fields, from a static one on.
    pub route: Vec<(String, String)>,
    /// The type of the array or container, if it is its contents that changed.
    pub container: Option<JavaType>,
    /// The field's value. For contents it is their number, or the text of a builder or an atomic.
    pub initial: Seen,
}

#[derive(Clone, Debug, Default)]
pub struct Answer {
    pub ending: Ending,
    /// How many of a script's statements ended normally.
    pub completed: usize,
    pub printed: Vec<u16>,
    pub roots: Vec<Seen>,
    pub statics: Seen,
    /// Whether it changed the default locale or time zone, or a system property.
    pub changes_settings: bool,
    pub changes: Vec<Change>,
    /// Of the assertions of a test that did not hold.
    pub failed_lines: Vec<u32>,
    pub loaded: Vec<String>,
    pub aftermath: Option<Aftermath>,
}

impl Thrown {
    pub fn simple_name(&self) -> &str {
        self.class.rsplit(['/', '$']).next().unwrap_or_default()
    }

    /// Its name and the first line of its message.
    pub fn headline(&self) -> String {
        match String::from_utf16_lossy(&self.message).lines().next().unwrap_or_default() {
            "" => self.simple_name().to_owned(),
            line => format!("{}: {}", self.simple_name(), line.chars().take(200).collect::<String>()),
        }
    }
}

impl Ending {
    /// As a phrase whose subject is the call.
    pub fn phrase(&self) -> String {
        match self {
            Ending::Returned => "returns".to_owned(),
            Ending::Threw(thrown) => format!("throws {}", thrown.headline()),
            Ending::Overran(_) => "does not end in time".to_owned(),
            Ending::Waits => "waits too long".to_owned(),
            Ending::Died(status) => format!("ends the JVM ({status})"),
            Ending::Blocked(effect) => effect.clone(),
            Ending::Rejected => "has an input that is not valid".to_owned(),
            Ending::NotRun => "was not run for lack of time".to_owned(),
        }
    }
}

pub fn write_names<S: AsRef<str>>(message: &mut Writer, names: &[S]) {
    names.iter().fold(message.count(names.len()), |message, name| message.name(name.as_ref()));
}

/// Each job gets `limit` of processor time.
pub fn request(paths: &[String], stage: Stage<'_>, jobs: &[Job<'_>], limit: Duration) -> Writer {
    let mut message = Writer::default();
    write_names(&mut message, paths);
    message.count(stage.compiled.len());
    for (name, bytes) in stage.compiled {
        message.name(name).blob(bytes);
    }
    message.byte(stage.variant as u8);
    write_names(&mut message, &Vec::from_iter(stage.classes.iter().map(|name| name.replace('/', "."))));
    let millis = limit.as_millis() as i64;
    for job in jobs {
        match job {
            Job::Script { script, roots, statics } => {
                message.byte(0).long(millis).script(script).count(roots.len());
                roots.iter().fold(&mut message, |message, root| message.count(root.0));
                message.name(statics.unwrap_or_default());
            }
            Job::Test { class, methods } => write_names(message.byte(1).long(millis).name(class), methods),
            Job::Look(script) => _ = message.byte(3).long(millis).script(script).outlook(&script.outlook()),
            Job::Loaded => _ = message.byte(2).long(millis),
        }
    }
    message
}

impl Answer {
    pub fn of(ending: Ending) -> Answer {
        Answer { ending, ..Answer::default() }
    }

    pub fn read(reader: &mut Reader<'_>, job: &Job<'_>) -> Result<Answer, Damage> {
        let mut answer = Answer::of(match reader.u8()? {
            0 => Ending::Returned,
            1 => Ending::Threw(thrown(reader)?),
            2 => Ending::Rejected,
            3 => return Ok(Answer::of(Ending::Overran(flagged(reader, stack_frame)?))),
            _ => return Ok(Answer::of(Ending::Waits)),
        });
        match job {
            Job::Script { .. } => {
                (answer.completed, answer.printed) = (reader.u32()? as usize, reader.units()?);
                (answer.roots, answer.statics) = (many(reader, Seen::read)?, Seen::read(reader)?);
                (answer.changes_settings, answer.changes) = (reader.u8()? != 0, flagged(reader, change)?);
            }
            Job::Test { .. } => answer.failed_lines = many(reader, |reader| reader.u32())?,
            Job::Look(_) => {
                (answer.completed, answer.aftermath) =
                    (reader.u32()? as usize, Some(Aftermath::read(reader)?));
                answer.changes_settings = reader.u8()? != 0;
            }
            Job::Loaded => answer.loaded = many(reader, class_name)?,
        }
        Ok(answer)
    }
}

fn thrown(reader: &mut Reader<'_>) -> Result<Thrown, Damage> {
    use FindingKind::{Assertion, DivisionByZero, Exception, NullDereference, OutOfBounds};
    let (class, kind) = (class_name(reader)?, reader.text()?);
    let mut kinds = [Assertion, DivisionByZero, NullDereference, OutOfBounds].into_iter();
    let kind = kinds.find(|known| known.to_string() == kind).unwrap_or(Exception);
    let (message, is_own) = (reader.units()?, reader.u8()? != 0);
    Ok(Thrown { class, kind, message, is_own, stack: flagged(reader, stack_frame)? })
}

fn stack_frame(reader: &mut Reader<'_>) -> Result<StackFrame, Damage> {
    let (class, method, file) = (class_name(reader)?, reader.text()?, reader.text()?);
    Ok(StackFrame { class, method, file, line: reader.i32()?.try_into().unwrap_or(0) })
}

fn change(reader: &mut Reader<'_>) -> Result<Change, Damage> {
    let number = reader.u32()?;
    let route = many(reader, |reader| Ok((class_name(reader)?, reader.text()?)))?;
    let container = Some(class_name(reader)?).filter(|name| !name.is_empty()).map(|name| type_named(&name));
    Ok(Change { number, route, container, initial: Seen::read(reader)? })
}

pub fn class_name(reader: &mut Reader<'_>) -> Result<String, Damage> {
    Ok(reader.text()?.replace('.', "/"))
}

/// Items after their number.
pub fn many<T>(
    reader: &mut Reader<'_>,
    item: impl Fn(&mut Reader<'_>) -> Result<T, Damage>,
) -> Result<Vec<T>, Damage> {
    (0..reader.u32()?).map(|_| item(reader)).collect()
}

/// Items that each follow a true, up to a false.
pub fn flagged<T>(
    reader: &mut Reader<'_>,
    item: impl Fn(&mut Reader<'_>) -> Result<T, Damage>,
) -> Result<Vec<T>, Damage> {
    let mut items = Vec::new();
    while reader.u8()? != 0 {
        items.push(item(reader)?);
    }
    Ok(items)
}

pub fn garbled(damage: Damage) -> FrontEndError {
    FrontEndError::Internal(format!("a message from a replaying JVM is damaged: {damage}"))
}
