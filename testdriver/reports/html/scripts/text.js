// Foreign text for the eye: invisible characters become named chips, and its direction cannot leak out.
import { run } from "./data.js";
import { make } from "./dom.js";

export function codeOf(character) {
  return `U+${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
}

export function nameOf(character) {
  return `${codeOf(character)} ${run.names[character.codePointAt(0)] ?? ""}`.trim();
}

export function isInvisible(character) {
  return run.invisible.has(character.codePointAt(0));
}

export function revealed(text, keepLines = false) {
  if (/^[ -~]*$/.test(text)) return [text];
  const parts = [""];
  for (const character of text) {
    if (!isInvisible(character) || (keepLines && "\n\t".includes(character))) parts[parts.length - 1] += character;
    else parts.push(make("abbr", { class: "invisible", dir: "ltr", title: nameOf(character) }, codeOf(character)), "");
  }
  return parts;
}

// For places that hold no elements: menus and tooltips.
export function spelled(text) {
  return Array.from(text, (character) => (isInvisible(character) ? `<${codeOf(character)}>` : character)).join("");
}

const QUOTED = /"((?:[^"\\]|\\.)*)"/s;

// Each quotation reads by its own direction. Two right-to-left ones in a row would otherwise swap places.
export function quotesIsolated(text) {
  return text.split(QUOTED).map((piece, at) => (at % 2 ? ['"', make("bdi", {}, revealed(piece)), '"'] : revealed(piece)));
}

// The same for a menu, with the characters that isolate.
export function menuText(text) {
  return spelled(text).split(QUOTED).map((piece, at) => (at % 2 ? `"\u2068${piece}\u2069"` : piece)).join("");
}

// A text that quotes is a sentence about the quotation, and does not take its direction.
export function isolated(text) {
  return make("bdi", { dir: text.includes('"') && "ltr" }, quotesIsolated(text));
}

export function textBlock(text) {
  return make("pre", { dir: "ltr", tabindex: 0 }, revealed(text.replaceAll("\r\n", "\n"), true));
}

// JSON text reads left to right, each string in it by its own direction.
export function jsonText(json) {
  return make("code", { dir: "ltr" }, quotesIsolated(json));
}
