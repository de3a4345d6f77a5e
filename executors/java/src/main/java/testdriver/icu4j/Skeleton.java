package testdriver.icu4j;

import java.util.Map;
import java.util.Set;
import testdriver.executor.Unsupported;

/** The ICU number skeleton that means the same as options of ECMA-402's Intl.NumberFormat. */
public final class Skeleton {
  private static final int MOST_DIGITS = 100;
  private static final Set<String> TRANSLATED = Set.of(
      "compactDisplay", "currency", "currencyDisplay", "currencySign", "maximumFractionDigits",
      "maximumSignificantDigits", "minimumFractionDigits", "minimumIntegerDigits", "minimumSignificantDigits",
      "notation", "numberingSystem", "roundingMode", "roundingPriority", "signDisplay", "style", "unit",
      "unitDisplay", "useGrouping");

  private Skeleton() { }

  /** Leaves out the rounding mode and the numbering system, which the caller sets. */
  public static String of(Fields options) {
    options.json().fieldNames().forEachRemaining(name -> {
      if (!TRANSLATED.contains(name)) {
        throw new Unsupported("the option " + name + " needs a skeleton");
      }
    });
    String notation = options.choice("notation", "standard", Map.of(
        "standard", "", "scientific", "scientific", "engineering", "engineering",
        "compact", "compact-" + options.text("compactDisplay", "short")));
    String grouping = options.choice("useGrouping", "auto", Map.of(
        "false", "off", "true", "on-aligned", "always", "on-aligned", "auto", "", "min2", "min2"));
    return String.join(" ", style(options), precision(options), sign(options), notation,
        grouping.isEmpty() ? "" : "group-" + grouping,
        "integer-width/*" + "0".repeat(count(options, "minimumIntegerDigits", 1)));
  }

  private static String style(Fields options) {
    return switch (options.text("style", "decimal")) {
      case "currency" -> "currency/" + options.text("currency") + " unit-width-" + options.choice(
          "currencyDisplay", "symbol",
          Map.of("symbol", "short", "narrowSymbol", "narrow", "code", "iso-code", "name", "full-name"));
      case "unit" -> "unit/" + options.text("unit") + " unit-width-" + options.choice(
          "unitDisplay", "short", Map.of("short", "short", "narrow", "narrow", "long", "full-name"));
      default -> options.choice("style", "decimal", Map.of("decimal", "", "percent", "percent scale/100"));
    };
  }

  private static String precision(Fields options) {
    String style = options.text("style", "decimal");
    boolean byFraction = options.has("minimumFractionDigits") || options.has("maximumFractionDigits");
    boolean bySignificance = options.has("minimumSignificantDigits") || options.has("maximumSignificantDigits");
    boolean icuDefaultFits = "currency".equals(style) || "compact".equals(options.text("notation", ""));
    if (!byFraction && !bySignificance && icuDefaultFits) {
      return "";
    }
    int fewest = count(options, "minimumFractionDigits", 0);
    int most = count(options, "maximumFractionDigits", Math.max(fewest, "percent".equals(style) ? 0 : 3));
    String fraction = "." + digits("0", fewest, most);
    String significant =
        digits("@", count(options, "minimumSignificantDigits", 1), count(options, "maximumSignificantDigits", 21));
    return options.choice("roundingPriority", "auto", Map.of(
        "auto", bySignificance ? significant : fraction,
        "morePrecision", fraction + "/" + significant + "r",
        "lessPrecision", fraction + "/" + significant + "s"));
  }

  private static String sign(Fields options) {
    boolean accounting = "accounting".equals(options.text("currencySign", ""));
    String sign = accounting ? "sign-accounting" : "sign";
    return options.choice("signDisplay", "auto", Map.of(
        "auto", accounting ? sign : "sign-auto", "never", "sign-never", "always", sign + "-always",
        "exceptZero", sign + "-except-zero", "negative", sign + "-negative"));
  }

  private static int count(Fields options, String name, int fallback) {
    int count = options.has(name) ? Integer.parseInt(options.text(name)) : fallback;
    if (count < 0 || count > MOST_DIGITS) {
      throw new IllegalArgumentException(name + " is out of range");
    }
    return count;
  }

  private static String digits(String required, int fewest, int most) {
    if (fewest > most) {
      throw new IllegalArgumentException("a minimum of digits is above its maximum");
    }
    return required.repeat(fewest) + "#".repeat(most - fewest);
  }
}
