// What the handlers share.
import { Unsupported } from "./library/replies.js";

export { Unsupported };

const MAX_CACHED = 5000;

// Test data writes locales as ICU does. English stands in for root, which Intl cannot name.
export function languageTag(locale) {
  return !locale || locale === "root" || locale === "und" ? "en" : locale.replaceAll("_", "-");
}

// For data that English cannot stand in for.
export function refuseRoot(locale) {
  if (locale === "root") throw new Unsupported("Intl cannot name the root locale");
}

// Constructing an Intl object costs far more than using it.
export function cached(Service) {
  const instances = new Map();
  return (locale, options) => {
    const key = `${locale} ${JSON.stringify(options)}`;
    let instance = instances.get(key);
    if (!instance) {
      if (instances.size >= MAX_CACHED) instances.clear();
      // Intl would silently answer in the machine's own locale.
      const tag = languageTag(locale);
      if (Service.supportedLocalesOf(tag).length === 0) throw new Unsupported(`Intl has no data for the locale ${tag}`);
      instance = new Service(tag, options);
      instances.set(key, instance);
    }
    return instance;
  };
}

export function refuseOptions(options, names) {
  for (const name of names) {
    if (options[name] !== undefined) throw new Unsupported(`Intl has no option for ${name}`);
  }
}
