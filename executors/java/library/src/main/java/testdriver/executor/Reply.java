package testdriver.executor;

import com.fasterxml.jackson.databind.node.ObjectNode;

/** Return it for an answer that names its own fields, such as {@code unusable}. They are sent as they are. */
public record Reply(ObjectNode fields) { }
