import assert from "node:assert/strict";
import { execFileSync, execSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { type ErrorKind, isBinary, load, SpirulaError } from "spirula";
import { BLUR, INVALID, LIGHTS, native, WEB } from "./fixtures.js";

const spirula = await load();
const blur = readFileSync(BLUR);

function failure(kind: ErrorKind, call: () => unknown): SpirulaError {
  try {
    call();
  } catch (error) {
    assert.ok(error instanceof SpirulaError, String(error));
    assert.equal(error.kind, kind);
    return error;
  }
  return assert.fail(`expected an error of the kind ${kind}`);
}

function runNode(script: string, cwd: string, ...flags: string[]): string {
  const words = [...flags, "--input-type=module", "--eval", script];
  return execFileSync(process.execPath, words, { cwd, encoding: "utf8" }).trim();
}

test("optimize gives the bytes of the native program", () => {
  const lists = [
    ["-O"],
    ["-Os", "--strip-debug"],
    ["--target-env", "vulkan1.2", "--tune=mobile", "-O"],
  ];
  for (const path of [BLUR, LIGHTS]) {
    for (const flags of lists) {
      const { module } = spirula.optimize(readFileSync(path), flags);
      assert.deepEqual(module, native("opt", ...flags, path, "-o", "-"));
    }
  }
});

test("a module may be words, a buffer, part of one, or big-endian", () => {
  const expected = spirula.optimize(blur, ["-O"]).module;
  const { buffer } = Uint8Array.from(blur);
  const unaligned = Uint8Array.of(0, ...blur).subarray(1);
  for (const module of [buffer, new Uint32Array(buffer), unaligned, Buffer.from(blur).swap32()]) {
    assert.ok(isBinary(module));
    assert.deepEqual(spirula.optimize(module, ["-O"]).module, expected);
  }
  assert.ok(!isBinary(new Uint8Array(2)));
  assert.throws(() => spirula.optimize("in.spv" as never, ["-O"]), TypeError);
});

test("text and hex dumps give the module back", () => {
  assert.equal(spirula.disassemble(blur), Buffer.from(native("dis", BLUR)).toString());
  const text = spirula.disassemble(blur, { friendlyNames: false, nestedIndent: true });
  // The third word names the generator.
  const assembled = spirula.assemble(text, { preserveNumericIds: true });
  assert.deepEqual(Buffer.from(assembled.subarray(12)), blur.subarray(12));
  assert.equal(spirula.assemble("OpNop", { targetEnv: "vulkan1.1" })[5], 3);
  const dump = Array.from(blur, (byte) => `0x${byte.toString(16).padStart(2, "0")}`).join(", ");
  assert.deepEqual(Buffer.from(spirula.fromHex(dump)), blur);
});

test("errors have their kind and their place", () => {
  const invalid = spirula.assemble(INVALID);
  const [fault] = failure("Invalid", () => spirula.validate(invalid)).diagnostics;
  assert.match(fault?.instruction ?? "", /%dimmed = OpFMul/);
  assert.equal(new Uint32Array(invalid.buffer)[fault?.wordOffset ?? 0], (5 << 16) | 133);
  const [typo] = failure("Syntax", () => spirula.assemble("OpCapability Shadr")).diagnostics;
  assert.deepEqual(typo?.span, { line: 1, column: 14, width: 5 });
  failure("Malformed", () => spirula.optimize(new Uint8Array(), ["-O"]));
  failure("Malformed", () => spirula.sources(blur.subarray(0, 200)));
  spirula.validate(blur, ["--target-env=vulkan1.0"]);
  failure("Invalid", () => spirula.validate(blur, ["--target-env=opencl1.2"]));
});

test("no flag or option is ignored", () => {
  failure("BadOption", () => spirula.optimize(blur, ["--no-such-pass"]));
  failure("BadOption", () => spirula.optimize(blur, ["--analyze-live-input"]));
  failure("BadOption", () => spirula.optimize(blur, "-O" as never));
  failure("BadOption", () => spirula.disassemble(blur, { colour: true } as never));
  failure("BadOption", () => spirula.verify(blur, blur, { seeds: 0 }));
  failure("BadOption", () => spirula.assemble("OpNop", { targetEnv: "vulkan9" }));
});

test("remarks, sources, figures and the graph describe the module", () => {
  const [first] = spirula.optimize(blur, ["-O", "--explain"]).remarks;
  assert.deepEqual(first?.source, { file: "blur.frag", line: 14 });
  const [source] = spirula.sources(blur);
  assert.ok(source?.text.endsWith(readFileSync(BLUR.replace(/spv$/, "frag"), "utf8")));
  const trips = spirula.statistics(blur)[0]?.loops.map((loop) => loop.trips);
  assert.deepEqual(trips, [undefined, 3, 3]);
  assert.match(spirula.controlFlowGraph(blur), /^digraph {.*cluster_loop/s);
  assert.ok(spirula.passes.some((pass) => pass.flag === "--strip-debug"));
  assert.ok(spirula.targetEnvs.includes("vulkan1.3"));
});

test("verify tells a right result from a wrong one", () => {
  const same = spirula.verify(blur, spirula.optimize(blur, ["-O"]).module);
  assert.equal(same.verdict, "same");
  assert.ok(same.executedAfter < same.executedBefore);
  const wrong = spirula.assemble(spirula.disassemble(blur).replace("OpFDiv", "OpFMul"));
  assert.equal(spirula.verify(blur, wrong).verdict, "differs");
});

test("a trap is an error, and the next call works", () => {
  const script = `
    import { readFileSync } from "node:fs";
    import { load } from "spirula";
    import { manyLoops } from "./build/package/test/fixtures.js";
    const spirula = await load();
    try { spirula.assemble(manyLoops(80)); } catch (error) { console.log(error.kind); }
    console.log(spirula.optimize(readFileSync(${JSON.stringify(BLUR)}), ["-O"]).module.length);`;
  // 10 MiB hold the text, but not the module beside it.
  const printed = runNode(script, WEB, "--wasm-max-mem-pages=160");
  assert.equal(printed, `Trap\n${spirula.optimize(blur, ["-O"]).module.length}`);
});

test("the packed package works, with its types, in another project", (context) => {
  const cwd = mkdtempSync(join(tmpdir(), "spirula-npm-"));
  context.after(() => rmSync(cwd, { recursive: true }));
  writeFileSync(join(cwd, "package.json"), '{ "type": "module" }');
  // A shell finds `npm.cmd` on Windows.
  execSync(`npm pack --silent "${join(WEB, "package")}"`, { cwd });
  execSync(`npm install --offline --no-audit ./spirula-${spirula.version}.tgz`, { cwd });
  const program = `
    import { load } from "spirula";
    const spirula = await load();
    export const text: string = spirula.disassemble(spirula.assemble("OpNop"), { header: false });
    // @ts-expect-error: flags are a list
    export const wrong = () => spirula.optimize(new Uint8Array(), "-O");`;
  writeFileSync(join(cwd, "use.ts"), program);
  const tsc = [join(WEB, "node_modules/typescript/bin/tsc"), "--strict", "--module", "nodenext"];
  execFileSync(process.execPath, [...tsc, "--lib", "es2022", "use.ts"], { cwd, stdio: "inherit" });
  assert.equal(runNode('console.log((await import("./use.js")).text)', cwd), "OpNop");
  assert.match(readFileSync(join(cwd, "node_modules/spirula/LICENSE-MIT"), "utf8"), /Permission/);
});
