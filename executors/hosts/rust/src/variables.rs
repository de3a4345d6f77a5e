//! Reads the fields of a test as the variables of the user's code.

use base64::prelude::{Engine, BASE64_STANDARD};
use serde::de::DeserializeOwned;
use serde_json::Value;
use testdriver_executor::{Answer, Failure, Test};

/// A type that a variable can have.
pub trait Variable: Sized {
    fn read(test: &Test, field: &str) -> Answer<Self>;
}

fn decoded<T: DeserializeOwned>(test: &Test, field: &str) -> Answer<T> {
    let kind = std::any::type_name::<T>();
    test.field(field).map_err(|_| Failure::Unusable(format!("the field '{field}' does not fit its type, {kind}")))
}

macro_rules! read_as_they_are {
    ($($kind:ty),*) => {$(
        impl Variable for $kind {
            fn read(test: &Test, field: &str) -> Answer<Self> {
                decoded(test, field)
            }
        }
    )*};
}

read_as_they_are!(i64, f64, bool);

impl Variable for String {
    fn read(test: &Test, field: &str) -> Answer<Self> {
        decoded(test, field).map_err(|misfit| match test.written(field) {
            Ok(written) if written.starts_with('"') => {
                Failure::Unsupported(format!("a String cannot hold the lone surrogate in '{field}'"))
            }
            _ => misfit,
        })
    }
}

impl Variable for Vec<u8> {
    fn read(test: &Test, field: &str) -> Answer<Self> {
        let is_object = test.written(field).is_ok_and(|written| written.starts_with('{'));
        if !is_object {
            return String::read(test, field).map(String::into_bytes);
        }
        let object: Value = decoded(test, field)?;
        let bytes = object["base64"].as_str().and_then(|encoded| BASE64_STANDARD.decode(encoded).ok());
        bytes.ok_or_else(|| Failure::Unusable(format!("the field '{field}' does not fit its type, Vec<u8>")))
    }
}

impl Variable for Value {
    fn read(test: &Test, field: &str) -> Answer<Self> {
        if test.written(field).is_err() {
            return Ok(Value::Null);
        }
        test.field(field).map_err(|failure| match failure {
            Failure::Error(why) => Failure::Unsupported(format!("a serde_json::Value cannot hold {why}")),
            other => other,
        })
    }
}

impl<T: Variable> Variable for Option<T> {
    fn read(test: &Test, field: &str) -> Answer<Self> {
        match test.written(field) {
            Err(_) | Ok("null") => Ok(None),
            Ok(_) => T::read(test, field).map(Some),
        }
    }
}
