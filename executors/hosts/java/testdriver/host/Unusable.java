package testdriver.host;

/** A field does not fit its variable, or the result has no JSON form. Unlike an error, this passes no test. */
final class Unusable extends RuntimeException {
  private static final long serialVersionUID = 1L;

  Unusable(String reason) {
    super(reason, null, false, false);
  }
}
