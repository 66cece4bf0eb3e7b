// The ways in which a module comes in, and the way in which the result goes out.

import type { Bytes } from "spirula";
import lights from "../../../examples/lights.spv?url";
import blur from "../examples/blur.spv?url";
import invalid from "../examples/invalid.spvasm?url";
import { byId, element, h } from "./dom";
import { size } from "./format";

export interface Source {
  name: string;
  read(): Promise<Bytes>;
}

/** The editors must hold the text, which is about three times as large. */
const MAX_BYTES = 32e6;

const EXAMPLES = [
  { name: "blur.spv", url: blur, title: "Example: blur, with source" },
  { name: "lights.spv", url: lights, title: "Example: lights, no debug info" },
  { name: "invalid.spvasm", url: invalid, title: "Example: an invalid module" },
];

async function fetched(url: string): Promise<Bytes> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`the server answered with status ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}

async function read(file: File): Promise<Bytes> {
  if (file.size > MAX_BYTES) {
    throw new Error(`it is over the page's limit of ${size(MAX_BYTES)}; the program takes more`);
  }
  return new Uint8Array(await file.arrayBuffer());
}

/** Calls `open` with the first example, and then with whatever the user picks or drops. */
export function watchSources(open: (source: Source) => void): void {
  const examples = byId("example", HTMLSelectElement);
  const picker = byId("file", HTMLInputElement);
  const openExample = () => {
    const example = EXAMPLES.find(({ name }) => name === examples.value);
    if (example) open({ name: example.name, read: () => fetched(example.url) });
  };
  const openFile = (file: File | undefined) => {
    if (!file) return;
    examples.value = "";
    open({ name: file.name, read: () => read(file) });
  };
  examples.append(...EXAMPLES.map(({ name, title }) => new Option(title, name)));
  examples.addEventListener("change", openExample);
  element("open").addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    openFile(picker.files?.[0]);
    // Otherwise picking the same file again, after recompiling it, would be no change.
    picker.value = "";
  });
  watchDrops(openFile);
  examples.selectedIndex = 1;
  openExample();
}

function watchDrops(dropped: (file: File | undefined) => void): void {
  const overlay = element("drop");
  const handle = (event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    // An editor under the pointer would paste the file's text.
    event.stopPropagation();
    event.preventDefault();
    overlay.hidden = event.type === "drop";
    if (event.type === "drop") dropped(event.dataTransfer.files[0]);
  };
  addEventListener("dragover", handle, { capture: true });
  addEventListener("drop", handle, { capture: true });
  overlay.addEventListener("dragleave", () => {
    overlay.hidden = true;
  });
}

/** Saves `blur.opt.spv` for an input called `blur.spv`. */
export function download(inputName: string, module: Bytes): void {
  const link = h("a", "");
  link.href = URL.createObjectURL(new Blob([module], { type: "application/octet-stream" }));
  link.download = `${inputName.replace(/\.(spv|spvasm|txt)$/i, "")}.opt.spv`;
  link.click();
  // Some browsers read the address only after the user has chosen a folder.
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
