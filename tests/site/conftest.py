from support.tabs import visitor, visitor_of_module  # noqa: F401
