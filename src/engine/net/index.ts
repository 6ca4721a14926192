export { type Address, addressOf, formatAddress, parseUrl } from './address'
export { type ConnectionProbe, testConnection } from './connection-test'
export { connectError, defect, isSystemError, networkError, UntrustedError } from './errors'
export { Route, type RouteSpec } from './route'
