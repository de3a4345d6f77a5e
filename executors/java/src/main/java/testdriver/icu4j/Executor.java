package testdriver.icu4j;

import static java.util.Map.entry;

import com.fasterxml.jackson.databind.JsonNode;
import com.ibm.icu.util.LocaleData;
import com.ibm.icu.util.TimeZone;
import com.ibm.icu.util.ULocale;
import com.ibm.icu.util.VersionInfo;
import java.io.IOException;
import java.util.Map;
import testdriver.executor.Protocol;
import testdriver.executor.Unsupported;
import testdriver.icu4j.types.Collation;
import testdriver.icu4j.types.DatetimeFmt;
import testdriver.icu4j.types.DecimalFmt;
import testdriver.icu4j.types.DisplayNames;
import testdriver.icu4j.types.LangNames;
import testdriver.icu4j.types.LikelySubtags;
import testdriver.icu4j.types.ListFmt;
import testdriver.icu4j.types.MessageFmt2;
import testdriver.icu4j.types.NumberFmt;
import testdriver.icu4j.types.PluralCategory;
import testdriver.icu4j.types.RdtFmt;
import testdriver.icu4j.types.Segmenter;

/** The ICU4J executor: the handlers in {@code types}, on the line protocol. */
public final class Executor {
  private interface Handler {
    Object answer(Fields test) throws Exception;
  }

  private static final Map<String, Handler> HANDLERS = Map.ofEntries(
      entry("collation", Collation::answer),
      entry("datetime_fmt", DatetimeFmt::answer),
      entry("decimal_fmt", DecimalFmt::answer),
      entry("display_names", DisplayNames::answer),
      entry("lang_names", LangNames::answer),
      entry("likely_subtags", LikelySubtags::answer),
      entry("list_fmt", ListFmt::answer),
      entry("message_fmt2", MessageFmt2::answer),
      entry("number_fmt", NumberFmt::answer),
      entry("plural_rules", PluralCategory::answer),
      entry("rdt_fmt", RdtFmt::answer),
      entry("segmenter", Segmenter::answer));

  private Executor() { }

  public static void main(String[] arguments) throws IOException {
    // ICU falls back to these, and results must not depend on the machine.
    ULocale.setDefault(ULocale.ROOT);
    TimeZone.setDefault(TimeZone.GMT_ZONE);

    Protocol.serve(Executor::answer, versions());
  }

  private static Object answer(JsonNode test) throws Exception {
    Fields fields = new Fields(test);
    String type = fields.text("test_type");
    if (!HANDLERS.containsKey(type)) {
      throw new Unsupported("ICU4J has nothing for the test type " + type);
    }
    return HANDLERS.get(type).answer(fields);
  }

  private static Map<String, String> versions() {
    String icu = dotted(VersionInfo.ICU_VERSION);
    return Map.of(
        "platform", "ICU4J",
        "platformVersion", icu,
        "icuVersion", icu,
        "cldrVersion", dotted(LocaleData.getCLDRVersion()),
        "javaVersion", System.getProperty("java.version"));
  }

  private static String dotted(VersionInfo version) {
    return version.getMajor() + "." + version.getMinor();
  }
}
