package testdriver.executor;

/** Throw it, with a code or the reason, when the implementation refuses the input. */
public final class Rejected extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public Rejected(String reason) {
    super(reason, null, false, false);
  }
}
