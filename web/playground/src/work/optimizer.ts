// The worker that runs the library. Each call brings the compiled code, so a new worker needs no
// setting up and compiles nothing.

import { type Bytes, type Compiled, Spirula, type VerifyOptions } from "spirula";
import type { Input } from "../model";
import { serve } from "../remote";
import { open } from "./open";
import { report } from "./report";

let library: Spirula | undefined;

function started(code: Compiled): Spirula {
  library ??= new Spirula(code);
  return library;
}

const methods = {
  about: (code: Compiled) => {
    const { passes, targetEnvs } = started(code);
    return { passes, targetEnvs };
  },
  open: (code: Compiled, file: Bytes) => open(started(code), file),
  report: (code: Compiled, input: Input, flags: string[]) => report(started(code), input, flags),
  verify: (code: Compiled, before: Bytes, after: Bytes, options: VerifyOptions) =>
    started(code).verify(before, after, options),
};

export type Optimizer = typeof methods;
serve(methods);
