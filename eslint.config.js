import js from "@eslint/js";

export default [
  { ignores: ["build*/"] },
  js.configs.recommended,
  {
    rules: {
      "no-undef": "off", // tsc knows the globals
      eqeqeq: "error",
      "no-shadow": "error",
      "prefer-const": ["error", { destructuring: "all" }],
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Names from a trace must stay text: use tools/page/dom.js.",
        })),
      ],
    },
  },
];
