export { type Address, addressOf, formatAddress, parseUrl } from './address'
export { type ConnectionProbe, testConnection } from './connection-test'
export { networkError, UntrustedError } from './errors'
export { Route, type RouteSpec } from './route'
