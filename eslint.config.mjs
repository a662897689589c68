import { createRequire } from "node:module";

const require = createRequire(new URL("interop/", import.meta.url));
const [js, globals] = [require("@eslint/js"), require("globals")];

export default [
  { ignores: ["target/", "dist/"] },
  js.configs.recommended,
  { files: ["crates/**"], languageOptions: { globals: globals.browser } },
  { files: ["interop/**", "packaging/**", "*.mjs"], languageOptions: { globals: { ...globals.node, document: "readonly" } } },
];
