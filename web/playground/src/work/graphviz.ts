// The worker that lays out graphs. It is apart from the optimizer's, so each can be stopped alone.

import { instance } from "@viz-js/viz";
import { serve } from "../remote";

const graphviz = instance();

const methods = {
  svg: async (dot: string) => (await graphviz).renderString(dot, { format: "svg_inline" }),
};

export type Graphviz = typeof methods;
serve(methods);
