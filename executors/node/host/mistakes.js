// Mistakes in the config, as opposed to what the library throws.

/** The code cannot take any test. The message starts with the place in the config. */
export class CannotStart extends Error {}

/** The test never reached the library, so that nothing which the test expects may match. */
export class Unusable extends Error {}
