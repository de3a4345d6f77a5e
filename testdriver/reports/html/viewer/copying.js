// Whatever is copied is the exact value, by a button or from a selection.
import { make } from "./dom.js";

const LINE_BOXES = "dt, dd, li, tr, p, pre, div, h1, h2, small, .line, .word";

export function copyable(shown, text, label = "Copy") {
  const button = make("button", { type: "button", "aria-live": "polite" }, label);
  button.addEventListener("click", () => {
    // Unlike navigator.clipboard, this also works on a page that is served over plain HTTP.
    const fill = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
      event.stopPropagation();
    };
    addEventListener("copy", fill, { capture: true });
    button.textContent = document.execCommand("copy") ? "Copied" : "Cannot copy";
    removeEventListener("copy", fill, { capture: true });
  });
  return make("div", { class: "copyable" }, shown, button);
}

function selectedText(range) {
  const walker = document.createTreeWalker(range.commonAncestorContainer, NodeFilter.SHOW_TEXT);
  let [text, lastBox] = ["", undefined];
  for (let node = walker.currentNode; node; node = walker.nextNode()) {
    if (node.nodeType !== Node.TEXT_NODE || !range.intersectsNode(node)) continue;
    const [start, end] = [node === range.startContainer ? range.startOffset : 0, node === range.endContainer ? range.endOffset : undefined];
    const [part, parent] = [node.data.slice(start, end), node.parentElement];
    if (!part || parent.closest("button") || !parent.checkVisibility()) continue;
    const box = parent.closest(LINE_BOXES);
    if (lastBox && box !== lastBox) text += "\n";
    text += parent.matches(".invisible") ? String.fromCodePoint(parent.dataset.code) : part;
    lastBox = box;
  }
  return text;
}

// The browser would copy the name of an invisible character, and not the character.
export function copySelection(event) {
  const selection = getSelection();
  if (selection.isCollapsed || document.activeElement.matches("input")) return;
  const range = selection.getRangeAt(0);
  if (!Array.from(document.querySelectorAll(".invisible")).some((chip) => range.intersectsNode(chip))) return;
  event.clipboardData.setData("text/plain", selectedText(range));
  event.preventDefault();
}
