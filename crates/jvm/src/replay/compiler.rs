//! javac, kept running.

use std::time::{Duration, Instant};

use pathcomb_jvm_class::{ClassPath, Damage, Reader};
use pathcomb_jvm_script::Writer;
use pathcomb_model::FrontEndError;

use super::protocol::{Compiled, flagged, garbled, many, write_names};
use super::runner::paths_of;
use crate::{Environment, Jvm, JvmError};

const COMPILE_TIME: Duration = Duration::from_secs(120);
/// It takes javac through all that tests use.
const WARM_UP: &str = r#"import static pathcomb.junit.Assertions.*;
import java.util.*;
class WarmUp {
    @pathcomb.junit.Test void run() throws Exception {
        List<Integer> items = new ArrayList<>(Arrays.asList(1, 2));
        assertEquals("a", assertThrows(Error.class, () -> items.add(3)).getMessage());
        assertArrayEquals(new int[] {1}, new int[] {(int) items.get(0)});
    }
}"#;

#[derive(Debug)]
pub struct Compiler {
    jvm: Jvm,
    paths: Vec<String>,
    /// How many texts it has been given and has not answered.
    pending: usize,
}

#[derive(Debug)]
pub struct Compilation {
    /// Each with its line, or 0 if it is not in the text.
    pub errors: Vec<(u32, String)>,
    pub classes: Compiled,
}

impl Compiler {
    pub fn start(environment: &Environment, class_path: &ClassPath) -> Result<Compiler, FrontEndError> {
        let mut paths = paths_of(class_path);
        paths.push(environment.runtime().to_string_lossy().into_owned());
        Ok(Compiler { jvm: Jvm::start(environment, "pathcomb.Javac")?, paths, pending: 0 })
    }

    pub fn warm_up(&mut self) {
        self.submit(WARM_UP);
    }

    /// Returns at once. If the JVM has died, [`Compiler::collect`] says so.
    pub fn submit(&mut self, text: &str) {
        let mut message = Writer::default();
        write_names(&mut message, &self.paths);
        _ = self.jvm.send(&message.name(text).bytes);
        self.pending += 1;
    }

    /// What became of the last text. None if the deadline came first.
    pub fn collect(&mut self, deadline: Option<Instant>) -> Result<Option<Compilation>, FrontEndError> {
        let mut frame = Vec::new();
        while self.pending > 0 {
            frame = match self.jvm.receive(deadline.or(Some(Instant::now() + COMPILE_TIME))) {
                Ok(frame) => frame,
                Err(JvmError::TimedOut) => return Ok(None),
                Err(JvmError::Died(words)) => {
                    return Err(FrontEndError::Setup(format!("javac has died: {words}")));
                }
            };
            self.pending -= 1;
        }
        Compilation::read(&mut Reader::new(&frame)).map(Some).map_err(garbled)
    }
}

impl Compilation {
    fn read(reader: &mut Reader<'_>) -> Result<Compilation, Damage> {
        let errors = flagged(reader, |reader| {
            let (line, message) = (reader.i32()?.try_into().unwrap_or(0), reader.text()?);
            Ok((line, message.split_whitespace().collect::<Vec<_>>().join(" ")))
        })?;
        let classes = many(reader, |reader| {
            let (name, length) = (reader.text()?, reader.u32()? as usize);
            Ok((name, reader.take(length)?.to_vec()))
        })?;
        Ok(Compilation { errors, classes })
    }
}
