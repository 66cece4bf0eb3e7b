// Finds out what a file is.

import { type Bytes, isBinary, type Spirula, SpirulaError } from "spirula";
import type { Input } from "../model";
import { withLineFeeds } from "./assembly";

/** Throws with a message for the user if the file is no binary, assembly text or hex dump. */
export function open(spirula: Spirula, file: Bytes): Input {
  const fromBinary = (binary: Bytes) => ({
    binary,
    text: withLineFeeds(spirula.disassemble(binary)),
  });
  if (isBinary(file)) return fromBinary(file);
  const text = withLineFeeds(new TextDecoder(encodingOf(file)).decode(file));
  if (/^[ \t]*(%\S+[ \t]*=[ \t]*)?Op[A-Z]/m.test(text) && !text.includes("\0")) return { text };
  let dumped: Bytes;
  try {
    dumped = spirula.fromHex(text);
  } catch (error) {
    const isNoDump = error instanceof SpirulaError && error.kind === "Malformed";
    throw isNoDump ? new Error(`not SPIR-V: ${guess(text)}`) : error;
  }
  return fromBinary(dumped);
}

/** PowerShell's `>` writes UTF-16 with a byte-order mark. */
function encodingOf([first, second]: Bytes): string {
  if (first === 0xff && second === 0xfe) return "utf-16le";
  return first === 0xfe && second === 0xff ? "utf-16be" : "utf-8";
}

function guess(text: string): string {
  if (text === "") return "the file is empty";
  if (text.startsWith("DXBC")) return "it is a DXIL or DXBC container; compile with dxc -spirv";
  if (text.includes("\0")) return "it does not start with the magic number 0x07230203";
  return /#version|void main|SV_|\[numthreads|@vertex|@fragment|@compute/.test(text)
    ? "it looks like shader source; compile it first, for example with glslang -V -g"
    : "it is not a binary module, assembly text or a hex dump";
}
