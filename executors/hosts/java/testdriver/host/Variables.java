package testdriver.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Base64;
import testdriver.executor.Unsupported;

/** Reads the fields of a test as the variables of the user's code. */
public final class Variables {
  private Variables() { }

  private static JsonNode fitting(JsonNode value, boolean fits, String field, String type) {
    if (!fits) {
      throw new Unusable("the field '" + field + "' does not fit its type, " + type);
    }
    return value;
  }

  public static boolean lacks(JsonNode test, String field) {
    return !test.hasNonNull(field);
  }

  public static String readText(JsonNode test, String field) {
    JsonNode value = test.path(field);
    return fitting(value, value.isTextual(), field, "String").textValue();
  }

  public static long readInteger(JsonNode test, String field) {
    JsonNode value = test.path(field);
    return fitting(value, value.isIntegralNumber() && value.canConvertToLong(), field, "long").longValue();
  }

  public static double readNumber(JsonNode test, String field) {
    JsonNode value = test.path(field);
    return fitting(value, value.isNumber(), field, "double").doubleValue();
  }

  public static boolean readBoolean(JsonNode test, String field) {
    JsonNode value = test.path(field);
    return fitting(value, value.isBoolean(), field, "boolean").booleanValue();
  }

  public static byte[] readBytes(JsonNode test, String field) {
    JsonNode value = test.path(field);
    if (value.isTextual()) {
      if (!UTF_8.newEncoder().canEncode(value.textValue())) {
        throw new Unsupported("UTF-8 cannot hold the lone surrogate in '" + field + "'");
      }
      return value.textValue().getBytes(UTF_8);
    }
    JsonNode encoded = value.path("base64");
    try {
      return Base64.getDecoder().decode(fitting(encoded, encoded.isTextual(), field, "byte[]").textValue());
    } catch (IllegalArgumentException error) {
      throw new Unusable("the field '" + field + "' holds no base64: " + error.getMessage());
    }
  }

  public static JsonNode readJson(JsonNode test, String field) {
    return test.path(field);
  }
}
