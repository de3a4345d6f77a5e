//! What the handlers share.

use icu_locale::extensions::unicode::Key;
use icu_locale::{Locale, locale};
use serde::{Deserialize, Deserializer, de};

pub use testdriver_executor::{Answer, Failure};

pub fn unsupported<T>(reason: impl Into<String>) -> Answer<T> {
    Err(Failure::Unsupported(reason.into()))
}

/// A locale as test data writes it: BCP 47, perhaps with underscores, or `root`.
#[derive(Deserialize)]
pub struct Tag(String);

impl Default for Tag {
    fn default() -> Self {
        Self("en".into())
    }
}

impl Tag {
    pub fn parse(&self) -> Answer<Locale> {
        match self.0.as_str() {
            "root" => Ok(locale!("und")),
            tag if tag.contains('@') => unsupported("ICU4X takes no @keywords in a locale"),
            tag => tag.replace('_', "-").parse().map_err(|_| format!("'{tag}' is not a locale").into()),
        }
    }

    /// The locale, with those of the Unicode keywords that have a value.
    pub fn with(&self, keywords: &[(Key, &Option<String>)]) -> Answer<Locale> {
        let mut locale = self.parse()?;
        for (key, value) in keywords {
            if let Some(value) = value {
                locale.extensions.unicode.keywords.set(*key, value.parse()?);
            }
        }
        Ok(locale)
    }
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Width {
    #[default]
    Long,
    Short,
    Narrow,
}

/// Reads a number that is written as a JSON string or a JSON number.
pub fn numeral<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    match serde_json::Value::deserialize(deserializer)? {
        serde_json::Value::String(text) => Ok(text),
        serde_json::Value::Number(number) => Ok(number.to_string()),
        other => Err(de::Error::custom(format!("{other} is not a number"))),
    }
}

/// A string that may hold lone surrogates, which `String` cannot.
pub struct Utf16(pub Vec<u16>);

impl<'de> Deserialize<'de> for Utf16 {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(Utf16(Vec::new()))
    }
}

impl de::Visitor<'_> for Utf16 {
    type Value = Self;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a string")
    }

    // Asked for bytes, serde_json encodes a lone surrogate as UTF-8 would if it allowed one.
    fn visit_bytes<E: de::Error>(mut self, mut bytes: &[u8]) -> Result<Self, E> {
        while let Some(chunk) = bytes.utf8_chunks().next() {
            self.0.extend(chunk.valid().encode_utf16());
            bytes = match &bytes[chunk.valid().len()..] {
                [] => break,
                [0xED, high, low, rest @ ..] => {
                    self.0.push(0xD000 | u16::from(high & 0x3F) << 6 | u16::from(low & 0x3F));
                    rest
                }
                _ => return Err(E::custom("the text is not UTF-8")),
            };
        }
        Ok(self)
    }
}
