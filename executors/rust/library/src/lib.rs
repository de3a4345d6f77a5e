//! Turns a function into an executor for testdriver.
//!
//! ```no_run
//! use testdriver_executor::serve;
//!
//! serve(&[("platform", "mine")], |test| Ok(test.field::<String>("text")?.to_uppercase())).unwrap();
//! ```

mod finite;
mod panics;
mod stdout;
mod written;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::time::{Duration, Instant};

pub use serde;
use serde::{Deserialize, Serialize};
pub use serde_json::{json, Value};
use written::Written;

/// Replies are written together, but not held so long that the driver takes the executor for hung.
const HOLD_TIME: Duration = Duration::from_millis(20);

/// Why a test has no result. `?` turns any error into `Error`.
#[derive(Debug)]
pub enum Failure {
    /// The implementation refuses the input, with this code or reason.
    Rejected(String),
    /// The implementation has no way to express the test.
    Unsupported(String),
    /// The implementation gave a result that has no JSON form. Unlike an error, which a test may expect, it passes
    /// no test.
    Unusable(String),
    /// Anything else that went wrong.
    Error(String),
}

impl<E: Display> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Error(error.to_string())
    }
}

/// What a handler returns.
pub type Answer<T> = Result<T, Failure>;

/// A result as a `Value`, for a handler whose results are of several types.
///
/// It refuses NaN and the infinities, which `json!` and `into()` quietly turn into null.
pub fn to_value(result: impl Serialize) -> Answer<Value> {
    finite::check(&result).and_then(|()| serde_json::to_value(&result)).map_err(unusable)
}

fn encode(result: impl Serialize) -> Answer<String> {
    finite::check(&result).and_then(|()| serde_json::to_string(&result)).map_err(unusable)
}

fn unusable(error: serde_json::Error) -> Failure {
    Failure::Unusable(format!("the result has no JSON form: {error}"))
}

/// One test. A field is decoded only when it is asked for.
pub struct Test<'a> {
    line: Written<'a>,
    fields: BTreeMap<String, Written<'a>>,
    test_type: String,
}

impl<'a> Test<'a> {
    fn read(line: &'a [u8]) -> Option<Self> {
        let line = Written(std::str::from_utf8(line).ok().filter(|text| text.starts_with('{'))?);
        let fields = line.entries().ok()?.map(|(key, value)| Some((String::deserialize(key).ok()?, value)));
        let mut test = Self { line, fields: fields.collect::<Option<_>>()?, test_type: String::new() };
        test.test_type = test.field("test_type").unwrap_or_default();
        test.fields.contains_key("label").then_some(test)
    }

    /// The name of the test's suite.
    pub fn test_type(&self) -> &str {
        &self.test_type
    }

    /// The JSON text of one field, in which each number has its own digits. It is an error if the field is missing.
    pub fn written(&self, name: &str) -> Answer<&'a str> {
        Ok(self.fields.get(name).ok_or_else(|| format!("the test has no '{name}'"))?.0)
    }

    /// One field. It is an error if the field is missing or of another type, or holds an integer that `T` would round.
    pub fn field<T: Deserialize<'a>>(&self, name: &str) -> Answer<T> {
        Ok(T::deserialize(Written(self.written(name)?)).map_err(|error| format!("'{name}': {error}"))?)
    }

    /// All fields at once, as a struct of the handler's own.
    pub fn parse<T: Deserialize<'a>>(&self) -> serde_json::Result<T> {
        T::deserialize(self.line)
    }
}

/// Answers tests from stdin until `#EXIT` or the end of input.
///
/// `version` is the reply to `#VERSION`; give it a `platform` and a `platformVersion`. A panic in `handler` becomes
/// that test's error, with its trace. What it prints goes to stderr.
pub fn serve<R: Serialize>(version: &[(&str, &str)], mut handler: impl FnMut(&Test) -> Answer<R>) -> io::Result<()> {
    Conversation::open()?.serve(version, |test| handler(test).and_then(encode))
}

/// The two steps of `serve`, for an executor that has work to do between them, or that writes its own JSON.
pub struct Conversation {
    output: File,
    /// Changes the trace of a panic before it is sent.
    pub edit_trace: fn(&str) -> String,
}

impl Conversation {
    /// Takes stdout for the protocol. From now on, `println!` writes to stderr.
    pub fn open() -> io::Result<Self> {
        panics::keep_traces();
        Ok(Self { output: stdout::take()?, edit_trace: str::to_owned })
    }

    /// Like `serve`, but `handler` gives each result as one line of JSON text.
    pub fn serve(self, version: &[(&str, &str)], mut handler: impl FnMut(&Test) -> Answer<String>) -> io::Result<()> {
        let version = serde_json::to_string(&BTreeMap::from_iter(version.iter().copied()))?;
        let mut input = BufReader::with_capacity(1 << 16, io::stdin().lock());
        let mut output = BufWriter::with_capacity(1 << 16, self.output);
        let mut flushed = Instant::now();
        let mut line = Vec::new();
        while input.read_until(b'\n', &mut line)? > 0 {
            match line.trim_ascii() {
                [] => {}
                command if command.starts_with(b"#EXIT") => break,
                b"#VERSION" => writeln!(output, "{version}")?,
                [b'#', ..] => writeln!(output, "# unknown command")?,
                text => match Test::read(text) {
                    Some(test) => reply(&mut output, &test, &mut handler, self.edit_trace)?,
                    None => writeln!(output, "! not a test")?,
                },
            }
            line.clear();
            if !input.buffer().contains(&b'\n') || flushed.elapsed() > HOLD_TIME {
                output.flush()?;
                flushed = Instant::now();
            }
        }
        output.flush()
    }
}

fn reply(
    output: &mut impl Write,
    test: &Test,
    handler: &mut impl FnMut(&Test) -> Answer<String>,
    edit_trace: fn(&str) -> String,
) -> io::Result<()> {
    let label = test.fields["label"].0;
    let (key, reason) = match panics::catch(|| handler(test)) {
        Ok(Ok(encoded)) => return writeln!(output, r#"{{"label":{label},"result":{encoded}}}"#),
        Ok(Err(Failure::Rejected(why))) => ("rejected", why),
        Ok(Err(Failure::Unsupported(why))) => ("unsupported", why),
        Ok(Err(Failure::Unusable(why))) => ("unusable", why),
        Ok(Err(Failure::Error(message))) => ("error", message),
        Err(panic) => {
            let (error, trace) = (json!(format!("panic: {}", panic.message)), json!(edit_trace(&panic.trace)));
            return writeln!(output, r#"{{"label":{label},"error":{error},"traceback":{trace}}}"#);
        }
    };
    // The driver takes an empty reason for none.
    let reason = if reason.is_empty() { json!(true) } else { json!(reason) };
    writeln!(output, r#"{{"label":{label},"{key}":{reason}}}"#)
}
