//! Finds a NaN or an infinity in a result. serde_json writes `null` for them, which would pass for a real null.

use serde::ser::{self, Error as _, Serialize, Serializer};
use serde_json::{Error, Result};

/// An error if `value` holds a number that JSON lacks.
pub fn check(value: &(impl Serialize + ?Sized)) -> Result<()> {
    value.serialize(Finite)
}

/// A serializer that visits every part of a value, and writes nothing.
struct Finite;

/// Methods that have nothing to check, each with the types of its arguments.
macro_rules! accept {
    ($returns:ty = $answer:expr; $($method:ident($($argument:ty),*))*) => {$(
        fn $method(self $(, _: $argument)*) -> Result<$returns> {
            Ok($answer)
        }
    )*};
}

impl Serializer for Finite {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    fn serialize_f64(self, number: f64) -> Result<()> {
        if number.is_finite() {
            Ok(())
        } else {
            Err(Error::custom(format!("it holds {number}")))
        }
    }

    fn serialize_f32(self, number: f32) -> Result<()> {
        self.serialize_f64(number.into())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<()> {
        check(value)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Result<()> {
        check(value)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(self, _: &str, _: u32, _: &str, value: &T) -> Result<()> {
        check(value)
    }

    accept! { () = ();
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128)
        serialize_bool(bool) serialize_char(char) serialize_str(&str) serialize_bytes(&[u8])
        serialize_none() serialize_unit() serialize_unit_struct(&str) serialize_unit_variant(&str, u32, &str)
    }

    accept! { Self = Finite;
        serialize_seq(Option<usize>) serialize_map(Option<usize>) serialize_tuple(usize)
        serialize_tuple_struct(&str, usize) serialize_tuple_variant(&str, u32, &str, usize)
        serialize_struct(&str, usize) serialize_struct_variant(&str, u32, &str, usize)
    }
}

/// The trait for one kind of container, with the methods that take its parts.
macro_rules! check_parts {
    ($container:ident: $($method:ident($($name:ty)?)),*) => {
        impl ser::$container for Finite {
            type Ok = ();
            type Error = Error;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $(_: $name,)? part: &T) -> Result<()> {
                check(part)
            })*

            fn end(self) -> Result<()> {
                Ok(())
            }
        }
    };
}

check_parts!(SerializeSeq: serialize_element());
check_parts!(SerializeTuple: serialize_element());
check_parts!(SerializeTupleStruct: serialize_field());
check_parts!(SerializeTupleVariant: serialize_field());
check_parts!(SerializeMap: serialize_key(), serialize_value());
check_parts!(SerializeStruct: serialize_field(&str));
check_parts!(SerializeStructVariant: serialize_field(&str));
