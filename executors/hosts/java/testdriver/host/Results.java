package testdriver.host;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.format.DateTimeFormatter.ISO_LOCAL_DATE_TIME;
import static java.time.format.DateTimeFormatter.ISO_LOCAL_TIME;
import static java.time.format.DateTimeFormatter.ISO_OFFSET_DATE_TIME;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.BinaryNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.POJONode;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.time.temporal.Temporal;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.BaseStream;
import java.util.stream.IntStream;

/** Makes a result into JSON, as the table "Results as JSON" in the docs says. */
public final class Results {
  /** In scope for the user's code, to read, write and convert JSON values. */
  public static final ObjectMapper JSON = new ObjectMapper();

  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
  // Deeper than the driver reads. A value that contains itself ends here.
  private static final int DEEPEST = 400;
  private static final Comparator<JsonNode> SET_ORDER = Comparator.comparing(JsonNode::getNodeType)
      .thenComparing(JsonNode::decimalValue).thenComparing(item -> item.isTextual() ? item.asText() : item.toString());

  private Results() { }

  static JsonNode toJson(Object result) {
    return toJson(result, 0);
  }

  private static JsonNode toJson(Object value, int depth) {
    if (depth > DEEPEST) {
      throw noForm("it is nested too deeply, or contains itself");
    }
    if (value == null) {
      return NODES.nullNode();
    }
    if (value instanceof CharSequence || value instanceof Character) {
      return NODES.textNode(value.toString());
    }
    if (value instanceof Boolean truth) {
      return NODES.booleanNode(truth);
    }
    if (value instanceof Number number) {
      return fromNumber(number);
    }
    if (value instanceof byte[] bytes) {
      return fromBytes(bytes);
    }
    if (value instanceof Temporal time) {
      return fromTime(time);
    }
    if (value instanceof JsonNode node) {
      return fromNode(node, depth);
    }
    return fromContainer(value, depth);
  }

  private static JsonNode fromContainer(Object value, int depth) {
    if (value instanceof Optional<?> optional) {
      return toJson(optional.orElse(null), depth + 1);
    }
    if (value instanceof Map<?, ?> map) {
      return objectOf(map.entrySet().iterator(), depth);
    }
    if (value instanceof Set<?> set) {
      List<JsonNode> items = new ArrayList<>();
      listOf(set.iterator(), depth).forEach(items::add);
      items.sort(SET_ORDER);
      return NODES.arrayNode().addAll(items);
    }
    if (value instanceof Iterable<?> items) {
      return listOf(items.iterator(), depth);
    }
    if (value instanceof Iterator<?> items) {
      return listOf(items, depth);
    }
    if (value instanceof BaseStream<?, ?> items) {
      return listOf(items.iterator(), depth);
    }
    if (value.getClass().isArray()) {
      return listOf(IntStream.range(0, Array.getLength(value)).mapToObj(at -> Array.get(value, at)).iterator(), depth);
    }
    return fromNode(byJackson(value), depth);
  }

  private static JsonNode byJackson(Object value) {
    try {
      return JSON.valueToTree(value);
    } catch (IllegalArgumentException | StackOverflowError error) {
      throw noForm("Jackson cannot write a " + value.getClass().getName());
    }
  }

  /** Jackson's own values may hold a NaN or bytes too. */
  private static JsonNode fromNode(JsonNode node, int depth) {
    if (node.isObject()) {
      return objectOf(node.fields(), depth);
    }
    if (node.isArray()) {
      return listOf(node.elements(), depth);
    }
    if (node.isDouble() || node.isFloat()) {
      return fromNumber(node.numberValue());
    }
    if (node instanceof BinaryNode bytes) {
      return fromBytes(bytes.binaryValue());
    }
    if (node instanceof POJONode wrapped) {
      return toJson(wrapped.getPojo(), depth + 1);
    }
    return node.isMissingNode() ? NODES.nullNode() : node;
  }

  private static JsonNode fromNumber(Number number) {
    if (number instanceof Integer || number instanceof Long) {
      return NODES.numberNode(number.longValue());
    }
    if (number instanceof BigInteger whole) {
      return NODES.numberNode(whole);
    }
    if (number instanceof BigDecimal) {
      return tagged("decimal", number.toString());
    }
    double value = number.doubleValue();
    if (Double.isNaN(value)) {
      return tagged("float", "nan");
    }
    if (Double.isInfinite(value)) {
      return tagged("float", value > 0 ? "inf" : "-inf");
    }
    return number instanceof Double ? NODES.numberNode(value) : byJackson(number);
  }

  private static JsonNode fromBytes(byte[] bytes) {
    try {
      return NODES.textNode(UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString());
    } catch (CharacterCodingException notText) {
      return tagged("base64", Base64.getEncoder().encodeToString(bytes));
    }
  }

  private static JsonNode fromTime(Temporal time) {
    if (time instanceof LocalDate) {
      return tagged("date", time.toString());
    }
    if (time instanceof LocalTime) {
      return tagged("time", ISO_LOCAL_TIME.format(time));
    }
    if (time instanceof LocalDateTime) {
      return tagged("datetime", ISO_LOCAL_DATE_TIME.format(time));
    }
    if (time instanceof OffsetDateTime || time instanceof ZonedDateTime) {
      return tagged("datetime", ISO_OFFSET_DATE_TIME.format(time));
    }
    return time instanceof Instant ? tagged("datetime", time.toString()) : byJackson(time);
  }

  private static ArrayNode listOf(Iterator<?> items, int depth) {
    ArrayNode list = NODES.arrayNode();
    while (items.hasNext()) {
      list.add(toJson(items.next(), depth + 1));
    }
    return list;
  }

  private static ObjectNode objectOf(Iterator<? extends Map.Entry<?, ?>> entries, int depth) {
    ObjectNode object = NODES.objectNode();
    while (entries.hasNext()) {
      Map.Entry<?, ?> entry = entries.next();
      JsonNode key = toJson(entry.getKey(), depth + 1);
      String name = key.isTextual() ? key.textValue() : key.toString();
      if (object.replace(name, toJson(entry.getValue(), depth + 1)) != null) {
        throw noForm("two of its keys both become " + name);
      }
    }
    return object;
  }

  private static ObjectNode tagged(String tag, String text) {
    return NODES.objectNode().put(tag, text);
  }

  private static Unusable noForm(String why) {
    return new Unusable("the result has no JSON form: " + why);
  }
}
