import { describeSearch } from './suites'

describeSearch('opensearch')
