appId: app.millrace.desktop
productName: Millrace
copyright: Copyright © Millrace contributors
artifactName: ${name}-${version}-${os}-${arch}.${ext}
directories:
  buildResources: build
  output: dist
publish: null

# keytar, the only native module, ships prebuilt for every system, against Node-API.
npmRebuild: false
asarUnpack:
  - '**/*.node'
files:
  - out/main/**
  - out/preload/**
  - out/renderer/**
  - LICENSE
  # keytar prefers this folder to its prebuilds, and it holds the build machine's copy.
  - '!**/node_modules/{keytar,@github/keytar}/build/**'
  # Optional accelerators of ssh2, compiled for the build machine's Node.
  - '!**/node_modules/cpu-features/**'
  - '!**/node_modules/ssh2/lib/protocol/crypto/build/**'
  - '!**/*.{map,d.ts,d.mts,d.cts}'
electronLanguages: [en, en-US]

electronFuses:
  runAsNode: false
  enableNodeOptionsEnvironmentVariable: false
  enableNodeCliInspectArguments: false
  onlyLoadAppFromAsar: true
  enableEmbeddedAsarIntegrityValidation: true
  # The page comes from the app's own scheme, not from file:.
  grantFileProtocolExtraPrivileges: false
  # Flipping a fuse breaks the signature, without which an Apple silicon Mac runs nothing.
  resetAdHocDarwinSignature: true

mac:
  category: public.app-category.developer-tools
  icon: icon.png
  target:
    - { target: dmg, arch: [arm64, x64] }

win:
  icon: icons/256x256.png
  target:
    - { target: nsis, arch: [x64, arm64] }

linux:
  category: Development
  synopsis: Keep a search index in step with MySQL tables
  icon: icons
  # `millrace` is the command line.
  executableName: millrace-desktop
  target: [AppImage, tar.gz]
