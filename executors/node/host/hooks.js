// Module hooks for `resolving.js`. Before Node 22.15 they run on a thread of their own, and so share nothing with it.
let settings;

export function initialize(given) {
  settings = given;
}

const isPackage = (specifier) => !/^([./#]|[a-z]+:)/i.test(specifier);

export function resolve(specifier, context, next) {
  const { url, installed } = settings;
  if (specifier === url) return { url, format: "module", shortCircuit: true };
  const isOutside = installed && !context.parentURL?.startsWith(installed.folder);
  const isInstalled = isOutside && installed.names.some((name) => `${specifier}/`.startsWith(`${name}/`));
  const fromCache = isInstalled && isPackage(specifier);
  return next(specifier, fromCache ? { ...context, parentURL: `${installed.folder}index.js` } : context);
}

export function load(url, context, next) {
  return url === settings.url ? { format: "module", source: settings.source, shortCircuit: true } : next(url, context);
}
