package testdriver.icu4j.types;

import com.fasterxml.jackson.databind.JsonNode;
import com.ibm.icu.number.LocalizedNumberFormatter;
import com.ibm.icu.number.NumberFormatter;
import com.ibm.icu.text.DecimalFormat;
import com.ibm.icu.text.DecimalFormatSymbols;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import testdriver.executor.Unsupported;
import testdriver.icu4j.Cache;
import testdriver.icu4j.Fields;
import testdriver.icu4j.Skeleton;

/** A test may state its format in up to three ways. The first of pattern, skeleton and options counts. */
public final class NumberFmt {
  private static final Cache<LocalizedNumberFormatter> FORMATTERS = new Cache<>();
  private static final Set<String> MODES_THAT_JAVA_LACKS = Set.of("halfCeil", "halfFloor", "halfOdd");
  private static final Map<String, RoundingMode> MODES = Map.of(
      "ceil", RoundingMode.CEILING, "floor", RoundingMode.FLOOR, "expand", RoundingMode.UP,
      "trunc", RoundingMode.DOWN, "halfExpand", RoundingMode.HALF_UP, "halfTrunc", RoundingMode.HALF_DOWN,
      "halfEven", RoundingMode.HALF_EVEN, "unnecessary", RoundingMode.UNNECESSARY);

  private NumberFmt() { }

  public static String answer(Fields test) throws Exception {
    List<JsonNode> settings =
        Stream.of("locale", "pattern", "skeleton", "roundingMode", "options").map(test.json()::path).toList();
    return FORMATTERS.get(settings, () -> open(test)).format(parse(test.text("input"))).toString();
  }

  /** BigDecimal has no negative zero, no infinity and no NaN. */
  private static Number parse(String input) {
    if (input.endsWith("Infinity") || "NaN".equals(input)) {
      return Double.valueOf(input);
    }
    BigDecimal number = new BigDecimal(input);
    return number.signum() == 0 ? Double.valueOf(input) : number;
  }

  private static LocalizedNumberFormatter open(Fields test) {
    if (test.has("pattern")) {
      return new DecimalFormat(test.text("pattern"), DecimalFormatSymbols.getInstance(test.locale()))
          .toNumberFormatter()
          .roundingMode(mode(test.has("roundingMode") ? test : test.options(), "halfEven"));
    }
    if (test.has("skeleton")) {
      return NumberFormatter.forSkeleton(test.text("skeleton")).locale(test.locale());
    }
    return NumberFormatter.forSkeleton(Skeleton.of(test.options()))
        .locale(test.localeWithOptions())
        .roundingMode(mode(test.options(), "halfExpand"));
  }

  private static RoundingMode mode(Fields fields, String fallback) {
    if (MODES_THAT_JAVA_LACKS.contains(fields.text("roundingMode", fallback))) {
      throw new Unsupported("ICU4J has no rounding mode " + fields.text("roundingMode"));
    }
    return fields.choice("roundingMode", fallback, MODES);
  }
}
