import js from '@eslint/js';
import globals from 'globals';

const markupSinks = ['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => ({
  property,
  message: 'Text from a profile must stay text: build elements with dom.js.',
}));

// What server/pack.awk, which joins the modules line by line, would get wrong.
const unpackable = [
  'Literal[raw=/\\u002f\\*\\*/]',
  'TemplateElement[value.raw=/\\n|\\u002f\\*\\*/]',
  'ImportDeclaration[specifiers.length=0], ImportDefaultSpecifier, ImportNamespaceSpecifier',
  'ImportExpression[source.type!=Literal], MetaProperty',
  'ExportNamedDeclaration > VariableDeclaration[declarations.length>1]',
].map((selector) => ({ selector, message: 'server/pack.awk cannot pack this.' }));

export default [
  { ignores: ['*/', '!static/'] },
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
  { files: ['static/**'], rules: { 'no-restricted-syntax': ['error', ...unpackable] } },
];
