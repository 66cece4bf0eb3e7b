// What both entry points export.

export { SpirulaError } from "./error.js";
export { isBinary, Spirula } from "./spirula.js";
export type * from "./types.js";
