import js from '@eslint/js'
import vue from 'eslint-plugin-vue'
import globals from 'globals'
import ts from 'typescript-eslint'

const forbid = (files, ...patterns) => ({
  files,
  rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns }] },
})

/** The engine's folders, from the bottom up. A folder imports only from the rows before its own. */
const LAYERS = [
  ['errors'],
  ['util'],
  ['model'],
  ['api'],
  ['summaries', 'documents'],
  ['task'],
  ['store'],
  ['net'],
  ['gateways'],
  ['sources', 'targets'],
  ['connectors'],
  ['datasets'],
  ['plan'],
  ['checks'],
  ['ownership'],
  ['pipeline'],
  ['verify'],
  ['run', 'scale-out'],
  ['service'],
  ['demo'],
]
/** These reach servers and files only through the interfaces in `model` and `store`. */
const WITHOUT_IO = ['documents', 'datasets', 'plan', 'checks', 'ownership', 'pipeline']

const shell = { regex: '^(electron|vue|pinia)$|/(main|renderer|cli|host)/', message: 'The engine knows no shell.' }
const windowless = { regex: '^(electron|vue|pinia)$|/(main|renderer)/', message: 'Runs without a window.' }
const binlog = { regex: '^zongji', message: 'zongji stays inside sources/mysql.' }
const io = {
  regex: '^node:(fs|net|http|https|tls|child_process|sqlite)|^(mysql2|undici|@elastic)|/(connectors|net|gateways)(/|$)',
  message: 'This folder does no I/O of its own: go through an interface.',
}
const drivers = { regex: '/(sources|targets)/(?!registry$)', message: 'Reach a server through model and connectors.' }

/** A path leaves its folder only by climbing to the engine's root, so each depth has its own pattern. */
const layerRules = LAYERS.flatMap((row, level) =>
  row.flatMap((folder) =>
    [1, 2, 3].map((depth) => {
      const others = LAYERS.slice(level)
        .flat()
        .filter((other) => other !== folder)
      const upward = {
        regex: `^(\\.\\./){${depth}}(${others.join('|') || '$.'})(/|$)`,
        message: `${folder} may import only from the layers below it. See LAYERS in eslint.config.js.`,
      }
      return forbid(
        [`src/engine/${folder}/${'*/'.repeat(depth - 1)}*.ts`],
        shell,
        upward,
        ...(folder === 'sources' ? [] : [binlog, drivers]),
        ...(WITHOUT_IO.includes(folder) ? [io] : []),
      )
    }),
  ),
)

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
  ...layerRules,
  forbid(['src/host/**'], windowless),
  forbid(['src/cli/**'], windowless, {
    regex: '/engine/(?!(api|errors|util|summaries|task)(/|$))',
    message: 'The command line is a client: add a call to engine/api.',
  }),
  forbid(
    ['src/renderer/**'],
    { regex: '^(electron$|node:)|/(main|cli|host)/|/engine/(?!api)', message: 'The renderer knows only engine/api.' },
    { regex: '/engine/api', allowTypeImports: true, message: 'engine/api holds types only.' },
  ),
)
