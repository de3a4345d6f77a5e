package testdriver.icu4j.types;

import com.ibm.icu.number.FormattedNumber;
import com.ibm.icu.number.LocalizedNumberFormatter;
import com.ibm.icu.number.Notation;
import com.ibm.icu.number.NumberFormatter;
import com.ibm.icu.number.Precision;
import com.ibm.icu.text.PluralRules;
import com.ibm.icu.util.ULocale;
import java.math.BigDecimal;
import java.util.Map;
import testdriver.executor.Unsupported;
import testdriver.icu4j.Fields;

/** The type plural_rules: the category of a number as it is written. */
public final class PluralCategory {
  private PluralCategory() { }

  public static String answer(Fields test) {
    PluralRules.PluralType type = test.choice("type", test.text("plural_type", "cardinal"), Map.of(
        "cardinal", PluralRules.PluralType.CARDINAL, "ordinal", PluralRules.PluralType.ORDINAL));
    return PluralRules.forLocale(test.locale(), type).select(asWritten(test.text("sample")));
  }

  /** Only a formatted number carries trailing zeros and an exponent to the rules: 1.0 is not "one" in English. */
  private static FormattedNumber asWritten(String sample) {
    String[] parts = sample.split("[ce]", 2);
    BigDecimal significand = new BigDecimal(parts[0]);
    LocalizedNumberFormatter formatter =
        NumberFormatter.withLocale(ULocale.ROOT).precision(Precision.fixedFraction(significand.scale()));
    if (parts.length == 1) {
      return formatter.format(significand);
    }
    if (significand.precision() - significand.scale() != 1) {
      throw new Unsupported("ICU4J takes an exponent only after one integer digit");
    }
    return formatter.notation(Notation.scientific()).format(significand.scaleByPowerOfTen(Integer.parseInt(parts[1])));
  }
}
