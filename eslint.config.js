import js from '@eslint/js'
import vue from 'eslint-plugin-vue'
import globals from 'globals'
import ts from 'typescript-eslint'

const forbid = (files, ...patterns) => ({
  files,
  rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns }] },
})

const shell = { regex: '^(electron|vue|pinia)$|/(main|renderer|cli|host)/', message: 'The engine knows no shell.' }
const binlog = { regex: '^zongji', message: 'zongji stays inside sources/mysql.' }
const io = {
  regex: '^node:(fs|net|http|https|tls|child_process|sqlite)|^(mysql2|undici|@elastic)|/(sources|targets)/[^/]+/',
  message: 'This folder does no I/O of its own: go through an interface.',
}

export default ts.config(
  { ignores: ['out', 'dist', 'test-results', 'playwright-report'] },
  js.configs.recommended,
  ts.configs.recommended,
  vue.configs['flat/essential'],
  {
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
    rules: { '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }] },
  },
  { files: ['**/*.vue'], languageOptions: { parserOptions: { parser: ts.parser } }, rules: { 'no-undef': 'off' } },
  {
    files: ['src/**/*.ts'],
    rules: { '@typescript-eslint/explicit-module-boundary-types': 'error' },
  },
  {
    files: ['test/**'],
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector: "ExpressionStatement > CallExpression[callee.object.name='fc'][callee.property.name='assert']",
          message: 'Await it, or the test checks nothing.',
        },
      ],
    },
  },
  forbid(['src/engine/**'], shell, binlog),
  forbid(['src/engine/sources/mysql/**'], shell),
  forbid(['src/engine/{pipeline,documents}/**'], shell, binlog, io),
  forbid(['src/{cli,host}/**'], {
    regex: '^(electron|vue|pinia)$|/(main|renderer)/',
    message: 'Runs without a window.',
  }),
  forbid(
    ['src/renderer/**'],
    { regex: '^(electron$|node:)|/(main|cli|host)/|/engine/(?!api)', message: 'The renderer knows only engine/api.' },
    { regex: '/engine/api', allowTypeImports: true, message: 'engine/api holds types only.' },
  ),
)
