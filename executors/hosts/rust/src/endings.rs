//! Tells a `Result` from a plain value, whatever its error type is.
//!
//! No one trait can do that, since a `Result` is also a plain value. So there is a trait for each case, and each is
//! implemented behind another number of references. A method call takes the first that fits, so
//! `(&&&Ended(&value)).split()` tries them in the order of this file. That works only where the type is known, and
//! therefore in a macro.

use std::any::type_name;
use std::fmt::{Debug, Display};

use crate::Thrown;

/// What the user's code ended with.
pub struct Ended<'a, T>(pub &'a T);

/// Gives `Result<&T, Thrown>` for a reference to a `Result<T, E>`, a `Thrown` or any other `T`.
#[macro_export]
macro_rules! split {
    ($value:expr) => {{
        #[allow(unused_imports)]
        use $crate::endings::{Debugged, Displayed, Ended, Ours, Plain};
        (&&&&Ended($value)).split()
    }};
}

pub trait Ours<'a, T> {
    fn split(self) -> Result<&'a T, Thrown>;
}

impl<'a, T> Ours<'a, T> for &&&&Ended<'a, Result<T, Thrown>> {
    fn split(self) -> Result<&'a T, Thrown> {
        self.0.as_ref().map_err(Thrown::clone)
    }
}

impl<'a> Ours<'a, ()> for &&&&Ended<'a, Thrown> {
    fn split(self) -> Result<&'a (), Thrown> {
        Err(self.0.clone())
    }
}

pub trait Displayed<'a, T> {
    fn split(self) -> Result<&'a T, Thrown>;
}

impl<'a, T, E: Display> Displayed<'a, T> for &&&Ended<'a, Result<T, E>> {
    fn split(self) -> Result<&'a T, Thrown> {
        self.0.as_ref().map_err(|error| Thrown::Error { type_name: type_name::<E>(), message: error.to_string() })
    }
}

pub trait Debugged<'a, T> {
    fn split(self) -> Result<&'a T, Thrown>;
}

impl<'a, T, E: Debug> Debugged<'a, T> for &&Ended<'a, Result<T, E>> {
    fn split(self) -> Result<&'a T, Thrown> {
        self.0.as_ref().map_err(|error| Thrown::Error { type_name: type_name::<E>(), message: format!("{error:?}") })
    }
}

pub trait Plain<'a, T> {
    fn split(self) -> Result<&'a T, Thrown>;
}

impl<'a, T> Plain<'a, T> for &Ended<'a, T> {
    fn split(self) -> Result<&'a T, Thrown> {
        Ok(self.0)
    }
}
