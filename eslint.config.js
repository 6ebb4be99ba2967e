import js from '@eslint/js';
import globals from 'globals';

const markupSinks = ['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => ({
  property,
  message: 'Text from a profile must stay text: build elements with dom.js.',
}));

export default [
  { ignores: ['*/', '!static/', '!tests/', 'tests/*/', '!tests/pages/'] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: ['error', 'always', { null: 'ignore' }],
      'no-restricted-properties': ['error', ...markupSinks],
      'no-shadow': 'error',
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
  { files: ['tests/pages/**'], languageOptions: { globals: globals.node } },
];
