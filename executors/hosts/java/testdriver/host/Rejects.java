package testdriver.host;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** The exceptions that refuse the input, with their subclasses, and the names that lead from one to its code. */
public final class Rejects {
  /** The JVM throws these when code breaks down. They say nothing of the input, so no base class stands for them. */
  private static final List<Class<?>> FAULTS =
      List.of(NullPointerException.class, ClassCastException.class, VirtualMachineError.class, LinkageError.class);

  private final List<Class<? extends Throwable>> kinds = new ArrayList<>();
  private final List<String> codePath;

  public Rejects(String... codePath) {
    this.codePath = List.of(codePath);
  }

  public void add(Class<? extends Throwable> kind) {
    kinds.add(kind);
  }

  boolean has(Throwable thrown) {
    Class<?> widest = FAULTS.stream().filter(fault -> fault.isInstance(thrown)).findAny().orElse(Throwable.class);
    return kinds.stream().anyMatch(kind -> kind.isInstance(thrown) && widest.isAssignableFrom(kind));
  }

  Optional<String> codeOf(Throwable thrown) {
    Optional<Object> value = codePath.isEmpty() ? Optional.empty() : Optional.of(thrown);
    for (String name : codePath) {
      value = value.map(owner -> property(owner, name));
    }
    return value.map(String::valueOf);
  }

  /** For {@code code}, that is {@code code()}, {@code getCode()} or the field. Null if there is none. */
  private static Object property(Object owner, String name) {
    String getter = "get" + name.substring(0, 1).toUpperCase(Locale.ROOT) + name.substring(1);
    try {
      for (var method : owner.getClass().getMethods()) {
        if (method.getParameterCount() == 0 && List.of(name, getter).contains(method.getName())) {
          method.trySetAccessible();
          return method.invoke(owner);
        }
      }
      var field = owner.getClass().getField(name);
      field.trySetAccessible();
      return field.get(owner);
    } catch (ReflectiveOperationException missing) {
      return null;
    }
  }
}
