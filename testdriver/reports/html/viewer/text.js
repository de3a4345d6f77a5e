// Foreign text for the eye: invisible characters become named chips, and its direction cannot leak out.
import { make } from "./dom.js";

const INVISIBLE = /(?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/u;
// By code point. A browser does not know these, so each page brings those that it may need.
export const characterNames = {};

export function codeOf(character) {
  return `U+${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
}

export function nameOf(character) {
  return `${codeOf(character)} ${characterNames[character.codePointAt(0)] ?? ""}`.trim();
}

export function isInvisible(character) {
  return INVISIBLE.test(character);
}

export function revealed(text, keepLines = false) {
  if (/^[ -~]*$/.test(text)) return [text];
  const parts = [""];
  for (const character of text) {
    if (!isInvisible(character) || (keepLines && "\n\t".includes(character))) parts[parts.length - 1] += character;
    else parts.push(make("abbr", { class: "invisible", dir: "ltr", title: nameOf(character), "data-code": character.codePointAt(0) }, codeOf(character)), "");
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

// The same for a menu, with the characters that isolate. A menu would also collapse a run of spaces.
export function menuText(text) {
  return spelled(text).replace(/ {2,}/g, (run) => "\u00a0".repeat(run.length)).split(QUOTED).map((piece, at) => (at % 2 ? `"\u2068${piece}\u2069"` : piece)).join("");
}

// A text that quotes is a sentence about the quotation, and does not take its direction.
export function isolated(text) {
  return make("bdi", { dir: text.includes('"') && "ltr" }, quotesIsolated(text));
}

export function exactBlock(text) {
  return make("pre", { dir: "ltr", tabindex: 0 }, revealed(text, true));
}

// For messages, in which the kind of line ending says nothing.
export function textBlock(text) {
  return exactBlock(text.replaceAll("\r\n", "\n"));
}

// JSON text reads left to right, each string in it by its own direction.
export function jsonText(json) {
  return make("code", { dir: "ltr" }, quotesIsolated(json));
}
