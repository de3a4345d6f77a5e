package testdriver.executor;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Map;

/** Turns a function into an executor for testdriver. */
public final class Protocol {
  // Replies are written together, but not held so long that the driver takes the executor for hung.
  private static final long HOLD_NANOSECONDS = 20_000_000;
  private static final int BUFFER_BYTES = 65_536;

  // Only an escape can carry a lone surrogate.
  private static final JsonMapper JSON = JsonMapper.builder()
      .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
      .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
      .build();

  private Protocol() { }

  /**
   * Answers tests from stdin until {@code #EXIT} or the end of input. {@code version} adds to the reply to
   * {@code #VERSION}. What the handler prints goes to stderr.
   */
  public static void serve(Handler handler, Map<String, String> version) throws IOException {
    ObjectNode about = JSON.createObjectNode().put("platform", "Java");
    about.put("platformVersion", System.getProperty("java.version"));
    version.forEach(about::put);
    // The default charset follows the locale, and the protocol is always UTF-8.
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8), BUFFER_BYTES);
    OutputStream output = new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), BUFFER_BYTES);
    System.setOut(System.err);
    long flushed = System.nanoTime();
    for (String raw = input.readLine(); raw != null; raw = input.readLine()) {
      String line = raw.trim();
      if (line.startsWith("#EXIT")) {
        break;
      }
      if (!line.isEmpty()) {
        String reply = "#VERSION".equals(line) ? JSON.writeValueAsString(about) : replyTo(line, handler);
        output.write((reply + "\n").getBytes(UTF_8));
      }
      if (!input.ready() || System.nanoTime() - flushed > HOLD_NANOSECONDS) {
        output.flush();
        flushed = System.nanoTime();
      }
    }
    output.flush();
  }

  private static String replyTo(String line, Handler handler) throws JsonProcessingException {
    if (line.startsWith("#")) {
      return "# unknown command";
    }
    JsonNode test;
    try {
      test = JSON.readTree(line);
    } catch (JsonProcessingException error) {
      return "! not a test: " + JSON.writeValueAsString(error.getOriginalMessage());
    }
    return test.has("label") ? JSON.writeValueAsString(answer(test, handler)) : "! not a test: it has no label";
  }

  private static ObjectNode answer(JsonNode test, Handler handler) {
    ObjectNode reply = JSON.createObjectNode().set("label", test.get("label"));
    Object result;
    try {
      result = handler.answer(test);
    } catch (Rejected refusal) {
      return withReason(reply, "rejected", refusal);
    } catch (Unsupported reason) {
      return withReason(reply, "unsupported", reason);
    } catch (Exception | AssertionError | StackOverflowError | OutOfMemoryError error) {
      // One huge test must not end the others.
      StringWriter trace = new StringWriter();
      error.printStackTrace(new PrintWriter(trace));
      return reply.put("error", error.toString()).put("traceback", trace.toString().strip());
    }
    if (result instanceof Reply own) {
      return reply.setAll(own.fields());
    }
    try {
      return reply.set("result", finite(JSON.valueToTree(result)));
    } catch (IllegalArgumentException | StackOverflowError error) {
      // Not an error, which a test may expect: the implementation accepted the input.
      return reply.put("unusable", "the result has no JSON form: " + error.getMessage());
    }
  }

  /** The driver takes an empty reason for none. */
  private static ObjectNode withReason(ObjectNode reply, String key, Exception cause) {
    String reason = cause.getMessage();
    return reason == null || reason.isEmpty() ? reply.put(key, true) : reply.put(key, reason);
  }

  /** Jackson would quietly write NaN and the infinities as strings. */
  private static JsonNode finite(JsonNode value) {
    if ((value.isDouble() || value.isFloat()) && !Double.isFinite(value.doubleValue())) {
      throw new IllegalArgumentException("it holds " + value.doubleValue());
    }
    value.forEach(Protocol::finite);
    return value;
  }
}
