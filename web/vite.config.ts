import { readFileSync } from "node:fs";
import { defineConfig, type Plugin } from "vite";

export const outDir = process.env.ERSTWHILE_WEB_OUT ?? "../src/erstwhile/server/static";
const NOTICES = "licenses.txt";
const FONTS = ["@fontsource-variable/inter", "@fontsource-variable/source-serif-4"];

/** Vite lists the licences of bundled code. Fonts come in through CSS, so theirs are added here. */
function fontLicenses(): Plugin {
  return {
    name: "font-licenses",
    generateBundle: {
      order: "post",
      handler(_, bundle) {
        const notices = bundle[NOTICES];
        if (notices?.type !== "asset") throw new Error(`The build made no ${NOTICES}.`);
        for (const font of FONTS) {
          notices.source += `\n## ${font} (OFL-1.1)\n\n${readFileSync(`node_modules/${font}/LICENSE`, "utf8")}`;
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
  plugins: [fontLicenses()],
  server: { proxy: { "/v1": proxy, "/api": proxy } },
  build: {
    outDir,
    emptyOutDir: true,
    assetsInlineLimit: 0,
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
    license: { fileName: NOTICES },
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    rolldownOptions: {
      // "use client" in the libraries is meant for server rendering, which this app doesn't do.
      onLog: (level, log, report) => (log.code === "MODULE_LEVEL_DIRECTIVE" ? undefined : report(level, log)),
    },
  },
});
