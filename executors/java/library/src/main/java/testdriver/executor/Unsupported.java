package testdriver.executor;

/** Throw it for a test that the implementation has no way to express. */
public final class Unsupported extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public Unsupported(String reason) {
    super(reason, null, false, false);
  }
}
