use std::collections::BTreeMap;

use testdriver_executor::{serve, Answer, Failure, Test, Value};

/// A `Value` cannot hold an i128.
enum Output {
    Plain(Value),
    Wide(i128),
}

impl testdriver_executor::serde::Serialize for Output {
    fn serialize<S: testdriver_executor::serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Plain(value) => value.serialize(serializer),
            Self::Wide(number) => number.serialize(serializer),
        }
    }
}

fn read(test: &Test) -> Answer<Output> {
    Ok(Output::Plain(match test.field::<String>("as")?.as_str() {
        "text to parse" => test.field::<String>("value")?.parse().map_err(|_| Failure::Rejected("no".into()))?,
        "doubles" => testdriver_executor::to_value(test.field::<BTreeMap<String, Vec<Option<f64>>>>("value")?)?,
        "i128" => return Ok(Output::Wide(test.field("value")?)),
        "written" => test.written("value")?.into(),
        _ => test.field("value")?,
    }))
}

fn main() -> std::io::Result<()> {
    serve(&[("platform", "numbers"), ("platformVersion", "1")], read)
}
