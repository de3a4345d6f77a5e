// An executor for the library that its argument names.
const readline = require("node:readline");

// For each library, a function from the library to the function that answers a test.
const ANSWERS = {
  commonmark: ({ Parser, HtmlRenderer }) => (test) => new HtmlRenderer().render(new Parser().parse(test.markdown)),
  "markdown-it": (markdownIt) => {
    const renderer = markdownIt("commonmark");
    return (test) => renderer.render(test.markdown);
  },
  marked: (marked) => (test) => marked.parse(test.markdown, { gfm: false }),
  "json-p3": ({ query }) => (test) => query(test.selector, test.document).values(),
  "jsonpath-plus": ({ JSONPath }) => (test) => JSONPath({ path: test.selector, json: test.document ?? {} }) ?? [],
  "jsonpath-rfc9535": ({ query }) => (test) => query(test.document, test.selector),
  handlebars: (handlebars) => (test) =>
    handlebars.compile(test.template, { compat: true })(test.data, { partials: test.partials }),
  "hogan.js": (hogan) => (test) => hogan.compile(test.template).render(test.data, test.partials),
  mustache: (mustache) => (test) => mustache.render(test.template, test.data, test.partials),
};

const name = process.argv[2];
const answer = ANSWERS[name](require(name));
const { version } = require(`./node_modules/${name}/package.json`);

function replyTo(test) {
  try {
    return { label: test.label, result: answer(test) };
  } catch (error) {
    return { label: test.label, rejected: error.message };
  }
}

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  if (line.startsWith("#VERSION")) console.log(JSON.stringify({ platform: name, platformVersion: version }));
  else if (line.startsWith("{")) console.log(JSON.stringify(replyTo(JSON.parse(line))));
});
