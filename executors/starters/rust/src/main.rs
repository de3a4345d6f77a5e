//! A testdriver executor: one JSON test a line in, one JSON reply a line out.
//! Replace `words` with calls to your library.

use std::error::Error;
use std::{fmt, io};

use serde_json::{json, Value};

/// The error to return where your library refuses the input.
#[derive(Debug)]
struct Rejected(String);

impl fmt::Display for Rejected {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl Error for Rejected {}

fn words(test: &Value) -> Result<Value, Box<dyn Error>> {
    let Value::String(text) = test.get("text").ok_or("the test has no 'text'")? else {
        return Err(Rejected("'text' must be a string".into()).into());
    };
    Ok(text.split(' ').filter(|word| !word.is_empty()).collect())
}

fn answer(test: &Value) -> Value {
    let label = &test["label"];
    // One arm for each test type. Any other `Err` becomes that test's error.
    let outcome = match test["test_type"].as_str() {
        Some("words") => words(test),
        _ => return json!({"label": label, "unsupported": "unknown test type"}),
    };
    match outcome {
        Ok(result) => json!({"label": label, "result": result}),
        Err(why) if why.is::<Rejected>() => json!({"label": label, "rejected": why.to_string()}),
        Err(error) => json!({"label": label, "error": error.to_string()}),
    }
}

fn main() -> io::Result<()> {
    let version = json!({"platform": "my-library", "platformVersion": "0.1"});
    // `println!` flushes each line, also into a pipe.
    for line in io::stdin().lines() {
        match line?.trim() {
            "" => {}
            "#EXIT" => break,
            "#VERSION" => println!("{version}"),
            text => match serde_json::from_str::<Value>(text) {
                Ok(test) if test["label"].is_string() => println!("{}", answer(&test)),
                _ => println!("! not a test"),
            },
        }
    }
    Ok(())
}
