import { describe, expect, it } from 'vitest'
import { enclose, faultIn } from '../../../src/engine/sources/mysql/sql/read-only'

describe("a user's SQL", () => {
  it.each([
    ['1; SELECT 2', 'a second statement'],
    ['1) UNION (SELECT 2', 'a ) without its ('],
    ['(1', 'a ( without its )'],
    ["a = 'x", 'a quote or comment that is not closed'],
    ['1 /* x', 'a quote or comment that is not closed'],
    ['1 /*! ) OR ( 1 */', 'a comment that the server would run'],
    ['1 /*M! OR 1 */', 'a comment that the server would run'],
    ["SELECT 1 into OUTFILE 'x'", 'INTO'],
    ['SELECT 1.0INTO @a', 'INTO'],
    ['id IN (SELECT id FROM t FOR /**/ UPDATE)', 'a locking read'],
    ['id IN (SELECT id FROM t LOCK IN SHARE MODE)', 'a locking read'],
    ["get_lock ('a', 1)", 'a call of GET_LOCK'],
    ['@a := 1', 'an assignment'],
    ['"\\") OR ("', 'a ) without its ('],
    ['1--1)', 'a ) without its ('],
  ])('%s is refused for %s', (sql, what) => expect(faultIn(sql)?.what).toBe(what))

  it.each(["note = 'into; (it''s \\' for update'", '`into` = 1 -- )', 'a = "x" # ;', 'SUBSTRING(a FROM 1 FOR 2) = b'])(
    '%s is allowed',
    (sql) => expect(faultIn(sql)).toBeUndefined(),
  )

  it('may end a query with a semicolon or a comment', () => {
    expect(enclose('SELECT 1; ', 'query')).toBe('(SELECT 1\n)')
    expect(enclose('SELECT 1 -- one', 'query')).toBe('(SELECT 1 -- one\n)')
  })
})
