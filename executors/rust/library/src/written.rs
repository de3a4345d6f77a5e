//! Decodes a test's JSON without changing a number, and without any optional feature of serde_json.
//!
//! Cargo turns a feature on for the whole program, so one that we asked for would change serde_json for the library
//! under test too. But by default serde_json may miss a double by its last bit, and rounds a large integer. So a value
//! that may hold such a number is taken apart here, and the number is read by the standard library. Everything else
//! is left to serde_json.

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, Error as _, IntoDeserializer, Visitor};
use serde_json::de::StrRead;
use serde_json::{Error, Number, Result};

/// One JSON value, as it was written.
#[derive(Clone, Copy)]
pub struct Written<'a>(pub &'a str);

impl<'a> Written<'a> {
    /// The place of the first byte from `start` on that is outside all strings and is `wanted`.
    fn find(self, start: usize, mut wanted: impl FnMut(u8) -> bool) -> Option<usize> {
        let (bytes, mut at, mut in_string) = (self.0.as_bytes(), start, false);
        while at < bytes.len() {
            match bytes[at] {
                b'"' => in_string = !in_string,
                b'\\' if in_string => at += 1,
                byte if !in_string && wanted(byte) => return Some(at),
                _ => {}
            }
            at += 1;
        }
        None
    }

    /// The items of a list, or the keys and values of an object in turn. Each is checked only when it is decoded.
    fn parts(self) -> Result<Vec<Self>> {
        let (mut parts, mut start, mut depth) = (Vec::with_capacity(16), 1, 1);
        while depth > 0 {
            let end = self.find(start, |byte| {
                match byte {
                    b'[' | b'{' => depth += 1,
                    b']' | b'}' => depth -= 1,
                    _ => {}
                }
                depth == 0 || (depth == 1 && matches!(byte, b',' | b':'))
            });
            let end = end.ok_or_else(|| Error::custom("the value has no end"))?;
            let part = self.0[start..end].trim_ascii();
            if !part.is_empty() {
                parts.push(Self(part));
            }
            start = end + 1;
        }
        Ok(parts)
    }

    /// The keys and values of an object.
    pub fn entries(self) -> Result<impl Iterator<Item = (Self, Self)>> {
        let mut parts = self.parts()?.into_iter();
        Ok(std::iter::from_fn(move || parts.next().zip(parts.next())))
    }

    fn plain(self) -> serde_json::Deserializer<StrRead<'a>> {
        serde_json::Deserializer::from_str(self.0)
    }

    /// Whether it may hold a fraction, an exponent, or an integer beyond 64 bits.
    fn is_fragile(self) -> bool {
        let mut digits = 0;
        let found = self.find(0, |byte| {
            let ends_whole_part = digits > 0 && matches!(byte, b'.' | b'e' | b'E');
            digits = if byte.is_ascii_digit() { digits + 1 } else { 0 };
            ends_whole_part || digits > 18
        });
        found.is_some()
    }

    fn is_fragile_container(self) -> bool {
        self.0.starts_with(['[', '{']) && self.is_fragile()
    }

    fn visit_number<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        // The user's own program may have turned `arbitrary_precision` on.
        let keeps_digits = serde_json::from_str::<Number>("1e999").is_ok();
        if keeps_digits || self.0.parse::<i64>().is_ok() || self.0.parse::<u64>().is_ok() {
            return self.plain().deserialize_any(visitor);
        }
        let double: f64 = self.0.parse().map_err(Error::custom)?;
        if !self.0.contains(['.', 'e', 'E']) && double.to_string() != self.0 && format!("{double:.0}") != self.0 {
            return Err(Error::custom(format!("{} would be rounded; read it as an i128, or with `written`", self.0)));
        }
        visitor.visit_f64(double)
    }
}

impl<'a> IntoDeserializer<'a, Error> for Written<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// The methods for which only a container needs care, each with its arguments before the visitor.
macro_rules! plain_unless_fragile {
    ($($method:ident($($name:ident: $kind:ty),*))*) => {$(
        fn $method<V: Visitor<'a>>(self, $($name: $kind,)* visitor: V) -> Result<V::Value> {
            if self.is_fragile_container() {
                self.deserialize_any(visitor)
            } else {
                self.plain().$method($($name,)* visitor)
            }
        }
    )*};
}

type Names = &'static [&'static str];

impl<'a> Deserializer<'a> for Written<'a> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        if !self.is_fragile() {
            self.plain().deserialize_any(visitor)
        } else if self.0.starts_with('{') {
            MapDeserializer::new(self.entries()?).deserialize_any(visitor)
        } else if self.0.starts_with('[') {
            SeqDeserializer::new(self.parts()?.into_iter()).deserialize_any(visitor)
        } else {
            self.visit_number(visitor)
        }
    }

    fn deserialize_f64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        match self.0.parse() {
            Ok(double) => visitor.visit_f64(double),
            Err(_) => self.plain().deserialize_f64(visitor),
        }
    }

    fn deserialize_f32<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_f64(visitor)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        if self.0 == "null" {
            visitor.visit_none()
        } else {
            visitor.visit_some(self)
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, name: &'static str, visitor: V) -> Result<V::Value> {
        // Such as its `RawValue`, which only its own deserializer can make.
        if name.starts_with("$serde_json") {
            self.plain().deserialize_newtype_struct(name, visitor)
        } else {
            visitor.visit_newtype_struct(self)
        }
    }

    fn deserialize_enum<V: Visitor<'a>>(self, name: &'static str, variants: Names, visitor: V) -> Result<V::Value> {
        if self.0.starts_with('{') && self.is_fragile() {
            visitor.visit_enum(MapAccessDeserializer::new(MapDeserializer::new(self.entries()?)))
        } else {
            self.plain().deserialize_enum(name, variants, visitor)
        }
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_unit()
    }

    plain_unless_fragile! {
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
        deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128()
        deserialize_bool() deserialize_char() deserialize_str() deserialize_string() deserialize_identifier()
        deserialize_bytes() deserialize_byte_buf() deserialize_unit() deserialize_unit_struct(name: &'static str)
        deserialize_seq() deserialize_tuple(size: usize) deserialize_tuple_struct(name: &'static str, size: usize)
        deserialize_map() deserialize_struct(name: &'static str, fields: Names)
    }
}
