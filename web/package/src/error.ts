import type { Diagnostic, ErrorKind } from "./types.js";

/** A failure of the library. Its message has all the diagnostics, as the program prints them. */
export class SpirulaError extends Error {
  override readonly name = "SpirulaError";

  constructor(
    readonly kind: ErrorKind,
    message: string,
    /** At least one. */
    readonly diagnostics: Diagnostic[] = [{ severity: "error", message }],
  ) {
    super(message);
  }
}
