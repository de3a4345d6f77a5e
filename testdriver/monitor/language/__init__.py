"""Property files, and the XPath expressions in them."""
