import { defineConfig } from "vite";

export default defineConfig({
  // Relative addresses let the files be served from any folder.
  base: "./",
  build: {
    // The page's content security policy allows no `data:` address for a fetch.
    assetsInlineLimit: 0,
    // Graphviz is one file of 1.2 MB, which is loaded when a graph is first drawn.
    chunkSizeWarningLimit: 1500,
    license: { fileName: "licenses.md" },
  },
  worker: { format: "es" },
  preview: { host: "127.0.0.1" },
});
