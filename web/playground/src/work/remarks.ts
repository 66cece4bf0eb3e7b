// Finds the line that each remark stands beside.

import type { Remark, SourceFile } from "spirula";
import { place } from "../format";
import type { Listing, PlacedRemark } from "../model";
import { type Lines, withLineFeeds } from "./assembly";

type Place = NonNullable<PlacedRemark["at"]>;

/** What glslang puts before the user's first line. */
const PREAMBLE = /^(\/\/ OpModuleProcessed .*\n)+#line 1\n/;

/** Also enters each line in `places`, under the file and number that `#line` gives it. */
function listSource(source: SourceFile, listing: number, places: Map<string, Place>): Listing {
  const text = withLineFeeds(source.text).replace(PREAMBLE, "");
  let [file, next] = [source.file, 1];
  const numbers = text.split("\n").map((content, index) => {
    const line = next;
    const key = place({ file, line });
    // A file's own text is better than the copy of it that a preprocessor left in another.
    if (file === source.file || !places.has(key)) places.set(key, { listing, line: index + 1 });
    const directive = /^\s*#\s*line\s+(\d+)(?:\s+"(.*)")?/.exec(content);
    next = directive ? Number(directive[1]) : line + 1;
    file = directive?.[2]?.replaceAll("\\\\", "\\") ?? file;
    return line;
  });
  const isRenumbered = numbers.some((number, index) => number !== index + 1);
  return { name: source.file, isAssembly: false, text, ...(isRenumbered && { numbers }) };
}

/** A remark whose source the module lacks stands at its block in the assembly. */
export function placeRemarks(
  found: Remark[],
  sources: SourceFile[],
  assembly: string,
  lines: () => Lines,
): { listings: Listing[]; remarks: PlacedRemark[] } {
  const places = new Map<string, Place>();
  const listings = sources.map((source, index) => listSource(source, index, places));
  const inAssembly = ({ header }: Remark): Place | undefined => {
    const line = header && lines().ofLabel.get(header);
    return line ? { listing: sources.length, line } : undefined;
  };
  const remarks = found.map((remark) => ({
    ...remark,
    at: (remark.source && places.get(place(remark.source))) ?? inAssembly(remark),
  }));
  if (sources.length === 0 || remarks.some(({ at }) => at?.listing === sources.length)) {
    listings.push({ name: "Assembly of the input", isAssembly: true, text: assembly });
  }
  const listing = ({ at }: PlacedRemark) => at?.listing ?? listings.length;
  remarks.sort((a, b) => listing(a) - listing(b) || (a.at?.line ?? 0) - (b.at?.line ?? 0));
  return { listings, remarks };
}
