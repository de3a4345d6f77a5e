// json-p3 answers with nodes, and the suite expects their values.
const { query } = require("json-p3");

exports.values = (selector, document) => query(selector, document).values();
