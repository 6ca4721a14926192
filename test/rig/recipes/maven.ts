import { mkdir, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { exclusively, installOnce, rigPath } from '../../../src/engine/demo/local/folder'
import { condaPrefix, javaHome } from '../../../src/engine/demo/local/packages'
import { findProgram, runProgram } from '../../../src/engine/demo/local/programs'

// Some old POMs list repositories that are long gone.
const CENTRAL_ONLY = `<settings><mirrors><mirror>
  <id>closed</id><mirrorOf>*,!central</mirrorOf><url>file:///dev/null</url>
</mirror></mirrors></settings>`

/** One at a time, since Maven's local repository is not safe to share. */
export async function maven(...args: string[]): Promise<void> {
  const program = findProgram('mvn') ?? join(await condaPrefix('maven', ['maven']), 'bin/mvn')
  const env = { JAVA_HOME: await javaHome(17), MAVEN_OPTS: `${process.env.MAVEN_OPTS ?? ''} -XX:TieredStopAtLevel=1` }
  await exclusively('maven', async () => {
    await writeFile(rigPath('maven-settings.xml'), CENTRAL_ONLY)
    await runProgram(program, ['--batch-mode', '--quiet', '--settings', 'maven-settings.xml', ...args], {
      cwd: rigPath(),
      env,
    })
  })
}

/** Puts `group:artifact:version` jars, and all that they need at run time, in a folder. Earlier ones win conflicts. */
export async function copyJars(folder: string, artifacts: string[]): Promise<void> {
  const coordinates = (artifact: string): string => {
    const [group, name, version] = artifact.split(':')
    return `<groupId>${group}</groupId><artifactId>${name}</artifactId><version>${version}</version>`
  }
  const pom = join(folder, 'pom.xml')
  await mkdir(folder, { recursive: true })
  await writeFile(
    pom,
    `<project><modelVersion>4.0.0</modelVersion>${coordinates('millrace:rig:1')}<dependencies>
      ${artifacts.map((artifact) => `<dependency>${coordinates(artifact)}</dependency>`).join('\n')}
    </dependencies></project>`,
  )
  await maven('--file', pom, 'dependency:copy-dependencies', '-DincludeScope=runtime', `-DoutputDirectory=${folder}`)
  await rm(pom)
}

export function jarFolder(name: string, artifacts: string[]): Promise<string> {
  return installOnce(name, (draft) => copyJars(draft, artifacts))
}
