import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import testdriver.executor.Handler;
import testdriver.executor.Protocol;
import testdriver.executor.Rejected;
import testdriver.executor.Unsupported;

public final class Executor {
  private static Object obey(JsonNode test) {
    JsonNode value = test.get("value");
    switch (test.get("do").asText()) {
      case "print" -> System.out.print("{\"label\":\"stray\",\"result\":\"printed\"}");
      case "reject" -> throw new Rejected(value.asText());
      case "decline" -> throw new Unsupported(value.asText());
      case "panic" -> throw new StackOverflowError("on purpose");
      case "unwritable" -> {
        return List.of(Double.NaN);
      }
      case "overflow" -> {
        return Map.of("a", new float[] {1, Float.POSITIVE_INFINITY});
      }
      default -> { }
    }
    return value;
  }

  public static void main(String[] arguments) throws IOException {
    Handler handler = Handler.byType(Map.of("protocol", Executor::obey));
    Protocol.serve(handler, Map.of("platform", "obedient", "platformVersion", "1"));
  }
}
