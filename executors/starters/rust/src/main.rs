//! A testdriver executor. `serve` speaks the protocol; replace `words` with calls to your library.

use testdriver_executor::{serve, to_value, Answer, Failure, Test, Value};

// Where your library refuses the input, return `Rejected`. `?` makes any other error that test's error.
fn words(test: &Test) -> Answer<Vec<String>> {
    let Value::String(text) = test.field("text")? else {
        return Err(Failure::Rejected("'text' must be a string".into()));
    };
    Ok(text.split(' ').filter(|word| !word.is_empty()).map(String::from).collect())
}

fn main() -> std::io::Result<()> {
    serve(&[("platform", "my-library"), ("platformVersion", "0.1")], |test| match test.test_type() {
        // Not `json!` or `into()`, which would turn a NaN into null.
        "words" => to_value(words(test)?),
        other => Err(Failure::Unsupported(format!("no handler for the test type {other}"))),
    })
}
