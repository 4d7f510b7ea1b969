//! The members of a test class that put back what its tests change: static state and the standard streams.

use pathcomb_jvm_class::JavaType;

use super::literal;
use super::locals::{Locals, upper_camel};
use super::spelling::Spelling;
use crate::replay::protocol::Change;
use crate::replay::seen::Seen;

pub const SAVE: &str = "saveStaticState";
pub const RESET: &str = "resetStaticState";
pub const RESTORE: &str = "restoreStreams";

/// Statements that put static state back as it was when its classes had been initialised.
pub struct Resets<'a> {
    spelling: &'a Spelling<'a>,
    fields: Vec<String>,
    saves: Vec<String>,
    resets: Vec<String>,
    names: Locals,
}

impl<'a> Resets<'a> {
    pub fn of(spelling: &'a Spelling<'a>, mut changes: Vec<&Change>) -> Resets<'a> {
        changes.sort_by_key(|change| change.number);
        let mut done = Vec::new();
        let (fields, saves, resets, names) = Default::default();
        let mut resets = Resets { spelling, fields, saves, resets, names };
        for change in changes {
            let cell = (&change.route, change.container.is_some());
            if !done.contains(&cell) {
                done.push(cell);
                match &change.container {
                    Some(container) => resets.refill(change, container),
                    None => resets.reassign(change),
                }
            }
        }
        resets
    }

    pub fn is_empty(&self) -> bool {
        self.resets.is_empty()
    }

    pub fn saves_state(&self) -> bool {
        !self.saves.is_empty()
    }

    /// The name of a static field that needs no reflection.
    fn direct(&self, route: &[(String, String)]) -> Option<String> {
        let (library, [(owner, name)]) = (self.spelling.library, route) else { return None };
        let class = library.class(owner).filter(|class| library.can_see(class))?;
        class.fields.iter().find(|it| *it.member.name == **name && library.can_use(&class, it))?;
        Some(format!("{}.{name}", self.spelling.class(owner)))
    }

    /// The `Field` at the end of a route, and its owner.
    fn reflected(&self, route: &[(String, String)]) -> (String, String) {
        let Some(((class, name), way)) = route.split_last() else { return Default::default() };
        let class = match self.spelling.library.can_name(&JavaType::class(class)) {
            true => format!("{}.class", self.spelling.class(class)),
            false => format!("Class.forName({})", literal::quoted(&class.replace('/', "."))),
        };
        (
            format!("field({class}, {})", literal::quoted(name)),
            if way.is_empty() { "null".into() } else { self.read(way) },
        )
    }

    fn read(&self, route: &[(String, String)]) -> String {
        self.direct(route).unwrap_or_else(|| {
            let (field, owner) = self.reflected(route);
            format!("{field}.get({owner})")
        })
    }

    /// Keeps a value from before the first test, and gives its name.
    fn save(&mut self, change: &Change, ty: &str, value: &str) -> String {
        let field = change.route.last().map_or("", |(_, name)| name);
        let name = self.names.fresh(&format!("initial{}", upper_camel(field)));
        self.fields.push(format!("private static {ty} {name};"));
        self.saves.push(format!("{name} = {value};"));
        name
    }

    fn reassign(&mut self, change: &Change) {
        let library = self.spelling.library;
        let constant = match &change.initial {
            Seen::Null => Some("null".to_owned()),
            Seen::Text { length, start } if *length == start.len() => Some(literal::text(start)),
            Seen::Enum { class, name } if library.can_name(&JavaType::class(class)) => {
                Some(format!("{}.{name}", self.spelling.class(class)))
            }
            other => other.scalar().map(literal::scalar),
        };
        let reset = match (self.direct(&change.route), constant) {
            (Some(field), Some(value)) => format!("{field} = {value};"),
            (_, value) => {
                let value = value.unwrap_or_else(|| self.save(change, "Object", &self.read(&change.route)));
                let (field, owner) = self.reflected(&change.route);
                format!("{field}.set({owner}, {value});")
            }
        };
        self.resets.push(reset);
    }

    fn refill(&mut self, change: &Change, container: &JavaType) {
        let (spelling, value) = (self.spelling, self.read(&change.route));
        let is = |class| spelling.is_subtype(container, &JavaType::class(class));
        let is_empty = matches!(change.initial, Seen::Scalar(_, 0));
        let spelt = spelling.ty(container);
        let resets = if let JavaType::Array(component) = container {
            let ty =
                if matches!(**component, JavaType::Primitive(_)) { spelt } else { "Object[]".to_owned() };
            let saved = self.save(change, &ty, &format!("(({ty}) {value}).clone()"));
            vec![format!("System.arraycopy({saved}, 0, {value}, 0, {saved}.length);")]
        } else if is("java/util/Map") || is("java/util/Collection") {
            let (interface, arguments, copy, fill) = match is("java/util/Map") {
                true => ("java/util/Map", "<?, ?>", "java/util/LinkedHashMap", "putAll"),
                false => ("java/util/Collection", "<?>", "java/util/ArrayList", "addAll"),
            };
            let open = spelling.class(interface) + arguments;
            let mut resets = vec![format!("(({open}) {value}).clear();")];
            if !is_empty {
                let saved =
                    self.save(change, &open, &format!("new {}<>(({open}) {value})", spelling.class(copy)));
                resets.push(format!("(({}) {value}).{fill}({saved});", open.replace('?', "Object")));
            }
            resets
        } else if let Seen::Text { start, .. } = &change.initial {
            let suffix = if spelt.ends_with("Long") { "L" } else { "" };
            vec![match is("java/lang/CharSequence") {
                true => {
                    format!("(({spelt}) {value}).replace(0, Integer.MAX_VALUE, {});", literal::text(start))
                }
                false => format!("(({spelt}) {value}).set({}{suffix});", String::from_utf16_lossy(start)),
            }]
        } else {
            let saved = self.save(change, "Object", &format!("(({spelt}<?>) {value}).get()"));
            vec![format!("(({spelt}<Object>) {value}).set({saved});")]
        };
        self.resets.extend(resets);
    }

    /// Each without its indentation.
    pub fn members(&self) -> Vec<String> {
        let spelling = self.spelling;
        let reflects = |statements: &[String]| statements.iter().any(|it| it.contains("field("));
        let method = |head: String, statements: &[String]| {
            let throws = if reflects(statements) { " throws Exception" } else { "" };
            format!("{head}(){throws} {{\n    {}\n}}", statements.join("\n    "))
        };
        let mut members = Vec::new();
        if self.saves_state() {
            members.push(self.fields.join("\n"));
            members.push(method(
                format!("{}\nstatic void {SAVE}", spelling.annotation("BeforeAll")),
                &self.saves,
            ));
        }
        if !self.is_empty() {
            let is_unchecked = self.resets.iter().any(|it| it.contains("Object>)"));
            let allowance = if is_unchecked { "@SuppressWarnings(\"unchecked\")\n" } else { "" };
            let [before, after] = ["BeforeEach", "AfterEach"].map(|name| spelling.annotation(name));
            members.push(method(format!("{before}\n{after}\n{allowance}void {RESET}"), &self.resets));
        }
        if reflects(&self.saves) || reflects(&self.resets) {
            let field = spelling.class("java/lang/reflect/Field");
            members.push(format!(
                "private static {field} field(Class<?> owner, String name) throws Exception {{\n    \
                 {field} field = owner.getDeclaredField(name);\n    field.setAccessible(true);\n    return field;\n}}"
            ));
        }
        members
    }
}

