#include <unicode/fmtable.h>
#include <unicode/reldatefmt.h>

#include <cmath>

#include "handlers.h"

namespace {

icu::RelativeDateTimeFormatter* open_relative_formatter(const Json& test) {
  const Json& options = options_of(test);
  icu::Locale locale = locale_of(test);
  if (has(options, "numberingSystem")) locale.setUnicodeKeywordValue("nu", text(options, "numberingSystem"), Checked());
  const auto style = choose<UDateRelativeDateTimeFormatterStyle>(
      "style", text(options, "style", "long"),
      {{"long", UDAT_STYLE_LONG}, {"short", UDAT_STYLE_SHORT}, {"narrow", UDAT_STYLE_NARROW}});
  return new icu::RelativeDateTimeFormatter(locale, nullptr, style, UDISPCTX_CAPITALIZATION_NONE, Checked());
}

}  // namespace

Json rdt_fmt(const Json& test) {
  static Cache<icu::RelativeDateTimeFormatter> formatters;
  const Json& options = options_of(test);
  const auto unit = choose<URelativeDateTimeUnit>("unit", text(test, "unit"),
                                                  {{"second", UDAT_REL_UNIT_SECOND},
                                                   {"minute", UDAT_REL_UNIT_MINUTE},
                                                   {"hour", UDAT_REL_UNIT_HOUR},
                                                   {"day", UDAT_REL_UNIT_DAY},
                                                   {"week", UDAT_REL_UNIT_WEEK},
                                                   {"month", UDAT_REL_UNIT_MONTH},
                                                   {"quarter", UDAT_REL_UNIT_QUARTER},
                                                   {"year", UDAT_REL_UNIT_YEAR}});
  const std::string digits = text(test, "count");
  const icu::Formattable decimal(icu::StringPiece{digits}, Checked());
  // Formattable drops the sign of -0, which tells the past from the future.
  const double count = std::copysign(decimal.getDouble(Checked()), digits[0] == '-' ? -1.0 : 1.0);
  const auto& formatter =
      formatters.get(text(test, "locale", "") + options.dump(), [&] { return open_relative_formatter(test); });
  icu::UnicodeString result;
  if (choose<bool>("numeric", text(options, "numeric", "always"), {{"always", true}, {"auto", false}})) {
    formatter.formatNumeric(count, unit, result, Checked());
  } else {
    formatter.format(count, unit, result, Checked());
  }
  return to_utf8(result);
}
