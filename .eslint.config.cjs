const js = require("@eslint/js");

module.exports = [js.configs.recommended, { files: ["**/*.cjs"], languageOptions: { globals: { process: "readonly" } } }];
