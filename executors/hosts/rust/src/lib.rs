//! Serves the code of a `rust` table. testdriver writes the `main` that calls it.

pub mod endings;
mod results;
pub mod variables;

use std::any::type_name;
use std::fmt::Display;

pub use results::to_json;
use testdriver_executor::{Conversation, Failure};

/// Why the user's code has no result. `?` makes one of any error.
#[derive(Clone)]
pub enum Thrown {
    Rejected(String),
    Unsupported(String),
    Error { type_name: &'static str, message: String },
}

impl<E: Display> From<E> for Thrown {
    fn from(error: E) -> Self {
        Self::Error { type_name: type_name::<E>(), message: error.to_string() }
    }
}

impl Thrown {
    /// Without `rejects`, which are the names of types, every returned error is a rejection.
    pub fn judged(self, rejects: &[&str]) -> Failure {
        match self {
            Self::Rejected(code) => Failure::Rejected(code),
            Self::Unsupported(reason) => Failure::Unsupported(reason),
            Self::Error { type_name, message } if rejects.is_empty() || rejects.contains(&type_name) => {
                Failure::Rejected(message)
            }
            Self::Error { type_name, message } => Failure::Error(format!("{type_name}: {message}")),
        }
    }
}

/// In scope for the user's code: the library refuses the input, with this code.
#[allow(non_snake_case)]
pub fn Rejected(code: impl Display) -> Thrown {
    Thrown::Rejected(code.to_string())
}

/// In scope for the user's code: the library has no way to express the test.
#[allow(non_snake_case)]
pub fn Unsupported(reason: impl Display) -> Thrown {
    Thrown::Unsupported(reason.to_string())
}

/// Takes stdout for the protocol, before `once` can print there.
pub fn open() -> Conversation {
    let mut conversation = Conversation::open().expect("stdout cannot be kept for the protocol");
    conversation.edit_trace = with_config_lines;
    conversation
}

/// Keeps the frames up to the user's code, and shows that as lines of the config.
///
/// The program's arguments are the config's name, and its line for each line of the program, or 0.
fn with_config_lines(trace: &str) -> String {
    let arguments: Vec<String> = std::env::args().collect();
    let placed = |line: &str| {
        let (before, place) = line.split_once("testdriver_code.rs:")?;
        let number: usize = place.split(':').next()?.parse().ok()?;
        let config_line = arguments.get(2)?.split(',').nth(number - 1).filter(|line| *line != "0")?;
        Some(format!("{}at {}:{config_line}", before.split_once("at ")?.0, arguments[1]))
    };
    let lines: Vec<&str> = trace.lines().collect();
    let last_in_code = lines.iter().rposition(|line| placed(line).is_some()).filter(|&index| index > 0);
    let shown = lines[..last_in_code.map_or(lines.len(), |index| index + 1)].iter();
    shown.map(|&line| placed(line).unwrap_or_else(|| line.to_owned())).collect::<Vec<_>>().join("\n")
}

/// Calls a closure as `FnOnce`, so that its result may borrow from a variable that it changes.
pub fn call<T>(code: impl FnOnce() -> T) -> T {
    code()
}
