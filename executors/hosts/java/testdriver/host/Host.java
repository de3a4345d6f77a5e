package testdriver.host;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import testdriver.executor.Protocol;
import testdriver.executor.Rejected;
import testdriver.executor.Reply;
import testdriver.executor.Unsupported;

/** Serves the code of a {@code java} table. testdriver writes the class that calls it. */
public final class Host {
  /** The user's code, after its variables have been read. */
  public interface Code {
    Object answer(JsonNode test) throws Throwable;
  }

  private static final Pattern OUR_FRAME = Pattern.compile("\\R\\tat (testdriver\\.|.*\\(TestdriverCode\\.java).*");
  private static final Pattern PLACE = Pattern.compile("TestdriverCode\\.java:(\\d+)");

  private Host() { }

  /** The arguments are the config's name, and its line for each line of the program, or 0. */
  public static void serve(String[] arguments, Map<String, String> version, Rejects rejects, Code code)
      throws IOException {
    Protocol.serve(test -> answer(test, rejects, code, arguments), version);
    // The library may have started threads that would keep the process alive.
    System.exit(0);
  }

  private static Reply answer(JsonNode test, Rejects rejects, Code code, String[] arguments) {
    ObjectNode reply = JsonNodeFactory.instance.objectNode();
    try {
      Object result = code.answer(test);
      if (result instanceof Rejected || result instanceof Unsupported) {
        throw (RuntimeException) result;
      }
      // An iterator or a stream may still run the library, and so may throw here.
      reply.set("result", Results.toJson(result));
    } catch (Rejected | Unsupported own) {
      throw own;
    } catch (Unusable problem) {
      reply.put("unusable", problem.getMessage());
    } catch (Throwable thrown) {
      String name = thrown.getClass().getName().replaceFirst(".*[.$](?=\\D)", "");
      if (rejects.has(thrown)) {
        reply.put("rejected", rejects.codeOf(thrown).orElse(name));
      } else {
        reply.put("error", name);
      }
      if (thrown.getMessage() != null) {
        reply.put("error_detail", thrown.getMessage());
      }
      reply.put("traceback", trace(thrown, arguments));
    }
    return new Reply(reply);
  }

  private static String trace(Throwable thrown, String[] arguments) {
    StringWriter trace = new StringWriter();
    thrown.printStackTrace(new PrintWriter(trace));
    String[] lines = arguments[1].split(",");
    String placed = PLACE.matcher(trace.toString().strip()).replaceAll(place -> {
      String line = lines[Integer.parseInt(place.group(1)) - 1];
      return Matcher.quoteReplacement("0".equals(line) ? place.group() : arguments[0] + ":" + line);
    });
    return OUR_FRAME.matcher(placed).replaceAll("");
  }
}
