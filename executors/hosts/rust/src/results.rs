//! Writes a result as the table "Results as JSON" in the docs says.
//!
//! serde_json would write `null` for a NaN, and a list of numbers for bytes. `Tabled` stands between a value and
//! serde_json, at every level of the value, and changes only those two.

use std::any::type_name;

use base64::prelude::{Engine, BASE64_STANDARD};
use serde::ser::{self, Error as _, Serialize, Serializer};
use testdriver_executor::{Answer, Failure};

pub fn to_json(result: &(impl Serialize + ?Sized)) -> Answer<String> {
    serde_json::to_string(&Tabled(result))
        .map_err(|error| Failure::Unusable(format!("the result has no JSON form: {error}")))
}

/// Wraps a value, a serializer, or the state of a serializer within a container.
struct Tabled<T>(T);

impl<T: Serialize + ?Sized> Serialize for Tabled<&T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(Tabled(serializer))
    }
}

/// Methods that are passed on as they are, each with its arguments.
macro_rules! pass_on {
    ($($method:ident($($name:ident: $kind:ty),*))*) => {$(
        fn $method(self $(, $name: $kind)*) -> Result<S::Ok, S::Error> {
            self.0.$method($($name),*)
        }
    )*};
}

/// Methods that begin a container, each with its arguments and the type of its state.
macro_rules! begin {
    ($($method:ident($($name:ident: $kind:ty),*) -> $state:ident)*) => {$(
        type $state = Tabled<S::$state>;

        fn $method(self $(, $name: $kind)*) -> Result<Self::$state, S::Error> {
            self.0.$method($($name),*).map(Tabled)
        }
    )*};
}

type Name = &'static str;

impl<S: Serializer> Serializer for Tabled<S> {
    type Ok = S::Ok;
    type Error = S::Error;

    fn serialize_f64(self, number: f64) -> Result<S::Ok, S::Error> {
        match number {
            _ if number.is_finite() => self.0.serialize_f64(number),
            _ if number.is_nan() => self.0.collect_map([("float", "nan")]),
            _ => self.0.collect_map([("float", if number > 0.0 { "inf" } else { "-inf" })]),
        }
    }

    fn serialize_f32(self, number: f32) -> Result<S::Ok, S::Error> {
        if number.is_finite() {
            self.0.serialize_f32(number)
        } else {
            self.serialize_f64(number.into())
        }
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result<S::Ok, S::Error> {
        match std::str::from_utf8(bytes) {
            Ok(text) => self.0.serialize_str(text),
            Err(_) => self.0.collect_map([("base64", BASE64_STANDARD.encode(bytes))]),
        }
    }

    /// serde has no other way to tell a `Vec<u8>` or a `&[u8]` from other lists.
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<S::Ok, S::Error> {
        if type_name::<I::Item>() == type_name::<&u8>() {
            let bytes = items.into_iter().map(|byte| serde_json::to_value(byte).and_then(serde_json::from_value));
            return self.serialize_bytes(&bytes.collect::<Result<Vec<u8>, _>>().map_err(S::Error::custom)?);
        }
        let mut list = self.serialize_seq(None)?;
        items.into_iter().try_for_each(|item| ser::SerializeSeq::serialize_element(&mut list, &item))?;
        ser::SerializeSeq::end(list)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<S::Ok, S::Error> {
        self.0.serialize_some(&Tabled(value))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: Name, value: &T) -> Result<S::Ok, S::Error> {
        self.0.serialize_newtype_struct(name, &Tabled(value))
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: Name,
        index: u32,
        variant: Name,
        value: &T,
    ) -> Result<S::Ok, S::Error> {
        self.0.serialize_newtype_variant(name, index, variant, &Tabled(value))
    }

    pass_on! {
        serialize_i8(n: i8) serialize_i16(n: i16) serialize_i32(n: i32) serialize_i64(n: i64) serialize_i128(n: i128)
        serialize_u8(n: u8) serialize_u16(n: u16) serialize_u32(n: u32) serialize_u64(n: u64) serialize_u128(n: u128)
        serialize_bool(truth: bool) serialize_char(sign: char) serialize_str(text: &str)
        serialize_none() serialize_unit() serialize_unit_struct(name: Name)
        serialize_unit_variant(name: Name, index: u32, variant: Name)
    }

    begin! {
        serialize_seq(size: Option<usize>) -> SerializeSeq
        serialize_map(size: Option<usize>) -> SerializeMap
        serialize_tuple(size: usize) -> SerializeTuple
        serialize_struct(name: Name, size: usize) -> SerializeStruct
        serialize_tuple_struct(name: Name, size: usize) -> SerializeTupleStruct
        serialize_tuple_variant(name: Name, index: u32, variant: Name, size: usize) -> SerializeTupleVariant
        serialize_struct_variant(name: Name, index: u32, variant: Name, size: usize) -> SerializeStructVariant
    }
}

/// The trait for one kind of container, with the methods that take its parts.
macro_rules! wrap_parts {
    ($container:ident: $($method:ident($($name:ident)?)),*) => {
        impl<S: ser::$container> ser::$container for Tabled<S> {
            type Ok = S::Ok;
            type Error = S::Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($name: Name,)? part: &T) -> Result<(), S::Error> {
                self.0.$method($($name,)? &Tabled(part))
            })*

            fn end(self) -> Result<S::Ok, S::Error> {
                self.0.end()
            }
        }
    };
}

wrap_parts!(SerializeSeq: serialize_element());
wrap_parts!(SerializeTuple: serialize_element());
wrap_parts!(SerializeTupleStruct: serialize_field());
wrap_parts!(SerializeTupleVariant: serialize_field());
wrap_parts!(SerializeMap: serialize_key(), serialize_value());
wrap_parts!(SerializeStruct: serialize_field(name));
wrap_parts!(SerializeStructVariant: serialize_field(name));
