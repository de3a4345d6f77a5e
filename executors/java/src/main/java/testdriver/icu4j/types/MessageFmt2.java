package testdriver.icu4j.types;

import com.fasterxml.jackson.databind.JsonNode;
import com.ibm.icu.message2.MessageFormatter;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Date;
import java.util.HashMap;
import java.util.Map;
import testdriver.executor.Unsupported;
import testdriver.icu4j.Fields;

/** A MessageFormat 2 message with its arguments. ICU marks this preview API as deprecated. */
@SuppressWarnings("deprecation")
public final class MessageFmt2 {
  private MessageFmt2() { }

  public static String answer(Fields test) {
    String source = test.text("src");
    if (source.contains(":test:")) {
      throw new Unsupported("the :test: functions are not part of ICU4J");
    }
    Map<String, Object> arguments = new HashMap<>();
    if (test.has("params")) {
      test.list("params").forEach(param -> arguments.put(new Fields(param).text("name"), argument(param)));
    }
    MessageFormatter.Builder builder = MessageFormatter.builder()
        .setLocale(test.locale().toLocale())
        .setErrorHandlingBehavior(test.choice("errorHandling", "fallback", Map.of(
            "strict", MessageFormatter.ErrorHandlingBehavior.STRICT,
            "fallback", MessageFormatter.ErrorHandlingBehavior.BEST_EFFORT)))
        .setPattern(source);
    setBidiIsolation(builder, test.choice("bidiIsolation", "none", Map.of("none", "NONE", "default", "DEFAULT")));
    return builder.build().formatToString(arguments);
  }

  /** By reflection, so that this also compiles against an ICU4J that lacks the option and isolates nothing. */
  private static void setBidiIsolation(MessageFormatter.Builder builder, String constant) {
    try {
      Class<?> type = Class.forName(MessageFormatter.class.getName() + "$BidiIsolation");
      builder.getClass().getMethod("setBidiIsolation", type).invoke(builder, type.getField(constant).get(null));
    } catch (ReflectiveOperationException missing) {
      if (!"NONE".equals(constant)) {
        throw new Unsupported("this ICU4J has no bidi isolation");
      }
    }
  }

  private static Object argument(JsonNode param) {
    JsonNode value = param.required("value");
    if ("datetime".equals(param.path("type").asText())) {
      return Date.from(LocalDateTime.parse(value.asText()).toInstant(ZoneOffset.UTC));
    }
    if (value.isNumber()) {
      return value.numberValue();
    }
    return value.isBoolean() ? value.booleanValue() : new Fields(param).text("value");
  }
}
