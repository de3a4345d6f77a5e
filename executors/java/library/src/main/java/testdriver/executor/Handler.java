package testdriver.executor;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Map;

/** A function from a test to its result, which may be anything that Jackson can write. */
@FunctionalInterface
public interface Handler {
  /** Any exception but {@link Rejected} and {@link Unsupported} becomes that test's error. */
  Object answer(JsonNode test) throws Exception;

  /** One handler made of a handler for each test type. Other types are unsupported. */
  static Handler byType(Map<String, Handler> handlers) {
    return test -> {
      String type = test.path("test_type").asText();
      if (!handlers.containsKey(type)) {
        throw new Unsupported("no handler for the test type " + type);
      }
      return handlers.get(type).answer(test);
    };
  }
}
