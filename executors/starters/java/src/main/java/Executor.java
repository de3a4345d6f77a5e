import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.Arrays;
import java.util.Map;
import testdriver.executor.Handler;
import testdriver.executor.Protocol;
import testdriver.executor.Rejected;

/** A testdriver executor. {@code serve} speaks the protocol; replace {@code words} with calls to your library. */
public final class Executor {
  private Executor() { }

  // Where your library refuses the input, throw Rejected. Any other exception becomes that test's error.
  private static Object words(JsonNode test) {
    if (!test.required("text").isTextual()) {
      throw new Rejected("'text' must be a string");
    }
    return Arrays.stream(test.get("text").asText().split(" ")).filter(word -> !word.isEmpty()).toList();
  }

  public static void main(String[] arguments) throws IOException {
    Handler handler = Handler.byType(Map.of("words", Executor::words));
    Protocol.serve(handler, Map.of("platform", "my-library", "platformVersion", "0.1"));
  }
}
