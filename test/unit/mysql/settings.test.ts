import { describe, expect, it } from 'vitest'
import { retentionFinding, settingFindings } from '../../../src/engine/sources/mysql/check/settings'
import { serverOf } from '../../../src/engine/sources/mysql/sql/server'

// Neither service can run in a test, so these are their variables as documented.
describe('the advice for a managed server', () => {
  it("names PolarDB's parameter, with the value for its version", () => {
    const remedy = (version: string, polar_log_bin: string): string | undefined =>
      settingFindings(serverOf({ version, polar_log_bin, binlog_format: 'ROW' }), false)[0]!.remedy
    expect(remedy('5.6.16', 'OFF')).toContain('loose_polar_log_bin to ON_WITH_GTID ')
    expect(remedy('8.0.18', 'OFF')).toContain('loose_polar_log_bin to ON ')
    expect(remedy('8.0.18', 'ON')).toContain('primary endpoint')
  })

  it("gives RDS's own call for retention", () => {
    const rds = serverOf({ version: '8.0.35', basedir: '/rdsdbbin/mysql-8.0.35/' })
    expect(retentionFinding(rds, 300, 600).fix).toBe("CALL mysql.rds_set_configuration('binlog retention hours', 72);")
  })
})
