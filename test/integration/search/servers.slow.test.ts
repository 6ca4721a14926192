import { describeSearch } from './suites'

for (const name of ['es9', 'es8', 'es7', 'es6', 'es5', 'opensearch3'] as const) describeSearch(name)