/// The members for tests that replace `System.in`, or that capture `System.out`.
pub fn streams(spelling: &Spelling<'_>, reads: bool, prints: bool) -> Vec<String> {
    let (mut fields, mut restores, mut helpers) = (Vec::new(), String::new(), Vec::new());
    if reads {
        fields
            .push(format!("private final {} originalIn = System.in;", spelling.class("java/io/InputStream")));
        restores += "    System.setIn(originalIn);\n";
    }
    if prints {
        let [stream, buffer] =
            ["java/io/PrintStream", "java/io/ByteArrayOutputStream"].map(|it| spelling.class(it));
        fields.push(format!("private final {stream} originalOut = System.out;"));
        fields.push(format!("private final {buffer} capturedOut = new {buffer}();"));
        restores += "    System.setOut(originalOut);\n";
        helpers.push(format!(
            "private void captureOutput() {{\n    System.setOut(new {stream}(capturedOut, true));\n}}"
        ));
        helpers.push(
            "private String printed() {\n    return capturedOut.toString().replace(System.lineSeparator(), \"\\n\");\n}".to_owned(),
        );
    }
    if fields.is_empty() {
        return Vec::new();
    }
    let restore = format!("{}\nvoid {RESTORE}() {{\n{restores}}}", spelling.annotation("AfterEach"));
    [fields.join("\n"), restore].into_iter().chain(helpers).collect()
}
