//! One handler for each test type: it takes the test's own fields and returns the result.

mod collation;
mod datetime_fmt;
mod decimal_fmt;
mod display_names;
mod lang_names;
mod likely_subtags;
mod list_fmt;
mod number_fmt;
mod plural_rules;
mod rdt_fmt;
mod segmenter;

use serde_json::Value;
use testdriver_executor::Test;

use crate::support::{Answer, unsupported};

pub fn answer(test: &Test) -> Answer<Value> {
    let test_type = test.test_type();
    Ok(match test_type {
        "collation" => collation::answer(test.parse()?)?.into(),
        "datetime_fmt" => datetime_fmt::answer(test.parse()?)?.into(),
        "decimal_fmt" => decimal_fmt::answer(test.parse()?)?.into(),
        // DDT runs this type on its lang_names files.
        "display_names" => match test.parse() {
            Ok(fields) => lang_names::answer(fields)?.into(),
            Err(_) => display_names::answer(test.parse()?)?.into(),
        },
        "lang_names" => lang_names::answer(test.parse()?)?.into(),
        "likely_subtags" => likely_subtags::answer(test.parse()?)?.into(),
        "list_fmt" => list_fmt::answer(test.parse()?)?.into(),
        "number_fmt" => number_fmt::answer(test.parse()?)?.into(),
        "plural_rules" => plural_rules::answer(test.parse()?)?.into(),
        "rdt_fmt" => rdt_fmt::answer(test.parse()?)?.into(),
        "segmenter" => segmenter::answer(test.parse()?)?.into(),
        _ => return unsupported(format!("ICU4X has nothing for the test type {test_type}")),
    })
}
