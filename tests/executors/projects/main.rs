use std::collections::BTreeMap;

use testdriver_executor::{serde, serve, to_value, Answer, Failure, Test, Value};

enum Output {
    Plain(Value),
    Unwritable,
}

impl serde::Serialize for Output {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Plain(value) => value.serialize(serializer),
            Self::Unwritable => [f64::NAN].serialize(serializer),
        }
    }
}

fn obey(test: &Test) -> Answer<Output> {
    match test.field::<String>("do")?.as_str() {
        "print" => print!(r#"{{"label":"stray","result":"printed"}}"#),
        "reject" => return Err(Failure::Rejected(test.field("value")?)),
        "decline" => return Err(Failure::Unsupported(test.field("value")?)),
        "panic" => panic!("on purpose"),
        "unwritable" => return Ok(Output::Unwritable),
        "overflow" => return to_value(BTreeMap::from([("a", (1, Some(f32::INFINITY)))])).map(Output::Plain),
        _ => {}
    }
    Ok(Output::Plain(test.field("value")?))
}

fn main() -> std::io::Result<()> {
    serve(&[("platform", "obedient"), ("platformVersion", "1")], |test| match test.test_type() {
        "protocol" => obey(test),
        other => Err(Failure::Unsupported(other.into())),
    })
}
