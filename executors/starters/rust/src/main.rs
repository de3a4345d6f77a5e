//! A testdriver executor. `serve` speaks the protocol; replace `words` with calls to your library.

use testdriver_executor::{serve, Answer, Failure, Test, Value};

// Where your library refuses the input, return `Rejected`. `?` makes any other error that test's error.
fn words(test: &Test) -> Answer<Value> {
    let Value::String(text) = test.field("text")? else {
        return Err(Failure::Rejected("'text' must be a string".into()));
    };
    Ok(text.split(' ').filter(|word| !word.is_empty()).collect())
}

fn main() -> std::io::Result<()> {
    serve(&[("platform", "my-library"), ("platformVersion", "0.1")], |test| match test.test_type() {
        "words" => words(test),
        other => Err(Failure::Unsupported(format!("no handler for the test type {other}"))),
    })
}
