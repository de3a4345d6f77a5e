// A key-value store. A write that names a version succeeds only if the key still has that version.

import { randomUUID } from "node:crypto";

export class Conflict extends Error {}

export class Store {
  #entries = new Map();

  #check(key, version) {
    if (version !== undefined && version !== this.#entries.get(key)?.version) {
      throw new Conflict(`${key} has another version`);
    }
  }

  get(key) {
    return this.#entries.get(key) ?? null;
  }

  put(key, value, version) {
    this.#check(key, version);
    this.#entries.set(key, { value, version: randomUUID() });
    return { version: this.#entries.get(key).version };
  }

  delete(key, _, version) {
    this.#check(key, version);
    return this.#entries.delete(key);
  }
}
