import { readFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { defineConfig, type Plugin } from "vite";

export const outDir = process.env.ERSTWHILE_WEB_OUT ?? "../src/erstwhile/server/static";
const NOTICES = "licenses.txt";
const MORE_NOTICES = [
  "@fontsource-variable/inter/LICENSE",
  "@fontsource-variable/source-serif-4/LICENSE",
  "swagger-ui-dist/NOTICE",
  "swagger-ui-dist/swagger-ui-es-bundle.js.LICENSE.txt",
];

/** Vite lists the licences of bundled code. It sees neither the fonts nor what Swagger UI itself bundles. */
function moreLicenses(): Plugin {
  return {
    name: "more-licenses",
    generateBundle: {
      order: "post",
      handler(_, bundle) {
        const notices = bundle[NOTICES];
        if (notices?.type !== "asset") throw new Error(`The build made no ${NOTICES}.`);
        for (const file of MORE_NOTICES) {
          notices.source += `\n## ${dirname(file)} (${basename(file)})\n\n${readFileSync(`node_modules/${file}`, "utf8")}`;
        }
      },
    },
  };
}

const server = process.env.ERSTWHILE_URL ?? "http://127.0.0.1:8420";
const proxy = { target: server, changeOrigin: true, headers: { origin: server } };

export default defineConfig({
  // Relative addresses let the app work behind a proxy that serves it under a path.
  base: "./",
  plugins: [moreLicenses()],
  server: { proxy: { "/v1": proxy, "/api": proxy, "/openapi.json": proxy } },
  build: {
    outDir,
    emptyOutDir: true,
    assetsInlineLimit: 0,
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
    license: { fileName: NOTICES },
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    // Swagger UI comes as one file, which only /docs loads.
    chunkSizeWarningLimit: 2000,
    rolldownOptions: {
      input: ["index.html", "docs.html"],
      // "use client" in the libraries is meant for server rendering, which this app doesn't do.
      onLog: (level, log, report) => (log.code === "MODULE_LEVEL_DIRECTIVE" ? undefined : report(level, log)),
    },
  },
});
