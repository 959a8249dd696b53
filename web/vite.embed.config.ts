import { defineConfig } from "vite";
import { outDir } from "./vite.config.ts";

export default defineConfig({
  publicDir: false,
  build: {
    outDir,
    emptyOutDir: false,
    reportCompressedSize: false,
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
    lib: { entry: "src/embed/main.ts", formats: ["iife"], name: "ErstwhileEmbed", fileName: () => "embed.js" },
  },
});
