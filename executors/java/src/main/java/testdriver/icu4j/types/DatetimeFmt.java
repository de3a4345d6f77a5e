package testdriver.icu4j.types;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.ibm.icu.text.DateFormat;
import com.ibm.icu.util.TimeZone;
import com.ibm.icu.util.ULocale;
import java.time.OffsetDateTime;
import java.util.Date;
import java.util.List;
import java.util.Map;
import testdriver.executor.Unsupported;
import testdriver.icu4j.Cache;
import testdriver.icu4j.Fields;

/** An instant in a time zone, by date and time styles or by a skeleton. */
public final class DatetimeFmt {
  private static final Cache<DateFormat> FORMATS = new Cache<>();
  private static final Map<String, Integer> STYLES = Map.of(
      "full", DateFormat.FULL, "long", DateFormat.LONG, "medium", DateFormat.MEDIUM, "short", DateFormat.SHORT,
      "", DateFormat.NONE);

  private DatetimeFmt() { }

  public static String answer(Fields test) throws Exception {
    Fields options = test.options();
    String zoneName = options.text("timeZone", "UTC");
    TimeZone zone = TimeZone.getTimeZone(zoneName);
    if (TimeZone.UNKNOWN_ZONE_ID.equals(zone.getID())) {
      throw new IllegalArgumentException("unknown time zone '" + zoneName + "'");
    }
    JsonNode settings = options.json().<ObjectNode>deepCopy().without("timeZone");
    DateFormat format = FORMATS.get(List.of(test.locale(), settings), () -> open(test.localeWithOptions(), options));
    format.setTimeZone(zone);
    return format.format(Date.from(OffsetDateTime.parse(test.text("input_string")).toInstant()));
  }

  private static DateFormat open(ULocale locale, Fields options) {
    int date = options.choice("dateStyle", "", STYLES);
    int time = options.choice("timeStyle", "", STYLES);
    if (date == DateFormat.NONE && time == DateFormat.NONE) {
      if (!options.has("skeleton")) {
        throw new Unsupported("ICU4J needs a dateStyle, a timeStyle or a classical skeleton");
      }
      return DateFormat.getInstanceForSkeleton(options.text("skeleton"), locale);
    }
    boolean longDate = date == DateFormat.FULL || date == DateFormat.LONG;
    if (longDate && time != DateFormat.NONE && "standard".equals(options.text("dateTimeFormatType", ""))) {
      throw new Unsupported("ICU4J always joins a long date and a time with the 'at' pattern");
    }
    return DateFormat.getDateTimeInstance(date, time, locale);
  }
}
