import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.Arrays;
import java.util.List;

/**
 * A testdriver executor: one JSON test a line in, one JSON reply a line out. Replace {@code words}
 * with calls to your library.
 */
public final class Executor {
  private static final ObjectMapper JSON = new ObjectMapper();

  private Executor() {}

  /** Throw it where your library refuses the input. */
  private static final class Rejected extends Exception {
    private static final long serialVersionUID = 1;

    Rejected(String why) {
      super(why);
    }
  }

  private static List<String> words(JsonNode test) throws Rejected {
    JsonNode text = test.required("text");
    if (!text.isTextual()) {
      throw new Rejected("'text' must be a string");
    }
    return Arrays.stream(text.asText().split(" ")).filter(word -> !word.isEmpty()).toList();
  }

  private static ObjectNode answer(JsonNode test) {
    ObjectNode reply = JSON.createObjectNode().set("label", test.get("label"));
    Object result;
    try {
      // One case for each test type. Any other exception becomes that test's error.
      switch (test.path("test_type").asText()) {
        case "words" -> result = words(test);
        default -> {
          return reply.put("unsupported", "unknown test type");
        }
      }
    } catch (Rejected why) {
      return reply.put("rejected", why.getMessage());
    } catch (RuntimeException error) {
      return reply.put("error", error.toString());
    }
    try {
      return reply.set("result", JSON.valueToTree(result));
    } catch (IllegalArgumentException error) {
      // Not an error, which a test may expect: the library accepted the input.
      return reply.put("unusable", error.getMessage());
    }
  }

  private static String answerLine(String line) {
    try {
      JsonNode test = JSON.readTree(line);
      return test.path("label").isTextual() ? answer(test).toString() : "! the test has no label";
    } catch (JsonProcessingException error) {
      return "! not JSON";
    }
  }

  /** Answers tests until {@code #EXIT} or the end of input. */
  public static void main(String[] arguments) throws IOException {
    var version = JSON.createObjectNode();
    version.put("platform", "my-library").put("platformVersion", "0.1");
    // The default charset follows the locale, and the protocol is always UTF-8.
    var input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    var output = new PrintStream(System.out, true, UTF_8);
    for (String raw = input.readLine(); raw != null; raw = input.readLine()) {
      String line = raw.trim();
      if (line.equals("#EXIT")) {
        break;
      } else if (line.equals("#VERSION")) {
        output.println(version);
      } else if (!line.isEmpty()) {
        output.println(answerLine(line));
      }
    }
  }
}
