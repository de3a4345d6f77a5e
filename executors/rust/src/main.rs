//! The ICU4X executor: the handlers in `types`, on the line protocol.

mod cldr_core;
mod digits;
mod support;
mod types;

fn main() -> std::io::Result<()> {
    let plural_data = std::env::var(cldr_core::VARIABLE).unwrap_or("compiled".into());
    let version = [
        ("platform", "ICU4X"),
        ("platformVersion", env!("ICU4X_VERSION")),
        ("icuVersion", env!("ICU_VERSION")),
        ("cldrVersion", env!("CLDR_VERSION")),
        ("pluralData", &plural_data),
    ];
    testdriver_executor::serve(&version, types::answer)
}
